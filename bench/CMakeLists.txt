enable_language(CXX)
set(CMAKE_CXX_STANDARD 20) # for designated initialisers and std::atomic<std::shared_ptr>
find_package(benchmark REQUIRED)
include(Suites.cmake)

add_library(bench_harness SHARED
    harness/fixtures.c harness/measure.c harness/shim.cpp harness/threads.c)
plugreg_bench_defaults(bench_harness)
target_link_libraries(bench_harness PUBLIC plugreg_headers Threads::Threads
    PRIVATE benchmark::benchmark)

add_executable(bench-host harness/host.c)
plugreg_bench_defaults(bench-host)
target_link_libraries(bench-host PRIVATE bench_harness ${CMAKE_DL_LIBS})

pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
add_executable(bench-report report/comparisons.c report/main.c report/results.c report/table.c)
plugreg_target_defaults(bench-report)
target_link_libraries(bench-report PRIVATE PkgConfig::JANSSON m)

# The suites. Suites.cmake describes the two functions.
plugreg_bench(timer SOURCES suites/timer.c)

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
add_executable(bench-report report/comparisons.c report/figures.c report/main.c report/plots.c
    report/results.c report/table.c)
plugreg_target_defaults(bench-report)
target_link_libraries(bench-report PRIVATE PkgConfig::JANSSON m)

# The suites. Suites.cmake describes the two functions.
pkg_check_modules(CK REQUIRED IMPORTED_TARGET ck)
pkg_check_modules(GMODULE REQUIRED IMPORTED_TARGET gmodule-no-export-2.0)
pkg_check_modules(URCU_PEERS REQUIRED IMPORTED_TARGET
    liburcu-bp liburcu-memb liburcu-qsbr liburcu-cds)
find_package(absl REQUIRED)
find_package(TBB REQUIRED)
plugreg_bench_plugin(codec SOURCES suites/codec_plugin.c)
plugreg_bench(calls NEEDS bench_codec
    PORTABLE suites/calls/ours.c
    SOURCES suites/codec.c suites/calls/by_name.c suites/calls/epoch.c suites/calls/exported.c
        suites/calls/liburcu.c suites/calls/locks.c suites/calls/shared_ptr.cpp
    LIBRARIES PkgConfig::CK PkgConfig::GMODULE PkgConfig::URCU_PEERS)
plugreg_bench(lookup
    PORTABLE suites/lookup/ours.c
    SOURCES suites/codec.c suites/lookup/ck_hs.c suites/lookup/lfht.c suites/lookup/maps.cpp
        suites/lookup/names.c
    LIBRARIES PkgConfig::CK PkgConfig::URCU_PEERS TBB::tbb absl::flat_hash_map)
plugreg_bench(archive ARCHIVE NEEDS bench_codec SOURCES suites/archive.c suites/codec.c)
plugreg_bench(reclaim NEEDS bench_codec SOURCES suites/codec.c suites/reclaim.c)
plugreg_bench(writes NEEDS bench_codec
    SOURCES suites/codec.c suites/writes/create.c suites/writes/open.c suites/writes/swap.c
        suites/writes/upgrade.c
    LIBRARIES PkgConfig::GMODULE)

# ./dev bench sets this to conda-forge's build, where it can get one.
set(PLUGREG_FOLLY "" CACHE PATH "A prefix with folly and its dependencies, for the folly suite")
if(PLUGREG_FOLLY)
    plugreg_bench(folly NEEDS bench_codec SOURCES suites/codec.c suites/folly.cpp
        DEFINES GLOG_USE_GLOG_EXPORT LIBRARIES folly fmt glog)
    target_include_directories(bench-folly SYSTEM PRIVATE ${PLUGREG_FOLLY}/include)
    target_link_directories(bench-folly PRIVATE ${PLUGREG_FOLLY}/lib)
endif()

add_subdirectory(loads)
plugreg_bench(vendors SOURCES suites/vendors.c)
if(PLUGREG_OPENCL)
    add_subdirectory(opencl)
endif()
plugreg_bench(params PORTABLE suites/params.c
    SOURCES suites/params_abseil.cpp suites/params_getters.c suites/params_resolve.c
    LIBRARIES absl::flags absl::flags_reflection)
if(PLUGREG_CLI)
    plugreg_bench(control SOURCES suites/codec.c suites/control.c NEEDS bench_codec plugreg_cli
        DEFINES COMMAND="$<TARGET_FILE:plugreg_cli>")
endif()
if(PLUGREG_MPI)
    add_subdirectory(suites/mpi)
endif()
if(PLUGREG_NCCL)
    plugreg_bench_plugin(nccl_net SOURCES suites/nccl_plugin.c)
    plugreg_bench_plugin(nccl-net-fresh SOURCES suites/nccl_plugin.c)
    plugreg_bench(nccl SOURCES suites/nccl.c
        LIBRARIES plugreg-nccl NEEDS bench_nccl_net bench_nccl-net-fresh)
    set_target_properties(bench-nccl PROPERTIES BUILD_RPATH ${PROJECT_BINARY_DIR}/bench/plugins)
    add_subdirectory(suites/profiler)
endif()

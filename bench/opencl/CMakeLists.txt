include_directories(SYSTEM ${PLUGREG_OPENCL_INCLUDE_DIR})

# Three files, since one counts once.
foreach(number 1 2 3)
    plugreg_bench_plugin(opencl_driver${number} SOURCES driver.c)
    list(APPEND drivers bench_opencl_driver${number})
    file(GENERATE OUTPUT vendors/${number}.icd
        CONTENT "$<TARGET_FILE:bench_opencl_driver${number}>\n")
endforeach()

add_executable(bench_opencl_start start.c)
plugreg_target_defaults(bench_opencl_start)
target_link_libraries(bench_opencl_start PRIVATE ${CMAKE_DL_LIBS})

plugreg_bench(opencl SOURCES suite.c NEEDS plugreg-opencl bench_opencl_start ${drivers} DEFINES
    OUR_LOADER="$<TARGET_FILE:plugreg-opencl>"
    OCL_ICD="/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/libOpenCL.so.1"
    START_PROGRAM="$<TARGET_FILE:bench_opencl_start>"
    FAKE_VENDORS="${CMAKE_CURRENT_BINARY_DIR}/vendors")

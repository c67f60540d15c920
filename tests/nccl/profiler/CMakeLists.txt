# spy(NAME VERSION [DEFINES...]): SPY("NAME")
function(spy name version)
    plugreg_test_plugin(nccl-profiler-${name} SOURCES spy.c LIBRARIES Threads::Threads
        DEFINES NAME="${name}" TABLE=ncclProfiler_v${version} ${ARGN})
    add_dependencies(nccl_spies nccl-profiler-${name})
endfunction()

add_custom_target(nccl_spies)
spy(a 7)
spy(b 6)
spy(c 5)
spy(older 4)
spy(newer 8)
spy(holed 5 HAS_STOP=false)
spy(kept 6 STAYS HAS_EXIT_HANDLER)
spy(exiting 6 HAS_EXIT_HANDLER)

add_library(profiler_stand_in OBJECT stand_in.c)
plugreg_target_defaults(profiler_stand_in)
target_link_libraries(profiler_stand_in PRIVATE test_support)

foreach(name events load swapping)
    plugreg_test(${name} LIBRARIES profiler_stand_in NEEDS nccl_spies nccl-profiler-plugreg)
    set_tests_properties(profiler.${name} PROPERTIES
        ENVIRONMENT LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/tests/plugins)
endforeach()

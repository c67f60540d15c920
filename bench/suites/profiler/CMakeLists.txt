plugreg_bench_plugin(profiler SOURCES plugin.c DEFINES MASK=EVENT_COLL)
plugreg_bench_plugin(idle_profiler SOURCES plugin.c DEFINES MASK=0)

# The rig of ./dev nccl, which is written in GNU C.
set(rig ${PROJECT_SOURCE_DIR}/tests/stock/rig)
add_library(bench_mock_gpu SHARED ${rig}/mock-gpu.c)
set_target_properties(bench_mock_gpu PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1)
target_compile_definitions(bench_mock_gpu PUBLIC
    _GNU_SOURCE SHM_LIST="/dev/null" TOPOLOGY="${rig}/topology.xml")
target_link_libraries(bench_mock_gpu PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
add_executable(bench_nccl_job ${rig}/job.c)
target_link_libraries(bench_nccl_job PRIVATE bench_mock_gpu)

# A forwarder's slots last as long as the process, so a second set of them needs a second file.
set(second_forwarder ${PROJECT_BINARY_DIR}/lib/bench-second-forwarder.so)
add_custom_target(bench_second_forwarder
    ${CMAKE_COMMAND} -E copy_if_different $<TARGET_FILE:nccl-profiler-plugreg> ${second_forwarder}
    DEPENDS nccl-profiler-plugreg)

plugreg_bench(profiler SOURCES enqueue.c events.c
    DEFINES FORWARDER="$<TARGET_FILE:nccl-profiler-plugreg>" JOB="$<TARGET_FILE:bench_nccl_job>"
        SECOND_FORWARDER="${second_forwarder}"
    NEEDS bench_second_forwarder bench_profiler bench_idle_profiler bench_nccl_job)

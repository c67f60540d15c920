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

plugreg_bench(profiler SOURCES enqueue.c events.c
    DEFINES FORWARDER="$<TARGET_FILE:nccl-profiler-plugreg>" JOB="$<TARGET_FILE:bench_nccl_job>"
    NEEDS nccl-profiler-plugreg bench_profiler bench_idle_profiler bench_nccl_job)

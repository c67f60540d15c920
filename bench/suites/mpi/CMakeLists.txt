plugreg_bench_plugin(mpi_idle SOURCES idle_mpi.c)
plugreg_bench_plugin(payload SOURCES payload.c)
foreach(count 200 2000)
    plugreg_bench_plugin(ranks_${count} SOURCES parameters.c
        DEFINES COUNT=${count} LIBRARIES plugreg)
endforeach()

add_executable(bench_mpi_program program.c)
plugreg_target_defaults(bench_mpi_program)
target_link_libraries(bench_mpi_program PRIVATE plugreg-mpi ${CMAKE_DL_LIBS})

plugreg_bench(mpi SOURCES cases.c ${PROJECT_SOURCE_DIR}/tests/mpi/simulation.c
    LIBRARIES plugreg-mpi DEFINES PROGRAM="$<TARGET_FILE:bench_mpi_program>"
    NEEDS bench_mpi_program bench_mpi_idle bench_payload bench_ranks_200 bench_ranks_2000)

add_subdirectory(ofi_params)

if(PLUGREG_MPI)
    add_executable(example_mpi_bootstrap mpi_bootstrap.c)
    plugreg_target_defaults(example_mpi_bootstrap)
    target_link_libraries(example_mpi_bootstrap PRIVATE plugreg::mpi)
    set_target_properties(example_mpi_bootstrap PROPERTIES OUTPUT_NAME mpi_bootstrap)
endif()
if(PLUGREG_NCCL)
    add_subdirectory(nccl)
endif()

add_subdirectory(demo)
add_subdirectory(upgrade)

add_executable(hello hello.c)
plugreg_target_defaults(hello)
target_link_libraries(hello PRIVATE plugreg)

if(CMAKE_CXX_COMPILER_LOADED)
    add_executable(scoped scoped.cpp)
    plugreg_target_defaults(scoped)
    target_link_libraries(scoped PRIVATE plugreg Threads::Threads)
endif()

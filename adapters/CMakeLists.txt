add_subdirectory(opencl)
add_subdirectory(mpi)
add_subdirectory(nccl)

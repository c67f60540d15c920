add_subdirectory(opencl)
add_subdirectory(mpi)

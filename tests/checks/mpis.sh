# shellcheck shell=bash
# the MPI adapter on conda-forge's Intel MPI 2021.17 and MVAPICH 4.1
cd "${root:?}" || exit
need_for_tests
need_conda impi impi_rt=2021.17
need_conda mvapich mvapich=4.1

# Each case says so when it skips for want of its MPI.
build test mpi_derivatives
build/test/tests/mpi/mpi_derivatives

/* One rank on a mock MPI. A process binds once, so each case starts its own. */
#ifndef TESTS_MPI_MOCKED_H
#define TESTS_MPI_MOCKED_H

#include "tests/support/support.h"

#define MOCK(name) PLUGIN("mock_mpi_" name)
#define USE(name) "PLUGREG_MPI_LIBRARY=" MOCK(name)
#define OPEN_MPI_LAUNCHER " OMPI_COMM_WORLD_SIZE=2 OMPI_COMM_WORLD_RANK=0 "
#define HYDRA " MPI_LOCALNRANKS=2 PMI_SIZE=2 PMI_RANK=0 "
#define SRUN " SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=0 "

/* Runs `line` after `env -i`, requires that exit status, and gives all of its output. */
const char *run_bare(int status, const char *line);

/* The same for the rank program. `before` holds variables, and may then start its parents. */
const char *run_rank(int status, const char *before, const char *words);

/* Copies a mock into a folder, and gives the variable that makes the loader look there. */
const char *install(const char *mock, const char *folder, const char *soname);

#endif

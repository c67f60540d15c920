/* Real launchers, kept on loopback. */
#ifndef TESTS_MPI_LAUNCH_H
#define TESTS_MPI_LAUNCH_H

#include "tests/mpi/launch_lines.h"
#include "tests/support/support.h"

#define CONDA_MPICH SOURCE_DIR "/build/conda/mpich"
/* Over libfabric, as its UCX module reads past a buffer, which sanitizers report. */
#define CONDA_HYDRA CONDA_MPICH "/bin/mpiexec.hydra" HYDRA_OPTIONS " -genv MPIR_CVAR_CH4_NETMOD ofi"

/* Skips the test, and says why, unless the first word of `command` is a program. */
void need_program(const char *command);

/* Runs `launcher arguments`, requires success or failure, and gives all of its output. */
const char *launch(bool succeeds, const char *launcher, const char *arguments);

#endif

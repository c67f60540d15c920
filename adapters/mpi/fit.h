/* Whether the bound MPI fits the launcher. */
#ifndef ADAPTERS_MPI_FIT_H
#define ADAPTERS_MPI_FIT_H

#include "adapters/mpi/launcher.h"

/* Before MPI_Init: refuses a pair for which that call might abort the process. */
enum plugreg_status fit_check_library(const struct binding *binding, const struct launch *launch,
                                      char **why);

/* After it: refuses a world that lacks some of the launcher's processes. */
enum plugreg_status fit_check_world(const struct binding *binding, const struct launch *launch,
                                    char **why);

#endif

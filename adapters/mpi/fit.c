#include "adapters/mpi/fit.h"

#include <plugreg/log.h>

#include <string.h>

#define ADVICE \
    "start the job with this library's own launcher, or set PLUGREG_MPI_LIBRARY to the launcher's"

enum plugreg_status fit_check_library(const struct binding *binding, const struct launch *launch,
                                      char **why)
{
    const struct launcher *launcher = launch->launcher;
    const struct plugreg_mpi_library *about = &binding->about;
    /* MPICH can be built for PMIx, and then fits. Its derivatives have ways of their own. */
    if (!launcher || !launcher->pmix_only || strncmp(about->version, "MPICH", 5) != 0 ||
        plugreg_library_symbol(binding->scope, "PMIx_Init"))
        return PLUGREG_OK;
    return plugreg_fail(why, PLUGREG_WRONG_LAUNCHER,
                        "mpi: %s started this process, but %s (%s; %s) was built without PMIx and "
                        "cannot join its job; " ADVICE,
                        launcher->name, about->path, about->version, about->origin);
}

enum plugreg_status fit_check_world(const struct binding *binding, const struct launch *launch,
                                    char **why)
{
    const struct launcher *launcher = launch->launcher;
    if (!launcher)
        return PLUGREG_OK;
    int size = 0;
    binding->size(binding->handles[HANDLE_WORLD], &size);
    /* A larger world is no fault: the variables may describe one part of a mixed job. */
    bool by_size = launch->size > size;
    if (!by_size && launch->rank < size)
        return PLUGREG_OK;
    const char *variable = by_size ? launcher->size : launcher->rank;
    long long value = by_size ? launch->size : launch->rank;
    if (launcher->without_mpi) {
        plugreg_log(NULL, PLUGREG_LOG_WARNING, "mpi",
                    "%s started this process with %s=%lld, but starts no MPI job, so the world "
                    "has %d; to join the processes, start them with mpirun or srun instead",
                    launcher->name, variable, value, size);
        return PLUGREG_OK;
    }
    const struct plugreg_mpi_library *about = &binding->about;
    return plugreg_fail(
        why, PLUGREG_WRONG_LAUNCHER,
        "mpi: %s started this process with %s=%lld, but %s (%s; %s) sees a world of "
        "%d; " ADVICE,
        launcher->name, variable, value, about->path, about->version, about->origin, size);
}

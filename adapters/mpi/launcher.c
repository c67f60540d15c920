#include "adapters/mpi/launcher.h"

#include <stdlib.h>
#include <string.h>

/*
 * An MPI's own launcher comes first: inside an allocation it passes on the scheduler's variables.
 * SLURM_NTASKS would not do, as a batch script has it without srun.
 */
static const struct launcher launchers[] = {
    {"Open MPI's mpirun", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK",
     &abis[ABI_OPEN_MPI], true},
    {"Hydra (MPICH's mpiexec)", "MPI_LOCALNRANKS", "PMI_SIZE", "PMI_RANK", &abis[ABI_MPICH], false},
    {"MVAPICH's mpirun_rsh", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_RANK",
     &abis[ABI_MPICH], false},
    {"Flux", "FLUX_TASK_RANK", "FLUX_JOB_SIZE", "FLUX_TASK_RANK", NULL, false},
    {"PALS", "PALS_RANKID", "PMI_SIZE", "PALS_RANKID", NULL, false},
    {"Slurm's srun", "SLURM_STEP_NUM_TASKS", "SLURM_STEP_NUM_TASKS", "SLURM_PROCID", NULL, false},
    {"a PMI launcher", "PMI_SIZE", "PMI_SIZE", "PMI_RANK", NULL, false},
    {"a PMIx launcher", "PMIX_RANK", NULL, "PMIX_RANK", NULL, false},
};

/* -1 unless the variable holds a count. */
static long number_in(const char *variable)
{
    const char *text = variable ? secure_getenv(variable) : NULL;
    if (!text)
        return -1;
    char *end;
    long number = strtol(text, &end, 10);
    return end == text || *end || number < 0 ? -1 : number;
}

const struct launcher *launcher_find(void)
{
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++)
        if (number_in(launchers[i].marker) >= 0)
            return &launchers[i];
    return NULL;
}

#define ADVICE \
    "start the job with this library's own launcher, or set PLUGREG_MPI_LIBRARY to the launcher's"

enum plugreg_status launcher_check_library(const struct binding *binding, char **why)
{
    const struct launcher *launcher = launcher_find();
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

enum plugreg_status launcher_check_world(const struct binding *binding, int size, char **why)
{
    const struct launcher *launcher = launcher_find();
    if (!launcher)
        return PLUGREG_OK;
    /* A larger world is no fault: the variables may describe one part of a mixed job. */
    bool by_size = number_in(launcher->size) > size;
    if (!by_size && number_in(launcher->rank) < size)
        return PLUGREG_OK;
    const char *variable = by_size ? launcher->size : launcher->rank;
    const struct plugreg_mpi_library *about = &binding->about;
    return plugreg_fail(why, PLUGREG_WRONG_LAUNCHER,
                        "mpi: %s started this process with %s=%ld, but %s (%s; %s) sees a world of "
                        "%d; " ADVICE,
                        launcher->name, variable, number_in(variable), about->path, about->version,
                        about->origin, size);
}

#include "adapters/mpi/launcher.h"

#include <plugreg/adapter.h>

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

/* *number is -1 unless the variable holds a count. */
static enum plugreg_status read_count(const char *variable, long *number, char **why)
{
    char *text, *end;
    enum plugreg_status status = plugreg_variable_text(NULL, variable, &text, why);
    *number = text ? strtol(text, &end, 10) : -1;
    if (text && (end == text || *end || *number < 0))
        *number = -1;
    free(text);
    return status;
}

enum plugreg_status launcher_find(struct launch *launch, char **why)
{
    enum plugreg_status status = PLUGREG_OK;
    *launch = (struct launch){NULL, -1, -1};
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers && !status; i++) {
        long marker;
        if ((status = read_count(launchers[i].marker, &marker, why)) || marker < 0)
            continue;
        launch->launcher = &launchers[i];
        status = read_count(launchers[i].size, &launch->size, why);
        return status ? status : read_count(launchers[i].rank, &launch->rank, why);
    }
    return status;
}

#define ADVICE \
    "start the job with this library's own launcher, or set PLUGREG_MPI_LIBRARY to the launcher's"

enum plugreg_status launcher_check_library(const struct binding *binding, char **why)
{
    struct launch launch;
    enum plugreg_status status = launcher_find(&launch, why);
    const struct launcher *launcher = launch.launcher;
    const struct plugreg_mpi_library *about = &binding->about;
    /* MPICH can be built for PMIx, and then fits. Its derivatives have ways of their own. */
    if (status || !launcher || !launcher->pmix_only || strncmp(about->version, "MPICH", 5) != 0 ||
        plugreg_library_symbol(binding->scope, "PMIx_Init"))
        return status;
    return plugreg_fail(why, PLUGREG_WRONG_LAUNCHER,
                        "mpi: %s started this process, but %s (%s; %s) was built without PMIx and "
                        "cannot join its job; " ADVICE,
                        launcher->name, about->path, about->version, about->origin);
}

enum plugreg_status launcher_check_world(const struct binding *binding, int size, char **why)
{
    struct launch launch;
    enum plugreg_status status = launcher_find(&launch, why);
    const struct launcher *launcher = launch.launcher;
    if (status || !launcher)
        return status;
    /* A larger world is no fault: the variables may describe one part of a mixed job. */
    bool by_size = launch.size > size;
    if (!by_size && launch.rank < size)
        return PLUGREG_OK;
    const char *variable = by_size ? launcher->size : launcher->rank;
    const struct plugreg_mpi_library *about = &binding->about;
    return plugreg_fail(why, PLUGREG_WRONG_LAUNCHER,
                        "mpi: %s started this process with %s=%ld, but %s (%s; %s) sees a world of "
                        "%d; " ADVICE,
                        launcher->name, variable, by_size ? launch.size : launch.rank, about->path,
                        about->version, about->origin, size);
}

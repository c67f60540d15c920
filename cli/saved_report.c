#include "cli/saved_report.h"

#include <stdlib.h>

long long launch_number(const char *variable)
{
    const char *text = getenv(variable);
    char *end;
    long long number = text ? strtoll(text, &end, 10) : -1;
    return number < 0 || end == text || *end ? -1 : number;
}

/* Launchers' variables for the size and the rank. An inner launcher comes before an outer one. */
static const char *const launchers[][2] = {
    {"WORLD_SIZE", "RANK"},
    {"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"},
    {"MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_RANK"},
    {"PMI_SIZE", "PMI_RANK"},
    {"FLUX_JOB_SIZE", "FLUX_TASK_RANK"},
    {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID"},
};

struct launch launch_find(void)
{
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++) {
        struct launch launch = {launchers[i][0], launch_number(launchers[i][0]),
                                launch_number(launchers[i][1])};
        if (launch.size > 0)
            return launch;
    }
    return (struct launch){NULL, -1, -1};
}

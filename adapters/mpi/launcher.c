/*
 * A launcher passes on the variables of those around it, so the environment may name several. The
 * innermost is the one whose daemon is the nearest ancestor, or whose variable is the first to be
 * missing on the way up.
 */
#include "adapters/mpi/launcher.h"

#include "adapters/mpi/ancestors.h"

#include <plugreg/adapter.h>

#include <envz.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* Slurm keeps the numbers above this for steps that launch nothing, such as salloc's shell. */
#define STEP_MAX 0xfffffff0U

#define HYDRA \
    .name = "Hydra (MPICH's mpiexec)", .daemons = {"*pmi_proxy"}, .family = &abis[ABI_MPICH]

/* Where the ancestors do not tell, the first wins. So they stand as they usually nest. */
static const struct launcher launchers[] = {
    {.name = "torchrun",
     .marker = "TORCHELASTIC_RUN_ID",
     .size = "WORLD_SIZE",
     .rank = "RANK",
     .without_mpi = true},
    {.name = "Open MPI's mpirun",
     .marker = "OMPI_COMM_WORLD_SIZE",
     .size = "OMPI_COMM_WORLD_SIZE",
     .rank = "OMPI_COMM_WORLD_RANK",
     .daemons = {"mpirun*", "mpiexec*", "orte*", "prte*", "oshrun"},
     .family = &abis[ABI_OPEN_MPI],
     .pmix_only = true},
    /* With -pmi-port, Hydra tells only how many ranks this node has. */
    {HYDRA, .marker = "PMI_ID", .size = "MPI_LOCALNRANKS", .rank = "PMI_ID"},
    {HYDRA, .marker = "MPI_LOCALNRANKS", .size = "PMI_SIZE", .rank = "PMI_RANK"},
    {.name = "MVAPICH's mpirun_rsh",
     .marker = "MV2_COMM_WORLD_SIZE",
     .size = "MV2_COMM_WORLD_SIZE",
     .rank = "MV2_COMM_WORLD_RANK",
     .daemons = {"mpispawn"},
     .family = &abis[ABI_MPICH]},
    {.name = "Flux",
     .marker = "FLUX_TASK_RANK",
     .size = "FLUX_JOB_SIZE",
     .rank = "FLUX_TASK_RANK",
     .terminal = "FLUX_TERMINUS_SESSION",
     .daemons = {"flux-shell"}},
    /* On a Cray, srun sets these too. */
    {.name = "PALS",
     .marker = "PALS_RANKID",
     .size = "PMI_SIZE",
     .rank = "PALS_RANKID",
     .terminal = "SLURM_PTY_PORT"},
    /* SLURM_NTASKS would not do, as a batch script has it without srun. */
    {.name = "Slurm's srun",
     .marker = "SLURM_STEP_NUM_TASKS",
     .size = "SLURM_STEP_NUM_TASKS",
     .rank = "SLURM_PROCID",
     .terminal = "SLURM_PTY_PORT",
     .step = "SLURM_STEP_ID",
     .daemons = {"slurmstepd*"}},
    {.name = "a PMI launcher", .marker = "PMI_SIZE", .size = "PMI_SIZE", .rank = "PMI_RANK"},
    {.name = "a PMIx launcher", .marker = "PMIX_RANK", .rank = "PMIX_RANK"},
};
#define LAUNCHER_COUNT (sizeof launchers / sizeof *launchers)

/* Each runs one script, which may still have the variables of the job that submitted it. */
static const char *const script_runners[] = {"slurmstepd: *.batch*", "flux-broker*", NULL};

struct inquiry {
    char *markers[LAUNCHER_COUNT]; /* their values; NULL for a launcher that is ruled out */
    bool is_seen;
    bool was_set_below; /* the markers are newer than the ancestors still to come */
    bool passed_terminal;
};

static void rule_out(struct inquiry *inquiry, size_t index)
{
    free(inquiry->markers[index]);
    inquiry->markers[index] = NULL;
}

static void rule_out_others(struct inquiry *inquiry, const bool kept[LAUNCHER_COUNT])
{
    for (size_t i = 0; i < LAUNCHER_COUNT; i++)
        if (!kept[i])
            rule_out(inquiry, i);
}

static bool matches(const char *const *patterns, const char *name)
{
    while (*patterns && fnmatch(*patterns, name, 0) != 0)
        patterns++;
    return *patterns;
}

static bool has_marker(const struct ancestor *ancestor, const char *marker, const char *value)
{
    const char *theirs = envz_get(ancestor->variables, ancestor->variables_size, marker);
    return theirs && !strcmp(theirs, value);
}

static bool question(void *user, const struct ancestor *ancestor)
{
    struct inquiry *inquiry = user;
    bool is_daemon[LAUNCHER_COUNT] = {false}, is_new[LAUNCHER_COUNT] = {false}, any_is_new = false;
    if (matches(script_runners, ancestor->name)) {
        for (size_t i = 0; i < LAUNCHER_COUNT && !inquiry->was_set_below; i++)
            rule_out(inquiry, i);
        return false;
    }
    for (size_t i = 0; i < LAUNCHER_COUNT; i++) {
        if (!inquiry->markers[i])
            continue;
        is_daemon[i] = matches(launchers[i].daemons, ancestor->name);
        is_new[i] = !has_marker(ancestor, launchers[i].marker, inquiry->markers[i]);
        inquiry->is_seen |= is_daemon[i];
        any_is_new |= is_new[i];
    }
    if (inquiry->is_seen) {
        rule_out_others(inquiry, is_daemon);
        return false;
    }
    if (any_is_new)
        rule_out_others(inquiry, is_new);
    inquiry->was_set_below |= any_is_new;
    inquiry->passed_terminal |= ancestor->has_terminal;
    return true;
}

static enum plugreg_status inquire(struct inquiry *inquiry, char **why)
{
    bool any = false;
    for (size_t i = 0; i < LAUNCHER_COUNT; i++) {
        /* Open MPI sets PMIX_RANK by itself when it starts alone, so it must not outrank others. */
        if (any && !launchers[i].size)
            continue;
        enum plugreg_status status =
            plugreg_variable_text(NULL, launchers[i].marker, &inquiry->markers[i], why);
        if (status)
            return status;
        any |= inquiry->markers[i] != NULL;
    }
    return any ? ancestors_visit(question, inquiry, why) : PLUGREG_OK;
}

static const struct launcher *conclude(const struct inquiry *inquiry, const struct abi *bound)
{
    const struct launcher *best = NULL;
    for (size_t i = 0; i < LAUNCHER_COUNT; i++) {
        bool fits_better =
            best && bound && best->family && best->family != bound && launchers[i].family == bound;
        if (inquiry->markers[i] && (!best || fits_better))
            best = &launchers[i];
    }
    return best;
}

/* *number is `otherwise` unless the variable holds a number. */
static enum plugreg_status read_number(const char *variable, long long otherwise, long long *number,
                                       char **why)
{
    char *text, *end;
    enum plugreg_status status = plugreg_variable_text(NULL, variable, &text, why);
    *number = text ? strtoll(text, &end, 10) : otherwise;
    if (text && (end == text || *end))
        *number = otherwise;
    free(text);
    return status;
}

/* Forgets a launcher that only gave its user a shell, in which this program runs alone. */
static enum plugreg_status drop_if_interactive(const struct inquiry *inquiry, struct launch *launch,
                                               char **why)
{
    long long terminal, step;
    enum plugreg_status status;
    if ((status = read_number(launch->launcher->terminal, -1, &terminal, why)) ||
        (status = read_number(launch->launcher->step, 0, &step, why)))
        return status;
    /* A job that is launched from such a shell inherits the variable, but not the terminal. */
    bool is_typed =
        terminal >= 0 && launch->rank <= 0 && (!inquiry->is_seen || inquiry->passed_terminal);
    if (is_typed || (uint32_t)step > STEP_MAX)
        launch->launcher = NULL;
    return PLUGREG_OK;
}

enum plugreg_status launcher_find(const struct abi *bound, struct launch *launch, char **why)
{
    struct inquiry inquiry = {0};
    enum plugreg_status status = inquire(&inquiry, why);
    const struct launcher *launcher = status ? NULL : conclude(&inquiry, bound);
    *launch = (struct launch){launcher, -1, -1, inquiry.is_seen};
    if (launcher && !(status = read_number(launcher->size, -1, &launch->size, why)) &&
        !(status = read_number(launcher->rank, -1, &launch->rank, why)))
        status = drop_if_interactive(&inquiry, launch, why);
    for (size_t i = 0; i < LAUNCHER_COUNT; i++)
        free(inquiry.markers[i]);
    return status;
}

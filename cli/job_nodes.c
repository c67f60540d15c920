/* Lets the commands that one launcher started decide together, through the MPI adapter's group. */
#include "cli/job.h"

#include "cli/saved_report.h"
#include "registry/base/clock.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define ONE_NODE "--local changes this node alone"

#ifdef WITH_MPI
#include <plugreg/agree.h>
#include <plugreg/mpi.h>

#define PATIENCE_MS 10000

/* A watch over MPI's start, which waits for ever if the launcher's other ranks are no commands. */
struct vigil {
    pthread_mutex_t joining; /* the main thread holds it meanwhile */
    const struct order *order;
    struct launch launch;
};

static bool ends_within(struct vigil *vigil, int64_t milliseconds)
{
    struct timespec until = clock_date_after_ms(milliseconds);
    return !pthread_mutex_timedlock(&vigil->joining, &until) &&
           !pthread_mutex_unlock(&vigil->joining);
}

static void *keep_vigil(void *user)
{
    struct vigil *vigil = user;
    int64_t limit = (int64_t)(vigil->order->seconds * 1000);
    int64_t patience = limit < PATIENCE_MS ? limit : PATIENCE_MS;
    if (ends_within(vigil, patience))
        return NULL;
    if (limit > patience)
        cli_complain("waiting for the launcher's other commands; " ONE_NODE);
    if (ends_within(vigil, limit - patience))
        return NULL;
    char *why = NULL;
    enum plugreg_status status = plugreg_fail(
        &why, PLUGREG_TIMEOUT,
        "nothing was changed: a launcher started %lld commands, as %s says, and they did "
        "not meet within %g s; " ONE_NODE,
        vigil->launch.size, vigil->launch.variable, vigil->order->seconds);
    cli_fail(vigil->order->json, status, why);
    fflush(stdout);
    _exit(ANSWER_NO);
}

static enum plugreg_status join(struct nodes *nodes, const struct order *order,
                                struct launch launch, char **why)
{
    struct vigil vigil = {PTHREAD_MUTEX_INITIALIZER, order, launch};
    pthread_t thread;
    cli_divert_output();
    pthread_mutex_lock(&vigil.joining);
    int error = pthread_create(&thread, NULL, keep_vigil, &vigil);
    enum plugreg_status status =
        error ? plugreg_fail(why, PLUGREG_SYSTEM, "cannot start a thread: %s", strerror(error))
              : plugreg_mpi_init(NULL, &nodes->mpi, why);
    pthread_mutex_unlock(&vigil.joining);
    if (!error)
        pthread_join(thread, NULL);
    cli_restore_output();
    if (status) {
        plugreg_why_append(why, "; " ONE_NODE);
        return status;
    }
    nodes->rank = plugreg_mpi_rank(nodes->mpi);
    nodes->size = plugreg_mpi_size(nodes->mpi);
    /* torchrun and its like start no MPI job, so each rank is a world of its own. */
    if (nodes->size < launch.size)
        return plugreg_fail(why, PLUGREG_WRONG_LAUNCHER,
                            "a launcher started %lld commands, as %s says, and MPI joins only %d; "
                            "use mpirun or srun, or " ONE_NODE,
                            launch.size, launch.variable, nodes->size);
    return PLUGREG_OK;
}

void nodes_leave(struct nodes *nodes)
{
    if (!nodes->mpi)
        return;
    /* A launcher ends the whole job as soon as one rank exits with a failure, so flush now. */
    cli_divert_output();
    plugreg_mpi_barrier(nodes->mpi, NULL);
    plugreg_mpi_finalize(nodes->mpi, NULL);
}

enum plugreg_status nodes_vote(const struct nodes *nodes, enum plugreg_status status, char **why)
{
    if (!nodes->mpi)
        return status;
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    const char *own = cli_format("on %s, %s", host, cli_reason(status, *why));
    *why = NULL;
    return plugreg_group_vote(plugreg_mpi_group(nodes->mpi), status, own, why);
}
#else
static enum plugreg_status join(struct nodes *nodes, const struct order *order,
                                struct launch launch, char **why)
{
    (void)nodes;
    (void)order;
    return plugreg_fail(
        why, PLUGREG_WRONG_LAUNCHER,
        "a launcher started %lld commands, as %s says, and what joins them " LEFT_OUT(
            "MPI") "; " ONE_NODE,
        launch.size, launch.variable);
}

void nodes_leave(struct nodes *nodes)
{
    (void)nodes;
}

enum plugreg_status nodes_vote(const struct nodes *nodes, enum plugreg_status status, char **why)
{
    (void)nodes;
    (void)why;
    return status;
}
#endif

/* Batch scripts export WORLD_SIZE for the job's ranks. An MPI launcher's own variable counts us. */
static struct launch find_own_launch(void)
{
    struct launch launch = launch_find();
    unsetenv("WORLD_SIZE");
    struct launch of_mpi = launch_find();
    return of_mpi.size > 1 ? of_mpi : launch;
}

static bool was_started_with(pid_t pid, const char *variable)
{
    FILE *file = fopen(cli_format("/proc/%d/environ", pid), "re");
    const char *start = cli_format("%s=", variable);
    char *entry = NULL;
    bool found = false;
    for (size_t size = 0; file && !found && getdelim(&entry, &size, '\0', file) > 0;)
        found = !strncmp(entry, start, strlen(start));
    free(entry);
    if (file)
        fclose(file);
    return found;
}

/* The job's rank that runs this command, or 0. MPI's start would take that rank's place. */
static pid_t find_rank_above(const char *variable)
{
    pid_t pid = getppid();
    while (pid && was_started_with(pid, variable)) {
        if (peers_include(pid))
            return pid;
        pid = process_stat_of(pid).parent;
    }
    return 0;
}

enum plugreg_status nodes_join(struct nodes *nodes, const struct order *order, char **why)
{
    struct launch launch = find_own_launch();
    *nodes = (struct nodes){.size = 1};
    if (order->is_local || strcmp(order->target, "all") != 0 || launch.size <= 1)
        return PLUGREG_OK;
    pid_t rank = find_rank_above(launch.variable);
    if (rank)
        return plugreg_fail(why, PLUGREG_WRONG_LAUNCHER,
                            "this command runs inside process %d, one of a job's %lld ranks; "
                            "start it with a launcher of its own, or " ONE_NODE,
                            rank, launch.size);
    return join(nodes, order, launch, why);
}

/* *all gets each command's number. */
static enum plugreg_status gather(const struct nodes *nodes, uint64_t mine, uint64_t **all,
                                  char **why)
{
    *all = cli_alloc((size_t)nodes->size, sizeof **all);
    **all = mine;
#ifdef WITH_MPI
    if (nodes->mpi)
        return plugreg_mpi_allgather(nodes->mpi, &mine, *all, sizeof mine, why);
#endif
    (void)why;
    return PLUGREG_OK;
}

/* 0 for NULL. */
static uint64_t hash_of(const char *text)
{
    return text ? XXH3_64bits(text, strlen(text)) | 1 : 0;
}

enum plugreg_status nodes_elect(const struct nodes *nodes, const char *place, bool *is_first,
                                char **why)
{
    uint64_t *places;
    enum plugreg_status status = gather(nodes, hash_of(place), &places, why);
    *is_first = true;
    for (int rank = 0; rank < nodes->rank; rank++)
        *is_first &= places[rank] != places[nodes->rank];
    return status;
}

enum plugreg_status nodes_compare(const struct nodes *nodes, const char *text, char **why)
{
    uint64_t *hashes;
    enum plugreg_status status = gather(nodes, hash_of(text), &hashes, why);
    bool differs = false;
    uint64_t first = 0;
    for (int rank = 0; rank < nodes->size; rank++) {
        first = first ? first : hashes[rank];
        differs |= hashes[rank] && hashes[rank] != first;
    }
    if (status || !differs)
        return status;
    status =
        nodes_vote(nodes, text ? plugreg_fail(why, PLUGREG_DISAGREE, "%s", text) : PLUGREG_OK, why);
    const char *texts = cli_reason(status, *why);
    return plugreg_fail(why, status, "the nodes differ: %s", texts);
}

enum plugreg_status nodes_add_up(const struct nodes *nodes, uint64_t *count, char **why)
{
    uint64_t *counts;
    enum plugreg_status status = gather(nodes, *count, &counts, why);
    *count = 0;
    for (int rank = 0; rank < nodes->size; rank++)
        *count += counts[rank];
    return status;
}

/* Lets the commands that one launcher started decide together, through the MPI adapter's group. */
#include "cli/job.h"

#include "cli/saved_report.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define ONE_NODE "--local changes this node alone"

#ifdef WITH_MPI
#include <plugreg/agree.h>
#include <plugreg/mpi.h>

static enum plugreg_status join(struct nodes *nodes, struct launch launch, char **why)
{
    cli_divert_output();
    enum plugreg_status status = plugreg_mpi_init(NULL, &nodes->mpi, why);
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
static enum plugreg_status join(struct nodes *nodes, struct launch launch, char **why)
{
    (void)nodes;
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

enum plugreg_status nodes_join(struct nodes *nodes, bool is_alone, char **why)
{
    struct launch launch = launch_find();
    *nodes = (struct nodes){.size = 1};
    return is_alone || launch.size <= 1 ? PLUGREG_OK : join(nodes, launch, why);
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

/* The first command always has a text, since it is the first in its place. */
enum plugreg_status nodes_compare(const struct nodes *nodes, const char *text, char **why)
{
    uint64_t *hashes;
    enum plugreg_status status = gather(nodes, hash_of(text), &hashes, why);
    bool differs = false;
    for (int rank = 1; rank < nodes->size; rank++)
        differs |= hashes[rank] && hashes[rank] != hashes[0];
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

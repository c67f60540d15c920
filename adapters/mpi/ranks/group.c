#include "adapters/mpi/ranks/group.h"

#include <plugreg/adapter.h>

#include <stdlib.h>

enum plugreg_status plugreg_group_create(const struct plugreg_group_spec *spec,
                                         struct plugreg_group **group, char **why)
{
    if (group)
        *group = NULL;
    struct plugreg_group_spec own;
    enum plugreg_status status = plugreg_options_copy(&own, sizeof own, spec, why);
    if (status)
        return status;
    if (own.ranks < 1 || !own.allgather || !group)
        return plugreg_fail(why, PLUGREG_INVALID,
                            "a group needs at least one rank, an allgather and a place to go");
    struct plugreg_group *made = malloc(sizeof *made);
    void *all = reallocarray(NULL, (size_t)own.ranks, PLUGREG_GROUP_PART_MAX);
    if (!made || !all) {
        free(made);
        free(all);
        return plugreg_fail(why, PLUGREG_NO_MEMORY, "out of memory for a group of %d ranks",
                            own.ranks);
    }
    *made = (struct plugreg_group){.spec = own, .ranks = (size_t)own.ranks, .all = all};
    *group = made;
    return PLUGREG_OK;
}

void plugreg_group_destroy(struct plugreg_group *group)
{
    if (group)
        free(group->all);
    free(group);
}

/* Frees `reason`. */
static enum plugreg_status check_call(const char *call, enum plugreg_status status, char *reason,
                                      char **why)
{
    if (status)
        status = plugreg_fail(why, PLUGREG_COMMUNICATION,
                              "the %s failed, so the other ranks' outcome is unknown: %s", call,
                              reason ? reason : plugreg_status_text(status));
    free(reason);
    return status;
}

enum plugreg_status group_gather(struct plugreg_group *group, const void *mine, size_t size,
                                 char **why)
{
    char *reason = NULL;
    group->received += group->ranks * size;
    enum plugreg_status status =
        group->spec.allgather(group->spec.user, mine, group->all, size, &reason);
    return check_call("allgather", status, reason, why);
}

enum plugreg_status group_broadcast(struct plugreg_group *group, void *data, size_t size, int root,
                                    char **why)
{
    char *reason = NULL;
    enum plugreg_status status = group->spec.broadcast(group->spec.user, data, size, root, &reason);
    return check_call("broadcast", status, reason, why);
}

enum plugreg_status group_span(struct plugreg_group *group, uint64_t mine, struct span *span,
                               char **why)
{
    enum plugreg_status status = group_gather(group, &mine, sizeof mine, why);
    const uint64_t *all = group->all;
    struct span found = {UINT64_MAX, 0};
    for (size_t rank = 0; !status && rank < group->ranks; rank++) {
        found.least = all[rank] < found.least ? all[rank] : found.least;
        found.most = all[rank] > found.most ? all[rank] : found.most;
    }
    *span = found;
    return status;
}

/*
 * The rule of this folder: which allgathers a rank makes depends only on what it has gathered, and
 * they need no memory but the group's. A broadcast comes only once all have voted that they have
 * room for it. So no rank, whatever fails there, leaves the others waiting.
 */
#ifndef ADAPTERS_MPI_RANKS_GROUP_H
#define ADAPTERS_MPI_RANKS_GROUP_H

#include <plugreg/agree.h>

struct plugreg_group {
    struct plugreg_group_spec spec;
    size_t ranks;
    uint64_t received; /* bytes, ever */
    void *all;         /* what the last gather brought */
};

/* Gathers at most PLUGREG_GROUP_PART_MAX bytes from each rank into group->all. */
enum plugreg_status group_gather(struct plugreg_group *group, const void *mine, size_t size,
                                 char **why);

/* Sends at most PLUGREG_GROUP_PIECE_MAX bytes from `root` to all. */
enum plugreg_status group_broadcast(struct plugreg_group *group, void *data, size_t size, int root,
                                    char **why);

struct span {
    uint64_t least, most;
};

/* Finds the least and the most of every rank's number. */
enum plugreg_status group_span(struct plugreg_group *group, uint64_t mine, struct span *span,
                               char **why);

#endif

/*
 * Across ranks: whether all have the same parameters and plugins, and changes that all make or
 * none does. Link with -lplugreg-mpi; a group over the host's own allgather loads no MPI.
 *
 * Every call but create and destroy is collective, and blocks: all ranks make it, in the same
 * order, one at a time on a group. A rank that fails by itself still takes part, and every rank
 * returns the same status, unless the allgather or the broadcast fails.
 */
#ifndef PLUGREG_AGREE_H
#define PLUGREG_AGREE_H

#include <plugreg/params.h>
#include <plugreg/slot.h>

#include <stdio.h>

PLUGREG_BEGIN_DECLS

/* The most that a rank gives to one allgather, in bytes. */
#define PLUGREG_GROUP_PART_MAX 64
/* The most that goes into one broadcast, in bytes. */
#define PLUGREG_GROUP_PIECE_MAX (1 << 20)
/* A longer value is compared whole, and reported as this many bytes and "...". */
#define PLUGREG_REPORT_TEXT_MAX 4096
/* A report takes no further difference once a rank has received this many bytes for it. */
#define PLUGREG_REPORT_BYTES_MAX (256 << 20)

struct plugreg_group;

struct plugreg_group_spec {
    size_t size; /* sizeof this struct */
    int ranks;   /* how many there are */
    /* Puts each rank's `size` bytes into `all`, in order of rank. No lock of ours is held. */
    enum plugreg_status (*allgather)(void *user, const void *mine, void *all, size_t size,
                                     char **why);
    void *user;
    /* Gives all the `size` bytes at `data` of rank `root`. Only a broadcast swap needs it. */
    enum plugreg_status (*broadcast)(void *user, void *data, size_t size, int root, char **why);
};

/* Not collective. It sets aside all the memory that a rank needs to take part in later calls. */
PLUGREG_API enum plugreg_status plugreg_group_create(const struct plugreg_group_spec *spec,
                                                     struct plugreg_group **group, char **why);

/* Not collective. NULL is ignored. The group of an MPI handle goes with that handle instead. */
PLUGREG_API void plugreg_group_destroy(struct plugreg_group *group);

struct plugreg_rank_range {
    int first, last;
};

/* One value, and the ranks that hold it. */
struct plugreg_holding {
    const char *text; /* NULL if it is unset or absent */
    bool absent;      /* these ranks have no such parameter, or no plugin in such a slot */
    int rank_count;
    size_t range_count;
    const struct plugreg_rank_range *ranges; /* ascending */
};

struct plugreg_difference {
    const char *kind; /* "parameter" or "plugin" */
    const char *name; /* the parameter's, or the slot's */
    size_t holding_count;
    const struct plugreg_holding *holdings; /* the most common first */
};

struct plugreg_report {
    size_t count;
    const struct plugreg_difference *differences; /* by kind, then by name */
    bool incomplete;                              /* more differ; see PLUGREG_REPORT_BYTES_MAX */
};

/*
 * Compares the values of all attached parameters, and the build in each slot. It leaves out the
 * parameters marked PLUGREG_PER_HOST, and the parameters and slots in `per_host`, which is NULL or
 * ends with NULL. It is not a first read. PLUGREG_DISAGREE names the differences; then *report,
 * unless `report` is NULL, has them as data for the caller to free. Otherwise, or if memory ran
 * out, *report is NULL.
 */
PLUGREG_API enum plugreg_status plugreg_group_agree(struct plugreg_group *group,
                                                    struct plugreg *registry,
                                                    const char *const *per_host,
                                                    struct plugreg_report **report, char **why);

/* Prints a line for each difference. */
PLUGREG_API void plugreg_report_print(const struct plugreg_report *report, FILE *stream);
PLUGREG_API void plugreg_report_free(struct plugreg_report *report);

/*
 * Each rank prepares `name`, as plugreg_slot_prepare does. All commit if all prepared the same
 * build for a slot of the same name; otherwise all discard. After PLUGREG_OK every rank serves it.
 * PLUGREG_DIVERGED means that another thread's write made the commit fail on some ranks.
 */
PLUGREG_API enum plugreg_status plugreg_group_swap(struct plugreg_group *group,
                                                   struct plugreg_slot *slot, const char *name,
                                                   char **why);

/*
 * The same, where only the one rank that passes true for `reads` looks for `name` and reads its
 * file. The others ignore `name`, and get the bytes by broadcast. Each rank checks them as it would
 * a file, and runs a private copy that has the reader's path and is not watched. The plugin's
 * dependencies are not sent. PLUGREG_INVALID if the group has no broadcast, or if not just one rank
 * reads.
 */
PLUGREG_API enum plugreg_status plugreg_group_broadcast_swap(struct plugreg_group *group,
                                                             struct plugreg_slot *slot,
                                                             const char *name, bool reads,
                                                             char **why);

/* The same for an update. Only per-host parameters may get different values on different ranks. */
PLUGREG_API enum plugreg_status plugreg_group_update(struct plugreg_group *group,
                                                     struct plugreg *registry,
                                                     const struct plugreg_assignment *assignments,
                                                     size_t count, char **why);

/*
 * Shares the outcome of a step of the host's own. If any rank gives a failure, all return that of
 * the lowest such rank, with every `message` (which may be NULL) and the ranks that gave it.
 */
PLUGREG_API enum plugreg_status plugreg_group_vote(struct plugreg_group *group,
                                                   enum plugreg_status status, const char *message,
                                                   char **why);

PLUGREG_END_DECLS

#endif

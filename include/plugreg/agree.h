/**
 * @file
 * Across ranks: comparing parameters and plugins, and changes that all make or none does.
 *
 * Link with `pkg-config --libs plugreg-mpi`. A group comes from plugreg_mpi_group(3), or from
 * plugreg_group_create(3) over the host's own allgather, which loads no MPI.
 *
 * All ranks make the collective calls in the same order, one at a time on a group. A rank that
 * fails by itself still takes part. Every rank returns the same status, unless the allgather or the
 * broadcast fails.
 */
#ifndef PLUGREG_AGREE_H
#define PLUGREG_AGREE_H

#include <plugreg/params.h>
#include <plugreg/slot.h>

#include <stdio.h>

PLUGREG_BEGIN_DECLS

/** The most that a rank gives to one allgather of a group, in bytes. */
#define PLUGREG_GROUP_PART_MAX 64

/** The most that goes into one broadcast of a group, in bytes. */
#define PLUGREG_GROUP_PIECE_MAX (1 << 20)

/**
 * How many bytes of a value a report shows.
 *
 * A longer value is compared whole, and is shown cut short with three dots.
 */
#define PLUGREG_REPORT_TEXT_MAX 4096

/** How many bytes a rank receives for a report before it takes no further difference. */
#define PLUGREG_REPORT_BYTES_MAX (256 << 20)

/* The ranks of a job, and the way to reach them. */
struct plugreg_group;

/** How the ranks of a group reach each other, over the host's own transport. */
struct plugreg_group_spec {
    /** sizeof this struct. */
    size_t size;
    /** How many ranks there are. */
    int ranks;
    /** Puts each rank's `size` bytes at `mine` into `all` on every rank, in order of rank. */
    enum plugreg_status (*allgather)(void *user, const void *mine, void *all, size_t size,
                                     char **why);
    /** Passed to both hooks. */
    void *user;
    /**
     * Copies the `size` bytes at `data` from rank `root` to every rank. Only
     * plugreg_group_broadcast_swap(3) needs it.
     */
    enum plugreg_status (*broadcast)(void *user, void *data, size_t size, int root, char **why);
};

/**
 * Makes a group of ranks over the host's own allgather.
 *
 * It sets aside the memory that a rank needs to take part in later calls, so a rank that runs out
 * does not leave the others waiting.
 *
 * @param spec is copied; see plugreg_group_spec(3)
 * @param group gets the group, which is valid until plugreg_group_destroy(3)
 * @threads Any thread. It is not collective, and waits for nothing.
 */
PLUGREG_API enum plugreg_status plugreg_group_create(const struct plugreg_group_spec *spec,
                                                     struct plugreg_group **group, char **why);

/**
 * Frees a group.
 *
 * NULL is ignored. Do not pass the group of an MPI handle, which is freed with that handle.
 *
 * @threads Any thread, with no call on the group under way. It is not collective, and waits for
 * nothing.
 */
PLUGREG_API void plugreg_group_destroy(struct plugreg_group *group);

/** A run of consecutive ranks. */
struct plugreg_rank_range {
    int first, /**< The lowest rank. */
        last;  /**< The highest rank, which is part of the range. */
};

/** One value in a report, and the ranks that hold it. */
struct plugreg_holding {
    /** The value; NULL if it is unset or absent. */
    const char *text;
    /** These ranks have no such parameter, or no plugin in such a slot. */
    bool absent;
    /** How many ranks hold it. */
    int rank_count;
    /** How many ranges there are. */
    size_t range_count;
    /** Those ranks, in ascending order. */
    const struct plugreg_rank_range *ranges;
};

/** One parameter or slot in which the ranks differ. */
struct plugreg_difference {
    /** Either `parameter` or `plugin`. */
    const char *kind;
    /** The parameter's name, or the slot's. */
    const char *name;
    /** How many different values there are. */
    size_t holding_count;
    /** The values, with the most common first; see plugreg_holding(3). */
    const struct plugreg_holding *holdings;
};

/** The differences that plugreg_group_agree found. */
struct plugreg_report {
    /** How many differences there are. */
    size_t count;
    /** The differences, by kind and then by name; see plugreg_difference(3). */
    const struct plugreg_difference *differences;
    /** More differ than the report holds; see PLUGREG_REPORT_BYTES_MAX(3). */
    bool incomplete;
};

/**
 * Checks that all ranks have the same parameters and plugins.
 *
 * It compares the values of all attached parameters but those marked PLUGREG_PER_HOST, and the
 * build in each slot. This is not a first read.
 *
 * @param per_host further parameters and slots to leave out. The list ends with NULL, and may be
 * NULL.
 * @param report may be NULL. After PLUGREG_DISAGREE it gets the differences, which are valid until
 * plugreg_report_free(3). Otherwise, or if memory ran out, it gets NULL.
 * @return PLUGREG_DISAGREE, with a message that names the differences.
 * @threads Collective: blocks until every rank has called it.
 */
PLUGREG_API enum plugreg_status plugreg_group_agree(struct plugreg_group *group,
                                                    struct plugreg *registry,
                                                    const char *const *per_host,
                                                    struct plugreg_report **report, char **why);

/**
 * Prints a line for each difference in a report.
 *
 * NULL prints nothing.
 *
 * @threads Any thread. Blocks only as `stream` does.
 */
PLUGREG_API void plugreg_report_print(const struct plugreg_report *report, FILE *stream);

/**
 * Frees a report, with all that it points to.
 *
 * NULL is ignored.
 *
 * @threads Any thread. It is not collective, and waits for nothing.
 */
PLUGREG_API void plugreg_report_free(struct plugreg_report *report);

/**
 * Loads a plugin on every rank, or on none.
 *
 * Each rank prepares `name`, as plugreg_slot_prepare(3) does. If all prepared the same build for a
 * slot of the same name, all commit. Otherwise all discard.
 *
 * @return PLUGREG_OK if every rank now serves it. PLUGREG_DISAGREE if the builds or slots differ,
 * or the status of a rank whose prepare failed. PLUGREG_DIVERGED if another thread's write made the
 * commit fail on some ranks.
 * @threads Collective: blocks until every rank has called it.
 */
PLUGREG_API enum plugreg_status plugreg_group_swap(struct plugreg_group *group,
                                                   struct plugreg_slot *slot, const char *name,
                                                   char **why);

/**
 * Loads a plugin on every rank or on none, from a file that only one rank reads.
 *
 * The others get the bytes by broadcast. Each rank checks them as it would a file, and runs a
 * private copy, which has the reader's path and is not watched. The plugin's dependencies are not
 * sent.
 *
 * @param name as for plugreg_slot_load(3); the ranks that do not read ignore it
 * @param reads true on just the one rank that looks for the file and reads it
 * @return PLUGREG_INVALID if the group has no broadcast, or if not just one rank reads. Otherwise a
 * status of plugreg_group_swap(3).
 * @threads Collective: blocks until every rank has called it.
 */
PLUGREG_API enum plugreg_status plugreg_group_broadcast_swap(struct plugreg_group *group,
                                                             struct plugreg_slot *slot,
                                                             const char *name, bool reads,
                                                             char **why);

/**
 * Changes parameters on every rank, or on none.
 *
 * Each rank prepares the update, as plugreg_params_prepare(3) does, and all commit if all would get
 * the same values. Only per-host parameters may get different values on different ranks.
 *
 * @return PLUGREG_DISAGREE if the values differ, or the status of a rank whose prepare failed.
 * PLUGREG_DIVERGED if the commit failed on some ranks.
 * @threads Collective: blocks until every rank has called it.
 */
PLUGREG_API enum plugreg_status plugreg_group_update(struct plugreg_group *group,
                                                     struct plugreg *registry,
                                                     const struct plugreg_assignment *assignments,
                                                     size_t count, char **why);

/**
 * Shares the outcome of a step of the host's own, so that all ranks go on or all stop.
 *
 * @param status this rank's outcome
 * @param message why this rank failed; may be NULL
 * @return PLUGREG_OK if all gave that. Otherwise the status of the lowest rank that failed, and
 * `why` has every message with the ranks that gave it.
 * @threads Collective: blocks until every rank has called it.
 */
PLUGREG_API enum plugreg_status plugreg_group_vote(struct plugreg_group *group,
                                                   enum plugreg_status status, const char *message,
                                                   char **why);

PLUGREG_END_DECLS

#endif

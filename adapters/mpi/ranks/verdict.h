/* One vote of all ranks, which gives each the same status. */
#ifndef ADAPTERS_MPI_RANKS_VERDICT_H
#define ADAPTERS_MPI_RANKS_VERDICT_H

#include "adapters/mpi/ranks/facts.h"

/* These are sent: add to the end. */
enum motion {
    MOTION_VOTE,
    MOTION_AGREE,
    MOTION_SWAP,
    MOTION_UPDATE,
    MOTION_COMMITTED,
    MOTION_BROADCAST,
};

/*
 * Collective. PLUGREG_OK if no rank's facts have a failure and all are the same; that takes one
 * allgather of 16 bytes. It seals and frees `facts`. `report` may be NULL.
 */
enum plugreg_status verdict_reach(struct plugreg_group *group, enum motion motion,
                                  struct facts *facts, struct plugreg_report **report, char **why);

/* Its first step: fails as that does, but only tells whether the fingerprints are the same. */
enum plugreg_status verdict_poll(struct plugreg_group *group, enum motion motion,
                                 const struct facts *facts, uint64_t fingerprint, bool *is_same,
                                 char **why);

#endif

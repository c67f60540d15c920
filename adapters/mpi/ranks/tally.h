/* Every rank gives one text, and learns which texts there are and who gave each. */
#ifndef ADAPTERS_MPI_RANKS_TALLY_H
#define ADAPTERS_MPI_RANKS_TALLY_H

#include "adapters/mpi/ranks/group.h"

struct tally {
    size_t count;
    struct plugreg_holding *holdings; /* one block with its ranges and texts; NULL if no memory */
};

/* Collective. `text` may be NULL, and is when `absent`. It fails only if the allgather does. */
enum plugreg_status tally_take(struct plugreg_group *group, const char *text, bool absent,
                               struct tally *tally, char **why);

#endif

/* Gets one rank's plugin to all the others. */
#ifndef ADAPTERS_MPI_RANKS_DELIVERY_H
#define ADAPTERS_MPI_RANKS_DELIVERY_H

#include "adapters/mpi/ranks/group.h"

/*
 * Collective. After PLUGREG_OK, every rank has a parcel with the same bytes: those of `name`, as
 * the rank that `reads` found it. *parcel starts as -1, and the caller closes it either way.
 */
enum plugreg_status delivery_make(struct plugreg_group *group, struct plugreg_slot *slot,
                                  const char *name, bool reads, int *parcel, char **why);

#endif

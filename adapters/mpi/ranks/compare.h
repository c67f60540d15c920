/* Finds where the ranks' facts differ, without any rank receiving another's whole list. */
#ifndef ADAPTERS_MPI_RANKS_COMPARE_H
#define ADAPTERS_MPI_RANKS_COMPARE_H

#include "adapters/mpi/ranks/facts.h"
#include "adapters/mpi/ranks/group.h"

/* Collective. It fails only if the allgather does. *report is NULL if memory ran out. */
enum plugreg_status compare_facts(struct plugreg_group *group, const struct facts *facts,
                                  struct plugreg_report **report, char **why);

#endif

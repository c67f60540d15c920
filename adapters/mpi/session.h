/* MPI's one life in the process, which all handles share. */
#ifndef ADAPTERS_MPI_SESSION_H
#define ADAPTERS_MPI_SESSION_H

#include "adapters/mpi/abi.h"

/* Initialises MPI unless someone has, checks it against the launcher, and counts one user. */
enum plugreg_status session_join(const struct binding *binding,
                                 const struct plugreg_mpi_options *options, char **why);

/* Counts one user less. The last finalizes what we initialised. */
enum plugreg_status session_leave(const struct binding *binding, char **why);

/* The same after a failure on this rank alone, where MPI_Finalize would wait for the others. */
void session_abandon(void);

bool session_is_over(const struct binding *binding);

#endif

/* MPI's one life in the process: an instance, of which each handle has a use. */
#ifndef ADAPTERS_MPI_SESSION_H
#define ADAPTERS_MPI_SESSION_H

#include "adapters/mpi/abi.h"

#include <plugreg/adapter.h>

/*
 * Initialises MPI unless someone has, checks it against the launcher, and takes a use. When the
 * last is put back with `finish`, what we initialised is finalized.
 */
enum plugreg_status session_join(const struct binding *binding,
                                 const struct plugreg_mpi_options *options, intptr_t communicator,
                                 struct plugreg_instance **session, char **why);

bool session_is_over(const struct binding *binding);

#endif

/* Binds an MPI that is not in the process yet. */
#ifndef ADAPTERS_MPI_INSTALLED_H
#define ADAPTERS_MPI_INSTALLED_H

#include "adapters/mpi/abi.h"

#define LIBRARY_VARIABLE "PLUGREG_MPI_LIBRARY"

/* `name` is a path, or a name that the caller's dlopen would find. */
enum plugreg_status installed_bind(const void *caller, const char *name, const char *origin,
                                   struct binding **binding, char **why);

/* The first that fits the launcher. A broken one is an error: the user meant it to work. */
enum plugreg_status installed_find(const void *caller, struct binding **binding, char **why);

#endif

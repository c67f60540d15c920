/* Which MPI the process uses. It is chosen once. */
#ifndef ADAPTERS_MPI_CHOICE_H
#define ADAPTERS_MPI_CHOICE_H

#include "adapters/mpi/abi.h"

struct request {
    const void *caller;
    bool global;
    bool only_if_loaded; /* the host has an MPI handle, which no other library would understand */
};

enum plugreg_status choice_make(struct request request, const struct binding **binding, char **why);

/* NULL until a choice was made. */
const struct binding *choice_made(void);

#endif

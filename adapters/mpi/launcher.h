/* The innermost launcher of this process, as its variables and its ancestors tell. */
#ifndef ADAPTERS_MPI_LAUNCHER_H
#define ADAPTERS_MPI_LAUNCHER_H

#include "adapters/mpi/abi.h"

struct launcher {
    const char *name;
    const char *marker;       /* a variable that it sets */
    const char *size, *rank;  /* its variables for these; `size` may be NULL */
    const char *terminal;     /* a variable that it sets if it gives rank 0 a terminal */
    const char *step;         /* its variable for the number of the job step */
    const char *daemons[6];   /* shell patterns for the process that starts its ranks */
    const struct abi *family; /* NULL if it starts any MPI */
    bool pmix_only;
    bool without_mpi; /* it gives MPI no way to join its processes */
};

struct launch {
    const struct launcher *launcher; /* NULL if this process was started alone */
    long long size, rank;            /* -1 if it does not say */
    bool is_seen;                    /* its daemon is among our ancestors */
};

/* Where nothing tells which of two MPIs' launchers is the inner, it takes that of `bound`. */
enum plugreg_status launcher_find(const struct abi *bound, struct launch *launch, char **why);

#endif

/* The launcher that started this process, as its variables tell. */
#ifndef ADAPTERS_MPI_LAUNCHER_H
#define ADAPTERS_MPI_LAUNCHER_H

#include "adapters/mpi/abi.h"

struct launcher {
    const char *name;
    const char *marker;       /* a variable that it sets */
    const char *size, *rank;  /* its variables for these; `size` may be NULL */
    const struct abi *family; /* NULL if it starts any MPI */
    bool pmix_only;
};

/* What the environment says. */
struct launch {
    const struct launcher *launcher; /* NULL if none started this process */
    long size, rank;                 /* -1 if it does not say */
};

enum plugreg_status launcher_find(struct launch *launch, char **why);

/* Before MPI_Init: refuses a pair for which that call might abort the process. */
enum plugreg_status launcher_check_library(const struct binding *binding, char **why);

/* After it: refuses a world that lacks some of the launcher's processes. */
enum plugreg_status launcher_check_world(const struct binding *binding, int size, char **why);

#endif

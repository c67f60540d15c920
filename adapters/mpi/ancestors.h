/* The processes above this one, as /proc shows them. */
#ifndef ADAPTERS_MPI_ANCESTORS_H
#define ADAPTERS_MPI_ANCESTORS_H

#include <plugreg/status.h>

struct ancestor {
    const char *name; /* its first argument, without the folder */
    bool has_terminal;
    const char *variables; /* those that it started with, as in <argz.h>; none if they are hidden */
    size_t variables_size;
};

/* From the parent upwards, until `visit` returns false or /proc shows no more. */
enum plugreg_status ancestors_visit(bool (*visit)(void *user, const struct ancestor *ancestor),
                                    void *user, char **why);

#endif

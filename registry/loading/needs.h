/* The files that loading a library would bring in, found and checked as the library itself is. */
#ifndef REGISTRY_LOADING_NEEDS_H
#define REGISTRY_LOADING_NEEDS_H

#include "registry/loading/file.h"

/* One that is not loaded yet. */
struct need {
    struct need *next;
    const struct need *needed_by; /* NULL for the library itself, which comes first */
    char *name;
    enum plugreg_status status;
    char *why;
    struct file *file; /* NULL unless the status is PLUGREG_OK */
    struct file own_file;
};

/* Lists them in the loader's order. Fails only for want of resources. Always free the list. */
enum plugreg_status needs_list(struct file *library, struct need *first, char **why);
void needs_free(struct need *first);

struct need *needs_find(struct need *first, const char *name);

/* "LIBRARY was found, but needs A, which needs B": the start of a message about `need`. */
void needs_describe(const struct need *need, char **why);
enum plugreg_status needs_fail(const struct need *need, char **why);

/* Refuses a library with a dependency that would crash dlopen or hang it. */
enum plugreg_status needs_check(struct file *library, char **why);

#endif

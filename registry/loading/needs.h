/* The files that loading a library would bring in, found and checked as the library itself is. */
#ifndef REGISTRY_LOADING_NEEDS_H
#define REGISTRY_LOADING_NEEDS_H

#include "registry/loading/search.h"

/* A need is one such file, which is not loaded yet. */
struct need {
    struct need *next;
    const struct need *needed_by; /* NULL for the library itself, which comes first */
    char *name;
    const char *soname;
    enum plugreg_status status;
    char *why;
    struct file *file; /* NULL unless the status is PLUGREG_OK */
    struct file own_file;
};

/* Lists them in the loader's order. Fails only for want of resources. Always free the list. */
enum plugreg_status needs_list(struct file *library, struct search_cache *cache, struct need *first,
                               char **why);
void needs_free(struct need *first);

struct need *needs_find(struct need *first, const char *name);

/* Searches as for a need of `by`. Fill all of the search but for its folders. */
enum plugreg_status needs_search(const struct need *by, struct search search, struct file *file,
                                 char **why);

/* "LIBRARY was found, but needs A, which needs B": the start of a message about `need`. */
void needs_describe(const struct need *need, char **why);
enum plugreg_status needs_fail(const struct need *need, char **why);

/*
 * Refuses a library with a dependency that would crash dlopen or hang it. Warns if it brings a
 * dependency of its own, and is about to get the one that an earlier library left loaded.
 */
enum plugreg_status needs_check(struct file *library, struct search_cache *cache, char **why);

#endif

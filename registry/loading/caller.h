/* The program or library on whose behalf a name is searched. */
#ifndef REGISTRY_LOADING_CALLER_H
#define REGISTRY_LOADING_CALLER_H

#include "registry/loading/hosts.h"
#include "registry/loading/search.h"

struct caller {
    struct hold hold;
    struct loaded_object object;
    /* Calls dlopen from inside it. NULL if it gave us none, or the loader would not see it. */
    plugreg_call_fn_ *call;
};

/* Keeps it loaded until the end. An address that is in no library stands for the program. */
void caller_begin(struct caller *caller, const void *address);
void caller_end(const struct caller *caller);

/* Opens the file that the caller's dlopen would take for `name`, if nothing were loaded. */
enum plugreg_status caller_find(const struct caller *caller, const char *name, enum file_use use,
                                struct search_cache *cache, struct file *file, char **why);

#endif

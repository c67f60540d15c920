/* Finds the file that the loader would take for a bare name, without running it. */
#ifndef REGISTRY_LOADING_SEARCH_H
#define REGISTRY_LOADING_SEARCH_H

#include "registry/loading/file.h"

/* ld.so.cache, mapped on first use and shared by the searches for one load. Starts as zeros. */
struct search_cache {
    char *bytes;
    size_t size;
};
void search_cache_release(struct search_cache *cache);

struct search {
    const char *name;
    const void *caller; /* an address in the library whose folders apply */
    /* For what a file needs that is not loaded yet: its folders, with colons between them. */
    const char *rpath, *runpath;
    struct search_cache *cache;
    enum file_use use;
};

/* Does not look at what is loaded. */
enum plugreg_status search_folders(const struct search *search, struct file *file, char **why);

/* An address in the C library, which has no folders of its own. */
const void *search_plain_caller(void);

#endif

/* Finds the file that the loader would take for a bare name, without running it. */
#ifndef REGISTRY_LOADING_SEARCH_H
#define REGISTRY_LOADING_SEARCH_H

#include "registry/loading/file.h"
#include "registry/loading/own_folders.h"

/* What the searches of one load share: ld.so.cache, and the folders' listings. Starts as zeros. */
struct search_cache {
    char *bytes;
    size_t size;
    struct listing *listings;
};
void search_cache_release(struct search_cache *cache);

struct search {
    const char *name;
    const struct own_folders *own;
    struct search_cache *cache;
    enum file_use use;
    /* If this is set, the search passes over all but the files that it accepts. */
    bool (*accepts)(struct file *file, const void *user);
    const void *user;
};

/* Does not look at what is loaded. */
enum plugreg_status search_folders(const struct search *search, struct file *file, char **why);

#endif

/* What the dynamic loader was built and started with. It never changes. */
#ifndef REGISTRY_LOADING_LOADER_SETUP_H
#define REGISTRY_LOADING_LOADER_SETUP_H

#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>

struct loader_folders {
    const Dl_serpath *at;
    size_t count;
};

struct loader_setup {
    struct loader_folders environment; /* LD_LIBRARY_PATH, or ld.so's --library-path */
    struct loader_folders system;
    const char *cache_path;
    const char *lib; /* what $LIB stands for */
};

/* Filled by a constructor. */
extern struct loader_setup loader_setup;

/* Whether that text is in the loader's own image. */
bool loader_mentions(const char *text);

#endif

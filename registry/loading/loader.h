/* Every call into the dynamic loader, each bracketed for fork. Never call these with the lock. */
#ifndef REGISTRY_LOADING_LOADER_H
#define REGISTRY_LOADING_LOADER_H

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* As dlopen. On failure *error, unless `error` is NULL, gets a copy of dlerror's text or NULL. */
void *loader_open(const char *name, int mode, char **error);
void loader_close(void *handle);
void *loader_symbol(void *handle, const char *name);

/* With a copy of its name, made under the loader's lock: the object may be on its way out. */
struct loaded_object {
    struct dl_phdr_info info;
    char name[PATH_MAX]; /* "" for the program */
};

/* Describes the loaded object that holds `address`, which may be NULL. */
bool loader_identify(const void *address, struct loaded_object *object);
/* The same for a handle from loader_open. Returns an address inside the object. */
const void *loader_describe(void *handle, struct loaded_object *object);

/*
 * The folders that a dlopen at `caller` would search, in order; the program's if `caller` is in no
 * library. The caller frees them. NULL if memory ran out.
 */
Dl_serinfo *loader_search_folders(const void *caller);

/* Whether a loaded library has `name` as its path, file name or soname. */
bool loader_has(const char *name);

/* A handle on the loaded library that dlopen would give for `name` without searching, or NULL. */
void *loader_open_loaded(const char *name);

/* As loader_identify, without the name. Valid while that object stays loaded. */
bool loader_find_object(const void *address, struct dl_phdr_info *object);

/* As dl_iterate_phdr: `visit` runs under one of the loader's locks, and non-zero stops the walk. */
int loader_visit_objects(int (*visit)(struct dl_phdr_info *object, size_t size, void *user),
                         void *user);

bool object_contains(const struct dl_phdr_info *object, const void *address);
/* Tells an object from any that was at its address before under another name. */
uint64_t object_identity(const struct dl_phdr_info *object);

#endif

/* Every call into the dynamic loader, each bracketed for fork. Never call these with the lock. */
#ifndef REGISTRY_LOADING_LOADER_H
#define REGISTRY_LOADING_LOADER_H

#include "registry/base/object.h"

#include <plugreg/status.h>

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* As dlopen. On failure *error, unless `error` is NULL, gets a copy of dlerror's text or NULL. */
void *loader_open(const char *name, int mode, char **error);
/* The same from inside another library, unless `call` is NULL. */
void *loader_open_from(plugreg_call_fn_ *call, const char *name, int mode, char **error);
/* False if something wraps dlopen, as the sanitizers do: the loader then sees only the wrapper. */
bool loader_sees_callers(void);

void loader_close(void *handle);
void *loader_symbol(void *handle, const char *name);

/* With a copy of its name, made under the loader's lock: the object may be on its way out. */
struct loaded_object {
    struct dl_phdr_info info;
    char name[PATH_MAX]; /* "" for the program */
};

/* Describes the loaded object that holds `address`, which may be NULL. */
bool loader_identify(const void *address, struct loaded_object *object);
/* The same for a handle from loader_open. */
void loader_describe(void *handle, struct loaded_object *object);

struct dl_phdr_info loader_program(void);

/*
 * A path in the folder that $ORIGIN stands for in a loaded library that the caller holds, or in the
 * program if `name` is "". *path is NULL if the loader has none. False if memory ran out.
 */
bool loader_origin(const char *name, char **path);

/* Only for a constructor: the folders that a library without its own is searched in, or NULL. */
Dl_serinfo *loader_list_folders(void);

/* A handle on the loaded library that has `name` as its path, file name or soname; or NULL. */
void *loader_open_loaded(plugreg_call_fn_ *call, const char *name);

/* What the program or a global library exports as `name`, or NULL. */
void *loader_global_symbol(const char *name);

/* As loader_identify, without the name. Valid while that object stays loaded. */
bool loader_find_object(const void *address, struct dl_phdr_info *object);

/* As dl_iterate_phdr: `visit` runs under one of the loader's locks, and non-zero stops the walk. */
int loader_visit_objects(int (*visit)(struct dl_phdr_info *object, size_t size, void *user),
                         void *user);

/* Whether `object` names the file of `other` among its needs. */
bool object_needs(const struct dl_phdr_info *object, const struct dl_phdr_info *other);
/* Tells an object from any that was at its address before under another name. */
uint64_t object_identity(const struct dl_phdr_info *object);

#endif

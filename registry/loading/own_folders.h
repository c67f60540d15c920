/* The folders that a library adds to the loader's search, for its dlopen calls and its needs. */
#ifndef REGISTRY_LOADING_OWN_FOLDERS_H
#define REGISTRY_LOADING_OWN_FOLDERS_H

#include "registry/loading/elf.h"

/* In the form of <argz.h>. */
struct folder_list {
    char *texts;
    size_t size;
};

/* Starts as zeros. */
struct own_folders {
    struct folder_list first; /* each RPATH, which comes before LD_LIBRARY_PATH */
    struct folder_list later; /* the RUNPATH, which comes after it */
    bool has_runpath;         /* which puts every RPATH out of use */
    bool skips_system;        /* it was linked with -z nodefaultlib */
    bool has_begun;
    bool failed; /* memory ran out */
};

/* Add the library, then each on the way that it was needed by, and last the program. */
void own_folders_add(struct own_folders *own, struct elf *elf, const char *path);
void own_folders_add_program(struct own_folders *own);

/* All of those for a loaded library, which the caller holds. `path` is its file. */
void own_folders_add_loaded(struct own_folders *own, const struct dl_phdr_info *object,
                            const char *path);

/* In the loader's order, with LD_LIBRARY_PATH between them, and without the system's. */
void own_folders_visit(const struct own_folders *own, void (*visit)(void *user, const char *folder),
                       void *user);

void own_folders_free(struct own_folders *own);

#endif

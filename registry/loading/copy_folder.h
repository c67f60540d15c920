/*
 * The user's folder of private copies, ROOT/plugreg-EUID. Each entry is a folder KEY-SIZE.NUMBER
 * with one copy in it, on which each process that uses it holds a shared flock. An entry is built
 * as new.XXXXXX and then renamed, so it is always whole.
 */
#ifndef REGISTRY_LOADING_COPY_FOLDER_H
#define REGISTRY_LOADING_COPY_FOLDER_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

#define COPY_FOLDER_VARIABLE "PLUGREG_COPY_DIR"
#define COPY_UNFINISHED "new."
#define COPY_KEY_DIGITS 16

struct copy_folder {
    int descriptor;
    size_t capacity, room; /* of its file system, in bytes */
    char path[PATH_MAX / 2];
    bool needs_descriptors; /* overlayfs maps the file below, so a mapping does not keep a lock */
    const char *problem;    /* why there is none */
};

/* Returns 0, or an errno. Then `path` is the last that was tried, or "" if none is wanted. */
int copy_folder_open(struct copy_folder *folder);

/* copy_sweep.c */

/* Call it after adding an entry. Now and then it removes the oldest of those that nobody uses. */
void copy_folder_note_addition(const struct copy_folder *folder, size_t size);
/* Removes all that nobody uses. */
void copy_folder_clear(const struct copy_folder *folder);
void copy_folder_remove(const struct copy_folder *folder, const char *entry);

#endif

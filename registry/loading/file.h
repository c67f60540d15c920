/* A library's file, opened and checked. */
#ifndef REGISTRY_LOADING_FILE_H
#define REGISTRY_LOADING_FILE_H

#include "registry/loading/elf.h"

#include <sys/stat.h>

struct file {
    char *path; /* absolute, with its symbolic links; NULL if no file is open */
    struct stat info;
    struct elf elf;
};

/* Never blocks on a FIFO. PLUGREG_NOT_FOUND only if nothing is there. */
enum plugreg_status file_open(struct file *file, const char *path, char **why);
void file_close(struct file *file);

/* The status and message for an errno that `path` gave. */
enum plugreg_status file_fail(const char *path, int error, char **why);

/* The same file, and not written in between as far as its times tell. */
bool file_unchanged(const struct stat *before, const struct stat *after);

/* These return a string to free, or NULL with errno set. */
char *path_absolute(const char *path);
char *path_join(const char *folder, const char *name);
/* Replaces each $ORIGIN in `text` with the folder of `path`. */
char *path_expand_origin(const char *text, const char *path);

bool path_has_origin(const char *text);
size_t path_folder_length(const char *path);

#endif

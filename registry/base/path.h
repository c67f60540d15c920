/* Paths as text. */
#ifndef REGISTRY_BASE_PATH_H
#define REGISTRY_BASE_PATH_H

#include <stdbool.h>
#include <stddef.h>

/* These return a string to free, or NULL with errno set. */
char *path_absolute(const char *path);
char *path_join(const char *folder, const char *name);
/* With links resolved. `descriptor` is the open file, or -1. */
char *path_resolve(const char *path, int descriptor);
char *path_of_program(void);

/* Writes a descriptor's number and a NUL. */
void path_put_descriptor(char *end, int descriptor);

/* The length of what stands before the last slash: 1 for "/x", and 0 if there is no slash. */
size_t path_folder_length(const char *path);

#endif

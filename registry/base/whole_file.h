/* Reads a small file into memory. */
#ifndef REGISTRY_BASE_WHOLE_FILE_H
#define REGISTRY_BASE_WHOLE_FILE_H

#include <stddef.h>

/*
 * *text, which the caller frees, has a NUL after its *size bytes. Returns 0 or an errno: EFBIG past
 * `limit`, and ESPIPE for a FIFO, on which it never blocks.
 */
int whole_file_read(const char *path, size_t limit, char **text, size_t *size);

#endif

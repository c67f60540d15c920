/* The loader's list of installed libraries, as ldconfig writes it. */
#ifndef REGISTRY_LOADING_LD_CACHE_H
#define REGISTRY_LOADING_LD_CACHE_H

#include <stddef.h>

/*
 * The next path listed for `name`, of any architecture, or NULL. `level` names a glibc-hwcaps
 * folder, or is NULL for the ordinary entries. *cursor starts at 0.
 */
const char *ld_cache_next(const char *cache, size_t size, const char *name, const char *level,
                          size_t *cursor);

#endif

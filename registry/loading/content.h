/* What tells apart libraries that have no build id. */
#ifndef REGISTRY_LOADING_CONTENT_H
#define REGISTRY_LOADING_CONTENT_H

#include <stdint.h>

/* Hashes a whole file. Returns 0 or an errno. */
int content_hash(int descriptor, uint64_t *hash);

#endif

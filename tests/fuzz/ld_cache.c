/* Whatever the cache holds, a path that it gives is a whole string inside it. */
#include "registry/loading/ld_cache.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const levels[] = {NULL, "v3"};
    const char *cache = (const char *)data;
    for (size_t i = 0; i < 2; i++) {
        size_t cursor = 0;
        for (const char *path; (path = ld_cache_next(cache, size, "x", levels[i], &cursor));)
            if (path < cache || path + strlen(path) >= cache + size)
                abort();
    }
    return 0;
}

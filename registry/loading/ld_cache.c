#include "registry/loading/ld_cache.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define MAGIC "glibc-ld.so.cache1.1"
#define OLD_MAGIC "ld.so-1.7.0"
#define OLD_ENTRY_SIZE 12

struct header {
    char magic[sizeof MAGIC - 1];
    uint32_t count, unused[6];
};

struct old_header {
    char magic[sizeof OLD_MAGIC - 1];
    uint32_t count;
};

/* The strings are offsets from the header. */
struct entry {
    uint32_t flags, name, path, unused;
    uint64_t hardware;
};

/* Until glibc 2.32, a table in an older format came first. */
static uint64_t find_header(const char *cache, size_t size)
{
    struct old_header old;
    if (size < sizeof old || memcmp(cache, OLD_MAGIC, sizeof old.magic) != 0)
        return 0;
    memcpy(&old, cache, sizeof old);
    return (sizeof old + (uint64_t)old.count * OLD_ENTRY_SIZE + _Alignof(struct entry) - 1) &
           -(uint64_t) _Alignof(struct entry);
}

static bool is_in_level(const char *path, const char *level)
{
    static const char parent[] = "/glibc-hwcaps/";
    const char *folder = strstr(path, parent);
    return folder && !strncmp(folder + strlen(parent), level, strlen(level));
}

const char *ld_cache_next(const char *cache, size_t size, const char *name, const char *level,
                          size_t *cursor)
{
    struct header header;
    uint64_t start = find_header(cache, size);
    if (start + sizeof header > size)
        return NULL;
    cache += start;
    size -= start;
    memcpy(&header, cache, sizeof header);
    if (memcmp(header.magic, MAGIC, sizeof header.magic) != 0 ||
        header.count > (size - sizeof header) / sizeof(struct entry))
        return NULL;

    /* One letter after "lib" rules out most entries without a call. */
    size_t name_size = strlen(name) + 1, telling = name_size > 3 ? 3 : 0;
    while (*cursor < header.count) {
        struct entry entry;
        memcpy(&entry, cache + sizeof header + (*cursor)++ * sizeof entry, sizeof entry);
        if (!entry.hardware != !level || (uint64_t)entry.name + name_size > size ||
            cache[entry.name + telling] != name[telling] ||
            memcmp(cache + entry.name, name, name_size) != 0)
            continue;
        if (entry.path < size && memchr(cache + entry.path, '\0', size - entry.path) &&
            (!level || is_in_level(cache + entry.path, level)))
            return cache + entry.path;
    }
    return NULL;
}

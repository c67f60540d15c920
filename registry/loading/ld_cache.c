/* Searches ld.so.cache, checking every offset against the file's size. */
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

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

static uint64_t take_number(const char **text)
{
    uint64_t number = 0;
    while (is_digit(**text))
        number = 10 * number + (uint64_t)(*(*text)++ - '0');
    return number;
}

/* In ldconfig's order, where digits compare as numbers, and as greater than any other letter. */
static bool is_greater(const char *first, const char *second)
{
    for (;;) {
        if (is_digit(*first) != is_digit(*second))
            return is_digit(*first);
        if (is_digit(*first)) {
            uint64_t ours = take_number(&first), theirs = take_number(&second);
            if (ours != theirs)
                return ours > theirs;
        } else if (*first != *second || !*first) {
            return *first > *second;
        } else {
            first++, second++;
        }
    }
}

/* "" unless all of it is there. */
static const char *string_at(const char *cache, size_t size, uint32_t offset)
{
    return offset < size && memchr(cache + offset, '\0', size - offset) ? cache + offset : "";
}

static struct entry entry_at(const char *cache, size_t index)
{
    struct entry entry;
    memcpy(&entry, cache + sizeof(struct header) + index * sizeof entry, sizeof entry);
    return entry;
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

    /* The greatest name comes first, and the loader too searches by halves. */
    for (size_t end = header.count; *cursor < end;) {
        size_t middle = *cursor + (end - *cursor) / 2;
        if (is_greater(string_at(cache, size, entry_at(cache, middle).name), name))
            *cursor = middle + 1;
        else
            end = middle;
    }
    while (*cursor < header.count) {
        struct entry entry = entry_at(cache, (*cursor)++);
        if (is_greater(name, string_at(cache, size, entry.name)))
            break;
        const char *path = string_at(cache, size, entry.path);
        if (*path && !entry.hardware == !level && (!level || is_in_level(path, level)))
            return path;
    }
    return NULL;
}

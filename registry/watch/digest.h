/* A file's content in a few bytes, to tell later whether it is the same. */
#ifndef REGISTRY_WATCH_DIGEST_H
#define REGISTRY_WATCH_DIGEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct digest {
    uint64_t hash, size;
    int error;          /* the errno if it could not be read; ENODEV if it is no regular file */
    bool ends_in_zeros; /* as a file does that was given its full size before its content */
};

/* The two agree on the same content. The first reads the whole file, and never blocks on a FIFO. */
struct digest digest_of_file(const char *path);
struct digest digest_of_bytes(const char *bytes, size_t size);

static inline bool digest_equal(struct digest a, struct digest b)
{
    return a.hash == b.hash && a.size == b.size && a.error == b.error;
}

#endif

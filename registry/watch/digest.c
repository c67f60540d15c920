/* Hashes content block by block, whether it is in memory or in a file. */
#include "registry/watch/digest.h"

#include "atomics/name_table.h"
#include "registry/base/cancellation.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLOCK ((size_t)64 << 10)

/* Each block but the last must be full, or the same content could give two hashes. */
static void add_block(struct digest *digest, const char *block, size_t size)
{
    static const char zeros[64]; /* an ELF file ends with a section header of this size */
    size_t tail = size < sizeof zeros ? size : sizeof zeros;
    uint64_t chain[] = {digest->hash, name_hash_long(block, size)};
    digest->hash = name_hash_long((const char *)chain, sizeof chain);
    digest->size += size;
    digest->ends_in_zeros = !memcmp(block + size - tail, zeros, tail);
}

struct digest digest_of_bytes(const char *bytes, size_t size)
{
    struct digest digest = {0};
    for (size_t at = 0; at < size; at += BLOCK)
        add_block(&digest, bytes + at, size - at < BLOCK ? size - at : BLOCK);
    return digest;
}

/* Returns 0 or an errno. */
static int add_file(struct digest *digest, int descriptor, char *block)
{
    struct stat info;
    if (fstat(descriptor, &info))
        return errno;
    if (!S_ISREG(info.st_mode))
        return ENODEV;
    for (size_t held = 0;;) {
        ssize_t got = TEMP_FAILURE_RETRY(read(descriptor, block + held, BLOCK - held));
        if (got < 0)
            return errno;
        held += (size_t)got;
        if (held == BLOCK || (held && !got)) {
            add_block(digest, block, held);
            held = 0;
        }
        if (!got)
            return 0;
    }
}

struct digest digest_of_file(const char *path)
{
    struct digest digest = {0};
    char *block = malloc(BLOCK);
    if (!block)
        return (struct digest){.error = ENOMEM};
    cancellation_defer();
    int descriptor =
        (int)TEMP_FAILURE_RETRY(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
    int error = descriptor < 0 ? errno : add_file(&digest, descriptor, block);
    if (descriptor >= 0)
        close(descriptor);
    cancellation_allow();
    free(block);
    return error ? (struct digest){.error = error} : digest;
}

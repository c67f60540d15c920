/*
 * A pthread_t is the address of glibc's descriptor, which has the first block of values and then a
 * table of all blocks (nptl/descr.h). A descriptor that is used again starts with no values.
 */
#include "registry/base/thread_keys.h"

#include <errno.h>
#include <stdint.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#define BLOCKS 32
#define KEYS_PER_BLOCK 32
#define DESCRIPTOR_WORDS 200 /* enough to reach the table */

struct block {
    struct {
        uintptr_t version;
        const void *value;
    } keys[KEYS_PER_BLOCK];
};

/* Returns 0 or an errno. The kernel does it, since a dead thread's memory may be gone. */
static int copy(void *to, uintptr_t from, size_t size)
{
    ssize_t count = process_vm_readv(getpid(), &(struct iovec){to, size}, 1,
                                     &(struct iovec){(void *)from, size}, 1, 0);
    return count < 0 ? errno : (size_t)count < size ? EFAULT : 0;
}

/* The table's offset, or 0. It starts with the address of the block before it. */
static size_t find_table(void)
{
    uintptr_t own = pthread_self(), words[DESCRIPTOR_WORDS];
    if (copy(words, own, sizeof words))
        return 0;
    for (size_t i = 0; i < DESCRIPTOR_WORDS; i++)
        if (words[i] == own + i * sizeof *words - sizeof(struct block))
            return i * sizeof *words;
    return 0;
}

/* A fork leaves the values of the main thread, and of threads with stacks of their own making. */
static bool has_ended(pthread_t thread)
{
    clockid_t clock;
    return pthread_getcpuclockid(thread, &clock) ||
           (clock_gettime(clock, &(struct timespec){0}) && errno == EINVAL);
}

bool thread_keys_lack(pthread_t thread, const void *value)
{
    size_t offset = find_table();
    if (!offset)
        return false;
    uintptr_t table[BLOCKS];
    int error = copy(table, thread + offset, sizeof table);
    for (size_t i = 0; i < BLOCKS && !error; i++) {
        struct block block;
        if (!table[i] || (error = copy(&block, table[i], sizeof block)))
            continue;
        for (size_t key = 0; key < KEYS_PER_BLOCK; key++)
            if (block.keys[key].value == value)
                return has_ended(thread);
    }
    return !error || error == EFAULT;
}

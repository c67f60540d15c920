/*
 * A few words that are read as one, under Concurrency Kit's sequence lock. The words are atomic,
 * since a reader may meet a write; the lock's fences order them. Writers exclude each other.
 */
#ifndef ATOMICS_SEQUENCE_H
#define ATOMICS_SEQUENCE_H

#include <ck_sequence.h>

#define SEQUENCE_LOAD(word) __atomic_load_n(&(word), __ATOMIC_RELAXED)
#define SEQUENCE_STORE(word, value) __atomic_store_n(&(word), value, __ATOMIC_RELAXED)

/*
 * In place of ck_sequence_read_begin, which spins behind a writer that has lost the processor. A
 * read that begins during a write gets the version before it, so ck_sequence_read_retry refuses it.
 */
static inline unsigned sequence_read_begin(const ck_sequence_t *sequence)
{
    unsigned version = ck_pr_load_uint(&sequence->sequence) & ~1U;
    ck_pr_fence_load();
    return version;
}

#endif

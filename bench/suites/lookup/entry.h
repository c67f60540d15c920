/* What the C peers store: one allocation with the name inside, found by an inlined XXH3. */
#ifndef BENCH_SUITES_LOOKUP_ENTRY_H
#define BENCH_SUITES_LOOKUP_ENTRY_H

#include "bench/suites/lookup/lookup.h"

#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

PLUGREG_INLINE unsigned long key_hash(struct key key)
{
    return (unsigned long)XXH3_64bits(key.text, key.length);
}

PLUGREG_INLINE bool key_equal(const struct key *a, const struct key *b)
{
    return a->length == b->length && memcmp(a->text, b->text, a->length) == 0;
}

/* `size` zeroed bytes that begin with a key, whose text follows them. */
static inline void *entry_new(size_t size, struct key name)
{
    struct key *entry = (struct key *)calloc(1, size + name.length + 1);
    BENCH_CHECK(entry);
    entry->text = (const char *)memcpy((char *)entry + size, name.text, name.length);
    entry->length = name.length;
    return entry;
}

#endif

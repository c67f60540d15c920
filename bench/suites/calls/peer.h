/* What the peers protect: a pointer to a table, which a writer replaces and later frees. */
#ifndef BENCH_SUITES_CALLS_PEER_H
#define BENCH_SUITES_CALLS_PEER_H

#include "bench/suites/codec.h"

#include <stdlib.h>

#define CALL_FLAGS (BENCH_READ | BENCH_SWEEP)

/* On a line of its own, so that no peer pays for false sharing. */
struct peer {
    __attribute__((aligned(128))) struct codec *table;
};

static inline void *peer_setup(int64_t size)
{
    (void)size;
    struct peer *peer = (struct peer *)aligned_alloc(sizeof *peer, sizeof *peer);
    BENCH_CHECK(peer && (peer->table = (struct codec *)aligned_alloc(128, 128)));
    peer->table->encode = codec_open(CODEC_FILE, NULL);
    return peer;
}

PLUGREG_INLINE int peer_call(const struct peer *peer)
{
    return __atomic_load_n(&peer->table, __ATOMIC_ACQUIRE)->encode(1);
}

/* Publishes a copy of the table and returns the old one. */
static inline struct codec *peer_replace(struct peer *peer)
{
    struct codec *table = (struct codec *)aligned_alloc(128, 128);
    BENCH_CHECK(table);
    *table = *peer->table;
    return __atomic_exchange_n(&peer->table, table, __ATOMIC_ACQ_REL);
}

#endif

/* What transports use today: a lock around the call, or one reference count. */
#include "bench/suites/calls/peer.h"

#include <pthread.h>

static _Alignas(128) pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static _Alignas(128) pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Alignas(128) unsigned long references;

static void rwlock_write(void *peer)
{
    pthread_rwlock_wrlock(&rwlock);
    void *old = peer_replace(peer);
    pthread_rwlock_unlock(&rwlock);
    free(old);
}

BENCH("call/rwlock", .flags = CALL_FLAGS | BENCH_LATENCY, .setup = peer_setup,
      .background = rwlock_write)
{
    const struct peer *peer = run->fixture;
    BENCH_REPEAT (run) {
        pthread_rwlock_rdlock(&rwlock);
        BENCH_KEEP(peer_call(peer));
        pthread_rwlock_unlock(&rwlock);
    }
}
BENCH_BESIDE("call/guarded", "call/rwlock");

static void mutex_write(void *peer)
{
    pthread_mutex_lock(&mutex);
    void *old = peer_replace(peer);
    pthread_mutex_unlock(&mutex);
    free(old);
}

BENCH("call/mutex", .flags = CALL_FLAGS | BENCH_LATENCY, .setup = peer_setup,
      .background = mutex_write)
{
    const struct peer *peer = run->fixture;
    BENCH_REPEAT (run) {
        pthread_mutex_lock(&mutex);
        BENCH_KEEP(peer_call(peer));
        pthread_mutex_unlock(&mutex);
    }
}
BENCH_BESIDE("call/guarded", "call/mutex");

/* The count alone, with nothing to make taking it safe against a swap; so it has no writer. */
BENCH("call/shared_count", .flags = CALL_FLAGS, .setup = peer_setup)
{
    const struct peer *peer = run->fixture;
    BENCH_REPEAT (run) {
        __atomic_fetch_add(&references, 1, __ATOMIC_RELAXED);
        BENCH_KEEP(peer_call(peer));
        __atomic_fetch_sub(&references, 1, __ATOMIC_RELEASE);
    }
}
BENCH_FASTER("call/pinned", "call/shared_count", 3);

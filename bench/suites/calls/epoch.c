/* Concurrency Kit's epochs. */
#include "bench/suites/epoch.h"
#include "bench/suites/calls/peer.h"

static struct epoch *epoch;

static void *epoch_setup(int64_t size)
{
    epoch = epoch_new();
    return peer_setup(size);
}

static void epoch_write(void *peer)
{
    void *old = peer_replace(peer);
    ck_epoch_synchronize(&epoch->writer);
    free(old);
}

BENCH("call/ck_epoch", .flags = CALL_FLAGS | BENCH_EVERYWHERE, .setup = epoch_setup,
      .background = epoch_write)
{
    const struct peer *peer = run->fixture;
    ck_epoch_record_t *record = &epoch->readers[run->thread];
    BENCH_REPEAT (run) {
        ck_epoch_begin(record, NULL);
        BENCH_KEEP(peer_call(peer));
        ck_epoch_end(record, NULL);
    }
}
BENCH_FASTER("call/guarded", "call/ck_epoch", 1);

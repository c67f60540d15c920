// The standard library's replaceable pointer.
#include "bench/suites/calls/peer.h"

#include <atomic>
#include <memory>

alignas(128) static std::atomic<std::shared_ptr<codec>> current;

static void replace(void *table)
{
    current.store(std::make_shared<codec>(*static_cast<codec *>(table)), std::memory_order_release);
}

static void *setup(int64_t size)
{
    codec *table = static_cast<peer *>(peer_setup(size))->table;
    replace(table);
    return table;
}

BENCH("call/atomic_shared_ptr", .flags = CALL_FLAGS, .setup = setup, .background = replace)
{
    BENCH_REPEAT (run)
        BENCH_KEEP(current.load(std::memory_order_acquire)->encode(1));
}
BENCH_BESIDE("call/pinned", "call/atomic_shared_ptr");

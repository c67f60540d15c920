/* liburcu's three flavours, with their read sides inlined. */
#define _LGPL_SOURCE /* NOLINT(bugprone-reserved-identifier) */

#include "bench/suites/calls/peer.h"

#include <urcu/urcu-bp.h>
#include <urcu/urcu-memb.h>
#include <urcu/urcu-qsbr.h>

#define CALLS_PER_QUIESCENT_STATE 1024

#define WRITER(flavour)                     \
    static void flavour##_write(void *peer) \
    {                                       \
        void *old = peer_replace(peer);     \
        urcu_##flavour##_synchronize_rcu(); \
        free(old);                          \
    }
WRITER(bp)
WRITER(memb)
WRITER(qsbr)

BENCH("call/urcu_bp", .flags = CALL_FLAGS | BENCH_LATENCY | BENCH_EVERYWHERE, .setup = peer_setup,
      .background = bp_write)
{
    const struct peer *peer = run->fixture;
    BENCH_REPEAT (run) {
        urcu_bp_read_lock();
        BENCH_KEEP(peer_call(peer));
        urcu_bp_read_unlock();
    }
}
BENCH_FASTER("call/guarded", "call/urcu_bp", 4);

/* These two need every thread registered, which a library on its host's threads cannot arrange. */

BENCH("call/urcu_memb", .flags = CALL_FLAGS | BENCH_EVERYWHERE, .setup = peer_setup,
      .background = memb_write)
{
    const struct peer *peer = run->fixture;
    urcu_memb_register_thread();
    BENCH_REPEAT (run) {
        urcu_memb_read_lock();
        BENCH_KEEP(peer_call(peer));
        urcu_memb_read_unlock();
    }
    urcu_memb_unregister_thread();
}
BENCH_BESIDE("call/guarded", "call/urcu_memb");

BENCH("call/urcu_qsbr", .flags = CALL_FLAGS | BENCH_EVERYWHERE, .setup = peer_setup,
      .background = qsbr_write)
{
    const struct peer *peer = run->fixture;
    urcu_qsbr_register_thread();
    BENCH_REPEAT (run) {
        urcu_qsbr_read_lock();
        BENCH_KEEP(peer_call(peer));
        urcu_qsbr_read_unlock();
        if (!PLUGREG_LIKELY_(bench_left & (CALLS_PER_QUIESCENT_STATE - 1)))
            urcu_qsbr_quiescent_state();
    }
    urcu_qsbr_unregister_thread();
}
BENCH_BESIDE("call/guarded", "call/urcu_qsbr");

// folly's RCU, hazard pointers and settings. They run apart because they bring their own libstdc++.
#include "bench/suites/calls/peer.h"

#include <folly/settings/Settings.h>
#include <folly/synchronization/Hazptr.h>
#include <folly/synchronization/Rcu.h>

#include <mutex>

static void rcu_write(void *fixture)
{
    void *old = peer_replace(static_cast<peer *>(fixture));
    folly::rcu_synchronize();
    free(old);
}

BENCH("call/folly_rcu", .flags = CALL_FLAGS, .setup = peer_setup, .background = rcu_write)
{
    const auto *shared = static_cast<peer *>(run->fixture);
    folly::rcu_domain &domain = folly::rcu_default_domain();
    BENCH_REPEAT (run) {
        std::scoped_lock section(domain);
        BENCH_KEEP(peer_call(shared));
    }
}
BENCH_BESIDE("call/guarded", "call/folly_rcu");

struct hazard_table : folly::hazptr_obj_base<hazard_table> {
    codec_function *encode;
};
alignas(128) static std::atomic<hazard_table *> current;

static void hazard_write(void *table)
{
    auto *next = new hazard_table;
    next->encode = static_cast<codec *>(table)->encode;
    if (hazard_table *old = current.exchange(next))
        old->retire();
}

static void *hazard_setup(int64_t size)
{
    codec *table = static_cast<peer *>(peer_setup(size))->table;
    hazard_write(table);
    return table;
}

// A holder for each call, which like a pin may move to another thread.
BENCH("call/folly_hazptr", .flags = CALL_FLAGS, .setup = hazard_setup, .background = hazard_write)
{
    BENCH_REPEAT (run) {
        auto holder = folly::make_hazard_pointer();
        BENCH_KEEP(holder.protect(current)->encode(1));
    }
}
BENCH_BESIDE("call/pinned", "call/folly_hazptr");

// The fastest way that folly offers: one holder, kept across the calls of a loop.
BENCH("call/folly_hazptr_kept", .flags = BENCH_READ, .setup = hazard_setup)
{
    auto holder = folly::make_hazard_pointer();
    BENCH_REPEAT (run)
        BENCH_KEEP(holder.protect(current)->encode(1));
}
BENCH_BESIDE("call/refreshed", "call/folly_hazptr_kept");

FOLLY_SETTING_DEFINE(bench, count, int64_t, 4, folly::settings::Mutability::Mutable,
                     folly::settings::CommandLine::AcceptOverrides, "A scalar.");
FOLLY_SETTING_DEFINE(bench, text, std::string, "a string too long to be stored inline",
                     folly::settings::Mutability::Mutable,
                     folly::settings::CommandLine::AcceptOverrides, "A string.");

BENCH("param/folly", .flags = BENCH_READ | BENCH_SWEEP)
{
    BENCH_REPEAT (run)
        BENCH_KEEP(*FOLLY_SETTING(bench, count));
}
BENCH_BESIDE("param/live", "param/folly");

BENCH("param_string/folly", .flags = BENCH_READ | BENCH_SWEEP)
{
    BENCH_REPEAT (run)
        BENCH_KEEP(FOLLY_SETTING(bench, text)->front());
}
BENCH_BESIDE("param_string/live", "param_string/folly");

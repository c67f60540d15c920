/* A quick look at what a call costs. bench/ does this properly. */
#include "examples/demo/codec_table.h"

#include <time.h>

enum {
    CALLS = 1000000,
    ROUNDS = 15
};

static const struct codec *volatile raw_table;

static void call_raw(const struct plugreg_slot *slot)
{
    (void)slot;
    for (int i = 0; i < CALLS; i++)
        raw_table->name();
}

static void call_guarded(const struct plugreg_slot *slot)
{
    for (int i = 0; i < CALLS; i++) {
        struct plugreg_guard guard = plugreg_read_begin();
        const struct codec *codec = plugreg_slot_table(slot, guard);
        codec->name();
        plugreg_read_end(guard);
    }
}

static void call_pinned(const struct plugreg_slot *slot)
{
    for (int i = 0; i < CALLS; i++) {
        struct plugreg_plugin *plugin = plugreg_slot_pin(slot);
        const struct codec *codec = plugreg_plugin_table(plugin);
        codec->name();
        plugreg_plugin_unpin(plugin);
    }
}

static double thread_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double best_ns(void (*volatile calls)(const struct plugreg_slot *),
                      const struct plugreg_slot *slot)
{
    double best = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double start = thread_ns();
        calls(slot);
        double each = (thread_ns() - start) / CALLS;
        if (!round || each < best)
            best = each;
    }
    return best;
}

struct call_cost measure_calls(const struct plugreg_slot *slot)
{
    struct plugreg_plugin *plugin = plugreg_slot_pin(slot);
    raw_table = plugreg_plugin_table(plugin);
    struct call_cost cost = {best_ns(call_raw, slot), best_ns(call_guarded, slot),
                             best_ns(call_pinned, slot)};
    plugreg_plugin_unpin(plugin);
    return cost;
}

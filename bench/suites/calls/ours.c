/* A call through a slot, each way that there is, beside a call through a plain pointer. */
#include "bench/suites/calls/peer.h"

#define EVERY_WAY (CALL_FLAGS | BENCH_LATENCY | BENCH_EVERYWHERE)

static void *raw_table(int64_t size)
{
    return ((struct peer *)peer_setup(size))->table;
}

BENCH("call/raw", .flags = EVERY_WAY, .setup = raw_table)
{
    const struct codec *codec = (const struct codec *)run->fixture;
    BENCH_REPEAT (run)
        BENCH_KEEP(codec->encode(1));
}

BENCH("call/guarded", .flags = EVERY_WAY, .setup = codec_serving, .background = codec_swap)
{
    const struct plugreg_slot *slot = (const struct plugreg_slot *)run->fixture;
    BENCH_REPEAT (run)
        BENCH_KEEP(codec_guarded_call(slot));
}
BENCH_AT_MOST("call/guarded", "call/raw", 1.1);
BENCH_AT_MOST("call/guarded background:1 p99", "call/guarded p99", 1.2, .stretch = true);
BENCH_AT_MOST("call/guarded threads:all", "call/guarded threads:1", 1.1, .stretch = true);

/* A check of the method: six calls for the price of five, which every percentile must show. */
BENCH("call/planted_slowdown", .flags = BENCH_READ | BENCH_LATENCY, .setup = codec_serving)
{
    const struct plugreg_slot *slot = (const struct plugreg_slot *)run->fixture;
    struct bench_run more = *run;
    more.iterations += more.iterations / 5;
    BENCH_REPEAT (&more)
        BENCH_KEEP(codec_guarded_call(slot));
}
BENCH_FASTER("call/guarded p50", "call/planted_slowdown p50", 1.15);
BENCH_FASTER("call/guarded p99", "call/planted_slowdown p99", 1.15);

/* A progress loop at its worst: one section, refreshed before every call. */
BENCH("call/refreshed", .flags = CALL_FLAGS | BENCH_EVERYWHERE, .setup = codec_serving,
      .background = codec_swap)
{
    const struct plugreg_slot *slot = (const struct plugreg_slot *)run->fixture;
    struct plugreg_guard guard = plugreg_read_begin();
    BENCH_REPEAT (run) {
        plugreg_read_refresh(guard);
        BENCH_KEEP(((const struct codec *)plugreg_slot_table(slot, guard))->encode(1));
    }
    plugreg_read_end(guard);
}
BENCH_BESIDE("call/refreshed", "call/raw");

/* How a host gets a table and a context that match. */
BENCH("call/through_plugin", .flags = BENCH_READ | BENCH_EVERYWHERE, .setup = codec_serving)
{
    const struct plugreg_slot *slot = (const struct plugreg_slot *)run->fixture;
    BENCH_REPEAT (run) {
        struct plugreg_guard guard = plugreg_read_begin();
        const struct plugreg_plugin *plugin = plugreg_slot_plugin(slot, guard);
        BENCH_KEEP(((const struct codec *)plugreg_plugin_table(plugin))->encode(1));
        plugreg_read_end(guard);
    }
}
BENCH_BESIDE("call/guarded", "call/through_plugin");

BENCH("call/nested", .flags = BENCH_READ, .setup = codec_serving)
{
    const struct plugreg_slot *slot = (const struct plugreg_slot *)run->fixture;
    struct plugreg_guard outer = plugreg_read_begin();
    BENCH_REPEAT (run)
        BENCH_KEEP(codec_guarded_call(slot));
    plugreg_read_end(outer);
}
BENCH_BESIDE("call/nested", "call/raw");

BENCH("call/pinned", .flags = EVERY_WAY, .setup = codec_serving, .background = codec_swap)
{
    const struct plugreg_slot *slot = (const struct plugreg_slot *)run->fixture;
    BENCH_REPEAT (run)
        BENCH_KEEP(codec_pinned_call(slot));
}
BENCH_AT_MOST("call/pinned", "call/raw", 1.5);
BENCH_AT_MOST("call/pinned background:1 p99", "call/pinned p99", 1.2, .stretch = true);
BENCH_AT_MOST("call/pinned threads:all", "call/pinned threads:1", 1.1, .stretch = true);

/* A transport's entry point, where the compiler cannot keep addresses from one call to the next. */

__attribute__((noinline, aligned(64))) static int raw_entry(const struct codec *codec)
{
    int result = codec->encode(1);
    BENCH_KEEP(result); /* no tail call */
    return result;
}

BENCH("entry/raw", .flags = BENCH_READ | BENCH_EVERYWHERE, .setup = raw_table)
{
    const struct codec *codec = (const struct codec *)run->fixture;
    BENCH_REPEAT (run)
        BENCH_KEEP(raw_entry(codec));
}

__attribute__((noinline, aligned(64))) static int guarded_entry(const struct plugreg_slot *slot)
{
    return codec_guarded_call(slot);
}

BENCH("entry/guarded", .flags = BENCH_READ | BENCH_EVERYWHERE, .setup = codec_serving)
{
    const struct plugreg_slot *slot = (const struct plugreg_slot *)run->fixture;
    BENCH_REPEAT (run)
        BENCH_KEEP(guarded_entry(slot));
}
BENCH_BESIDE("entry/guarded", "entry/raw");

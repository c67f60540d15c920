/*
 * The main reads and a swap in a library that has plugreg linked in, beside the shared library's.
 */
#include "bench/suites/codec.h"

BENCH("archive/guarded", .flags = BENCH_READ, .setup = codec_serving)
{
    const struct plugreg_slot *slot = run->fixture;
    BENCH_REPEAT (run)
        BENCH_KEEP(codec_guarded_call(slot));
}
BENCH_AT_MOST("archive/guarded", "call/guarded", 1.1);

BENCH("archive/pinned", .flags = BENCH_READ, .setup = codec_serving)
{
    const struct plugreg_slot *slot = run->fixture;
    BENCH_REPEAT (run)
        BENCH_KEEP(codec_pinned_call(slot));
}
BENCH_AT_MOST("archive/pinned", "call/pinned", 1.1);

BENCH("archive/by_name", .flags = BENCH_READ, .setup = codec_named)
{
    const struct plugreg *registry = run->fixture;
    BENCH_REPEAT (run)
        BENCH_KEEP(codec_guarded_call(plugreg_slot_find(registry, CODEC_SYMBOL)));
}
BENCH_AT_MOST("archive/by_name", "by_name/plugreg", 1.1);

BENCH("archive/swap", .flags = BENCH_LATENCY, .setup = codec_serving)
{
    BENCH_REPEAT (run)
        codec_swap(run->fixture);
}
BENCH_BESIDE("archive/swap p50", "swap/load p50");

/* What taking one latency sample costs. Every percentile in the report includes this. */
#include "bench/bench.h"

BENCH("timer/nothing", .flags = BENCH_READ | BENCH_LATENCY)
{
    BENCH_REPEAT (run)
        BENCH_KEEP(run);
}

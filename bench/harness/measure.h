/* Taking one measurement of one case. Nothing here knows Google Benchmark. */
#ifndef BENCH_HARNESS_MEASURE_H
#define BENCH_HARNESS_MEASURE_H

#include "bench/bench.h"

#include <time.h>

PLUGREG_BEGIN_DECLS

/* A case, and the conditions to measure it under. */
struct point {
    const struct bench_case *spec;
    bench_loop *const *copies;
    int64_t size;
    int threads;
    int background;
    bool latency;
};

/* `run` comes first: the harness finds the rest from the pointer that a case hands back. */
struct measurement {
    struct bench_run run;
    const struct point *point;
    void (*report)(void *sink, const char *name, double value);
    void *sink;
    clockid_t clock;
    int64_t started, elapsed;
};

/* The cores that the process may use. */
int cores_count(void);
void cores_pin(int thread);
void cores_unpin(void);

/* Makes the point's fixture if need be. If it was skipped, *skipped says why. */
void *fixture_get(const struct point *point, const char **skipped);

/* Start returns once every background thread has made its first call. */
void background_start(const struct point *point, void *fixture);
void background_stop(void);

/* Pins the thread and warms the case up; then the timed part; then the unpinning. */
void measure_begin(struct measurement *measurement);
void measure(struct measurement *measurement, int64_t iterations);
void measure_end(void);

/* Under callgrind: dumps the instructions of a known number of iterations. */
void measure_instructions(const struct point *point);

PLUGREG_END_DECLS

#endif

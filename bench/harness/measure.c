#include "bench/harness/measure.h"

#include "registry/base/clock.h"

#include <stdio.h>
#include <stdlib.h>

#include <valgrind/callgrind.h>

#define WARM_UP_ITERATIONS 16
#define COUNTED_ITERATIONS 4096
/* The clock may step by 10 ns, which is five calls. This many make a step 2% of a sample. */
#define READ_BATCH 250
#define TIMER_SAMPLES 1000

static int64_t now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

void bench_resume(struct bench_run *run)
{
    struct measurement *measurement = (struct measurement *)run;
    measurement->started = now(measurement->clock);
}

void bench_pause(struct bench_run *run)
{
    struct measurement *measurement = (struct measurement *)run;
    measurement->elapsed += now(measurement->clock) - measurement->started;
}

double bench_process_cpu_ns(void)
{
    return (double)now(CLOCK_PROCESS_CPUTIME_ID);
}

void bench_counter(struct bench_run *run, const char *name, double value)
{
    struct measurement *measurement = (struct measurement *)run;
    if (measurement->report)
        measurement->report(measurement->sink, name, value);
}

static void run_copies(struct measurement *measurement, int64_t iterations)
{
    for (int copy = 0; copy < BENCH_COPIES; copy++) {
        measurement->run.iterations = (iterations + copy) / BENCH_COPIES;
        if (measurement->run.iterations)
            measurement->point->copies[copy](&measurement->run);
    }
}

static int64_t time_copy(struct measurement *measurement, bench_loop *copy)
{
    measurement->elapsed = 0;
    bench_resume(&measurement->run);
    copy(&measurement->run);
    bench_pause(&measurement->run);
    return measurement->elapsed;
}

static int by_value(const void *a, const void *b)
{
    int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

/* Sorted. The caller frees them. */
static int64_t *take_samples(struct measurement *measurement, int64_t count, int batch)
{
    int64_t *samples = malloc((size_t)count * sizeof *samples);
    BENCH_CHECK(samples);
    measurement->run.iterations = batch;
    for (int64_t i = 0; i < count; i++) {
        if (measurement->point->spec->before_sample)
            measurement->point->spec->before_sample(&measurement->run);
        samples[i] = time_copy(measurement, measurement->point->copies[i % BENCH_COPIES]);
    }
    qsort(samples, (size_t)count, sizeof *samples, by_value);
    return samples;
}

/* What a sample of no iterations takes: the mean of the middle half, which is finer than a step. */
static double timer_cost(struct measurement *measurement)
{
    int64_t *samples = take_samples(measurement, TIMER_SAMPLES, 0), sum = 0;
    for (int i = TIMER_SAMPLES / 4; i < TIMER_SAMPLES * 3 / 4; i++)
        sum += samples[i];
    free(samples);
    return (double)sum * 2 / TIMER_SAMPLES;
}

static void measure_latency(struct measurement *measurement, int64_t count)
{
    static const struct {
        const char *name;
        int per_mille;
    } percentiles[] = {{"p50", 500}, {"p99", 990}, {"p999", 999}};
    const struct bench_case *spec = measurement->point->spec;
    int batch = spec->batch ? spec->batch : spec->flags & BENCH_READ ? READ_BATCH : 1;
    /* Other cases have emptied the caches, and refilling them would be the whole tail. */
    if (spec->flags & BENCH_READ)
        free(take_samples(measurement, count / 10, batch));
    double timer = timer_cost(measurement);
    int64_t *samples = take_samples(measurement, count, batch);
    for (size_t i = 0; i < (count >= 1000 ? 3U : 2U); i++) {
        int64_t sample = samples[count * percentiles[i].per_mille / 1000];
        bench_counter(&measurement->run, percentiles[i].name, ((double)sample - timer) / batch);
    }
    free(samples);
}

void measure_begin(struct measurement *measurement)
{
    static size_t measurements;
    const struct point *point = measurement->point;
    bool read = point->spec->flags & BENCH_READ;
    measurement->clock = read && !point->latency ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC;
    measurement->run.size = point->size;
    measurement->run.cursor = __atomic_fetch_add(&measurements, 1, __ATOMIC_RELAXED) * 7919;
    if (read) {
        cores_pin(measurement->run.thread);
        run_copies(measurement, WARM_UP_ITERATIONS);
    }
}

void measure(struct measurement *measurement, int64_t iterations)
{
    if (measurement->point->latency) {
        measure_latency(measurement, iterations);
        return;
    }
    measurement->elapsed = 0;
    bench_resume(&measurement->run);
    run_copies(measurement, iterations);
    bench_pause(&measurement->run);
    bench_counter(&measurement->run, "ns", (double)measurement->elapsed / (double)iterations);
}

void measure_end(void)
{
    cores_unpin();
}

void measure_instructions(const struct point *point)
{
    const char *skipped;
    struct measurement measurement = {.run.fixture = fixture_get(point, &skipped), .point = point};
    if (skipped)
        return;
    char label[256];
    snprintf(label, sizeof label, "%d %ld %s", COUNTED_ITERATIONS, (long)point->size,
             point->spec->name);
    measure_begin(&measurement);
    CALLGRIND_START_INSTRUMENTATION;
    CALLGRIND_ZERO_STATS;
    run_copies(&measurement, COUNTED_ITERATIONS);
    CALLGRIND_DUMP_STATS_AT(label);
    CALLGRIND_STOP_INSTRUMENTATION;
    measure_end();
}

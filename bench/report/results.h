/* What the suites measured, read back from Google Benchmark's JSON and callgrind's dumps. */
#ifndef BENCH_REPORT_RESULTS_H
#define BENCH_REPORT_RESULTS_H

#include <stdbool.h>
#include <stdio.h>

#include <jansson.h>

#define MAIN_BUILD "gcc C lib"
#define ANY (-1)

/* One figure of one case under one set of conditions, over the repetitions. */
struct result {
    const char *build, *name, *figure;
    long size, threads, background;
    double median, low, high; /* low and high are the quartiles */
};

struct results {
    struct result *all; /* in the order in which the cases are declared */
    size_t count;
    json_t *comparisons; /* an object whose keys are the suites' "kind|ours|peer|target|level" */
    json_t *skipped;     /* case: reason */
    json_t *builds;      /* an object whose keys are the builds' names */
    const char *processor;
    long cores;
};

#define FOR_EACH_RESULT(results, each)                                                             \
    for (const struct result *(each) = (results)->all; (each) < (results)->all + (results)->count; \
         (each)++)

/* Reads a .json file, or else callgrind's dumps. Exits with a message if it cannot. */
void results_read(struct results *results, const char *path);

/* Whether `result` fits `wanted`, in which NULL and ANY fit everything. */
bool result_fits(const struct result *result, const struct result *wanted);
const struct result *results_find(const struct results *results, const struct result *wanted);

/* The same case and conditions as `result`, but for one thing; NULL if that was not measured. */
const struct result *results_at_threads(const struct results *results, struct result result,
                                        long threads);
const struct result *results_figure(const struct results *results, struct result result,
                                    const char *figure);

/* Whether `result` is the one-thread start of a sweep. */
bool results_start_sweep(const struct results *results, const struct result *result);

/* Each of these exits with a message when it fails. */
FILE *file_open(const char *path, const char *mode);
void file_close(FILE *file);
__attribute__((noreturn, format(printf, 1, 2))) void die(const char *format, ...);

#endif

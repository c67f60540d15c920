/*
 * First loads of real libraries, each in a new process with eight module folders on
 * LD_LIBRARY_PATH; and what the ranks of a node pay in memory for one large live plugin.
 */
#include "bench/bench.h"

#include <stdio.h>
#include <stdlib.h>

#define STARTS 5
#define MODULE(number) MODULES_FOLDER "/" #number ":"
#define SEARCH_PATH \
    MODULE(1) MODULE(2) MODULE(3) MODULE(4) MODULE(5) MODULE(6) MODULE(7) MODULE(8) LIBRARY_FOLDER

static double ask_child(const char *figure, const char *way, const char *name)
{
    char *command, text[64];
    BENCH_CHECK(asprintf(&command, "LD_LIBRARY_PATH='%s' '%s' %s %s '%s'", SEARCH_PATH,
                         CHILD_PROGRAM, figure, way, name) > 0);
    FILE *child = popen(command, "re");
    BENCH_CHECK(child && fgets(text, sizeof text, child) && !pclose(child));
    free(command);
    return strtod(text, NULL);
}

/* The best of a few, as the child times itself. */
static void time_first_load(struct bench_run *run, const char *way, const char *name)
{
    double best = ask_child("cpu", way, name);
    for (int64_t i = 1; i < run->iterations * STARTS; i++) {
        double next = ask_child("cpu", way, name);
        best = next < best ? next : best;
    }
    bench_counter(run, "cpu_ns", best);
}

/* clang-format off */
#define FIRST_LOAD(label, name) \
    BENCH("first_load/" label) { time_first_load(run, "place", name); } \
    BENCH("first_load/" label "_dlopen") { time_first_load(run, "dlopen", name); } \
    BENCH_AT_MOST("first_load/" label " cpu_ns", "first_load/" label "_dlopen cpu_ns", 1.25)
/* clang-format on */

FIRST_LOAD("libfabric", "libfabric.so.1");
FIRST_LOAD("libmpi", "libmpi.so.40");
FIRST_LOAD("openblas", "libopenblas.so.0");

BENCH("eight_ranks/live")
{
    BENCH_REPEAT (run)
        bench_counter(run, "bytes", ask_child("memory", "copy", BENCH_PLUGIN("large")));
}

BENCH("eight_ranks/dlopen")
{
    BENCH_REPEAT (run)
        bench_counter(run, "bytes", ask_child("memory", "dlopen", BENCH_PLUGIN("large")));
}
BENCH_UNDER("eight_ranks/live bytes", 45e6);
BENCH_AT_MOST("eight_ranks/live bytes", "eight_ranks/dlopen bytes", 1.25);

/* What it costs to wait for pins that stay, in a process that has had many threads. */
#include "bench/suites/codec.h"

#include <pthread.h>
#include <unistd.h>

#define PINNED 120
#define THREADS 4000
#define UPDATES 5
#define UPDATE_EVERY_US 100000

PLUGREG_PARAMS(job, "JOB_");
PLUGREG_PARAM_INT(job, depth, "DEPTH", 4, "", PLUGREG_LIVE);

static pthread_barrier_t all_there;

static void *pin_once(void *slot)
{
    plugreg_plugin_unpin(plugreg_slot_pin(slot));
    pthread_barrier_wait(&all_there);
    return NULL;
}

static void come_and_go(struct plugreg_slot *slot)
{
    static pthread_t threads[THREADS];
    pthread_attr_t small;
    BENCH_CHECK(!pthread_attr_init(&small) && !pthread_attr_setstacksize(&small, 128 << 10) &&
                !pthread_barrier_init(&all_there, NULL, THREADS));
    for (size_t i = 0; i < THREADS; i++)
        BENCH_CHECK(!pthread_create(&threads[i], &small, pin_once, slot));
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void *pin_old_plugins(int64_t size)
{
    (void)size;
    struct plugreg *registry = codec_registry();
    struct plugreg_slot *slot = codec_slot(registry, "codec", true);
    BENCH_OK(plugreg_params_attach(registry, &job_params, BENCH_WHY));
    BENCH_KEEP(job_depth());
    codec_swap(slot);
    come_and_go(slot);
    for (int i = 0; i < PINNED; i++) {
        BENCH_CHECK(plugreg_slot_pin(slot));
        BENCH_OK(plugreg_slot_load(slot, CODEC_FILE, BENCH_WHY));
    }
    return registry;
}

/* The CPU time of all threads, the updates' own included, as a share of one core. */
BENCH("reclaim/120_pinned", .setup = pin_old_plugins)
{
    static unsigned count;
    double before = bench_process_cpu_ns();
    BENCH_REPEAT (run) {
        for (int i = 0; i < UPDATES; i++) {
            BENCH_OK(plugreg_param_update(run->fixture, "JOB_DEPTH", count++ % 2 ? "4" : "8",
                                          BENCH_WHY));
            usleep(UPDATE_EVERY_US);
        }
    }
    double slept_ns = (double)run->iterations * UPDATES * UPDATE_EVERY_US * 1e3;
    bench_counter(run, "cpu_percent", 100 * (bench_process_cpu_ns() - before) / slept_ns);
}
BENCH_UNDER("reclaim/120_pinned cpu_percent", 1);

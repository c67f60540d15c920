/* What reclaiming costs a process: polling pins that stay, and a grace period's interrupts. */
#include "bench/harness/measure.h"
#include "bench/suites/codec.h"
#include "registry/base/clock.h"

#include <pthread.h>
#include <unistd.h>

#define PINNED 120
#define THREADS 4000
#define UPDATES 5
#define UPDATE_EVERY_US 100000

PLUGREG_PARAMS(job, "JOB_");
PLUGREG_PARAM_INT(job, depth, "DEPTH", 4, "", PLUGREG_LIVE);

static void update(struct plugreg *registry)
{
    static unsigned count;
    BENCH_OK(plugreg_param_update(registry, "JOB_DEPTH", count++ % 2 ? "4" : "8", BENCH_WHY));
}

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
    double before = bench_process_cpu_ns();
    BENCH_REPEAT (run) {
        for (int i = 0; i < UPDATES; i++) {
            update(run->fixture);
            usleep(UPDATE_EVERY_US);
        }
    }
    double slept_ns = (double)run->iterations * UPDATES * UPDATE_EVERY_US * 1e3;
    bench_counter(run, "cpu_percent", 100 * (bench_process_cpu_ns() - before) / slept_ns);
}
BENCH_UNDER("reclaim/120_pinned cpu_percent", 1);

/* A gap this long between two readings of the clock is an interruption. */
#define GAP_NS 300
#define PERIODS 200

static struct {
    bool is_spinning, should_stop;
    int64_t lost;
} spinner;

static void *spin(void *unused)
{
    cores_pin(1);
    __atomic_store_n(&spinner.is_spinning, true, __ATOMIC_RELEASE);
    for (int64_t last = clock_now(); !__atomic_load_n(&spinner.should_stop, __ATOMIC_ACQUIRE);) {
        int64_t now = clock_now();
        spinner.lost += now - last > GAP_NS ? now - last : 0;
        last = now;
    }
    return unused;
}

static void *registry_with_a_parameter(int64_t size)
{
    (void)size;
    struct plugreg *registry = codec_registry();
    BENCH_OK(plugreg_params_attach(registry, &job_params, BENCH_WHY));
    return cores_count() > 1 ? registry : bench_skip("it needs two cores");
}

/* The time that a polling thread on another core loses to one grace period. */
BENCH("reclaim/grace_period", .setup = registry_with_a_parameter)
{
    pthread_t thread;
    spinner.is_spinning = spinner.should_stop = false;
    spinner.lost = 0;
    cores_pin(0);
    BENCH_CHECK(!pthread_create(&thread, NULL, spin, NULL));
    while (!__atomic_load_n(&spinner.is_spinning, __ATOMIC_ACQUIRE))
        sched_yield();
    for (int64_t i = 0; i < run->iterations * PERIODS; i++) {
        update(run->fixture);
        BENCH_OK(plugreg_drain(run->fixture, PLUGREG_HOOK_WAIT_MS, BENCH_WHY));
    }
    __atomic_store_n(&spinner.should_stop, true, __ATOMIC_RELEASE);
    pthread_join(thread, NULL);
    bench_counter(run, "lost_ns", (double)spinner.lost / (double)(run->iterations * PERIODS));
}
BENCH_UNDER("reclaim/grace_period lost_ns", 0); /* shown, with no target */

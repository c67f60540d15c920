/* Which core a measuring thread runs on, and the threads that disturb it. */
#include "bench/harness/measure.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

/* Without a pause, the peer with the cheapest write would be disturbed the most often. */
#define WRITER_PAUSE_US 50

static cpu_set_t allowed;

__attribute__((constructor)) static void cores_init(void)
{
    BENCH_CHECK(!sched_getaffinity(0, sizeof allowed, &allowed));
}

int cores_count(void)
{
    return CPU_COUNT(&allowed);
}

void cores_pin(int thread)
{
    int to_skip = thread % cores_count();
    size_t core = 0;
    while (!CPU_ISSET(core, &allowed) || to_skip--)
        core++;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(core, &one);
    BENCH_CHECK(!sched_setaffinity(0, sizeof one, &one));
}

void cores_unpin(void)
{
    BENCH_CHECK(!sched_setaffinity(0, sizeof allowed, &allowed));
}

static struct {
    void (*work)(void *fixture);
    void *fixture;
    pthread_t *threads;
    int count;
    bool paced, stop;
    pthread_barrier_t started;
} background;

static void *background_thread(void *unused)
{
    background.work(background.fixture);
    pthread_barrier_wait(&background.started);
    while (!__atomic_load_n(&background.stop, __ATOMIC_RELAXED)) {
        background.work(background.fixture);
        if (background.paced)
            usleep(WRITER_PAUSE_US);
    }
    return unused;
}

void background_start(const struct point *point, void *fixture)
{
    if (!point->background)
        return;
    background.work = point->spec->background;
    background.fixture = fixture;
    background.count = point->background;
    background.paced = point->background == 1;
    background.stop = false;
    background.threads = calloc((size_t)background.count, sizeof *background.threads);
    BENCH_CHECK(background.threads);
    pthread_barrier_init(&background.started, NULL, (unsigned)background.count + 1);
    for (int i = 0; i < background.count; i++)
        BENCH_CHECK(!pthread_create(&background.threads[i], NULL, background_thread, NULL));
    pthread_barrier_wait(&background.started);
}

void background_stop(void)
{
    if (!background.count)
        return;
    __atomic_store_n(&background.stop, true, __ATOMIC_RELAXED);
    while (background.count)
        pthread_join(background.threads[--background.count], NULL);
    pthread_barrier_destroy(&background.started);
    free(background.threads);
}

/*
 * An event's start and stop, through the forwarder and in a profiler that is called directly. The
 * event is a Coll, which is the dearest: it has two parents to translate. Each thread has a
 * communicator of its own, as in NCCL.
 */
#include "adapters/nccl/profiler/abi.h"
#include "bench/bench.h"

#include <dlfcn.h>
#include <stdlib.h>

#define THREADS 2
#define PROFILER BENCH_PLUGIN("profiler")

struct nccl {
    const struct profiler_table *profiler;
    int mask;
    struct {
        void *context, *call, *group;
    } communicators[THREADS];
};

static void *start_and_stop(const struct nccl *nccl, void *context, uint64_t type)
{
    void *handle = NULL;
    nccl->profiler->start(context, &handle, &(struct description){.type = type});
    nccl->profiler->stop(handle);
    return handle;
}

static void *load(struct nccl *nccl, const char *file)
{
    void *library = dlopen(file, RTLD_NOW);
    BENCH_CHECK(library && (nccl->profiler = dlsym(library, "ncclProfiler_v7")));
    for (int i = 0; i < THREADS; i++) {
        void **context = &nccl->communicators[i].context;
        BENCH_CHECK(!nccl->profiler->init(context, 1, &nccl->mask, "", 1, THREADS, i, NULL));
        nccl->communicators[i].call = start_and_stop(nccl, *context, EVENT_COLL_API);
        nccl->communicators[i].group = start_and_stop(nccl, *context, EVENT_GROUP);
    }
    BENCH_CHECK(nccl->mask == EVENT_COLL);
    return nccl;
}

static void *direct(int64_t size)
{
    (void)size;
    static struct nccl nccl;
    return load(&nccl, PROFILER);
}

static void *forwarded(int64_t size)
{
    (void)size;
    static struct nccl nccl;
    BENCH_CHECK(!setenv("PLUGREG_NCCL_PROFILERS", "none," PROFILER, 1));
    return load(&nccl, FORWARDER);
}

static void *forwarded_to_two(int64_t size)
{
    (void)size;
    static struct nccl nccl;
    BENCH_CHECK(!setenv("PLUGREG_NCCL_PROFILERS", PROFILER "," PROFILER, 1));
    return load(&nccl, SECOND_FORWARDER);
}

PLUGREG_INLINE void repeat_events(struct bench_run *run)
{
    const struct nccl *nccl = run->fixture;
    const __typeof__(*nccl->communicators) *own = &nccl->communicators[run->thread % THREADS];
    void *handle = NULL;
    BENCH_REPEAT (run) {
        struct description description = {EVENT_COLL, own->call, .coll = {.group = own->group}};
        nccl->profiler->start(own->context, &handle, &description);
        nccl->profiler->stop(handle);
    }
    /* The forwarder's handle for an event that it has dropped is 1. */
    BENCH_CHECK((uintptr_t)handle > 1);
}

BENCH("profiler_event/direct", .flags = BENCH_READ, .setup = direct)
{
    repeat_events(run);
}

BENCH("profiler_event/forwarded", .flags = BENCH_READ, .setup = forwarded)
{
    repeat_events(run);
}

BENCH("profiler_event/forwarded_to_two", .flags = BENCH_READ, .setup = forwarded_to_two)
{
    repeat_events(run);
}

BENCH_ADDS_AT_MOST("profiler_event/forwarded", "profiler_event/direct", 20);
BENCH_ADDS_AT_MOST("profiler_event/forwarded_to_two", "profiler_event/forwarded", 20);

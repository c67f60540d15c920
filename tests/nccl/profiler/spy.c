#include "tests/nccl/profiler/spy.h"

#include <stdlib.h>

static struct spy_link test;

#ifdef STAYS
/* A library that starts threads is never unmapped. */
#include <pthread.h>
int (*const spy_could_start_a_thread)(pthread_t *, const pthread_attr_t *, void *(*)(void *),
                                      void *) = pthread_create;
#endif

static bool is_destroyed;

static void destroy(void)
{
    __atomic_store_n(&is_destroyed, true, __ATOMIC_RELAXED);
}

#ifdef HAS_EXIT_HANDLER
__attribute__((constructor)) static void construct(void)
{
    if (atexit(destroy))
        __builtin_trap();
}
#else
__attribute__((destructor)) static void destruct(void)
{
    destroy();
}
#endif

static const struct profiler_table *calls(void)
{
    if (__atomic_load_n(&is_destroyed, __ATOMIC_RELAXED))
        __builtin_trap();
    return test.calls;
}

/* The test's init learns which spy it is from the context. */
static int init(void **context, uint64_t id, int *mask, const char *name, int nodes, int ranks,
                int rank, nccl_logger *logger)
{
    if (!test.calls)
        logger(0, 0, NAME, 0, "%p", (void *)&test);
    *context = NAME;
    return calls()->init(context, id, mask, name, nodes, ranks, rank, logger);
}

static int start(void *context, void **handle, struct description *description)
{
    return calls()->start(context, handle, description);
}

static int stop(void *handle)
{
    return calls()->stop(handle);
}

static int record(void *handle, int state, void *details)
{
    return calls()->record(handle, state, details);
}

static int finalize(void *context)
{
    return calls()->finalize(context);
}

#ifndef HAS_STOP
#define HAS_STOP true
#endif

const struct profiler_table TABLE = {NAME, init, start, HAS_STOP ? stop : NULL, record, finalize};

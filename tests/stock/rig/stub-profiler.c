/* A profiler, of version 1 to 7, that numbers the events of groups and collectives. */
#include "stub-profiler.h"

enum {
    GROUP_EVENTS = 1,
    COLLECTIVE_EVENTS = 2
};

#if VERSION >= 5
static int init(void **context, uint64_t id, int *events, const char *name, int nodes, int ranks,
                int rank)
{
    RECORD("init rank %d of %d", rank, ranks);
#else
static int init(void **context, int *events)
{
    RECORD("init");
#endif
    *context = NAME;
    __atomic_store_n(events, GROUP_EVENTS | COLLECTIVE_EVENTS, __ATOMIC_RELAXED);
    return 0;
}

static int start_event(void *context, void **event)
{
    static size_t last;
    size_t number = __atomic_add_fetch(&last, 1, __ATOMIC_RELAXED);
    RECORD("start %zu", number);
    *event = (void *)number;
    return 0;
}

static int stop_event(void *event)
{
    RECORD("stop %zu", (size_t)event);
    return 0;
}

static int record_state(void *event)
{
    return 0;
}

static int finalize(void *context)
{
    RECORD("finalize");
    return 0;
}

EXPORT(VERSION);

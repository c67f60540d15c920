/*
 * A profiler that aborts at any call which NCCL itself would not make. It frees all that it has at
 * finalize, so that AddressSanitizer sees a later use. It knows the descriptions by NCCL's offsets,
 * and not through the forwarder's header.
 *
 * Each finalize adds a line to the file CALLS: "PID NAME finalize RANK TYPES STARTS OPEN".
 */
#include "stub-profiler.h"

#include <pthread.h>
#include <stdbool.h>
#include <string.h>

enum {
    GROUP = 1,
    COLL = 2,
    P2P = 4,
    PROXY_OP = 8,
    PROXY_STEP = 16,
    KERNEL_CH = 64,
    NET = 128,
    GROUP_API = 256,
    COLL_API = 512,
    P2P_API = 1024,
    KERNEL_LAUNCH = 2048
};

#ifndef MASK
#define MASK (0xfff & ~KERNEL_CH)
#endif

#define REQUIRE(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, NAME ": untrue: %s\n", #condition), abort()))
#define AT(type, offset) (*(type const *)(description + (offset)))

struct event {
    const void *owner;
    struct context *context;
    uint64_t type;
    bool is_open;
    struct event *next;
};

struct context {
    const void *owner;
    int rank;
    uint64_t types;
    long starts, steps, open;
    struct event *events;
};

/* Its address also tells this copy of the library from others. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static int init(void **out, uint64_t id, int *mask, const char *name, int nodes, int ranks,
                int rank, void *logger)
{
    REQUIRE(nodes >= 1 && nodes <= ranks && rank >= 0 && rank < ranks && logger);
#ifdef REFUSES
    if (rank == ranks - 1)
        return 3;
#endif
    struct context *context = *out = calloc(1, sizeof *context);
    *context = (struct context){&lock, rank};
    __atomic_store_n(mask, MASK, __ATOMIC_RELAXED);
    RECORD("init %d", rank);
    return 0;
}

static bool is_one_of(const struct event *event, uint64_t types)
{
    return event && event->owner == &lock && event->type & types;
}

static void check(uint64_t type, const char *description)
{
    const struct event *parent = AT(struct event *, 8);
    if (type & (COLL_API | P2P_API | KERNEL_LAUNCH))
        REQUIRE(is_one_of(parent, GROUP_API));
    if (type == COLL)
        REQUIRE(is_one_of(parent, COLL_API) && is_one_of(AT(struct event *, 104), GROUP) &&
                !strcmp(AT(char *, 32), "AllReduce") && AT(size_t, 56) == 1024);
    if (type == P2P)
        REQUIRE(is_one_of(parent, P2P_API) && is_one_of(AT(struct event *, 64), GROUP));
    if (type == PROXY_OP)
        REQUIRE(AT(pid_t, 24) != getpid() || is_one_of(parent, COLL | P2P));
    if (type == PROXY_STEP)
        REQUIRE(is_one_of(parent, PROXY_OP));
    if (VERSION >= 7 && type & (COLL | COLL_API | P2P | P2P_API))
        REQUIRE(AT(uint64_t, type == COLL ? 128 : type == P2P_API ? 64 : 72) == 0);
}

static int start_event(struct context *context, void **handle, const char *description)
{
    uint64_t type = AT(uint64_t, 0);
    pthread_mutex_lock(&lock);
    REQUIRE(context->owner == &lock);
    check(type, description);
    struct event *event = *handle = malloc(sizeof *event);
    *event = (struct event){&lock, context, type, true, context->events};
    context->events = event;
    context->types |= type;
    context->starts++;
    context->open++;
    if (type == PROXY_STEP && ++context->steps == 40000)
        RECORD("has had many steps");
    pthread_mutex_unlock(&lock);
    return 0;
}

static int stop_event(struct event *event)
{
    pthread_mutex_lock(&lock);
    REQUIRE(event->owner == &lock && event->is_open);
    event->is_open = false;
    event->context->open--;
    pthread_mutex_unlock(&lock);
    return 0;
}

static int record_state(const struct event *event)
{
    REQUIRE(event->owner == &lock && event->is_open);
    return 0;
}

static int finalize(struct context *context)
{
    RECORD("finalize %d %d %ld %ld", context->rank, (int)context->types, context->starts,
           context->open);
    for (struct event *event; (event = context->events); free(event))
        context->events = event->next;
    free(context);
    return 0;
}

EXPORT(VERSION);

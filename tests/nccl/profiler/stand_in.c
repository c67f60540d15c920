#include "tests/nccl/profiler/stand_in.h"

#include "tests/nccl/profiler/spy.h"

#include <dlfcn.h>
#include <unistd.h>

/* The profilers' side. A handle holds the number of its context, its type, and a serial number. */

#define CONTEXTS_MAX 65536

static struct context {
    struct spy *spy;
    int *mask; /* tells two copies of one file apart */
    uint64_t id;
    atomic_long open, sum_of_open;
    atomic_bool is_finalized;
} contexts[CONTEXTS_MAX];
static atomic_size_t context_count;

struct spy *spy(char letter)
{
    static struct spy spies[26];
    return &spies[letter - 'a'];
}

void spy_write_mask(struct spy *spy, int mask)
{
    int *word = spy->mask;
    __atomic_store_n(word, mask, __ATOMIC_RELAXED);
}

static struct context *alive(struct context *context)
{
    assert_in_range(context - contexts, 0, context_count - 1);
    assert_false(context->is_finalized);
    return context;
}

static struct context *context_of(const void *handle)
{
    assert_non_null(handle);
    return alive(&contexts[(uintptr_t)handle >> 48]);
}

static int spy_init(void **out, uint64_t id, int *mask, const char *name, int nodes, int ranks,
                    int rank, nccl_logger *logger)
{
    char expected[32];
    snprintf(expected, sizeof expected, "comm %d", (int)id);
    assert_string_equal(name, expected);
    assert_true(nodes == 2 && ranks == 8 && rank == 3 && logger);

    struct spy *own = spy(*(const char *)*out);
    if (id == own->refuses)
        return 5;
    size_t number = context_count++;
    assert_true(number < CONTEXTS_MAX);
    contexts[number].spy = own;
    contexts[number].mask = mask;
    own->mask = mask;
    contexts[number].id = id;
    if (own->asks)
        __atomic_store_n(mask, own->asks, __ATOMIC_RELAXED);
    own->inits++;
    *out = &contexts[number];
    return 0;
}

static unsigned parents_of(uint64_t type)
{
    switch (type) {
    case EVENT_COLL_API:
    case EVENT_P2P_API:
    case EVENT_KERNEL_LAUNCH:
        return EVENT_GROUP_API;
    case EVENT_COLL:
    case EVENT_CE_COLL:
        return EVENT_COLL_API;
    case EVENT_P2P:
        return EVENT_P2P_API;
    case EVENT_PROXY_OP:
    case EVENT_KERNEL_CH:
        return EVENT_COLL | EVENT_P2P;
    case EVENT_PROXY_STEP:
        return EVENT_PROXY_OP;
    case EVENT_NET:
        return EVENT_PROXY_STEP;
    case EVENT_KERNEL_PHASE:
        return EVENT_KERNEL_CH;
    default:
        return 0;
    }
}

static void check_parent(const struct context *context, const void *parent, unsigned types)
{
    if (!parent)
        return;
    assert_ptr_equal(context_of(parent)->mask, context->mask);
    assert_true((uintptr_t)parent >> 32 & types);
}

static int spy_start(void *user, void **handle, struct description *given)
{
    struct context *context = alive(user);
    struct spy *own = context->spy;
    if (given->type != EVENT_PROXY_OP || given->proxy_op.pid != -1)
        check_parent(context, given->parent, parents_of(given->type));
    if (given->type & (EVENT_COLL | EVENT_P2P))
        check_parent(context, given->type == EVENT_COLL ? given->coll.group : given->p2p.group,
                     EVENT_GROUP);
    own->types |= (unsigned)given->type;
    uint32_t serial = (uint32_t)++own->starts;
    if (!(given->type & own->passes_over)) {
        *handle = (void *)((uintptr_t)(context - contexts) << 48 | given->type << 32 | serial);
        context->open++;
        context->sum_of_open += serial;
    }
    if (own->remembers) {
        own->last = *given;
        own->last_communicator = context->id;
        own->last_handle = *handle;
    }
    if (own->at_start)
        own->at_start(own, given);
    alive(context);
    memset(given, 0xa5, DESCRIPTION_SIZE_BEFORE_7); /* which no other profiler may see */
    return 0;
}

static int spy_stop(void *handle)
{
    struct context *context = context_of(handle);
    if (context->spy->at_stop)
        context->spy->at_stop(context->spy);
    context->sum_of_open -= (uint32_t)(uintptr_t)handle;
    assert_true(--alive(context)->open >= 0);
    context->spy->stops++;
    return 0;
}

static int spy_record(void *handle, int state, void *details)
{
    assert_true(state == 8 && *(size_t *)details == 4096);
    assert_true(context_of(handle)->open > 0);
    context_of(handle)->spy->records++;
    return 0;
}

static int spy_finalize(void *user)
{
    struct context *context = alive(user);
    context->is_finalized = true;
    assert_true(context->open || !context->sum_of_open);
    context->spy->open_at_finalize += (int)context->open;
    context->spy->finalizes++;
    return 0;
}

static void logger(int level, unsigned long flags, const char *file, int line, const char *format,
                   ...)
{
    static const struct profiler_table calls = {NULL,     spy_init,   spy_start,
                                                spy_stop, spy_record, spy_finalize};
    (void)level, (void)flags, (void)file, (void)line;
    va_list arguments;
    va_start(arguments, format);
    ((struct spy_link *)va_arg(arguments, void *))->calls = &calls;
    va_end(arguments);
}

/* NCCL's side. */

int nccl_version = 7;
const struct profiler_table *forwarder;
_Thread_local long sent;
static int the_mask;
static void *_Atomic library;
static pid_t own_pid;

void scenario_set_up(void)
{
    own_pid = getpid();
    unsetenv("PLUGREG_CONTROL");
    unsetenv("PLUGREG_NCCL_PROFILERS");
    unsetenv("PLUGREG_NCCL_KERNEL_EVENTS");
    unsetenv("PLUGREG_NCCL_FINALIZE_WAIT");
    struct plugreg_logger capture = log_capture(PLUGREG_LOG_WARNING);
    plugreg_set_process_logger(&capture);
}

static void *find(const char *symbol)
{
    library = dlopen(FORWARDER, RTLD_NOW | RTLD_LOCAL);
    assert_non_null(library);
    return dlsym(library, symbol);
}

void *communicator_create(uint64_t id)
{
    char text[32];
    snprintf(text, sizeof text, "ncclProfiler_v%d", nccl_version);
    const struct profiler_table *table = find(text);
    if (forwarder != table)
        forwarder = table;
    void *context = NULL;
    snprintf(text, sizeof text, "comm %d", (int)id);
    assert_int_equal(table->init(&context, id, &the_mask, text, 2, 8, 3, logger), 0);
    memset(text, 0, sizeof text);
    return context;
}

void communicator_destroy(void *communicator)
{
    if (communicator)
        assert_int_equal(forwarder->finalize(communicator), 0);
    assert_int_equal(dlclose(library), 0);
}

struct plugreg *registry(void)
{
    struct plugreg *(*get)(void) = NULL;
    *(void **)&get = find("plugreg_nccl_profiler_registry");
    struct plugreg *found = get();
    assert_int_equal(dlclose(library), 0);
    return found;
}

struct plugreg_slot *slot(int number)
{
    char name[32];
    snprintf(name, sizeof name, "nccl.profiler.%d", number);
    return plugreg_slot_find(registry(), number == 1 ? "nccl.profiler" : name);
}

int nccl_mask(void)
{
    return __atomic_load_n(&the_mask, __ATOMIC_RELAXED);
}

void *start_described(void *communicator, struct description description)
{
    void *handle = &handle; /* NCCL does not always clear it */
    sent++;
    assert_int_equal(forwarder->start(communicator, &handle, &description), 0);
    assert_ptr_not_equal(handle, &handle);
    return handle;
}

void *start(void *communicator, unsigned type, void *parent)
{
    struct description description = {.type = type, .parent = parent};
    if (type == EVENT_PROXY_OP)
        description.proxy_op.pid = own_pid;
    return start_described(communicator, description);
}

void stop(void *handle)
{
    if (handle)
        assert_int_equal(forwarder->stop(handle), 0);
}

#define FOR_STEP (EVENT_PROXY_STEP | EVENT_NET)
#define FOR_OP (EVENT_PROXY_OP | FOR_STEP)
#define FOR_COLL (EVENT_COLL | EVENT_KERNEL_CH | FOR_OP)
#define FOR_CE (EVENT_CE_COLL | EVENT_CE_SYNC | EVENT_CE_BATCH)

struct operation enqueue(void *communicator)
{
    static _Thread_local void *call; /* NCCL keeps this one, and stops it again at each call */
    struct operation operation = {communicator, NULL, nccl_mask()};
    int mask = operation.mask;
    void *calls = mask & ~EVENT_PROXY_CTRL ? start(communicator, EVENT_GROUP_API, NULL) : NULL;
    if (mask & (EVENT_COLL_API | FOR_COLL | FOR_CE))
        call = start(communicator, EVENT_COLL_API, calls);
    stop(call);
    if (mask & EVENT_KERNEL_LAUNCH)
        stop(start(communicator, EVENT_KERNEL_LAUNCH, calls));
    void *group =
        mask & (EVENT_GROUP | EVENT_P2P | FOR_COLL) ? start(communicator, EVENT_GROUP, NULL) : NULL;
    if (mask & FOR_COLL)
        operation.task = start_described(
            communicator, (struct description){EVENT_COLL, call, .coll = {.group = group}});
    stop(operation.task);
    stop(group);
    stop(calls);
    return operation;
}

void progress(struct operation operation)
{
    void *communicator = operation.communicator;
    if (nccl_mask() & EVENT_PROXY_CTRL)
        stop(start(communicator, EVENT_PROXY_CTRL, NULL));
    if (operation.mask & EVENT_KERNEL_CH)
        stop(start(communicator, EVENT_KERNEL_CH, operation.task));
    if (!(operation.mask & FOR_OP))
        return;
    void *op = start(communicator, EVENT_PROXY_OP, operation.task);
    if (operation.mask & FOR_STEP) {
        void *step = start(communicator, EVENT_PROXY_STEP, op);
        assert_int_equal(forwarder->record(step, 8, &(size_t){4096}), 0);
        if (operation.mask & EVENT_NET)
            stop(start(communicator, EVENT_NET, step));
        stop(step);
    }
    stop(op);
}

void all_reduce(void *communicator)
{
    progress(enqueue(communicator));
}

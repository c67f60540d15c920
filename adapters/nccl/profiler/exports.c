/* The tables that NCCL finds. It takes the newest that it knows, and then converts nothing. */
#include "adapters/nccl/profiler/events.h"
#include "adapters/nccl/profiler/forwarder.h"

struct arrival {
    struct introduction given;
    uint64_t token;
};

static enum plugreg_status arrive(void *user, char **why)
{
    struct arrival *arrival = user;
    return communicator_add(&arrival->given, &arrival->token, why);
}

/* It never fails: NCCL would then close the library once too often, under other communicators. */
static int init(void **context, struct introduction given)
{
    struct arrival arrival = {given, 0};
    char *why = NULL;
    enum plugreg_status status = forwarder_start(&why);
    if (!status)
        status = keeper_run(arrive, &arrival, &why);
    forwarder_report("a communicator cannot be profiled", status, why);
    *context = (void *)(uintptr_t)arrival.token;
    return 0;
}

static int finalize(void *context)
{
    uint64_t token = (uintptr_t)context;
    if (!token || !CLAIM(communicator_at(token)->token, token, 0))
        return 0;
    char *why = NULL;
    enum plugreg_status status = keeper_run(NULL, NULL, &why);
    forwarder_report("a communicator's profilers are finalized later", status, why);
    return 0;
}

/* For a program that swaps profilers itself, which finds this with dlsym. NULL after a failure. */
__attribute__((visibility("default"))) struct plugreg *plugreg_nccl_profiler_registry(void);

struct plugreg *plugreg_nccl_profiler_registry(void)
{
    char *why = NULL;
    enum plugreg_status status = forwarder_start(&why);
    forwarder_report("cannot start", status, why);
    return status ? NULL : forwarder_registry;
}

#define EXPORT(number)                                                                            \
    static int init_##number(void **context, uint64_t id, int *mask, const char *name, int nodes, \
                             int ranks, int rank, nccl_logger *logger)                            \
    {                                                                                             \
        return init(context,                                                                      \
                    (struct introduction){number, mask, id, name, nodes, ranks, rank, logger});   \
    }                                                                                             \
    __attribute__((visibility("default"))) const struct profiler_table ncclProfiler_v##number = { \
        FORWARDER_NAME, init_##number, event_start, event_stop, event_record, finalize}

EXPORT(5);
EXPORT(6);
EXPORT(7);

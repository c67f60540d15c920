/* A profiler that does nothing, so that the way to it is all that is measured. */
#include "adapters/nccl/profiler/abi.h"

static int init(void **context, uint64_t id, int *mask, const char *name, int nodes, int ranks,
                int rank, nccl_logger *logger)
{
    (void)id, (void)name, (void)nodes, (void)ranks, (void)rank, (void)logger;
    *context = mask;
    *mask = MASK;
    return 0;
}

static int start(void *context, void **handle, struct description *description)
{
    (void)description;
    *handle = context;
    return 0;
}

static int end(void *handle)
{
    return !handle;
}

static int record(void *handle, int state, void *details)
{
    (void)state, (void)details;
    return !handle;
}

const struct profiler_table ncclProfiler_v7 = {"nothing", init, start, end, record, end};

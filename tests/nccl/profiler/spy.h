/* A profiler that hands each call to the test, which it finds through the logger that init gets. */
#ifndef TESTS_NCCL_PROFILER_SPY_H
#define TESTS_NCCL_PROFILER_SPY_H

#include "adapters/nccl/profiler/abi.h"

/* The spy logs a pointer to this, for the logger to fill. */
struct spy_link {
    const struct profiler_table *calls;
};

#endif

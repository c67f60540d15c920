/* EXPORT(version) makes a profiler's table from the five functions of the file that uses it. */
#ifndef TESTS_STOCK_RIG_STUB_PROFILER_H
#define TESTS_STOCK_RIG_STUB_PROFILER_H

#include "stub.h"

struct table {
    const char *name;
    void *init, *start_event, *stop_event, *record_state, *finalize;
};

#define EXPORT(version)                                       \
    const struct table VERSIONED(ncclProfiler_v, version) = { \
        NAME, init, start_event, stop_event, record_state, finalize}

#endif

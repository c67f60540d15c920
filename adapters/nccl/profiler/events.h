/* NCCL's three calls for an event. They take no lock and allocate nothing. */
#ifndef ADAPTERS_NCCL_PROFILER_EVENTS_H
#define ADAPTERS_NCCL_PROFILER_EVENTS_H

#include "adapters/nccl/profiler/abi.h"

int event_start(void *context, void **handle, struct description *given);
int event_record(void *handle, int new_state, void *details);
int event_stop(void *handle);

#endif

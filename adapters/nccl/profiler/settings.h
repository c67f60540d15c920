/* The forwarder's variables. They are parameters, so `plugreg show` lists them. */
#ifndef ADAPTERS_NCCL_PROFILER_SETTINGS_H
#define ADAPTERS_NCCL_PROFILER_SETTINGS_H

#include <plugreg/params.h>

PLUGREG_PARAMS(nccl_profiler, "PLUGREG_NCCL_");
PLUGREG_PARAM_STRING(nccl_profiler, profilers, "PROFILERS", NULL,
                     "The profilers to start with, for the slots in order.", PLUGREG_PER_HOST);
PLUGREG_PARAM_BOOL_OR_AUTO(nccl_profiler, kernel_events, "KERNEL_EVENTS", PLUGREG_AUTO,
                           "Whether NCCL makes KernelCh events. All ranks must agree.");
PLUGREG_PARAM_DURATION(nccl_profiler, finalize_wait, "FINALIZE_WAIT", UINT64_MAX,
                       "How long a replaced profiler's finalize waits for its open events.",
                       PLUGREG_CHOICE("inf", UINT64_MAX), PLUGREG_LIVE, PLUGREG_PER_HOST);

#endif

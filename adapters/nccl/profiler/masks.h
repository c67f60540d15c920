/* Each profiler has a mask of its own. NCCL's is the union of those that serve. */
#ifndef ADAPTERS_NCCL_PROFILER_MASKS_H
#define ADAPTERS_NCCL_PROFILER_MASKS_H

#include "adapters/nccl/profiler/forwarder.h"

#pragma GCC visibility push(hidden)

/*
 * KernelCh events change how NCCL counts captured collectives, so their bit must be the same on all
 * ranks. It is therefore decided once: by a variable, or else by the profilers to start with.
 */
void masks_decide_kernels(bool are_on);

/* In the gate: reads the masks of those that serve, and writes NCCL's. */
void masks_update_all(void);

/* Any thread that has a claim on the communicator: writes NCCL's mask. */
void masks_update(const struct communicator *communicator);

__attribute__((cold)) unsigned masks_read_again(struct profiler *profiler,
                                                const struct communicator *communicator);

/*
 * The types that NCCL would send to the profiler if it were alone. A `reading` has them in its low
 * half, and above them the mask that they follow from, so that a change is seen at once.
 */
static inline unsigned masks_wanted(struct profiler *profiler,
                                    const struct communicator *communicator)
{
    uint64_t reading = FOLLOW(profiler->reading);
    return PLUGREG_LIKELY_(reading >> 32 == (unsigned)FOLLOW(profiler->mask))
               ? (unsigned)reading
               : masks_read_again(profiler, communicator);
}

#pragma GCC visibility pop

#endif

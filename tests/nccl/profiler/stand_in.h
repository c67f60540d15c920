/*
 * A stand-in for NCCL, which opens the forwarder and calls it as NCCL does; and the test's side of
 * the spies, which fails at any call that a profiler could not expect from NCCL.
 */
#ifndef TESTS_NCCL_PROFILER_STAND_IN_H
#define TESTS_NCCL_PROFILER_STAND_IN_H

#include "adapters/nccl/profiler/abi.h"
#include "tests/support/scenario.h"

#include <plugreg/slot.h>

#include <stdatomic.h>

#define FORWARDER BUILD_DIR "/lib/libnccl-profiler-plugreg.so"
#define SPY(name) PLUGIN("nccl-profiler-" name)
#define ALL_BUT_KERNELS (0xffff & ~(EVENT_KERNEL_CH | EVENT_KERNEL_PHASE))

/* NCCL's side. */

extern int nccl_version; /* 7 unless it is set before the first communicator */
extern const struct profiler_table *forwarder;

/* These open and close the forwarder too. A communicator is called "comm ID", and has rank 3. */
void *communicator_create(uint64_t id);
void communicator_destroy(void *communicator);

int nccl_mask(void);
extern _Thread_local long sent; /* events that this thread has started */

/* Starts an event whatever the mask is. */
void *start_described(void *communicator, struct description description);
void *start(void *communicator, unsigned type, void *parent);
void stop(void *handle);

/*
 * An all-reduce, by NCCL's rules for the mask: what the caller's thread does, and then the proxy.
 */
struct operation {
    void *communicator, *task;
    int mask;
};
struct operation enqueue(void *communicator);
void progress(struct operation operation);
void all_reduce(void *communicator);

struct plugreg *registry(void);
struct plugreg_slot *slot(int number); /* from 1 */
#define swap(number, file) plugreg_slot_load(slot(number), file, &last_why)

/* The profilers' side. A spy is known by the first letter of its name. */

struct spy {
    /* Set by the test. */
    int asks;             /* what init writes into the mask, unless it is 0 */
    uint64_t refuses;     /* the communicator for which init fails */
    unsigned passes_over; /* types for which it gives no handle */
    void (*at_start)(struct spy *spy, const struct description *description);
    void (*at_stop)(struct spy *spy);

    atomic_int inits, finalizes, open_at_finalize;
    atomic_long starts, stops, records;
    atomic_uint types; /* that it has been given */
    int *_Atomic mask;
    /* Of its latest start, if `remembers`. */
    bool remembers;
    struct description last;
    uint64_t last_communicator;
    void *last_handle;
};

struct spy *spy(char letter);
void spy_write_mask(struct spy *spy, int mask);

#endif

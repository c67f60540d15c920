/* Runs a function on a new thread of a forked child, where it can do very little. */
#ifndef TESTS_READS_CONFINE_H
#define TESTS_READS_CONFINE_H

#include <plugreg/detail/pins.h>

enum confinement {
    /*
     * All of the process is read-only but for the thread's stack, TLS and pin counters, and the
     * page of its section counter. The rest of that page is compared afterwards.
     */
    OWN_MEMORY_ONLY,
    NO_SYSTEM_CALLS,
};

enum verdict {
    RETURNED,
    WROTE_SHARED_MEMORY,
    MADE_SYSTEM_CALL,
    CANNOT_CONFINE,
    DIED,
};

/* Set this to any object's pins first. They lead to the thread's pin counters. */
extern struct plugreg_pins_ sample_pins;

/* The thread has called plugreg_thread_warm_up, and nothing else. */
enum verdict run_confined(enum confinement confinement, void (*body)(void));

#endif

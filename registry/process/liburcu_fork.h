/*
 * Takes liburcu through a fork, beside a host and other copies of plugreg that use it too. Its fork
 * handlers lock two plain mutexes, so a second call of them hangs; and without any, a child waits
 * for readers that it does not have.
 */
#ifndef REGISTRY_PROCESS_LIBURCU_FORK_H
#define REGISTRY_PROCESS_LIBURCU_FORK_H

#include <link.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * Copies of plugreg on one liburcu share one lock, which a grace period holds alone and forks hold
 * together. A fork holds each copy's writer lock in turn, and a reader may want any of those. So
 * all their periods must have ended before the first.
 *
 * Copies of different releases find this in each other's data, so its layout never changes.
 */
struct __attribute__((aligned(64))) fork_circle {
    uint64_t mark;
    const struct fork_circle *self;
    const void *liburcu;       /* its global counter; NULL until this copy's constructor has run */
    pthread_rwlock_t *periods; /* that of the first copy */
};
#define FORK_CIRCLE_MARK UINT64_C(0x3147455247554c50)

/* What the process held when plugreg was loaded. */
struct neighbours {
    struct dl_phdr_info liburcu;
    const struct fork_circle *circle; /* of an earlier copy on the same liburcu, or NULL */
    bool may_have_handlers;           /* a host may have installed liburcu's before ours */
};
void liburcu_fork_meet(const struct neighbours *neighbours);

/* As sections_synchronize, but never during a fork. */
bool liburcu_synchronize(void);

struct liburcu_fork {
    enum {
        LOCKS_OUT_OF_REACH, /* inside a read section, or behind a stuck reader */
        LOCKS_HELD_FOR_US,  /* a handler that ran before ours has taken them */
        LOCKS_LEFT,         /* a handler that runs after ours may want them */
        LOCKS_OURS
    } locks;
    bool holds_periods;
};

/* The two steps before a fork, both without the writer lock. The first ends all grace periods. */
struct liburcu_fork liburcu_fork_begin(unsigned patience_ms);
void liburcu_fork_lock(const struct liburcu_fork *fork);

void liburcu_fork_end_in_parent(const struct liburcu_fork *fork);
/* Whether the child can use liburcu. */
bool liburcu_fork_end_in_child(const struct liburcu_fork *fork);

#endif

/* What the copies of plugreg in one process share: renamed libraries, and linked-in archives. */
#ifndef REGISTRY_PROCESS_OTHER_COPIES_H
#define REGISTRY_PROCESS_OTHER_COPIES_H

#include "registry/process/liburcu_parts.h"

#include <plugreg/adapter.h>

#include <pthread.h>

struct guarded_commons {
    pthread_mutex_t lock;
    struct plugreg_commons commons;
};

/* One copy's part in a fork, in this order. Each runs on the forking thread. */
struct fork_steps {
    void (*begin)(void);
    void (*wait_for_loader)(int64_t deadline);
    void (*lock)(int64_t deadline);
    void (*end_in_parent)(void);
    void (*end_in_child)(void);
};

/*
 * Copies of different releases find this in each other's data, so its layout never changes. The
 * first copy leads: its fork handlers are the only ones, and serve them all. So a host's handler
 * never finds one copy through the fork and another still in it.
 */
struct __attribute__((aligned(64))) copy_card {
    uint64_t mark;
    const struct copy_card *self;
    const void *liburcu; /* its global counter; NULL until this copy's constructor has run */

    struct guarded_commons *commons; /* of the leader */
    struct liburcu_parts *parts;     /* of the first copy on the same liburcu */
    const struct fork_steps *steps;
    struct copy_card *next;
};
#define COPY_CARD_MARK UINT64_C(0x3447455247554c50)

/*
 * At load: meet each copy that is ready, and then join once. A meeting gives that copy's parts if
 * it is on our liburcu, or else NULL. The join is true if this copy leads.
 */
struct liburcu_parts *other_copies_meet(struct copy_card *card);
bool other_copies_join(const struct fork_steps *steps);

/* This copy's card. From the leader's, `next` reaches all the others. */
const struct copy_card *other_copies_own_card(void);

void other_copies_reset_after_fork(void);

#endif

/* What the copies of plugreg in one process share: renamed libraries, and linked-in archives. */
#ifndef REGISTRY_PROCESS_OTHER_COPIES_H
#define REGISTRY_PROCESS_OTHER_COPIES_H

#include <plugreg/adapter.h>

#include <pthread.h>

struct guarded_commons {
    pthread_mutex_t lock;
    struct plugreg_commons commons;
};

/* One copy's part in a fork, in this order. Each runs on the forking thread. */
struct fork_steps {
    void (*wait_for_loader)(int64_t deadline);
    void (*hold_first_reads)(void);
    void (*lock)(int64_t deadline);
    void (*end_in_parent)(void);
    void (*end_in_child)(bool can_use_liburcu);
};

/*
 * Copies of different releases find this in each other's data, so its layout never changes. Among
 * those on one liburcu, the first leads: its fork handlers are the only ones, and serve them all.
 */
struct __attribute__((aligned(64))) copy_card {
    uint64_t mark;
    const struct copy_card *self;
    const void *liburcu; /* its global counter; NULL until this copy's constructor has run */

    struct guarded_commons *commons; /* of the first copy of all */
    pthread_rwlock_t *periods;       /* of the leader */
    const struct fork_steps *steps;
    struct copy_card *next; /* on the same liburcu */
};
#define COPY_CARD_MARK UINT64_C(0x3147455247554c50)

/* At load: meet each copy that is ready, and then join once. The join is true if this one leads. */
void other_copies_meet(struct copy_card *card);
bool other_copies_join(const struct fork_steps *steps);

/* This copy's card. From the leader's, `next` reaches all the others on its liburcu. */
const struct copy_card *other_copies_own_card(void);

/* Keeps grace periods and forks apart. A period holds it for writing, and a fork for reading. */
pthread_rwlock_t *other_copies_periods(void);

void other_copies_reset_after_fork(void);

#endif

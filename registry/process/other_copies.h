/* What the copies of plugreg in one process share: renamed libraries, and linked-in archives. */
#ifndef REGISTRY_PROCESS_OTHER_COPIES_H
#define REGISTRY_PROCESS_OTHER_COPIES_H

#include <plugreg/adapter.h>

#include <pthread.h>

struct guarded_commons {
    pthread_mutex_t lock;
    struct plugreg_commons commons;
};

/* Copies of different releases find this in each other's data, so its layout never changes. */
struct __attribute__((aligned(64))) copy_card {
    uint64_t mark;
    const struct copy_card *self;
    const void *liburcu; /* its global counter; NULL until this copy's constructor has run */

    pthread_rwlock_t *periods;       /* of the first copy on that liburcu */
    struct guarded_commons *commons; /* of the first copy of all */
};
#define COPY_CARD_MARK UINT64_C(0x3147455247554c50)

/* At load: for each copy that is ready, and then once for this one. */
void other_copies_meet(const struct copy_card *card);
void other_copies_open_to_later_ones(void);

/*
 * A grace period holds this alone, and forks hold it together. A fork takes each copy's writer lock
 * in turn, and a reader may want any of those. So all their periods must end before the first.
 */
pthread_rwlock_t *other_copies_periods(void);

/* The first copy's fork handler is the first to run in a child, and its locks are the shared ones.
 */
void other_copies_reset_after_fork(void);

#endif

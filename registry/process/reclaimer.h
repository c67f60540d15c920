/* Closes retired things that run foreign code, once no reader and no pin can reach them. */
#ifndef REGISTRY_PROCESS_RECLAIMER_H
#define REGISTRY_PROCESS_RECLAIMER_H

#include "atomics/pins.h"
#include "registry/process/writer_lock.h"

#include <urcu/list.h>

/* The libraries whose code a close may run: the registry's maker, its logger and the hook's. */
#define HOSTS_MAX 3
struct hosts {
    const void *address[HOSTS_MAX]; /* NULL where unused */
    uint64_t identity[HOSTS_MAX];   /* tells a library from a later one at the same address */
};

/* What a drain is about: one for each registry. */
struct reclaim_owner {
    /* Keeps the hosts open, through `handles`. False, holding nothing, if one is gone. */
    bool (*hold)(const struct hosts *hosts, void *handles[HOSTS_MAX]);
    void (*release)(void *handles[HOSTS_MAX]);
    bool gone; /* its host no longer expects calls */
};

/* Embedded in what is retired. Fill the first group before the first retirement. */
struct retired {
    struct reclaim_owner *owner;
    struct hosts hosts;
    const struct plugreg_pins_ *pins; /* or NULL */
    const char *name, *path;          /* for messages */
    /* Runs without the lock. It must not call the hosts unless `hosts_present`. */
    void (*close)(struct retired *retired, bool hosts_present);
    /* Frees it. In a forked child this may follow a close that never finished. */
    void (*forget_locked)(struct retired *retired);

    enum {
        RETIRED_NOT,
        RETIRED_WAITING,
        RETIRED_RESERVED, /* waiting, and only `thread` may close it */
        RETIRED_CLOSING,
    } state;
    struct cds_list_head link;
    uint64_t ticket, serial;
    pthread_t thread;
};

/*
 * Takes over something that was unpublished under this hold of the lock. One that no reader ever
 * saw needs no grace period. Cannot fail.
 */
void reclaimer_retire_locked(struct retired *retired, bool was_published);

/* Takes a retirement back, unless a thread has reserved it or is closing it. */
bool reclaimer_revive_locked(struct retired *retired);

/*
 * The next three release the lock while they wait, and return false if the deadline came first.
 * Once the process is exiting they return true at once, and nothing is closed.
 */

/* Closes on this thread what was retired under this hold of the lock; else leaves it retired. */
bool reclaimer_close_locked(struct retired *retired, int64_t deadline);
/* Waits for all that the owner retired so far, closing on this thread what it can. */
bool reclaimer_drain_locked(struct reclaim_owner *owner, int64_t deadline);
bool reclaimer_wait_for_room_locked(size_t limit, int64_t deadline);

/* Whether this thread is inside a close of one of the owner's. */
bool reclaimer_closing_here_locked(const struct reclaim_owner *owner);

/* What it waits for, as static text; *pins is the number held. */
const char *reclaimer_reason_locked(const struct retired *retired, unsigned long *pins);

/* Visits what the owner has retired, or with NULL what anyone has. */
void reclaimer_visit_locked(const struct reclaim_owner *owner,
                            void (*visit)(const struct retired *retired, void *user), void *user);

void reclaimer_grace_ended_locked(void);
void reclaimer_reset_after_fork_locked(void);

#endif

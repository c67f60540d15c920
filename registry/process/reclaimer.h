/*
 * The backlog of what is retired and will run foreign code when it is closed, and the thread that
 * closes it once no reader and no pin can reach it. Each registry has a backlog of its own.
 */
#ifndef REGISTRY_PROCESS_RECLAIMER_H
#define REGISTRY_PROCESS_RECLAIMER_H

#include "atomics/pins.h"
#include "registry/process/gate.h"

/* A destroy is in the gate of this struct. Meanwhile no other thread closes anything in it. */
struct backlog {
    struct cds_list_head retired; /* oldest first, until each is closed */
    struct cds_list_head link;    /* among the backlogs that are not empty */
    size_t count;
};

/* Embedded in what is retired. Whoever closes it, or waits to, is in the gate of this struct. */
struct retired {
    /* Fill these before the first retirement. */
    struct backlog *backlog;
    const void *owner;
    struct plugreg_pins_ *pins;
    const char *name, *path; /* for messages */
    void (*reclaim_unlocking)(struct retired *retired);

    struct cds_list_head link;
    uint64_t ticket; /* of the grace period that it waits for */
    uint64_t serial; /* tells a drain what came before it */
    int64_t poll_at;
    int pause_ms;
    unsigned closings_seen;
};

/*
 * Retires what has been unpublished in this hold of the lock. Something that was never published
 * needs no grace period.
 */
void backlog_add_locked(struct retired *retired, bool was_published, uint64_t serial);
void backlog_remove_locked(struct retired *retired);

/*
 * Before a write that may retire something of `owner`: waits up to PLUGREG_WAIT_MS for room, or
 * says what holds it. What other owners have pinned takes no room, so a pin holds up only its own.
 */
enum plugreg_status backlog_wait_for_room_locked(struct backlog *backlog, const void *owner,
                                                 char **why);

bool retired_is_unreachable_locked(const struct retired *retired);

/* Waits a moment for that, releasing the lock. False at the deadline, or if it cannot happen. */
bool retired_wait_locked(const struct retired *retired, int64_t deadline);

/* What it waits for, as static text; *pins is the number held. */
const char *retired_reason_locked(const struct retired *retired, unsigned long *pins);

/* Adds that to a message, for one or for all. */
void retired_describe_locked(const struct retired *retired, char **why);
void backlog_describe_locked(const struct backlog *backlog, char **why);

/* For a wait that ended early: PLUGREG_TIMEOUT, unless more time would not help `retired`. */
enum plugreg_status reclaimer_fail_locked(const struct retired *retired, unsigned timeout_ms,
                                          char **why);

/* Something may have become closable. */
void reclaimer_wake_locked(void);
void reclaimer_reset_after_fork_locked(void);

#endif

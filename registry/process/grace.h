/*
 * Grace periods on request, and memory that is freed after one. liburcu's wait has no timeout, so
 * it runs on a thread of its own. That thread never calls the loader or a hook: a drain in a
 * library's destructor gets its grace period even while the reclaimer waits for the loader's lock.
 */
#ifndef REGISTRY_PROCESS_GRACE_H
#define REGISTRY_PROCESS_GRACE_H

#include "registry/process/writer_lock.h"

#include <stddef.h>

/* Bytes of retired memory past which grace_memory_wait_for_room_locked waits. */
#define GRACE_MEMORY_MAX ((size_t)64 << 20)

/* A ticket that passes once every section that is open now has ended. Ticket 0 has passed. */
uint64_t grace_request_locked(void);
bool grace_passed_locked(uint64_t ticket);

/* Someone is waiting: do not pause to gather a batch. Also retries a thread that did not start. */
void grace_hurry_locked(void);

/* Why no ticket can pass at present, or NULL. */
const char *grace_obstacle_locked(void);

/* Embedded in what is retired. */
struct retired_memory {
    struct retired_memory *next;
    void (*release)(struct retired_memory *memory);
    uint64_t ticket;
    size_t size;
};

/*
 * Calls `release` after a grace period, with the lock held: it only frees. `size` counts towards
 * the limit. Cannot fail.
 */
void grace_retire_locked(struct retired_memory *memory, size_t size,
                         void (*release)(struct retired_memory *memory));

/* A release for a malloc block that starts with its struct retired_memory. */
void grace_free(struct retired_memory *memory);

/* Both release the lock while they wait, and return false if the deadline came first. */
bool grace_memory_wait_for_room_locked(int64_t deadline);
bool grace_memory_flush_locked(int64_t deadline);

/* For fork: starts no new period until resumed, and says whether the running one ended in time. */
bool grace_suspend_locked(int64_t deadline);
void grace_resume_locked(void);
void grace_reset_after_fork_locked(bool usable);
void grace_finish_fork_locked(void);
bool grace_abandoned_locked(void);

#endif

/*
 * Grace periods on request, and memory that is freed after one. A period has no timeout, so
 * it runs on a thread of its own. That thread never calls the loader or a hook: a drain in a
 * library's destructor gets its grace period even while the reclaimer waits for the loader's lock.
 */
#ifndef REGISTRY_PROCESS_GRACE_H
#define REGISTRY_PROCESS_GRACE_H

#include "atomics/retired_memory.h"
#include "registry/base/pool.h"
#include "registry/process/writer_lock.h"

#include <plugreg/status.h>

#include <stddef.h>

/* Bytes of retired memory past which a write waits. */
#define GRACE_MEMORY_MAX ((size_t)64 << 20)

/* A ticket that passes once every section that is open now has ended. Ticket 0 has passed. */
uint64_t grace_request_locked(void);
bool grace_passed_locked(uint64_t ticket);

/* Someone is waiting: do not pause to gather a batch. Also retries a thread that did not start. */
void grace_hurry_locked(void);

/* Why no ticket can pass at present, or NULL. */
const char *grace_obstacle_locked(void);

/*
 * Calls `release` after a grace period, with the lock held: it only frees. `size` counts towards
 * the limit. Cannot fail.
 */
void grace_retire_locked(struct retired_memory *memory, size_t size,
                         void (*release)(struct retired_memory *memory));

/* The same for a malloc block that starts with its record, and for a pool, which may be NULL. */
void grace_free_locked(struct retired_memory *block, size_t size);
void pool_retire_locked(struct pool *pool);

/* Before a write that retires memory: waits PLUGREG_WAIT_MS for room, or says what holds it. */
enum plugreg_status grace_wait_for_room(char **why);

/* Waits, releasing the lock, until what is retired is freed. False if the deadline came first. */
bool grace_memory_flush_locked(int64_t deadline);

/* In a new child, before and after the other resets. */
void grace_reset_after_fork_locked(void);
void grace_finish_fork_locked(void);

/* For a child in which liburcu's locks are held for ever. No ticket passes from then on. */
void grace_abandon_locked(void);
bool grace_abandoned_locked(void);

#endif

/*
 * The one lock that all writers in the process share. It guards every writer-side structure of the
 * core and the adapters, so there is no lock order to learn and a fork has one lock to take.
 *
 * It is a leaf. While holding it, never call the dynamic loader, a plugin, a hook or a log
 * callback, never read a file, and never open a read section (a thread's first takes liburcu's
 * locks, which a fork takes before this one).
 *
 * A function named *_locked needs the lock held, and releases it only to wait, if it says so. One
 * named *_unlocking needs it held too, but releases it to run foreign code or make system calls.
 */
#ifndef REGISTRY_PROCESS_WRITER_LOCK_H
#define REGISTRY_PROCESS_WRITER_LOCK_H

#include "registry/base/clock.h"

#include <pthread.h>
#include <stdbool.h>

void writer_lock(void);
void writer_unlock(void);

/* Releases the lock until a wake or the deadline. False once the deadline has passed. */
bool writer_wait_locked(int64_t deadline);
/* Wakes all who wait in writer_wait_locked; each checks its own condition again. */
void writer_wake_locked(void);

/* The same on a condition of one's own, for threads that most wakes do not concern. */
void writer_condition_init(pthread_cond_t *condition);
bool writer_wait_on_locked(pthread_cond_t *condition, int64_t deadline);

void writer_reset_after_fork_locked(void);

#endif

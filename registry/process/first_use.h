/*
 * Lets one thread do a lazy load while the others wait. Unlike pthread_once it cannot deadlock: a
 * waiter may hold the loader's lock, which the first thread needs, so after a bounded time the
 * waiter does the work too, and the first to commit wins.
 */
#ifndef REGISTRY_PROCESS_FIRST_USE_H
#define REGISTRY_PROCESS_FIRST_USE_H

#include "registry/process/writer_lock.h"

/* How long to wait for a thread that is loading, and for one that is inside a host's hook. */
#define FIRST_USE_WAIT_MS 1000
#define FIRST_USE_HOOK_WAIT_MS 10000

/* On the stack of a thread that does the work. */
struct first_use_turn {
    struct first_use_turn *next;
    const void *object;
    pthread_t thread;
    unsigned hooks;
};

/*
 * Waits until no other thread has a turn on `object`, or `done_locked` says that there is nothing
 * left to do, or the time is up; then takes a turn. The caller checks again whether there is work.
 * False, with no turn taken, if this thread has one on the object already. `done_locked` may be
 * NULL.
 */
bool first_use_begin_locked(struct first_use_turn *turn, const void *object,
                            bool (*done_locked)(const void *object));
void first_use_end_locked(struct first_use_turn *turn);

/* Bracket a hook that may rightly take long, and should not run twice. Both take the lock. */
void first_use_hook_begin(void);
void first_use_hook_end(void);

#endif

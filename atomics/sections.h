/* The out-of-line half of read sections, and liburcu's fork handlers. */
#ifndef ATOMICS_SECTIONS_H
#define ATOMICS_SECTIONS_H

#include <stdbool.h>

/* Whether this thread is inside a read section. Does not register the thread. */
bool sections_inside(void);

/* Whether liburcu's counters behave as our inline code assumes. */
bool sections_know_counters(void);

/* Tells ThreadSanitizer that the sections which have ended happened before this. */
void sections_acquire_ends(void);

/* An address inside the liburcu that we are bound to. */
const void *sections_liburcu_address(void);

/*
 * The turnstile keeps our threads out of liburcu's locks during a fork, where the fork must leave
 * those free. A thread's first section passes it, and so does each look of a grace period. Only one
 * thread at a time may close it.
 */
void sections_pass_turnstile(void);
void sections_close_turnstile(void);
void sections_open_turnstile(void);
/* At load: takes that of another copy on the same liburcu, if any. Returns the one in use. */
unsigned *sections_share_turnstile(unsigned *shared);

/* The address of liburcu's before-fork handler, by which to tell who else has installed it. */
const void *sections_liburcu_handler(void);
/* Takes them through liburcu's fork handlers, and so waits as long as it takes. */
void sections_run_with_liburcus_locks(void (*work)(void));

/* In a new child that has those locks. It drops them. */
void sections_forget_other_threads(void);

/*
 * For a child that was forked at a moment when liburcu's locks may be held for ever. Its new
 * threads no longer register with liburcu, so it must never reclaim anything.
 */
void sections_abandon(void);

#endif

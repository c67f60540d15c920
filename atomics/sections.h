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

/* Bracket a fork. Meanwhile a thread's first section waits, and so does sections_lock_liburcu. */
void sections_hold_first_reads(void);
void sections_allow_first_reads(bool in_child);

/* The address of liburcu's before-fork handler, by which to tell who else has installed it. */
const void *sections_liburcu_handler(void);
/* Call liburcu's fork handlers. In a child, the unlock also forgets the other threads. */
void sections_lock_liburcu(void);
void sections_unlock_liburcu(bool in_child);

/*
 * For a child that was forked at a moment when liburcu's locks may be held for ever. Its new
 * threads no longer register with liburcu, so it must never reclaim anything.
 */
void sections_abandon(void);

#endif

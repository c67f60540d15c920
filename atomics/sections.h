/* The out-of-line half of read sections, and the only code that touches liburcu's state. */
#ifndef ATOMICS_SECTIONS_H
#define ATOMICS_SECTIONS_H

#include <stdbool.h>

/* Whether this thread is inside a read section. Does not register the thread. */
bool sections_inside(void);

/* Waits for all sections that are open now. False, at once, if membarrier has been taken away. */
bool sections_synchronize(void);

/* An address inside the liburcu that we are bound to. */
const void *sections_liburcu_address(void);

/* For a fork. A thread's first read takes a lock of liburcu's that its fork handlers miss. */
void sections_hold_first_reads(void);
void sections_allow_first_reads(bool in_child);

/* liburcu's fork handlers. In a child, the unlock also forgets the other threads. */
const void *sections_liburcu_handler(void);
void sections_lock_liburcu(void);
void sections_unlock_liburcu(bool in_child);

/* For a child forked at a moment when liburcu's locks may be held for ever. */
void sections_abandon(void);

#endif

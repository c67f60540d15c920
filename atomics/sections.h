/* The out-of-line half of read sections, and the only code that touches liburcu's state. */
#ifndef ATOMICS_SECTIONS_H
#define ATOMICS_SECTIONS_H

#include <stdbool.h>

/* Whether this thread is inside a read section. Does not register the thread. */
bool sections_inside(void);

/* Waits for all sections that are open now. False, at once, if membarrier has been taken away. */
bool sections_synchronize(void);

/* liburcu's fork handlers. */
void sections_before_fork(void);
void sections_after_fork(bool in_child);

/* For a child forked without those handlers, where liburcu's locks may be held for ever. */
void sections_abandon(void);

#endif

/* Grace periods over liburcu's readers. They hold its locks only for a look, never for a wait. */
#ifndef ATOMICS_PERIODS_H
#define ATOMICS_PERIODS_H

#include <stdbool.h>
#include <urcu/list.h>

/*
 * Waits for all sections that are open now. False if membarrier has been taken away. `readers` is
 * the head of liburcu's list; with NULL, liburcu does the waiting, and holds a lock all the while.
 */
bool periods_wait(const struct cds_list_head *readers);

/* This thread's link in that list, or NULL if liburcu's records are not as its header says. */
const struct cds_list_head *periods_own_link(void);

/* Changes once in each grace period, whoever runs it. */
bool periods_phase(void);

#endif

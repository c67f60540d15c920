/* The steps of a grace period over liburcu's readers. registry/process/period.c runs them. */
#ifndef ATOMICS_PERIODS_H
#define ATOMICS_PERIODS_H

#include <stdbool.h>
#include <urcu/list.h>

/* After seeing the phase flip this often, a period needs no looks of its own. */
#define PERIODS_ENOUGH_TURNS 3

/* The fences around a period. False if membarrier has been taken away. */
bool periods_begin(void);
bool periods_end(void);

/*
 * With liburcu's locks: whether no section is in the phase that is not current. If so, it turns to
 * that phase on request. `readers` is the head of liburcu's list.
 */
bool periods_look(const struct cds_list_head *readers, bool then_turn);

/* Flips once in each grace period, whoever runs it. */
bool periods_phase(void);

/* Instead of the looks: liburcu's own wait, which holds a lock all the while. */
void periods_leave_to_liburcu(void);

#endif

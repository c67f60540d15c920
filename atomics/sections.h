/* The out-of-line half of read sections, and liburcu's fork handlers. */
#ifndef ATOMICS_SECTIONS_H
#define ATOMICS_SECTIONS_H

#include <setjmp.h>
#include <stdbool.h>

/* Whether this thread is inside a read section. Does not register the thread. */
bool sections_inside(void);

/* Whether this thread is registered. */
bool sections_have_record(void);

/* Whether liburcu's counters behave as our inline code assumes. */
bool sections_know_counters(void);

/* Tells ThreadSanitizer that the sections which have ended happened before this. */
void sections_acquire_ends(void);

/* An address inside the liburcu that we are bound to. */
const void *sections_liburcu_address(void);

/*
 * Between these, a first read in the child waits until it is known whether liburcu can be mended.
 * If not, its locks may stay held for ever. A first read in the parent does not wait.
 */
void sections_begin_fork(void);
void sections_end_fork(void);

/* Takes liburcu's locks through its fork handlers, and so waits as long as it takes. */
void sections_run_with_liburcus_locks(void (*work)(void));

/* Makes liburcu begin one of these calls. A hook must jump out before it has had any effect. */
enum liburcu_call {
    LIBURCU_FIRST_READ,
    LIBURCU_BEFORE_FORK
};
void sections_feign(enum liburcu_call call, jmp_buf way_out);

/* In a new child that has liburcu's locks. It drops them. */
void sections_forget_other_threads(void);

/*
 * For a child that was forked at a moment when liburcu's locks may be held for ever. Its new
 * threads no longer register with liburcu, so it must never reclaim anything.
 */
void sections_abandon(void);

#endif

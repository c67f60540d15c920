/* Ways for a test to put its threads in a known order, without guessing how long a step takes. */
#ifndef TESTS_SUPPORT_RENDEZVOUS_H
#define TESTS_SUPPORT_RENDEZVOUS_H

#include "tests/support/support.h"

/* Events are a fixture's own numbers for its hooks, constructors and callbacks. */
#define EVENTS_MAX 16
void raise_event(unsigned event);
/* Runs `handler`, or nothing, each time; or only the next time. */
void on(unsigned event, void (*handler)(void));
void once_on(unsigned event, void (*handler)(void));
unsigned raised(unsigned event);

/* Threads with small stacks, which each run `body` once, or over and over until they are joined. */
struct crew;
struct crew *crew_start(size_t count, void (*body)(void));
struct crew *crew_repeat(size_t count, void (*body)(void));
void crew_join(struct crew *crew);

/* For a body that has to wait: returns once all are blocked, and fails if any has finished. */
struct crew *crew_start_waiting(size_t count, void (*body)(void));
void assert_still_waiting(const struct crew *crew);

/* One thread can stand still in stall() until resume(); a handler or a section's body, say. */
void stall(void);
void await_stall(void);
void resume(void);

/* A thread that runs `cause`. Returns once some thread has stalled in the next `event`. */
struct crew *stall_in(unsigned event, void (*cause)(void));

/* A thread that resumes once all others are blocked, for a caller that is itself about to wait. */
struct crew *resume_when_all_wait(void);

/* Keeps the stall until the waiters have been waiting for longer than that, and joins them. */
void outlast_and_resume(struct crew *waiters, unsigned limit_ms);

/* Returns once no grace period is pending, and the reclaimer has done all that it can. */
void await_reclaimer_at_rest(void);

#endif

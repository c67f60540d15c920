/*
 * Takes liburcu through a fork, beside a host that uses it too. Its fork handlers lock two plain
 * mutexes, so a second call of them hangs; and without any, a child waits for readers that it does
 * not have.
 */
#ifndef REGISTRY_PROCESS_LIBURCU_FORK_H
#define REGISTRY_PROCESS_LIBURCU_FORK_H

#include <stdbool.h>
#include <stdint.h>

/* At load. Among the copies of plugreg on one liburcu, only the first has a duty here. */
enum liburcu_duty {
    LIBURCU_DUTY_NONE,
    LIBURCU_DUTY_LEAVE, /* a handler that runs after ours may want the locks */
    LIBURCU_DUTY_HOLD
};
void liburcu_fork_set_up(enum liburcu_duty given);

/* The two steps before a fork, both without the writer lock. */
void liburcu_fork_begin(void);
void liburcu_fork_lock(int64_t queued_at);

void liburcu_fork_end_in_parent(void);
/* Whether the child can use liburcu. */
bool liburcu_fork_end_in_child(void);

#endif

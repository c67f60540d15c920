/*
 * Takes liburcu through a fork without holding its locks. Holding them would hang a host that calls
 * liburcu's own fork handlers, or whose handler waits for a reader to exit. So the child takes over
 * what the parent's threads held, and mends what they left.
 */
#ifndef REGISTRY_PROCESS_LIBURCU_FORK_H
#define REGISTRY_PROCESS_LIBURCU_FORK_H

#include <stdbool.h>

/* The two steps before a fork. */
void liburcu_fork_begin(void);
void liburcu_fork_prepare_locked(void);

/* Whether the child can use liburcu. */
bool liburcu_fork_end_in_child_locked(void);

#endif

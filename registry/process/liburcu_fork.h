/*
 * Takes liburcu through a fork without holding its locks. Holding them would hang a host that calls
 * liburcu's own fork handlers, or whose handler waits for a reader to exit. So the child frees what
 * the parent's threads held, and mends what they left, before any of its own threads uses liburcu.
 */
#ifndef REGISTRY_PROCESS_LIBURCU_FORK_H
#define REGISTRY_PROCESS_LIBURCU_FORK_H

#include "registry/process/liburcu_hooks.h"

#include <stdbool.h>

/* At load, in the first copy of plugreg on this liburcu. */
void liburcu_fork_set_up(struct liburcu_imports imports);

/* The two steps before a fork. */
void liburcu_fork_begin(void);
void liburcu_fork_prepare_locked(void);

void liburcu_fork_end_in_parent_locked(void);

/* Whether the child can use liburcu. */
bool liburcu_fork_end_in_child_locked(void);

#endif

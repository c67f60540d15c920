/*
 * The gate: the only way to do something once, or one at a time. Any address names a gate, and it
 * needs no memory but its visitors' stacks. Threads enter in order of arrival, and wait as long as
 * it takes, since real inits take minutes and processes get stopped. A wait that cannot end fails:
 *
 *   - at once, if the thread ahead waits for this one, through any chain of gates;
 *   - after PLUGREG_HOOK_WAIT_MS, if this thread holds the dynamic loader's lock, which the thread
 *     ahead may need.
 *
 * A forked child keeps only the visits of the thread that forked.
 */
#ifndef REGISTRY_PROCESS_GATE_H
#define REGISTRY_PROCESS_GATE_H

#include "registry/process/writer_lock.h"

#include <plugreg/adapter.h>

#include <urcu/list.h>

/* One thread at one gate. It stays on that thread's stack until it has left. */
struct visit {
    struct cds_list_head link;
    const void *object;
    struct visitor *visitor;
    pthread_cond_t *wake; /* NULL once it is inside */
};

/*
 * Enters, or fails without entering. It releases the lock while it waits. `rules` is of enum
 * plugreg_gate_rule, and `what` names the work behind the gate in the message of a failure.
 */
enum plugreg_status gate_enter_locked(struct visit *visit, const void *object, unsigned rules,
                                      const char *what, char **why);
enum plugreg_status gate_enter(struct visit *visit, const void *object, unsigned rules,
                               const char *what, char **why);

/* Enters at once: a gate that is known to be free, or one for calls that may overlap. */
void gate_join_locked(struct visit *visit, const void *object);

void gate_leave_locked(struct visit *visit);
void gate_leave(struct visit *visit);

/* Enters and leaves, so as to wait for those that came before. */
enum plugreg_status gate_pass_locked(const void *object, unsigned rules, const char *what,
                                     char **why);

/* Whether a thread other than this one is inside; and whether any is. */
bool gate_has_other_locked(const void *object);
bool gate_is_taken_locked(const void *object);

void gate_before_fork_locked(void);
void gate_reset_after_fork_locked(void);

#endif

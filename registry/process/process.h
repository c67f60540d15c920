/* What fork and exit must wait for, and what the rest of the library must know of them. */
#ifndef REGISTRY_PROCESS_PROCESS_H
#define REGISTRY_PROCESS_PROCESS_H

#include <stdbool.h>

/*
 * Bracket each call into the dynamic loader, without the lock held; they nest. A fork waits for
 * these, since glibc does not reset all of the loader's state in the child.
 */
void process_loader_enter(void);
void process_loader_leave(void);
/* False in a child that was forked while another thread was still inside such a call. */
bool process_loader_usable(void);

/* Whether this thread holds the loader's lock. It neither blocks nor calls the loader. */
bool loader_lock_is_own(void);

/* At load, once the other copies of plugreg have been met. */
void process_join_forks(void);

/*
 * `reset_locked` runs in each forked child. It must not touch the stacks of the parent's other
 * threads: a host's handler may have started a thread on one. Add the hook from a constructor.
 */
struct fork_hook {
    void (*reset_locked)(void);
    struct fork_hook *next;
};
void process_on_fork(struct fork_hook *hook);

/* Bracket work that must not overlap the plugins' own destructors; exit waits briefly for it. */
void process_work_begin_locked(void);
void process_work_end_locked(void);
bool process_exiting_locked(void);

/*
 * Moves our exit hook ahead of all that were registered so far, a new plugin's destructors among
 * them. Call it without the lock, after each load and retirement.
 */
void process_renew_exit_hook(void);

void process_reset_work_after_fork_locked(void);

#endif

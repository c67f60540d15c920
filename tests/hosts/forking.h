/* What the scenarios that fork share. */
#ifndef TESTS_HOSTS_FORKING_H
#define TESTS_HOSTS_FORKING_H

#include "tests/hosts/host.h"

/*
 * Under ThreadSanitizer or qemu, the child of a multi-threaded process may start no thread, which a
 * write does. The first says so once and gives false; the second skips the scenario.
 */
bool children_may_write(void);
void need_children_to_write(void);

/* Reads, writes and drains. Leaving by _exit, it is not asked for the other threads' memory. */
void be_a_whole_child(void);
void be_a_child_that_never_reclaims(void);
void leave_at_once(void);

/*
 * Runs `body`, which must _exit, in a child. With `needs_a_quick_fork` it forks again if the
 * machine was so busy that the fork ran out of patience.
 */
void fork_and_retry(void (*body)(void), bool needs_a_quick_fork);
#define fork_a_whole_child() fork_and_retry(be_a_whole_child, true)

#define install_urcu_handlers() function_of(URCU_WITH_HANDLERS, "install_handlers")()
void stall_in_the_hosts_section(void);
/* A reader must be stalled already. */
#define start_a_stuck_period_of_the_hosts() \
    crew_start_waiting(1, function_of(URCU_ALONE, "use_liburcu"))

/* Runs the transport on another thread. plugreg has then never had liburcu's locks. */
void run_during_a_grace_period_of_the_hosts(void);

/* For a child's handler, as of a library that keeps a pool of threads. */
void start_an_idle_thread(void);

/* Later children start in a new one, where the first has the id 1. Skips if that is denied. */
void make_a_pid_namespace(void);

/* The first installs a child's handler, and the second undoes what that did. */
void hide_proc_in_children(void);
void show_proc(void);

/* For a thread beside one that has swapped inside a section. A grace period then waits for that. */
void find_the_section_open(void);

/* Each forks while a grace period waits for a section, and requires a whole child and parent. */
void fork_inside_a_section(void);
void fork_behind_a_stuck_reader(void);

/* Runs `child` as fork_and_retry does, and requires a whole parent. */
void fork_while_the_hosts_grace_period_is_stuck(action *child);

#endif

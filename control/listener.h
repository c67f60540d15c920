/* The socket, and the thread that takes its connections. */
#ifndef CONTROL_LISTENER_H
#define CONTROL_LISTENER_H

#include <plugreg/status.h>

#include <stdbool.h>

/* Call these two on a host's thread, one at a time, without the lock. Both may be repeated. */
enum plugreg_status listener_start(char **why);
void listener_stop(void);

/* What PLUGREG_CONTROL_DIR was at the start, or "". NULL while it is stopped. */
const char *listener_root_locked(void);

/* With `goes_on`, a child of a started one gets a socket of its own. Returns whether it will. */
bool listener_reset_after_fork_locked(bool goes_on);

/*
 * Starts that child's thread. It must come after every copy of plugreg has been reset: glibc gives
 * it the stack of one of the parent's threads, where another copy may still have records.
 */
void listener_resume_in_child(void);

#endif

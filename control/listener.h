/* The socket, and the thread that takes its connections. */
#ifndef CONTROL_LISTENER_H
#define CONTROL_LISTENER_H

#include <plugreg/status.h>

/* Call these two on a host's thread, one at a time, without the lock. Both may be repeated. */
enum plugreg_status listener_start(char **why);
void listener_stop(void);

void listener_reset_after_fork_locked(void);

#endif

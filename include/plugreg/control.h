/**
 * @file
 * Opening a running process to its owner's plugreg command.
 *
 * The command can then show and change the process, with ps, show, set, swap and rollback; see
 * plugreg(1). PLUGREG_CONTROL=1 in the environment opens it with no call, for as long as it has a
 * registry.
 */
#ifndef PLUGREG_CONTROL_H
#define PLUGREG_CONTROL_H

#include <plugreg/status.h>

PLUGREG_BEGIN_DECLS

/** The largest request on the control socket, in bytes. */
#define PLUGREG_CONTROL_REQUEST_MAX 65536

/** How long a client may be silent before it is dropped, with all that it has prepared. */
#define PLUGREG_CONTROL_SILENCE_MS 5000

/**
 * Opens this process to its owner's plugreg command.
 *
 * It starts a thread that answers on a local socket, for all registries, present and future. Hooks
 * and listeners may then run on that thread. Each success needs its own plugreg_control_close(3). A
 * forked child is closed until it calls this itself, unless PLUGREG_CONTROL_FORKS=1 was set.
 *
 * @return PLUGREG_REFUSED in a setuid or setgid process. PLUGREG_SYSTEM if the socket's folder is
 * not safe, or cannot be used.
 * @threads Any thread. Waits for another thread's open or close.
 */
PLUGREG_API enum plugreg_status plugreg_control_open(char **why);

/**
 * Ends one plugreg_control_open.
 *
 * The last close removes the socket and drops the clients, unless PLUGREG_CONTROL keeps the process
 * open. After it has succeeded, none of their requests is running on another thread, and nothing of
 * theirs is prepared.
 *
 * @return PLUGREG_INVALID if there is no open to end. PLUGREG_TIMEOUT if a request is still
 * running; the socket is gone all the same.
 * @threads Any thread. Waits up to PLUGREG_HOOK_WAIT_MS for a running request.
 */
PLUGREG_API enum plugreg_status plugreg_control_close(char **why);

PLUGREG_END_DECLS

#endif

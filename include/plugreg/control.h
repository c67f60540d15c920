/*
 * Opens a process to its owner's plugreg command: ps, show, set, swap and rollback. So does
 * PLUGREG_CONTROL=1 in the environment, with no call, for as long as the process has a registry.
 */
#ifndef PLUGREG_CONTROL_H
#define PLUGREG_CONTROL_H

#include <plugreg/status.h>

PLUGREG_BEGIN_DECLS

/* The largest request, in bytes. */
#define PLUGREG_CONTROL_REQUEST_MAX 65536
/* How long a client may be silent before it is dropped, with all that it has prepared. */
#define PLUGREG_CONTROL_SILENCE_MS 5000

/*
 * Starts a thread that answers on a local socket, for all registries, present and future. Hooks and
 * listeners may then run on that thread. Any thread may call this, and each success needs its own
 * close. PLUGREG_REFUSED in a setuid or setgid process; PLUGREG_SYSTEM if the socket's folder is
 * not safe, or cannot be used. A forked child is closed until it calls this itself.
 */
PLUGREG_API enum plugreg_status plugreg_control_open(char **why);

/*
 * Ends one open; PLUGREG_INVALID if there is none. The last removes the socket, unless
 * PLUGREG_CONTROL keeps it, and drops the clients. After PLUGREG_OK none of their requests is
 * running on another thread, and nothing of theirs is prepared. It waits up to PLUGREG_HOOK_WAIT_MS
 * for that; after a failure the socket is gone all the same.
 */
PLUGREG_API enum plugreg_status plugreg_control_close(char **why);

PLUGREG_END_DECLS

#endif

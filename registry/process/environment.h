/*
 * The only way to the environment. A host may be inside setenv at any time, and cannot know when
 * plugreg's own threads run. So those never read it: they use a snapshot from a host's thread.
 */
#ifndef REGISTRY_PROCESS_ENVIRONMENT_H
#define REGISTRY_PROCESS_ENVIRONMENT_H

#include <stdbool.h>

/*
 * Replaces secure_getenv: the real environment on a host's thread, the snapshot on ours, and NULL
 * in a setuid process. It takes no lock. Copy the result before the call that asked returns.
 */
const char *process_getenv(const char *name);

/* The same for `environ`. It may be NULL. */
char *const *process_environ(void);

/*
 * Brings the snapshot up to date. Call it without the lock, where a host's call may read the
 * environment anyway. It compares only addresses, so it is cheap, and misses a string that was
 * given to putenv and then changed in place. On our own threads it does nothing.
 */
void environment_note(void);

/* The same without that shortcut. False if memory ran out, and the old snapshot stays. */
bool environment_note_fully(void);

/*
 * For a call that is repeated, and has just read `value` from the variable `name`. It skips even
 * the comparison if the snapshot is known to have that value.
 */
void environment_note_variable(const char *name, const char *value);

/* For a worker. The first makes this thread use the newest snapshot; the second lets it go. */
void environment_borrow_locked(void);
void environment_return_locked(void);

#endif

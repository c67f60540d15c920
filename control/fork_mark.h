/*
 * A forked child has its parent's registries, but no thread to answer with. It leaves a mark in the
 * sockets' folder, so that the command can say which processes a change has not reached.
 */
#ifndef CONTROL_FORK_MARK_H
#define CONTROL_FORK_MARK_H

/*
 * In a new child. `root` is that of the parent's socket, or NULL if it had none: a child of a
 * marked process is then marked in the same folder. After a failure there is no mark.
 */
void fork_mark_renew_locked(const char *root);
void fork_mark_remove_locked(void);

#endif

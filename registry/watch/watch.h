/* Tells when a complete new file appears at a path: written, renamed in, or linked to anew. */
#ifndef REGISTRY_WATCH_WATCH_H
#define REGISTRY_WATCH_WATCH_H

#include "registry/process/registry_state.h"

struct watch;

/*
 * Calls `changed` on the watcher's thread, without the lock, with the registry retained and its
 * hosts held. `path` need not exist yet; every symbolic link on the way to it is watched
 * too. Call this without the lock.
 */
enum plugreg_status watch_start(struct plugreg *registry, const char *path,
                                void (*changed)(void *user), void *user, struct watch **result,
                                char **why);

/* Does not wait: one call may still be under way, so `user` must live as long as the registry. */
void watch_stop_locked(struct watch *watch);

/* False in a forked child, where the watch must be stopped and started anew. */
bool watch_is_running_locked(const struct watch *watch);

/* For plugreg_destroy, after the stops: waits for a call that is under way on another thread. */
void watch_settle_locked(const struct plugreg *registry, int64_t deadline);

#endif

/*
 * Tells when the content at a path is new and complete. The file's state and content decide that;
 * an inotify event or a slow timer only says when to look.
 */
#ifndef REGISTRY_WATCH_WATCH_H
#define REGISTRY_WATCH_WATCH_H

#include "registry/process/registry_state.h"
#include "registry/watch/digest.h"

struct watch;

struct watch_news {
    const struct watch *watch;
    struct digest content;      /* with an error if the file is gone or unreadable */
    bool is_open;               /* its writer has long been idle, but has not closed it */
    enum plugreg_status failed; /* what the last call returned, if this is a retry */
};

/*
 * Runs on a watcher's thread, without the lock, with the registry retained and its hosts held. A
 * registry's calls come one at a time. After a failure that may pass, the same news comes again.
 */
typedef enum plugreg_status watch_callback(void *user, const struct watch_news *news);

/*
 * The first news is of whatever is at the path, since it may have changed before the watch began.
 * `path` need not exist yet. Call this without the lock.
 */
enum plugreg_status watch_start(struct plugreg *registry, const char *path, watch_callback *tell,
                                void *user, struct watch **result, char **why);

/* For when something else was loaded meanwhile: the next look tells even of the same content. */
void watch_forget_locked(struct watch *watch);

/* Does not wait: one call may still be under way, so `user` must live as long as the registry. */
void watch_stop_locked(struct watch *watch);

/* False in a forked child, where the watch must be stopped and started anew. */
bool watch_is_running_locked(const struct watch *watch);

/* For plugreg_destroy, after the stops: waits for a call that is under way on another thread. */
void watch_settle_locked(const struct plugreg *registry, int64_t deadline);

#endif

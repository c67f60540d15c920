/* The process's one inotify instance, and the watches that share it. */
#ifndef REGISTRY_WATCH_NOTIFY_H
#define REGISTRY_WATCH_NOTIFY_H

#include "registry/watch/route.h"
#include "registry/watch/watch.h"

#include <sys/stat.h>

/* How long a file must be left alone before it counts as complete. */
#define SETTLE_MS 20

struct watch {
    struct plugreg *registry;
    struct plugreg_hosts hosts;
    void (*changed)(void *user);
    void *user;
    char *path;

    /* The watcher's own. */
    struct stat reported, seen;

    /* Under the writer lock. */
    struct cds_list_head link; /* empty when stopped, and in a forked child */
    struct hop *route;
    int64_t due;  /* when to look at the file; 0 for never */
    bool created; /* and not written to yet */
    bool writing; /* modified, and not closed yet */
    bool written; /* modified and closed since the last report */
    bool stopped;
};

extern struct cds_list_head notify_watches;

/* Both return 0 or an errno value. */
int notify_open_locked(void);
/* Watches `route`, which it takes over, in place of the old one. NULL watches nothing. */
int notify_set_route_locked(struct watch *watch, struct hop *route);

void notify_close_locked(void);
bool notify_is_open_locked(void);

/* Waits, without the lock, for events, an interrupt or the deadline (0 for none); notes events. */
void notify_wait_unlocking(int64_t deadline);
void notify_interrupt_locked(void);

#endif

/* The process's one inotify instance. It only makes a look come sooner, so all of it may fail. */
#ifndef REGISTRY_WATCH_NOTIFY_H
#define REGISTRY_WATCH_NOTIFY_H

#include "registry/process/worker.h"
#include "registry/watch/look.h"

/* Every running watch in the process. Under the writer lock. */
extern struct cds_list_head notify_watches;

/* Finds the watch's route anew, and listens along it. Returns 0 or an errno. */
int notify_follow_unlocking(struct watch *watch);
/* Takes over a route that is no longer a watch's, and stops listening along it. */
void notify_leave_locked(struct hop *route);

/* Only while there is no watch, and no thread waits for events. */
void notify_close_locked(void);
bool notify_is_open_locked(void);

/* For the worker's step: waits for events, an interrupt or the deadline, and notes the events. */
void notify_wait_unlocking(struct worker *worker, int64_t deadline);
void notify_interrupt_locked(struct worker *worker);

void notify_reset_after_fork_locked(void);

#endif

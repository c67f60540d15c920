/*
 * Starts and stops watches, and runs the thread that looks at each when it is due.
 *
 * One thread at a time reads a registry's files and calls back: it is in the gate named by the
 * address of registry->serial. During the call itself it is also in that of registry->hosts, which
 * is what a destroy waits for.
 */
#include "atomics/at_load.h"
#include "registry/base/path.h"
#include "registry/loading/hosts.h"
#include "registry/process/process.h"
#include "registry/watch/notify.h"

#include <errno.h>
#include <stdlib.h>

static bool step_unlocking(void);

/* Under the writer lock. */
static struct worker worker = {.name = "plugreg-watch", .step_unlocking = step_unlocking};

bool watch_is_running_locked(const struct watch *watch)
{
    return watch->link.next != &watch->link;
}

static void free_locked(struct watch *watch)
{
    notify_leave_locked(watch->route);
    free(watch->path);
    free(watch);
}

/* If a thread is at work on the watch, that one frees it. */
void watch_stop_locked(struct watch *watch)
{
    cds_list_del_init(&watch->link);
    watch->is_stopped = true;
    if (cds_list_empty(&notify_watches))
        notify_interrupt_locked(&worker);
    if (!gate_is_taken_locked(watch))
        free_locked(watch);
}

/*
 * Holding the hosts may wait for one that is in its destructor, and that stops the watch. So the
 * watch is tested again afterwards.
 */
static enum plugreg_status tell_unlocking(struct watch *watch)
{
    enum plugreg_status status = PLUGREG_OK;
    struct plugreg *registry = watch->registry;
    struct watch_news news = watch->told;
    struct holds holds;
    if (!watch_is_running_locked(watch) || process_exiting_locked())
        return status;
    if (hosts_hold_unlocking(&holds, &watch->hosts, NULL) && watch_is_running_locked(watch) &&
        !process_exiting_locked()) {
        struct visit call;
        registry_retain_locked(registry);
        gate_join_locked(&call, &registry->hosts);
        process_work_begin_locked();
        writer_unlock();
        status = watch->tell(watch->user, &news);
        writer_lock();
        process_work_end_locked();
        gate_leave_locked(&call);
        registry_release_locked(registry);
        writer_wake_locked();
    }
    hosts_release_unlocking(&holds);
    return status;
}

/* The watch that is due first, of those whose registry and file no other thread is at work on. */
static struct watch *next_due_locked(void)
{
    struct watch *watch, *first = NULL;
    cds_list_for_each_entry (watch, &notify_watches, link)
        if ((!first || watch->due < first->due) && !gate_is_taken_locked(watch) &&
            !gate_is_taken_locked(&watch->registry->serial))
            first = watch;
    return first;
}

/* A hook or a listener may take long, so another thread serves the other registries meanwhile. */
static void read_aside_unlocking(struct watch *watch)
{
    struct visit turn;
    gate_join_locked(&turn, &watch->registry->serial);
    worker_step_aside_locked(&worker);
    if (next_due_locked())
        worker_start_locked(&worker);
    look_read_unlocking(watch, tell_unlocking);
    gate_leave_locked(&turn);
    if (worker.running)
        notify_interrupt_locked(&worker);
    worker_step_back_locked(&worker);
}

static bool step_unlocking(void)
{
    if (cds_list_empty(&notify_watches) || process_exiting_locked()) {
        if (cds_list_empty(&notify_watches))
            notify_close_locked();
        writer_wake_locked();
        return false;
    }
    struct watch *watch = next_due_locked();
    notify_wait_unlocking(&worker, watch ? watch->due : INT64_MAX);
    watch = next_due_locked();
    if (!watch || watch->due > clock_now())
        return true;
    struct visit visit;
    gate_join_locked(&visit, watch);
    if (look_unlocking(watch) && !watch->is_stopped)
        read_aside_unlocking(watch);
    gate_leave_locked(&visit);
    if (watch->is_stopped)
        free_locked(watch);
    return true;
}

/* Events are heard from here on, so a change that follows the start is served at once. */
static int listen_unlocking(struct watch *watch)
{
    struct visit visit;
    gate_join_locked(&visit, watch);
    int error = notify_follow_unlocking(watch);
    gate_leave_locked(&visit);
    /*
     * The worker may have stepped aside while this watch was in its gate. Then it saw no watch that
     * needed another thread, and started none.
     */
    notify_interrupt_locked(&worker);
    worker_start_locked(&worker);
    return error;
}

enum plugreg_status watch_start(struct plugreg *registry, const char *path, watch_callback *tell,
                                void *user, struct watch **result, char **why)
{
    struct watch *watch = malloc(sizeof *watch);
    char *absolute = watch ? path_absolute(path) : NULL;
    if (!absolute) {
        free(watch);
        return fail_no_memory(why);
    }
    *watch = (struct watch){.registry = registry,
                            .hosts = registry->hosts,
                            .tell = tell,
                            .user = user,
                            .path = absolute};
    look_begin(watch);

    writer_lock();
    cds_list_add_tail(&watch->link, &notify_watches);
    int error = worker_start_locked(&worker), inotify_error = error ? 0 : listen_unlocking(watch);
    if (error)
        watch_stop_locked(watch);
    writer_unlock();
    if (error)
        return plugreg_fail(why, PLUGREG_SYSTEM, "%s cannot be watched: no thread was started: %s",
                            path, strerror(error));
    if (inotify_error)
        plugreg_log(registry, PLUGREG_LOG_INFO, NULL,
                    "%s is only looked at every few seconds, since inotify failed: %s%s", path,
                    strerror(inotify_error),
                    inotify_error == ENOSPC || inotify_error == EMFILE ? " (see sysctl fs.inotify)"
                                                                       : "");
    *result = watch;
    return PLUGREG_OK;
}

void watch_settle_locked(const struct plugreg *registry, int64_t deadline)
{
    while (gate_has_other_locked(&registry->hosts) && writer_wait_locked(deadline))
        continue;
    /* The last watch's descriptors go with it. A thread that waits on them closes them itself. */
    while (cds_list_empty(&notify_watches) && notify_is_open_locked() && worker.running &&
           !process_exiting_locked() && writer_wait_locked(deadline))
        continue;
    if (cds_list_empty(&notify_watches) && !worker.running)
        notify_close_locked();
}

static void forget_watches_locked(void)
{
    notify_reset_after_fork_locked();
    worker_reset_after_fork_locked(&worker);
}

static void watcher_init(void)
{
    static struct fork_hook hook = {.reset_locked = forget_watches_locked};
    process_on_fork(&hook);
}
AT_LOAD(STAGE_SERVICES, watcher_init);

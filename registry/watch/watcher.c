/* The thread that decides when a changed file is complete, and tells its watch. */
#include "registry/loading/file.h"
#include "registry/loading/hosts.h"
#include "registry/process/process.h"
#include "registry/process/worker.h"
#include "registry/watch/notify.h"

#include <errno.h>
#include <stdlib.h>

/* After a failure to watch a folder anew. */
#define RETRY_MS 1000

static bool step_unlocking(void);

static struct worker worker = {.name = "plugreg-watch", .step_unlocking = step_unlocking};
static struct watch *current;   /* the watcher is at work on it, so a stop must not free it */
static struct plugreg *calling; /* whose callback is running */
static pthread_t watcher_thread;

static void watch_free(struct watch *watch)
{
    route_free(watch->route);
    free(watch->path);
    free(watch);
}

bool watch_is_running_locked(const struct watch *watch)
{
    return watch->link.next != &watch->link;
}

void watch_stop_locked(struct watch *watch)
{
    if (watch_is_running_locked(watch)) {
        cds_list_del_init(&watch->link);
        notify_set_route_locked(watch, NULL);
        notify_interrupt_locked();
    }
    watch->stopped = true;
    if (watch != current)
        watch_free(watch);
}

static struct stat look_at(const char *path)
{
    struct stat info;
    return stat(path, &info) ? (struct stat){0} : info;
}

static bool is_same(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

/* The hosts are held first, since one that is in its destructor stops the watch meanwhile. */
static void report_unlocking(struct watch *watch)
{
    struct holds holds;
    if (hosts_hold_unlocking(&holds, &watch->hosts, NULL) && !watch->stopped &&
        !process_exiting_locked()) {
        registry_retain_locked(calling = watch->registry);
        process_work_begin_locked();
        writer_unlock();
        watch->changed(watch->user);
        writer_lock();
        process_work_end_locked();
        registry_release_locked(calling);
        calling = NULL;
        writer_wake_locked();
    }
    hosts_release_unlocking(&holds);
}

/* A file is complete when nobody is writing it and two looks, a while apart, agree. */
static void examine_unlocking(struct watch *watch)
{
    watch->due = 0;
    writer_unlock();
    struct hop *route = route_find(watch->path);
    struct stat now = look_at(watch->path);
    writer_lock();
    if (watch->stopped) {
        route_free(route);
        return;
    }
    bool steady = route && is_same(&now, &watch->seen);
    watch->seen = now;
    /* What happened in a folder before we watched it shows only in another look. */
    int last_folder = watch->route ? watch->route->descriptor : -1;
    if (!route || notify_set_route_locked(watch, route))
        watch->due = clock_after_ms(RETRY_MS);
    else if (!steady || route->descriptor != last_folder)
        watch->due = clock_after_ms(SETTLE_MS);

    bool complete = steady && now.st_ino && !watch->writing && !(watch->created && !now.st_size);
    if (complete && (watch->written || !is_same(&now, &watch->reported))) {
        watch->reported = now;
        watch->written = false;
        report_unlocking(watch);
    }
}

static struct watch *next_due_locked(void)
{
    struct watch *watch, *first = NULL;
    cds_list_for_each_entry (watch, &notify_watches, link)
        if (watch->due && (!first || watch->due < first->due))
            first = watch;
    return first;
}

static bool step_unlocking(void)
{
    if (cds_list_empty(&notify_watches) || process_exiting_locked()) {
        if (cds_list_empty(&notify_watches))
            notify_close_locked();
        writer_wake_locked();
        return false;
    }
    watcher_thread = pthread_self();
    struct watch *watch = next_due_locked();
    notify_wait_unlocking(watch ? watch->due : 0);
    watch = next_due_locked();
    if (watch && watch->due <= clock_now()) {
        examine_unlocking(current = watch);
        current = NULL;
        if (watch->stopped)
            watch_free(watch);
    }
    return true;
}

static int start_locked(struct watch *watch, struct hop *route)
{
    int error = notify_open_locked();
    if (!error && (error = worker_start_locked(&worker)))
        notify_close_locked();
    if (error) {
        route_free(route);
        return error;
    }
    cds_list_add_tail(&watch->link, &notify_watches);
    /* One look soon, in case the route changed before it was watched. */
    watch->due = clock_after_ms(SETTLE_MS);
    notify_interrupt_locked();
    return notify_set_route_locked(watch, route);
}

enum plugreg_status watch_start(struct plugreg *registry, const char *path,
                                void (*changed)(void *user), void *user, struct watch **result,
                                char **why)
{
    struct watch *watch = malloc(sizeof *watch);
    if (!watch)
        return fail_no_memory(why);
    *watch = (struct watch){
        .registry = registry, .hosts = registry->hosts, .changed = changed, .user = user};
    CDS_INIT_LIST_HEAD(&watch->link);
    watch->path = path_absolute(path);
    struct hop *route = watch->path ? route_find(watch->path) : NULL;
    if (!route) {
        watch_free(watch);
        return fail_no_memory(why);
    }
    watch->reported = watch->seen = look_at(watch->path);

    writer_lock();
    int error = start_locked(watch, route);
    if (error)
        watch_stop_locked(watch);
    writer_unlock();
    if (error)
        return plugreg_fail(why, PLUGREG_SYSTEM, "%s cannot be watched: %s%s", path,
                            strerror(error),
                            error == ENOSPC || error == EMFILE ? " (see sysctl fs.inotify)" : "");
    *result = watch;
    return PLUGREG_OK;
}

static bool is_watcher_locked(void)
{
    return worker.running && pthread_equal(watcher_thread, pthread_self());
}

void watch_settle_locked(const struct plugreg *registry, int64_t deadline)
{
    if (is_watcher_locked())
        return;
    while (calling == registry && writer_wait_locked(deadline))
        continue;
    /* The last watch's descriptors go with it, unless the watcher is held up by the loader. */
    while (cds_list_empty(&notify_watches) && notify_is_open_locked() && !current &&
           !process_exiting_locked() && writer_wait_locked(deadline))
        continue;
}

/* The inotify instance is shared with the parent, whose events a read here would take. */
static void forget_watches_locked(void)
{
    notify_close_locked();
    while (!cds_list_empty(&notify_watches))
        cds_list_del_init(notify_watches.next);
    worker_reset_after_fork_locked(&worker);
    if (worker.running)
        return;
    if (calling)
        registry_release_locked(calling);
    if (current && current->stopped)
        watch_free(current);
    calling = NULL;
    current = NULL;
}

__attribute__((constructor)) static void watcher_init(void)
{
    static struct fork_hook hook = {.reset_locked = forget_watches_locked};
    process_on_fork(&hook);
}

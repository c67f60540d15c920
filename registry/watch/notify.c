/* Listens along each watch's route, and turns the events into earlier looks. */
#include "registry/watch/notify.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <unistd.h>

#define FOLDER_EVENTS (IN_MOVE_SELF | IN_DELETE_SELF)
#define ENTRY_EVENTS (IN_CREATE | IN_MOVED_TO | IN_DELETE | IN_MOVED_FROM)
#define FILE_EVENTS (IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB)

/*
 * For a folder that the path only leads through, its own move or deletion is enough: it cannot be
 * replaced without one. So changes of its other entries wake nobody.
 */
static const uint32_t masks[] = {
    [HOP_FOLDER] = FOLDER_EVENTS,
    [HOP_LINK] = FOLDER_EVENTS | ENTRY_EVENTS,
    [HOP_LAST] = FOLDER_EVENTS | ENTRY_EVENTS | FILE_EVENTS,
};

/* Under the writer lock. */
CDS_LIST_HEAD(notify_watches);
static int events = -1, interrupts = -1;
static unsigned adding;     /* threads in inotify_add_watch, whose descriptors no route shows yet */
static struct hop *leaving; /* old hops, whose descriptors are removed once `adding` is 0 */
static int64_t rest_until;  /* events wait in the kernel until then */

bool notify_is_open_locked(void)
{
    return events >= 0;
}

static int open_locked(void)
{
    if (notify_is_open_locked())
        return 0;
    events = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    interrupts = events < 0 ? -1 : eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    int error = interrupts < 0 ? errno : 0;
    if (error)
        notify_close_locked();
    return error;
}

void notify_close_locked(void)
{
    if (events >= 0)
        close(events);
    if (interrupts >= 0)
        close(interrupts);
    events = interrupts = -1;
}

/* The instance is shared with the parent, whose events a read here would take. */
void notify_reset_after_fork_locked(void)
{
    notify_close_locked();
    while (!cds_list_empty(&notify_watches))
        cds_list_del_init(notify_watches.next);
    adding = 0;
    notify_leave_locked(NULL);
}

/* The kernel gives all who watch one folder the same descriptor. */
static bool is_in_use_locked(int descriptor)
{
    const struct watch *watch;
    cds_list_for_each_entry (watch, &notify_watches, link)
        for (const struct hop *hop = watch->route; hop; hop = hop->next)
            if (hop->descriptor == descriptor)
                return true;
    return false;
}

void notify_leave_locked(struct hop *route)
{
    struct hop **end = &route;
    while (*end)
        end = &(*end)->next;
    *end = leaving;
    leaving = route;
    if (adding)
        return;
    for (const struct hop *hop = leaving; hop && events >= 0; hop = hop->next)
        if (hop->descriptor >= 0 && !is_in_use_locked(hop->descriptor))
            inotify_rm_watch(events, hop->descriptor);
    route_free(leaving);
    leaving = NULL;
}

/* Both steps walk paths, which can take as long as a file server likes. */
int notify_follow_unlocking(struct watch *watch)
{
    int error = open_locked(), instance = events;
    adding++;
    writer_unlock();
    struct hop *route = route_find(watch->path);
    for (struct hop *hop = route; hop && instance >= 0; hop = hop->next) {
        hop->descriptor = inotify_add_watch(instance, hop->folder,
                                            masks[hop->kind] | IN_MASK_ADD | IN_EXCL_UNLINK);
        /* Folders on the way often may be entered and not read. */
        if (hop->descriptor < 0 && hop->kind != HOP_FOLDER)
            error = errno;
    }
    writer_lock();
    adding--;
    struct hop *old = watch->route;
    watch->route = route;
    notify_leave_locked(old);
    return route ? error : ENOMEM;
}

/* The kind of hop that the event is about, or -1. */
static int find_hop(const struct inotify_event *event, const struct watch *watch)
{
    bool is_about_folder = event->mask & (FOLDER_EVENTS | IN_UNMOUNT);
    for (const struct hop *hop = watch->route; hop; hop = hop->next) {
        if (hop->descriptor != event->wd)
            continue;
        if (is_about_folder)
            return HOP_FOLDER;
        if (event->len && !strcmp(event->name, hop->name))
            return (int)hop->kind;
    }
    return event->mask & IN_Q_OVERFLOW ? HOP_FOLDER : -1;
}

static void note_writer(struct watch *watch, uint32_t mask, int kind)
{
    /* A new folder may have got its file, and a writer, before we listened there. */
    bool missed_some = mask == (IN_CREATE | IN_ISDIR) || mask & IN_Q_OVERFLOW;
    /* The path no longer means the file that was open, so its close will not be heard. */
    bool lost_writer = watch->writer == WRITER_OPEN &&
                       mask & (FOLDER_EVENTS | IN_UNMOUNT | IN_DELETE | IN_MOVED_FROM);
    if (missed_some || lost_writer)
        watch->writer = WRITER_UNKNOWN;
    else if (mask == IN_MODIFY && kind == HOP_LAST)
        watch->writer = WRITER_OPEN;
    else if (mask & (IN_CLOSE_WRITE | IN_MOVED_TO | IN_CREATE))
        watch->writer = WRITER_FINISHED;
}

/* False if it concerns no watch. */
static bool note_locked(const struct inotify_event *event)
{
    bool matters = false;
    struct watch *watch;
    cds_list_for_each_entry (watch, &notify_watches, link) {
        int kind = find_hop(event, watch);
        if (kind < 0)
            continue;
        note_writer(watch, event->mask, kind);
        watch->heard = matters = true;
        watch->due = clock_after_ms(SETTLE_MS);
    }
    return matters;
}

/* One buffer at a time, so that a busy folder cannot keep the lock from others. */
static void read_events_locked(void)
{
    _Alignas(struct inotify_event) char buffer[16384];
    ssize_t size = read(events, buffer, sizeof buffer);
    bool matters = false;
    for (ssize_t offset = 0; offset < size;) {
        const struct inotify_event *event = (const struct inotify_event *)(buffer + offset);
        matters |= note_locked(event);
        offset += (ssize_t)(sizeof *event + event->len);
    }
    /* A log beside the watched file must not wake us at each of its lines. */
    if (!matters && size > 0 && (size_t)size < sizeof buffer / 2)
        rest_until = clock_after_ms(SETTLE_MS);
}

void notify_wait_unlocking(struct worker *worker, int64_t deadline)
{
    if (!notify_is_open_locked()) {
        worker_pause_locked(worker, deadline);
        return;
    }
    int64_t now = clock_now();
    bool rests = now < rest_until;
    int64_t left = (rests ? clock_earlier(deadline, rest_until) : deadline) - now;
    struct pollfd sources[] = {{interrupts, POLLIN, 0}, {rests ? -1 : events, POLLIN, 0}};
    writer_unlock();
    poll(sources, 2, left > 0 ? (int)clock_earlier(left / NS_PER_MS + 1, INT_MAX) : 0);
    writer_lock();

    eventfd_t count;
    if (sources[0].revents)
        eventfd_read(interrupts, &count);
    if (sources[1].revents || rests)
        read_events_locked();
}

void notify_interrupt_locked(struct worker *worker)
{
    /* It may have begun to wait before the instance was opened. */
    worker_interrupt_locked(worker);
    if (interrupts >= 0)
        eventfd_write(interrupts, 1);
}

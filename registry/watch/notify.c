#include "registry/watch/notify.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <unistd.h>

#define ENTRY_EVENTS (IN_CREATE | IN_MOVED_TO | IN_MOVE_SELF | IN_DELETE_SELF)
#define FILE_EVENTS (IN_MODIFY | IN_CLOSE_WRITE)

CDS_LIST_HEAD(notify_watches);
static int events = -1, interrupts = -1;

bool notify_is_open_locked(void)
{
    return events >= 0;
}

int notify_open_locked(void)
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

void notify_interrupt_locked(void)
{
    if (interrupts >= 0)
        eventfd_write(interrupts, 1);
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

int notify_set_route_locked(struct watch *watch, struct hop *route)
{
    int error = 0;
    for (struct hop *hop = route; hop; hop = hop->next) {
        hop->descriptor = inotify_add_watch(
            events, hop->folder, IN_MASK_ADD | ENTRY_EVENTS | (hop->is_last ? FILE_EVENTS : 0));
        if (hop->descriptor < 0)
            error = errno;
    }
    struct hop *old = watch->route;
    watch->route = route;
    /* The close of a file that the path no longer means will not be heard. */
    if (!route_equal(old, route))
        watch->writing = false;
    for (const struct hop *hop = old; hop; hop = hop->next)
        if (hop->descriptor >= 0 && !is_in_use_locked(hop->descriptor))
            inotify_rm_watch(events, hop->descriptor);
    route_free(old);
    return error;
}

static bool concerns(const struct inotify_event *event, const struct watch *watch)
{
    for (const struct hop *hop = watch->route; hop; hop = hop->next)
        if (hop->descriptor == event->wd && (!event->len || !strcmp(event->name, hop->name)))
            return true;
    return event->mask & IN_Q_OVERFLOW;
}

static void note_locked(const struct inotify_event *event)
{
    struct watch *watch;
    cds_list_for_each_entry (watch, &notify_watches, link) {
        if (!concerns(event, watch))
            continue;
        watch->written |= watch->writing && event->mask & IN_CLOSE_WRITE;
        watch->writing = event->mask & IN_MODIFY;
        watch->created = event->mask & IN_CREATE;
        watch->due = clock_after_ms(SETTLE_MS);
    }
}

void notify_wait_unlocking(int64_t deadline)
{
    struct pollfd sources[] = {{events, POLLIN, 0}, {interrupts, POLLIN, 0}};
    int64_t left = deadline - clock_now();
    writer_unlock();
    poll(sources, 2, !deadline ? -1 : left > 0 ? (int)(left / NS_PER_MS) + 1 : 0);
    writer_lock();

    eventfd_t count;
    eventfd_read(interrupts, &count);
    /* Bounded, so that a busy folder cannot keep the lock from others. */
    _Alignas(struct inotify_event) char buffer[16384];
    ssize_t size = read(events, buffer, sizeof buffer);
    for (ssize_t offset = 0; offset < size;) {
        const struct inotify_event *event = (const struct inotify_event *)(buffer + offset);
        note_locked(event);
        offset += (ssize_t)(sizeof *event + event->len);
    }
}

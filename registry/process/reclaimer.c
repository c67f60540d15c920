#include "registry/process/reclaimer.h"

#include "registry/process/grace.h"
#include "registry/process/process.h"
#include "registry/process/worker.h"

#include <string.h>

/* An unpin tells nobody, so pinned things are polled: often at first, then ever more rarely. */
#define POLL_MIN_MS 1
#define POLL_MAX_MS 256

static bool step_locked(void);

static struct worker worker = {.name = "plugreg-reclaim", .step_locked = step_locked};
static CDS_LIST_HEAD(waiting); /* oldest first */
static CDS_LIST_HEAD(closing);
static size_t backlog; /* the length of both */
static uint64_t last_serial;
static int poll_ms = POLL_MIN_MS;

static bool unreachable_locked(const struct retired *retired)
{
    return grace_passed_locked(retired->ticket) && !(retired->pins && pins_count(retired->pins));
}

static bool claimable_locked(const struct retired *retired)
{
    return retired->state == RETIRED_WAITING && unreachable_locked(retired);
}

static void unlink_locked(struct retired *retired)
{
    cds_list_del(&retired->link);
    retired->state = RETIRED_NOT;
    backlog--;
    writer_wake_locked();
}

static void close_locked(struct retired *retired, bool hosts_present)
{
    retired->state = RETIRED_CLOSING;
    retired->thread = pthread_self();
    cds_list_move(&retired->link, &closing);
    hosts_present &= !retired->owner->gone;
    process_work_begin_locked();
    writer_unlock();
    retired->close(retired, hosts_present);
    writer_lock();
    process_work_end_locked();
    unlink_locked(retired);
    retired->forget_locked(retired);
}

/* The oldest that can be closed; with `hosts`, among those that have exactly these. */
static struct retired *find_claimable_locked(const struct hosts *hosts)
{
    struct retired *retired;
    cds_list_for_each_entry (retired, &waiting, link)
        if ((!hosts || !memcmp(hosts, &retired->hosts, sizeof *hosts)) && claimable_locked(retired))
            return retired;
    return NULL;
}

/*
 * The hosts are held before anything is claimed. Holding waits for the loader's lock, so a host
 * that is in its destructor finds all of its plugins unclaimed, and closes them itself.
 */
static void close_for_hosts_locked(const struct retired *first)
{
    struct hosts hosts = first->hosts;
    struct reclaim_owner owner = *first->owner;
    void *handles[HOSTS_MAX];
    uint64_t newest = last_serial;
    process_work_begin_locked();
    writer_unlock();
    bool held = owner.hold(&hosts, handles);
    writer_lock();
    struct retired *retired = process_exiting_locked() ? NULL : find_claimable_locked(&hosts);
    /* A failed hold says nothing of what came later: its host may have been loaded again. */
    if (retired && (held || retired->serial <= newest))
        close_locked(retired, held);
    /* This may be a host's last reference, and so run its destructor. */
    if (held && !process_exiting_locked()) {
        writer_unlock();
        owner.release(handles);
        writer_lock();
    }
    process_work_end_locked();
}

static bool step_locked(void)
{
    if (process_exiting_locked() || cds_list_empty(&waiting))
        return false;
    const struct retired *retired = find_claimable_locked(NULL);
    if (retired) {
        close_for_hosts_locked(retired);
        return true;
    }
    /* Only pins need polling: the end of a grace period starts us again. */
    bool poll = false;
    cds_list_for_each_entry (retired, &waiting, link)
        poll |= grace_passed_locked(retired->ticket);
    if (poll) {
        int pause_ms = poll_ms;
        poll_ms = poll_ms < POLL_MAX_MS ? poll_ms * 2 : POLL_MAX_MS;
        worker_pause_locked(&worker, clock_after_ms(pause_ms));
    }
    return poll;
}

/* If the thread does not start, the next retirement tries again, and a drain does not need it. */
static void start_locked(void)
{
    if (cds_list_empty(&waiting) || process_exiting_locked())
        return;
    poll_ms = POLL_MIN_MS;
    worker_interrupt_locked(&worker);
    worker_start_locked(&worker);
}

void reclaimer_grace_ended_locked(void)
{
    start_locked();
}

static const struct retired *closing_here_locked(const struct reclaim_owner *owner)
{
    const struct retired *retired;
    cds_list_for_each_entry (retired, &closing, link)
        if (retired->owner == owner && pthread_equal(retired->thread, pthread_self()))
            return retired;
    return NULL;
}

bool reclaimer_closing_here_locked(const struct reclaim_owner *owner)
{
    return closing_here_locked(owner);
}

void reclaimer_retire_locked(struct retired *retired, bool was_published)
{
    /* A drain that waits for a fini hook also waits for what that hook retires. */
    const struct retired *cause = closing_here_locked(retired->owner);
    retired->serial = cause ? cause->serial : ++last_serial;
    retired->ticket = was_published ? grace_request_locked() : 0;
    retired->state = RETIRED_WAITING;
    cds_list_add_tail(&retired->link, &waiting);
    backlog++;
    if (!was_published)
        start_locked();
}

bool reclaimer_revive_locked(struct retired *retired)
{
    if (retired->state != RETIRED_WAITING)
        return false;
    unlink_locked(retired);
    return true;
}

/* One round of waiting for something that `ticket` or a pin holds up. */
static bool wait_locked(uint64_t ticket, int64_t deadline)
{
    grace_hurry_locked();
    if (clock_now() >= deadline || (!grace_passed_locked(ticket) && grace_obstacle_locked()))
        return false;
    /* A poll's end may pass before the wait begins, which says nothing of the deadline. */
    writer_wait_locked(clock_earlier(deadline, clock_after_ms(POLL_MIN_MS)));
    return true;
}

bool reclaimer_close_locked(struct retired *retired, int64_t deadline)
{
    retired->state = RETIRED_RESERVED;
    retired->thread = pthread_self();
    while (!process_exiting_locked()) {
        if (unreachable_locked(retired)) {
            close_locked(retired, true);
            return true;
        }
        if (!wait_locked(retired->ticket, deadline))
            break;
    }
    retired->state = RETIRED_WAITING;
    start_locked();
    return process_exiting_locked();
}

/* One of the owner's up to `serial`: the first that can be closed, else the last. */
static struct retired *find_owned_locked(struct cds_list_head *list,
                                         const struct reclaim_owner *owner, uint64_t serial)
{
    struct retired *retired, *found = NULL;
    cds_list_for_each_entry (retired, list, link) {
        if (retired->owner != owner || retired->serial > serial)
            continue;
        found = retired;
        if (claimable_locked(retired))
            break;
    }
    return found;
}

bool reclaimer_drain_locked(struct reclaim_owner *owner, int64_t deadline)
{
    uint64_t serial = last_serial;
    while (!process_exiting_locked()) {
        struct retired *retired = find_owned_locked(&waiting, owner, serial);
        if (!retired)
            retired = find_owned_locked(&closing, owner, serial);
        if (!retired)
            break;
        if (claimable_locked(retired))
            close_locked(retired, true);
        else if (!wait_locked(retired->ticket, deadline))
            return false;
    }
    return true;
}

bool reclaimer_wait_for_room_locked(size_t limit, int64_t deadline)
{
    while (backlog >= limit && !process_exiting_locked()) {
        start_locked();
        grace_hurry_locked();
        if (grace_abandoned_locked() || !writer_wait_locked(deadline))
            return false;
    }
    return true;
}

const char *reclaimer_reason_locked(const struct retired *retired, unsigned long *pins)
{
    *pins = retired->pins ? pins_count(retired->pins) : 0;
    if (retired->state == RETIRED_CLOSING)
        return "its fini hook or destructor is still running";
    if (*pins)
        return "it is still pinned";
    if (grace_passed_locked(retired->ticket))
        return "it is about to be closed";
    const char *obstacle = grace_obstacle_locked();
    return obstacle ? obstacle
                    : "a read section that began before it was retired may still be open";
}

void reclaimer_visit_locked(const struct reclaim_owner *owner,
                            void (*visit)(const struct retired *retired, void *user), void *user)
{
    struct cds_list_head *lists[] = {&closing, &waiting};
    const struct retired *retired;
    for (size_t i = 0; i < 2; i++)
        cds_list_for_each_entry (retired, lists[i], link)
            if (!owner || retired->owner == owner)
                visit(retired, user);
}

void reclaimer_reset_after_fork_locked(void)
{
    worker_reset_after_fork_locked(&worker);
    struct retired *retired, *next;
    cds_list_for_each_entry (retired, &waiting, link)
        retired->state = RETIRED_WAITING;
    /* A close that another thread began can be neither finished nor repeated. */
    cds_list_for_each_entry_safe (retired, next, &closing, link) {
        if (!pthread_equal(retired->thread, pthread_self())) {
            unlink_locked(retired);
            retired->forget_locked(retired);
        }
    }
}

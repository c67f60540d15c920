/* The thread that closes what is retired, and the calls that wait for that or say why not. */
#include "registry/process/reclaimer.h"
#include "registry/process/grace.h"
#include "registry/process/process.h"
#include "registry/process/worker.h"

/*
 * An unpin tells nobody, so each pinned thing is polled: often at first, then ever more rarely. A
 * poll falls on a multiple of its pause, so that one waking serves all that have waited long.
 */
#define POLL_MIN_MS 1
#define POLL_MAX_MS 256

/* A message names this many; plugreg_list gives them all. */
#define NAMED_MAX 16

static bool step_unlocking(void);

/* Under the writer lock. */
static struct worker worker = {.name = "plugreg-reclaim", .step_unlocking = step_unlocking};
static CDS_LIST_HEAD(backlogs);
static unsigned closings; /* counts what the thread has closed */

bool retired_is_unreachable_locked(const struct retired *retired)
{
    return grace_passed_locked(retired->ticket) && !pins_count(retired->pins);
}

static bool has_surplus_unpins(const struct retired *retired)
{
    return retired && (long)pins_count(retired->pins) < 0;
}

/* A destroy is in the backlog's gate, and a reclaimer's thread in the gate of its `link`. */
static bool is_unattended_locked(const struct backlog *backlog)
{
    return !gate_is_taken_locked(backlog) && !gate_is_taken_locked(&backlog->link);
}

static void poll_soon(struct retired *retired)
{
    retired->poll_at = 0;
    retired->pause_ms = POLL_MIN_MS;
}

static void poll_later(struct retired *retired, int64_t now)
{
    int64_t pause = retired->pause_ms * NS_PER_MS;
    retired->poll_at = (now / pause + 1) * pause;
    if (retired->pause_ms < POLL_MAX_MS)
        retired->pause_ms *= 2;
}

/* One that can be closed now. If there is none, *next_poll is no later than this backlog's next. */
static struct retired *find_closable_locked(const struct backlog *backlog, int64_t *next_poll)
{
    int64_t now = clock_now();
    struct retired *retired;
    cds_list_for_each_entry (retired, &backlog->retired, link) {
        if (!grace_passed_locked(retired->ticket))
            continue;
        /*
         * A fini may drop the pins on others, so after each closing all are looked at again.
         * Otherwise a chain of plugins would take a pause for each link.
         */
        bool is_due = retired->poll_at <= now;
        if ((is_due || retired->closings_seen != closings) && !gate_is_taken_locked(retired) &&
            retired_is_unreachable_locked(retired))
            return retired;
        retired->closings_seen = closings;
        if (is_due)
            poll_later(retired, now);
        *next_poll = clock_earlier(*next_poll, retired->poll_at);
    }
    return NULL;
}

/* A fini may take long, so another thread looks after the other registries meanwhile. */
static void reclaim_unlocking(struct retired *retired)
{
    struct visit attending;
    gate_join_locked(&attending, &retired->backlog->link);
    cds_list_del(&retired->backlog->link);
    cds_list_add_tail(&retired->backlog->link, &backlogs);
    worker_step_aside_locked(&worker);
    reclaimer_wake_locked();
    retired->reclaim_unlocking(retired);
    closings++;
    gate_leave_locked(&attending);
    worker_step_back_locked(&worker);
    reclaimer_wake_locked();
}

static bool step_unlocking(void)
{
    int64_t next_poll = INT64_MAX;
    const struct backlog *backlog;
    cds_list_for_each_entry (backlog, &backlogs, link) {
        if (process_exiting_locked() || !is_unattended_locked(backlog))
            continue;
        struct retired *retired = find_closable_locked(backlog, &next_poll);
        if (retired) {
            reclaim_unlocking(retired);
            return true;
        }
    }
    /* Only pins need polling: the end of a grace period wakes us. */
    if (next_poll == INT64_MAX)
        return false;
    worker_pause_locked(&worker, next_poll);
    return true;
}

/* If the thread does not start, the next retirement tries again, and a drain does not need it. */
void reclaimer_wake_locked(void)
{
    const struct backlog *backlog;
    cds_list_for_each_entry (backlog, &backlogs, link) {
        if (!process_exiting_locked() && !grace_abandoned_locked() &&
            is_unattended_locked(backlog)) {
            worker_interrupt_locked(&worker);
            worker_start_locked(&worker);
            return;
        }
    }
}

void reclaimer_reset_after_fork_locked(void)
{
    worker_reset_after_fork_locked(&worker);
}

void backlog_add_locked(struct retired *retired, bool was_published, uint64_t serial)
{
    struct backlog *backlog = retired->backlog;
    retired->serial = serial;
    poll_soon(retired);
    retired->ticket = was_published ? grace_request_locked() : 0;
    cds_list_add_tail(&retired->link, &backlog->retired);
    if (!backlog->count++)
        cds_list_add_tail(&backlog->link, &backlogs);
    if (!was_published)
        reclaimer_wake_locked();
}

void backlog_remove_locked(struct retired *retired)
{
    cds_list_del(&retired->link);
    if (!--retired->backlog->count)
        cds_list_del(&retired->backlog->link);
    writer_wake_locked();
}

static bool is_full_locked(const struct backlog *backlog, const void *owner)
{
    size_t count = backlog->count;
    const struct retired *retired;
    cds_list_for_each_entry (retired, &backlog->retired, link) {
        if (count < PLUGREG_BACKLOG_MAX)
            break;
        count -= retired->owner != owner && pins_count(retired->pins);
    }
    return count >= PLUGREG_BACKLOG_MAX && !process_exiting_locked();
}

enum plugreg_status backlog_wait_for_room_locked(struct backlog *backlog, const void *owner,
                                                 char **why)
{
    enum plugreg_status status = PLUGREG_OK;
    int64_t deadline = 0;
    while (!status && is_full_locked(backlog, owner)) {
        deadline = deadline ? deadline : clock_after_ms(PLUGREG_WAIT_MS);
        struct retired *retired;
        cds_list_for_each_entry (retired, &backlog->retired, link)
            poll_soon(retired);
        reclaimer_wake_locked();
        grace_hurry_locked();
        if (grace_abandoned_locked() || !writer_wait_locked(deadline))
            status = plugreg_fail(why, PLUGREG_BACKLOG_FULL,
                                  "%d retired plugins are not closed yet, which is the limit",
                                  PLUGREG_BACKLOG_MAX);
    }
    if (status)
        backlog_describe_locked(backlog, why);
    return status;
}

bool retired_wait_locked(const struct retired *retired, int64_t deadline)
{
    grace_hurry_locked();
    bool is_hopeless = grace_passed_locked(retired->ticket) ? has_surplus_unpins(retired)
                                                            : grace_obstacle_locked() != NULL;
    if (is_hopeless || clock_now() >= deadline) {
        reclaimer_wake_locked(); /* it takes over, and a forked child has not started it yet */
        return false;
    }
    /* The poll's end may pass before the wait begins, so the wait's result says nothing. */
    writer_wait_locked(clock_earlier(deadline, clock_after_ms(POLL_MIN_MS)));
    return true;
}

const char *retired_reason_locked(const struct retired *retired, unsigned long *pins)
{
    bool is_miscounted = has_surplus_unpins(retired);
    *pins = is_miscounted ? 0 : pins_count(retired->pins);
    if (is_miscounted)
        return "it was unpinned more often than it was pinned, so it cannot be closed safely";
    if (*pins)
        return "it is still pinned";
    if (grace_passed_locked(retired->ticket))
        return gate_is_taken_locked(retired) ? "its fini hook or destructor is still running"
                                             : "it is about to be closed";
    const char *obstacle = grace_obstacle_locked();
    return obstacle ? obstacle
                    : "a read section that began before it was retired may still be open";
}

void retired_describe_locked(const struct retired *retired, char **why)
{
    unsigned long pins;
    const char *reason = retired_reason_locked(retired, &pins);
    plugreg_why_append(why, "; %s: %s: %s", retired->name, retired->path, reason);
    if (pins)
        plugreg_why_append(why, " (%lu pin%s)", pins, pins == 1 ? "" : "s");
}

void backlog_describe_locked(const struct backlog *backlog, char **why)
{
    size_t named = 0;
    const struct retired *retired;
    cds_list_for_each_entry (retired, &backlog->retired, link)
        if (named++ < NAMED_MAX)
            retired_describe_locked(retired, why);
    if (named > NAMED_MAX)
        plugreg_why_append(why, "; and %zu more", named - NAMED_MAX);
}

enum plugreg_status reclaimer_fail_locked(const struct retired *retired, unsigned timeout_ms,
                                          char **why)
{
    if (process_exiting_locked())
        return plugreg_fail(why, PLUGREG_UNAVAILABLE,
                            "the process is exiting, so nothing is closed any more");
    if (grace_obstacle_locked())
        return plugreg_fail(why, PLUGREG_UNAVAILABLE, "%s", grace_obstacle_locked());
    if (has_surplus_unpins(retired))
        return plugreg_fail(why, PLUGREG_INVALID, "a pin was dropped twice");
    return plugreg_fail(why, PLUGREG_TIMEOUT, "not everything was closed within %u ms", timeout_ms);
}

/* Decides at each fork who takes liburcu's locks. docs/architecture.md has the table of cases. */
#include "registry/process/liburcu_fork.h"

#include "atomics/periods.h"
#include "atomics/publish.h"
#include "atomics/sections.h"
#include "registry/base/threads.h"
#include "registry/process/grace.h"
#include "registry/process/liburcu_parts.h"

#include <plugreg/read.h>

/*
 * A grace period of the host's own keeps the locks while it waits, perhaps for this very fork. So a
 * wait gives up once no period has ended for a while, and in the end even if they keep ending.
 */
#define STUCK_MS 800
#define STARVED_MS 5000
#define GLANCE_MS 10

static enum liburcu_duty duty; /* written only at load */

/* Who has liburcu's locks for this thread's fork. */
static _Thread_local enum __attribute__((packed)) {
    NOT_OUR_CONCERN, /* a handler that ran before ours, or the first copy on this liburcu */
    NOBODY,          /* not yet, or we have given up, or left them free: the child must look */
    THIS_COPY
} holder;

void liburcu_fork_set_up(enum liburcu_duty given)
{
    duty = given;
}

struct patience {
    int64_t stuck_at, starved_at;
    bool phase, has_seen_a_turn;
};

static struct patience fresh_patience(void)
{
    return (struct patience){clock_after_ms(STUCK_MS), clock_after_ms(STARVED_MS), periods_phase(),
                             false};
}

static bool patience_lasts(struct patience *patience)
{
    if (patience->phase != periods_phase())
        *patience = (struct patience){clock_after_ms(STUCK_MS), patience->starved_at,
                                      !patience->phase, true};
    return clock_now() < clock_earlier(patience->stuck_at, patience->starved_at);
}

/* Seeking cannot be given up, so the grace thread does it, before its first period. */
static void await_parts(void)
{
    const struct liburcu_parts *parts = liburcu_parts();
    if (FOLLOW(parts->were_sought))
        return;
    struct patience patience = fresh_patience();
    writer_lock();
    grace_request_locked();
    grace_hurry_locked();
    while (!FOLLOW(parts->were_sought) && !grace_obstacle_locked() && patience_lasts(&patience))
        writer_wait_locked(clock_after_ms(GLANCE_MS));
    writer_unlock();
}

void liburcu_fork_begin(void)
{
    holder = NOT_OUR_CONCERN;
    if (duty == LIBURCU_DUTY_NONE || liburcu_parts()->is_lost || liburcu_note_own_locks())
        return;
    /* Register this thread now, or a first read in a later handler would meet the locks. */
    plugreg_read_end(plugreg_read_begin());
    holder = NOBODY;
    await_parts();
}

static bool locks_are_known(void)
{
    return FOLLOW(liburcu_parts()->were_sought) && liburcu_parts()->locks[0];
}

/* A host that runs one period after another takes the locks back before a sleeper has woken. */
static bool snatch_locks(void)
{
    for (int64_t deadline = clock_after_ms(GLANCE_MS); clock_now() < deadline;)
        if (liburcu_take_locks(0, 0) || liburcu_take_locks(0, 1))
            return true;
    return false;
}

static bool await_locks(int64_t queued_at)
{
    /* Forks come here one at a time. Those that queued behind a stuck period only take a glance. */
    static struct patience spent;
    struct patience patience = fresh_patience();
    if (spent.phase == patience.phase && queued_at < spent.stuck_at)
        patience.stuck_at = clock_after_ms(GLANCE_MS);
    for (size_t first = 0; patience_lasts(&patience); first ^= 1) {
        if (liburcu_take_locks(GLANCE_MS, first) || (patience.has_seen_a_turn && snatch_locks())) {
            spent.stuck_at = 0;
            return true;
        }
        /* Let first reads through, since this wait may be long. */
        sections_open_turnstile();
        sections_close_turnstile();
    }
    if (patience.stuck_at < patience.starved_at)
        spent = patience;
    return false;
}

void liburcu_fork_lock(int64_t queued_at)
{
    if (holder == NOT_OUR_CONCERN)
        return;
    sections_close_turnstile();
    if (!locks_are_known() || !await_locks(queued_at))
        return;
    liburcu_note_own_locks();
    /* Having had them still helps: whoever was inside liburcu has now left. */
    if (duty == LIBURCU_DUTY_LEAVE) {
        periods_mark_readers(liburcu_parts()->readers);
        liburcu_drop_locks();
    } else {
        holder = THIS_COPY;
    }
}

void liburcu_fork_end_in_parent(void)
{
    if (holder == THIS_COPY)
        liburcu_drop_locks();
    if (holder != NOT_OUR_CONCERN)
        sections_open_turnstile();
}

/* Whether the child can use liburcu. */
static bool settle_child(void)
{
    if (holder == NOBODY && !locks_are_known())
        return false;
    /*
     * An earlier handler may have started a reader, as call_rcu's does, which must not be
     * forgotten. So the parent's readers stay on the list, and only their sections end.
     */
    if (holder == NOBODY && threads_count() != 1) {
        if (duty != LIBURCU_DUTY_LEAVE || !await_locks(clock_now()))
            return false;
        periods_end_marked_sections(liburcu_parts()->readers);
        liburcu_drop_locks();
        return true;
    }
    /* If they are free, a host's handlers have been here, or no other thread was inside liburcu. */
    if (holder == NOBODY && !liburcu_take_locks(0, 0))
        return false;
    sections_forget_other_threads();
    return true;
}

bool liburcu_fork_end_in_child(void)
{
    struct liburcu_parts *parts = liburcu_parts();
    liburcu_free_third_lock();
    if (holder != NOT_OUR_CONCERN) {
        parts->is_lost = !settle_child();
        sections_open_turnstile();
    }
    return !parts->is_lost;
}

/* Decides at each fork who takes liburcu's locks. docs/architecture.md has the table of cases. */
#include "registry/process/liburcu_fork.h"

#include "atomics/periods.h"
#include "atomics/publish.h"
#include "atomics/sections.h"
#include "registry/process/grace.h"
#include "registry/process/liburcu_parts.h"

#include <plugreg/read.h>

/* Only a grace period of the host's own keeps the locks for long, and it may wait for this fork. */
#define STUCK_MS 800
#define GLANCE_MS 10

static enum liburcu_duty duty; /* written only at load */

/* Who has liburcu's locks for this thread's fork. */
static _Thread_local enum __attribute__((packed)) {
    NOT_OUR_CONCERN, /* a handler that ran before ours, or the first copy on this liburcu */
    NOBODY_YET,
    NOBODY,
    THIS_COPY
} holder;

void liburcu_fork_set_up(enum liburcu_duty given)
{
    duty = given;
}

struct patience {
    bool phase;
    int64_t deadline;
};

static struct patience fresh_patience(void)
{
    return (struct patience){periods_phase(), clock_after_ms(STUCK_MS)};
}

/* It lasts for as long as the host's grace periods keep ending. */
static bool patience_lasts(struct patience *patience)
{
    if (patience->phase != periods_phase())
        *patience = fresh_patience();
    return clock_now() < patience->deadline;
}

/* Seeking cannot be given up, so the grace thread does it, before its first period. */
static bool await_parts(void)
{
    const struct liburcu_parts *parts = liburcu_parts();
    if (FOLLOW(parts->were_sought))
        return true;
    struct patience patience = fresh_patience();
    writer_lock();
    grace_request_locked();
    grace_hurry_locked();
    while (!FOLLOW(parts->were_sought) && !grace_obstacle_locked() && patience_lasts(&patience))
        writer_wait_locked(clock_after_ms(GLANCE_MS));
    writer_unlock();
    return FOLLOW(parts->were_sought);
}

void liburcu_fork_begin(void)
{
    holder = NOT_OUR_CONCERN;
    if (duty == LIBURCU_DUTY_NONE || liburcu_parts()->is_lost || liburcu_locks_are_own())
        return;
    /* Register this thread now, or a first read in a later handler would meet the locks. */
    plugreg_read_end(plugreg_read_begin());
    holder = await_parts() ? NOBODY_YET : NOBODY;
}

/* Their order is not known, so this never waits for one while it has the other. */
static bool take_locks(unsigned wait_ms, size_t first)
{
    pthread_mutex_t *const *locks = liburcu_parts()->locks;
    struct timespec until = clock_date_after_ms(wait_ms);
    if (pthread_mutex_timedlock(locks[first], &until))
        return false;
    if (!pthread_mutex_trylock(locks[!first]))
        return true;
    pthread_mutex_unlock(locks[first]);
    return false;
}

static void drop_locks(void)
{
    for (size_t i = 0; i < LIBURCU_LOCKS; i++)
        pthread_mutex_unlock(liburcu_parts()->locks[i]);
}

static bool locks_are_known(void)
{
    return FOLLOW(liburcu_parts()->were_sought) && liburcu_parts()->locks[0];
}

void liburcu_fork_lock(void)
{
    if (holder != NOBODY_YET)
        return;
    holder = NOBODY;
    struct patience patience = fresh_patience();
    bool has_locks = false;
    for (size_t first = 0; locks_are_known() && !has_locks && patience_lasts(&patience); first ^= 1)
        has_locks = take_locks(GLANCE_MS, first);
    /* Having had them still helps: whoever was inside liburcu has now left. */
    if (has_locks && duty == LIBURCU_DUTY_LEAVE)
        drop_locks();
    else if (has_locks)
        holder = THIS_COPY;
}

void liburcu_fork_end_in_parent(void)
{
    if (holder == THIS_COPY)
        drop_locks();
}

bool liburcu_fork_end_in_child(void)
{
    struct liburcu_parts *parts = liburcu_parts();
    liburcu_free_third_lock();
    if (holder == NOT_OUR_CONCERN)
        return !parts->is_lost;
    /* If they are free, a host's handlers have been here, or no other thread was inside liburcu. */
    parts->is_lost = holder == NOBODY && !(locks_are_known() && take_locks(0, 0));
    if (parts->is_lost)
        return false;
    drop_locks();
    /* Forget the other threads. After a host's handlers, a second round does no harm. */
    sections_lock_liburcu();
    sections_unlock_liburcu(true);
    return true;
}

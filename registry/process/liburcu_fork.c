/* Decides at each fork who takes liburcu's locks. docs/architecture.md has the table of cases. */
#include "registry/process/liburcu_fork.h"

#include "atomics/sections.h"
#include "registry/base/clock.h"
#include "registry/process/grace.h"
#include "registry/process/held_locks.h"
#include "registry/process/other_copies.h"

#include <plugreg/read.h>

#define LOCK_COUNT 2

/* Written only at load. */
static struct dl_phdr_info liburcu;
static bool may_have_handlers;

/* liburcu's two locks, once we have held them. They guard this array. */
static pthread_mutex_t *locks[LOCK_COUNT];
static bool locks_are_known;

void liburcu_fork_set_up(const struct dl_phdr_info *object, bool handlers)
{
    liburcu = *object;
    may_have_handlers = handlers;
}

bool liburcu_synchronize(void)
{
    pthread_rwlock_wrlock(other_copies_periods());
    bool synchronized = sections_synchronize();
    pthread_rwlock_unlock(other_copies_periods());
    return synchronized;
}

static bool find_own_locks(pthread_mutex_t **found)
{
    return held_locks_find(&liburcu, PTHREAD_MUTEX_NORMAL, found, LOCK_COUNT) == LOCK_COUNT;
}

static bool hold_periods(unsigned patience_ms)
{
    /*
     * A host's handler that runs after ours waits for the grace period without a limit. So we do
     * too, now, before we take any lock that the period's readers may want.
     */
    if (patience_ms && may_have_handlers)
        return !pthread_rwlock_rdlock(other_copies_periods());
    struct timespec until = clock_date_after_ms(patience_ms);
    return !pthread_rwlock_timedrdlock(other_copies_periods(), &until);
}

struct liburcu_fork liburcu_fork_begin(unsigned patience_ms)
{
    struct liburcu_fork fork = {LOCKS_HELD_FOR_US, false};
    pthread_mutex_t *found[LOCK_COUNT];
    if (find_own_locks(found))
        return fork;
    fork.locks = LOCKS_OUT_OF_REACH;
    writer_lock();
    bool is_abandoned = grace_abandoned_locked();
    writer_unlock();
    bool inside = sections_inside();
    fork.holds_periods = hold_periods(inside ? 0 : patience_ms);
    if (!fork.holds_periods || inside || is_abandoned)
        return fork;
    fork.locks = may_have_handlers ? LOCKS_LEFT : LOCKS_OURS;
    /* Register this thread now, or the child's first read could meet a lock that is held. */
    plugreg_read_end(plugreg_read_begin());
    return fork;
}

void liburcu_fork_lock(const struct liburcu_fork *fork)
{
    if (fork->locks != LOCKS_OURS && fork->locks != LOCKS_LEFT)
        return;
    sections_lock_liburcu();
    if (fork->locks == LOCKS_OURS)
        return;
    /* While we have the locks, note where they are, so that the child can test them. */
    if (!locks_are_known)
        locks_are_known = find_own_locks(locks);
    sections_unlock_liburcu(false);
}

void liburcu_fork_end_in_parent(const struct liburcu_fork *fork)
{
    if (fork->locks == LOCKS_OURS)
        sections_unlock_liburcu(false);
    if (fork->holds_periods)
        pthread_rwlock_unlock(other_copies_periods());
}

/* If both are free, a host's handlers have been here, or no other thread was inside liburcu. */
static bool locks_are_free(void)
{
    for (size_t i = 0; i < LOCK_COUNT; i++)
        if (!locks_are_known || pthread_mutex_trylock(locks[i]) || pthread_mutex_unlock(locks[i]))
            return false;
    return true;
}

bool liburcu_fork_end_in_child(const struct liburcu_fork *fork)
{
    if (fork->locks == LOCKS_OUT_OF_REACH || (fork->locks == LOCKS_LEFT && !locks_are_free()))
        return false;
    /* A host may import the handlers and never call them. A second round does no harm. */
    if (fork->locks == LOCKS_LEFT)
        sections_lock_liburcu();
    if (fork->locks != LOCKS_HELD_FOR_US)
        sections_unlock_liburcu(true);
    return true;
}

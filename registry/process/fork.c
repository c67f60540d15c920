/* The fork handlers. Their waits give up, and a child that is then not whole says so. */
#include "atomics/publish.h"
#include "atomics/sections.h"
#include "registry/base/cancellation.h"
#include "registry/process/gate.h"
#include "registry/process/grace.h"
#include "registry/process/liburcu_fork.h"
#include "registry/process/other_copies.h"
#include "registry/process/process.h"
#include "registry/process/reclaimer.h"

/* How long a fork waits for calls into the loader, and at least how long in its last step. */
#define FORK_WAIT_MS 1000
#define LAST_WAIT_MS 200

/* Under the writer lock. */
static struct fork_hook *hooks;

static unsigned loader_threads;               /* those between process_loader_enter and its leave */
static unsigned forks_waiting, forks_locking; /* all under way; those in their last step */
static int64_t loader_closed_until; /* how long a fork may keep threads out of the loader */

static _Thread_local unsigned loader_depth;
static bool loader_broken; /* written only in a new child */

/*
 * Only the leader uses these. Forks queue at the lock, since they would take each other's hold on
 * liburcu for a stuck grace period. It guards the number of copies that take part.
 */
static pthread_mutex_t one_fork = PTHREAD_MUTEX_INITIALIZER;
static size_t forking_copies;

/* As pthread_atfork, but with no owner, whose destructors would take the handlers away at exit. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
int __register_atfork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void),
                      void *owner);

void process_loader_enter(void)
{
    if (loader_depth++)
        return;
    cancellation_defer();
    writer_lock();
    /*
     * Let a fork go first. The wait is bounded, since we may hold the loader's lock, which a thread
     * that the fork waits for may need. Inside a read section we wait only for a fork in its last
     * step: before that it may be waiting for the host's grace period, and so for us.
     */
    while (forks_waiting && (forks_locking || !sections_inside()) &&
           writer_wait_locked(loader_closed_until))
        continue;
    loader_threads++;
    writer_unlock();
}

void process_loader_leave(void)
{
    if (--loader_depth)
        return;
    writer_lock();
    loader_threads--;
    if (forks_waiting)
        writer_wake_locked();
    writer_unlock();
    cancellation_allow();
}

bool process_loader_usable(void)
{
    return !loader_broken;
}

void process_on_fork(struct fork_hook *hook)
{
    writer_lock();
    hook->next = hooks;
    hooks = hook;
    writer_unlock();
}

static bool others_in_loader_locked(void)
{
    return loader_threads > (loader_depth ? 1U : 0U);
}

static void wait_for_loader_locked(int64_t deadline)
{
    loader_closed_until = clock_after_ms(FORK_WAIT_MS);
    while (others_in_loader_locked() && writer_wait_locked(deadline))
        continue;
}

static void wait_for_loader(int64_t deadline)
{
    writer_lock();
    forks_waiting++;
    wait_for_loader_locked(deadline);
    writer_unlock();
}

static void lock(int64_t deadline)
{
    writer_lock();
    forks_locking++;
    wait_for_loader_locked(deadline);
    gate_before_fork_locked();
}

static void end_in_parent(void)
{
    liburcu_fork_end_in_parent();
    forks_waiting--;
    forks_locking--;
    writer_wake_locked();
    writer_unlock();
}

static void end_in_child(void)
{
    if (!liburcu_fork_end_in_child())
        grace_abandon_locked();
    other_copies_reset_after_fork();
    loader_broken |= others_in_loader_locked();
    loader_threads = loader_depth ? 1 : 0;
    forks_waiting = forks_locking = 0;
    writer_reset_after_fork_locked();
    gate_reset_after_fork_locked();
    process_reset_work_after_fork_locked();
    pins_reset_after_fork_locked();
    grace_reset_after_fork_locked();
    reclaimer_reset_after_fork_locked();
    for (const struct fork_hook *hook = hooks; hook; hook = hook->next)
        hook->reset_locked();
    grace_finish_fork_locked();
    writer_unlock();
}

/* The steps of a copy of plugreg, counted from the leader, which is this one. */
static const struct fork_steps *steps_of(size_t copy)
{
    const struct copy_card *card = other_copies_own_card();
    while (copy--)
        card = FOLLOW(card->next);
    return card->steps;
}

static size_t count_copies(void)
{
    size_t copies = 0;
    for (const struct copy_card *card = other_copies_own_card(); card; card = FOLLOW(card->next))
        copies++;
    return copies;
}

static void lock_copies(size_t copies)
{
    for (size_t i = 0; i < copies; i++)
        steps_of(i)->begin();
    int64_t deadline = clock_after_ms(FORK_WAIT_MS);
    for (size_t i = 0; i < copies; i++)
        steps_of(i)->wait_for_loader(deadline);
    int64_t queued_at = clock_now();
    pthread_mutex_lock(&one_fork);
    forking_copies = copies;
    /* This may wait for the host's own grace period, whose readers may want any copy's lock. */
    for (size_t i = 0; i < copies; i++)
        steps_of(i)->lock_liburcu(queued_at);
    int64_t soonest = clock_after_ms(LAST_WAIT_MS);
    for (size_t i = 0; i < copies; i++)
        steps_of(i)->lock(deadline > soonest ? deadline : soonest);
}

static void after_fork_in_parent(void)
{
    for (size_t i = forking_copies; i--;)
        steps_of(i)->end_in_parent();
    pthread_mutex_unlock(&one_fork);
}

/* If another copy was loaded during the waits, they start again. */
static void before_fork(void)
{
    lock_copies(count_copies());
    while (forking_copies != count_copies()) {
        after_fork_in_parent();
        lock_copies(count_copies());
    }
}

static void after_fork_in_child(void)
{
    for (size_t i = 0; i < forking_copies; i++)
        steps_of(i)->end_in_child();
    pthread_mutex_unlock(&one_fork);
}

void process_join_forks(void)
{
    static const struct fork_steps steps = {
        liburcu_fork_begin, wait_for_loader, liburcu_fork_lock, lock, end_in_parent, end_in_child};
    writer_lock();
    if (liburcu_parts()->is_lost)
        grace_abandon_locked();
    writer_unlock();
    if (other_copies_join(&steps))
        __register_atfork(before_fork, after_fork_in_parent, after_fork_in_child, NULL);
}

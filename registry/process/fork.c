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

static unsigned loader_threads; /* those between process_loader_enter and its leave */
static unsigned forks_waiting;
static int64_t loader_closed_until; /* how long a fork may keep threads out of the loader */

static _Thread_local unsigned loader_depth;
static bool loader_broken; /* written only in a new child */

/* The copies that take part in this fork. Only the leader uses it, under its writer lock. */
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
     * that the fork waits for may need.
     */
    while (forks_waiting && writer_wait_locked(loader_closed_until))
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
    int64_t soonest = clock_after_ms(LAST_WAIT_MS); /* after a queue of other forks */
    wait_for_loader_locked(deadline > soonest ? deadline : soonest);
    gate_before_fork_locked();
    liburcu_fork_prepare_locked();
    sections_begin_fork();
}

static void end_in_parent(void)
{
    liburcu_fork_end_in_parent_locked();
    sections_end_fork();
    forks_waiting--;
    writer_wake_locked();
    writer_unlock();
}

static void end_in_child(void)
{
    if (!liburcu_fork_end_in_child_locked())
        grace_abandon_locked();
    other_copies_reset_after_fork();
    loader_broken |= others_in_loader_locked();
    loader_threads = loader_depth ? 1 : 0;
    forks_waiting = 0;
    writer_reset_after_fork_locked();
    gate_reset_after_fork_locked();
    process_reset_work_after_fork_locked();
    pins_reset_after_fork_locked();
    grace_reset_after_fork_locked();
    reclaimer_reset_after_fork_locked();
    for (const struct fork_hook *hook = hooks; hook; hook = hook->next)
        hook->reset_locked();
    grace_finish_fork_locked();
    sections_end_fork();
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
    for (size_t i = 0; i < copies; i++)
        steps_of(i)->lock(deadline);
    forking_copies = copies;
}

static void after_fork_in_parent(void)
{
    for (size_t i = forking_copies; i--;)
        steps_of(i)->end_in_parent();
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
    /* Each copy restores the cancel state that it found, and only the leader found the host's. */
    cancellation_defer();
    for (size_t i = 0, copies = forking_copies; i < copies; i++)
        steps_of(i)->end_in_child();
    cancellation_allow();
}

void process_join_forks(void)
{
    static const struct fork_steps steps = {liburcu_fork_begin, wait_for_loader, lock,
                                            end_in_parent, end_in_child};
    writer_lock();
    if (liburcu_parts()->is_lost)
        grace_abandon_locked();
    writer_unlock();
    if (other_copies_join(&steps))
        __register_atfork(before_fork, after_fork_in_parent, after_fork_in_child, NULL);
}

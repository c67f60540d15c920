/* Fork handlers that never deadlock. A child that could not be left whole never reclaims. */
#include "atomics/sections.h"
#include "registry/base/cancellation.h"
#include "registry/process/gate.h"
#include "registry/process/grace.h"
#include "registry/process/process.h"
#include "registry/process/reclaimer.h"

#include <signal.h>

/* In all, and the part of it that a grace period may use. */
#define FORK_WAIT_MS 1000
#define FORK_GRACE_WAIT_MS 800

static struct fork_hook *hooks;
static bool urcu_left_to_host;

static unsigned loader_threads, forks_waiting;
static _Thread_local unsigned loader_depth;
static bool loader_broken; /* written only in a new child */

/* Decided before the fork, and guarded by the lock, which is held across it. */
static bool called_urcu, urcu_whole;

void process_loader_enter(void)
{
    if (loader_depth++)
        return;
    cancellation_defer();
    writer_lock();
    /* Bounded, since we may hold the loader's lock, and the fork may be waiting for just that. */
    int64_t deadline = forks_waiting ? clock_after_ms(FORK_WAIT_MS) : 0;
    while (forks_waiting && writer_wait_locked(deadline))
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

void plugreg_leave_urcu_fork_to_host(void)
{
    writer_lock();
    urcu_left_to_host = true;
    writer_unlock();
}

static bool others_in_loader_locked(void)
{
    return loader_threads > (loader_depth ? 1U : 0U);
}

/*
 * A host's own call of liburcu's handler waits for our grace period, whose readers may want our
 * lock. If that call is still to come, we must do the waiting first, however long it takes. It has
 * blocked all signals if it has come, and then the period may be waiting for the fork.
 */
static int64_t grace_deadline(bool by_host)
{
    sigset_t blocked;
    if (by_host && !pthread_sigmask(SIG_BLOCK, NULL, &blocked) && !sigismember(&blocked, SIGSEGV))
        return INT64_MAX;
    return clock_after_ms(FORK_GRACE_WAIT_MS);
}

static void before_fork(void)
{
    bool inside = sections_inside();
    int64_t deadline = clock_after_ms(FORK_WAIT_MS);
    writer_lock();
    bool by_host = urcu_left_to_host;
    /* The grace period first: it may be waiting for a reader that is about to load something. */
    bool quiet = grace_suspend_locked(inside ? 0 : grace_deadline(by_host));
    int64_t soonest = clock_after_ms(FORK_WAIT_MS - FORK_GRACE_WAIT_MS);
    deadline = deadline > soonest ? deadline : soonest;
    forks_waiting++;
    while (others_in_loader_locked() && writer_wait_locked(deadline))
        continue;
    bool call_urcu = quiet && !inside && !by_host && !grace_abandoned_locked();
    if (call_urcu) {
        /* This may wait for another library's grace period, whose readers may want our lock. */
        writer_unlock();
        sections_before_fork();
        writer_lock();
    }
    called_urcu = call_urcu;
    urcu_whole = call_urcu || by_host;
}

static void after_fork_in_parent(void)
{
    if (called_urcu)
        sections_after_fork(false);
    forks_waiting--;
    grace_resume_locked();
    writer_wake_locked();
    writer_unlock();
}

static void after_fork_in_child(void)
{
    if (called_urcu)
        sections_after_fork(true);
    loader_broken |= others_in_loader_locked();
    loader_threads = loader_depth ? 1 : 0;
    forks_waiting = 0;
    writer_reset_after_fork_locked();
    gate_reset_after_fork_locked();
    process_reset_work_after_fork_locked();
    pins_reset_after_fork_locked();
    /* Suspended until the end, so that what the resets retire waits for the child's first write. */
    grace_reset_after_fork_locked(urcu_whole);
    reclaimer_reset_after_fork_locked();
    for (const struct fork_hook *hook = hooks; hook; hook = hook->next)
        hook->reset_locked();
    grace_finish_fork_locked();
    writer_unlock();
}

__attribute__((constructor(102))) static void fork_handlers_install(void)
{
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

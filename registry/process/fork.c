/* Fork handlers that never deadlock. A child that could not be left whole never reclaims. */
#include "atomics/at_load.h"
#include "registry/base/cancellation.h"
#include "registry/process/gate.h"
#include "registry/process/grace.h"
#include "registry/process/liburcu_fork.h"
#include "registry/process/process.h"
#include "registry/process/reclaimer.h"

/* In all, and the part of it that a grace period may use. */
#define FORK_WAIT_MS 1000
#define FORK_GRACE_WAIT_MS 800

static struct fork_hook *hooks;

static unsigned loader_threads, forks_waiting;
static _Thread_local unsigned loader_depth;
static bool loader_broken; /* written only in a new child */

/* Decided before the fork, and guarded by the lock, which is held across it. */
static struct liburcu_fork current;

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

static bool others_in_loader_locked(void)
{
    return loader_threads > (loader_depth ? 1U : 0U);
}

static void before_fork(void)
{
    int64_t deadline = clock_after_ms(FORK_WAIT_MS);
    /* The grace period first: it may be waiting for a reader that is about to load something. */
    struct liburcu_fork fork = liburcu_fork_begin(FORK_GRACE_WAIT_MS);
    int64_t soonest = clock_after_ms(FORK_WAIT_MS - FORK_GRACE_WAIT_MS);
    deadline = deadline > soonest ? deadline : soonest;
    writer_lock();
    forks_waiting++;
    while (others_in_loader_locked() && writer_wait_locked(deadline))
        continue;
    writer_unlock();
    /* This may wait for the host's own grace period, whose readers may want our lock. */
    liburcu_fork_lock(&fork);
    writer_lock();
    current = fork;
}

static void after_fork_in_parent(void)
{
    liburcu_fork_end_in_parent(&current);
    forks_waiting--;
    writer_wake_locked();
    writer_unlock();
}

static void after_fork_in_child(void)
{
    bool urcu_whole = liburcu_fork_end_in_child(&current);
    loader_broken |= others_in_loader_locked();
    loader_threads = loader_depth ? 1 : 0;
    forks_waiting = 0;
    writer_reset_after_fork_locked();
    gate_reset_after_fork_locked();
    process_reset_work_after_fork_locked();
    pins_reset_after_fork_locked();
    grace_reset_after_fork_locked(urcu_whole);
    reclaimer_reset_after_fork_locked();
    for (const struct fork_hook *hook = hooks; hook; hook = hook->next)
        hook->reset_locked();
    grace_finish_fork_locked();
    writer_unlock();
}

static void fork_handlers_install(void)
{
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}
AT_LOAD(STAGE_SERVICES, fork_handlers_install);

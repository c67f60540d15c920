/*
 * Stops reclaiming at exit, before the plugins' own destructors run. libc runs the newest exit hook
 * first, and each plugin that is loaded may add some. So ours is moved to the front again after
 * each load.
 */
#include "registry/base/cancellation.h"
#include "registry/process/process.h"
#include "registry/process/writer_lock.h"

#include <plugreg/adapter.h>

#define EXIT_WAIT_MS 1000

/* The Itanium C++ ABI's calls. Unlike atexit, they can take a hook off the list again. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
int __cxa_atexit(void (*hook)(void *), void *argument, void *owner);
void __cxa_finalize(void *owner);
/* NOLINTEND(bugprone-reserved-identifier) */

/* Under the writer lock. The counts are of process_work_begin_locked: all, and this thread's. */
static bool exiting;
static unsigned all_work;
static _Thread_local unsigned own_work;

/* Under the writer lock. One thread at a time moves the hook, for all who want it moved. */
static bool move_wanted, moving;

/*
 * Only for the thread that is moving. The hook is registered under one of two addresses in turn, so
 * that __cxa_finalize of the old one does not remove the new entry too.
 */
static char owners[2];
static bool current_owner;
static _Thread_local bool renewing; /* the hook is being called by a move, and not by exit */

void process_work_begin_locked(void)
{
    all_work++;
    own_work++;
    cancellation_defer();
}

void process_work_end_locked(void)
{
    all_work--;
    own_work--;
    cancellation_allow();
    if (exiting)
        writer_wake_locked();
}

void process_reset_work_after_fork_locked(void)
{
    all_work = own_work;
}

bool process_exiting_locked(void)
{
    return exiting;
}

static struct plugreg_exit_hook *adapter_hooks; /* under the writer lock */

void plugreg_at_exit(struct plugreg_exit_hook *hook)
{
    writer_lock();
    hook->next = adapter_hooks;
    adapter_hooks = hook;
    writer_unlock();
}

static void stop_at_exit(void *unused)
{
    (void)unused;
    writer_lock();
    for (const struct plugreg_exit_hook *hook; (hook = adapter_hooks);) {
        adapter_hooks = hook->next;
        writer_unlock();
        hook->run();
        writer_lock();
    }
    int64_t deadline = clock_after_ms(exiting ? 0 : EXIT_WAIT_MS);
    exiting = true;
    while (all_work > own_work && writer_wait_locked(deadline))
        continue;
    writer_unlock();
}

/*
 * libc calls a hook as it removes it, with its list unlocked. Registering from there, under the
 * other owner, reuses the entry, and makes libc start its walk again: an exit on another thread
 * may have freed the block that it stood on.
 */
static void moving_hook(void *unused)
{
    if (!renewing) {
        stop_at_exit(unused);
        return;
    }
    renewing = false;
    current_owner = !current_owner;
    __cxa_atexit(moving_hook, NULL, &owners[current_owner]);
}

static void move_hook(void)
{
    /* This one never moves, and catches an exit that comes while the other is off the list. */
    static bool anchored;
    if (!anchored)
        anchored = !__cxa_atexit(stop_at_exit, NULL, &anchored);
    renewing = true;
    __cxa_finalize(&owners[current_owner]);
    if (renewing)
        moving_hook(NULL);
}

void process_renew_exit_hook(void)
{
    /* Where the loader may have been left locked by a fork, so may libc's list of exit hooks. */
    if (!process_loader_usable())
        return;
    process_loader_enter();
    writer_lock();
    move_wanted = true;
    while (move_wanted && !moving && !exiting) {
        move_wanted = false;
        moving = true;
        process_work_begin_locked();
        writer_unlock();
        move_hook();
        writer_lock();
        process_work_end_locked();
        moving = false;
    }
    writer_unlock();
    process_loader_leave();
}

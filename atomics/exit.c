/* Stops reclaiming at exit, before the plugins' own destructors run. */
#include "atomics/cancellation.h"
#include "atomics/process.h"
#include "atomics/writer_lock.h"

#define EXIT_WAIT_MS 1000

/* The Itanium C++ ABI's calls. Unlike atexit, they can take a hook off the list again. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
int __cxa_atexit(void (*hook)(void *), void *argument, void *owner);
void __cxa_finalize(void *owner);
/* NOLINTEND(bugprone-reserved-identifier) */

static bool exiting;
static unsigned all_work;
static _Thread_local unsigned own_work;
static _Thread_local bool renewing;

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

static void exit_hook(void *unused)
{
    (void)unused;
    if (renewing)
        return;
    writer_lock();
    int64_t deadline = clock_after_ms(exiting ? 0 : EXIT_WAIT_MS);
    exiting = true;
    while (all_work > own_work && writer_wait_locked(deadline))
        continue;
    writer_unlock();
}

/* Removing comes first, so that libc reuses the entry and its list does not grow with each swap. */
void process_renew_exit_hook(void)
{
    static char owner;
    /* libc's lock on that list is one more that it does not reset in a child. */
    if (!process_loader_usable())
        return;
    process_loader_enter();
    renewing = true;
    __cxa_finalize(&owner);
    renewing = false;
    __cxa_atexit(exit_hook, NULL, &owner);
    process_loader_leave();
}

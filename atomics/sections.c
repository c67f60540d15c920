#include "atomics/sections.h"

#include "atomics/thread_sanitizer.h"

#include <plugreg/read.h>

#include <errno.h>
#include <linux/membarrier.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <urcu/urcu-bp.h>
/* For the declarations of liburcu's exported variables; none of its inline functions is used. */
#include <urcu/static/urcu-bp.h>

/*
 * ThreadSanitizer cannot see membarrier, so it is told that the end of each section happens before
 * the end of a grace period. Readers only release, so races between them are still reported.
 */
static char grace_token;

static unsigned long *const no_reader = NULL;
__thread struct plugreg_thread_ plugreg_this_thread_ PLUGREG_TLS_MODEL_ = {
    .reader = &no_reader, .grace = &urcu_bp_gp.ctr};

/* Written only while no other thread can call us: at load, and in a new child. */
static const char *slow_reason = "the library's constructor has not run";
static bool abandoned;

/* The counter is the first member of liburcu's reader; check_layout tests that. */
static unsigned long *const *urcu_reader_address(void)
{
    return (unsigned long *const *)&URCU_TLS(urcu_bp_reader);
}

static bool untracked(void)
{
    return abandoned && !*urcu_reader_address();
}

struct plugreg_guard plugreg_read_begin_slow_(void)
{
    /* Nothing is reclaimed in an abandoned process, so its new threads need not be counted. */
    if (untracked())
        return (struct plugreg_guard){NULL};
    if (!*urcu_reader_address()) {
        int saved_errno = errno;
        urcu_bp_register_thread();
        errno = saved_errno;
    }
    urcu_bp_read_lock();
    if (slow_reason)
        return (struct plugreg_guard){NULL};
    plugreg_this_thread_.reader = urcu_reader_address();
    return (struct plugreg_guard){*plugreg_this_thread_.reader};
}

void plugreg_read_end_slow_(void)
{
    if (untracked())
        return;
    if (!sections_inside()) {
        /* Counting below zero would stall every later grace period. */
        fputs("plugreg: a read section was ended twice, or on another thread\n", stderr);
        return;
    }
    TSAN_RELEASE(&grace_token);
    urcu_bp_read_unlock();
}

void plugreg_read_refresh_slow_(void)
{
    plugreg_read_end_slow_();
    plugreg_read_begin_slow_();
}

const char *plugreg_read_slow_reason(void)
{
    return slow_reason;
}

bool sections_inside(void)
{
    return *urcu_reader_address() && urcu_bp_read_ongoing();
}

bool sections_synchronize(void)
{
    /* liburcu aborts if a seccomp filter has denied membarrier since it was loaded. */
    if (urcu_bp_has_sys_membarrier && syscall(SYS_membarrier, MEMBARRIER_CMD_QUERY, 0, 0) < 0)
        return false;
    urcu_bp_synchronize_rcu();
    TSAN_ACQUIRE(&grace_token);
    return true;
}

void sections_before_fork(void)
{
    /* A first read takes a lock that these handlers miss, so it must not be left to the child. */
    urcu_bp_register_thread();
    urcu_bp_before_fork();
}

void sections_after_fork(bool in_child)
{
    if (in_child)
        urcu_bp_after_fork_child();
    else
        urcu_bp_after_fork_parent();
}

void sections_abandon(void)
{
    abandoned = true;
}

/* Compares what liburcu's own functions do to the counter with what the inline path would do. */
static bool check_layout(void)
{
    urcu_bp_read_lock();
    const unsigned long *counter = *urcu_reader_address();
    unsigned long outer = *counter;
    urcu_bp_read_lock();
    bool same = *counter == outer + 1 &&
                (unsigned)urcu_bp_read_ongoing() == (*counter & PLUGREG_DEPTH_MASK_);
    urcu_bp_read_unlock();
    urcu_bp_read_unlock();
    unsigned long global = plugreg_grace_counter_();
    return same && *counter == outer - 1 && (global & PLUGREG_DEPTH_MASK_) == 1;
}

__attribute__((constructor(101))) static void sections_init(void)
{
    if (!check_layout())
        slow_reason = "this liburcu lays out its readers differently";
    else if (!urcu_bp_has_sys_membarrier)
        slow_reason = "membarrier(2) is not available";
    else
        slow_reason = NULL;
#ifdef THREAD_SANITIZER
    slow_reason = "plugreg was built with ThreadSanitizer";
#endif
}

/* The slow path of read sections, and the choice at load of the path to use. */
#include "atomics/sections.h"

#include "atomics/at_load.h"
#include "atomics/futex.h"
#include "atomics/liburcu.h"
#include "atomics/thread_sanitizer.h"
#include "atomics/thread_words.h"

#include <plugreg/read.h>

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

/*
 * ThreadSanitizer cannot see membarrier, so it is told that the end of each section happens before
 * the end of a grace period. Readers only release, so races between them are still reported.
 */
static char grace_token;

/* Written only while no other thread can call us: at load, and in a new child. */
static const char *slow_reason = "the library's constructor has not run";
static bool knows_counters;
static bool counts_directly; /* sections need neither liburcu's functions nor a fence */
static bool abandoned;

/* The id of the process that is forking, or 0. */
static int forking_process;

/* The counter is the first member of liburcu's reader; check_layout tests that. */
static unsigned long *own_counter(void)
{
    return (unsigned long *)URCU_TLS(urcu_bp_reader);
}

static bool untracked(void)
{
    return abandoned && !own_counter();
}

void sections_begin_fork(void)
{
    if (!abandoned)
        __atomic_store_n(&forking_process, getpid(), __ATOMIC_RELAXED);
}

void sections_end_fork(void)
{
    __atomic_store_n(&forking_process, 0, __ATOMIC_RELEASE);
    futex_wake_all(&forking_process);
}

static void await_end_of_fork(void)
{
    for (int seen;
         (seen = __atomic_load_n(&forking_process, __ATOMIC_ACQUIRE)) && seen != getpid();)
        futex_wait(&forking_process, seen);
}

/* Nothing is reclaimed in an abandoned process, so its new threads need not be counted. */
static void register_thread(void)
{
    int saved_errno = errno;
    await_end_of_fork();
    if (!abandoned)
        urcu_bp_register();
    errno = saved_errno;
}

struct plugreg_guard plugreg_read_begin_slow_(void)
{
    /* Without static TLS every section comes here, so this looks the counter up only once. */
    unsigned long *counter = own_counter();
    if (!PLUGREG_LIKELY_(counter)) {
        register_thread();
        counter = own_counter();
        if (!counter)
            return (struct plugreg_guard){NULL};
    }
    if (!counts_directly) {
        urcu_bp_read_lock();
        return (struct plugreg_guard){NULL};
    }
    plugreg_read_enter_(counter);
    return (struct plugreg_guard){counter};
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
    return own_counter() && urcu_bp_read_ongoing();
}

bool sections_have_record(void)
{
    return own_counter();
}

bool sections_know_counters(void)
{
    return knows_counters;
}

void sections_acquire_ends(void)
{
    TSAN_ACQUIRE(&grace_token);
}

/*
 * This function is chosen because a program may have its own copy of one of liburcu's variables, or
 * its own stub for a fork handler, and those addresses lie outside liburcu.
 */
const void *sections_liburcu_address(void)
{
    return __extension__(const void *) urcu_bp_register;
}

/* Gives the mask from before. */
static sigset_t block_signals(void)
{
    sigset_t all, own;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &own);
    return own;
}

/* liburcu saves the signal mask here, and sets it again in a later child. So it blocks all. */
void sections_run_with_liburcus_locks(void (*work)(void))
{
    sigset_t own = block_signals();
    urcu_bp_before_fork();
    work();
    urcu_bp_after_fork_parent();
    pthread_sigmask(SIG_SETMASK, &own, NULL);
}

void sections_feign(enum liburcu_call call, jmp_buf way_out)
{
    sigset_t own = block_signals();
    struct urcu_bp_reader *volatile record = URCU_TLS(urcu_bp_reader);
    URCU_TLS(urcu_bp_reader) = NULL;
    if (!setjmp(way_out)) {
        if (call == LIBURCU_FIRST_READ)
            urcu_bp_register();
        else
            urcu_bp_before_fork();
    }
    URCU_TLS(urcu_bp_reader) = record;
    pthread_sigmask(SIG_SETMASK, &own, NULL);
}

void sections_forget_other_threads(void)
{
    sigset_t own;
    pthread_sigmask(SIG_SETMASK, NULL, &own);
    urcu_bp_after_fork_child();
    pthread_sigmask(SIG_SETMASK, &own, NULL);
}

void sections_abandon(void)
{
    abandoned = true;
}

/* Compares what liburcu's own functions do to the counter with what the inline path would do. */
static bool check_layout(void)
{
    urcu_bp_read_lock();
    const unsigned long *counter = own_counter();
    unsigned long outer = *counter;
    urcu_bp_read_lock();
    bool same = *counter == outer + 1 &&
                (unsigned)urcu_bp_read_ongoing() == (*counter & PLUGREG_DEPTH_MASK_);
    urcu_bp_read_unlock();
    urcu_bp_read_unlock();
    unsigned long global = __atomic_load_n(&urcu_bp_gp.ctr, __ATOMIC_RELAXED);
    return same && *counter == outer - 1 && (global & PLUGREG_DEPTH_MASK_) == 1;
}

static void sections_init(void)
{
    struct plugreg_places_ places = {thread_words_find_reader(), &urcu_bp_gp.ctr};
    knows_counters = check_layout();
    if (!knows_counters)
        slow_reason = "this liburcu lays out its readers differently";
    else if (!urcu_bp_has_sys_membarrier)
        slow_reason = "membarrier(2) is not available";
    else
        slow_reason = NULL;
#ifdef THREAD_SANITIZER
    slow_reason = "plugreg was built with ThreadSanitizer";
#endif
    counts_directly = !slow_reason;
    if (!counts_directly)
        places.reader = 0;
    else if (!places.reader)
        slow_reason = THREAD_WORDS_MISSING;
    thread_words_publish(places);
}
AT_LOAD(STAGE_READS, sections_init);

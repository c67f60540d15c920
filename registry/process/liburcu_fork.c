#include "registry/process/liburcu_fork.h"

#include "atomics/claim.h"
#include "atomics/futex.h"
#include "atomics/periods.h"
#include "atomics/publish.h"
#include "atomics/sections.h"
#include "registry/base/clock.h"
#include "registry/base/threads.h"
#include "registry/process/held_locks.h"
#include "registry/process/liburcu_parts.h"

#include <plugreg/read.h>

#include <sys/mman.h>
#include <unistd.h>

/*
 * A grace period of the host's own keeps the locks while it waits, perhaps for this very fork. So a
 * wait gives up once no period has ended for a while, and in the end even if they keep ending.
 */
#define STUCK_MS 800
#define STARVED_MS 5000

/* Written only at load. Only the hook finds the third lock. */
static bool has_hook;
static pthread_mutex_t *third_lock;

/*
 * The id of the process that liburcu's state fits, negated while a thread mends it. A child finds
 * it zeroed, since in a new PID namespace it may have its parent's id.
 */
static int *fitted_process;

/* Under the writer lock. These are published by `is_forking`. */
static bool is_forking;
static pthread_t forking_thread;
static int forking_name; /* as the parent's mutexes have it */
static enum child_state {
    AS_FORKED,
    MENDED,
    BEYOND_MENDING /* its locks or records have not been found */
} child_state;

static enum child_state mend(void)
{
    /* The third lock guards only a count of users, which may as well stay too high. */
    if (has_hook)
        pthread_mutex_init(third_lock, NULL);
    /* A host that has called liburcu's fork handler drops the locks, perhaps after another fork. */
    bool host_has_locks = liburcu_pass_locks_to_child(forking_name);
    if (host_has_locks)
        liburcu_parts_seek_with_locks();
    const struct liburcu_parts *parts = liburcu_parts();
    if (!parts->were_sought)
        return BEYOND_MENDING;
    if (!parts->locks[0] || !parts->records.chunks)
        return host_has_locks ? MENDED : BEYOND_MENDING;
    records_rebuild(&parts->records, forking_thread);
    for (size_t i = 0; i < LIBURCU_LOCKS && !host_has_locks; i++)
        pthread_mutex_init(parts->locks[i], NULL);
    return MENDED;
}

/* liburcu's own handler may be changing the records on the forking thread, under those locks. */
static bool may_mend(void)
{
    return pthread_equal(pthread_self(), forking_thread) || !liburcu_is_locked_by(forking_name);
}

/* No thread of the child gets past here earlier, so the locks are as the fork left them. */
static void mend_once_in_child(void)
{
    for (int own = getpid(), seen; (seen = FOLLOW(*fitted_process)) != own;) {
        if (seen == -own || !may_mend()) {
            futex_wait(fitted_process, seen);
        } else if (CLAIM(*fitted_process, seen, -own)) {
            child_state = mend();
            PUBLISH(*fitted_process, own);
            futex_wake_all(fitted_process);
        }
    }
}

static void before_use_of(const pthread_mutex_t *mutex)
{
    pthread_mutex_t *const *locks = liburcu_parts()->locks;
    if (FOLLOW(is_forking) && (mutex == third_lock || mutex == locks[0] || mutex == locks[1]))
        mend_once_in_child();
}

void liburcu_fork_set_up(struct liburcu_imports imports)
{
    void *page = mmap(NULL, sizeof *fitted_process, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return;
    madvise(page, sizeof *fitted_process, MADV_WIPEONFORK);
    fitted_process = page;
    has_hook = liburcu_hooks_install(imports, before_use_of, &third_lock);
}

/* For a load that met a grace period of the host's. */
static void seek_patiently(void)
{
    int64_t stuck_at = clock_after_ms(STUCK_MS), starved_at = clock_after_ms(STARVED_MS);
    bool phase = periods_phase();
    while (!FOLLOW(liburcu_parts()->were_sought) &&
           clock_now() < clock_earlier(stuck_at, starved_at)) {
        liburcu_parts_try_to_seek();
        if (phase != periods_phase()) {
            phase = !phase;
            stuck_at = clock_after_ms(STUCK_MS);
        }
    }
}

void liburcu_fork_begin(void)
{
    /* Among the copies of plugreg on one liburcu, the first acts for all. */
    if (!liburcu_parts_are_own() || liburcu_parts()->is_lost)
        return;
    /*
     * Register this thread now. Later, a first read by an earlier handler or by a traced malloc
     * could hang, and the child may need our record to find the others.
     */
    if (!liburcu_is_locked_by(held_locks_own_name())) {
        plugreg_read_end(plugreg_read_begin());
        if (has_hook)
            seek_patiently();
    } else if (has_hook) {
        liburcu_hooks_register_holder();
    }
}

void liburcu_fork_prepare_locked(void)
{
    forking_thread = pthread_self();
    forking_name = held_locks_own_name();
    child_state = AS_FORKED;
    if (has_hook) {
        PUBLISH(*fitted_process, getpid());
        PUBLISH(is_forking, true);
    }
}

void liburcu_fork_end_in_parent_locked(void)
{
    PUBLISH(is_forking, false);
}

/* liburcu can forget the parent's threads without our help, if none of them was inside it. */
static bool leave_to_liburcu(void)
{
    const struct liburcu_parts *parts = liburcu_parts();
    if (!parts->were_sought || !parts->locks[0] || !liburcu_take_locks(0, 0))
        return false;
    sections_forget_other_threads();
    return true;
}

static bool settle_child(void)
{
    if (has_hook)
        mend_once_in_child();
    PUBLISH(is_forking, false);
    if (child_state == MENDED)
        return true;
    /* The rest is safe only if no other thread can be using liburcu. */
    return threads_are_one() &&
           ((child_state == AS_FORKED && mend() == MENDED) || leave_to_liburcu());
}

bool liburcu_fork_end_in_child_locked(void)
{
    struct liburcu_parts *parts = liburcu_parts();
    if (liburcu_parts_are_own() && !settle_child())
        parts->is_lost = true;
    return !parts->is_lost;
}

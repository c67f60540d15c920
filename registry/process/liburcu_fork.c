#include "registry/process/liburcu_fork.h"

#include "atomics/periods.h"
#include "atomics/publish.h"
#include "atomics/sections.h"
#include "registry/base/thread_keys.h"
#include "registry/base/threads.h"
#include "registry/process/grace.h"
#include "registry/process/held_locks.h"
#include "registry/process/liburcu_parts.h"

#include <plugreg/read.h>

#include <unistd.h>

/*
 * A grace period of the host's own keeps the locks while it waits, perhaps for this very fork. So a
 * wait gives up once no period has ended for a while, and in the end even if they keep ending.
 */
#define STUCK_MS 800
#define STARVED_MS 5000
#define GLANCE_MS 10

/* How long a child may take to tell its own threads' locks from the parent's. */
#define MEND_MS 2000

/* As the parent's mutexes name it. Under the writer lock. */
static int forking_thread;

/* Among the copies of plugreg on one liburcu, the first acts for all. */
static bool is_our_concern(void)
{
    return liburcu_parts_are_own() && !liburcu_parts()->is_lost;
}

/* NULL if they have not been found. */
static const struct records *known_records(void)
{
    const struct liburcu_parts *parts = liburcu_parts();
    return FOLLOW(parts->were_sought) && parts->records.chunks ? &parts->records : NULL;
}

/* Seeking cannot be given up, so the grace thread does it, before its first period. */
static void await_parts(void)
{
    const struct liburcu_parts *parts = liburcu_parts();
    int64_t stuck_at = clock_after_ms(STUCK_MS), starved_at = clock_after_ms(STARVED_MS);
    bool phase = periods_phase();
    writer_lock();
    grace_request_locked();
    grace_hurry_locked();
    while (!FOLLOW(parts->were_sought) && !grace_obstacle_locked() &&
           clock_now() < clock_earlier(stuck_at, starved_at)) {
        writer_wait_locked(clock_after_ms(GLANCE_MS));
        if (phase != periods_phase()) {
            phase = !phase;
            stuck_at = clock_after_ms(STUCK_MS);
        }
    }
    writer_unlock();
}

void liburcu_fork_begin(void)
{
    /* If this thread has the locks, a host has called liburcu's handlers, which will do it all. */
    if (!is_our_concern() || liburcu_note_own_locks())
        return;
    /* Register this thread now, or a first read in an earlier handler could meet an orphan. */
    plugreg_read_end(plugreg_read_begin());
    if (!FOLLOW(liburcu_parts()->were_sought))
        await_parts();
}

void liburcu_fork_prepare_locked(void)
{
    forking_thread = held_locks_own_name();
    if (!is_our_concern() || !known_records())
        return;
    liburcu_note_third_lock();
    records_stamp_all(known_records());
}

static enum lock_fate fate_of(pthread_mutex_t *lock, bool is_alone)
{
    if (!is_alone)
        return held_locks_fate(lock, clock_after_ms(MEND_MS));
    return held_locks_look_at(lock) == LOOKS_FREE ? LOCK_IS_IN_ORDER : LOCK_IS_ORPHAN;
}

/* Sets of the two locks, with a bit for each. */
#define BOTH_LOCKS 3U

static void drop_locks(unsigned set)
{
    for (size_t i = 0; i < LIBURCU_LOCKS; i++)
        if (set >> i & 1)
            pthread_mutex_unlock(liburcu_parts()->locks[i]);
}

/*
 * Gives the set that this thread then has: both, or only the list's while a thread of the child
 * runs a grace period. That shows when it waits for ours, since the list's is always taken second.
 * On failure the set is empty, and the orphans stay locked.
 */
static unsigned take_list(unsigned orphans)
{
    pthread_mutex_t *const *locks = liburcu_parts()->locks;
    int64_t deadline = clock_after_ms(MEND_MS);
    unsigned taken = orphans;
    do {
        for (size_t i = 0; i < LIBURCU_LOCKS; i++)
            if (!pthread_mutex_trylock(locks[i]))
                taken |= 1U << i;
        size_t own = taken >> 1;
        if (taken == BOTH_LOCKS || (taken && held_locks_holder_awaits(locks[!own], locks[own])))
            return taken;
    } while (clock_pause_before(deadline));
    drop_locks(taken & ~orphans);
    return 0;
}

/* To free the parent's records, it is worth waiting out one of liburcu's pauses. */
static unsigned take_both_if_soon_free(void)
{
    return liburcu_take_locks(2 * GLANCE_MS, 0) || liburcu_take_locks(2 * GLANCE_MS, 1) ? BOTH_LOCKS
                                                                                        : 0;
}

/* A handler that ran before ours may have started threads, whose records must stay. */
static bool mend_child(const struct records *records, bool is_alone)
{
    /* This comes first, since one of those may hold a lock and wait for these sections. */
    records_end_parents_sections(records);
    unsigned orphans = 0;
    for (size_t i = 0; i < LIBURCU_LOCKS; i++) {
        enum lock_fate fate = fate_of(liburcu_parts()->locks[i], is_alone);
        if (fate == LOCK_IS_IN_DOUBT)
            return false;
        if (fate == LOCK_IS_ORPHAN) {
            held_locks_adopt(liburcu_parts()->locks[i]);
            orphans |= 1U << i;
        }
    }
    /* In a new PID namespace, a stamp or a lock's owner may only seem to be the child's. */
    bool must_mend = orphans || getpid() == 1 || records_have_unstamped_sections(records);
    unsigned taken = must_mend ? take_list(orphans) : take_both_if_soon_free();
    if (!taken)
        return !must_mend;
    /* A grace period of the child's has the list on its stack, unless an orphan has kept it out. */
    if (taken == BOTH_LOCKS || orphans)
        records_rebuild(records);
    if (is_alone) {
        sections_forget_other_threads();
    } else {
        records_end_ownerless_sections(records, thread_keys_lack);
        drop_locks(taken);
    }
    return true;
}

static bool settle_child(bool is_alone)
{
    pthread_mutex_t *const *locks = liburcu_parts()->locks;
    if (!locks[0] || !locks[1])
        return false;
    /* liburcu's own handler comes later, perhaps only after another fork. */
    if (held_locks_owner(locks[0]) == forking_thread) {
        for (size_t i = 0; i < LIBURCU_LOCKS; i++)
            held_locks_adopt(locks[i]);
        return true;
    }
    if (known_records())
        return mend_child(known_records(), is_alone);
    /* Without the records only liburcu can forget the parent's threads, and it mends nothing. */
    if (!is_alone || !liburcu_take_locks(0, 0))
        return false;
    sections_forget_other_threads();
    return true;
}

/*
 * A thread holds it for a few instructions as it starts to read and as it exits, and liburcu's own
 * handlers miss it. It guards only a count of users, which may as well stay too high. So it is
 * freed even in doubt, where it would hang every exit.
 */
static void free_third_lock(pthread_mutex_t *place, bool is_alone)
{
    if (!place || held_locks_look_at(place) == LOOKS_LIKE_NO_LOCK ||
        fate_of(place, is_alone) == LOCK_IS_IN_ORDER)
        return;
    held_locks_adopt(place);
    pthread_mutex_unlock(place);
}

bool liburcu_fork_end_in_child_locked(void)
{
    struct liburcu_parts *parts = liburcu_parts();
    if (liburcu_parts_are_own()) {
        bool is_alone = threads_count() == 1;
        for (size_t i = 0; i < LIBURCU_LOCKS; i++)
            free_third_lock(parts->beside[i], is_alone);
        parts->is_lost = parts->is_lost || !settle_child(is_alone);
    }
    return !parts->is_lost;
}

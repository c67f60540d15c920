#include "registry/process/first_use.h"

#include "registry/base/cancellation.h"
#include "registry/process/process.h"

static struct first_use_turn *turns;

static bool is_own(const struct first_use_turn *turn)
{
    return pthread_equal(turn->thread, pthread_self());
}

bool first_use_begin_locked(struct first_use_turn *turn, const void *object,
                            bool (*done_locked)(const void *object))
{
    int64_t start = clock_now(), deadline = start + FIRST_USE_WAIT_MS * NS_PER_MS;
    bool was_in_hook = false;
    for (;;) {
        bool taken = false, in_hook = false;
        for (const struct first_use_turn *other = turns; other; other = other->next) {
            if (other->object != object)
                continue;
            if (is_own(other))
                return false;
            taken = true;
            in_hook |= other->hooks > 0;
        }
        /* Time spent in a hook does not count against the shorter wait. */
        int64_t latest = start + FIRST_USE_HOOK_WAIT_MS * NS_PER_MS;
        if (in_hook || was_in_hook)
            deadline = in_hook ? latest : clock_earlier(latest, clock_after_ms(FIRST_USE_WAIT_MS));
        was_in_hook = in_hook;
        if (!taken || (done_locked && done_locked(object)) || !writer_wait_locked(deadline))
            break;
    }
    *turn = (struct first_use_turn){turns, object, pthread_self(), 0};
    turns = turn;
    cancellation_defer();
    return true;
}

void first_use_end_locked(struct first_use_turn *turn)
{
    struct first_use_turn **link = &turns;
    while (*link != turn)
        link = &(*link)->next;
    *link = turn->next;
    cancellation_allow();
    writer_wake_locked();
}

static void count_hook(int change)
{
    writer_lock();
    for (struct first_use_turn *turn = turns; turn; turn = turn->next) {
        if (is_own(turn)) {
            turn->hooks += (unsigned)change;
            writer_wake_locked();
        }
    }
    writer_unlock();
}

void first_use_hook_begin(void)
{
    cancellation_defer();
    count_hook(1);
}

void first_use_hook_end(void)
{
    count_hook(-1);
    cancellation_allow();
}

static void drop_other_threads_locked(void)
{
    for (struct first_use_turn **link = &turns; *link;) {
        if (is_own(*link))
            link = &(*link)->next;
        else
            *link = (*link)->next;
    }
}

__attribute__((constructor)) static void first_use_init(void)
{
    static struct fork_hook hook = {.reset_locked = drop_other_threads_locked};
    process_on_fork(&hook);
}

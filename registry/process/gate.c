/* All gates share two lists of visits: those that are inside, and those that wait. */
#include "registry/process/gate.h"
#include "registry/base/cancellation.h"
#include "registry/base/failure.h"
#include "registry/process/process.h"

#include <plugreg/turn.h>

/* A thread, as the others see it. */
struct visitor {
    const struct visit *waiting;
    bool seen; /* by the search for a circle that is under way */
};

/* Under the writer lock. */
static CDS_LIST_HEAD(inside);
static CDS_LIST_HEAD(waiting);               /* in the order in which they will enter */
static struct cds_list_head *last_own_visit; /* during a fork */
static _Thread_local struct visitor self;

/* Whether `visitor` is inside the gate; or, with `other`, whether anyone else is. */
static bool is_inside(const void *object, const struct visitor *visitor, bool other)
{
    const struct visit *visit;
    cds_list_for_each_entry (visit, &inside, link)
        if (visit->object == object && (visit->visitor != visitor) == other)
            return true;
    return false;
}

bool gate_has_other_locked(const void *object)
{
    return is_inside(object, &self, true);
}

bool gate_is_taken_locked(const void *object)
{
    return is_inside(object, NULL, true);
}

/*
 * Whether `from`, by waiting at `object`, waits for this thread. Only the threads inside a gate are
 * followed, since those in its queue wait for the same ones.
 */
static bool leads_here(const void *object, const struct visitor *from)
{
    const struct visit *visit;
    cds_list_for_each_entry (visit, &inside, link) {
        struct visitor *ahead = visit->visitor;
        if (visit->object != object || ahead == from || ahead->seen)
            continue;
        ahead->seen = true;
        if (ahead == &self || (ahead->waiting && leads_here(ahead->waiting->object, ahead)))
            return true;
    }
    return false;
}

static bool would_close_circle(const void *object)
{
    const struct visit *visit;
    cds_list_for_each_entry (visit, &inside, link)
        visit->visitor->seen = false;
    return leads_here(object, &self);
}

void gate_join_locked(struct visit *visit, const void *object)
{
    *visit = (struct visit){.object = object, .visitor = &self};
    cds_list_add(&visit->link, &inside);
    cancellation_defer();
}

/* The gate is handed over, so a thread that arrives later cannot slip in first. */
void gate_leave_locked(struct visit *visit)
{
    cds_list_del(&visit->link);
    cancellation_allow();
    struct visit *next;
    cds_list_for_each_entry (next, &waiting, link) {
        if (next->object != visit->object || is_inside(next->object, next->visitor, true))
            continue;
        cds_list_move(&next->link, &inside);
        pthread_cond_signal(next->wake);
        next->wake = NULL;
        next->visitor->waiting = NULL;
        return;
    }
}

/* False if the deadline came first. */
static bool queue_locked(struct visit *visit, const void *object, bool at_front, int64_t deadline)
{
    pthread_cond_t wake;
    writer_condition_init(&wake);
    *visit = (struct visit){.object = object, .visitor = &self, .wake = &wake};
    (at_front ? cds_list_add : cds_list_add_tail)(&visit->link, &waiting);
    self.waiting = visit;
    while (visit->wake && writer_wait_on_locked(&wake, deadline))
        continue;
    bool entered = !visit->wake;
    if (entered)
        cancellation_defer();
    else
        cds_list_del(&visit->link);
    visit->wake = NULL;
    self.waiting = NULL;
    pthread_cond_destroy(&wake);
    return entered;
}

enum plugreg_status gate_enter_locked(struct visit *visit, const void *object, unsigned rules,
                                      const char *what, char **why)
{
    if (!(rules & PLUGREG_GATE_NESTS) && is_inside(object, &self, false))
        return plugreg_fail(why, PLUGREG_WOULD_DEADLOCK, "this thread is in the middle of %s",
                            what);
    bool is_free = !gate_has_other_locked(object), has_loader = !is_free && loader_lock_is_own();
    if (is_free || (has_loader && rules & PLUGREG_GATE_OPENS)) {
        gate_join_locked(visit, object);
        return PLUGREG_OK;
    }
    if (would_close_circle(object))
        return plugreg_fail(why, PLUGREG_WOULD_DEADLOCK,
                            "another thread is in the middle of %s, and waits for this one", what);
    /* A thread with the loader's lock jumps the queue, since those in it may need that lock. */
    bool gives_up = has_loader || rules & PLUGREG_GATE_GIVES_UP;
    if (queue_locked(visit, object, has_loader,
                     gives_up ? clock_after_ms(PLUGREG_HOOK_WAIT_MS) : INT64_MAX))
        return PLUGREG_OK;
    return plugreg_fail(why, PLUGREG_TIMEOUT,
                        "another thread was still in the middle of %s after %d s%s", what,
                        PLUGREG_HOOK_WAIT_MS / 1000,
                        has_loader ? "; it may need the dynamic loader, which this constructor or "
                                     "destructor keeps locked, so call again from outside it"
                                   : "");
}

enum plugreg_status gate_enter(struct visit *visit, const void *object, unsigned rules,
                               const char *what, char **why)
{
    writer_lock();
    enum plugreg_status status = gate_enter_locked(visit, object, rules, what, why);
    writer_unlock();
    return status;
}

void gate_leave(struct visit *visit)
{
    writer_lock();
    gate_leave_locked(visit);
    writer_unlock();
}

enum plugreg_status gate_pass_locked(const void *object, unsigned rules, const char *what,
                                     char **why)
{
    struct visit visit;
    enum plugreg_status status = gate_enter_locked(&visit, object, rules, what, why);
    if (!status)
        gate_leave_locked(&visit);
    return status;
}

enum plugreg_status plugreg_gate_run(const void *object, unsigned rules, const char *what,
                                     enum plugreg_status (*work)(void *user, char **why),
                                     void *user, char **why)
{
    struct visit visit;
    enum plugreg_status status = gate_enter(&visit, object, rules, what, why);
    if (status)
        return status;
    status = work(user, why);
    gate_leave(&visit);
    return status;
}

enum plugreg_status plugreg_take_turn(const void *object, enum plugreg_turn kind,
                                      enum plugreg_status (*work)(void *user, char **why),
                                      void *user, char **why)
{
    const char *what = kind == PLUGREG_TURN_HOOK ? "that hook" : "that load";
    return work ? plugreg_gate_run(object, 0, what, work, user, why) : fail_null(why, __func__);
}

/* The forking thread's visits go first, so that the child need not walk the others' stacks. */
void gate_before_fork_locked(void)
{
    last_own_visit = &inside;
    struct visit *visit, *next;
    cds_list_for_each_entry_safe (visit, next, &inside, link) {
        if (visit->visitor == &self) {
            cds_list_move(&visit->link, last_own_visit);
            last_own_visit = &visit->link;
        }
    }
}

void gate_reset_after_fork_locked(void)
{
    CDS_INIT_LIST_HEAD(&waiting);
    last_own_visit->next = &inside;
    inside.prev = last_own_visit;
}

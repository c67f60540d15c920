/* Runs a change: its gates, its plan, and its publication. */
#include "registry/params/callees.h"
#include "registry/params/members.h"
#include "registry/params/scope.h"
#include "registry/process/observer.h"

#include <stdlib.h>

/*
 * How often a change plans again before it gives up. It gets one more plan for each parameter,
 * since each first read may undo a plan once.
 */
#define PLANS_MAX 100

void set_outdate_locked(struct set *set)
{
    PUBLISH(set->version, set->version + 1);
}

enum plugreg_status change_finish(struct change *change, char **why)
{
    change_free_plan(change);
    enum plugreg_status status = report_finish(&change->report, why);
    enum plugreg_status verdict = report_finish(&change->verdict, status ? NULL : why);
    *change = (struct change){.callees = change->callees};
    return status ? status : verdict;
}

static void plan(struct change *change, const struct planner *planner)
{
    change_finish(change, NULL);
    change->scratch = pool_create();
    writer_lock();
    if (planner->registry) {
        change->registry_version = planner->registry->params_version;
        change->sets_left = planner->registry->sets_left;
    }
    writer_unlock();
    planner->plan(change, planner->user);
    FOR_EACH (draft, change->drafts)
        if (!change->report.status)
            views_plan(change, draft);
}

/*
 * Whether the plan may still be published. A set that leaves, or a scope that is destroyed, does
 * not undo it, since the plan's read section keeps their memory. But a plan that `was_prepared` for
 * a later commit has left that section, and a set that is unmapped may have been swept already.
 */
static bool plan_is_current_locked(const struct change *change, const struct planner *planner,
                                   bool was_prepared)
{
    const struct plugreg *registry = planner->registry;
    if (registry &&
        (change->registry_version != registry->params_version ||
         (was_prepared && !planner->library && change->sets_left != registry->sets_left)))
        return false;
    FOR_EACH (draft, change->drafts) {
        if (draft->version != draft->set->version || (registry && draft->set->unmapped) ||
            (was_prepared && draft->scopes_gone != draft->set->scopes_gone))
            return false;
        FOR_EACH (edit, draft->edits)
            if (edit->was_read != edit->param->read)
                return false;
    }
    return true;
}

static bool is_news(const struct change *change, const struct edit *edit)
{
    return (edit->was_read || change->notifies) && edit->before &&
           !same_text(edit->before->info.text, edit->after->info.text);
}

static void publish_draft_locked(const struct change *change, const struct draft *draft)
{
    struct set *set = draft->set;
    if (draft->files)
        files_publish_locked(set, draft->files);
    views_publish_locked(draft);
    FOR_EACH (edit, draft->edits) {
        param_publish_locked(edit->param, edit->after, false);
        if (is_news(change, edit))
            listeners_queue(edit);
    }
    for (struct param *param = set->params; draft->reads && param < set->params + set->count;
         param++)
        if (!param->read && (draft->reads == READ_ALL || param->declared.live))
            param_publish_locked(param, param->resolution, true);
    if (draft->reads == READ_ALL)
        PUBLISH(set->frozen, true);
    set_outdate_locked(set);
}

static void announce(struct change *change, const struct planner *planner)
{
    FOR_EACH (draft, change->drafts) {
        /* A prepared plugin's sets are in no registry yet. */
        const struct plugreg *logging = FOLLOW(draft->set->logging);
        logging = logging ? logging : planner->registry;
        if (draft->refusal)
            plugreg_log(logging, PLUGREG_LOG_WARNING, draft->set->name,
                        "a replaced plugin that is still in use keeps old values: %s",
                        draft->refusal);
        if (draft->files)
            files_log_problems(logging, draft->set, draft->files);
        FOR_EACH (edit, draft->edits) {
            resolution_log(logging, edit->param, edit->after, edit->before);
            if (is_news(change, edit))
                plugreg_log(
                    logging, PLUGREG_LOG_INFO, draft->set->name, SETTING_FORMAT " replaces %s",
                    SETTING_ARGUMENTS(edit->after->info.origin), shown(edit->before->info.text));
        }
    }
    FOR_EACH (draft, change->drafts)
        listeners_tell(change, draft->set);
    if (planner->published)
        planner->published(change, planner->user);
}

/* False if the plan is out of date. */
static bool publish(struct change *change, const struct planner *planner, bool was_prepared)
{
    writer_lock();
    bool is_current = plan_is_current_locked(change, planner, was_prepared);
    bool is_published =
        is_current && !change->report.status &&
        (!planner->reserve_locked || planner->reserve_locked(change, planner->user));
    if (is_published) {
        FOR_EACH (draft, change->drafts)
            publish_draft_locked(change, draft);
        if (planner->publish_locked)
            planner->publish_locked(planner->user);
        if (planner->registry)
            planner->registry->params_version++;
        change_hand_over_locked(change);
    }
    writer_unlock();
    if (is_published)
        announce(change, planner);
    return (is_current && !change->is_outdated) ||
           (!was_prepared && change->report.status == PLUGREG_NO_MEMORY);
}

static bool has_a_name(const struct set *set, const struct planner *planner)
{
    for (size_t i = 0; planner->assignments && i < planner->count; i++)
        if (set_declares(set, planner->assignments[i].name))
            return true;
    return !planner->assignments;
}

bool planner_visit_sets(const struct planner *planner, bool (*visit)(struct set *set, void *user),
                        void *user)
{
    if (planner->set)
        return visit(planner->set, user);
    if (planner->library) {
        for (struct plugreg_params *handle = NULL;
             (handle = set_next_in(planner->library, handle));)
            if (set_if_built(handle) && !visit(set_if_built(handle), user))
                return false;
        return true;
    }
    MEMBERSHIPS_EACH (membership, planner->registry)
        if (has_a_name(membership->set, planner) && !visit(membership->set, user))
            return false;
    FOLLOWERS_EACH (follower, planner->registry) {
        struct set *set = membership_of(follower)->set;
        if (has_a_name(set, planner) && !visit(set, user))
            return false;
    }
    return true;
}

/* Drops the plan and reports the failure instead. Always true, for try_in_gates to return. */
static bool fail(struct change *change, enum plugreg_status status, char *reason)
{
    change_finish(change, NULL);
    report_add(&change->report, status, "%s", message_or_text(reason, status));
    free(reason);
    return true;
}

/* The search for the set with the lowest address above `after`. */
struct next_set {
    const struct set *after;
    struct set *best;
};

static bool take_if_nearer(struct set *set, void *user)
{
    struct next_set *next = user;
    if ((uintptr_t)set > (uintptr_t)next->after &&
        (!next->best || (uintptr_t)set < (uintptr_t)next->best))
        next->best = set;
    return true;
}

static struct set *next_set(const struct planner *planner, const struct set *after)
{
    struct next_set next = {after, NULL};
    planner_visit_sets(planner, take_if_nearer, &next);
    return next.best;
}

/*
 * Enters the gates of the sets after `after`, and then makes one try. Two registries may share
 * sets, so the order is that of their addresses. Its visits are on the stack, since a commit needs
 * no memory. False if it must be tried again.
 */
static bool try_in_gates(struct change *change, const struct planner *planner,
                         const struct set *after, bool was_prepared)
{
    struct set *set = next_set(planner, after);
    if (!set) {
        if (was_prepared && publish(change, planner, true))
            return true;
        plan(change, planner);
        return publish(change, planner, false);
    }
    struct visit visit;
    char *reason = NULL;
    writer_lock();
    if (!gate_is_taken_locked(set))
        set->news = NULL; /* nobody is inside, so any queue was left by a fork */
    enum plugreg_status status = gate_enter_locked(&visit, set, PLUGREG_GATE_NESTS,
                                                   "a change of the same parameters", &reason);
    writer_unlock();
    if (status)
        return fail(change, status, reason);
    bool is_done = try_in_gates(change, planner, set, was_prepared);
    gate_leave(&visit);
    return is_done;
}

static void try_until_done(struct change *change, const struct planner *planner)
{
    struct plugreg_guard guard = plugreg_read_begin();
    for (size_t plans = 0; !try_in_gates(change, planner, NULL, !plans && change->scratch);
         plans++) {
        size_t most = PLANS_MAX;
        FOR_EACH (draft, change->drafts)
            most += draft->set->count;
        if (plans > most) {
            fail(change, PLUGREG_INVALID,
                 strdup("a check or a callback changes the parameters each time that it runs"));
            break;
        }
    }
    plugreg_read_end(guard);
}

void change_run(struct change *change, const struct planner *planner)
{
    struct callees callees = {.registry = planner->registry, .library = planner->library};
    struct visit visit;
    char *reason = NULL;
    change->callees = &callees;
    enum plugreg_status status = callees_hold_all(&callees, planner, &reason);
    if (!status && planner->registry)
        status = gate_enter(&visit, &planner->registry->sets, PLUGREG_GATE_NESTS,
                            "a change of the registry's parameters", &reason);
    bool has_entered = !status && planner->registry;
    if (status || (status = callees_hold_all(&callees, planner, &reason)))
        fail(change, status, reason);
    else
        try_until_done(change, planner);
    if (has_entered)
        gate_leave(&visit);
    /* The log does not have what only the caller is told. */
    if (change->report.status && planner->registry && planner->notes_refusal)
        observer_note(planner->registry, true, NULL, "the parameters stay as they were: %s",
                      message_or_text(change->report.text, change->report.status));
    callees_release(&callees);
    change->callees = NULL;
}

enum plugreg_status change_make(const struct planner *planner, char **why)
{
    struct change change = {0};
    change_run(&change, planner);
    return change_finish(&change, why);
}

enum plugreg_status set_wait_for_change(const struct set *set)
{
    char *why = NULL;
    writer_lock();
    enum plugreg_status status = gate_pass_locked(set, PLUGREG_GATE_NESTS | PLUGREG_GATE_GIVES_UP,
                                                  "a change, or one of its listeners", &why);
    writer_unlock();
    struct plugreg_guard guard = plugreg_read_begin();
    if (status)
        SET_LOG(set, ERROR, "%s", message_or_text(why, status));
    plugreg_read_end(guard);
    free(why);
    return status;
}

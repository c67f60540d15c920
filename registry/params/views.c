/* Views: a set's one snapshot, seen by itself or through a scope's overrides. */
#include "registry/params/scope.h"

#include <errno.h>

/* The view that a scope gets when the draft is published. */
struct new_view {
    struct new_view *next;
    struct scope *scope;
    struct lens *view;
};

static void plan_snapshot(struct change *change, struct draft *draft)
{
    struct set *set = draft->set;
    struct pool *pool = change_pool(change);
    const struct resolution **resolutions = pool_alloc(pool, set->count * sizeof *resolutions);
    struct snapshot *snapshot =
        pool_alloc(pool, sizeof *snapshot + set->count * sizeof *snapshot->words);
    struct lens *view = lens_make(pool, set, NULL, snapshot);
    if (!view) {
        report_no_memory(&change->report);
        return;
    }
    *snapshot = (struct snapshot){pool, view, resolutions};
    for (size_t i = 0; i < set->count; i++) {
        const struct param *param = &set->params[i];
        resolutions[i] =
            param->declared.live || FOLLOW(param->read) ? draft_resolution(draft, param) : NULL;
        snapshot->words[i] = resolutions[i] ? resolutions[i]->info.value.natural : PLUGREG_UNREAD_;
    }
    draft->snapshot = snapshot;
}

struct snapshot *views_need_snapshot(struct change *change, struct draft *draft)
{
    struct snapshot *snapshot = FOLLOW(draft->set->snapshot);
    if (snapshot || !change_examine(change, draft->set))
        return snapshot;
    draft->reads = READ_LIVE;
    plan_snapshot(change, draft);
    return draft->snapshot;
}

void views_plan(struct change *change, struct draft *draft)
{
    bool needed = false;
    FOR_EACH (edit, draft->edits)
        needed |= edit->param->declared.live;
    if (!needed || !FOLLOW(draft->set->snapshot) || draft->snapshot)
        return;
    plan_snapshot(change, draft);
    LIST_EACH (struct scope, scope, &draft->set->scopes) {
        struct new_view *planned = draft->snapshot ? change_alloc(change, sizeof *planned) : NULL;
        struct lens *view =
            planned ? lens_make(draft->snapshot->pool, draft->set, scope, draft->snapshot) : NULL;
        if (!view) {
            report_no_memory(&change->report);
            return;
        }
        *planned = (struct new_view){draft->views, scope, view};
        draft->views = planned;
    }
}

void views_publish_locked(const struct draft *draft)
{
    struct snapshot *old = draft->set->snapshot;
    if (!draft->snapshot)
        return;
    PUBLISH(draft->set->snapshot, draft->snapshot);
    FOR_EACH (planned, draft->views)
        PUBLISH(planned->scope->view, planned->view);
    pool_retire_locked(old ? old->pool : NULL);
}

const struct plugreg_scope *plugreg_scope_view(const struct plugreg_scope *scope,
                                               struct plugreg_guard guard)
{
    (void)guard;
    const struct lens *lens = scope ? lens_of(scope) : NULL;
    return lens && !lens->snapshot && !lens->trial ? lens_public(FOLLOW(lens->scope->view)) : scope;
}

static void plan_first_view(struct change *change, void *set)
{
    struct draft *draft = change_draft(change, set);
    if (draft)
        views_need_snapshot(change, draft);
}

PLUGREG_COLD_ static const struct snapshot *make_first(struct plugreg_params *handle)
{
    int saved_errno = errno;
    struct set *set = set_for_reading(handle);
    if (set)
        change_make(&(struct planner){.set = set, .plan = plan_first_view, .user = set}, NULL);
    errno = saved_errno;
    return set ? FOLLOW(set->snapshot) : NULL;
}

const struct plugreg_scope *plugreg_params_view(struct plugreg_params *handle,
                                                struct plugreg_guard guard)
{
    (void)guard;
    const struct set *set = set_if_built(handle);
    const struct snapshot *snapshot = set ? FOLLOW(set->snapshot) : NULL;
    if (!snapshot)
        snapshot = make_first(handle);
    return snapshot ? lens_public(snapshot->view) : NULL;
}

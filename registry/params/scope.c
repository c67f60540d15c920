#include "registry/params/scope.h"

#include "registry/params/members.h"

#include <errno.h>

struct new_view {
    struct new_view *next;
    struct scope *scope, *view;
};

struct scope *scope_make(struct change *change, struct pool *pool, struct set *set)
{
    const struct resolution **own = pool_alloc(pool, set->count * sizeof *own);
    struct scope *scope = pool_alloc(pool, sizeof *scope + set->count * sizeof *scope->words);
    if (!scope) {
        report_no_memory(&change->report);
        return NULL;
    }
    scope->pool = pool;
    scope->set = set;
    scope->handle = set->handle;
    scope->view = scope;
    scope->own = own;
    for (size_t i = 0; i < set->count; i++)
        scope->words[i] = PLUGREG_UNREAD_;
    return scope;
}

const struct resolution *scope_take(struct scope *scope, struct param *param)
{
    size_t index = param_index(param);
    if (scope->set != param->set)
        return param_take(param);
    if (scope->trial)
        trial_note(scope->trial, param);
    if (scope->own[index])
        return scope->own[index];
    const struct resolution *resolution = param_take(param);
    if (resolution && !param->declared.live)
        word_store(&scope->words[index], resolution);
    return resolution;
}

void scopes_follow_locked(const struct param *param, const struct resolution *resolution)
{
    size_t index = param_index(param);
    LIST_EACH (struct scope, scope, &param->set->scopes)
        if (!scope->own[index])
            word_store(&scope->words[index], resolution);
}

/* A fixed value that has not been read is left to the slow path; it cannot change after that. */
static struct scope *view_make(struct change *change, const struct draft *draft,
                               const struct scope *scope)
{
    struct set *set = draft->set;
    struct scope *view = scope_make(change, change_pool(change), set);
    for (size_t i = 0; view && i < set->count; i++) {
        const struct param *param = &set->params[i];
        view->own[i] = scope->own[i];
        if (!view->own[i] && (param->declared.live || FOLLOW(param->read)))
            view->own[i] = draft_resolution(draft, param);
        if (view->own[i])
            word_store(&view->words[i], view->own[i]);
    }
    return view;
}

void views_plan(struct change *change, struct draft *draft)
{
    bool needed = false;
    FOR_EACH (edit, draft->edits)
        needed |= edit->param->declared.live;
    if (!needed)
        return;
    LIST_EACH (struct scope, scope, &draft->set->scopes) {
        struct new_view *planned = change_alloc(change, sizeof *planned);
        if (!planned)
            return;
        *planned = (struct new_view){draft->views, scope, view_make(change, draft, scope)};
        draft->views = planned;
    }
}

void views_publish_locked(const struct draft *draft)
{
    FOR_EACH (planned, draft->views) {
        struct scope *scope = planned->scope;
        pool_retire_locked((scope->is_gone ? planned->view : scope->view)->pool);
        if (!scope->is_gone)
            PUBLISH(scope->view, planned->view);
    }
}

static void plan_override(struct change *change, const struct draft *draft, struct scope *scope,
                          struct plugreg_assignment assignment)
{
    struct set *set = scope->set;
    if (!set_declares(set, assignment.name)) {
        report_unknown_name(&change->report, assignment.name, suggest_in_set(set, assignment.name));
        return;
    }
    for (size_t i = 0; i < set->count; i++) {
        const struct param *param = &set->params[i];
        if (!param_has_name(param, assignment.name) ||
            value_is_absent(&param->domain, assignment.text))
            continue;
        const struct resolution *below = draft_resolution(draft, param);
        scope->own[i] =
            resolve(scope->pool, param, below,
                    (struct inputs){.layer = PLUGREG_LAYER_SCOPE, .text = assignment.text});
        if (scope->own[i])
            resolution_report(scope->own[i], below, false, &change->report);
        else
            report_no_memory(&change->report);
    }
}

struct request {
    struct set *set;
    const struct plugreg_assignment *overrides;
    size_t count;
    struct scope *scope;
};

static void plan_scope(struct change *change, void *user)
{
    struct request *request = user;
    struct draft *draft = change_examine(change, request->set);
    struct scope *scope = draft ? scope_make(change, change_pool(change), request->set) : NULL;
    if (!(request->scope = scope))
        return;
    draft->reads = READ_LIVE;
    for (size_t i = 0; i < request->count; i++)
        plan_override(change, draft, scope, request->overrides[i]);
    if (request->count && !change->report.status)
        checks_run_in_new_scope(change, draft, scope);
    scope->view = view_make(change, draft, scope);
    if (scope->view)
        memcpy(scope->words, scope->view->words, request->set->count * sizeof *scope->words);
}

static void add_scope_locked(void *user)
{
    const struct request *request = user;
    list_push(&request->set->scopes, &request->scope->link);
}

static enum plugreg_status create(struct plugreg_params *handle,
                                  const struct plugreg_assignment *overrides, size_t count,
                                  struct plugreg_scope **result, char **why)
{
    struct request request = {set_of(handle), overrides, count, NULL};
    if (!request.set)
        return fail_no_memory(why);
    struct planner planner = {.set = request.set,
                              .plan = plan_scope,
                              .publish_locked = add_scope_locked,
                              .user = &request};
    enum plugreg_status status = change_make(&planner, why);
    if (!status)
        *result = scope_public(request.scope);
    return status;
}

enum plugreg_status plugreg_scope_create(struct plugreg_params *handle,
                                         const struct plugreg_assignment *overrides, size_t count,
                                         struct plugreg_scope **result, char **why)
{
    if (result)
        *result = NULL;
    if (!handle || !result || !assignments_are_named(overrides, count))
        return fail_null(why, __func__);
    enum plugreg_status status = grace_wait_for_room(why);
    return status ? status : create(handle, overrides, count, result, why);
}

void scope_retire_locked(struct scope *scope)
{
    scope->is_gone = true;
    list_remove(&scope->link);
    pool_retire_locked(scope->view->pool);
    pool_retire_locked(scope->pool);
    PUBLISH(scope->set->scopes_gone, scope->set->scopes_gone + 1);
}

void plugreg_scope_destroy(struct plugreg_scope *scope)
{
    if (!scope)
        return;
    writer_lock();
    bool is_scope = !scope_of(scope)->is_gone && scope_of(scope)->view != scope_of(scope);
    if (is_scope)
        scope_retire_locked(scope_of(scope));
    writer_unlock();
    if (!is_scope)
        plugreg_log(NULL, PLUGREG_LOG_ERROR, NULL,
                    "a view, or a scope that is gone, cannot be destroyed");
}

const struct plugreg_scope *plugreg_scope_view(const struct plugreg_scope *scope,
                                               struct plugreg_guard guard)
{
    (void)guard;
    return scope ? scope_public(FOLLOW(scope_of(scope)->view)) : NULL;
}

PLUGREG_COLD_ static struct scope *make_root(struct plugreg_params *handle)
{
    struct plugreg_scope *made = NULL;
    int saved_errno = errno;
    enum plugreg_status status = create(handle, NULL, 0, &made, NULL);
    errno = saved_errno;
    if (status)
        return NULL;
    struct set *set = set_if_built(handle);
    writer_lock();
    if (set->root)
        scope_retire_locked(scope_of(made));
    else
        PUBLISH(set->root, scope_of(made));
    writer_unlock();
    return FOLLOW(set->root);
}

const struct plugreg_scope *plugreg_params_view(struct plugreg_params *handle,
                                                struct plugreg_guard guard)
{
    (void)guard;
    const struct set *set = set_if_built(handle);
    struct scope *root = set ? FOLLOW(set->root) : NULL;
    if (!root)
        root = make_root(handle);
    return root ? scope_public(FOLLOW(root->view)) : NULL;
}

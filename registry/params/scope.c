/* Making and destroying scopes, and their parts for other sets. */
#include "registry/params/scope.h"

#include "registry/params/callees.h"
#include "registry/params/members.h"

#include <stdlib.h>

/* A request for a new scope, or for a part of one. */
struct request {
    struct set *set;
    const struct plugreg_assignment *overrides;
    size_t count;
    struct scope *whole; /* for a part, which takes only the names that its set has */
    struct scope *scope;
};

static void override(struct change *change, struct draft *draft, struct scope *scope,
                     struct param *param, const char *text)
{
    if (value_is_absent(&param->domain, text))
        return;
    const struct resolution *below = change_look(change, draft, param);
    const struct resolution *own =
        below ? resolve(scope->pool, param, below,
                        (struct inputs){.layer = PLUGREG_LAYER_SCOPE, .text = text})
              : NULL;
    if (!own) {
        report_no_memory(&change->report);
        return;
    }
    resolution_report(own, below, false, &change->report);
    scope->overrides[scope->count] = (struct override){param, own, scope->count};
    scope->count++;
}

static bool another_set_declares(const struct set *set, const char *name)
{
    const struct plugreg *registry = FOLLOW(set->logging);
    const struct entry *entry = registry ? entry_find(registry, name) : NULL;
    while (entry && entry->param->set == set)
        entry = entry_older(entry);
    return entry;
}

/*
 * Keeps an override for the other sets in this set's registry that have the name. A name that no
 * set has is reported.
 */
static void add_foreign(struct change *change, struct scope *scope,
                        struct plugreg_assignment assignment)
{
    const struct plugreg *registry = FOLLOW(scope->set->logging);
    if (another_set_declares(scope->set, assignment.name))
        scope->foreign[scope->foreign_count++] = (struct plugreg_assignment){
            pool_copy(scope->pool, assignment.name), pool_copy(scope->pool, assignment.text)};
    else if (!set_declares(scope->set, assignment.name))
        report_unknown_name(&change->report, assignment.name,
                            registry ? suggest_in_registry(registry, assignment.name)
                                     : suggest_in_set(scope->set, assignment.name));
}

static int by_param(const void *left, const void *right)
{
    const struct override *a = left, *b = right;
    if (a->param != b->param)
        return a->param > b->param ? 1 : -1;
    return (a->order > b->order) - (a->order < b->order);
}

static size_t count_targets(const struct request *request)
{
    size_t count = 0;
    for (size_t i = 0; i < request->count; i++) {
        const struct spelling *spelling = set_find(request->set, request->overrides[i].name);
        for (; spelling; spelling = spelling->twin)
            count++;
    }
    return count;
}

/* Where a parameter is named twice, the last wins. */
static void sort_overrides(struct scope *scope)
{
    qsort(scope->overrides, scope->count, sizeof *scope->overrides, by_param);
    size_t kept = 0;
    for (size_t i = 0; i < scope->count; i++)
        if (i + 1 == scope->count || scope->overrides[i + 1].param != scope->overrides[i].param)
            scope->overrides[kept++] = scope->overrides[i];
    scope->count = kept;
}

static struct scope *scope_make(struct change *change, const struct request *request)
{
    size_t foreign = request->whole ? 0 : request->count, targets = count_targets(request);
    struct pool *pool = change_pool(change);
    struct scope *scope = pool_alloc(pool, sizeof *scope);
    if (scope)
        *scope = (struct scope){.pool = pool,
                                .set = request->set,
                                .overrides = pool_alloc(pool, targets * sizeof *scope->overrides),
                                .foreign = pool_alloc(pool, foreign * sizeof *scope->foreign),
                                .part.whole = request->whole};
    return !pool_failed(pool) || report_no_memory(&change->report) ? scope : NULL;
}

static void plan_scope(struct change *change, void *user)
{
    struct request *request = user;
    struct draft *draft = change_draft(change, request->set);
    struct snapshot *snapshot = draft ? views_need_snapshot(change, draft) : NULL;
    struct scope *scope = request->scope = snapshot ? scope_make(change, request) : NULL;
    if (!scope)
        return;
    for (size_t i = 0; i < request->count; i++) {
        const struct spelling *spelling = set_find(request->set, request->overrides[i].name);
        if (!request->whole)
            add_foreign(change, scope, request->overrides[i]);
        for (; spelling; spelling = spelling->twin)
            override(change, draft, scope, spelling->param, request->overrides[i].text);
    }
    sort_overrides(scope);
    if (scope->count && !change->report.status)
        checks_run_in_new_scope(change, draft, scope);
    scope->lens = lens_make(scope->pool, scope->set, scope, NULL);
    if (!(scope->view = lens_make(scope->pool, scope->set, scope, snapshot)))
        report_no_memory(&change->report);
}

static struct scope *find_part(const struct scope *whole, const struct set *set)
{
    LIST_EACH (struct part, part, &whole->parts)
        if (scope_of_part(part)->set == set)
            return scope_of_part(part);
    return NULL;
}

/*
 * During the plan, another thread may have made the same part, destroyed the whole scope, or
 * unloaded the part's set.
 */
static bool is_wanted_locked(struct change *change, void *user)
{
    (void)change;
    const struct request *request = user;
    return !request->whole || (!request->whole->is_gone && !request->set->unmapped &&
                               !find_part(request->whole, request->set));
}

static void add_scope_locked(void *user)
{
    const struct request *request = user;
    list_push(&request->set->scopes, &request->scope->link);
    if (request->whole)
        list_push(&request->whole->parts, &request->scope->part.link);
}

static enum plugreg_status create(struct request *request, char **why)
{
    return change_make(&(struct planner){.set = request->set,
                                         .plan = plan_scope,
                                         .reserve_locked = is_wanted_locked,
                                         .publish_locked = add_scope_locked,
                                         .user = request},
                       why);
}

static enum plugreg_status create_part(struct scope *whole, struct set *set, size_t count,
                                       char **why)
{
    return create(&(struct request){set, whole->foreign, count, whole, NULL}, why);
}

static bool names_any_of(const struct scope *scope, const struct set *set)
{
    for (size_t i = 0; set != scope->set && i < scope->foreign_count; i++)
        if (set_declares(set, scope->foreign[i].name))
            return true;
    return false;
}

/*
 * Finds or makes the part. A set that came after the scope cannot make that fail any more, so if it
 * refuses an override, it gets a part with none, and a warning.
 */
static enum plugreg_status need_part(struct scope *whole, struct set *set, struct scope **part)
{
    if ((*part = find_part(whole, set)))
        return PLUGREG_OK;
    char *why = NULL;
    enum plugreg_status status = create_part(whole, set, whole->foreign_count, &why);
    if (status == PLUGREG_BAD_VALUE) {
        SET_LOG(set, WARNING, "a scope's overrides are not used here: %s",
                message_or_text(why, status));
        status = create_part(whole, set, 0, NULL);
    }
    free(why);
    *part = find_part(whole, set);
    return status;
}

enum plugreg_status scope_part_for(struct scope *whole, struct set *set, struct scope **part)
{
    *part = whole ? find_part(whole, set) : NULL;
    return whole && !*part && names_any_of(whole, set) ? need_part(whole, set, part) : PLUGREG_OK;
}

static void hold_for_parts(struct callees *callees, const struct scope *whole)
{
    struct plugreg_guard guard = plugreg_read_begin();
    callees->registry = FOLLOW(whole->set->logging);
    for (size_t i = 0; callees->registry && i < whole->foreign_count; i++) {
        const struct entry *entry = entry_find(callees->registry, whole->foreign[i].name);
        if (entry)
            callees_note_sources(callees, whole->foreign[i].name, NULL);
        for (; entry; entry = entry_older(entry))
            callees_note_checks(callees, entry->param->set);
    }
    plugreg_read_end(guard);
    callees_hold_noted(callees);
}

static enum plugreg_status create_parts(struct scope *whole, char **why)
{
    if (!whole->foreign_count)
        return PLUGREG_OK;
    enum plugreg_status status = PLUGREG_OK;
    struct callees callees = {0};
    hold_for_parts(&callees, whole);
    struct plugreg_guard guard = plugreg_read_begin();
    const struct plugreg *registry = callees.registry = FOLLOW(whole->set->logging);
    for (size_t i = 0; registry && !status && i < whole->foreign_count; i++) {
        const struct entry *entry = entry_find(registry, whole->foreign[i].name);
        for (; entry && !status; entry = entry_older(entry)) {
            struct set *set = entry->param->set;
            if (set != whole->set && !find_part(whole, set) && callees_may_ask(&callees, set) &&
                callees_may_call(&callees, set->host))
                status = create_part(whole, set, whole->foreign_count, why);
        }
    }
    plugreg_read_end(guard);
    callees_release(&callees);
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
    struct request request = {set_for_reading(handle), overrides, count, NULL, NULL};
    enum plugreg_status status = request.set ? grace_wait_for_room(why) : fail_no_memory(why);
    if (status || (status = create(&request, why)))
        return status;
    if ((status = create_parts(request.scope, why)))
        plugreg_scope_destroy(lens_public(request.scope->lens));
    else
        *result = lens_public(request.scope->lens);
    return status;
}

const struct plugreg_scope *plugreg_scope_for(const struct plugreg_scope *scope,
                                              struct plugreg_params *handle)
{
    struct set *set = scope && handle ? set_for_reading(handle) : NULL;
    const struct lens *lens = set ? lens_of(scope) : NULL;
    if (!lens || lens->set == set || lens->trial)
        return scope;
    struct scope *part = NULL;
    struct plugreg_guard guard = plugreg_read_begin();
    /*
     * A part is made even if the scope overrides none of the set's names. Otherwise a view of the
     * result would be a view of the wrong set.
     */
    struct scope *whole =
        lens->scope && lens->scope->part.whole ? lens->scope->part.whole : lens->scope;
    if (whole && whole->set == set)
        part = whole;
    else if (whole)
        need_part(whole, set, &part);
    const struct plugreg_scope *own = part ? lens_public(part->lens) : NULL;
    if (lens->snapshot)
        own = own ? plugreg_scope_view(own, guard) : plugreg_params_view(handle, guard);
    plugreg_read_end(guard);
    return own ? own : scope;
}

void scope_retire_locked(struct scope *scope)
{
    LIST_EACH (struct part, part, &scope->parts)
        scope_retire_locked(scope_of_part(part));
    if (scope->part.whole)
        list_remove(&scope->part.link);
    scope->is_gone = true;
    list_remove(&scope->link);
    pool_retire_locked(scope->pool);
    PUBLISH(scope->set->scopes_gone, scope->set->scopes_gone + 1);
}

void plugreg_scope_destroy(struct plugreg_scope *handle)
{
    if (!handle)
        return;
    struct scope *scope = lens_of(handle)->scope;
    writer_lock();
    bool is_scope =
        scope && scope->lens == lens_of(handle) && !scope->is_gone && !scope->part.whole;
    if (is_scope)
        scope_retire_locked(scope);
    writer_unlock();
    if (!is_scope)
        plugreg_log(NULL, PLUGREG_LOG_ERROR, NULL,
                    "a view, or a scope that is gone, cannot be destroyed");
}

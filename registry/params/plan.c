/* Builds the plan of a change: its drafts, their edits, and the memory that they need. */
#include "registry/params/members.h"

struct owned_pool {
    struct owned_pool *next;
    struct pool *pool;
    const struct param *param; /* if it holds a resolution, which a later edit may replace */
    bool is_dropped;
};

void *change_alloc(struct change *change, size_t size)
{
    void *memory = pool_alloc(change->scratch, size);
    if (!memory)
        report_no_memory(&change->report);
    return memory;
}

bool change_own(struct change *change, struct pool *pool)
{
    struct owned_pool *owned = pool ? change_alloc(change, sizeof *owned) : NULL;
    if (!owned) {
        pool_free(pool);
        return report_no_memory(&change->report);
    }
    *owned = (struct owned_pool){change->owned, pool, NULL, false};
    change->owned = owned;
    return true;
}

void change_disown(struct change *change, struct pool *pool)
{
    FOR_EACH (owned, change->owned)
        owned->is_dropped |= owned->pool == pool;
}

struct pool *change_pool(struct change *change)
{
    struct pool *pool = pool_create();
    return change_own(change, pool) ? pool : NULL;
}

struct draft *change_find_draft(const struct change *change, const struct set *set)
{
    struct draft *draft = change->drafts;
    while (draft && draft->set != set)
        draft = draft->next;
    return draft;
}

struct draft *change_draft(struct change *change, struct set *set)
{
    struct draft *draft = change_find_draft(change, set);
    if (draft || !(draft = change_alloc(change, sizeof *draft)))
        return draft;
    *draft = (struct draft){.set = set,
                            .version = FOLLOW(set->version),
                            .scopes_gone = FOLLOW(set->scopes_gone),
                            .last_edit = &draft->edits};
    *(change->drafts ? &change->last_draft->next : &change->drafts) = draft;
    return change->last_draft = draft;
}

const struct edit *draft_edit(const struct draft *draft, const struct param *param)
{
    return draft->edit_of ? draft->edit_of[param_index(param)] : NULL;
}

struct resolution *draft_resolution(const struct draft *draft, const struct param *param)
{
    const struct edit *edit = draft_edit(draft, param);
    return edit ? edit->after : FOLLOW(param->resolution);
}

struct resolution *change_resolve(struct change *change, const struct param *param,
                                  struct inputs inputs)
{
    const struct draft *draft = change_draft(change, param->set);
    if (!draft)
        return NULL;
    struct resolution *earlier = draft_resolution(draft, param);
    struct pool *pool = pool_create();
    struct resolution *resolution = resolve(pool, param, earlier, inputs);
    if (!resolution || (earlier && resolution_equal(earlier, resolution))) {
        pool_free(pool);
        if (!resolution)
            report_no_memory(&change->report);
        return resolution ? earlier : NULL;
    }
    if (!change_own(change, pool))
        return NULL;
    change->owned->param = param;
    return resolution;
}

bool change_edit(struct change *change, struct param *param, struct resolution *after)
{
    struct draft *draft = change_draft(change, param->set);
    bool read = FOLLOW(param->read);
    const struct resolution *before = FOLLOW(param->resolution);
    /* A fixed one that was read keeps the same resolution, since its readers may point into it. */
    if (read && !param->declared.live)
        return same_text(before->info.text, after->info.text);
    if (after == draft_resolution(draft, param))
        return true;
    if (!draft->edit_of &&
        !(draft->edit_of = change_alloc(change, param->set->count * sizeof *draft->edit_of)))
        return true;
    struct edit **edit = &draft->edit_of[param_index(param)];
    if (!*edit) {
        *edit = *draft->last_edit = change_alloc(change, sizeof **edit);
        if (!*edit)
            return true;
        **edit = (struct edit){.param = param, .before = before, .was_read = read};
        draft->last_edit = &(*edit)->next;
    }
    (*edit)->after = after;
    return true;
}

bool change_load_files(struct change *change, struct draft *draft, bool choose_again)
{
    draft->files = files_load(draft->set, change_pool(change), choose_again);
    return draft->files || report_no_memory(&change->report);
}

const struct files *draft_files(const struct draft *draft)
{
    return draft->files ? draft->files : FOLLOW(draft->set->files);
}

static bool plan_current_files(struct change *change, struct draft *draft)
{
    environment_note_for(draft->set);
    if (!draft->host_files && !host_files_current(change->scratch, draft->set, &draft->host_files))
        return report_no_memory(&change->report);
    return draft->files || files_are_current(draft->set, FOLLOW(draft->set->files)) ||
           change_load_files(change, draft, true);
}

static bool look(struct change *change, const struct draft *draft, struct param *param)
{
    struct inputs inputs = {
        .files = draft_files(draft), .host_files = draft->host_files, .environment = true};
    struct resolution *after = change_resolve(change, param, inputs);
    if (after)
        change_edit(change, param, after);
    return after;
}

const struct resolution *change_look(struct change *change, struct draft *draft,
                                     struct param *param)
{
    bool is_known = FOLLOW(param->read) || draft->is_examined;
    return is_known || (plan_current_files(change, draft) && look(change, draft, param))
               ? draft_resolution(draft, param)
               : NULL;
}

struct draft *change_examine(struct change *change, struct set *set)
{
    struct draft *draft = change_draft(change, set);
    if (!draft || !plan_current_files(change, draft))
        return NULL;
    for (size_t i = 0; i < set->count && !change->report.status; i++)
        if (!FOLLOW(set->params[i].read))
            look(change, draft, &set->params[i]);
    draft->is_examined = true;
    return change->report.status ? NULL : draft;
}

void change_hand_over_locked(const struct change *change)
{
    FOR_EACH (owned, change->owned) {
        const struct resolution *kept = owned->param ? owned->param->resolution : NULL;
        if (owned->param ? kept && kept->pool == owned->pool : !owned->is_dropped)
            owned->pool = NULL;
    }
}

void change_free_plan(struct change *change)
{
    FOR_EACH (owned, change->owned)
        pool_free(owned->pool);
    if (!change->is_heard_later) {
        pool_free(change->scratch);
        return;
    }
    /*
     * An outer change has yet to tell the listeners of our edits. It is in a read section, so a
     * grace period outlasts it.
     */
    writer_lock();
    pool_retire_locked(change->scratch);
    writer_unlock();
}

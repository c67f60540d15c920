#include "registry/params/change.h"

#include "registry/params/scope.h"

struct owned_pool {
    struct owned_pool *next;
    struct pool *pool;
    const struct param *param; /* for a resolution, which the plan may come to drop */
};

/* Under the lock. Counts all that was ever published, in every set. */
static uint64_t version;

void changes_outdate_locked(void)
{
    version++;
}

void turn_begin(struct turn *turn)
{
    writer_lock();
    turn->taken = first_use_begin_locked(&turn->place, &version, NULL);
    writer_unlock();
    turn->guard = plugreg_read_begin();
}

void turn_end(struct turn *turn)
{
    plugreg_read_end(turn->guard);
    writer_lock();
    if (turn->taken)
        first_use_end_locked(&turn->place);
    writer_unlock();
}

enum plugreg_status change_finish(struct change *change, char **why)
{
    FOR_EACH (owned, change->owned)
        pool_free(owned->pool);
    pool_free(change->scratch);
    enum plugreg_status status = report_finish(&change->report, why);
    enum plugreg_status verdict = report_finish(&change->verdict, status ? NULL : why);
    *change = (struct change){0};
    return status ? status : verdict;
}

void change_start(struct change *change)
{
    change_finish(change, NULL);
    change->scratch = pool_create();
    writer_lock();
    change->version = version;
    writer_unlock();
}

void *change_alloc(struct change *change, size_t size)
{
    void *memory = pool_alloc(change->scratch, size);
    if (!memory)
        report_no_memory(&change->report);
    return memory;
}

static bool own(struct change *change, struct pool *pool)
{
    struct owned_pool *owned = pool ? change_alloc(change, sizeof *owned) : NULL;
    if (!owned) {
        pool_free(pool);
        return report_no_memory(&change->report);
    }
    *owned = (struct owned_pool){change->owned, pool, NULL};
    change->owned = owned;
    return true;
}

struct pool *change_pool(struct change *change)
{
    struct pool *pool = pool_create();
    return own(change, pool) ? pool : NULL;
}

struct draft *change_draft(struct change *change, struct set *set)
{
    struct draft **link = &change->drafts;
    while (*link && (*link)->set != set)
        link = &(*link)->next;
    if (*link)
        return *link;
    struct edit **edit_of = change_alloc(change, set->count * sizeof *edit_of);
    struct draft *draft = *link = edit_of ? change_alloc(change, sizeof *draft) : NULL;
    if (draft)
        *draft = (struct draft){.set = set, .last_edit = &draft->edits, .edit_of = edit_of};
    return draft;
}

struct resolution *draft_resolution(const struct draft *draft, const struct param *param)
{
    const struct edit *edit = draft->edit_of[param_index(param)];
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
    if (!own(change, pool))
        return NULL;
    change->owned->param = param;
    return resolution;
}

bool change_edit(struct change *change, struct param *param, struct resolution *after)
{
    struct draft *draft = change_draft(change, param->set);
    bool read = FOLLOW(param->read);
    const struct resolution *before = FOLLOW(param->resolution);
    /* A fixed one keeps its very resolution, which its readers may point into. */
    if (read && !param->declared.live)
        return same_text(before->info.text, after->info.text);
    if (after == draft_resolution(draft, param))
        return true;
    struct edit **edit = &draft->edit_of[param_index(param)];
    if (!*edit) {
        *edit = *draft->last_edit = change_alloc(change, sizeof **edit);
        if (!*edit)
            return true;
        **edit =
            (struct edit){.param = param, .before = before, .notify = read || change->notifies};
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

struct draft *change_examine(struct change *change, struct set *set)
{
    struct draft *draft = change_draft(change, set);
    if (!draft)
        return NULL;
    if (!files_are_current(set, FOLLOW(set->files)) && !change_load_files(change, draft, true))
        return NULL;
    struct inputs inputs = {.files = draft_files(draft), .environment = true};
    for (size_t i = 0; i < set->count; i++) {
        struct param *param = &set->params[i];
        if (FOLLOW(param->read))
            continue;
        struct resolution *after = change_resolve(change, param, inputs);
        if (after)
            change_edit(change, param, after);
        if (change->report.status)
            return NULL;
    }
    return change->report.status ? NULL : draft;
}

void change_seal(struct change *change)
{
    if (change->sealed)
        return;
    change->sealed = true;
    FOR_EACH (draft, change->drafts)
        if (!change->report.status)
            views_plan(change, draft);
}

static void publish_locked(const struct draft *draft)
{
    struct set *set = draft->set;
    if (draft->files)
        files_publish_locked(set, draft->files);
    views_publish_locked(draft);
    FOR_EACH (edit, draft->edits)
        param_publish_locked(edit->param, edit->after, false);
    for (struct param *param = set->params; draft->reads && param < set->params + set->count;
         param++)
        if (!param->read && (draft->reads == READ_ALL || param->declared.live))
            param_publish_locked(param, param->resolution, true);
    if (draft->reads == READ_ALL)
        PUBLISH(set->frozen, true);
}

static void hand_over_locked(const struct change *change)
{
    FOR_EACH (owned, change->owned) {
        const struct resolution *kept = owned->param ? owned->param->resolution : NULL;
        if (!owned->param || (kept && kept->pool == owned->pool))
            owned->pool = NULL;
    }
}

static void announce(const struct draft *draft)
{
    if (draft->files)
        files_log_problems(draft->set, draft->files);
    FOR_EACH (edit, draft->edits) {
        const struct plugreg_param_info *after = &edit->after->info;
        resolution_log(edit->param, edit->after, edit->before);
        if (edit->notify && edit->before && !same_text(edit->before->info.text, after->text)) {
            SET_LOG(draft->set, INFO, SETTING_FORMAT " replaces %s",
                    SETTING_ARGUMENTS(after->origin), shown(edit->before->info.text));
            listeners_tell(edit);
        }
    }
}

bool change_publish(struct change *change, const struct also *also)
{
    change_seal(change);
    writer_lock();
    bool current = change->version == version;
    if (current && !change->report.status && also && also->reserve_locked)
        also->reserve_locked(change, also->user);
    bool publish = current && !change->report.status;
    if (publish) {
        FOR_EACH (draft, change->drafts)
            publish_locked(draft);
        if (also)
            also->publish_locked(also->user);
        hand_over_locked(change);
        changes_outdate_locked();
    }
    writer_unlock();
    if (publish) {
        FOR_EACH (draft, change->drafts)
            announce(draft);
    }
    return current || change->report.status == PLUGREG_NO_MEMORY;
}

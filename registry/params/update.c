/* Updates at run time, in one step or two. */
#include "registry/params/members.h"
#include "registry/plugins/variable_users.h"

#include <stdlib.h>

#define DESTROYED "the registry has been destroyed"

/* An update that the registry keeps for sets that are attached later. */
struct remembered {
    struct name name;
    const char *text; /* NULL, in a plan, to forget the name */
    struct pool *pool;
    struct remembered *next; /* in the plan */
    struct cds_list_head link;
};

struct plugreg_update {
    struct pool *pool;
    struct plugreg *registry;
    struct plugreg_assignment *assignments;
    struct plugreg_preview *previews;
    size_t count;
    bool is_preparing;
    struct change change;
    struct remembered *remembered, **last_remembered;
    size_t remembered_count;
    struct planned_swap *swaps; /* of the slots whose variables it sets */
};

static bool is_slots_variable(const struct plugreg *registry, const char *name)
{
    const struct variable_users *users = FOLLOW(registry->variable_users);
    return users && users->include(registry, name);
}

static struct remembered *remembered_find(const struct plugreg *registry, const char *name)
{
    return (struct remembered *)name_table_find(&registry->updates, name, strlen(name));
}

const char *remembered_update(const struct plugreg *registry, const char *name)
{
    const struct remembered *remembered = remembered_find(registry, name);
    return remembered ? remembered->text : NULL;
}

/* The update whose plugins this thread is loading. */
static _Thread_local const struct plugreg_update *loading_for;

const char *coming_update(const struct plugreg *registry, const char *name)
{
    const char *text = remembered_update(registry, name);
    if (loading_for && loading_for->registry == registry)
        FOR_EACH (planned, loading_for->remembered)
            text = strcmp(planned->name.text, name) ? text : planned->text;
    return text;
}

static void forget_locked(struct remembered *remembered)
{
    cds_list_del(&remembered->link);
    pool_retire_locked(remembered->pool);
}

void remembered_clear_locked(struct plugreg *registry)
{
    name_table_clear(&registry->updates, grace_free_locked);
    while (!cds_list_empty(&registry->update_list))
        forget_locked(cds_list_first_entry(&registry->update_list, struct remembered, link));
}

/* A prepare reserves too, so that the commit allocates nothing. */
static bool reserve_locked(struct change *change, void *user)
{
    const struct plugreg_update *update = user;
    if (update->registry->destroying)
        report_add(&change->report, PLUGREG_INVALID, DESTROYED);
    else if (!name_table_reserve(&update->registry->updates, update->remembered_count,
                                 grace_free_locked))
        report_no_memory(&change->report);
    return !change->report.status && !update->is_preparing;
}

static void remember_locked(void *user)
{
    const struct plugreg_update *update = user;
    struct name_table *table = &update->registry->updates;
    FOR_EACH (planned, update->remembered) {
        struct remembered *old = remembered_find(update->registry, planned->name.text);
        if (old && planned->text)
            name_table_replace(table, &old->name, &planned->name);
        else if (old)
            name_table_remove(table, &old->name);
        else if (planned->text)
            name_table_add(table, &planned->name);
        if (old)
            forget_locked(old);
        if (planned->text)
            cds_list_add(&planned->link, &update->registry->update_list);
    }
}

static void plan_to_remember(struct plugreg_update *update, const char *name, const char *text)
{
    struct change *change = &update->change;
    struct pool *pool = text ? change_pool(change) : change->scratch;
    name = pool_copy(pool, name);
    text = pool_copy(pool, text);
    struct remembered *planned = pool_alloc(pool, sizeof *planned);
    if (!planned) {
        report_no_memory(&change->report);
        return;
    }
    *planned =
        (struct remembered){.name = name_make(name, strlen(name)), .text = text, .pool = pool};
    *update->last_remembered = planned;
    update->last_remembered = &planned->next;
    update->remembered_count++;
}

void plan_checked_edit(struct change *change, struct param *param, struct inputs inputs)
{
    struct resolution *after = change_resolve(change, param, inputs);
    if (!after || !resolution_report(after, FOLLOW(param->resolution), false, &change->report))
        return;
    /* The report above leaves out what was refused before, but giving it again must fail again. */
    const struct plugreg_setting *given = resolution_layer(after, inputs.layer);
    if (given && given->refusal)
        resolution_report(after, NULL, false, &change->report);
    else if (!change_edit(change, param, after))
        report_add(&change->report, PLUGREG_FIXED,
                   SETTING_FORMAT " cannot take effect: the parameter is fixed, and was read as %s",
                   SETTING_ARGUMENTS(after->info.origin),
                   shown(FOLLOW(param->resolution)->info.text));
}

static void plan_assignment(struct plugreg_update *update, struct plugreg_assignment assignment)
{
    const struct plugreg *registry = update->registry;
    struct entry *newest = entry_find(registry, assignment.name);
    if (!newest && ((!assignment.text && remembered_update(registry, assignment.name)) ||
                    followers_declare(registry, assignment.name) ||
                    is_slots_variable(registry, assignment.name)))
        plan_to_remember(update, assignment.name, assignment.text);
    else if (!newest)
        report_unknown_name(&update->change.report, assignment.name,
                            suggest_in_registry(registry, assignment.name));
    for (struct entry *entry = newest; entry; entry = entry_older(entry)) {
        struct param *param = entry->param;
        plan_checked_edit(&update->change, param,
                          (struct inputs){.layer = PLUGREG_LAYER_UPDATE, .text = assignment.text});
        for (size_t i = 0; i < param->spelling_count; i++)
            plan_to_remember(update, param->spellings[i].name.text, i ? NULL : assignment.text);
    }
}

static void plan_follower(struct change *change, struct set *set, void *user)
{
    const struct plugreg_update *update = user;
    struct draft *draft = NULL;
    for (size_t i = 0; i < update->count; i++) {
        struct inputs inputs = {.layer = PLUGREG_LAYER_UPDATE, .text = update->assignments[i].text};
        for (const struct spelling *spelling = set_find(set, update->assignments[i].name); spelling;
             spelling = spelling->twin) {
            draft = change_draft(change, set);
            plan_checked_edit(change, spelling->param, inputs);
        }
    }
    if (draft && !change->report.status)
        checks_run(change, draft, true);
}

static void make_previews(struct plugreg_update *update)
{
    struct pool *pool = update->pool;
    update->previews = pool_alloc(pool, update->count * sizeof *update->previews);
    for (size_t i = 0; update->previews && i < update->count; i++) {
        const struct entry *entry = entry_find(update->registry, update->assignments[i].name);
        const struct draft *draft = entry ? change_draft(&update->change, entry->param->set) : NULL;
        if (!draft)
            continue;
        const struct plugreg_param_info *info = &draft_resolution(draft, entry->param)->info;
        update->previews[i] = (struct plugreg_preview){pool_copy(pool, info->name),
                                                       pool_copy(pool, info->text), info->per_host};
    }
    if (pool_failed(pool))
        report_no_memory(&update->change.report);
}

static void plan(struct change *change, void *user)
{
    struct plugreg_update *update = user;
    change->notifies = true;
    update->remembered = NULL;
    update->remembered_count = 0;
    update->last_remembered = &update->remembered;
    writer_lock();
    if (update->registry->destroying)
        report_add(&change->report, PLUGREG_INVALID, DESTROYED);
    writer_unlock();
    for (size_t i = 0; i < update->count; i++)
        plan_assignment(update, update->assignments[i]);
    FOR_EACH (draft, change->drafts)
        if (!change->report.status)
            checks_run(change, draft, true);
    plan_followers(change, update->registry, plan_follower, update);
    if (update->is_preparing && !change->report.status)
        make_previews(update);
}

static void run(struct plugreg_update *update)
{
    static const struct plugreg_assignment none;
    change_run(&update->change,
               &(struct planner){.registry = update->registry,
                                 .assignments = update->count ? update->assignments : &none,
                                 .count = update->count,
                                 .notes_refusal = true,
                                 .plan = plan,
                                 .reserve_locked = reserve_locked,
                                 .publish_locked = remember_locked,
                                 .user = update});
}

bool assignments_are_named(const struct plugreg_assignment *assignments, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!assignments || !assignments[i].name)
            return false;
    return true;
}

static enum plugreg_status update_make(struct plugreg *registry,
                                       const struct plugreg_assignment *assignments, size_t count,
                                       struct plugreg_update **update, char **why)
{
    if (!registry || !assignments_are_named(assignments, count))
        return fail_null(why, "an update of parameters");
    enum plugreg_status status = grace_wait_for_room(why);
    if (status)
        return status;
    struct pool *pool = pool_create();
    struct plugreg_assignment *copies = pool_alloc(pool, count * sizeof *copies);
    for (size_t i = 0; copies && i < count; i++)
        copies[i] = (struct plugreg_assignment){pool_copy(pool, assignments[i].name),
                                                pool_copy(pool, assignments[i].text)};
    *update = pool_alloc(pool, sizeof **update);
    if (!*update) {
        pool_free(pool);
        return fail_no_memory(why);
    }
    **update = (struct plugreg_update){
        .pool = pool, .registry = registry, .assignments = copies, .count = count};
    writer_lock();
    registry_retain_locked(registry);
    writer_unlock();
    return PLUGREG_OK;
}

static enum plugreg_status update_free(struct plugreg_update *update, char **why)
{
    enum plugreg_status status = change_finish(&update->change, why);
    if (update->swaps)
        FOLLOW(update->registry->variable_users)->discard(update->swaps);
    writer_lock();
    registry_release_locked(update->registry);
    writer_unlock();
    pool_free(update->pool);
    return status;
}

const struct plugreg_preview *plugreg_params_preview(const struct plugreg_update *update)
{
    return update->previews;
}

void plugreg_params_preview_plugins(const struct plugreg_update *update,
                                    plugreg_plugin_visitor *visit, void *user)
{
    for (size_t i = 0; update->swaps && i < update->count; i++)
        if (!update->previews[i].per_host)
            FOLLOW(update->registry->variable_users)
                ->preview(update->swaps, update->assignments[i].name, visit, user);
}

/* The last assignment to a name counts, so that comes first. */
static enum plugreg_status prepare_swaps(struct plugreg_update *update, char **why)
{
    struct plugreg *registry = update->registry;
    const struct plugreg_update *outer = loading_for;
    enum plugreg_status status = PLUGREG_OK;
    loading_for = update;
    for (size_t i = update->count; !status && i--;) {
        struct plugreg_assignment given = update->assignments[i];
        if (!is_slots_variable(registry, given.name))
            continue;
        struct plugreg_setting *undeclared = NULL;
        if (!update->previews[i].name)
            status = variable_preview(registry, given, &undeclared, why);
        const char *text = undeclared ? undeclared->text : update->previews[i].text;
        if (!status)
            status = FOLLOW(registry->variable_users)
                         ->prepare(registry, given.name, text, &update->swaps, why);
        free(undeclared);
    }
    loading_for = outer;
    return status;
}

/* Frees the update if it fails. */
static enum plugreg_status update_prepare(struct plugreg_update *update, char **why)
{
    update->is_preparing = true;
    run(update);
    enum plugreg_status status =
        update->change.report.status ? PLUGREG_OK : prepare_swaps(update, why);
    if (status) {
        update_free(update, NULL);
        return status;
    }
    /* An init may have read a fixed parameter that the update sets. */
    if (update->swaps)
        run(update);
    update->is_preparing = false;
    return update->change.report.status ? update_free(update, why) : PLUGREG_OK;
}

enum plugreg_status plugreg_params_prepare(struct plugreg *registry,
                                           const struct plugreg_assignment *assignments,
                                           size_t count, struct plugreg_update **result, char **why)
{
    if (!result)
        return fail_null(why, __func__);
    *result = NULL;
    struct plugreg_update *update;
    enum plugreg_status status = update_make(registry, assignments, count, &update, why);
    if (!status && !(status = update_prepare(update, why)))
        *result = update;
    return status;
}

enum plugreg_status plugreg_params_commit(struct plugreg_update *update, char **why)
{
    if (!update)
        return fail_null(why, __func__);
    run(update);
    const struct variable_users *users = FOLLOW(update->registry->variable_users);
    if (update->change.report.status || !users)
        return update_free(update, why);
    enum plugreg_status status =
        users->commit(update->registry, update->assignments, update->count, update->swaps, why);
    update_free(update, NULL);
    return status;
}

void plugreg_params_discard(struct plugreg_update *update)
{
    if (update)
        update_free(update, NULL);
}

enum plugreg_status plugreg_params_update(struct plugreg *registry,
                                          const struct plugreg_assignment *assignments,
                                          size_t count, char **why)
{
    struct plugreg_update *update;
    enum plugreg_status status = update_make(registry, assignments, count, &update, why);
    bool swaps = false;
    for (size_t i = 0; !status && !swaps && i < count; i++)
        swaps = is_slots_variable(registry, assignments[i].name);
    if (swaps)
        status = update_prepare(update, why);
    return status ? status : plugreg_params_commit(update, why);
}

enum plugreg_status plugreg_param_update(struct plugreg *registry, const char *name,
                                         const char *text, char **why)
{
    return plugreg_params_update(registry, &(struct plugreg_assignment){name, text}, 1, why);
}

enum plugreg_status plugreg_param_reset(struct plugreg *registry, const char *name, char **why)
{
    return plugreg_param_update(registry, name, NULL, why);
}

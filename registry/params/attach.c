/* The calls that look at whole sets: attach, check, freeze and visit. */
#include "registry/params/members.h"
#include "registry/params/params.h"

#include <stdlib.h>

/* One of the sets that an attachment brings. */
struct newcomer {
    struct newcomer *next;
    struct set *set;
    struct membership *membership; /* NULL if it is attached already */
};

/* One attach: of one set, or of all of a library's. */
struct attachment {
    struct plugreg *registry;
    struct plugreg_params *set;
    const struct plugreg_library *library;
    bool by_plugin;
    enum {
        ATTACH,
        PRESET,    /* for a plugin's init: publishes the values, and does not attach */
        PLAN_ONLY, /* for a prepare: publishes nothing, and keeps the plan for the commit */
    } mode;
    const struct params_commit *commit; /* for a plugin */

    struct change change;
    struct newcomer *newcomers;
    const char *failed_checks;
};

/*
 * Ends a plan with a verdict on all that is wrong in its sets. Returns the part of it that is
 * about checks, which nothing else logs; NULL if there is none.
 */
static const char *verify(struct change *change)
{
    struct report *report = &change->report;
    if (report->status)
        return NULL;
    FOR_EACH (draft, change->drafts) {
        const struct set *set = draft->set;
        if (set->flaws)
            report_add(report, PLUGREG_INVALID, "%s", set->flaws);
        files_report_errors(draft_files(draft), report);
        for (size_t i = 0; i < set->count; i++)
            resolution_report(draft_resolution(draft, &set->params[i]), NULL, true, report);
    }
    size_t start = report->status ? report->length + strlen(REPORT_SEPARATOR) : 0;
    FOR_EACH (draft, change->drafts)
        checks_run(change, draft, false);
    if (report->status == PLUGREG_NO_MEMORY)
        return NULL;
    change->verdict = *report;
    *report = (struct report){0};
    return change->verdict.length > start ? change->verdict.text + start : NULL;
}

/* Gives the parameter the update that the registry remembers for it, if there is one. */
static void plan_remembered(struct change *change, const struct attachment *attachment,
                            struct param *param)
{
    const struct plugreg *registry = attachment->registry;
    const char *text = NULL;
    for (size_t i = 0; !text && i < param->spelling_count; i++)
        text = attachment->mode == ATTACH
                   ? remembered_update(registry, param->spellings[i].name.text)
                   : coming_update(registry, param->spellings[i].name.text);
    /*
     * With no update to apply, there is work only if the set brings an old one along and is in no
     * registry. That one is stale, and is taken back. In a registry, it is that registry's.
     */
    const struct draft *draft = change_draft(change, param->set);
    if (!text && (FOLLOW(param->set->logging) ||
                  !resolution_layer(draft_resolution(draft, param), PLUGREG_LAYER_UPDATE)))
        return;
    struct resolution *after =
        change_resolve(change, param, (struct inputs){.layer = PLUGREG_LAYER_UPDATE, .text = text});
    if (after && !change_edit(change, param, after) && text && attachment->mode != PRESET)
        plugreg_log(registry, PLUGREG_LOG_WARNING, param->set->name,
                    "update: %s=%s comes too late: it is fixed, and was read before the attach",
                    param->declared.name, text);
}

/*
 * Plans the host's files (host_files.c) into values that were read before the set had them. A live
 * value changes, and a fixed one gets a warning.
 */
static void plan_read_values(struct change *change, const struct draft *draft,
                             const struct attachment *attachment)
{
    struct set *set = draft->set;
    struct inputs inputs = {.files = draft_files(draft), .host_files = draft->host_files};
    for (struct param *param = set->params;
         draft->host_files->count && param < set->params + set->count; param++) {
        struct resolution *after =
            FOLLOW(param->read) ? change_resolve(change, param, inputs) : NULL;
        if (after && !change_edit(change, param, after) && attachment->mode == ATTACH)
            plugreg_log(attachment->registry, PLUGREG_LOG_WARNING, set->name,
                        SETTING_FORMAT
                        " comes too late: it is fixed, and was read before the attach",
                        SETTING_ARGUMENTS(after->info.origin));
    }
}

/* Gives the files of a new set, `host`, to the sets that extend its prefix and came before it. */
static void plan_extenders(struct change *change, const struct attachment *attachment,
                           const struct set *host)
{
    MEMBERSHIPS_EACH (membership, attachment->registry) {
        bool by_plugin = !FOLLOW(membership->by_host);
        struct draft *draft = set_extends(membership->set, by_plugin, host, true)
                                  ? change_draft(change, membership->set)
                                  : NULL;
        if (draft && plan_host_files(change, draft, attachment->registry, by_plugin, host) &&
            change_examine(change, draft->set))
            plan_read_values(change, draft, attachment);
    }
}

static struct newcomer *plan_newcomer(struct change *change, const struct attachment *attachment,
                                      struct set *set)
{
    /* A set that another registry has too must not show this one's values before the commit. */
    bool is_new = !membership_find(attachment->registry, set) &&
                  !(attachment->mode == PRESET && FOLLOW(set->logging));
    struct draft *draft = change_draft(change, set);
    if (!draft)
        return NULL;
    if (is_new)
        plan_host_files(change, draft, attachment->registry, attachment->by_plugin, NULL);
    if (is_new && attachment->by_plugin)
        plan_missed_reloads(change, attachment->registry, set);
    struct newcomer *newcomer =
        change_examine(change, set) ? change_alloc(change, sizeof *newcomer) : NULL;
    if (!newcomer)
        return NULL;
    newcomer->set = set;
    if (is_new)
        plan_read_values(change, draft, attachment);
    if (is_new && !attachment->by_plugin)
        plan_extenders(change, attachment, set);
    if (is_new && attachment->mode != PRESET)
        newcomer->membership = membership_make(change, set);
    for (size_t i = 0; is_new && i < set->count && !change->report.status; i++)
        plan_remembered(change, attachment, &set->params[i]);
    return newcomer;
}

static struct plugreg_params *next_set(const struct attachment *attachment,
                                       const struct plugreg_params *previous)
{
    if (attachment->set)
        return previous ? NULL : attachment->set;
    return set_next_in(attachment->library, previous);
}

static void plan_attachment(struct change *change, void *user)
{
    struct attachment *attachment = user;
    struct newcomer **last = &attachment->newcomers;
    *last = NULL;
    for (struct plugreg_params *handle = NULL; (handle = next_set(attachment, handle));)
        if ((*last = plan_newcomer(change, attachment, set_if_built(handle))))
            last = &(*last)->next;
    attachment->failed_checks = attachment->mode == PRESET ? NULL : verify(change);
}

static bool reserve_locked(struct change *change, void *user)
{
    const struct attachment *attachment = user;
    struct plugreg *registry = attachment->registry;
    const struct params_commit *commit = attachment->commit;
    size_t names = 0, sets = 0;
    MEMBERSHIPS_EACH (membership, registry)
        sets++;
    FOR_EACH (newcomer, attachment->newcomers) {
        names += newcomer->membership ? newcomer->set->spelling_count : 0;
        sets += newcomer->membership != NULL;
    }
    /* A detach or a swap takes no gate, so a set that the plan found attached may have left. */
    FOR_EACH (newcomer, attachment->newcomers)
        change->is_outdated |= !newcomer->membership && !membership_find(registry, newcomer->set);
    if (registry->destroying)
        report_add(&change->report, PLUGREG_INVALID, "the registry is being destroyed");
    else if (sets > PLUGREG_SETS_MAX)
        report_add(&change->report, PLUGREG_LIMIT, "a registry takes at most %d sets of parameters",
                   PLUGREG_SETS_MAX);
    else if (!name_table_reserve(&registry->params, names, grace_free_locked))
        report_no_memory(&change->report);
    return !change->report.status && !change->is_outdated && attachment->mode == ATTACH &&
           (!commit || commit->may_publish_locked(commit->user));
}

static void admit_locked(void *user)
{
    const struct attachment *attachment = user;
    struct plugreg *registry = attachment->registry;
    FOR_EACH (newcomer, attachment->newcomers) {
        if (newcomer->membership)
            membership_begin_locked(registry, newcomer->membership);
        struct membership *membership = membership_find(registry, newcomer->set);
        if (!attachment->commit) {
            PUBLISH(membership->by_host, true);
        } else {
            membership->library = attachment->library;
            membership->plugins++;
        }
    }
    if (attachment->commit)
        attachment->commit->publish_locked(attachment->commit->user);
}

static void warn(struct change *change, void *user)
{
    const struct attachment *attachment = user;
    FOR_EACH (newcomer, attachment->newcomers)
        if (newcomer->membership)
            warn_of_typos(attachment->registry, change_draft(change, newcomer->set), true);
    if (attachment->failed_checks)
        SET_LOG(change->drafts->set, WARNING, "%s", attachment->failed_checks);
    watches_extend(attachment->registry);
}

static enum plugreg_status attach(struct attachment *attachment, char **why)
{
    for (struct plugreg_params *handle = NULL; (handle = next_set(attachment, handle));) {
        PUBLISH(handle->load_, 0);
        if (!set_of(handle))
            return fail_no_memory(why);
    }
    struct planner planner = {.registry = attachment->registry,
                              .set = set_if_built(attachment->set),
                              .library = attachment->library,
                              .plan = plan_attachment,
                              .user = attachment};
    if (attachment->mode != PRESET) {
        planner.reserve_locked = reserve_locked;
        planner.publish_locked = admit_locked;
        planner.published = warn;
    }
    struct change *change = &attachment->change;
    change_run(change, &planner);
    if (attachment->mode == PLAN_ONLY && !change->report.status)
        return PLUGREG_OK;
    /* What is wrong with a plugin's settings has been logged, and does not fail its load. */
    if (attachment->commit)
        report_finish(&change->verdict, NULL);
    return change_finish(change, why);
}

enum plugreg_status plugreg_params_attach(struct plugreg *registry, struct plugreg_params *set,
                                          char **why)
{
    if (!registry || !set)
        return fail_null(why, __func__);
    return attach(&(struct attachment){.registry = registry, .set = set}, why);
}

enum plugreg_status plugreg_params_attach_library(struct plugreg *registry,
                                                  const struct plugreg_library *library, char **why)
{
    if (!registry || !library)
        return fail_null(why, __func__);
    if (!set_next_in(library, NULL))
        return plugreg_fail(why, PLUGREG_NOT_FOUND, "%s declares no parameters with PLUGREG_PARAMS",
                            plugreg_library_describe(library).path);
    return attach(&(struct attachment){.registry = registry, .library = library, .by_plugin = true},
                  why);
}

enum plugreg_status params_preset(struct plugreg *registry, const struct plugreg_library *library,
                                  char **why)
{
    struct attachment attachment = {
        .registry = registry, .library = library, .by_plugin = true, .mode = PRESET};
    return set_next_in(library, NULL) ? attach(&attachment, why) : PLUGREG_OK;
}

/* The load that this thread is making, from before the open until after the init. */
static _Thread_local struct params_load this_load;

struct params_load params_load_begin(struct plugreg *registry)
{
    struct params_load outer = this_load;
    this_load = (struct params_load){registry, files_next_serial()};
    return outer;
}

void params_load_end(struct params_load outer)
{
    this_load = outer;
}

uint64_t params_load_serial(void)
{
    return this_load.serial;
}

void params_preset_if_due(struct plugreg_params *handle)
{
    if (!this_load.serial || FOLLOW(handle->load_) != this_load.serial)
        return;
    attach(
        &(struct attachment){
            .registry = this_load.registry, .set = handle, .by_plugin = true, .mode = PRESET},
        NULL);
}

enum plugreg_status params_plan_join(struct plugreg *registry,
                                     const struct plugreg_library *library,
                                     struct attachment **planned, char **why)
{
    *planned = NULL;
    if (!library || !set_next_in(library, NULL))
        return PLUGREG_OK;
    struct attachment *attachment = malloc(sizeof *attachment);
    if (!attachment)
        return fail_no_memory(why);
    *attachment = (struct attachment){
        .registry = registry, .library = library, .by_plugin = true, .mode = PLAN_ONLY};
    enum plugreg_status status = attach(attachment, why);
    if (status)
        free(attachment);
    else
        *planned = attachment;
    return status;
}

void params_discard_join(struct attachment *planned)
{
    if (planned)
        change_finish(&planned->change, NULL);
    free(planned);
}

enum plugreg_status params_join(struct plugreg *registry, const struct plugreg_library *library,
                                struct attachment *planned, const struct params_commit *commit,
                                char **why)
{
    struct attachment attachment =
        planned ? *planned
                : (struct attachment){.registry = registry, .library = library, .by_plugin = true};
    free(planned);
    attachment.mode = ATTACH;
    attachment.commit = commit;
    if (attachment.change.scratch || (library && set_next_in(library, NULL)))
        return attach(&attachment, why);
    writer_lock();
    if (commit->may_publish_locked(commit->user))
        commit->publish_locked(commit->user);
    writer_unlock();
    return PLUGREG_OK;
}

static void plan_check(struct change *change, void *user)
{
    const struct plugreg *registry = user;
    MEMBERSHIPS_EACH (membership, registry) {
        struct draft *draft = change_draft(change, membership->set);
        if (draft)
            plan_host_files(change, draft, registry, !FOLLOW(membership->by_host), NULL);
        change_examine(change, membership->set);
    }
    verify(change);
}

enum plugreg_status plugreg_params_check(struct plugreg *registry, char **why)
{
    if (!registry)
        return fail_null(why, __func__);
    return change_make(
        &(struct planner){.registry = registry, .plan = plan_check, .user = registry}, why);
}

static void plan_look(struct change *change, void *set)
{
    change_examine(change, set);
}

static void plan_freeze(struct change *change, void *set)
{
    struct draft *draft = change_examine(change, set);
    if (draft) {
        draft->reads = READ_ALL;
        verify(change);
    }
}

static enum plugreg_status examine(struct plugreg_params *handle,
                                   void (*plan)(struct change *change, void *set), char **why)
{
    struct set *set = set_for_reading(handle);
    return set ? change_make(&(struct planner){.set = set, .plan = plan, .user = set}, why)
               : fail_no_memory(why);
}

enum plugreg_status plugreg_params_freeze(struct plugreg_params *handle, char **why)
{
    return handle ? examine(handle, plan_freeze, why) : fail_null(why, __func__);
}

enum plugreg_status plugreg_params_visit_set(struct plugreg_params *handle,
                                             plugreg_param_visitor *visit, void *user, char **why)
{
    if (!handle || !visit)
        return fail_null(why, __func__);
    enum plugreg_status status = examine(handle, plan_look, why);
    struct plugreg_guard guard = plugreg_read_begin();
    if (!status)
        set_visit(set_if_built(handle), visit, user);
    plugreg_read_end(guard);
    return status;
}

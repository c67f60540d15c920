/* The calls that look at whole sets: attach, check, freeze and visit. */
#include "registry/params/members.h"
#include "registry/params/params.h"

struct newcomer {
    struct newcomer *next;
    struct set *set;
    struct membership *membership; /* NULL if it is attached already */
};

/* One set, or all of a library's. */
struct attachment {
    struct plugreg *registry;
    struct plugreg_params *set;
    const struct plugreg_library *library;
    bool for_plugin;
    struct newcomer *newcomers;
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

static void plan_remembered(struct change *change, const struct plugreg *registry,
                            struct param *param)
{
    const char *text = NULL;
    for (size_t i = 0; !text && i < param->spelling_count; i++)
        text = remembered_update(registry, param->spellings[i].name.text);
    /* An update that it brings along is another registry's, or else stale. */
    const struct draft *draft = change_draft(change, param->set);
    if (!text && (FOLLOW(param->set->logging) ||
                  !resolution_layer(draft_resolution(draft, param), PLUGREG_LAYER_UPDATE)))
        return;
    struct resolution *after =
        change_resolve(change, param, (struct inputs){.layer = PLUGREG_LAYER_UPDATE, .text = text});
    if (after && !change_edit(change, param, after) && text)
        plugreg_log(registry, PLUGREG_LOG_WARNING, param->set->name,
                    "update: %s=%s comes too late: it is fixed, and was read before the attach",
                    param->declared.name, text);
}

static struct newcomer *plan_newcomer(struct change *change, struct plugreg *registry,
                                      struct plugreg_params *handle)
{
    struct set *set = set_of(handle);
    if (!set)
        report_no_memory(&change->report);
    struct newcomer *newcomer =
        set && change_examine(change, set) ? change_alloc(change, sizeof *newcomer) : NULL;
    if (!newcomer)
        return NULL;
    newcomer->set = set;
    if (!membership_find(registry, set)) {
        newcomer->membership = membership_make(change, set);
        for (size_t i = 0; i < set->count && !change->report.status; i++)
            plan_remembered(change, registry, &set->params[i]);
    }
    return newcomer;
}

static struct plugreg_params *next_set(const struct attachment *attachment,
                                       const struct plugreg_params *previous)
{
    if (attachment->set)
        return previous ? NULL : attachment->set;
    return set_next_in(attachment->library, previous);
}

static void reserve_locked(struct change *change, void *user)
{
    const struct attachment *attachment = user;
    struct plugreg *registry = attachment->registry;
    size_t names = 0;
    FOR_EACH (newcomer, attachment->newcomers)
        names += newcomer->membership ? newcomer->set->spelling_count : 0;
    if (registry->destroying)
        report_add(&change->report, PLUGREG_INVALID, "the registry is being destroyed");
    else if (!name_table_reserve_locked(&registry->params, names))
        report_no_memory(&change->report);
}

static void admit_locked(void *user)
{
    const struct attachment *attachment = user;
    struct plugreg *registry = attachment->registry;
    FOR_EACH (newcomer, attachment->newcomers) {
        if (newcomer->membership)
            membership_begin_locked(registry, newcomer->membership);
        struct membership *membership = membership_find(registry, newcomer->set);
        membership->by_host |= !attachment->for_plugin;
        if (attachment->for_plugin) {
            membership->library = attachment->library;
            membership->plugins++;
        }
    }
}

static enum plugreg_status attach(struct attachment *attachment, char **why)
{
    struct plugreg *registry = attachment->registry;
    const char *failed_checks;
    struct turn turn;
    struct change change = {0};
    turn_begin(&turn);
    do {
        change_start(&change);
        attachment->newcomers = NULL;
        for (struct plugreg_params *handle = NULL; (handle = next_set(attachment, handle));) {
            struct newcomer *newcomer = plan_newcomer(&change, registry, handle);
            APPEND(attachment->newcomers, newcomer);
        }
        failed_checks = verify(&change);
    } while (!change_publish(&change, &(struct also){reserve_locked, admit_locked, attachment}));

    bool attached = !change.report.status;
    if (attached) {
        FOR_EACH (newcomer, attachment->newcomers)
            if (newcomer->membership)
                warn_of_typos(registry, newcomer->set, true);
        if (failed_checks)
            SET_LOG(change.drafts->set, WARNING, "%s", failed_checks);
        watches_extend(registry);
    }
    turn_end(&turn);
    if (!attached || !attachment->for_plugin)
        return change_finish(&change, why);
    change_finish(&change, NULL);
    return PLUGREG_OK;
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
    struct attachment attachment = {.registry = registry, .library = library};
    if (!set_next_in(library, NULL))
        return plugreg_fail(why, PLUGREG_NOT_FOUND, "%s declares no parameters with PLUGREG_PARAMS",
                            plugreg_library_describe(library).path);
    return attach(&attachment, why);
}

enum plugreg_status params_join(struct plugreg *registry, const struct plugreg_library *library,
                                char **why)
{
    struct attachment attachment = {.registry = registry, .library = library, .for_plugin = true};
    return set_next_in(library, NULL) ? attach(&attachment, why) : PLUGREG_OK;
}

enum plugreg_status plugreg_params_check(struct plugreg *registry, char **why)
{
    if (!registry)
        return fail_null(why, __func__);
    struct turn turn;
    struct change change = {0};
    turn_begin(&turn);
    do {
        change_start(&change);
        FOR_EACH (membership, registry->sets)
            change_examine(&change, membership->set);
        verify(&change);
    } while (!change_publish(&change, NULL));
    turn_end(&turn);
    return change_finish(&change, why);
}

/* In a turn. NULL if memory ran out. */
static const struct set *examine(struct change *change, struct plugreg_params *handle, bool freeze)
{
    struct set *set = set_of(handle);
    if (!set) {
        report_no_memory(&change->report);
        return NULL;
    }
    do {
        change_start(change);
        struct draft *draft = change_examine(change, set);
        if (draft && freeze) {
            draft->reads = READ_ALL;
            verify(change);
        }
    } while (!change_publish(change, NULL));
    return change->report.status ? NULL : set;
}

enum plugreg_status plugreg_params_freeze(struct plugreg_params *handle, char **why)
{
    if (!handle)
        return fail_null(why, __func__);
    struct turn turn;
    struct change change = {0};
    turn_begin(&turn);
    examine(&change, handle, true);
    turn_end(&turn);
    return change_finish(&change, why);
}

enum plugreg_status plugreg_params_visit_set(struct plugreg_params *handle,
                                             plugreg_param_visitor *visit, void *user, char **why)
{
    if (!handle || !visit)
        return fail_null(why, __func__);
    struct turn turn;
    struct change change = {0};
    turn_begin(&turn);
    const struct set *set = examine(&change, handle, false);
    turn_end(&turn);
    struct plugreg_guard guard = plugreg_read_begin();
    if (set)
        set_visit(set, visit, user);
    plugreg_read_end(guard);
    return change_finish(&change, why);
}

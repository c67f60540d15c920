#include "registry/params/members.h"

static void plan_set(struct change *change, struct set *set, bool environment)
{
    environment &= !FOLLOW(set->frozen);
    struct draft *draft = change_draft(change, set);
    if (!draft || !change_load_files(change, draft, environment))
        return;
    const struct files *files = draft->files;
    size_t said_before = change->report.length;
    files_report_errors(files, &change->report);
    /* What a broken file seems to take away is no news. */
    if (change->report.length > said_before)
        return;
    for (size_t i = 0; i < set->count; i++)
        plan_checked_edit(change, &set->params[i],
                          (struct inputs){.files = files, .environment = environment});
    if (!change->report.status)
        checks_run(change, draft, true);
}

enum plugreg_status reload(struct plugreg *registry, bool environment, char **why)
{
    enum plugreg_status status = backlog_wait_for_memory(why);
    if (status)
        return status;
    struct turn turn;
    struct change change = {0};
    turn_begin(&turn);
    do {
        change_start(&change);
        change.notifies = true;
        FOR_EACH (membership, registry->sets)
            plan_set(&change, membership->set, environment);
    } while (!change_publish(&change, NULL));
    if (!change.report.status) {
        FOR_EACH (draft, change.drafts)
            warn_of_typos(registry, draft->set, false);
    }
    turn_end(&turn);
    return change_finish(&change, why);
}

enum plugreg_status plugreg_params_reload(struct plugreg *registry, char **why)
{
    if (!registry)
        return fail_null(why, __func__);
    enum plugreg_status status = reload(registry, true, why);
    if (!status)
        watches_extend(registry);
    return status;
}

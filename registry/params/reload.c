/* Reads the settings files, and perhaps the environment, again. */
#include "registry/params/members.h"

static void plan_set(struct change *change, struct set *set, bool environment)
{
    environment &= !FOLLOW(set->frozen);
    if (environment)
        environment_note_for(set);
    struct draft *draft = change_draft(change, set);
    if (!draft || !change_load_files(change, draft, environment))
        return;
    const struct files *files = draft->files;
    size_t said_before = change->report.length;
    files_report_errors(files, &change->report);
    /* A broken file sets nothing, so going on would only add false errors about its settings. */
    if (change->report.length > said_before)
        return;
    for (size_t i = 0; i < set->count; i++)
        plan_checked_edit(change, &set->params[i],
                          (struct inputs){.files = files, .environment = environment});
    if (!change->report.status)
        checks_run(change, draft, true);
}

/* A set that joins late cannot refuse a reload: a fixed value stays, and so do broken files'
 * values. */
void plan_missed_reloads(struct change *change, const struct plugreg *registry, struct set *set)
{
    const struct files *old = FOLLOW(set->files);
    if (!old || old->serial > registry->reloaded_at)
        return;
    bool environment = old->serial < registry->environment_reloaded_at && !FOLLOW(set->frozen);
    struct draft *draft = change_draft(change, set);
    struct pool *pool = pool_create();
    struct files *files = draft ? files_load(set, pool, environment) : NULL;
    struct report errors = {0};
    if (files)
        files_report_errors(files, &errors);
    else
        report_no_memory(&change->report);
    if (!files || report_finish(&errors, NULL)) {
        pool_free(pool);
        return;
    }
    if (!change_own(change, pool))
        return;
    draft->files = files;
    for (struct param *param = set->params; param < set->params + set->count; param++) {
        struct resolution *after = change_resolve(
            change, param, (struct inputs){.files = files, .environment = environment});
        if (after)
            change_edit(change, param, after);
    }
}

struct reload {
    struct plugreg *registry;
    bool environment;
    uint64_t began;
};

static void plan(struct change *change, void *user)
{
    struct reload *reload = user;
    change->notifies = true;
    reload->began = files_next_serial();
    MEMBERSHIPS_EACH (membership, reload->registry)
        plan_set(change, membership->set, reload->environment);
}

static void published(struct change *change, void *user)
{
    const struct reload *reload = user;
    FOR_EACH (draft, change->drafts)
        warn_of_typos(reload->registry, draft->set, false);
}

static void note_locked(void *user)
{
    const struct reload *reload = user;
    reload->registry->reloaded_at = reload->began;
    if (reload->environment)
        reload->registry->environment_reloaded_at = reload->began;
}

enum plugreg_status reload(struct plugreg *registry, bool environment, char **why)
{
    struct planner planner = {.registry = registry,
                              .plan = plan,
                              .publish_locked = note_locked,
                              .published = published,
                              .user = &(struct reload){registry, environment, 0}};
    enum plugreg_status status = grace_wait_for_room(why);
    return status ? status : change_make(&planner, why);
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

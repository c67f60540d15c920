/* Reads the settings files, and perhaps the environment, again. */
#include "registry/params/members.h"
#include "registry/plugins/variable_users.h"

struct reload {
    struct plugreg *registry;
    bool by_watch, only_complete;
    uint64_t began, read;
    bool is_early; /* one of the files may be half-written */
};

/* For a watch. False if the set is to be left as it is. */
static bool load_changed_files(struct change *change, struct draft *draft, struct reload *reload)
{
    const struct files *old = FOLLOW(draft->set->files);
    struct pool *pool = pool_create();
    struct files *files = files_load(draft->set, pool, false);
    bool differs = files && files->may_pass;
    for (size_t i = 0; files && i < FILE_LAYERS; i++) {
        struct conf *file = &files->at[i];
        file->is_old = digest_equal(file->content, old->at[i].content);
        differs |= !file->is_old;
        reload->read = reload->read * 31 + file->content.hash + (uint64_t)file->content.error;
        if (!file->is_old && reload->only_complete && !files->may_pass &&
            !watches_vouch_for(reload->registry, file))
            reload->is_early = true;
    }
    if (!files)
        report_no_memory(&change->report);
    if (!differs || reload->is_early) {
        pool_free(pool);
        return false;
    }
    draft->files = change_own(change, pool) ? files : NULL;
    return draft->files;
}

static bool reads_environment(const struct reload *reload, const struct set *set)
{
    return !reload->by_watch && !FOLLOW(set->frozen);
}

/* A plugin that is retired during the plan comes up twice: as a member, and as a follower. */
static void plan_files(struct change *change, struct set *set, struct reload *reload)
{
    struct draft *draft = change_draft(change, set);
    if (draft && !draft->files &&
        (reload->by_watch ? load_changed_files(change, draft, reload)
                          : change_load_files(change, draft, reads_environment(reload, set))))
        files_report_errors(draft->files, &change->report);
}

/* NULL if none of the set's inputs are new. */
static struct draft *plan_edits(struct change *change, struct set *set, const struct reload *reload,
                                bool is_plugins)
{
    struct draft *draft = change_draft(change, set);
    if (!draft ||
        (!plan_host_files(change, draft, reload->registry, is_plugins, NULL) && !draft->files))
        return NULL;
    struct inputs inputs = {.files = draft_files(draft),
                            .host_files = draft->host_files,
                            .environment = reads_environment(reload, set)};
    for (size_t i = 0; i < set->count; i++)
        plan_checked_edit(change, &set->params[i], inputs);
    return draft;
}

static void plan_checks(struct change *change, struct draft *draft)
{
    if (draft && !change->report.status)
        checks_run(change, draft, true);
}

/* A line that it cannot take stays in the file, and must not cost it every later reload. */
static void plan_follower(struct change *change, struct set *set, void *reload)
{
    plan_files(change, set, reload);
    if (change->report.status)
        return;
    struct draft *draft = plan_edits(change, set, reload, true);
    follower_excuse(change, set);
    plan_checks(change, draft);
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
        struct resolution *after = change_resolve(change, param,
                                                  (struct inputs){.files = files,
                                                                  .host_files = draft->host_files,
                                                                  .environment = environment});
        if (after)
            change_edit(change, param, after);
    }
}

static void plan(struct change *change, void *user)
{
    struct reload *reload = user;
    change->notifies = true;
    reload->began = files_next_serial();
    reload->read = 0;
    reload->is_early = false;
    MEMBERSHIPS_EACH (membership, reload->registry)
        plan_files(change, membership->set, reload);
    /* A broken file sets nothing, so going on would only add false errors about its settings. */
    bool are_whole = !change->report.status;
    MEMBERSHIPS_EACH (membership, reload->registry)
        if (are_whole)
            plan_checks(change,
                        plan_edits(change, membership->set, reload, !FOLLOW(membership->by_host)));
    plan_followers(change, reload->registry, plan_follower, reload);
    if (reload->is_early)
        report_add(&change->report, PLUGREG_IN_USE, "a settings file is being written");
}

static void published(struct change *change, void *user)
{
    const struct reload *reload = user;
    FOR_EACH (draft, change->drafts)
        if (membership_find(reload->registry, draft->set))
            warn_of_typos(reload->registry, draft, false);
}

static void note_locked(void *user)
{
    const struct reload *reload = user;
    reload->registry->reloaded_at = reload->began;
    if (!reload->by_watch)
        reload->registry->environment_reloaded_at = reload->began;
}

static enum plugreg_status run(struct reload *reload, char **why)
{
    struct planner planner = {.registry = reload->registry,
                              .notes_refusal = !reload->by_watch,
                              .plan = plan,
                              .publish_locked = note_locked,
                              .published = published,
                              .user = reload};
    const struct variable_users *users = FOLLOW(reload->registry->variable_users);
    if (users)
        users->before_reload(reload->registry);
    enum plugreg_status status = grace_wait_for_room(why);
    return status ? status : change_make(&planner, why);
}

enum plugreg_status reload_slots(struct plugreg *registry, bool by_watch)
{
    const struct variable_users *users = FOLLOW(registry->variable_users);
    return users ? users->after_reload(registry, by_watch) : PLUGREG_OK;
}

enum plugreg_status reload_for_watch(struct plugreg *registry, bool only_complete, uint64_t *read,
                                     char **why)
{
    struct reload reload = {.registry = registry, .by_watch = true, .only_complete = only_complete};
    enum plugreg_status status = run(&reload, why);
    *read = reload.read;
    return reload.is_early ? PLUGREG_IN_USE : status;
}

enum plugreg_status plugreg_params_reload(struct plugreg *registry, char **why)
{
    if (!registry)
        return fail_null(why, __func__);
    enum plugreg_status status = run(&(struct reload){.registry = registry}, why);
    if (!status) {
        watches_extend(registry);
        /* A failed reload has changed nothing, so plugreg_slot_follow gives a slot's failure. */
        reload_slots(registry, false);
    }
    return status;
}

/* Checks across parameters. A check reads through the slow path, which shows what it is about. */
#include "registry/params/callees.h"
#include "registry/params/scope.h"

struct trial {
    const struct param **params; /* those that the check has read, in that order */
    size_t count;
    bool *noted; /* by index */
};

void trial_note(struct trial *trial, const struct param *param)
{
    if (!trial->noted[param_index(param)])
        trial->params[trial->count++] = param;
    trial->noted[param_index(param)] = true;
}

/* Which failures count, by what the check has read. */
enum concern {
    ANYTHING = 0,
    A_CHANGE = 1 << 0,
    AN_OVERRIDE = 1 << 1,
};

static bool is_of_concern(const struct draft *draft, const struct scope *values, unsigned concern)
{
    unsigned found = 0;
    for (size_t i = 0; i < values->trial->count; i++) {
        size_t index = param_index(values->trial->params[i]);
        const struct edit *edit = draft->edit_of[index];
        if (values->own[index]->info.settings->layer == PLUGREG_LAYER_SCOPE)
            found |= AN_OVERRIDE;
        else if (edit && edit->before &&
                 !same_text(edit->before->info.text, edit->after->info.text))
            found |= A_CHANGE;
    }
    return (found & concern) == concern;
}

static void report_failure(struct report *report, const struct scope *values, const char *failure)
{
    report_add(report, PLUGREG_BAD_VALUE, "%s", "");
    for (size_t i = 0; i < values->trial->count; i++) {
        const struct plugreg_param_info *info =
            &values->own[param_index(values->trial->params[i])]->info;
        report_extend(report, "%s=%s (%s)%s", info->name, shown(info->text), info->origin->where,
                      i + 1 < values->trial->count ? " and " : ": ");
    }
    report_extend(report, "%s", failure);
}

/* `scope` is NULL for the set's own values. */
static void run(struct change *change, const struct draft *draft, const struct scope *scope,
                unsigned concern)
{
    struct set *set = draft->set;
    if (!*set->checks || !callees_may_call(change->callees, set->host))
        return;
    struct pool *pool = pool_create();
    struct trial trial = {.params = pool_alloc(pool, set->count * sizeof *trial.params),
                          .noted = pool_alloc(pool, set->count * sizeof *trial.noted)};
    struct scope *values = scope_make(change, pool, set);
    for (size_t i = 0; values && i < set->count; i++)
        values->own[i] =
            scope && scope->own[i] ? scope->own[i] : draft_resolution(draft, &set->params[i]);
    for (check_function **check = set->checks; values && *check; check++) {
        values->trial = &trial;
        const char *failure = (*check)(scope_public(values));
        if (failure && is_of_concern(draft, values, concern))
            report_failure(&change->report, values, failure);
        while (trial.count)
            trial.noted[param_index(trial.params[--trial.count])] = false;
    }
    pool_free(pool);
}

void checks_run(struct change *change, const struct draft *draft, bool only_changed)
{
    run(change, draft, NULL, only_changed ? A_CHANGE : ANYTHING);
    LIST_EACH (struct scope, scope, &draft->set->scopes)
        if (only_changed && !change->report.status && scope != FOLLOW(draft->set->root))
            run(change, draft, scope, A_CHANGE | AN_OVERRIDE);
}

void checks_run_in_new_scope(struct change *change, const struct draft *draft,
                             const struct scope *scope)
{
    run(change, draft, scope, AN_OVERRIDE);
}

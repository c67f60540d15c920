/*
 * Runs the checks across parameters. A check gets a lens that sends every read to the slow path, so
 * we learn which parameters it read, and can name them if it fails.
 */
#include "registry/base/array.h"
#include "registry/params/callees.h"
#include "registry/params/scope.h"

/* One run of a set's checks, over the values that a draft would publish. */
struct trial {
    struct change *change;
    struct draft *draft;
    bool looks;             /* a read of an unread parameter first plans a look at it */
    struct override *reads; /* what the present check has read, in order */
    size_t count;
};

const struct resolution *trial_take(struct trial *trial, const struct scope *scope,
                                    struct param *param)
{
    for (size_t i = 0; i < trial->count; i++)
        if (trial->reads[i].param == param)
            return trial->reads[i].resolution;
    const struct resolution *resolution = scope_override(scope, param);
    if (!resolution && trial->looks)
        resolution = change_look(trial->change, trial->draft, param);
    if (!resolution)
        resolution = draft_resolution(trial->draft, param);
    struct override *reads = array_with_room(trial->reads, trial->count, sizeof *reads);
    if (reads) {
        trial->reads = reads;
        reads[trial->count++] = (struct override){param, resolution, 0};
    } else {
        report_no_memory(&trial->change->report);
    }
    return resolution;
}

/* Which failures count, by what the check has read. */
enum concern {
    ANYTHING = 0,
    A_CHANGE = 1 << 0,
    AN_OVERRIDE = 1 << 1,
};

static bool is_of_concern(const struct trial *trial, unsigned concern)
{
    unsigned found = 0;
    for (size_t i = 0; i < trial->count; i++) {
        const struct edit *edit = draft_edit(trial->draft, trial->reads[i].param);
        if (trial->reads[i].resolution->info.settings->layer == PLUGREG_LAYER_SCOPE)
            found |= AN_OVERRIDE;
        else if (edit && edit->before &&
                 !same_text(edit->before->info.text, edit->after->info.text))
            found |= A_CHANGE;
    }
    return (found & concern) == concern;
}

static void report_failure(struct report *report, const struct trial *trial, const char *failure)
{
    report_add(report, PLUGREG_BAD_VALUE, "%s", "");
    for (size_t i = 0; i < trial->count; i++) {
        const struct plugreg_param_info *info = &trial->reads[i].resolution->info;
        report_extend(report, "%s=%s (%s)%s", info->name, shown(info->text), info->origin->where,
                      i + 1 < trial->count ? " and " : ": ");
    }
    report_extend(report, "%s", failure);
}

/* NULL if there is nothing to check. */
static struct lens *trial_begin(struct trial *trial)
{
    struct set *set = trial->draft->set;
    if (!*set->checks || !callees_may_call(trial->change->callees, set->host))
        return NULL;
    struct lens *lens = lens_make(trial->change->scratch, set, NULL, NULL);
    if (!lens) {
        report_no_memory(&trial->change->report);
        return NULL;
    }
    lens_close(lens);
    lens->trial = trial;
    return lens;
}

/* `scope` is NULL for the set's own values. */
static void run(struct lens *lens, struct scope *scope, unsigned concern)
{
    struct trial *trial = lens->trial;
    lens->scope = scope;
    for (check_function **check = lens->set->checks; *check; check++) {
        const char *failure = (*check)(lens_public(lens));
        if (failure && is_of_concern(trial, concern))
            report_failure(&trial->change->report, trial, failure);
        free(trial->reads);
        trial->reads = NULL;
        trial->count = 0;
    }
}

void checks_run(struct change *change, struct draft *draft, bool only_changed)
{
    struct trial trial = {.change = change, .draft = draft};
    struct lens *lens = trial_begin(&trial);
    if (!lens)
        return;
    run(lens, NULL, only_changed ? A_CHANGE : ANYTHING);
    LIST_EACH (struct scope, scope, &draft->set->scopes)
        if (only_changed && !change->report.status && scope->count)
            run(lens, scope, A_CHANGE | AN_OVERRIDE);
}

void checks_run_in_new_scope(struct change *change, struct draft *draft, struct scope *scope)
{
    struct trial trial = {.change = change, .draft = draft, .looks = true};
    struct lens *lens = trial_begin(&trial);
    if (lens)
        run(lens, scope, AN_OVERRIDE);
}

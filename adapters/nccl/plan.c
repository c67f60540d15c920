/* From a kind's variable to its candidates. The variable is read once, as NCCL reads its lists. */
#include "adapters/nccl/adapter.h"

#include <plugreg/params.h>

#include <stdlib.h>
#include <string.h>

enum plugreg_status kind_read_variable(const struct kind *kind, const char *variable, char **value,
                                       char **why)
{
    const struct plugreg_nccl *nccl = kind->nccl;
    *value = NULL;
    if (!variable)
        return PLUGREG_OK;
    struct plugreg_setting *setting = NULL;
    enum plugreg_status status = PLUGREG_OK;
    const char *text;
    if (nccl->options.get_variable && !(kind->spec.rules & PLUGREG_NCCL_PLAIN_VARIABLE)) {
        text = nccl->options.get_variable(nccl->options.user, variable);
    } else {
        status = plugreg_variable_read(nccl->registry, variable, &setting, why);
        text = !status && setting ? setting->text : NULL;
    }
    if (text && !(*value = strdup(text)))
        status = fail_no_memory(why);
    free(setting);
    return status;
}

/* Cuts the value into `names`, and says what kind of first candidate it asks for. */
static enum plugreg_status parse(const struct plugreg_nccl_kind *spec, char *value,
                                 const char **names, size_t *count, enum source *source, char **why)
{
    bool list = spec->rules & PLUGREG_NCCL_LIST;
    char *rest = value;
    *count = 0;
    for (const char *name; (name = plugreg_text_next(&rest, list ? ',' : '\0'));) {
        if (*count == PLUGREG_NCCL_NAMES_MAX)
            return plugreg_fail(why, PLUGREG_LIMIT,
                                "%s lists more than %d plugins, which is the limit", spec->variable,
                                PLUGREG_NCCL_NAMES_MAX);
        names[(*count)++] = name;
    }
    if (*count == 0)
        *source = value && list ? SOURCE_OFF : SOURCE_DEFAULT;
    else
        *source = *count == 1 && plugreg_text_alike(names[0], "none") ? SOURCE_OFF : SOURCE_NAMED;
    if (*source != SOURCE_NAMED) {
        names[0] = "";
        *count = 1;
    }
    return PLUGREG_OK;
}

static struct candidate *add(struct plan *plan, struct kind *kind, enum source source,
                             const char *name)
{
    struct candidate *candidate = &plan->candidates[plan->count++];
    *candidate = (struct candidate){.kind = kind, .source = source, .name = name};
    return candidate;
}

/* On success the plan owns `value`. */
static enum plugreg_status build(struct kind *kind, char *value, struct plan **result, char **why)
{
    const struct plugreg_nccl_kind *spec = &kind->spec;
    const char *names[PLUGREG_NCCL_NAMES_MAX];
    size_t count, lenders = 0, builtins = 0;
    enum source source = SOURCE_OFF;
    enum plugreg_status status = parse(spec, value, names, &count, &source, why);
    if (status)
        return status;
    if (source != SOURCE_OFF || (spec->rules & PLUGREG_NCCL_ALWAYS_BORROW))
        while (spec->lenders && spec->lenders[lenders])
            lenders++;
    while (spec->builtins && spec->builtins[builtins])
        builtins++;

    struct plan *plan =
        calloc(1, sizeof *plan + (count + lenders + builtins) * sizeof *plan->candidates);
    if (!plan || !(plan->versions = versions_list(&spec->symbols, &spec->other_symbols)) ||
        !(plan->companion_versions = versions_list(&spec->companion_symbols, NULL))) {
        plan_free(plan);
        return fail_no_memory(why);
    }
    for (size_t i = 0; i < count; i++)
        add(plan, kind, source, names[i]);
    for (size_t i = 0; i < lenders; i++)
        add(plan, kind, SOURCE_BORROWED, spec->lenders[i])->lender =
            kind_find(kind->nccl, spec->lenders[i]);
    for (size_t i = 0; i < builtins; i++)
        add(plan, kind, SOURCE_BUILTIN, table_name(spec->builtins[i]))->builtin = spec->builtins[i];
    plan->has_rivals = count + lenders > 1;
    plan->is_exclusive = spec->rules & PLUGREG_NCCL_ONE_EXTERNAL && plan->has_rivals;
    plan->value = value;
    *result = plan;
    return PLUGREG_OK;
}

static enum plugreg_status read_keep(const struct kind *kind, bool *keep, char **why)
{
    char *text, *end;
    enum plugreg_status status = kind_read_variable(kind, kind->spec.keep_variable, &text, why);
    *keep = kind->spec.rules & PLUGREG_NCCL_KEEP;
    if (status || !text)
        return status;
    long long count = strtoll(text, &end, 0);
    if (end[strspn(end, " \t\r\n")] || count < 0)
        plugreg_log(kind->nccl->registry, PLUGREG_LOG_WARNING, kind->spec.name,
                    "%s=%s is not a count, and is ignored; 1 keeps the plugin loaded",
                    kind->spec.keep_variable, text);
    else
        *keep |= count > 0;
    free(text);
    return PLUGREG_OK;
}

enum plugreg_status kind_plan(struct kind *kind, char **why)
{
    if (FOLLOW(kind->plan))
        return PLUGREG_OK;
    struct plan *plan = NULL;
    char *value = NULL;
    bool keep;
    enum plugreg_status status;
    if ((status = read_keep(kind, &keep, why)) ||
        (status = kind_read_variable(kind, kind->spec.variable, &value, why)) ||
        (status = build(kind, value, &plan, why))) {
        free(value);
        return status;
    }
    plan->keep = keep;
    /* Making a plan starts nothing, so threads that come together each make one, and the first
     * stays. */
    plugreg_lock();
    if (!kind->plan)
        PUBLISH(kind->plan, plan);
    plugreg_unlock();
    if (FOLLOW(kind->plan) != plan)
        plan_free(plan);
    return PLUGREG_OK;
}

enum plugreg_status kind_named(struct plugreg_nccl *nccl, const char *name, struct kind **kind,
                               char **why)
{
    if (!nccl || !name)
        return plugreg_fail(why, PLUGREG_INVALID, "the adapter or the kind's name is NULL");
    *kind = kind_find(nccl, name);
    if (*kind)
        return PLUGREG_OK;
    plugreg_fail(why, PLUGREG_INVALID, "there is no kind '%s'; the kinds are", name);
    for (size_t i = 0; i < nccl->kind_count; i++)
        plugreg_why_append(why, "%s %s", i ? "," : "", nccl->kinds[i].spec.name);
    return PLUGREG_INVALID;
}

void plan_free(struct plan *plan)
{
    if (!plan)
        return;
    for (size_t i = 0; i < plan->count; i++) {
        plugreg_first_choice_free(plan->candidates[i].first);
        for (struct note *note = plan->candidates[i].notes, *next; note; note = next) {
            next = note->next;
            free(note);
        }
    }
    free(plan->versions);
    free(plan->companion_versions);
    free(plan->value);
    free(plan);
}

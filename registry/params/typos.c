/* Names that have a set's prefix, or nearly, and are none of its parameters. */
#include "registry/params/callees.h"
#include "registry/params/members.h"
#include "registry/params/numbers.h"
#include "registry/params/similar.h"
#include "registry/process/environment.h"

#include <fnmatch.h>
#include <stdlib.h>

/* Each costs a pass over all names, so only this many unknown names get a suggestion. */
#define SUGGESTIONS_MAX 256

/* Improves on *best, which is `*distance` away. */
static void find_closer(const struct set *set, const char *name, const char **best,
                        unsigned *distance)
{
    size_t length = strlen(name);
    for (const struct param *param = set->params; param < set->params + set->count; param++) {
        if (param->declared.hidden || param_is_removed(param))
            continue;
        for (size_t i = 0; i < param->spelling_count; i++) {
            unsigned found = name_distance(name, length, &param->spellings[i].name, set->prefix);
            if (found < *distance) {
                *best = param->declared.name;
                *distance = found;
            }
        }
    }
}

const char *suggest_in_set(const struct set *set, const char *name)
{
    const char *best = NULL;
    unsigned distance = NOT_SIMILAR;
    find_closer(set, name, &best, &distance);
    return best;
}

const char *suggest_in_registry(const struct plugreg *registry, const char *name)
{
    const char *best = NULL;
    unsigned distance = NOT_SIMILAR;
    MEMBERSHIPS_EACH (membership, registry)
        find_closer(membership->set, name, &best, &distance);
    return best;
}

void report_unknown_name(struct report *report, const char *name, const char *suggestion)
{
    report_add(report, PLUGREG_NOT_FOUND, "%s is not a parameter", name);
    if (suggestion)
        report_extend(report, "; did you mean %s?", suggestion);
}

/* One pass over a set's files or environment, which visits the names that nothing declares. */
struct survey {
    const struct plugreg *registry;
    const struct set *set;
    /* For a survey of the whole registry; else the set is alone, and gives the suggestions. */
    struct callees *whole_registry;
    size_t seen;
    void (*visit)(void *user, const struct plugreg_setting *setting, const char *suggestion);
    void *user;
    bool only_news; /* leaves out the files that a watch found unchanged */
};

static bool reads_source_of(const struct set *set, const struct plugreg_setting *setting)
{
    const struct files *files = FOLLOW(set->files);
    for (size_t i = 0; setting->file && i < FILE_LAYERS; i++)
        if (same_text(files->at[i].path, setting->file))
            return true;
    return !setting->file && environment_may_be_walked(set) && environment_get(set, setting->name);
}

/*
 * Whether the name has the set's prefix, and no set declares or ignores it. In a survey of the
 * whole registry, a setting that an earlier set reads too is left to that one.
 */
static bool is_unknown(const struct survey *survey, const struct plugreg_setting *setting)
{
    if (!ascii_skip(setting->name, survey->set->prefix) ||
        entry_find(survey->registry, setting->name))
        return false;
    bool earlier = survey->whole_registry;
    MEMBERSHIPS_EACH (membership, survey->registry) {
        const struct set *set = membership->set;
        const char *suffix = ascii_skip(setting->name, set->prefix);
        earlier &= set != survey->set;
        if (!suffix)
            continue;
        if (earlier && callees_may_ask(survey->whole_registry, set) &&
            reads_source_of(set, setting))
            return false;
        if (!setting->file && !strcmp(setting->name, set->conf_variable))
            return false;
        for (const char **pattern = set->ignored; *pattern; pattern++)
            if (!fnmatch(*pattern, suffix, 0))
                return false;
    }
    return true;
}

/*
 * CCL_ is both a slip for NCCL_ and another library's prefix. So all the rest of the name must be
 * right, and the user must not have set the real one beside it or above it.
 */
static void consider_damaged(struct survey *survey, const struct plugreg_setting *setting)
{
    char meant[PLUGREG_NAME_MAX + 1];
    const struct set *set = survey->set;
    const char *rest = after_damaged_prefix(setting->name, set->prefix);
    if (!rest || entry_find(survey->registry, setting->name) ||
        snprintf(meant, sizeof meant, "%s%s", set->prefix, rest) >= (int)sizeof meant)
        return;
    const struct entry *entry = entry_find(survey->registry, meant);
    const struct param *param = entry && entry->param->set == set ? entry->param : NULL;
    if (param && !param->declared.hidden && !param_is_removed(param) &&
        FOLLOW(param->resolution)->info.origin->layer < setting->layer)
        survey->visit(survey->user, setting, param->declared.name);
}

static void consider(struct survey *survey, struct plugreg_setting setting)
{
    if (!is_unknown(survey, &setting)) {
        consider_damaged(survey, &setting);
        return;
    }
    const char *suggestion = NULL;
    if (survey->seen++ < SUGGESTIONS_MAX)
        suggestion = survey->whole_registry ? suggest_in_registry(survey->registry, setting.name)
                                            : suggest_in_set(survey->set, setting.name);
    survey->visit(survey->user, &setting, suggestion);
}

static void survey_files(struct survey *survey, const struct files *files)
{
    char where[WHERE_MAX];
    for (const struct conf *file = files->at; file < files->at + FILE_LAYERS; file++)
        FOR_EACH (found, file->settings)
            if (!found->lost && !(file->is_old && survey->only_news) &&
                !set_declares(survey->set, found->name.text))
                consider(survey, conf_setting_show(file, found, where));
}

/*
 * A callback cannot list its names, so it is asked for those that the process has. By index, since
 * its setenv may move the array.
 */
static void survey_environment(struct survey *survey)
{
    char name[PLUGREG_NAME_MAX + 1];
    const struct set *set = survey->set;
    if (!environment_may_be_walked(set))
        return;
    for (size_t i = 0; process_environ() && process_environ()[i]; i++) {
        const char *pair = process_environ()[i];
        size_t length = strcspn(pair, "=");
        if (!pair[length] || length >= sizeof name)
            continue;
        *(char *)mempcpy(name, pair, length) = '\0';
        bool is_near = ascii_skip(name, set->prefix) || after_damaged_prefix(name, set->prefix);
        const char *text = is_near && !set_declares(set, name) ? environment_get(set, name) : NULL;
        char *copy = text ? strdup(text) : NULL;
        if (copy)
            consider(survey, setting_make(PLUGREG_LAYER_ENVIRONMENT, name, copy));
        free(copy);
    }
}

static void warn(void *user, const struct plugreg_setting *setting, const char *suggestion)
{
    const struct set *set = user;
    if (suggestion)
        SET_LOG(set, WARNING, "%s: %s is not a parameter; did you mean %s?", setting->where,
                setting->name, suggestion);
}

/* The host has logged its files' own problems, but did not know this set's names. */
static void survey_hosts_files(struct survey *survey, const struct files *files)
{
    survey_files(survey, files);
    for (const struct conf *file = files->at; file < files->at + FILE_LAYERS; file++)
        if (!(file->is_old && survey->only_news))
            skipped_lines_log(survey->registry, survey->set, file);
}

void warn_of_typos(const struct plugreg *registry, const struct draft *draft, bool in_environment)
{
    struct survey survey = {
        .registry = registry, .set = draft->set, .visit = warn, .user = draft->set};
    survey.only_news = !in_environment;
    if (in_environment)
        survey_environment(&survey);
    if (in_environment || draft->files)
        survey_files(&survey, FOLLOW(draft->set->files));
    for (size_t i = 0; draft->host_files && i < draft->host_files->count; i++)
        if (in_environment || draft->host_files->are_new)
            survey_hosts_files(&survey, draft->host_files->at[i]);
}

void plugreg_params_visit_unknown(const struct plugreg *registry,
                                  void (*visit)(void *user, const struct plugreg_setting *setting,
                                                const char *suggestion),
                                  void *user)
{
    if (!registry || !visit)
        return;
    struct callees callees = {.registry = registry};
    struct survey survey = {registry, NULL, &callees, 0, visit, user, false};
    struct plugreg_guard guard = plugreg_read_begin();
    callees_note_sources(&callees, NULL, NULL);
    plugreg_read_end(guard);
    callees_hold_noted(&callees);

    guard = plugreg_read_begin();
    MEMBERSHIPS_EACH (membership, registry) {
        if (!callees_may_ask(&callees, membership->set))
            continue;
        survey.set = membership->set;
        survey_environment(&survey);
        survey_files(&survey, FOLLOW(survey.set->files));
    }
    plugreg_read_end(guard);
    callees_release(&callees);
}

/* Finds parameters by name, and reads variables that no set declares through the same layers. */
#include "registry/base/pack.h"
#include "registry/params/callees.h"
#include "registry/params/members.h"
#include "registry/params/numbers.h"
#include "registry/process/environment.h"

#include <plugreg/adapter.h>

#include <stdlib.h>

const struct plugreg_param_info *plugreg_param_find_n(const struct plugreg *registry,
                                                      const char *name, size_t length)
{
    const struct entry *entry =
        registry ? (const struct entry *)name_table_find(&registry->params, name, length) : NULL;
    return entry && !param_is_removed(entry->param) ? &FOLLOW(entry->param->resolution)->info
                                                    : NULL;
}

void set_visit(const struct set *set, plugreg_param_visitor *visit, void *user)
{
    for (const struct param *param = set->params; param < set->params + set->count; param++)
        if (!param_is_removed(param))
            visit(user, &FOLLOW(param->resolution)->info);
}

void plugreg_params_visit(const struct plugreg *registry, plugreg_param_visitor *visit, void *user)
{
    if (!registry || !visit)
        return;
    struct plugreg_guard guard = plugreg_read_begin();
    MEMBERSHIPS_EACH (membership, registry)
        set_visit(membership->set, visit, user);
    plugreg_read_end(guard);
}

void plugreg_params_visit_owned(const struct plugreg *registry, const struct plugreg_library *owner,
                                plugreg_param_visitor *visit, void *user)
{
    if (!registry || !visit)
        return;
    struct plugreg_guard guard = plugreg_read_begin();
    MEMBERSHIPS_EACH (membership, registry) {
        writer_lock();
        bool is_owned = owner ? membership->library == owner : membership->by_host;
        writer_unlock();
        if (is_owned)
            set_visit(membership->set, visit, user);
    }
    plugreg_read_end(guard);
}

/* The search for one variable. `best` is the highest setting so far; its text is NULL for none. */
struct variable_search {
    const char *name;
    const struct plugreg_assignment *update; /* stands in for the registry's, unless it is NULL */
    struct plugreg_setting best;
    char where[WHERE_MAX];
    struct callees callees;
};

static bool covers(const struct set *set, struct variable_search *search)
{
    return set_has_prefix_of(set, search->name) && callees_may_ask(&search->callees, set);
}

static bool would_win(const struct variable_search *search, enum plugreg_layer layer)
{
    return !search->best.text || layer >= search->best.layer;
}

static void consider(struct variable_search *search, enum plugreg_layer layer, const char *text)
{
    if (text && would_win(search, layer))
        search->best = setting_make(layer, search->name, text);
}

static void consider_process_environment(struct variable_search *search)
{
    const char *text = process_getenv(search->name);
    environment_note_variable(search->name, text);
    consider(search, PLUGREG_LAYER_ENVIRONMENT, text);
}

/* The files come first, since a later call may overwrite what the environment callback gave. */
static void search_sets(const struct plugreg *registry, struct variable_search *search)
{
    bool is_covered = false;
    MEMBERSHIPS_EACH (membership, registry) {
        if (!covers(membership->set, search))
            continue;
        const struct files *files = FOLLOW(membership->set->files);
        for (const struct conf *file = files->at; file < files->at + FILE_LAYERS; file++) {
            const struct conf_setting *found = conf_find(file, search->name);
            if (found && would_win(search, file->layer))
                search->best = conf_setting_show(file, found, search->where);
        }
    }
    MEMBERSHIPS_EACH (membership, registry) {
        if (!covers(membership->set, search))
            continue;
        is_covered = true;
        if (search->best.text && search->best.layer >= PLUGREG_LAYER_ENVIRONMENT)
            continue;
        if (environment_is_process_own(membership->set))
            consider_process_environment(search);
        else
            consider(search, PLUGREG_LAYER_ENVIRONMENT,
                     environment_get(membership->set, search->name));
    }
    if (!is_covered)
        consider_process_environment(search);
    consider(search, PLUGREG_LAYER_UPDATE,
             search->update ? search->update->text : remembered_update(registry, search->name));
}

/* False if memory ran out. */
static bool search_layers(const struct plugreg *registry, struct variable_search *search)
{
    const struct entry *entry = registry ? entry_find(registry, search->name) : NULL;
    if (entry && (FOLLOW(entry->param->read) || covers(entry->param->set, search))) {
        const struct resolution *resolution = param_take(entry->param);
        if (resolution) {
            search->best = *resolution->info.origin;
            search->best.text = resolution->info.text;
        }
        return resolution;
    }
    if (!registry)
        consider_process_environment(search);
    else
        search_sets(registry, search);
    if (search->best.text && plugreg_text_alike(search->best.text, PLUGREG_USE_DEFAULT))
        search->best.text = NULL;
    return true;
}

static void pack_setting(struct packer *packer, void *record)
{
    struct plugreg_setting *setting = record;
    setting->below = NULL;
    pack_text(packer, &setting->name);
    pack_text(packer, &setting->text);
    pack_text(packer, &setting->where);
    pack_text(packer, &setting->file);
}

/* Going on without a file that cannot be read just now could choose another plugin by chance. */
static enum plugreg_status check_files(const struct plugreg *registry,
                                       struct variable_search *search, char **why)
{
    const struct entry *entry = entry_find(registry, search->name);
    MEMBERSHIPS_EACH (membership, registry) {
        if ((entry && FOLLOW(entry->param->read)) || !covers(membership->set, search))
            continue;
        const struct files *files = files_current(membership->set);
        if (!files)
            return fail_no_memory(why);
        if (files->may_pass) {
            struct report report = {0};
            report_add(&report, PLUGREG_SYSTEM, "%s cannot be looked up", search->name);
            files_report_errors(files, &report);
            return report_finish(&report, why);
        }
    }
    return PLUGREG_OK;
}

static void hold_callbacks(const struct plugreg *registry, struct variable_search *search)
{
    struct plugreg_guard guard = plugreg_read_begin();
    const struct entry *entry = entry_find(registry, search->name);
    if (!entry || !FOLLOW(entry->param->read))
        callees_note_sources(&search->callees, search->name, NULL);
    plugreg_read_end(guard);
    callees_hold_noted(&search->callees);
}

static enum plugreg_status read_variable(struct plugreg *registry, const char *name,
                                         const struct plugreg_assignment *update,
                                         struct plugreg_setting **setting, char **why)
{
    struct variable_search search = {.name = name, .update = update, .callees.registry = registry};
    const struct plugreg_setting *best = &search.best;
    if (registry)
        hold_callbacks(registry, &search);
    struct plugreg_guard guard = plugreg_read_begin();
    enum plugreg_status status = registry ? check_files(registry, &search, why) : PLUGREG_OK;
    if (!status && !search_layers(registry, &search))
        status = fail_no_memory(why);
    if (!status && best->refusal) {
        status = plugreg_fail(why, PLUGREG_BAD_VALUE, SETTING_FORMAT " %s", SETTING_ARGUMENTS(best),
                              best->refusal);
    } else if (!status && best->text) {
        *setting = pack(&search.best, sizeof search.best, pack_setting);
        status = *setting ? PLUGREG_OK : fail_no_memory(why);
    }
    plugreg_read_end(guard);
    callees_release(&search.callees);
    return status;
}

enum plugreg_status plugreg_variable_read(struct plugreg *registry, const char *name,
                                          struct plugreg_setting **setting, char **why)
{
    if (setting)
        *setting = NULL;
    return name && setting ? read_variable(registry, name, NULL, setting, why)
                           : fail_null(why, __func__);
}

enum plugreg_status variable_preview(struct plugreg *registry, struct plugreg_assignment update,
                                     struct plugreg_setting **setting, char **why)
{
    *setting = NULL;
    return read_variable(registry, update.name, &update, setting, why);
}

enum plugreg_status plugreg_variable_text(struct plugreg *registry, const char *name, char **text,
                                          char **why)
{
    struct plugreg_setting *setting = NULL;
    enum plugreg_status status =
        name ? plugreg_variable_read(registry, name, &setting, why) : PLUGREG_OK;
    /* The text moves to the start of its block, so that a free of it releases all. */
    const char *value = setting ? setting->text : NULL;
    *text = value && *value ? memmove(setting, value, strlen(value) + 1) : NULL;
    if (!*text)
        free(setting);
    return status;
}

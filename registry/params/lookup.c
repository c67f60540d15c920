/* Reading by name. */
#include "registry/params/members.h"
#include "registry/params/numbers.h"

#include <plugreg/text.h>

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
    FOR_EACH (membership, registry->sets)
        set_visit(membership->set, visit, user);
    plugreg_read_end(guard);
}

void plugreg_params_visit_owned(const struct plugreg *registry, const struct plugreg_library *owner,
                                plugreg_param_visitor *visit, void *user)
{
    if (!registry || !visit)
        return;
    struct plugreg_guard guard = plugreg_read_begin();
    FOR_EACH (membership, registry->sets) {
        writer_lock();
        bool is_owned = owner ? membership->library == owner : membership->by_host;
        writer_unlock();
        if (is_owned)
            set_visit(membership->set, visit, user);
    }
    plugreg_read_end(guard);
}

/* The highest setting found so far; its text is NULL if there is none. */
struct search {
    const char *name;
    struct plugreg_setting best;
    char where[WHERE_MAX];
};

static bool would_win(const struct search *search, enum plugreg_layer layer)
{
    return !search->best.text || layer >= search->best.layer;
}

static void consider(struct search *search, enum plugreg_layer layer, const char *text)
{
    if (text && would_win(search, layer))
        search->best = setting_make(layer, search->name, text);
}

/* The files come first, since a later call may overwrite what the environment callback gave. */
static bool search_sets(const struct plugreg *registry, struct search *search)
{
    bool is_covered = false;
    FOR_EACH (membership, registry->sets) {
        if (!set_has_prefix_of(membership->set, search->name))
            continue;
        const struct files *files = files_current(membership->set);
        if (!files)
            return false;
        for (const struct conf *file = files->at; file < files->at + FILE_LAYERS; file++) {
            const struct conf_setting *found = conf_find(file, search->name);
            if (found && would_win(search, file->layer))
                search->best = conf_setting_show(file, found, search->where);
        }
    }
    FOR_EACH (membership, registry->sets) {
        if (!set_has_prefix_of(membership->set, search->name))
            continue;
        is_covered = true;
        if (!search->best.text || search->best.layer < PLUGREG_LAYER_ENVIRONMENT)
            consider(search, PLUGREG_LAYER_ENVIRONMENT,
                     environment_get(membership->set, search->name));
    }
    if (!is_covered)
        consider(search, PLUGREG_LAYER_ENVIRONMENT, secure_getenv(search->name));
    consider(search, PLUGREG_LAYER_UPDATE, remembered_update(registry, search->name));
    return true;
}

/* False if memory ran out. */
static bool search_layers(const struct plugreg *registry, struct search *search)
{
    const struct entry *entry = registry ? entry_find(registry, search->name) : NULL;
    if (entry) {
        const struct resolution *resolution = param_take(entry->param);
        if (resolution) {
            search->best = *resolution->info.origin;
            search->best.text = resolution->info.text;
        }
        return resolution;
    }
    if (!registry)
        consider(search, PLUGREG_LAYER_ENVIRONMENT, secure_getenv(search->name));
    else if (!search_sets(registry, search))
        return false;
    if (search->best.text && plugreg_text_alike(search->best.text, PLUGREG_USE_DEFAULT))
        search->best.text = NULL;
    return true;
}

/* In one block, with nothing below it. */
static struct plugreg_setting *setting_copy(struct plugreg_setting setting)
{
    const char **strings[] = {&setting.name, &setting.text, &setting.where, &setting.file};
    size_t count = sizeof strings / sizeof *strings - !setting.file, size = sizeof setting;
    for (size_t i = 0; i < count; i++)
        size += strlen(*strings[i]) + 1;
    struct plugreg_setting *copy = malloc(size);
    if (!copy)
        return NULL;
    char *end = (char *)(copy + 1);
    for (size_t i = 0; i < count; i++) {
        const char *start = end;
        end = stpcpy(end, *strings[i]) + 1;
        *strings[i] = start;
    }
    setting.below = NULL;
    *copy = setting;
    return copy;
}

enum plugreg_status plugreg_variable_read(struct plugreg *registry, const char *name,
                                          struct plugreg_setting **setting, char **why)
{
    if (setting)
        *setting = NULL;
    if (!name || !setting)
        return fail_null(why, __func__);
    struct search search = {.name = name};
    const struct plugreg_setting *best = &search.best;
    struct plugreg_guard guard = plugreg_read_begin();
    enum plugreg_status status =
        search_layers(registry, &search) ? PLUGREG_OK : fail_no_memory(why);
    if (!status && best->refusal) {
        status = plugreg_fail(why, PLUGREG_BAD_VALUE, SETTING_FORMAT " %s", SETTING_ARGUMENTS(best),
                              best->refusal);
    } else if (!status && best->text) {
        *setting = setting_copy(*best);
        status = *setting ? PLUGREG_OK : fail_no_memory(why);
    }
    plugreg_read_end(guard);
    return status;
}

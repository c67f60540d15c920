/* From a name, a variable or the defaults to a prepared plugin. */
#include "registry/loading/library.h"
#include "registry/loading/parcel.h"
#include "registry/plugins/search.h"
#include "registry/slots/plugin.h"

#include <plugreg/params.h>

#include <stdlib.h>

/* Of a slot's variable. Each name costs a search, and the message lists them all. */
#define NAMES_MAX 1024

struct choice {
    struct plugreg_search search;
    const struct load *load;
    const struct plugreg_slot_spec *spec;
    struct plugreg_plugin *plugin;
    bool fall_back;
    enum plugreg_status named; /* the first failure of what the call or the variable named */
    uint64_t value;            /* the value_hash of the variable, if that was asked */
};

static bool is_open(const struct choice *choice)
{
    return !search_is_over(&choice->search) && (choice->fall_back || !choice->named);
}

static enum plugreg_status trace(const struct load *load, enum plugreg_status status,
                                 const char *reason)
{
    if (status)
        plugreg_log(load->slot->owner.registry, PLUGREG_LOG_DEBUG, load->slot->text, "%s",
                    message_or_text(reason, status));
    return status;
}

/* For what is no file. Takes over `reason`. */
static void note(struct choice *choice, enum plugreg_status status, char *reason)
{
    search_note(&choice->search, trace(choice->load, status, reason),
                plugreg_status_may_pass(status), reason);
    free(reason);
}

static void try_builtin(struct choice *choice, const struct plugreg_builtin *builtin)
{
    char *reason = NULL;
    enum plugreg_status status =
        choice->load->parcel
            ? parcel_of_name(builtin->name, choice->load->parcel, &reason)
            : plugin_prepare(choice->load, NULL, NULL, builtin, &choice->plugin, &reason);
    note(choice, status, reason);
}

static enum plugreg_status attempt_file(void *user, const char *name, bool *served, char **why)
{
    struct choice *choice = user;
    const struct load *load = choice->load;
    struct plugreg_library *library = NULL;
    enum plugreg_status status =
        load->parcel ? library_pack(load->config->caller, name, load->parcel, why)
                     : plugin_open(load->slot->owner.registry, load->config, name, &library, why);
    if (!status && !load->parcel)
        status = plugin_prepare(load, library, name, NULL, &choice->plugin, why);
    if (status) {
        writer_lock();
        *served = served_includes_locked(load->config, served_hash(name));
        writer_unlock();
    }
    return trace(load, status, *why);
}

static bool is_short_name(const char *name)
{
    size_t length = strlen(name);
    bool is_file_name = strstr(name, ".so.") || (length >= 3 && !strcmp(name + length - 3, ".so"));
    return !is_file_name && !strchr(name, '/') && strcmp(name, PLUGREG_HOST_PROGRAM) != 0;
}

/* Each prefix, then the name as it is. The first file that is there decides. */
static void try_name(struct choice *choice, const char *name)
{
    for (const char *const *prefix = is_short_name(name) ? choice->spec->prefixes : NULL;
         prefix && *prefix; prefix++)
        if (!plugreg_search_try(&choice->search, "%s%s.so", *prefix, name))
            return;
    plugreg_search_try(&choice->search, "%s", name);
}

/* Each candidate's outcome counts by itself. PLUGREG_OK if it serves. */
static enum plugreg_status try_candidate(struct choice *choice, const char *name,
                                         const struct plugreg_builtin *builtin)
{
    choice->search.status = PLUGREG_OK;
    if (builtin)
        try_builtin(choice, builtin);
    else
        try_name(choice, name);
    return choice->search.found ? PLUGREG_OK : choice->search.status;
}

static void try_named(struct choice *choice, const char *name)
{
    const struct plugreg_builtin *builtin = choice->spec->builtins;
    while (builtin && builtin->name && !plugreg_text_alike(builtin->name, name))
        builtin++;
    enum plugreg_status status =
        try_candidate(choice, name, builtin && builtin->name ? builtin : NULL);
    if (!choice->named)
        choice->named = status;
}

static void try_list(struct choice *choice, char *list)
{
    size_t count = 0;
    for (const char *name; is_open(choice) && (name = plugreg_text_next(&list, ','));) {
        if (++count > NAMES_MAX) {
            plugreg_why_append(&choice->search.tried, "; no more than %d names are tried",
                               NAMES_MAX);
            break;
        }
        if (!plugreg_text_alike(name, "none"))
            try_named(choice, name);
    }
}

static void try_setting(struct choice *choice, const struct plugreg_setting *setting)
{
    char *list = strdup(setting->text);
    plugreg_why_append(&choice->search.tried, "%s is set to \"%s\"%s%s", setting->name,
                       setting->text, setting->file ? " at " : "",
                       setting->file ? setting->where : "");
    if (list)
        try_list(choice, list);
    else
        note(choice, choice->named = PLUGREG_NO_MEMORY, NULL);
    free(list);
}

/* False if the slot's variable is unset or blank. */
static bool try_variable(struct choice *choice)
{
    struct plugreg_setting *own = NULL;
    char *reason = NULL;
    if (choice->spec->variable && !choice->load->variable)
        choice->named = plugreg_variable_read(choice->load->slot->owner.registry,
                                              choice->spec->variable, &own, &reason);
    if (choice->named)
        note(choice, choice->named, reason);
    const struct plugreg_setting *setting = own ? own : choice->load->variable;
    const char *text = setting ? setting->text : NULL;
    if (!choice->search.may_pass)
        choice->value = value_hash(choice->named, text);
    bool names_some = text && text[strspn(text, " \t\r\n,")];
    if (names_some)
        try_setting(choice, setting);
    free(own);
    return names_some || choice->named;
}

/*
 * For a slot that follows its variable. An occupied slot has not seen the value until a plugin is
 * committed for it. A watch's new build counts as chosen by the same value as the one before.
 */
static void remember_value(const struct choice *choice, bool by_name, enum plugreg_status status)
{
    const struct load *load = choice->load;
    writer_lock();
    const struct plugreg_plugin *serving = load->slot->head.plugin;
    if (choice->value && !load->variable && !load->occupied)
        load->config->seen_value = choice->value;
    if (choice->plugin)
        choice->plugin->chosen_by = by_name && load->is_watch && serving ? serving->chosen_by
                                    : status                             ? 0
                                                                         : choice->value;
    writer_unlock();
}

/* Returns the first failure of a default that is there. It must not displace a working plugin. */
static enum plugreg_status try_defaults(struct choice *choice, const char *const *candidates)
{
    enum plugreg_status broken = PLUGREG_OK;
    const struct plugreg_builtin *builtin = choice->spec->builtins;
    while (is_open(choice) && !(broken && choice->load->occupied)) {
        enum plugreg_status status;
        if (candidates && *candidates)
            status = try_candidate(choice, *candidates++, NULL);
        else if (builtin && builtin->name)
            status = try_candidate(choice, NULL, builtin++);
        else
            break;
        if (!broken && status != PLUGREG_NOT_FOUND)
            broken = status;
    }
    return broken;
}

enum plugreg_status slot_choose(const struct load *load, const char *name, bool fall_back,
                                struct plugreg_plugin **plugin, bool *found_none, char **why)
{
    struct choice choice = {.search = {.attempt = attempt_file, .user = &choice},
                            .load = load,
                            .spec = &load->config->spec,
                            .fall_back = fall_back};
    struct plugreg_search *search = &choice.search;
    if (name)
        try_named(&choice, name);
    bool is_named = name || try_variable(&choice);
    enum plugreg_status broken = try_defaults(&choice, is_named ? NULL : choice.spec->candidates);

    enum plugreg_status status = search->may_pass ? search->status : choice.named;
    if (!status && !search->found)
        status = broken ? broken : choice.spec->optional ? PLUGREG_OK : PLUGREG_NOT_FOUND;
    if (choice.plugin && (status || broken))
        plugreg_why_append(&search->tried, "; using %s", choice.plugin->texts->path);
    const char *message = !search->tried && status == PLUGREG_NOT_FOUND
                              ? "no plugin was named, and the slot has no default"
                              : message_or_text(search->tried, status ? status : broken);
    if (status)
        plugreg_fail(why, status, "%s", message);
    else if (broken)
        plugreg_log(load->slot->owner.registry,
                    choice.spec->quiet ? PLUGREG_LOG_DEBUG : PLUGREG_LOG_WARNING, load->slot->text,
                    "%s", message);
    if (config_follows(load->config))
        remember_value(&choice, name, status);
    *plugin = choice.plugin;
    *found_none = !search->found;
    plugreg_search_end(search);
    return status;
}

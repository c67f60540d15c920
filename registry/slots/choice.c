/* From a name, a variable or the defaults to a prepared plugin. */
#include "registry/slots/plugin.h"

#include <plugreg/params_info.h>
#include <plugreg/text.h>

#include <stdlib.h>
#include <string.h>

/* Of a slot's variable. Each name costs a search, and the message lists them all. */
#define NAMES_MAX 1024

struct choice {
    const struct load *load;
    const struct plugreg_slot_spec *spec;
    struct plugreg_plugin *plugin;
    bool stopped;               /* nothing more may be tried */
    enum plugreg_status status; /* the first failure that is worth returning */
    char *message;              /* all that was tried in vain */
};

/* Trouble of the process, not of the file: going on would choose another plugin by chance. */
static bool is_passing(enum plugreg_status status)
{
    return status == PLUGREG_NO_MEMORY || status == PLUGREG_SYSTEM || status == PLUGREG_TIMEOUT ||
           status == PLUGREG_WOULD_DEADLOCK || status == PLUGREG_UNAVAILABLE;
}

static bool is_open(const struct choice *choice)
{
    return !choice->plugin && !choice->stopped;
}

/* Takes over `reason`, and returns `status`. */
static enum plugreg_status note(struct choice *choice, enum plugreg_status status, char *reason)
{
    if (status) {
        const char *text = reason ? reason : plugreg_status_text(status);
        plugreg_why_append(&choice->message, "%s%s", choice->message ? "; " : "", text);
        plugreg_log(choice->load->slot->registry, PLUGREG_LOG_DEBUG, choice->load->slot->text, "%s",
                    text);
    }
    free(reason);
    if (is_passing(status)) {
        choice->stopped = true;
        choice->status = status;
    }
    return status;
}

static enum plugreg_status try_builtin(struct choice *choice, const struct plugreg_builtin *builtin)
{
    char *reason = NULL;
    enum plugreg_status status =
        plugin_prepare(choice->load, NULL, NULL, builtin, &choice->plugin, &reason);
    return note(choice, status, reason);
}

static enum plugreg_status try_file(struct choice *choice, const char *name)
{
    bool copied = choice->spec->live && strcmp(name, PLUGREG_HOST_PROGRAM) != 0;
    unsigned flags = choice->spec->library_flags | (copied ? PLUGREG_LIBRARY_PRIVATE_COPY : 0);
    struct plugreg_library *library;
    char *reason = NULL;
    enum plugreg_status status =
        plugreg_library_open_from(choice->load->config->caller, name, flags, &library, &reason);
    if (!status)
        status = plugin_prepare(choice->load, library, copied ? name : NULL, NULL, &choice->plugin,
                                &reason);
    return note(choice, status, reason);
}

static bool is_short_name(const char *name)
{
    size_t length = strlen(name);
    bool is_file_name = strstr(name, ".so.") || (length >= 3 && !strcmp(name + length - 3, ".so"));
    return !is_file_name && !strchr(name, '/') && strcmp(name, PLUGREG_HOST_PROGRAM) != 0;
}

/* Each prefix, then the name as it is. The first file that is there decides. */
static enum plugreg_status try_name(struct choice *choice, const char *name)
{
    for (const char *const *prefix = is_short_name(name) ? choice->spec->prefixes : NULL;
         prefix && *prefix; prefix++) {
        char *file;
        if (asprintf(&file, "%s%s.so", *prefix, name) < 0)
            return note(choice, PLUGREG_NO_MEMORY, NULL);
        enum plugreg_status status = try_file(choice, file);
        free(file);
        if (status != PLUGREG_NOT_FOUND)
            return status;
    }
    return try_file(choice, name);
}

static void try_named(struct choice *choice, const char *name, bool fall_back)
{
    const struct plugreg_builtin *builtin = choice->spec->builtins;
    while (builtin && builtin->name && !plugreg_text_alike(builtin->name, name))
        builtin++;
    enum plugreg_status status =
        builtin && builtin->name ? try_builtin(choice, builtin) : try_name(choice, name);
    if (!choice->status)
        choice->status = status;
    choice->stopped |= status && !fall_back;
}

static void try_list(struct choice *choice, char *list, bool fall_back)
{
    size_t count = 0;
    for (const char *name; is_open(choice) && (name = plugreg_text_next(&list, ','));) {
        if (++count > NAMES_MAX) {
            plugreg_why_append(&choice->message, "; no more than %d names are tried", NAMES_MAX);
            break;
        }
        if (!plugreg_text_alike(name, "none"))
            try_named(choice, name, fall_back);
    }
}

/* Returns the first failure of a default that is there. It must not displace a working plugin. */
static enum plugreg_status try_defaults(struct choice *choice, const char *const *candidates)
{
    enum plugreg_status broken = PLUGREG_OK;
    const struct plugreg_builtin *builtin = choice->spec->builtins;
    while (is_open(choice) && !(broken && choice->load->occupied)) {
        enum plugreg_status status;
        if (candidates && *candidates)
            status = try_name(choice, *candidates++);
        else if (builtin && builtin->name)
            status = try_builtin(choice, builtin++);
        else
            break;
        if (!broken && status != PLUGREG_NOT_FOUND)
            broken = status;
    }
    return broken;
}

/* False if the slot's variable is unset or blank. */
static bool try_variable(struct choice *choice, bool fall_back)
{
    struct plugreg_setting *setting = NULL;
    char *reason = NULL;
    if (choice->spec->variable) {
        enum plugreg_status status = plugreg_variable_read(
            choice->load->slot->registry, choice->spec->variable, &setting, &reason);
        choice->status = note(choice, status, reason);
        choice->stopped |= status && !fall_back;
    }
    bool names_some = setting && setting->text[strspn(setting->text, " \t\r\n,")];
    if (names_some) {
        plugreg_why_append(&choice->message, "%s is set to \"%s\"%s%s", setting->name,
                           setting->text, setting->file ? " at " : "",
                           setting->file ? setting->where : "");
        try_list(choice, (char *)setting->text, fall_back); /* our own copy */
    }
    free(setting);
    return names_some || choice->status;
}

enum plugreg_status slot_choose(const struct load *load, const char *name, bool fall_back,
                                struct plugreg_plugin **plugin, char **why)
{
    struct choice choice = {.load = load, .spec = &load->config->spec};
    if (name)
        try_named(&choice, name, fall_back);
    bool is_named = name || try_variable(&choice, fall_back);
    enum plugreg_status broken = try_defaults(&choice, is_named ? NULL : choice.spec->candidates);

    enum plugreg_status status = choice.status;
    if (!status && !choice.plugin)
        status = broken ? broken : choice.spec->optional ? PLUGREG_OK : PLUGREG_NOT_FOUND;
    if (choice.plugin && (status || broken))
        plugreg_why_append(&choice.message, "; using %s", choice.plugin->path);
    const char *message = choice.message ? choice.message
                          : status == PLUGREG_NOT_FOUND
                              ? "no plugin was named, and the slot has no default"
                              : plugreg_status_text(status ? status : broken);
    if (status)
        plugreg_fail(why, status, "%s", message);
    else if (broken)
        plugreg_log(load->slot->registry,
                    choice.spec->quiet ? PLUGREG_LOG_DEBUG : PLUGREG_LOG_WARNING, load->slot->text,
                    "%s", message);
    free(choice.message);
    *plugin = choice.plugin;
    return status;
}

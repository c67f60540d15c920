/* Finds a slot's interface in a library. */
#include "registry/slots/plugin.h"

#include <ctype.h>
#include <stdlib.h>

void *plugreg_plugin_symbol(const struct plugreg_plugin *plugin, const char *name)
{
    if (!plugin->library || !name)
        return NULL;
    return plugin->config->spec.own_symbols ? plugreg_library_own_symbol(plugin->library, name)
                                            : plugreg_library_symbol(plugin->library, name);
}

static enum plugreg_status bind_symbols(struct plugreg_plugin *plugin, char **why)
{
    enum plugreg_status status = PLUGREG_OK;
    for (const struct plugreg_symbol *symbol = plugin->config->spec.symbols; symbol->name;
         symbol++) {
        void *address = plugreg_plugin_symbol(plugin, symbol->name);
        memcpy(plugin->own_table + symbol->offset, &address, sizeof address);
        if (address || symbol->optional)
            continue;
        if (status)
            plugreg_why_append(why, ", %s", symbol->name);
        else
            status = plugreg_fail(why, PLUGREG_MISSING_SYMBOL, "%s was loaded, but lacks %s",
                                  plugin->path, symbol->name);
    }
    plugin->head.table = plugin->own_table;
    return status;
}

/* The length of a symbol without its number: ncclNetPlugin_v of ncclNetPlugin_v12. */
static size_t stem_length(const char *symbol)
{
    size_t length = strlen(symbol);
    while (length && isdigit((unsigned char)symbol[length - 1]))
        length--;
    return length;
}

struct other_versions {
    const struct plugreg_version *wanted;
    char *found;
};

static void note_other_version(void *user, const char *symbol)
{
    struct other_versions *others = user;
    size_t length = stem_length(symbol);
    for (const struct plugreg_version *version = others->wanted; version->symbol; version++) {
        if (stem_length(version->symbol) == length && !memcmp(version->symbol, symbol, length)) {
            plugreg_why_append(&others->found, "%s%s", others->found ? ", " : "", symbol);
            return;
        }
    }
}

static enum plugreg_status fail_no_version(const struct plugreg_plugin *plugin, char **why)
{
    struct other_versions others = {plugin->config->spec.versions, NULL};
    plugreg_library_visit_symbols(plugin->library, "", note_other_version, &others);
    plugreg_fail(why, PLUGREG_WRONG_VERSION, "%s has no accepted version: found %s; wanted",
                 plugin->path, others.found ? others.found : "none");
    free(others.found);
    for (const struct plugreg_version *version = others.wanted; version->symbol; version++)
        plugreg_why_append(why, "%s %s", version == others.wanted ? "" : ",", version->symbol);
    return PLUGREG_WRONG_VERSION;
}

static enum plugreg_status bind_version(struct plugreg_plugin *plugin, char **why)
{
    const struct plugreg_slot_spec *spec = &plugin->config->spec;
    const struct plugreg_version *version = spec->versions;
    const void *exported = NULL;
    while (version->symbol && !(exported = plugreg_plugin_symbol(plugin, version->symbol)))
        version++;
    if (!exported)
        return fail_no_version(plugin, why);
    plugin->version = version->number;

    /* Not a copy: some plugins rewrite their own table when they are initialised. */
    plugin->head.table = exported;
    if (version == spec->versions || !spec->adapt)
        return PLUGREG_OK;
    plugin->head.table = plugin->own_table;
    char *reason = NULL;
    enum plugreg_status status =
        spec->adapt(spec->user, version->number, exported, plugin->own_table, &reason);
    if (status)
        return plugin_fail_hook(plugin, "has an older version that could not be adapted",
                                PLUGREG_WRONG_VERSION, status, reason, why);
    free(reason);
    return PLUGREG_OK;
}

enum plugreg_status plugin_bind(struct plugreg_plugin *plugin, char **why)
{
    if (plugin->builtin) {
        plugin->head.table = plugin->builtin->table;
        return PLUGREG_OK;
    }
    return plugin->config->spec.symbols ? bind_symbols(plugin, why) : bind_version(plugin, why);
}

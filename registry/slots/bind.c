/* Finds a slot's interface in a library. */
#include "registry/slots/plugin.h"

#include <ctype.h>
#include <stdlib.h>

static void *find_symbol(const struct plugreg_library *library, const char *name, bool own)
{
    return own ? plugreg_library_own_symbol(library, name) : plugreg_library_symbol(library, name);
}

void *plugreg_plugin_symbol(const struct plugreg_plugin *plugin, const char *name)
{
    return find_symbol(plugin->instance.library, name, plugin_config(plugin)->spec.own_symbols);
}

struct plugreg_export plugreg_library_export(const struct plugreg_library *library,
                                             const struct plugreg_version *versions, bool own)
{
    for (; versions && versions->symbol; versions++) {
        const void *table = find_symbol(library, versions->symbol, own);
        if (table)
            return (struct plugreg_export){table, versions};
    }
    return (struct plugreg_export){NULL, NULL};
}

static enum plugreg_status bind_symbols(struct plugreg_plugin *plugin, char **why)
{
    enum plugreg_status status = PLUGREG_OK;
    for (const struct plugreg_symbol *symbol = plugin_config(plugin)->spec.symbols; symbol->name;
         symbol++) {
        void *address = plugreg_plugin_symbol(plugin, symbol->name);
        memcpy(plugin->own_table + symbol->offset, &address, sizeof address);
        if (address || symbol->optional)
            continue;
        if (status)
            plugreg_why_append(why, ", %s", symbol->name);
        else
            status = plugreg_fail(why, PLUGREG_MISSING_SYMBOL, "%s was loaded, but lacks %s",
                                  plugin->texts->path, symbol->name);
    }
    const struct plugreg_symbol *symbol = plugin_config(plugin)->spec.symbols;
    while (status && symbol->name &&
           (plugreg_plugin_symbol(plugin, symbol->name) ||
            !plugreg_library_explain_missing(plugin->instance.library, symbol->name, why)))
        symbol++;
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
    struct other_versions others = {plugin_config(plugin)->spec.versions, NULL};
    plugreg_library_visit_symbols(plugin->instance.library, "", note_other_version, &others);
    plugreg_fail(why, PLUGREG_WRONG_VERSION, "%s has no accepted version: found %s; wanted",
                 plugin->texts->path, others.found ? others.found : "none");
    free(others.found);
    for (const struct plugreg_version *version = others.wanted; version->symbol; version++)
        plugreg_why_append(why, "%s %s", version == others.wanted ? "" : ",", version->symbol);
    const struct plugreg_version *version = others.wanted;
    while (version->symbol &&
           !plugreg_library_explain_missing(plugin->instance.library, version->symbol, why))
        version++;
    return PLUGREG_WRONG_VERSION;
}

enum plugreg_status plugin_bind(struct plugreg_plugin *plugin, char **why)
{
    const struct slot_config *config = plugin_config(plugin);
    if (plugin->builtin) {
        plugin->head.table = plugin->builtin->table;
        return PLUGREG_OK;
    }
    if (config->spec.symbols)
        return bind_symbols(plugin, why);
    const struct plugreg_library *library = plugin->instance.library;
    bool own = config->spec.own_symbols;
    plugin->exports[0] = plugreg_library_export(library, config->spec.versions, own);
    /* Not a copy: some plugins rewrite their own table when they are initialised. */
    plugin->head.table = plugin->exports[0].table;
    if (!plugin->head.table)
        return fail_no_version(plugin, why);
    if (config->extras)
        plugin->exports[1] = plugreg_library_export(library, config->extras->companions, own);
    return PLUGREG_OK;
}

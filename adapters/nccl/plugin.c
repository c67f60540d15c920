/* A candidate's slot, and the hooks that wrap each plugin in it, whoever loaded it. */
#include "adapters/nccl/adapter.h"

#include <stdio.h>
#include <stdlib.h>

static struct plugreg_nccl_table main_table(const struct kind *kind,
                                            const struct plugreg_plugin *plugin)
{
    const void *table = plugreg_plugin_table(plugin);
    const struct plugreg_library *library = plugreg_plugin_library(plugin);
    if (!library)
        return (struct plugreg_nccl_table){table, table_name(table), "", kind->spec.symbols.newest};
    /* The number alone does not tell the symbol: two stems can share it. */
    const struct plugreg_version *version = LOAD(kind->plan)->versions;
    while (version->symbol && version->number != plugreg_plugin_version(plugin))
        version++;
    return table_find(kind, library, version);
}

static enum plugreg_status on_init(void *user, const struct plugreg_plugin *plugin, void **context,
                                   char **why)
{
    struct candidate *candidate = user;
    const struct kind *kind = candidate->kind;
    struct loaded *loaded = calloc(1, sizeof *loaded + kind->spec.state_size);
    if (!loaded)
        return fail_no_memory(why);
    struct plugreg_library *library = plugreg_plugin_library(plugin);
    loaded->view = (struct plugreg_nccl_plugin){
        .table = plugreg_plugin_table(plugin),
        .state = kind->spec.state_size ? loaded->state : NULL,
        .main = main_table(kind, plugin),
        .companion = {NULL, "", "", 0},
        .path = plugreg_plugin_path(plugin),
        .library = library,
        .slot = LOAD(candidate->slot),
    };
    if (library)
        loaded->view.companion = table_find(kind, library, LOAD(kind->plan)->companion_versions);
    loaded->plugin = (struct plugreg_plugin *)plugin;
    loaded->candidate = candidate;
    loaded->serial = __atomic_add_fetch(&kind->nccl->serials, 1, __ATOMIC_RELAXED);

    /* First, since a watch's reload can be in the hook while the adapter is destroyed. */
    __atomic_add_fetch(&kind->nccl->references, 1, __ATOMIC_RELAXED);
    enum plugreg_status status =
        kind->spec.init ? kind->spec.init(kind->spec.user, &loaded->view, why) : PLUGREG_OK;
    if (status) {
        free(loaded);
        adapter_unreference(kind->nccl);
        return status;
    }
    *context = loaded;
    return PLUGREG_OK;
}

static void on_fini(void *user, const struct plugreg_plugin *plugin)
{
    const struct kind *kind = ((const struct candidate *)user)->kind;
    struct loaded *loaded = plugreg_plugin_context(plugin);
    if (kind->spec.fini)
        kind->spec.fini(kind->spec.user, &loaded->view);
    free(loaded);
    adapter_unreference(kind->nccl);
}

/* nccl.net, nccl.net.2, nccl.tuner.net, nccl.net.Socket. NULL if memory ran out. */
static char *slot_name(const struct candidate *candidate)
{
    const struct kind *kind = candidate->kind;
    const char *adapter = kind->nccl->options.name;
    ptrdiff_t index = candidate - LOAD(kind->plan)->candidates;
    char *name;
    int length;
    if (candidate->lender || candidate->builtin)
        length = asprintf(&name, "%s.%s.%s", adapter, kind->spec.name, candidate->name);
    else if (index)
        length = asprintf(&name, "%s.%s.%td", adapter, kind->spec.name, index + 1);
    else
        length = asprintf(&name, "%s.%s", adapter, kind->spec.name);
    return length < 0 ? NULL : name;
}

/* With a dash each, so that a host can load a short name into the slot. One free releases it. */
static const char **slot_prefixes(const char *const *prefixes)
{
    size_t count = 0, text_size = 0;
    for (; prefixes && prefixes[count]; count++)
        text_size += strlen(prefixes[count]) + sizeof "-";
    const char **list = calloc(1, (count + 1) * sizeof *list + text_size);
    char *text = list ? (char *)&list[count + 1] : NULL;
    for (size_t i = 0; list && i < count; i++) {
        list[i] = text;
        text = stpcpy(stpcpy(text, prefixes[i]), "-") + 1;
    }
    return list;
}

enum plugreg_status candidate_slot(struct candidate *candidate, struct plugreg_slot **slot,
                                   char **why)
{
    if ((*slot = LOAD(candidate->slot)))
        return PLUGREG_OK;
    const struct kind *kind = candidate->kind;
    char *name = slot_name(candidate);
    const char **prefixes = slot_prefixes(kind->spec.prefixes);
    const struct plugreg_builtin builtins[] = {{candidate->name, candidate->builtin}, {NULL, NULL}};
    struct plugreg_slot_spec spec = {
        .size = sizeof spec,
        .name = name,
        .versions = LOAD(kind->plan)->versions,
        .prefixes = prefixes,
        .builtins = candidate->builtin ? builtins : NULL,
        .init = on_init,
        .fini = on_fini,
        .user = candidate,
        .library_flags = kind->spec.library_flags,
        .live = kind->spec.live,
        .own_symbols = kind->spec.own_symbols,
        .quiet = true,
    };
    enum plugreg_status status =
        name && prefixes
            ? plugreg_slot_create_from(kind->nccl->caller, kind->nccl->registry, &spec, slot, why)
            : fail_no_memory(why);
    if (!status)
        STORE(candidate->slot, *slot);
    free(name);
    free((void *)prefixes);
    return status;
}

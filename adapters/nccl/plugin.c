/* A candidate's slot, and the hooks that wrap each plugin in it, whoever loaded it. */
#include "adapters/nccl/adapter.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

struct plugreg_plugin *candidate_serving(const struct candidate *candidate)
{
    const struct plugreg_slot *slot = FOLLOW(candidate->slot);
    return slot ? plugreg_slot_plugin(slot, (struct plugreg_guard){0}) : NULL;
}

static void loaded_free(struct loaded *loaded)
{
    struct candidate *candidate = loaded->candidate;
    plugreg_first_choice_free(loaded->first);
    free(loaded);
    adapter_unreference(candidate->kind->nccl);
}

static enum plugreg_status on_init(void *user, const struct plugreg_plugin *plugin, void **context,
                                   char **why)
{
    struct candidate *candidate = user;
    const struct kind *kind = candidate->kind;
    const struct note *file = candidate_note(candidate, PLUGREG_OK, plugreg_plugin_name(plugin));
    struct loaded *loaded = file ? calloc(1, sizeof *loaded + kind->spec.state_size) : NULL;
    if (!loaded)
        return fail_no_memory(why);
    const void *table = plugreg_plugin_table(plugin);
    struct plugreg_library *library = plugreg_plugin_library(plugin);
    loaded->view = (struct plugreg_nccl_plugin){
        .table = table,
        .state = kind->spec.state_size ? loaded->state : NULL,
        .main = library ? table_of(plugreg_plugin_exports(plugin)[0])
                        : (struct plugreg_nccl_table){table, table_name(table), "",
                                                      kind->spec.symbols.newest},
        .companion = table_of(plugreg_plugin_exports(plugin)[1]),
        .path = plugreg_plugin_path(plugin),
        .library = library,
        .slot = FOLLOW(candidate->slot),
    };
    loaded->plugin = (struct plugreg_plugin *)plugin;
    loaded->candidate = candidate;
    loaded->file = file;
    plugreg_lock();
    loaded->serial = ++kind->nccl->serials;
    kind->nccl->references++;
    plugreg_unlock();

    enum plugreg_status status = PLUGREG_OK;
    if (library && !kind->spec.live && !candidate->lender &&
        !(loaded->first = plugreg_first_choice_make(library)))
        status = fail_no_memory(why);
    errno = 0;
    if (!status && kind->spec.init)
        status = kind->spec.init(kind->spec.user, &loaded->view, why);
    if (status)
        loaded_free(loaded);
    else
        *context = loaded;
    return status;
}

static void on_fini(void *user, const struct plugreg_plugin *plugin)
{
    const struct kind *kind = ((const struct candidate *)user)->kind;
    struct loaded *loaded = plugreg_plugin_context(plugin);
    if (kind->spec.fini)
        kind->spec.fini(kind->spec.user, &loaded->view);
    loaded_free(loaded);
}

/* nccl.net, nccl.net.2, nccl.tuner.net, nccl.net.Socket. NULL if memory ran out. */
static char *slot_name(const struct candidate *candidate)
{
    const struct kind *kind = candidate->kind;
    const char *adapter = kind->nccl->options.name;
    ptrdiff_t index = candidate - FOLLOW(kind->plan)->candidates;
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

static enum plugreg_status make_slot(void *user, char **why)
{
    struct candidate *candidate = user;
    if (FOLLOW(candidate->slot))
        return PLUGREG_OK;
    const struct kind *kind = candidate->kind;
    char *name = slot_name(candidate);
    const char **prefixes = slot_prefixes(kind->spec.prefixes);
    const struct plugreg_builtin builtins[] = {{candidate->name, candidate->builtin}, {NULL, NULL}};
    struct plugreg_slot_spec spec = {
        .size = sizeof spec,
        .name = name,
        .versions = FOLLOW(kind->plan)->versions,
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
    struct plugreg_slot_extras extras = {
        {PLUGREG_CODE_ADDRESS(kind->spec.init), PLUGREG_CODE_ADDRESS(kind->spec.fini)},
        FOLLOW(kind->plan)->companion_versions,
        choice_note_published_locked,
        choice_check_locked,
        choice_get_locked,
        choice_set_locked,
        choice_has_failed_locked};
    struct plugreg_slot *slot;
    enum plugreg_status status =
        name && prefixes ? plugreg_slot_create_extra(kind->nccl->caller, kind->nccl->registry,
                                                     &spec, &extras, &slot, why)
                         : fail_no_memory(why);
    if (!status)
        PUBLISH(candidate->slot, slot);
    free(name);
    free((void *)prefixes);
    return status;
}

enum plugreg_status candidate_slot(struct candidate *candidate, struct plugreg_slot **slot,
                                   char **why)
{
    enum plugreg_status status =
        FOLLOW(candidate->slot)
            ? PLUGREG_OK
            : plugreg_gate_run(&candidate->slot, 0, "making a slot", make_slot, candidate, why);
    *slot = FOLLOW(candidate->slot);
    return status;
}

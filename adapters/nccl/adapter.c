/* Making and destroying an adapter, and checking the host's kinds. */
#include "adapters/nccl/adapter.h"

#include <stdlib.h>

struct kind *kind_find(struct plugreg_nccl *nccl, const char *name)
{
    for (size_t i = 0; i < nccl->kind_count; i++)
        if (!strcmp(name, nccl->kinds[i].spec.name))
            return &nccl->kinds[i];
    return NULL;
}

static enum plugreg_status check_symbols(const char *kind,
                                         const struct plugreg_nccl_symbols *symbols, char **why)
{
    if (!symbols->stem || (symbols->oldest >= 0 && symbols->newest >= symbols->oldest &&
                           symbols->newest - symbols->oldest < PLUGREG_NCCL_VERSIONS_MAX))
        return PLUGREG_OK;
    return plugreg_fail(why, PLUGREG_INVALID,
                        "%s: %s has the versions %d down to %d; give the newest first, and at most "
                        "%d that are not negative",
                        kind, symbols->stem, symbols->newest, symbols->oldest,
                        PLUGREG_NCCL_VERSIONS_MAX);
}

static enum plugreg_status add_kind(struct plugreg_nccl *nccl,
                                    const struct plugreg_nccl_kind *theirs, char **why)
{
    struct plugreg_nccl_kind spec;
    enum plugreg_status status = plugreg_options_copy(&spec, sizeof spec, theirs, why);
    if (status)
        return status;
    if (!spec.name || !*spec.name || !spec.symbols.stem)
        return plugreg_fail(why, PLUGREG_INVALID, "a kind needs a name and a symbol stem");
    if (kind_find(nccl, spec.name))
        return plugreg_fail(why, PLUGREG_INVALID, "the kind %s is given twice", spec.name);
    if (spec.state_size > SIZE_MAX / 2)
        return plugreg_fail(why, PLUGREG_INVALID, "%s: state_size is too large", spec.name);
    if ((status = check_symbols(spec.name, &spec.symbols, why)) ||
        (status = check_symbols(spec.name, &spec.other_symbols, why)) ||
        (status = check_symbols(spec.name, &spec.companion_symbols, why)))
        return status;
    struct kind *kind = &nccl->kinds[nccl->kind_count++];
    *kind = (struct kind){.nccl = nccl, .spec = spec};
    const void *hooks[] = {PLUGREG_CODE_ADDRESS(spec.admit), PLUGREG_CODE_ADDRESS(spec.dismiss),
                           PLUGREG_CODE_ADDRESS(nccl->options.trace),
                           PLUGREG_CODE_ADDRESS(nccl->options.get_variable)};
    return plugreg_hosts_find(nccl->registry, hooks, &kind->hosts, why);
}

static enum plugreg_status add_kinds(struct plugreg_nccl *nccl,
                                     const struct plugreg_nccl_kind *const *theirs, char **why)
{
    enum plugreg_status status = PLUGREG_OK;
    for (; !status && theirs && *theirs; theirs++)
        status = add_kind(nccl, *theirs, why);
    struct plugreg_nccl_kind spec;
    for (size_t i = 0;
         !status && plugreg_nccl_default_kind(plugreg_nccl_default_kind_name(i), &spec); i++)
        if (!kind_find(nccl, spec.name))
            status = add_kind(nccl, &spec, why);

    for (size_t i = 0; !status && i < nccl->kind_count; i++) {
        struct kind *kind = &nccl->kinds[i];
        for (const char *const *lender = kind->spec.lenders; lender && *lender; lender++)
            if (!kind_find(nccl, *lender) || kind_find(nccl, *lender) == kind)
                return plugreg_fail(why, PLUGREG_INVALID,
                                    "%s borrows from '%s', which is not another kind",
                                    kind->spec.name, *lender);
    }
    return status;
}

enum plugreg_status plugreg_nccl_create_from(const void *caller, struct plugreg *registry,
                                             const struct plugreg_nccl_options *theirs,
                                             struct plugreg_nccl **result, char **why)
{
    if (result)
        *result = NULL;
    if (!registry || !result)
        return plugreg_fail(why, PLUGREG_INVALID,
                            "plugreg_nccl_create: a required argument is NULL");
    struct plugreg_nccl_options options;
    enum plugreg_status status = plugreg_options_copy(&options, sizeof options, theirs, why);
    if (status)
        return status;

    size_t capacity = 0;
    while (plugreg_nccl_default_kind_name(capacity))
        capacity++;
    for (size_t i = 0; options.kinds && options.kinds[i]; i++)
        capacity++;
    const char *name = options.name ? options.name : "nccl";
    struct plugreg_nccl *nccl =
        malloc(sizeof *nccl + capacity * sizeof *nccl->kinds + strlen(name) + 1);
    if (!nccl)
        return fail_no_memory(why);
    *nccl = (struct plugreg_nccl){
        .registry = registry, .caller = caller, .options = options, .references = 1};
    nccl->options.name = memcpy(&nccl->kinds[capacity], name, strlen(name) + 1);
    nccl->options.kinds = NULL;

    status = add_kinds(nccl, options.kinds, why);
    if (status)
        adapter_unreference(nccl);
    else
        *result = nccl;
    return status;
}

void adapter_unreference(struct plugreg_nccl *nccl)
{
    plugreg_lock();
    bool is_last = !--nccl->references;
    plugreg_unlock();
    if (!is_last)
        return;
    for (size_t i = 0; i < nccl->kind_count; i++) {
        plan_free(nccl->kinds[i].plan);
        free(nccl->kinds[i].hosts);
    }
    free(nccl);
}

static bool is_own_slot_locked(const struct plugreg_slot *slot, const void *user)
{
    const struct plugreg_nccl *nccl = user;
    CANDIDATES_EACH (candidate, nccl)
        if (candidate->slot == slot)
            return true;
    return false;
}

static uint64_t serial_of(const struct plugreg_plugin *plugin)
{
    return plugin ? ((const struct loaded *)plugreg_plugin_context(plugin))->serial : 0;
}

/* Takes the newest of the adapter's own holds; NULL when none is left. */
static struct plugreg_plugin *take_newest_hold(struct plugreg_nccl *nccl)
{
    struct plugreg_plugin *none = NULL, **newest = &none;
    plugreg_lock();
    CANDIDATES_EACH (candidate, nccl) {
        newest = serial_of(candidate->kept) > serial_of(*newest) ? &candidate->kept : newest;
        newest = serial_of(candidate->last) > serial_of(*newest) ? &candidate->last : newest;
    }
    struct plugreg_plugin *hold = *newest;
    *newest = NULL;
    plugreg_unlock();
    return hold;
}

/* The finis run here and not in the background, since the host may be about to be unloaded. */
enum plugreg_status plugreg_nccl_destroy(struct plugreg_nccl *nccl)
{
    if (!nccl)
        return PLUGREG_OK;
    enum plugreg_status status = PLUGREG_OK;
    CANDIDATES_EACH (candidate, nccl) {
        candidate->last = plugreg_slot_hold(candidate->slot);
        enum plugreg_status removed = plugreg_slot_remove(candidate->slot);
        status = status ? status : removed;
    }
    /* An init hook that is still running uses the adapter, which must then never be freed. */
    bool is_in_use = status;
    /* After any other failure the plugin is still retired, and is tried again below. */
    for (struct plugreg_plugin *hold; (hold = take_newest_hold(nccl));)
        if (plugreg_slot_release(hold, NULL) == PLUGREG_UNAVAILABLE && !status)
            status = PLUGREG_UNAVAILABLE;
    char *why = NULL;
    enum plugreg_status finished =
        plugreg_slots_finish(nccl->registry, is_own_slot_locked, nccl, PLUGREG_GATE_GIVES_UP, &why);
    if (finished && finished != PLUGREG_UNAVAILABLE)
        plugreg_log(nccl->registry, PLUGREG_LOG_WARNING, nccl->options.name,
                    "the adapter was destroyed while in use: %s", message_or_text(why, finished));
    free(why);
    if (!is_in_use)
        adapter_unreference(nccl);
    return status ? status : finished;
}

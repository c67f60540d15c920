#include "registry/slots/plugin.h"

#include "registry/loading/file.h"
#include "registry/loading/hosts.h"
#include "registry/params/params.h"
#include "registry/process/first_use.h"

#include <stdlib.h>

const char *plugreg_plugin_path(const struct plugreg_plugin *plugin)
{
    return plugin->path;
}

const char *plugreg_plugin_name(const struct plugreg_plugin *plugin)
{
    return plugin->name ? plugin->name : plugin->path;
}

const char *plugreg_plugin_build_id(const struct plugreg_plugin *plugin)
{
    return plugin->build_id;
}

int plugreg_plugin_version(const struct plugreg_plugin *plugin)
{
    return plugin->version;
}

struct plugreg_library *plugreg_plugin_library(const struct plugreg_plugin *plugin)
{
    return plugin->library;
}

static void plugin_free(struct plugreg_plugin *plugin)
{
    free(plugin->name);
    free(plugin->path);
    free(plugin->build_id);
    free(plugin);
}

static struct plugreg_plugin *plugin_of(struct retired *retired)
{
    return caa_container_of(retired, struct plugreg_plugin, retired);
}

static void plugin_close(struct retired *retired, bool hosts_present)
{
    for (struct plugreg_plugin *plugin = plugin_of(retired); plugin; plugin = plugin->twin) {
        const struct plugreg_slot_spec *spec = &plugin->config->spec;
        /* Code that was not finalised may still be running, so it stays mapped. */
        if (spec->fini && !hosts_present)
            return;
        if (spec->fini)
            spec->fini(spec->user, plugin);
        plugreg_library_close(plugin->library);
    }
    params_sweep();
}

static void plugin_forget_locked(struct retired *retired)
{
    struct plugreg_plugin *plugin = plugin_of(retired), *twin;
    cds_list_del(&plugin->link);
    config_release_locked(plugin->config);
    registry_release_locked(plugin->slot->registry);
    for (; plugin; plugin = twin) {
        twin = plugin->twin;
        pins_release_locked(&plugin->head.pins);
        plugin_free(plugin);
    }
}

bool plugin_drop_locked(struct plugreg_plugin *plugin)
{
    if (--plugin->uses)
        return false;
    params_leave_locked(plugin->slot->registry, plugin->library);
    plugin->has_joined = false;
    reclaimer_retire_locked(&plugin->retired, plugin->was_published);
    return true;
}

static struct plugreg_plugin *plugin_new(const struct load *load, struct plugreg_library *library,
                                         const char *name, const struct plugreg_builtin *builtin)
{
    const struct plugreg_slot_spec *spec = &load->config->spec;
    size_t line = _Alignof(struct plugreg_plugin);
    size_t size = sizeof(struct plugreg_plugin) + (spec->table_size + line - 1) / line * line;
    struct plugreg_plugin *plugin = aligned_alloc(line, size);
    if (!plugin)
        return NULL;
    memset(plugin, 0, size);
    plugin->slot = load->slot;
    plugin->config = load->config;
    plugin->library = library;
    plugin->builtin = builtin;
    struct plugreg_library_info info = builtin
                                           ? (struct plugreg_library_info){builtin->name, "", NULL}
                                           : plugreg_library_describe(library);
    /* A watch loads this name again, perhaps after the host has changed its folder. */
    if (name)
        plugin->name = strchr(name, '/') ? path_absolute(name) : strdup(name);
    plugin->path = strdup(info.path);
    plugin->build_id = strdup(info.build_id);
    if (!plugin->path || !plugin->build_id || (name && !plugin->name)) {
        plugin_free(plugin);
        return NULL;
    }
    struct plugreg *registry = load->slot->registry;
    plugin->retired = (struct retired){
        .owner = &registry->owner,
        .hosts = registry->hosts,
        .pins = &plugin->head.pins,
        .name = load->slot->text,
        .path = plugin->path,
        .close = plugin_close,
        .forget_locked = plugin_forget_locked,
    };
    hosts_set(&plugin->retired.hosts, HOST_HOOK, CODE_ADDRESS(spec->fini));
    return plugin;
}

/* The slot's plugin that runs the same code on the same data, if any. */
static struct plugreg_plugin *find_sibling_locked(const struct plugreg_plugin *plugin)
{
    struct plugreg_plugin *other;
    FOR_EACH_ALIGNED (other, &plugin->slot->plugins, next)
        if (other->library == plugin->library &&
            (plugin->library || other->builtin->table == plugin->builtin->table) &&
            !strcmp(other->path, plugin->path))
            return other;
    return NULL;
}

static bool take_use_locked(struct plugreg_plugin *sibling, const struct slot_config *config)
{
    if (sibling->config != config ||
        (!sibling->uses && !reclaimer_revive_locked(&sibling->retired)))
        return false;
    sibling->uses++;
    return true;
}

/*
 * An image is not initialised again before its fini has run. So one that is still initialised is
 * used as it is, even if retired, and one whose fini is on its way is waited for.
 */
static enum plugreg_status reuse_or_wait_locked(const struct plugreg_plugin *plugin,
                                                struct plugreg_plugin **reused, char **why)
{
    int64_t deadline = clock_after_ms(PLUGREG_WAIT_MS);
    struct plugreg_plugin *sibling;
    while ((sibling = find_sibling_locked(plugin))) {
        if (take_use_locked(sibling, plugin->config)) {
            *reused = sibling;
            break;
        }
        if (sibling->retired.state == RETIRED_CLOSING &&
            pthread_equal(sibling->retired.thread, pthread_self()))
            return plugreg_fail(why, PLUGREG_WOULD_DEADLOCK,
                                "%s cannot be loaded again from its own fini hook", plugin->path);
        grace_hurry_locked();
        if (!writer_wait_locked(deadline))
            return plugreg_fail(why, PLUGREG_TIMEOUT,
                                "%s cannot be initialised again, since its earlier use was not "
                                "finalised within %d ms",
                                plugin->path, PLUGREG_WAIT_MS);
    }
    return PLUGREG_OK;
}

enum plugreg_status plugin_fail_hook(const struct plugreg_plugin *plugin, const char *what,
                                     enum plugreg_status status, enum plugreg_status hook_status,
                                     char *reason, char **why)
{
    if (hook_status == PLUGREG_NO_MEMORY) /* which is not the plugin's fault */
        status = hook_status;
    plugreg_fail(why, status, "%s %s: %s", plugin->path, what,
                 reason ? reason : plugreg_status_text(hook_status));
    free(reason);
    return status;
}

static enum plugreg_status run_init(struct plugreg_plugin *plugin, char **why)
{
    const struct plugreg_slot_spec *spec = &plugin->config->spec;
    if (!spec->init)
        return PLUGREG_OK;
    char *reason = NULL;
    first_use_hook_begin();
    enum plugreg_status status = spec->init(spec->user, plugin, &plugin->head.context, &reason);
    first_use_hook_end();
    if (status)
        return plugin_fail_hook(plugin, "failed to initialise", PLUGREG_INIT_FAILED, status, reason,
                                why);
    free(reason);
    return PLUGREG_OK;
}

static struct plugreg_plugin *enlist_locked(struct plugreg_plugin *plugin, bool has_hooks)
{
    /* After a wait that ran out, another thread has won. Our fini must not run under its feet. */
    struct plugreg_plugin *winner = has_hooks ? find_sibling_locked(plugin) : NULL;
    if (winner && take_use_locked(winner, plugin->config)) {
        plugin->twin = winner->twin;
        winner->twin = plugin;
        return winner;
    }
    plugin->uses = 1;
    plugin->config->references++;
    registry_retain_locked(plugin->slot->registry);
    cds_list_add_tail(&plugin->link, &plugin->slot->plugins);
    return plugin;
}

/* Sets *result to the plugin to use. True if `plugin` was taken over. */
static bool plugin_start(struct plugreg_plugin *plugin, struct plugreg_plugin **result,
                         enum plugreg_status *status, char **why)
{
    bool has_hooks = plugin->config->spec.init || plugin->config->spec.fini, taken = false;
    struct first_use_turn turn;
    writer_lock();
    /* A slot's inits take turns. */
    if (has_hooks && !first_use_begin_locked(&turn, &plugin->slot->plugins, NULL)) {
        writer_unlock();
        *status = plugreg_fail(why, PLUGREG_WOULD_DEADLOCK,
                               "%s cannot be loaded from this slot's own init hook", plugin->path);
        return false;
    }
    *status = has_hooks ? reuse_or_wait_locked(plugin, result, why) : PLUGREG_OK;
    /* Whoever removed the slot may have freed what its hooks use. */
    if (!*status && !*result && plugin->config != plugin->slot->config)
        *status = plugreg_fail(why, PLUGREG_INVALID, "the slot has been removed");
    if (!*status && !*result) {
        pins_init_locked(&plugin->head.pins);
        writer_unlock();
        *status = run_init(plugin, why);
        writer_lock();
        taken = !*status;
        if (taken)
            *result = enlist_locked(plugin, has_hooks);
        else
            pins_release_locked(&plugin->head.pins);
    }
    if (has_hooks)
        first_use_end_locked(&turn);
    writer_unlock();
    return taken;
}

/* The join that a prepare made passes to the plugin that it gave, unless that has one. */
static void settle_join(struct plugreg *registry, const struct plugreg_library *library,
                        struct plugreg_plugin *result)
{
    writer_lock();
    if (result && !result->has_joined)
        result->has_joined = true;
    else
        params_leave_locked(registry, library);
    writer_unlock();
}

enum plugreg_status plugin_prepare(const struct load *load, struct plugreg_library *library,
                                   const char *name, const struct plugreg_builtin *builtin,
                                   struct plugreg_plugin **result, char **why)
{
    *result = NULL;
    struct plugreg_plugin *plugin = plugin_new(load, library, name, builtin);
    enum plugreg_status status = plugin ? plugin_bind(plugin, why) : fail_no_memory(why);
    /* Before the init hook, which may read what was updated at run time. */
    if (!status && library)
        status = params_join(load->slot->registry, library, why);
    if (!status) {
        bool taken = plugin_start(plugin, result, &status, why);
        settle_join(load->slot->registry, library, *result);
        if (taken)
            return PLUGREG_OK;
    }
    if (plugin)
        plugin_free(plugin);
    plugreg_library_close(library);
    return status;
}

/* The writes: prepare, commit and what is built from them. */
#include "registry/base/cancellation.h"
#include "registry/process/first_use.h"
#include "registry/process/process.h"
#include "registry/slots/plugin.h"

#include <stdlib.h>

void slot_publish_locked(struct plugreg_slot *slot, struct plugreg_plugin *plugin)
{
    struct plugreg_plugin *old = slot->head.plugin;
    const void *table = plugin ? plugin->head.table : NULL;
    /* Both pair with the acquires in plugreg/slot.h, and show a reader the initialised plugin. */
    __atomic_store_n(&slot->head.table, table, __ATOMIC_RELEASE);
    __atomic_store_n(&slot->head.plugin, plugin, __ATOMIC_RELEASE);
    __atomic_store_n(&slot->settled, false, __ATOMIC_RELAXED);
    if (plugin)
        plugin->was_published = true;
    else
        slot_stop_watch_locked(slot);
    if (old)
        plugin_drop_locked(old);
}

static enum plugreg_status check_writable_locked(const struct plugreg_slot *slot,
                                                 const struct slot_config *config, char **why)
{
    if (!config || config != slot->config)
        return plugreg_fail(why, PLUGREG_INVALID, "the slot has been removed");
    if (slot->head.plugin && !config->spec.live)
        return plugreg_fail(why, PLUGREG_FIXED,
                            "the slot is fixed and serves %s; unload it first, or declare it live",
                            slot->head.plugin->path);
    return PLUGREG_OK;
}

/* Every load_begin is followed by a load_end, which logs a failure and names the slot in it. */
static enum plugreg_status load_begin(struct load *load, struct plugreg_slot *slot, char **why)
{
    cancellation_defer();
    writer_lock();
    *load = (struct load){slot, slot->config, slot->head.plugin != NULL, false};
    if (load->config)
        load->config->references++;
    enum plugreg_status status = check_writable_locked(slot, load->config, why);
    writer_unlock();
    return status ? status : backlog_wait_for_library(why);
}

static enum plugreg_status report(const struct plugreg_slot *slot, bool quiet,
                                  enum plugreg_status status, char *message, char **why)
{
    if (status) {
        const char *text = message ? message : plugreg_status_text(status);
        plugreg_log(slot->registry, quiet ? PLUGREG_LOG_DEBUG : PLUGREG_LOG_ERROR, slot->text, "%s",
                    text);
        plugreg_fail(why, status, "%s: %s", slot->text, text);
    }
    free(message);
    return status;
}

static enum plugreg_status load_end(struct load *load, enum plugreg_status status, char *message,
                                    char **why)
{
    writer_lock();
    bool quiet = load->config && load->config->spec.quiet && !load->watched;
    config_release_locked(load->config);
    writer_unlock();
    cancellation_allow();
    return report(load->slot, quiet, status, message, why);
}

void plugreg_slot_discard(struct plugreg_plugin *plugin)
{
    if (!plugin)
        return;
    writer_lock();
    if (plugin_drop_locked(plugin))
        reclaimer_close_locked(&plugin->retired, 0);
    writer_unlock();
}

static bool is_wanted_locked(const struct plugreg_slot *slot, const char *name,
                             enum commit_condition condition)
{
    if (condition == COMMIT_IF_WATCHED)
        return slot_watches_locked(slot, name);
    return condition == COMMIT_ALWAYS || !slot->head.plugin;
}

/* Losing a conditional commit to another writer is not a failure. */
static enum plugreg_status commit(struct plugreg_plugin *plugin, const char *name,
                                  enum commit_condition condition, char **why)
{
    struct plugreg_slot *slot = plugin->slot;
    writer_lock();
    bool wanted = is_wanted_locked(slot, name, condition), watching = slot->watching;
    enum plugreg_status status =
        wanted ? check_writable_locked(slot, plugin->config, why) : PLUGREG_OK;
    if (wanted && !status) {
        plugin->uses++; /* ours keeps it alive for the log below */
        slot_publish_locked(slot, plugin);
    }
    writer_unlock();

    if (wanted && !status) {
        process_renew_exit_hook();
        plugreg_log(slot->registry, PLUGREG_LOG_INFO, slot->text, "serving %s", plugin->path);
        char *message = NULL;
        enum plugreg_status followed = watching ? slot_follow_file(slot, &message) : PLUGREG_OK;
        report(slot, false, followed, message, NULL);
    }
    plugreg_slot_discard(plugin);
    return status;
}

enum plugreg_status slot_load(struct plugreg_slot *slot, const char *name,
                              enum commit_condition condition, char **why)
{
    struct load load;
    struct plugreg_plugin *plugin = NULL;
    char *message = NULL;
    enum plugreg_status status = load_begin(&load, slot, &message);
    load.watched = condition == COMMIT_IF_WATCHED;
    if (load.occupied && condition == COMMIT_IF_EMPTY)
        status = PLUGREG_OK;
    else if (!status)
        status = slot_choose(&load, name, !load.occupied && condition != COMMIT_IF_WATCHED, &plugin,
                             &message);

    if (plugin && status) {
        commit(plugin, name, COMMIT_IF_EMPTY, NULL);
    } else if (plugin) {
        status = commit(plugin, name, condition, &message);
    } else if (!status) {
        writer_lock();
        __atomic_store_n(&slot->settled, load.config == slot->config && !load.occupied,
                         __ATOMIC_RELAXED);
        writer_unlock();
    }
    return load_end(&load, status, message, why);
}

static enum plugreg_status check_arguments(const struct plugreg_slot *slot, const char *name,
                                           const char *function, char **why)
{
    if (!slot)
        return fail_null(why, function);
    if (name && !*name)
        return plugreg_fail(why, PLUGREG_INVALID, "%s: the plugin's name is empty", slot->text);
    return PLUGREG_OK;
}

enum plugreg_status plugreg_slot_load(struct plugreg_slot *slot, const char *name, char **why)
{
    enum plugreg_status status = check_arguments(slot, name, __func__, why);
    return status ? status : slot_load(slot, name, COMMIT_ALWAYS, why);
}

static bool has_been_chosen(const void *object)
{
    const struct plugreg_slot *slot = object;
    return __atomic_load_n(&slot->head.plugin, __ATOMIC_ACQUIRE) ||
           __atomic_load_n(&slot->settled, __ATOMIC_RELAXED);
}

enum plugreg_status plugreg_slot_ensure(struct plugreg_slot *slot, char **why)
{
    if (!slot)
        return fail_null(why, __func__);
    if (has_been_chosen(slot))
        return PLUGREG_OK;
    struct first_use_turn turn;
    writer_lock();
    bool has_turn = first_use_begin_locked(&turn, slot, has_been_chosen);
    writer_unlock();
    if (!has_turn)
        return plugreg_fail(why, PLUGREG_WOULD_DEADLOCK,
                            "%s: this thread is in the middle of the slot's first load",
                            slot->text);
    enum plugreg_status status =
        has_been_chosen(slot) ? PLUGREG_OK : slot_load(slot, NULL, COMMIT_IF_EMPTY, why);
    writer_lock();
    first_use_end_locked(&turn);
    writer_unlock();
    return status;
}

static enum plugreg_status prepare(struct plugreg_slot *slot, const char *name,
                                   struct plugreg_library *library, struct plugreg_plugin **plugin,
                                   char **why)
{
    struct load load;
    char *message = NULL;
    *plugin = NULL;
    enum plugreg_status status = load_begin(&load, slot, &message);
    if (!status && library) {
        plugreg_library_retain(library);
        status = plugin_prepare(&load, library, load.config->spec.live ? name : NULL, NULL, plugin,
                                &message);
    } else if (!status) {
        status = slot_choose(&load, name, false, plugin, &message);
    }
    return load_end(&load, status, message, why);
}

enum plugreg_status plugreg_slot_prepare(struct plugreg_slot *slot, const char *name,
                                         struct plugreg_plugin **plugin, char **why)
{
    if (!plugin)
        return fail_null(why, __func__);
    enum plugreg_status status = check_arguments(slot, name, __func__, why);
    return status ? status : prepare(slot, name, NULL, plugin, why);
}

enum plugreg_status plugreg_slot_prepare_library(struct plugreg_slot *slot,
                                                 struct plugreg_library *library, const char *name,
                                                 struct plugreg_plugin **plugin, char **why)
{
    return slot && library && plugin ? prepare(slot, name, library, plugin, why)
                                     : fail_null(why, __func__);
}

static enum plugreg_status commit_prepared(struct plugreg_slot *slot, struct plugreg_plugin *plugin,
                                           enum commit_condition condition, char **why)
{
    if (!plugin)
        return PLUGREG_OK;
    if (plugin->slot != slot) {
        plugreg_fail(why, PLUGREG_INVALID, "%s was prepared for another slot, %s", plugin->path,
                     plugin->slot->text);
        plugreg_slot_discard(plugin);
        return PLUGREG_INVALID;
    }
    bool quiet = plugin->config->spec.quiet;
    char *message = NULL;
    enum plugreg_status status = commit(plugin, NULL, condition, &message);
    return report(slot, quiet, status, message, why);
}

enum plugreg_status plugreg_slot_commit(struct plugreg_slot *slot, struct plugreg_plugin *plugin,
                                        char **why)
{
    return commit_prepared(slot, plugin, COMMIT_ALWAYS, why);
}

enum plugreg_status plugreg_slot_fill(struct plugreg_slot *slot, struct plugreg_plugin *plugin,
                                      char **why)
{
    return commit_prepared(slot, plugin, COMMIT_IF_EMPTY, why);
}

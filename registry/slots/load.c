/* The calls that load: each prepares a plugin, and most then commit it. */
#include "atomics/publish.h"
#include "registry/base/cancellation.h"
#include "registry/loading/library.h"
#include "registry/loading/parcel.h"
#include "registry/process/environment.h"
#include "registry/process/observer.h"
#include "registry/slots/plugin.h"

#include <stdlib.h>

enum plugreg_status slot_check_locked(const struct plugreg_slot *slot,
                                      const struct slot_config *config, char **why)
{
    if (!config || config != slot_config_locked(slot))
        return plugreg_fail(why, PLUGREG_INVALID, "the slot has been removed");
    if (slot->head.plugin && !config->spec.live)
        return plugreg_fail(why, PLUGREG_FIXED,
                            "the slot is fixed and serves %s; unload it first, or declare it live",
                            slot->head.plugin->texts->path);
    return PLUGREG_OK;
}

/* True if there is work, and *status is PLUGREG_OK. Call load_end either way. */
static bool load_begin(struct load *load, enum plugreg_status *status, char **why)
{
    struct plugreg_slot *slot = load->slot;
    struct plugreg *registry = slot->owner.registry;
    cancellation_defer();
    load->outer = params_load_begin(registry);
    environment_note(); /* for the fini hook, and for the builds that a watch loads */
    writer_lock();
    load->config = slot_config_locked(slot);
    load->occupied = slot->head.plugin;
    load->holds.count = 0;
    if (load->config)
        load->config->references++;
    bool is_wanted =
        !load->condition.holds_locked || load->condition.holds_locked(load->condition.user);
    *status = is_wanted ? slot_check_locked(slot, load->config, why) : PLUGREG_OK;
    if (is_wanted && !*status &&
        !hosts_hold_unlocking(&load->holds, load->config->hosts, load->config->tenure_hosts))
        *status = plugreg_fail(why, PLUGREG_INVALID, "the library of its hooks has been unloaded");
    if (is_wanted && !*status)
        *status = backlog_wait_for_room_locked(&registry->backlog, &slot->owner, why);
    writer_unlock();
    return is_wanted && !*status;
}

/* Returns whether a failure of the load belongs only in the debug log. */
static bool load_end(struct load *load)
{
    writer_lock();
    bool quiet = load->is_watch ? load->config != slot_config_locked(load->slot)
                                : load->config && load->config->spec.quiet;
    config_release_locked(load->config);
    hosts_release_unlocking(&load->holds);
    writer_unlock();
    params_load_end(load->outer);
    cancellation_allow();
    return quiet;
}

enum plugreg_status slot_report(const struct plugreg_slot *slot, bool quiet,
                                enum plugreg_status status, char *message, char **why)
{
    if (status) {
        const char *text = message_or_text(message, status);
        plugreg_log(slot->owner.registry, quiet ? PLUGREG_LOG_DEBUG : PLUGREG_LOG_ERROR,
                    slot->name.text, "%s", text);
        if (quiet)
            observer_note(slot->owner.registry, true, slot->name.text, "%s", text);
        plugreg_fail(why, status, "%s: %s", slot->name.text, text);
    }
    free(message);
    return status;
}

/* An optional slot that found nothing need not look again at each first use. */
static void settle(const struct load *load)
{
    struct plugreg_slot *slot = load->slot;
    writer_lock();
    PUBLISH(slot->settled, load->config == slot_config_locked(slot) && !slot->head.plugin);
    writer_unlock();
}

enum plugreg_status slot_load(struct load *load, const char *name, char **why)
{
    struct plugreg_plugin *plugin = NULL;
    char *message = NULL;
    enum plugreg_status status;
    if (load_begin(load, &status, &message)) {
        bool found_none = false;
        status = slot_choose(load, name, !load->occupied && !load->is_watch, &plugin, &found_none,
                             &message);
        if (plugin && status) /* a fallback, which must not displace another thread's plugin */
            slot_commit(plugin, (struct condition){slot_is_empty_locked, load->slot}, false, NULL);
        else if (plugin)
            status = slot_commit(plugin, load->condition, false, &message);
        else if (!status && found_none)
            settle(load);
    }
    return slot_report(load->slot, load_end(load) || status == load->logged, status, message, why);
}

enum plugreg_status slot_prepare(struct load *load, const char *name,
                                 struct plugreg_plugin **plugin, char **why)
{
    char *message = NULL;
    enum plugreg_status status;
    bool found_none;
    if (load_begin(load, &status, &message))
        status = slot_choose(load, name, false, plugin, &found_none, &message);
    if (*plugin)
        status = slot_plan_commit(plugin, &message);
    return slot_report(load->slot, load_end(load) || status == load->logged, status, message, why);
}

static enum plugreg_status check_arguments(const struct plugreg_slot *slot, const char *name,
                                           const char *function, char **why)
{
    if (!slot)
        return fail_null(why, function);
    if (name && !*name)
        return plugreg_fail(why, PLUGREG_INVALID, "%s: the plugin's name is empty",
                            slot->name.text);
    return PLUGREG_OK;
}

enum plugreg_status plugreg_slot_load(struct plugreg_slot *slot, const char *name, char **why)
{
    enum plugreg_status status = check_arguments(slot, name, __func__, why);
    return status ? status : slot_load(&(struct load){.slot = slot}, name, why);
}

static bool has_been_chosen(const struct plugreg_slot *slot)
{
    return FOLLOW(slot->head.plugin) || FOLLOW(slot->settled);
}

PLUGREG_COLD_ static enum plugreg_status make_first_use(struct plugreg_slot *slot, char **why)
{
    struct visit visit;
    char *message = NULL;
    enum plugreg_status status =
        gate_enter(&visit, slot, PLUGREG_GATE_OPENS, "the slot's first load", &message);
    if (status)
        return slot_report(slot, true, status, message, why);
    if (!has_been_chosen(slot))
        status = slot_load(&(struct load){.slot = slot, .condition = {slot_is_empty_locked, slot}},
                           NULL, why);
    gate_leave(&visit);
    return status;
}

enum plugreg_status plugreg_slot_ensure(struct plugreg_slot *slot, char **why)
{
    if (!slot)
        return fail_null(why, __func__);
    return has_been_chosen(slot) ? PLUGREG_OK : make_first_use(slot, why);
}

enum plugreg_status plugreg_slot_prepare(struct plugreg_slot *slot, const char *name,
                                         struct plugreg_plugin **plugin, char **why)
{
    if (!plugin)
        return fail_null(why, __func__);
    *plugin = NULL;
    enum plugreg_status status = check_arguments(slot, name, __func__, why);
    return status ? status : slot_prepare(&(struct load){.slot = slot}, name, plugin, why);
}

enum plugreg_status plugreg_slot_pack(struct plugreg_slot *slot, const char *name, int *parcel,
                                      char **why)
{
    struct plugreg_plugin *none = NULL;
    *parcel = -1;
    enum plugreg_status status = check_arguments(slot, name, __func__, why);
    if (!status)
        status = slot_prepare(&(struct load){.slot = slot, .parcel = parcel}, name, &none, why);
    return status || *parcel >= 0 ? status : parcel_of_name("", parcel, why);
}

/* The plugin gets no name, so no watch looks for a file that only one rank could see. */
static enum plugreg_status prepare_parcel(const struct load *load, int parcel,
                                          const struct parcel_label *label,
                                          struct plugreg_plugin **plugin, char **why)
{
    struct copy_owner owner = {load->slot->owner.registry->serial, load->config->serial};
    struct plugreg_library *library;
    enum plugreg_status status =
        library_open_parcel(owner, parcel, label, load->config->spec.library_flags, &library, why);
    return status ? status : plugin_prepare(load, library, NULL, NULL, plugin, why);
}

enum plugreg_status plugreg_slot_prepare_parcel(struct plugreg_slot *slot, int parcel,
                                                struct plugreg_plugin **plugin, char **why)
{
    struct parcel_label label;
    *plugin = NULL;
    enum plugreg_status status = parcel_take_label(parcel, &label, why);
    if (status || !*label.source)
        return status;
    if (!*label.path)
        return plugreg_slot_prepare(slot, label.source, plugin, why);
    struct load load = {.slot = slot};
    char *message = NULL;
    if (load_begin(&load, &status, &message))
        status = prepare_parcel(&load, parcel, &label, plugin, &message);
    if (*plugin)
        status = slot_plan_commit(plugin, &message);
    return slot_report(slot, load_end(&load), status, message, why);
}

static enum plugreg_status prepare_library(const struct load *load, struct plugreg_library *library,
                                           const char *name, struct plugreg_plugin **plugin,
                                           char **why)
{
    struct copy_owner owner = {load->slot->owner.registry->serial, load->config->serial};
    writer_lock();
    bool is_ours = library_adopt_locked(library, owner);
    writer_unlock();
    if (!is_ours)
        return plugreg_fail(why, PLUGREG_IN_USE,
                            "another registry runs this private copy of %s; load the file instead",
                            plugreg_library_describe(library).path);
    plugreg_library_retain(library);
    return plugin_prepare(load, library, name, NULL, plugin, why);
}

enum plugreg_status plugreg_slot_prepare_library(struct plugreg_slot *slot,
                                                 struct plugreg_library *library, const char *name,
                                                 struct plugreg_plugin **plugin, char **why)
{
    if (plugin)
        *plugin = NULL;
    if (!slot || !library || !plugin)
        return fail_null(why, __func__);
    struct load load = {.slot = slot};
    char *message = NULL;
    enum plugreg_status status;
    if (load_begin(&load, &status, &message))
        status = prepare_library(&load, library, name, plugin, &message);
    if (*plugin)
        status = slot_plan_commit(plugin, &message);
    return slot_report(slot, load_end(&load), status, message, why);
}

enum plugreg_status plugreg_slot_open(struct plugreg_slot *slot, const char *name,
                                      struct plugreg_library **library, char **why)
{
    struct load load = {.slot = slot};
    enum plugreg_status status;
    if (load_begin(&load, &status, why))
        status = plugin_open(slot->owner.registry, load.config, name, library, why);
    load_end(&load);
    return status;
}

enum plugreg_status plugreg_slot_offer(struct plugreg_slot *slot, struct plugreg_library *library,
                                       const char *name, bool (*wanted_locked)(const void *user),
                                       const void *user, char **why)
{
    struct load load = {.slot = slot, .condition = {wanted_locked, user}};
    struct plugreg_plugin *plugin = NULL;
    enum plugreg_status status;
    if (load_begin(&load, &status, why))
        status = library
                     ? prepare_library(&load, library, name, &plugin, why)
                     : plugin_prepare(&load, NULL, NULL, load.config->spec.builtins, &plugin, why);
    if (plugin)
        status = slot_commit(plugin, load.condition, true, why);
    load_end(&load);
    return status;
}

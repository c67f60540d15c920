/* Emptying a slot: when told to, or when its plugin's last user goes. */
#include "atomics/publish.h"
#include "atomics/sections.h"
#include "registry/process/process.h"
#include "registry/slots/tenures.h"

#include <stdlib.h>

void plugreg_slot_unload(struct plugreg_slot *slot)
{
    if (!slot)
        return;
    writer_lock();
    slot_empty_locked(slot);
    tenures_tell_unlocking(slot, 0, NULL);
    writer_unlock();
    process_renew_exit_hook();
}

/*
 * Calls the published and retired hooks that are due, for a thread that is about to close `plugin`.
 * It pins the plugin meanwhile, so that no other thread closes it first. If another thread is in
 * one of those hooks, that one calls the rest, and the close waits for it as for any pin.
 */
static void tell_before_close_unlocking(struct plugreg_plugin *plugin)
{
    if (!plugin->slot->tenures || tenures_other_tells_locked(plugin->slot) ||
        plugin->instance.state == INSTANCE_CLOSING)
        return;
    size_t holds = 0;
    holds_take_locked(&holds, &plugin->head.pins);
    tenures_tell_unlocking(plugin->slot, PLUGREG_GATE_GIVES_UP, NULL);
    holds_drop_locked(&holds, &plugin->head.pins);
}

static enum plugreg_status close_unlocking(struct plugreg_plugin *plugin, unsigned timeout_ms,
                                           char **why)
{
    if (sections_inside())
        return plugreg_fail(why, PLUGREG_WOULD_DEADLOCK,
                            "%s: a close inside a read section would wait for itself",
                            plugin->slot->name.text);
    if (plugin->slot->tenures && tenures_caller_tells_locked(plugin->slot))
        return plugreg_fail(why, PLUGREG_WOULD_DEADLOCK,
                            "%s: a close inside the slot's published or retired hook would wait "
                            "for itself",
                            plugin->slot->name.text);
    return instance_close_unlocking(&plugin->instance, timeout_ms, why);
}

enum plugreg_status plugreg_slot_close(struct plugreg_slot *slot, unsigned timeout_ms, char **why)
{
    if (!slot)
        return fail_null(why, __func__);
    writer_lock();
    slot_empty_locked(slot);
    /* An unload, or a close that failed, may have emptied it before. */
    struct plugreg_plugin *plugin = NULL;
    const struct instance *instance;
    OWNER_EACH (instance, &slot->owner)
        plugin = plugin_of(instance)->served_last ? plugin_of(instance) : plugin;
    if (plugin)
        tell_before_close_unlocking(plugin);
    enum plugreg_status status = plugin ? close_unlocking(plugin, timeout_ms, why) : PLUGREG_OK;
    writer_unlock();
    if (status)
        process_renew_exit_hook();
    return status;
}

struct plugreg_plugin *plugreg_slot_hold(struct plugreg_slot *slot)
{
    if (!slot)
        return NULL;
    struct plugreg_guard guard = plugreg_read_begin();
    struct plugreg_plugin *plugin = plugreg_slot_plugin(slot, guard);
    bool done = !plugin || holds_change(&plugin->holds, 1);
    plugreg_read_end(guard);
    if (done)
        return plugin;

    writer_lock();
    plugin = slot->head.plugin;
    if (plugin)
        holds_take_locked(&plugin->holds, &plugin->head.pins);
    writer_unlock();
    return plugin;
}

static enum plugreg_status release_unlocking(struct plugreg_plugin *plugin, char **why)
{
    if (!instance_exists_locked(&plugin->instance) || !FOLLOW(plugin->holds))
        return plugreg_fail(why, PLUGREG_INVALID, "the plugin has no hold to release");
    if (!holds_drop_locked(&plugin->holds, &plugin->head.pins))
        return PLUGREG_OK;
    if (plugin->slot->head.plugin == plugin && !plugreg_slot_outlasts_holds_locked(plugin->slot)) {
        plugreg_slot_vacate_locked(plugin->slot);
        tell_before_close_unlocking(plugin);
    }
    /* One that is prepared or loaded again has a new user, and rightly stays. */
    char *message = NULL;
    enum plugreg_status status =
        plugin->instance.uses ? PLUGREG_OK : close_unlocking(plugin, PLUGREG_WAIT_MS, &message);
    if (status && status != PLUGREG_IN_USE)
        plugreg_fail(why, status, "%s", message_or_text(message, status));
    free(message);
    return status == PLUGREG_IN_USE ? PLUGREG_OK : status;
}

enum plugreg_status plugreg_slot_release(struct plugreg_plugin *plugin, char **why)
{
    if (!plugin || holds_change(&plugin->holds, -1))
        return PLUGREG_OK;
    writer_lock();
    enum plugreg_status status = release_unlocking(plugin, why);
    writer_unlock();
    if (status)
        process_renew_exit_hook();
    return status;
}

void plugreg_slot_release_retired_locked(struct plugreg_plugin *plugin)
{
    holds_drop_locked(&plugin->holds, &plugin->head.pins);
}

struct slot_choice {
    bool (*includes_locked)(const struct plugreg_slot *slot, const void *user);
    const void *user;
};

static bool is_unused_in_locked(const struct instance *instance, const void *user)
{
    const struct slot_choice *choice = user;
    return is_plugin(instance) && instance->state >= INSTANCE_RETIRED &&
           !FOLLOW(plugin_of(instance)->holds) &&
           choice->includes_locked(plugin_of(instance)->slot, choice->user);
}

enum plugreg_status plugreg_slots_finish(struct plugreg *registry,
                                         bool (*includes_locked)(const struct plugreg_slot *slot,
                                                                 const void *user),
                                         const void *user, unsigned gate_rules, char **why)
{
    struct closing closing = {.registry = registry,
                              .includes_locked = is_unused_in_locked,
                              .user = &(struct slot_choice){includes_locked, user},
                              .gate_rules = gate_rules,
                              .deadline = clock_after_ms(sections_inside() ? 0 : PLUGREG_WAIT_MS)};
    writer_lock();
    enum plugreg_status status = instances_close_unlocking(&closing, why);
    writer_unlock();
    return status == PLUGREG_TIMEOUT && sections_inside() ? PLUGREG_WOULD_DEADLOCK : status;
}

bool plugreg_slot_outlasts_holds_locked(const struct plugreg_slot *slot)
{
    const struct slot_config *config = slot_config_locked(slot);
    return config && slot->head.plugin && slot->head.plugin->outlasts_holds &&
           !config->extras->has_failed_locked(config->spec.user);
}

static bool is_part_of_a_swap(const struct plugreg_plugin *plugin)
{
    if (plugin == plugin->slot->head.plugin)
        return plugreg_slot_outlasts_holds_locked(plugin->slot);
    return plugin->instance.state < INSTANCE_RETIRED || !plugin->instance.was_published;
}

bool plugreg_slot_is_initialised_locked(const struct plugreg_slot *slot)
{
    const struct slot_config *config = slot_config_locked(slot);
    const struct instance *instance;
    OWNER_EACH (instance, &slot->owner)
        if (instance->key &&
            !(config && config->spec.live && is_part_of_a_swap(plugin_of(instance))))
            return true;
    return false;
}

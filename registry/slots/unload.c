/* Emptying a slot: when told to, or when its plugin's last user goes. */
#include "atomics/sections.h"
#include "registry/process/process.h"
#include "registry/slots/plugin.h"

void plugreg_slot_unload(struct plugreg_slot *slot)
{
    if (!slot)
        return;
    writer_lock();
    slot_publish_locked(slot, NULL);
    writer_unlock();
    process_renew_exit_hook();
}

static enum plugreg_status close_locked(struct plugreg_plugin *plugin, unsigned timeout_ms,
                                        char **why)
{
    const struct plugreg_slot *slot = plugin->slot;
    if (sections_inside())
        return plugreg_fail(why, PLUGREG_WOULD_DEADLOCK,
                            "%s: a close inside a read section would wait for itself", slot->text);
    if (reclaimer_close_locked(&plugin->retired, clock_after_ms(timeout_ms)))
        return PLUGREG_OK;
    unsigned long pins;
    enum plugreg_status status = backlog_fail_timeout_locked(timeout_ms, why);
    plugreg_why_append(why, "; %s: %s: %s", slot->text, plugin->path,
                       reclaimer_reason_locked(&plugin->retired, &pins));
    return status;
}

enum plugreg_status plugreg_slot_close(struct plugreg_slot *slot, unsigned timeout_ms, char **why)
{
    if (!slot)
        return fail_null(why, __func__);
    writer_lock();
    struct plugreg_plugin *plugin = slot->head.plugin;
    slot_publish_locked(slot, NULL);
    /* One that is also prepared lives on, for whoever prepared it. */
    enum plugreg_status status =
        plugin && !plugin->uses ? close_locked(plugin, timeout_ms, why) : PLUGREG_OK;
    writer_unlock();
    if (status)
        process_renew_exit_hook();
    return status;
}

/* Changes the count unless it is `floor` or less. The last release acquires what the others did. */
static bool count_hold(struct plugreg_plugin *plugin, size_t floor, size_t change)
{
    size_t holds = __atomic_load_n(&plugin->holds, __ATOMIC_RELAXED);
    while (holds > floor)
        if (__atomic_compare_exchange_n(&plugin->holds, &holds, holds + change, true,
                                        __ATOMIC_RELEASE, __ATOMIC_RELAXED))
            return true;
    return false;
}

struct plugreg_plugin *plugreg_slot_hold(struct plugreg_slot *slot)
{
    if (!slot)
        return NULL;
    struct plugreg_guard guard = plugreg_read_begin();
    struct plugreg_plugin *plugin = plugreg_slot_plugin(slot, guard);
    bool done = !plugin || count_hold(plugin, 0, 1);
    plugreg_read_end(guard);
    if (done)
        return plugin;
    writer_lock();
    plugin = slot->head.plugin;
    if (plugin && !__atomic_fetch_add(&plugin->holds, 1, __ATOMIC_RELAXED))
        __atomic_add_fetch(&plugin->head.pins.shared.pins, 1, __ATOMIC_RELAXED);
    writer_unlock();
    return plugin;
}

enum plugreg_status plugreg_slot_release(struct plugreg_plugin *plugin, char **why)
{
    if (!plugin || count_hold(plugin, 1, SIZE_MAX))
        return PLUGREG_OK;
    enum plugreg_status status = PLUGREG_OK;
    writer_lock();
    if (!__atomic_sub_fetch(&plugin->holds, 1, __ATOMIC_ACQ_REL)) {
        __atomic_add_fetch(&plugin->head.pins.shared.unpins, 1, __ATOMIC_RELEASE);
        if (plugin->slot->head.plugin == plugin)
            slot_publish_locked(plugin->slot, NULL);
        /* Otherwise it is prepared again, or another thread is waiting to close it. */
        if (plugin->retired.state == RETIRED_WAITING)
            status = close_locked(plugin, PLUGREG_WAIT_MS, why);
    }
    writer_unlock();
    if (status)
        process_renew_exit_hook();
    return status;
}

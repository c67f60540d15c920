/* Emptying a slot. */
#include "atomics/process.h"
#include "atomics/sections.h"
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

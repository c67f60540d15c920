/* Keeps each slot's list of tenures, and calls the hooks for it in order. */
#include "registry/slots/tenures.h"

#include "registry/process/process.h"

#include <stdlib.h>

/* Under the writer lock. It stays on the slot's list until its last hook has returned. */
struct tenure {
    struct tenure *next;
    struct plugreg_plugin *plugin;
    size_t holds;     /* 1 once it has ended: a pin that delays the plugin's fini */
    bool was_swapped; /* `next` began as it ended */
    /* Each is set before the call, so that a forked child does not repeat another thread's. */
    bool told_published, told_retired;
};

static bool has_hooks(const struct plugreg_plugin *plugin)
{
    return plugin_config(plugin)->spec.published || plugin_config(plugin)->spec.retired;
}

bool tenure_reserve_locked(struct plugreg_plugin *plugin)
{
    if (has_hooks(plugin) && !plugin->spare_tenure)
        return (plugin->spare_tenure = malloc(sizeof *plugin->spare_tenure));
    return true;
}

void tenures_note_locked(struct plugreg_slot *slot, struct plugreg_plugin *next)
{
    if (next == slot->head.plugin)
        return;
    struct tenure **end = &slot->tenures, *last = NULL;
    for (; *end; end = &last->next)
        last = *end;
    if (last && !last->holds) {
        holds_take_locked(&last->holds, &last->plugin->head.pins);
        last->was_swapped = next;
    }
    if (next && has_hooks(next)) {
        *end = next->spare_tenure;
        **end = (struct tenure){.plugin = next};
        next->spare_tenure = NULL;
    }
}

static bool is_due(const struct tenure *first)
{
    return first && (!first->told_published || first->holds);
}

/* No hook may start once a destroy has returned, even one that gave up. */
static bool may_call_locked(const struct plugreg_plugin *plugin, bool hosts_present)
{
    return hosts_present && !plugin->slot->owner.registry->gone;
}

static void tell_published_unlocking(struct tenure *tenure, bool hosts_present)
{
    const struct plugreg_slot_spec *spec = &plugin_config(tenure->plugin)->spec;
    tenure->told_published = true;
    if (!spec->published || !may_call_locked(tenure->plugin, hosts_present))
        return;
    writer_unlock();
    spec->published(spec->user, tenure->plugin);
    writer_lock();
}

static void tell_retired_unlocking(struct tenure *tenure, bool hosts_present)
{
    const struct plugreg_slot_spec *spec = &plugin_config(tenure->plugin)->spec;
    struct plugreg_plugin *successor = tenure->was_swapped ? tenure->next->plugin : NULL;
    tenure->told_retired = true;
    if (!spec->retired || !may_call_locked(tenure->plugin, hosts_present))
        return;
    writer_unlock();
    spec->retired(spec->user, tenure->plugin, successor);
    writer_lock();
}

/* The plugin keeps the memory, so that a rollback to it needs none. */
static void forget_first_locked(struct plugreg_slot *slot)
{
    struct tenure *first = slot->tenures;
    struct plugreg_plugin *plugin = first->plugin;
    slot->tenures = first->next;
    holds_drop_locked(&first->holds, &plugin->head.pins);
    free(plugin->spare_tenure);
    plugin->spare_tenure = first;
    reclaimer_wake_locked();
}

static void step_unlocking(struct plugreg_slot *slot, bool hosts_present)
{
    struct tenure *first = slot->tenures;
    if (!first->told_published)
        tell_published_unlocking(first, hosts_present);
    else if (first->was_swapped && !first->next->told_published)
        tell_published_unlocking(first->next, hosts_present);
    else if (!first->told_retired)
        tell_retired_unlocking(first, hosts_present);
    else
        forget_first_locked(slot);
}

/* A slot that was removed and made again has tenures of two configs, whose hosts may differ. */
static enum plugreg_status tell_for_config_unlocking(struct plugreg_slot *slot, unsigned gate_rules,
                                                     bool *is_done, char **why)
{
    struct slot_config *config = plugin_config(slot->tenures->plugin);
    struct holds holds;
    struct visit visit;
    bool is_left_out = false;
    config->references++;
    bool present = hosts_hold_unlocking(&holds, config->tenure_hosts, NULL);
    enum plugreg_status status =
        gate_enter_locked(&visit, &slot->tenures, gate_rules, "a published or retired hook", why);
    if (!status) {
        process_work_begin_locked();
        while (is_due(slot->tenures) && plugin_config(slot->tenures->plugin) == config) {
            is_left_out = !present;
            step_unlocking(slot, present);
        }
        *is_done = !is_due(slot->tenures);
        process_work_end_locked();
        gate_leave_locked(&visit);
    }
    hosts_release_unlocking(&holds);
    config_release_locked(config);
    if (is_left_out) {
        writer_unlock();
        plugreg_log(slot->owner.registry, PLUGREG_LOG_WARNING, slot->name.text,
                    "its published and retired hooks are not called, since their library has been "
                    "unloaded");
        writer_lock();
    }
    return status;
}

enum plugreg_status tenures_tell_unlocking(struct plugreg_slot *slot, unsigned gate_rules,
                                           char **why)
{
    if (!slot->tenures)
        return PLUGREG_OK;
    struct plugreg *registry = slot->owner.registry;
    enum plugreg_status status;
    registry_retain_locked(registry); /* a hook may destroy it */
    bool is_done = false;
    do
        status = tell_for_config_unlocking(slot, gate_rules, &is_done, why);
    while (!status && !is_done && slot->tenures);
    registry_release_locked(registry);
    return status;
}

bool tenures_other_tells_locked(const struct plugreg_slot *slot)
{
    return gate_has_other_locked(&slot->tenures);
}

bool tenures_caller_tells_locked(const struct plugreg_slot *slot)
{
    return gate_is_taken_locked(&slot->tenures) && !tenures_other_tells_locked(slot);
}

/* Making and removing slots. */
#include "registry/slots/slot.h"

#include "atomics/publish.h"
#include "registry/process/process.h"
#include "registry/slots/tenures.h"

#include <stdlib.h>

struct plugreg_plugin *plugreg_slot_pin_slow_(const struct plugreg_slot *slot)
{
    struct plugreg_guard guard = plugreg_read_begin();
    struct plugreg_plugin *plugin = plugreg_slot_pin_in_(slot, guard);
    plugreg_read_end(guard);
    return plugin;
}

const char *plugreg_slot_name(const struct plugreg_slot *slot)
{
    return slot->name.text;
}

/*
 * A removed slot is never freed before its registry, since a lookup's caller holds no guard. A new
 * slot of the same name reuses it, so memory grows only with the number of different names.
 */
static struct plugreg_slot *slot_obtain_locked(struct plugreg *registry, const char *name)
{
    size_t length = strlen(name);
    struct plugreg_slot *slot = slot_of(name_table_find(&registry->slots, name, length));
    if (slot)
        return slot;
    if (!name_table_reserve(&registry->slots, 1, grace_free_locked) ||
        !(slot = slot_allocate_locked(registry, name, length)))
        return NULL;
    slot->name.is_hidden = true;
    CDS_INIT_LIST_HEAD(&slot->owner.instances);
    *(registry->last_slot ? &registry->last_slot->next : &registry->first_slot) = slot;
    registry->last_slot = slot;
    name_table_add(&registry->slots, &slot->name);
    return slot;
}

static enum plugreg_status slot_add_locked(struct plugreg *registry, const char *name,
                                           struct slot_config *config, struct plugreg_slot **result,
                                           char **why)
{
    if (registry->destroying)
        return plugreg_fail(why, PLUGREG_INVALID, "%s: the registry is being destroyed", name);
    struct plugreg_slot *slot = slot_obtain_locked(registry, name);
    if (slot && slot->owner.spec)
        return plugreg_fail(why, PLUGREG_EXISTS, "%s: there is a slot of this name already", name);
    if (!slot || (config_follows(config) && !slot_follow_variable_locked(slot)))
        return fail_no_memory(why);
    static uint64_t serials;
    config->serial = ++serials;
    slot->owner.spec = config;
    PUBLISH(slot->name.is_hidden, false);
    *result = slot;
    return PLUGREG_OK;
}

enum plugreg_status plugreg_slot_create_extra(const void *caller, struct plugreg *registry,
                                              const struct plugreg_slot_spec *their_spec,
                                              const struct plugreg_slot_extras *extras,
                                              struct plugreg_slot **slot, char **why)
{
    if (slot)
        *slot = NULL;
    if (!registry || !their_spec || !slot)
        return fail_null(why, "plugreg_slot_create");
    struct plugreg_slot_spec spec;
    struct slot_config *config = NULL;
    enum plugreg_status status = plugreg_options_copy(&spec, sizeof spec, their_spec, why);
    if (!status)
        status = check_name("slot", spec.name, why);
    if (!status)
        status = grace_wait_for_room(why);
    if (!status)
        status = config_create(registry, caller, &spec, extras, &config, why);
    if (status)
        return status;
    writer_lock();
    status = slot_add_locked(registry, spec.name, config, slot, why);
    if (status)
        config_release_locked(config);
    writer_unlock();
    return status;
}

enum plugreg_status plugreg_slot_create_from(const void *caller, struct plugreg *registry,
                                             const struct plugreg_slot_spec *spec,
                                             struct plugreg_slot **slot, char **why)
{
    return plugreg_slot_create_extra(caller, registry, spec, NULL, slot, why);
}

static void remove_locked(struct plugreg_slot *slot)
{
    if (!slot->owner.spec)
        return;
    slot->watching = false;
    slot_empty_locked(slot);
    PUBLISH(slot->name.is_hidden, true);
    config_release_locked(slot->owner.spec);
    slot->owner.spec = NULL;
}

/* A load that has not reached its hooks will find the slot removed, so it is not waited for. */
static enum plugreg_status wait_for_hooks_locked(const struct plugreg_slot *slot, char **why)
{
    return gate_pass_locked(&slot->owner, PLUGREG_GATE_NESTS | PLUGREG_GATE_GIVES_UP,
                            "an init or adapt hook", why);
}

enum plugreg_status plugreg_slot_remove(struct plugreg_slot *slot)
{
    if (!slot)
        return PLUGREG_OK;
    char *message = NULL;
    writer_lock();
    remove_locked(slot);
    enum plugreg_status status = tenures_tell_unlocking(slot, PLUGREG_GATE_GIVES_UP, &message);
    if (!status)
        status = wait_for_hooks_locked(slot, &message);
    writer_unlock();
    process_renew_exit_hook();
    return slot_report(slot, false, status, message, NULL);
}

void slots_remove_all_locked(struct plugreg *registry)
{
    for (struct plugreg_slot *slot = registry->first_slot; slot; slot = slot->next)
        remove_locked(slot);
    name_table_clear(&registry->slots, grace_free_locked);
}

enum plugreg_status slots_finish_hooks_unlocking(const struct plugreg *registry, char **why)
{
    enum plugreg_status status = PLUGREG_OK;
    /* A hook that is stuck must not keep the other slots' plugins from their finis. */
    for (struct plugreg_slot *slot = registry->first_slot; slot; slot = slot->next) {
        enum plugreg_status told =
            tenures_tell_unlocking(slot, PLUGREG_GATE_GIVES_UP, status ? NULL : why);
        status = status ? status : told;
    }
    for (const struct plugreg_slot *slot = registry->first_slot; slot && !status; slot = slot->next)
        status = wait_for_hooks_locked(slot, why);
    return status;
}

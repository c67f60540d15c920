/* Making, finding and removing slots. */
#include "registry/slots/slot.h"

#include "registry/process/process.h"
#include "registry/slots/plugin.h"
#include "registry/watch/watch.h"

#include <stdlib.h>

static struct plugreg_slot *slot_of(struct name *name)
{
    return name ? caa_container_of(name, struct plugreg_slot, name) : NULL;
}

struct plugreg_slot *plugreg_slot_find_n(const struct plugreg *registry, const char *name,
                                         size_t length)
{
    return registry ? slot_of(name_table_look_up(&registry->slots, name, length)) : NULL;
}

const char *plugreg_slot_name(const struct plugreg_slot *slot)
{
    return slot->text;
}

/*
 * A removed slot is never freed before its registry, since a lookup's caller holds no guard. Its
 * name gets it back, so memory grows with the names used and not with how often they are.
 */
static struct plugreg_slot *slot_obtain_locked(struct plugreg *registry, const char *name)
{
    size_t length = strlen(name);
    struct plugreg_slot *slot = slot_of(name_table_find(&registry->all_slots, name, length));
    if (slot)
        return slot;
    void *memory;
    if (!name_table_reserve_locked(&registry->all_slots, 1) ||
        posix_memalign(&memory, _Alignof(struct plugreg_slot), sizeof *slot + length + 1))
        return NULL;
    slot = memset(memory, 0, sizeof *slot);
    slot->registry = registry;
    slot->name = name_make(memcpy(slot->text, name, length + 1), length);
    CDS_INIT_LIST_HEAD(&slot->plugins);
    cds_list_add_tail(&slot->link, &registry->slot_list);
    name_table_add_locked(&registry->all_slots, &slot->name);
    return slot;
}

static enum plugreg_status slot_add_locked(struct plugreg *registry, const char *name,
                                           struct slot_config *config, struct plugreg_slot **result,
                                           char **why)
{
    if (registry->destroying)
        return plugreg_fail(why, PLUGREG_INVALID, "%s: the registry is being destroyed", name);
    struct plugreg_slot *slot = slot_obtain_locked(registry, name);
    if (slot && slot->config)
        return plugreg_fail(why, PLUGREG_EXISTS, "%s: there is a slot of this name already", name);
    if (!slot || !name_table_reserve_locked(&registry->slots, 1))
        return fail_no_memory(why);
    slot->config = config;
    name_table_add_locked(&registry->slots, &slot->name);
    *result = slot;
    return PLUGREG_OK;
}

enum plugreg_status plugreg_slot_create_from(const void *caller, struct plugreg *registry,
                                             const struct plugreg_slot_spec *their_spec,
                                             struct plugreg_slot **slot, char **why)
{
    if (!registry || !their_spec || !slot)
        return fail_null(why, "plugreg_slot_create");
    *slot = NULL;
    struct plugreg_slot_spec spec;
    struct slot_config *config = NULL;
    enum plugreg_status status = plugreg_options_copy(&spec, sizeof spec, their_spec, why);
    if (!status)
        status = check_name("slot", spec.name, why);
    if (!status)
        status = backlog_wait_for_memory(why);
    if (!status)
        status = config_create(caller, &spec, &config, why);
    if (status)
        return status;
    writer_lock();
    status = slot_add_locked(registry, spec.name, config, slot, why);
    if (status)
        config_release_locked(config);
    writer_unlock();
    return status;
}

static void slot_remove_locked(struct plugreg_slot *slot)
{
    if (!slot->config)
        return;
    slot->watching = false;
    slot_publish_locked(slot, NULL);
    name_table_remove_locked(&slot->registry->slots, &slot->name);
    config_release_locked(slot->config);
    slot->config = NULL;
}

void plugreg_slot_remove(struct plugreg_slot *slot)
{
    if (!slot)
        return;
    writer_lock();
    slot_remove_locked(slot);
    /* The caller cannot know of a reload, whose hooks use what it may be about to free. */
    watch_wait_for_call_locked(slot, clock_after_ms(PLUGREG_WAIT_MS));
    writer_unlock();
    process_renew_exit_hook();
}

/* Newest first, so that a plugin is finalised before those that it may have been built on. */
void slots_remove_all_locked(struct plugreg *registry)
{
    struct plugreg_slot *slot;
    FOR_EACH_ALIGNED (slot, &registry->slot_list, prev)
        slot_remove_locked(slot);
    name_table_clear_locked(&registry->slots);
    name_table_clear_locked(&registry->all_slots);
}

void slots_free_all_locked(struct plugreg *registry)
{
    struct plugreg_slot *slot;
    FOR_EACH_ALIGNED (slot, &registry->slot_list, next)
        free(slot);
}

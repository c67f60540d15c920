/* Writes that race with each other, so that only their statuses can be foretold. */
#include "tests/torture/slots.h"

#define SPARE_NAMES 512

static struct place *any_place(void)
{
    return &places[random_below(MODELLED)];
}

static const char *any_plugin(void)
{
    static const char *const names[] = {
        PLUGIN("torture-1"),     PLUGIN("torture-2"), PLUGIN("torture-kept"),
        PLUGIN("torture-tuned"), "builtin",
    };
    return ANY_OF(names);
}

static uint64_t refusals(const struct place *place)
{
    return (place == &places[HOOKLESS] ? 0 : MAY(INIT_FAILED)) |
           (place == &places[FIXED] ? MAY(FIXED) : 0) |
           (place == &places[RECREATED] ? MAY(INVALID) : 0);
}

static bool load(void)
{
    const struct place *place = any_place();
    return ATTEMPT(plugreg_slot_load(place->slot, any_plugin(), &reason), refusals(place));
}

static bool ensure(void)
{
    const struct place *place = any_place();
    return ATTEMPT(plugreg_slot_ensure(place->slot, &reason), refusals(place));
}

static struct plugreg_plugin *prepare(const struct place *place)
{
    struct plugreg_plugin *plugin;
    if (!ATTEMPT(plugreg_slot_prepare(place->slot, any_plugin(), &plugin, &reason),
                 refusals(place)))
        return NULL;
    dawdle();
    plugin_use(plugin);
    return plugin;
}

static bool commit(const struct place *place, struct plugreg_plugin *plugin)
{
    return plugin && attempt(plugreg_slot_commit(place->slot, plugin, &reason),
                             refusals(place) & ~MAY(INIT_FAILED), __FILE__, __LINE__);
}

static bool prepare_and_commit(void)
{
    const struct place *place = any_place();
    return commit(place, prepare(place));
}

static bool prepare_and_discard(void)
{
    struct plugreg_plugin *plugin = prepare(any_place());
    bool pinned = plugin && ONE_IN(2);
    if (pinned)
        plugreg_plugin_pin(plugin);
    plugreg_slot_discard(plugin);
    if (pinned) {
        dawdle();
        plugin_use(plugin);
        plugreg_plugin_unpin(plugin);
    }
    return plugin;
}

/* From its own slot too, which revives a plugin that was retired meanwhile. */
static bool borrow(void)
{
    const struct place *place = any_place();
    struct plugreg_plugin *lender = plugreg_slot_pin(any_place()->slot), *plugin = NULL;
    struct plugreg_library *library = lender ? plugreg_plugin_library(lender) : NULL;
    if (library)
        plugreg_library_retain(library);
    plugreg_plugin_unpin(lender);
    if (library)
        ATTEMPT(plugreg_slot_prepare_library(place->slot, library, NULL, &plugin, &reason),
                refusals(place));
    plugreg_library_close(library);
    return commit(place, plugin);
}

static bool unload(void)
{
    plugreg_slot_unload(places[ONE_IN(2) ? FIXED : random_below(MODELLED)].slot);
    return true;
}

static bool close_slot(void)
{
    return ATTEMPT(plugreg_slot_close(any_place()->slot, any_timeout_ms(), &reason),
                   MAY_WAIT_FOR_ITSELF | MAY(IN_USE));
}

static bool hold_and_release(void)
{
    struct plugreg_slot *slot = any_place()->slot;
    struct plugreg_plugin *held[] = {plugreg_slot_hold(slot), plugreg_slot_hold(slot)};
    for (size_t i = 0; i < COUNT(held); i++) {
        dawdle();
        if (held[i])
            plugin_use(held[i]);
        ATTEMPT(plugreg_slot_release(held[i], &reason), MAY_WAIT_FOR_ITSELF);
    }
    return held[0];
}

static bool remove_and_recreate(void)
{
    struct place *place = &places[RECREATED];
    struct plugreg_slot *slot;
    bool is_removed = place_remove();
    dawdle();
    if (!ATTEMPT(place_create(place, &slot), MAY(EXISTS)))
        return false;
    REQUIRE(slot == place->slot, "a slot has moved");
    return is_removed;
}

/* Grows and churns the table of names under the lookups. */
static bool create_or_remove_spare(void)
{
    char name[32];
    snprintf(name, sizeof name, "spare-%" PRIu64, random_below(SPARE_NAMES));
    struct plugreg_slot *slot = plugreg_slot_find(registry, name);
    if (slot) {
        REQUIRE(!strcmp(plugreg_slot_name(slot), name), "%s found another slot", name);
        return term_end(NULL, plugreg_slot_remove(slot), 0);
    }
    struct plugreg_slot_spec spec = {.size = sizeof spec,
                                     .name = name,
                                     .symbols = table_symbols,
                                     .table_size = sizeof(struct table)};
    return ATTEMPT(plugreg_slot_create(registry, &spec, &slot, &reason), MAY(EXISTS));
}

static struct operation operations[] = {
    OPERATION(load, WRITE, 12),
    OPERATION(ensure, WRITE, 4),
    OPERATION(prepare_and_commit, WRITE, 4),
    OPERATION(prepare_and_discard, WRITE, 2),
    OPERATION(borrow, WRITE, 4),
    OPERATION(unload, WRITE, 3),
    OPERATION(close_slot, WRITE, 1),
    OPERATION(hold_and_release, WRITE, 2),
    OPERATION(remove_and_recreate, WRITE, 2),
    OPERATION(create_or_remove_spare, WRITE, 6),
    OPERATIONS_END,
};
const struct subject slot_writes = {operations, NULL, NULL};

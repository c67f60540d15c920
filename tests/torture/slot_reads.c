/* Each read uses what it holds, lets the writers get ahead, and uses it again. */
#include "tests/torture/slots.h"

static struct operation occurrences[] = {OCCURRENCE("section_outlives_swap"),
                                         OCCURRENCE("pin_outlives_swap"), OPERATIONS_END};
static struct operation *const section_outlives_swap = &occurrences[0];
static struct operation *const pin_outlives_swap = &occurrences[1];

static void hold(const struct place *place, const struct plugreg_plugin *plugin,
                 struct operation *outlives)
{
    uint64_t version = plugin_use(plugin);
    dawdle();
    REQUIRE(plugin_use(plugin) == version, "a plugin of %s was closed while held", place->name);
    struct plugreg_guard guard = plugreg_read_begin();
    if (plugreg_slot_plugin(place->slot, guard) != plugin)
        operation_count(outlives, true);
    plugreg_read_end(guard);
}

static bool use_slot(struct plugreg_guard guard)
{
    const struct place *place = &ANY_OF(places);
    const struct plugreg_plugin *plugin = plugreg_slot_plugin(place->slot, guard);
    if (plugin)
        hold(place, plugin, section_outlives_swap);
    return plugin;
}

static bool call_through_table(void)
{
    const struct place *place = &ANY_OF(places);
    struct plugreg_guard guard = plugreg_read_begin();
    const struct table *table = plugreg_slot_table(place->slot, guard);
    if (table) {
        int id = table->id();
        dawdle();
        REQUIRE(id && table->id() == id, "a table of %s was closed in a section", place->name);
        REQUIRE(place == &places[HOOKLESS] || PEEK(table->image->users) > 0,
                "a table of %s is used after its fini", place->name);
    }
    plugreg_read_end(guard);
    return table;
}

static bool call_through_plugin(void)
{
    struct plugreg_guard guard = plugreg_read_begin();
    bool used = use_slot(guard);
    plugreg_read_end(guard);
    return used;
}

static bool refresh_section(void)
{
    bool used = false;
    struct plugreg_guard guard = plugreg_read_begin();
    for (int i = 0; i < 4; i++, plugreg_read_refresh(guard))
        used |= use_slot(guard);
    plugreg_read_end(guard);
    return used;
}

/* Neither a refresh of one section nor its end may let go of what the other gave. */
static bool overlap_sections(void)
{
    const struct place *place = &ANY_OF(places);
    struct plugreg_guard first = plugreg_read_begin(), second = plugreg_read_begin();
    const struct plugreg_plugin *plugin = plugreg_slot_plugin(place->slot, second);
    dawdle();
    plugreg_read_refresh(first);
    plugreg_read_end(first);
    if (plugin)
        hold(place, plugin, section_outlives_swap);
    plugreg_read_end(second);
    return plugin;
}

static bool pin(void)
{
    const struct place *place = &ANY_OF(places);
    struct plugreg_plugin *plugin = plugreg_slot_pin(place->slot);
    if (plugin)
        hold(place, plugin, pin_outlives_swap);
    plugreg_plugin_unpin(plugin);
    return plugin;
}

static void unpin(const void *plugin)
{
    plugreg_plugin_unpin((struct plugreg_plugin *)plugin);
}

static bool pin_from_pin(void)
{
    struct plugreg_plugin *plugin = plugreg_slot_pin(ANY_OF(places).slot);
    bool has_life = plugin && plugreg_plugin_context(plugin);
    if (has_life) {
        dawdle();
        plugreg_plugin_pin(plugin);
        hand_over((struct held){plugin, plugreg_plugin_context(plugin), unpin, 0});
    }
    plugreg_plugin_unpin(plugin);
    return has_life;
}

static bool find_slot(void)
{
    const struct place *place = &ANY_OF(places);
    const struct plugreg_slot *slot = plugreg_slot_find(registry, place->name);
    REQUIRE(slot == place->slot || (!slot && place == &places[RECREATED]), "%s was not found",
            place->name);
    REQUIRE(!plugreg_slot_find(registry, "absent"), "a slot was found that was never made");
    return slot;
}

static void start(void)
{
    schedule_add(occurrences);
}

static struct operation operations[] = {
    OPERATION(call_through_table, READ, 4),
    OPERATION(call_through_plugin, READ, 4),
    OPERATION(refresh_section, READ, 1),
    OPERATION(overlap_sections, READ, 1),
    OPERATION(pin, READ, 6),
    OPERATION(pin_from_pin, READ, 2),
    OPERATION(find_slot, READ, 2),
    OPERATIONS_END,
};
const struct subject slot_reads = {operations, start, NULL};

/*
 * Threads that all make first use of, close and reload the same image: in a fixed slot, and as a
 * kept copy in a live one. So each meets the others' instance in every one of its states.
 */
#include "tests/torture/slots.h"

static struct place *any_crowded(void)
{
    return &places[ONE_IN(2) ? CROWDED_FIXED : CROWDED_KEPT];
}

static uint64_t may_be_fixed(const struct place *place)
{
    return place == &places[CROWDED_FIXED] ? MAY(FIXED) : 0;
}

/* No other slot loads that file, so the first copy must serve for ever. */
static void require_one_kept_copy(const struct plugreg_plugin *plugin)
{
    static struct image *first;
    const struct table *table = plugreg_plugin_table(plugin);
    struct image *seen = NULL;
    REQUIRE(table->id() != CROWDED_KEPT_ID || REPLACE(first, seen, table->image) ||
                seen == table->image,
            "one slot has two kept copies of one file");
}

static void use(const struct place *place)
{
    struct plugreg_plugin *plugin = plugreg_slot_pin(place->slot);
    if (plugin) {
        plugin_use(plugin);
        require_one_kept_copy(plugin);
    }
    plugreg_plugin_unpin(plugin);
}

static bool first_use_in_crowd(void)
{
    const struct place *place = any_crowded();
    bool done = ATTEMPT(plugreg_slot_ensure(place->slot, &reason), MAY(INIT_FAILED));
    use(place);
    return done;
}

static bool reload_in_crowd(void)
{
    const struct place *place = any_crowded();
    if (ONE_IN(2))
        plugreg_slot_unload(place->slot);
    bool done = ATTEMPT(plugreg_slot_load(place->slot, NULL, &reason),
                        MAY(INIT_FAILED) | may_be_fixed(place));
    use(place);
    return done;
}

/* A close lets the image be finalised; an unload is mostly followed by a revival. */
static bool close_in_crowd(void)
{
    return ATTEMPT(plugreg_slot_close(any_crowded()->slot, any_timeout_ms(), &reason),
                   MAY_WAIT_FOR_ITSELF | MAY(IN_USE));
}

static bool load_fresh_copy(const struct place *place)
{
    return ATTEMPT(plugreg_slot_load(place->slot, PLUGIN("torture-1"), &reason), MAY(INIT_FAILED));
}

static bool roll_back(void)
{
    const struct place *place = any_crowded();
    bool is_live = place == &places[CROWDED_KEPT];
    if (is_live && ONE_IN(2))
        load_fresh_copy(place);
    struct plugreg_plugin *plugin = plugreg_slot_pin(place->slot);
    if (!plugin)
        return false;
    uint64_t version = plugin_use(plugin);
    if (is_live && ONE_IN(2))
        load_fresh_copy(place);
    else
        plugreg_slot_unload(place->slot);
    nap(4000); /* often longer than a grace period, so that only the pin holds it */

    /* It is refused if it serves again by now. */
    bool done = attempt(plugreg_slot_commit(place->slot, plugin, &reason),
                        MAY(INVALID) | may_be_fixed(place), __FILE__, __LINE__);
    REQUIRE(plugin_use(plugin) == version, "a rollback started its plugin again");
    plugreg_plugin_unpin(plugin);
    use(place);
    return done;
}

static struct operation operations[] = {
    OPERATION(first_use_in_crowd, WRITE, 10),
    OPERATION(reload_in_crowd, WRITE, 6),
    OPERATION(close_in_crowd, WRITE, 4),
    OPERATION(roll_back, WRITE, 4),
    OPERATIONS_END,
};
const struct subject slot_crowd = {operations, NULL, NULL};

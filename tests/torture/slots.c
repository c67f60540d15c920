/* The slots, their hooks, and the listing. */
#include "tests/torture/slots.h"

struct place places[PLACE_COUNT] = {
    [CONTENDED] = {.name = "contended"}, [RECREATED] = {.name = "recreated"},
    [FIXED] = {.name = "fixed"},         [HOOKLESS] = {.name = "hookless"},
    [MODELLED] = {.name = "modelled"},   [WATCHED] = {.name = "watched"},
};

const struct plugreg_symbol table_symbols[] = {
    PLUGREG_SYMBOL(struct table, id, "torture_id"),
    PLUGREG_SYMBOL(struct table, image, "torture_image"),
    PLUGREG_OPTIONAL_SYMBOL(struct table, gain, "torture_gain"),
    PLUGREG_SYMBOLS_END,
};

static int builtin_id(void)
{
    return 100;
}

static struct image builtin_image;
static const struct table builtin_table = {builtin_id, &builtin_image, NULL};
static const struct plugreg_builtin builtins[] = {{"builtin", &builtin_table}, {NULL, NULL}};

static enum plugreg_status init(void *user, const struct plugreg_plugin *plugin, void **context,
                                char **why)
{
    struct place *place = user;
    const struct table *table = plugreg_plugin_table(plugin);
    if (on_own_thread() && ONE_IN(16))
        return plugreg_fail(why, PLUGREG_REFUSED, "not this time");
    *context = life_begin(table);
    ADD(place->reloads, !on_own_thread());
    return PLUGREG_OK;
}

static void fini(void *user, const struct plugreg_plugin *plugin)
{
    struct place *place = user;
    if (ONE_IN(16)) {
        enum plugreg_status status = plugreg_drain(registry, 0, NULL);
        REQUIRE(status == PLUGREG_WOULD_DEADLOCK, "a drain in a fini hook gave %s",
                plugreg_status_name(status));
    }
    life_end(plugreg_plugin_context(plugin));
    ADD(place->finis, 1);
}

enum plugreg_status place_create(struct place *place, struct plugreg_slot **slot)
{
    static const char *const candidates[] = {PLUGIN("absent"), PLUGIN("torture-1"), NULL};
    ptrdiff_t index = place - places;
    struct plugreg_slot_spec spec = {
        .size = sizeof spec,
        .name = place->name,
        .symbols = table_symbols,
        .table_size = sizeof(struct table),
        .candidates = candidates,
        .builtins = index < MODELLED ? builtins : NULL,
        .init = index == HOOKLESS ? NULL : init,
        .fini = index == HOOKLESS ? NULL : fini,
        .user = place,
        .live = index != FIXED,
    };
    return plugreg_slot_create(registry, &spec, slot, &reason);
}

uint64_t plugin_use(const struct plugreg_plugin *plugin)
{
    const struct table *table = plugreg_plugin_table(plugin);
    const struct life *life = plugreg_plugin_context(plugin);
    uint64_t version = life ? life_use(life) : 0;
    REQUIRE(!life || life->table.image == table->image, "a table does not match its context");
    REQUIRE(table->id(), "a plugin is used after its destructor");
    REQUIRE(!table->gain || table->gain() % GAIN_STEP == 0, "a plugin's parameter is garbled");
    return version;
}

int served_id(const struct place *place)
{
    struct plugreg_guard guard = plugreg_read_begin();
    const struct table *table = plugreg_slot_table(place->slot, guard);
    int id = table ? table->id() : 0;
    plugreg_read_end(guard);
    return id;
}

unsigned any_timeout_ms(void)
{
    static const unsigned timeouts[] = {0, 1, 20, 20000};
    return ANY_OF(timeouts);
}

/* Returns how many plugins of the slot are listed. */
static size_t check_listing(const struct plugreg_item *item, const struct place *place)
{
    size_t heads = 0, plugins = 0;
    for (; item; item = item->next) {
        if (strcmp(item->slot, place->name) != 0)
            continue;
        heads += item->state == PLUGREG_STATE_EMPTY || item->state == PLUGREG_STATE_SERVING;
        plugins += item->state != PLUGREG_STATE_EMPTY;
        REQUIRE(item->pins <= INT32_MAX, "%s has more unpins than pins", item->path);
        REQUIRE(item->state != PLUGREG_STATE_RETIRED || *item->reason, "%s waits for no reason",
                item->path);
    }
    REQUIRE(heads == 1 || (!heads && place == &places[RECREATED]), "%s is listed %zu times",
            place->name, heads);
    return plugins;
}

static size_t count_listed_plugins(void)
{
    const struct plugreg_item *items;
    size_t count = 0;
    MUST(plugreg_list(registry, &items, &reason));
    for (size_t i = 0; i < PLACE_COUNT; i++)
        count += check_listing(items, &places[i]);
    plugreg_list_free(items);
    return count;
}

static bool list(void)
{
    return count_listed_plugins() > 0;
}

static void start(void)
{
    for (size_t i = 0; i < PLACE_COUNT; i++)
        MUST(place_create(&places[i], &places[i].slot));
    /* First loads that race may each keep a copy. After this one, all must reuse it. */
    MUST(plugreg_slot_load(places[CONTENDED].slot, PLUGIN("torture-kept"), &reason));
}

static void finish(void)
{
    for (size_t i = 0; i < PLACE_COUNT; i++)
        plugreg_slot_unload(places[i].slot);
    /* A reload that the watcher has begun is a prepared plugin, which no drain waits for. */
    do
        ATTEMPT(plugreg_drain(registry, 1000, &reason), 0);
    while (count_listed_plugins());
}

static struct operation operations[] = {OPERATION(list, WRITE, 2), OPERATIONS_END};
const struct subject slots = {operations, start, finish};

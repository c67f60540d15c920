/* The slots, their hooks, and the listing. */
#include "tests/torture/slots.h"

struct place places[PLACE_COUNT] = {
    [CONTENDED] = {.name = "contended"},
    [RECREATED] = {.name = "recreated"},
    [FIXED] = {.name = "fixed"},
    [HOOKLESS] = {.name = "hookless"},
    [MODELLED] = {.name = "modelled"},
    [WATCHED] = {.name = "watched"},
    [CROWDED_FIXED] = {.name = "crowded-fixed"},
    [CROWDED_KEPT] = {.name = "crowded-kept"},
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

static struct image builtin_images[2];
static const struct table builtin_tables[] = {{builtin_id, &builtin_images[0], NULL},
                                              {builtin_id, &builtin_images[1], NULL}};
const struct plugreg_builtin builtins[] = {
    {"builtin", &builtin_tables[0]}, {"other", &builtin_tables[1]}, {NULL, NULL}};

static struct term *recreated_term; /* of the slot that was made last, until a remove takes it */

static enum plugreg_status init(void *user, const struct plugreg_plugin *plugin, void **context,
                                char **why)
{
    struct place *place = user;
    const struct table *table = plugreg_plugin_table(plugin);
    size_t owner = (size_t)(place - places);
    image_move(table->image, owner, IDLE, STARTING);
    REQUIRE(ADD(place->inits_running, 1) == 1, "two inits of %s run at once", place->name);
    linger(SLOW_INIT);
    bool refuses = on_own_thread() && ONE_IN(16);
    if (!refuses) {
        *context = life_begin(table, owner);
        ADD(place->reloads, !on_own_thread());
    }
    ADD(place->inits_running, -1);
    image_move(table->image, owner, STARTING, refuses ? IDLE : STARTED);
    return refuses ? plugreg_fail(why, PLUGREG_REFUSED, "not this time") : PLUGREG_OK;
}

static enum plugreg_status init_recreated(void *term, const struct plugreg_plugin *plugin,
                                          void **context, char **why)
{
    term_check(term, "an init", "a remove");
    nap(1000); /* so that a remove often finds it running */
    enum plugreg_status status = init(&places[RECREATED], plugin, context, why);
    term_check(term, "an init", "a remove");
    return status;
}

static void require_not_serving(const struct place *place, const struct image *image)
{
    struct plugreg_guard guard = plugreg_read_begin();
    const struct table *table = plugreg_slot_table(place->slot, guard);
    REQUIRE(!table || table->image != image, "a fini runs on the image that %s serves",
            place->name);
    plugreg_read_end(guard);
}

static void fini(void *user, const struct plugreg_plugin *plugin)
{
    (void)user;
    struct life *life = plugreg_plugin_context(plugin);
    life_use(life);
    struct image *image = life->table.image;
    size_t owner = life->owner;
    image_move(image, owner, STARTED, FINISHING);
    require_not_serving(&places[owner], image);
    if (ONE_IN(16)) {
        enum plugreg_status status = plugreg_drain(registry, 0, NULL);
        REQUIRE(status == PLUGREG_WOULD_DEADLOCK, "a drain in a fini hook gave %s",
                plugreg_status_name(status));
    }
    linger(SLOW_FINI);
    require_not_serving(&places[owner], image);
    life_end(life);
    image_move(image, owner, FINISHING, IDLE);
    ADD(places[owner].finis, 1);
}

enum plugreg_status place_create(struct place *place, struct plugreg_slot **slot)
{
    ptrdiff_t index = place - places;
    const char *candidates[] = {
        PLUGIN("absent"), index == CROWDED_KEPT ? PLUGIN("torture-kept-once") : PLUGIN("torture-1"),
        NULL};
    struct term *term = index == RECREATED ? term_begin() : NULL;
    struct plugreg_slot_spec spec = {
        .size = sizeof spec,
        .name = place->name,
        .symbols = table_symbols,
        .table_size = sizeof(struct table),
        .candidates = candidates,
        .builtins = index < MODELLED ? builtins : NULL,
        .live = index != FIXED && index != CROWDED_FIXED,
    };
    if (index != HOOKLESS) {
        spec.init = term ? init_recreated : init;
        spec.fini = fini;
        spec.user = term ? (void *)term : place;
    }
    enum plugreg_status status = plugreg_slot_create(registry, &spec, slot, &reason);

    /* A term that no remove took, or whose slot was not made, ends with nothing to check. */
    if (term && !status)
        term = __atomic_exchange_n(&recreated_term, term, __ATOMIC_ACQ_REL);
    if (term)
        model_release(&term->model);
    return status;
}

/* The term's slot was made before this call, so this remove or an earlier one has ended it. */
bool place_remove(void)
{
    struct term *term = __atomic_exchange_n(&recreated_term, NULL, __ATOMIC_ACQ_REL);
    return term_end(term, plugreg_slot_remove(places[RECREATED].slot), MAY(TIMEOUT));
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
    /* So that this file is kept in place in every run, and not only as private copies. */
    MUST(plugreg_slot_load(places[FIXED].slot, PLUGIN("torture-kept"), &reason));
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

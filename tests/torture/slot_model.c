/* A slot with one writer at a time, whose every state is therefore known. */
#include "tests/torture/slots.h"

static struct place *const place = &places[MODELLED];
static struct model model;
static uint64_t retired; /* how many of its plugins have been replaced or unloaded */

/* 0 if the slot is empty. */
static uint64_t pinned_version(void)
{
    struct plugreg_plugin *plugin = plugreg_slot_pin(place->slot);
    uint64_t version = plugin ? plugin_use(plugin) : 0;
    plugreg_plugin_unpin(plugin);
    return version;
}

static bool read_version_by_pin(void)
{
    static _Thread_local uint64_t last;
    uint64_t floor = model_floor(&model), version = pinned_version();
    if (version)
        require_fresh("a pin", version, floor, &last);
    return version;
}

static bool read_version_by_table(void)
{
    static _Thread_local uint64_t last;
    uint64_t floor = model_floor(&model);
    struct plugreg_guard guard = plugreg_read_begin();
    const struct table *table = plugreg_slot_table(place->slot, guard);
    if (table)
        require_fresh("a table", PEEK(table->image->version), floor, &last);
    plugreg_read_end(guard);
    return table;
}

static void count_retired(uint64_t version)
{
    __atomic_fetch_add(&retired, version != 0, __ATOMIC_RELEASE);
}

static bool swap_or_change_nothing(void)
{
    static const struct {
        const char *path;
        int id;
        uint64_t refusal;
    } files[] = {
        {PLUGIN("torture-1"), 1, MAY(INIT_FAILED)},      {PLUGIN("torture-2"), 2, MAY(INIT_FAILED)},
        {PLUGIN("torture-tuned"), 4, MAY(INIT_FAILED)},  {PLUGIN("absent"), 0, MAY(NOT_FOUND)},
        {SOURCE_DIR "/CMakeLists.txt", 0, MAY(NOT_ELF)},
    };
    if (!model_claim(&model))
        return false;
    uint64_t choice = random_below(COUNT(files)), before = pinned_version();
    struct plugreg_plugin *plugin;
    bool loaded = ATTEMPT(plugreg_slot_prepare(place->slot, files[choice].path, &plugin, &reason),
                          files[choice].refusal);
    REQUIRE(pinned_version() == before, "a prepare changed the slot");
    if (loaded) {
        MUST(plugreg_slot_commit(place->slot, plugin, &reason));
        uint64_t after = pinned_version();
        REQUIRE(after > before && served_id(place) == files[choice].id,
                "%s was committed, but does not serve", files[choice].path);
        model_advance(&model, after);
        count_retired(before);
    }
    model_release(&model);
    return loaded;
}

static bool close_runs_fini(void)
{
    if (!model_claim(&model))
        return false;
    uint64_t version = pinned_version(), finis = PEEK(place->finis);
    bool closed =
        ATTEMPT(plugreg_slot_close(place->slot, any_timeout_ms(), &reason), MAY_WAIT_FOR_ITSELF);
    REQUIRE(!served_id(place), "a closed slot still serves");
    REQUIRE(!closed || !version || PEEK(place->finis) > finis, "a close ran no fini");
    count_retired(version);
    model_release(&model);
    return closed && version;
}

static bool drain(void)
{
    uint64_t due = __atomic_load_n(&retired, __ATOMIC_ACQUIRE);
    if (!ATTEMPT(plugreg_drain(registry, any_timeout_ms(), &reason), MAY_WAIT_FOR_ITSELF))
        return false;
    REQUIRE(PEEK(place->finis) >= due, "a drain returned before a fini");
    return true;
}

static void finish(void)
{
    INSIST(plugreg_drain(registry, 1000, &reason), 0);
    REQUIRE(place->finis == retired, "%" PRIu64 " plugins were retired, but %" PRIu64 " closed",
            retired, place->finis);
    REQUIRE(!served_id(place) || pinned_version() == model.version, "the last load does not serve");
}

static struct operation operations[] = {
    OPERATION(read_version_by_pin, READ, 1),
    OPERATION(read_version_by_table, READ, 1),
    OPERATION(swap_or_change_nothing, WRITE, 8),
    OPERATION(close_runs_fini, WRITE, 3),
    OPERATION(drain, WRITE, 2),
    OPERATIONS_END,
};
const struct subject slot_model = {operations, NULL, finish};

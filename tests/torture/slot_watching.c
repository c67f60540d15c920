/* A slot whose file is replaced, and overwritten in place, while it is watched and loaded. */
#include "tests/torture/slots.h"

#define MAY_BE_HALF_WRITTEN (MAY(EMPTY_FILE) | MAY(TRUNCATED) | MAY(INIT_FAILED))

static struct place *const place = &places[WATCHED];
static struct model file;
static const char *path;
static struct {
    const char *bytes;
    size_t size;
} builds[2];

/* The watcher waits for a file to settle, so it is left alone for half of the time. */
static bool is_lull(void)
{
    return (uint64_t)(seconds_now() * 10) % 2;
}

static bool rewrite_watched_file(void)
{
    if (is_lull() || !model_claim(&file))
        return false;
    uint64_t build = random_below(COUNT(builds));
    (ONE_IN(2) ? file_replace : file_overwrite)(path, builds[build].bytes, builds[build].size);
    model_release(&file);
    return true;
}

static bool load_watched_file(void)
{
    return ATTEMPT(plugreg_slot_load(place->slot, path, &reason), MAY_BE_HALF_WRITTEN);
}

static bool watch_anew(void)
{
    if (is_lull())
        return false;
    plugreg_slot_unwatch(place->slot);
    return ATTEMPT(plugreg_slot_watch(place->slot, &reason), 0);
}

static bool see_reload_by_watcher(void)
{
    REQUIRE(served_id(place), "a watched slot has lost its plugin");
    return PEEK(place->reloads) && __atomic_exchange_n(&place->reloads, 0, __ATOMIC_RELAXED);
}

static void start(void)
{
    builds[0].bytes = read_bytes(PLUGIN("torture-1"), &builds[0].size);
    builds[1].bytes = read_bytes(PLUGIN("torture-2"), &builds[1].size);
    path = copy_over(PLUGIN("torture-1"), scratch("watched/libtorture-watched.so"));
    MUST(plugreg_slot_load(place->slot, path, &reason));
    MUST(plugreg_slot_watch(place->slot, &reason));
    place->reloads = 0;
}

/* The watch has survived it all. */
static void finish(void)
{
    INSIST(plugreg_drain(registry, 1000, &reason), 0);
    rename_over(PLUGIN("torture-tuned"), path);
    for (int waited = 0; served_id(place) != 4; waited++, sleep_ms(10))
        REQUIRE(waited < STALL_SECONDS * 50, "the watched slot does not follow its file");
}

static struct operation operations[] = {
    OPERATION(rewrite_watched_file, WRITE, 4),
    OPERATION(load_watched_file, WRITE, 1),
    OPERATION(watch_anew, WRITE, 1),
    OPERATION(see_reload_by_watcher, READ, 1),
    OPERATIONS_END,
};
const struct subject slot_watching = {operations, start, finish};

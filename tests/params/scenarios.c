#include "tests/params/scenarios.h"

#include <dlfcn.h>

struct versioned {
    int64_t (*depth)(void);
};

void scenario_set_up(void)
{
    assert_int_equal(sample_set_up(NULL), 0);
}

struct plugreg_slot *serve_as(const char *path, bool live)
{
    static const struct plugreg_symbol symbols[] = {
        PLUGREG_SYMBOL(struct versioned, depth, "versioned_depth"), PLUGREG_SYMBOLS_END};
    struct plugreg_slot_spec spec = {.size = sizeof spec,
                                     .name = "net",
                                     .symbols = symbols,
                                     .table_size = sizeof(struct versioned),
                                     .library_flags = PLUGREG_LIBRARY_CLEANS_UP,
                                     .live = live};
    struct plugreg_slot *slot;
    assert_ok(plugreg_slot_create(registry, &spec, &slot, &last_why));
    assert_ok(plugreg_slot_load(slot, path, &last_why));
    return slot;
}

int64_t depth_of(const struct plugreg_plugin *plugin)
{
    return ((const struct versioned *)plugreg_plugin_table(plugin))->depth();
}

static void *library;

const struct listening *open_listening(void)
{
    library = dlopen(PLUGIN("params_listening"), RTLD_NOW);
    assert_non_null(library);
    return dlsym(library, "listening");
}

void close_listening(void)
{
    assert_int_equal(dlclose(library), 0);
}

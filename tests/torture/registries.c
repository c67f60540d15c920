/* Further registries that come and go, and share images with the first. */
#include "tests/torture/slots.h"

static bool destroy_registry_in_use(void)
{
    struct plugreg *other;
    struct plugreg_slot *slot;
    struct plugreg_slot_spec spec = {.size = sizeof spec,
                                     .name = "passing",
                                     .symbols = table_symbols,
                                     .table_size = sizeof(struct table),
                                     .live = ONE_IN(2),
                                     .quiet = true};
    MUST(plugreg_create(NULL, &other, &reason));
    bool loaded = ATTEMPT(plugreg_slot_create(other, &spec, &slot, &reason), 0) &&
                  ATTEMPT(plugreg_slot_load(slot, PLUGIN("torture-2"), &reason), 0);
    struct plugreg_guard guard = plugreg_read_begin();
    const struct plugreg_plugin *plugin = loaded ? plugreg_slot_plugin(slot, guard) : NULL;
    plugreg_destroy(other);
    dawdle();
    if (loaded)
        plugin_use(plugin);
    plugreg_read_end(guard);
    return loaded;
}

static void ignore(void *user, enum plugreg_log_level level, const char *name, const char *message)
{
    (void)user, (void)level, (void)name, (void)message;
}

/* Each of those registries warns that it is destroyed while in use. */
static void start(void)
{
    plugreg_set_process_logger(&(struct plugreg_logger){.write = ignore});
}

static struct operation operations[] = {OPERATION(destroy_registry_in_use, WRITE, 1),
                                        OPERATIONS_END};
const struct subject registries = {operations, start, NULL};

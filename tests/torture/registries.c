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

static enum plugreg_status init(void *user, const struct plugreg_plugin *plugin, void **context,
                                char **why)
{
    (void)plugin, (void)context, (void)why;
    struct term *term = user;
    ADD(term->unfinished, 1);
    return PLUGREG_OK;
}

static void fini(void *user, const struct plugreg_plugin *plugin)
{
    (void)plugin;
    struct term *term = user;
    term_check(term, "a fini", "a destroy");
    REQUIRE(ADD(term->finishing, 1) == 1, "a destroy runs a fini beside another");
    nap(8000); /* so that the destroy often finds the reclaimer's still running */
    ADD(term->finishing, -1);
    term_check(term, "a fini", "a destroy");
    ADD(term->unfinished, -1);
}

static void log_in_term(void *term, enum plugreg_log_level level, const char *name,
                        const char *message)
{
    (void)level, (void)name, (void)message;
    term_check(term, "a log callback", "a destroy");
}

/* It serves built-ins, since a library would stay mapped if the destroy gave up on a reader. */
static bool destroy_registry_with_hooks(void)
{
    struct term *term = term_begin();
    struct plugreg *other;
    struct plugreg_slot *slot;
    struct plugreg_options options = {sizeof options, {log_in_term, term, PLUGREG_LOG_DEBUG}};
    struct plugreg_slot_spec spec = {.size = sizeof spec,
                                     .name = "passing",
                                     .symbols = table_symbols,
                                     .table_size = sizeof(struct table),
                                     .builtins = builtins,
                                     .init = init,
                                     .fini = fini,
                                     .user = term,
                                     .live = true};
    MUST(plugreg_create(&options, &other, &reason));
    if (ATTEMPT(plugreg_slot_create(other, &spec, &slot, &reason), 0))
        for (const struct plugreg_builtin *builtin = builtins; builtin->name; builtin++)
            MUST(plugreg_slot_load(slot, builtin->name, &reason));
    nap(8000);
    enum plugreg_status status = plugreg_destroy(other);
    REQUIRE(status || !PEEK(term->unfinished), "a destroy succeeded, but a fini has not run");
    return term_end(term, status, MAY(TIMEOUT) | MAY_WAIT_FOR_ITSELF);
}

static void ignore(void *user, enum plugreg_log_level level, const char *name, const char *message)
{
    (void)user, (void)level, (void)name, (void)message;
}

/* A registry warns when it is destroyed while in use. */
static void start(void)
{
    plugreg_set_process_logger(&(struct plugreg_logger){.write = ignore});
}

static struct operation operations[] = {OPERATION(destroy_registry_in_use, WRITE, 1),
                                        OPERATION(destroy_registry_with_hooks, WRITE, 1),
                                        OPERATIONS_END};
const struct subject registries = {operations, start, NULL};

#include "tests/faults/walk.h"

#include <unistd.h>

struct codec {
    int (*encode)(int);
};

static const struct plugreg_symbol symbols[] = {
    PLUGREG_SYMBOL(struct codec, encode, "codec_encode"), PLUGREG_SYMBOLS_END};
static const struct plugreg_version versions[] = {{"table_v3", 3}, {0}};
static int open_plugins, serving_plugins;
static struct plugreg_slot *live, *fixed, *versioned;

static int unchanged(int value)
{
    return value;
}

static enum plugreg_status init(void *user, const struct plugreg_plugin *plugin, void **context,
                                char **why)
{
    (void)user, (void)plugin, (void)context, (void)why;
    __atomic_fetch_add(&open_plugins, 1, __ATOMIC_RELAXED);
    return PLUGREG_OK;
}

static void fini(void *user, const struct plugreg_plugin *plugin)
{
    (void)user, (void)plugin;
    __atomic_fetch_sub(&open_plugins, 1, __ATOMIC_RELAXED);
}

static void published(void *user, struct plugreg_plugin *plugin)
{
    (void)user, (void)plugin;
    __atomic_fetch_add(&serving_plugins, 1, __ATOMIC_RELAXED);
}

static void retired(void *user, struct plugreg_plugin *plugin, struct plugreg_plugin *successor)
{
    (void)user, (void)plugin, (void)successor;
    __atomic_fetch_sub(&serving_plugins, 1, __ATOMIC_RELAXED);
}

static enum plugreg_status create(const char *name, struct plugreg_slot **slot, char **why)
{
    struct plugreg_slot_spec spec = {
        .size = sizeof spec,
        .name = name,
        .symbols = slot == &versioned ? NULL : symbols,
        .versions = slot == &versioned ? versions : NULL,
        .table_size = sizeof(struct codec),
        .prefixes = (const char *[]){"libcodec-", NULL},
        .variable = slot == &live ? "FAULTS_CODEC" : NULL,
        .candidates = (const char *[]){"libabsent.so", "wrapper", NULL},
        .init = init,
        .fini = fini,
        .live = slot == &live,
        .published = slot == &live ? published : NULL,
        .retired = slot == &live ? retired : NULL,
    };
    static const struct codec plain = {unchanged};
    spec.builtins =
        slot == &versioned ? NULL : (const struct plugreg_builtin[]){{"plain", &plain}, {0}};
    return plugreg_slot_create(registry, &spec, slot, why);
}

static enum plugreg_status make_and_destroy_a_registry(char **why)
{
    struct plugreg *other;
    enum plugreg_status status = plugreg_create(NULL, &other, why);
    plugreg_destroy(other);
    return status;
}

static enum plugreg_status create_live(char **why)
{
    return create("live", &live, why);
}

static enum plugreg_status create_fixed(char **why)
{
    return create("fixed", &fixed, why);
}

static enum plugreg_status create_versioned(char **why)
{
    return create("versioned", &versioned, why);
}

static enum plugreg_status first_use_by_variable(char **why)
{
    return plugreg_slot_ensure(live, why);
}

static enum plugreg_status first_use_by_candidates(char **why)
{
    return plugreg_slot_ensure(fixed, why);
}

static enum plugreg_status swap_by_relative_path(char **why)
{
    return plugreg_slot_load(live, "./libcodec-two.so", why);
}

static enum plugreg_status swap_to_a_system_library(char **why)
{
    return plugreg_slot_load(live, "libxxhash.so.0", why);
}

static enum plugreg_status swap_to_one_with_a_dependency(char **why)
{
    return plugreg_slot_load(live, "wrapper", why);
}

static enum plugreg_status swap_to_one_that_stays(char **why)
{
    return plugreg_slot_load(live, "kept", why);
}

static enum plugreg_status swap_to_the_host(char **why)
{
    return plugreg_slot_load(live, PLUGREG_HOST_PROGRAM, why);
}

static enum plugreg_status load_a_wrong_version(char **why)
{
    return plugreg_slot_load(versioned, PLUGIN("tables-12"), why);
}

static enum plugreg_status load_without_its_dependency(char **why)
{
    return plugreg_slot_load(live, PLUGIN("faults-orphan"), why);
}

static enum plugreg_status prepare_and_commit(char **why)
{
    struct plugreg_plugin *plugin;
    enum plugreg_status status = plugreg_slot_prepare(live, "plain", &plugin, why);
    return status ? status : plugreg_slot_commit(live, plugin, why);
}

static enum plugreg_status swap_by_an_update(char **why)
{
    return plugreg_param_update(registry, "FAULTS_CODEC", "two", why);
}

static enum plugreg_status unload(char **why)
{
    (void)why;
    plugreg_slot_unload(live);
    return PLUGREG_OK;
}

static enum plugreg_status watch(char **why)
{
    return plugreg_slot_watch(live, why);
}

static enum plugreg_status list(char **why)
{
    const struct plugreg_item *items = NULL;
    enum plugreg_status status = plugreg_list(registry, &items, why);
    plugreg_list_free(items);
    return status;
}

static void describe(FILE *stream)
{
    const struct plugreg_item *items;
    struct plugreg_setting *setting;
    assert_int_equal(plugreg_variable_read(registry, "FAULTS_CODEC", &setting, NULL), PLUGREG_OK);
    fprintf(stream, "[%s, %d told]", setting->text,
            __atomic_load_n(&serving_plugins, __ATOMIC_RELAXED));
    free(setting);
    assert_int_equal(plugreg_list(registry, &items, NULL), PLUGREG_OK);
    for (const struct plugreg_item *item = items; item; item = item->next) {
        if (item->state == PLUGREG_STATE_RETIRED || item->state == PLUGREG_STATE_KEPT)
            continue;
        struct plugreg_plugin *plugin = plugreg_slot_pin(plugreg_slot_find(registry, item->slot));
        const struct codec *codec = plugin ? plugreg_plugin_table(plugin) : NULL;
        /* Short of memory to look into its dependencies, plugreg rightly keeps a plugin mapped. */
        bool stays = *item->reason && !strstr(item->path, "wrapper");
        fprintf(stream, "[%s %d %s %s stays=%d answers=%d]", item->slot, item->state, item->path,
                item->build_id, stays, codec ? codec->encode(0) : -1);
        plugreg_plugin_unpin(plugin);
    }
    plugreg_list_free(items);
}

static void check_that_all_were_finalised(void)
{
    assert_int_equal(__atomic_load_n(&open_plugins, __ATOMIC_RELAXED), 0);
}

static void walk_steps(const struct step *steps, size_t count)
{
    walk(&(struct job){steps, count, describe, check_that_all_were_finalised, NULL});
}

static void loads_survive_every_fault(void **state)
{
    (void)state;
    static const struct step steps[] = {
        STEP(make_and_destroy_a_registry),
        STEP(create_live),
        STEP(first_use_by_variable),
        STEP(swap_by_relative_path),
        STEP(swap_to_one_with_a_dependency),
        STEP(swap_to_one_that_stays),
        STEP(prepare_and_commit),
        STEP(swap_by_an_update),
        STEP(unload),
        STEP(create_fixed),
        STEP(first_use_by_candidates),
        STEP(list),
    };
    walk_steps(steps, COUNT(steps));
}

static void refusals_and_watches_survive_every_fault(void **state)
{
    (void)state;
    static const struct step steps[] = {
        STEP(create_live),
        STEP(create_versioned),
        STEP(swap_by_relative_path),
        FAILING_STEP(swap_to_a_system_library, PLUGREG_MISSING_SYMBOL),
        FAILING_STEP(swap_to_the_host, PLUGREG_MISSING_SYMBOL),
        FAILING_STEP(load_a_wrong_version, PLUGREG_WRONG_VERSION),
        FAILING_STEP(load_without_its_dependency, PLUGREG_MISSING_DEPENDENCY),
        STEP(watch),
    };
    walk_steps(steps, COUNT(steps));
}

int main(void)
{
    setenv("FAULTS_CODEC", "one", 1);
    if (chdir(PLUGIN_DIR))
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loads_survive_every_fault),
        cmocka_unit_test(refusals_and_watches_survive_every_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

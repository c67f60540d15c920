/* A plugin's parameters through their whole life. tests/params/no_memory.c has the host's own. */
#include "tests/faults/walk.h"
#include "tests/params/plugins/listening.h"
#include "tests/support/rendezvous.h"

struct plugin {
    int64_t (*depth)(void);
};

static struct plugreg_slot *slot;
static const char *settings;

static void set_up(void)
{
    static const struct plugreg_symbol symbols[] = {
        PLUGREG_SYMBOL(struct plugin, depth, "versioned_depth"), PLUGREG_SYMBOLS_END};
    struct plugreg_slot_spec spec = {.size = sizeof spec,
                                     .library_flags = PLUGREG_LIBRARY_CLEANS_UP,
                                     .name = "p",
                                     .symbols = symbols,
                                     .table_size = sizeof(struct plugin),
                                     .live = true};
    assert_int_equal(plugreg_slot_create(registry, &spec, &slot, NULL), PLUGREG_OK);
    FILE *file = fopen(settings, "we");
    fputs("T_V_DEPTH=7\nT_V_NAME='a name'\nT_V_DEPHT=1\nT_V_PLUGIN=x\n", file);
    fclose(file);
}

static enum plugreg_status load(char **why)
{
    return plugreg_slot_load(slot, PLUGIN("params_v1"), why);
}

static enum plugreg_status swap(char **why)
{
    return plugreg_slot_load(slot, PLUGIN("params_v2"), why);
}

static enum plugreg_status update(char **why)
{
    return plugreg_param_update(registry, "T_V_DEPTH", "9", why);
}

static enum plugreg_status update_out_of_range(char **why)
{
    return plugreg_param_update(registry, "T_V_DEPTH", "1000", why);
}

static enum plugreg_status reset(char **why)
{
    return plugreg_param_reset(registry, "T_V_DEPTH", why);
}

static enum plugreg_status reload(char **why)
{
    return plugreg_params_reload(registry, why);
}

static enum plugreg_status check(char **why)
{
    return plugreg_params_check(registry, why);
}

static enum plugreg_status watch(char **why)
{
    return plugreg_params_watch(registry, why);
}

static enum plugreg_status read_a_variable(char **why)
{
    struct plugreg_setting *setting = NULL;
    enum plugreg_status status = plugreg_variable_read(registry, "T_V_PLUGIN", &setting, why);
    assert_true(status || (setting && !strcmp(setting->text, "x")));
    free(setting);
    return status;
}

static struct plugreg_plugin *prepared, *pinned;

static enum plugreg_status prepare(char **why)
{
    return plugreg_slot_prepare(slot, PLUGIN("params_listening"), &prepared, why);
}

/* The prepared plugin misses this, and has to read the file again at its commit. */
static enum plugreg_status edit_and_reload(char **why)
{
    write_text(settings, "T_V_DEPTH=8\nT_V_NAME='a name'\n");
    return reload(why);
}

/* A commit that fails has discarded its plugin, so the second try needs a new one. */
static enum plugreg_status commit(char **why)
{
    enum plugreg_status status = prepared ? PLUGREG_OK : prepare(why);
    struct plugreg_plugin *plugin = prepared;
    prepared = NULL;
    pinned = pinned ? pinned : plugreg_slot_pin(slot);
    return status ? status : plugreg_slot_commit(slot, plugin, why);
}

/* The update has to hold the library of the plugin's check and listener. */
static enum plugreg_status update_and_tell_the_plugin(char **why)
{
    unsigned before = raised(LISTENER);
    enum plugreg_status status = update(why);
    assert_int_equal(raised(LISTENER), before + !status);
    return status;
}

static enum plugreg_status roll_back(char **why)
{
    return plugreg_slot_commit(slot, pinned, why);
}

static void let_go(void)
{
    plugreg_slot_discard(prepared);
    plugreg_plugin_unpin(pinned);
    prepared = pinned = NULL;
}

static void describe(FILE *stream)
{
    struct plugreg_guard guard = plugreg_read_begin();
    const struct plugin *plugin = plugreg_slot_table(slot, guard);
    const struct plugreg_param_info *info = plugreg_param_find(registry, "T_V_DEPTH", guard);
    if (plugin)
        fprintf(stream, "reads %d; ", (int)plugin->depth());
    if (info)
        fprintf(stream, "%s from %s, default %s", info->text, info->origin->where,
                info->default_text);
    plugreg_read_end(guard);
}

static void a_plugins_parameters_survive_every_fault(void **state)
{
    (void)state;
    static const struct step steps[] = {
        STEP(load),  STEP(update),          FAILING_STEP(update_out_of_range, PLUGREG_BAD_VALUE),
        STEP(swap),  STEP(reset),           STEP(reload),
        STEP(check), STEP(read_a_variable), STEP(watch),
    };
    walk(&(struct job){steps, COUNT(steps), describe, set_up, NULL});
}

static void a_late_commit_and_a_rollback_survive_every_fault(void **state)
{
    (void)state;
    static const struct step steps[] = {
        STEP(load),
        STEP(prepare),
        STEP(edit_and_reload),
        STEP(commit),
        STEP(update_and_tell_the_plugin),
        STEP(reload),
        STEP(roll_back),
    };
    walk(&(struct job){steps, COUNT(steps), describe, set_up, let_go});
}

int main(void)
{
    setenv("T_V_CONF_FILE", settings = scratch("settings.conf"), 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plugins_parameters_survive_every_fault),
        cmocka_unit_test(a_late_commit_and_a_rollback_survive_every_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

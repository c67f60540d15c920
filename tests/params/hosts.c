/* What a plugin gets from its host, whose prefix T_ it extends: its files, and its scopes. */
#include "tests/params/scenarios.h"

static int64_t depth_in_slot(struct plugreg_slot *slot)
{
    struct plugreg_plugin *plugin = plugreg_slot_pin(slot);
    int64_t depth = depth_of(plugin);
    plugreg_plugin_unpin(plugin);
    return depth;
}

static void a_plugin_reads_each_of_its_hosts_files_below_its_own(void)
{
    put("HOME", scratch("home"));
    write_text(scratch("home/.t.conf"), "T_V_DEPTH=5\nT_V_NAME=user\nT_V_UNREAD=1\n");
    conf("T_V_NAME=host\nT_V_UNREAD=2\nT_V_DEPHT=1\nsetenv(\"T_V_DEPTH\", 1)\n");
    write_text(scratch("own.conf"), "T_V_UNREAD=3\n");
    put("T_V_CONF_FILE", scratch("own.conf"));
    attach();
    assert_int_equal(depth_in_slot(serve(PLUGIN("params_v1"))), 5);
    assert_contains(where_of("T_V_DEPTH"), ".t.conf:1");
    assert_string_equal(text_of("T_V_NAME"), "host");
    assert_string_equal(text_of("T_V_UNREAD"), "3");
    const char *log = log_take();
    assert_contains(log, "T_V_DEPHT is not a parameter; did you mean T_V_DEPTH?");
    assert_contains(log, "t.conf:4: this line does not set T_V_DEPTH");
}

static void a_reload_and_a_watch_of_the_hosts_file_reach_it(void)
{
    conf("T_V_DEPTH=5\n");
    attach();
    struct plugreg_slot *slot = serve(PLUGIN("params_v1"));
    assert_int_equal(depth_in_slot(slot), 5);
    conf("T_V_DEPTH=500\n");
    assert_fails(plugreg_params_reload(registry, &last_why), PLUGREG_BAD_VALUE, "outside 0..100");
    conf("");
    assert_ok(plugreg_params_reload(registry, &last_why));
    assert_int_equal(depth_in_slot(slot), 1);
    assert_ok(plugreg_params_watch(registry, &last_why));
    conf("T_V_DEPTH=6\n");
    assert_eventually(depth_in_slot(slot) == 6);
    assert_ok(plugreg_destroy(registry));
}

static void a_prepared_plugin_catches_up_with_the_hosts_file(void)
{
    conf("T_V_DEPTH=5\n");
    attach();
    struct plugreg_slot *slot = serve(PLUGIN("params_v1"));
    struct plugreg_plugin *prepared;
    assert_ok(plugreg_slot_prepare(slot, PLUGIN("params_v2"), &prepared, &last_why));
    assert_int_equal(depth_of(prepared), 5);
    conf("T_V_DEPTH=6\n");
    assert_ok(plugreg_params_reload(registry, &last_why));
    assert_ok(plugreg_slot_commit(slot, prepared, &last_why));
    assert_int_equal(depth_in_slot(slot), 6);
}

static void the_host_may_attach_after_the_plugin(void)
{
    conf("T_V_DEPTH=5\nT_V_NAME=late\n");
    struct plugreg_slot *slot = serve(PLUGIN("params_v1"));
    assert_int_equal(depth_in_slot(slot), 1);
    attach();
    assert_int_equal(depth_in_slot(slot), 5);
    assert_string_equal(text_of("T_V_NAME"), "late");
}

static void the_hosts_file_may_be_named_at_any_time_before_the_first_read(void)
{
    struct plugreg_params *set;
    struct plugreg_param *params[2];
    const struct plugreg_param_spec specs[] = {{"READ", PLUGREG_TYPE_INT, "1", "Fixed.", NULL},
                                               {"FROZEN", PLUGREG_TYPE_INT, "1", "Fixed.", NULL}};
    attach();
    assert_ok(plugreg_params_create("x", "T_X_", NULL, specs, 2, &set, params, &last_why));
    assert_ok(plugreg_params_attach(registry, set, &last_why));
    write_text(scratch("first.conf"), "T_X_READ=5\n");
    put("T_CONF_FILE", scratch("first.conf"));
    assert_int_equal(plugreg_param_value(params[0]).integer, 5);
    write_text(scratch("second.conf"), "T_X_FROZEN=6\n");
    put("T_CONF_FILE", scratch("second.conf"));
    assert_ok(plugreg_params_freeze(set, &last_why));
    assert_int_equal(plugreg_param_value(params[1]).integer, 6);
    conf("T_V_RAILS=4\nT_V_DEPTH=5\n");
    assert_int_equal(depth_in_slot(serve(PLUGIN("params_provider"))), 405);
}

static void a_file_that_both_name_counts_once_and_another_registrys_not_at_all(void)
{
    struct plugreg *other;
    assert_ok(plugreg_create(NULL, &other, &last_why));
    conf("T_V_DEPTH=5\n");
    assert_ok(plugreg_params_attach(other, &t_params, &last_why));
    assert_int_equal(depth_in_slot(serve(PLUGIN("params_v1"))), 1);

    put("T_V_CONF_FILE", getenv("T_CONF_FILE"));
    attach();
    assert_ok(plugreg_params_reload(registry, &last_why));
    struct plugreg_guard guard = plugreg_read_begin();
    const struct plugreg_setting *first =
        plugreg_param_find(registry, "T_V_DEPTH", guard)->settings;
    assert_string_equal(first->text, "5");
    assert_int_equal(first->below->layer, PLUGREG_LAYER_DEFAULT);
    plugreg_read_end(guard);
    assert_ok(plugreg_destroy(other));
}

static void a_constructor_reads_the_hosts_file_also_through_a_set_that_it_declares(void)
{
    conf("T_V_RAILS=4\nT_V_DEPTH=5\n");
    attach();
    struct plugreg_slot *slot = serve(PLUGIN("params_provider"));
    assert_int_equal(depth_in_slot(slot), 405);
    assert_string_equal(text_of("T_V_DEPTH"), "5");
    assert_string_equal(log_take(), "");
    assert_ok(plugreg_slot_close(slot, DRAIN_MS, &last_why));
    assert_string_equal(text_of("T_V_DEPTH"), "(absent)");
}

static const struct listening *listening_in(struct plugreg_slot *slot)
{
    assert_ok(plugreg_slot_load(slot, PLUGIN("params_listening"), &last_why));
    struct plugreg_plugin *plugin = plugreg_slot_pin(slot);
    const struct listening *listening = plugreg_plugin_symbol(plugin, "listening");
    plugreg_plugin_unpin(plugin);
    return listening;
}

static struct plugreg_scope *scope_with_depth(const char *depth)
{
    struct plugreg_scope *scope;
    struct plugreg_assignment overrides[] = {{"T_NUMBER", "9"}, {"T_V_DEPTH", depth}};
    assert_ok(plugreg_scope_create(&t_params, overrides, 2, &scope, &last_why));
    return scope;
}

static void a_hosts_scope_overrides_the_plugin_and_its_later_builds(void)
{
    attach();
    struct plugreg_slot *slot = serve(PLUGIN("params_v1"));
    struct plugreg_scope *scope = scope_with_depth("8"), *too_deep = scope_with_depth("50");
    for (int round = 0; round < 3; round++) {
        const struct listening *plugin = listening_in(slot);
        const struct plugreg_scope *part = plugreg_scope_for(scope, plugin->set);
        assert_ptr_not_equal(part, scope);
        assert_true(raised(CHECK) > 0);
        assert_int_equal(plugin->depth_in(scope), 8);
        assert_int_equal(plugin->depth_in(part), 8);
        assert_int_equal(t_number_in(scope) + t_count_in(scope), 9 + 4);
        struct plugreg_guard guard = plugreg_read_begin();
        assert_int_equal(plugin->depth_in(plugreg_scope_view(scope, guard)), 8);
        plugreg_read_end(guard);

        assert_int_equal(plugin->depth_in(too_deep), 3);
        assert_contains(log_take(),
                        "a scope's overrides are not used here: scope: T_V_DEPTH=50 is outside");
        assert_int_equal(plugin->depth_in(too_deep), 3);
        assert_string_equal(log_take(), "");
        assert_ok(plugreg_slot_close(slot, DRAIN_MS, &last_why));
    }
    plugreg_scope_destroy(scope);
    plugreg_scope_destroy(too_deep);
}

static void a_scope_is_refused_what_the_serving_plugin_does_not_take(void)
{
    attach();
    serve(PLUGIN("params_listening"));
    struct plugreg_scope *scope;
    assert_fails(plugreg_scope_create(&t_params, &(struct plugreg_assignment){"T_V_DEPTH", "50"}, 1,
                                      &scope, &last_why),
                 PLUGREG_BAD_VALUE, "outside 1..10");
    assert_null(scope);
    assert_fails(plugreg_scope_create(&t_params, &(struct plugreg_assignment){"T_V_DEPHT", "5"}, 1,
                                      &scope, &last_why),
                 PLUGREG_NOT_FOUND, "did you mean T_V_DEPTH?");
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(a_plugin_reads_each_of_its_hosts_files_below_its_own),
        SCENARIO(a_reload_and_a_watch_of_the_hosts_file_reach_it),
        SCENARIO(a_prepared_plugin_catches_up_with_the_hosts_file),
        SCENARIO(the_host_may_attach_after_the_plugin),
        SCENARIO(the_hosts_file_may_be_named_at_any_time_before_the_first_read),
        SCENARIO(a_file_that_both_name_counts_once_and_another_registrys_not_at_all),
        SCENARIO(a_constructor_reads_the_hosts_file_also_through_a_set_that_it_declares),
        SCENARIO(a_hosts_scope_overrides_the_plugin_and_its_later_builds),
        SCENARIO(a_scope_is_refused_what_the_serving_plugin_does_not_take),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

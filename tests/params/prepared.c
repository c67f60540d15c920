/* A plugin's parameters join the registry at its commit, and catch up with what they missed. */
#include "tests/params/scenarios.h"

static struct plugreg_slot *slot;
static struct plugreg_plugin *prepared;

/* The successor has another default, a narrower range, a further parameter and a listener. */
static void prepare_successor(void)
{
    assert_ok(plugreg_slot_prepare(slot, PLUGIN("params_listening"), &prepared, &last_why));
}

static void commit_and_expect(struct plugreg_plugin *plugin, int depth)
{
    assert_ok(plugreg_slot_commit(slot, plugin, &last_why));
    assert_int_equal(depth_of(plugin), depth);
    assert_string_equal(text_of("T_V_DEPTH"), format_text("%d", depth));
}

static void note(void *all, const struct plugreg_param_info *info)
{
    *(const char **)all = format_text("%s%s=%s ", *(const char **)all, info->name, info->text);
}

static const char *everything(void)
{
    const char *all = "";
    plugreg_params_visit(registry, note, &all);
    return all;
}

static void nothing_of_a_prepared_plugin_shows(void)
{
    slot = serve(PLUGIN("params_v1"));
    const char *before = everything();
    prepare_successor();
    assert_string_equal(everything(), before);
    assert_string_equal(text_of("T_V_DEPTH"), "1");
    assert_string_equal(text_of("T_V_RAILS"), "(absent)");
    assert_fails(plugreg_param_update(registry, "T_V_RAILS", "2", &last_why), PLUGREG_NOT_FOUND,
                 "T_V_RAILS");
    commit_and_expect(prepared, 3);
    assert_string_equal(everything(), "T_V_DEPTH=3 T_V_RAILS=4 ");
}

static void a_prepared_plugin_has_no_say_in_an_update_and_does_not_hear_of_it(void)
{
    slot = serve(PLUGIN("params_v1"));
    prepare_successor();
    unsigned checks = raised(CHECK);
    assert_updates("T_V_DEPTH", "50");
    assert_int_equal(depth_of(prepared), 3);
    assert_int_equal(raised(CHECK), checks);
    assert_ok(plugreg_slot_discard(prepared));
    assert_int_equal(raised(DESTRUCTOR), 1);
    assert_int_equal(raised(LISTENER), 0);
    assert_string_equal(text_of("T_V_DEPTH"), "50");
}

static void an_update_after_the_prepare_reaches_it_and_its_listener(void)
{
    slot = serve(PLUGIN("params_v1"));
    prepare_successor();
    assert_int_equal(depth_of(prepared), 3);
    assert_updates("T_V_DEPTH", "7");
    commit_and_expect(prepared, 7);
    assert_int_equal(raised(LISTENER), 1);
}

static void an_update_that_is_outside_its_range_is_logged_at_the_commit(void)
{
    slot = serve(PLUGIN("params_v1"));
    prepare_successor();
    assert_updates("T_V_DEPTH", "50");
    commit_and_expect(prepared, 3);
    assert_contains(log_take(), "T_V_DEPTH=50 is outside 1..10");
}

static void an_update_of_a_fixed_parameter_that_it_has_read_comes_too_late(void)
{
    slot = serve(PLUGIN("params_v1"));
    assert_ok(plugreg_slot_prepare(slot, PLUGIN("params_v2"), &prepared, &last_why));
    const char *(*name)(void);
    *(void **)&name = plugreg_plugin_symbol(prepared, "versioned_name");
    assert_string_equal(name(), "a|b");
    assert_updates("T_V_NAME", "late");
    commit_and_expect(prepared, 2);
    assert_string_equal(text_of("T_V_NAME"), "a|b");
    assert_contains(log_take(), "T_V_NAME=late comes too late");
}

static void a_reset_after_the_prepare_reaches_it(void)
{
    slot = serve(PLUGIN("params_v1"));
    assert_updates("T_V_DEPTH", "7");
    prepare_successor();
    assert_int_equal(depth_of(prepared), 7);
    assert_ok(plugreg_param_reset(registry, "T_V_DEPTH", &last_why));
    commit_and_expect(prepared, 3);
}

static void prepare_with_a_file_and_reload(const char *text)
{
    put("T_V_CONF_FILE", conf("T_V_DEPTH=5\n"));
    slot = serve(PLUGIN("params_v1"));
    prepare_successor();
    assert_int_equal(depth_of(prepared), 5);
    conf(text);
    assert_ok(plugreg_params_reload(registry, &last_why));
    assert_int_equal(depth_of(prepared), 5);
}

static void a_reload_of_a_file_after_the_prepare_reaches_it(void)
{
    prepare_with_a_file_and_reload("T_V_DEPTH=6\nT_V_RAILS=2\n");
    commit_and_expect(prepared, 6);
    assert_string_equal(text_of("T_V_RAILS"), "2");
}

static void a_file_that_is_broken_by_the_commit_leaves_its_values(void)
{
    prepare_with_a_file_and_reload("T_V_DEPTH=6\n");
    write_bytes(conf(""), "T_V_DEPTH=8\0\n", 13);
    commit_and_expect(prepared, 5);
}

static void a_reload_of_the_environment_after_the_prepare_reaches_it(void)
{
    slot = serve(PLUGIN("params_v1"));
    prepare_successor();
    assert_int_equal(depth_of(prepared), 3);
    put("T_V_DEPTH", "9");
    assert_ok(plugreg_params_reload(registry, &last_why));
    commit_and_expect(prepared, 9);
}

static void a_rollback_brings_back_the_old_parameters_with_what_they_missed(void)
{
    put("T_V_CONF_FILE", conf(""));
    slot = serve(PLUGIN("params_v1"));
    assert_updates("T_V_DEPTH", "4");
    struct plugreg_plugin *old = plugreg_slot_pin(slot);
    assert_ok(plugreg_slot_load(slot, PLUGIN("params_listening"), &last_why));
    struct plugreg_plugin *newer = plugreg_slot_pin(slot);
    assert_updates("T_V_DEPTH", "7");
    assert_int_equal(depth_of(old), 7);

    commit_and_expect(old, 7);
    assert_string_equal(text_of("T_V_RAILS"), "(absent)");
    assert_updates("T_V_DEPTH", "50");
    assert_int_equal(depth_of(newer), 7);

    assert_ok(plugreg_param_reset(registry, "T_V_DEPTH", &last_why));
    conf("T_V_DEPTH=6\n");
    assert_ok(plugreg_params_reload(registry, &last_why));
    commit_and_expect(newer, 6);
    plugreg_plugin_unpin(old);
    plugreg_plugin_unpin(newer);
    assert_ok(plugreg_destroy(registry));
}

static void an_update_that_was_prepared_cannot_be_committed_after_the_destroy(void)
{
    attach();
    struct plugreg_assignment assignment = {"T_NUMBER", "5"};
    struct plugreg_update *first, *second;
    assert_ok(plugreg_params_prepare(registry, &assignment, 1, &first, &last_why));
    assert_ok(plugreg_params_prepare(registry, &assignment, 1, &second, &last_why));
    assert_ok(plugreg_destroy(registry));
    assert_fails(plugreg_params_commit(first, &last_why), PLUGREG_INVALID, "has been destroyed");
    plugreg_params_discard(second);
    assert_int_equal(t_number(), -1);
}

static void a_prepare_in_another_registry_does_not_show_in_a_library_that_they_share(void)
{
    struct plugreg *first = registry, *second;
    assert_ok(plugreg_create(NULL, &second, &last_why));
    registry = second;
    struct plugreg_slot *other = serve_as(PLUGIN("params_listening"), false);
    assert_updates("T_V_DEPTH", "7");
    assert_ok(plugreg_slot_close(other, DRAIN_MS, &last_why));

    registry = first;
    slot = serve_as(PLUGIN("params_v1"), false);
    assert_ok(plugreg_slot_prepare(other, PLUGIN("params_v1"), &prepared, &last_why));
    assert_string_equal(text_of("T_V_DEPTH"), "1");
    assert_ok(plugreg_slot_commit(other, prepared, &last_why));
    assert_string_equal(text_of("T_V_DEPTH"), "7");
}

static void a_kept_copy_that_is_reused_catches_up_with_what_it_missed(void)
{
    put("T_V_CONF_FILE", conf("T_V_DEPTH=5\n"));
    slot = serve(PLUGIN("params_v2"));
    struct plugreg_library *kept;
    const unsigned flags = PLUGREG_LIBRARY_PRIVATE_COPY | PLUGREG_LIBRARY_RESIDENT;
    assert_ok(plugreg_library_open(PLUGIN("params_v1"), flags, &kept, &last_why));
    plugreg_library_close(kept);
    const char *const steps[][2] = {
        {"7", "T_V_DEPTH=5\n"}, {NULL, "T_V_DEPTH=5\n"}, {NULL, "T_V_DEPTH=6\n"}, {NULL, ""}};
    const int expected[] = {7, 5, 6, 1};
    for (size_t i = 0; i < COUNT(steps); i++) {
        assert_ok(steps[i][0] ? plugreg_param_update(registry, "T_V_DEPTH", steps[i][0], &last_why)
                              : plugreg_param_reset(registry, "T_V_DEPTH", &last_why));
        conf(steps[i][1]);
        assert_ok(plugreg_params_reload(registry, &last_why));
        assert_ok(plugreg_slot_prepare(slot, PLUGIN("params_v1"), &prepared, &last_why));
        assert_ptr_equal(plugreg_plugin_library(prepared), kept);
        assert_int_equal(depth_of(prepared), expected[i]); /* as its init hook would */
        commit_and_expect(prepared, expected[i]);
        assert_ok(plugreg_slot_load(slot, PLUGIN("params_v2"), &last_why));
        assert_ok(plugreg_drain(registry, DRAIN_MS, &last_why));
    }
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(nothing_of_a_prepared_plugin_shows),
        SCENARIO(a_prepared_plugin_has_no_say_in_an_update_and_does_not_hear_of_it),
        SCENARIO(an_update_after_the_prepare_reaches_it_and_its_listener),
        SCENARIO(an_update_that_is_outside_its_range_is_logged_at_the_commit),
        SCENARIO(an_update_of_a_fixed_parameter_that_it_has_read_comes_too_late),
        SCENARIO(a_reset_after_the_prepare_reaches_it),
        SCENARIO(a_reload_of_a_file_after_the_prepare_reaches_it),
        SCENARIO(a_file_that_is_broken_by_the_commit_leaves_its_values),
        SCENARIO(a_reload_of_the_environment_after_the_prepare_reaches_it),
        SCENARIO(a_rollback_brings_back_the_old_parameters_with_what_they_missed),
        SCENARIO(an_update_that_was_prepared_cannot_be_committed_after_the_destroy),
        SCENARIO(a_prepare_in_another_registry_does_not_show_in_a_library_that_they_share),
        SCENARIO(a_kept_copy_that_is_reused_catches_up_with_what_it_missed),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

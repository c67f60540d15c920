/* A live slot follows its variable. */
#include "tests/lifecycle/fixture.h"

#include <unistd.h>

PLUGREG_PARAMS(host, "FOLLOW_", PLUGREG_SYSTEM_FILE("follow.conf"));
PLUGREG_PARAM_LIVE_STRING(host, net, "NET", NULL, "The plugin.", PLUGREG_ALIAS("OLD_NET"));
PLUGREG_PARAM_STRING(host, fixed, "FIXED", NULL, "Another plugin.");
PLUGREG_PARAM_INT(host, depth, "DEPTH", 1, "Queue depth.", PLUGREG_LIVE);

#define DECLARED "FOLLOW_NET"
#define UNDECLARED "FOLLOW_TUNER"

static const char *variable;

static void start_slot(const char *name, struct plugreg_slot_spec spec)
{
    assert_ok(plugreg_params_attach(registry, &host_params, &last_why));
    spec.variable = variable = name;
    spec.live = true;
    slot = make_slot(registry, spec);
    assert_ok(plugreg_slot_ensure(slot, &last_why));
    diary();
}
#define START(name, ...) start_slot(name, (struct plugreg_slot_spec){__VA_ARGS__})

static enum plugreg_status try_set(const char *text)
{
    return plugreg_param_update(registry, variable, text, &last_why);
}

static void set(const char *text)
{
    assert_ok(try_set(text));
}

static const char *value(void)
{
    struct plugreg_setting *setting;
    assert_ok(plugreg_variable_read(registry, variable, &setting, &last_why));
    const char *text = format_text("%s", setting ? setting->text : "");
    free(setting);
    return text;
}

static void write_settings(const char *text, int depth)
{
    write_text("follow.new", format_text("%s=%s\nFOLLOW_DEPTH=%d\n", variable, text, depth));
    assert_int_equal(rename("follow.new", "follow.conf"), 0);
}

static void reload(void)
{
    assert_ok(plugreg_params_reload(registry, &last_why));
}

static void check_updates(const char *name)
{
    setenv(name, "./d.so", 1);
    START(name, .builtins = fallbacks);
    set("./b.so");
    assert_serves(slot, "b");
    set("builtin");
    assert_serves(slot, "builtin");
    set(NULL);
    assert_serves(slot, "d");
    set(PLUGREG_USE_DEFAULT);
    assert_serves(slot, "a");
    assert_int_equal(raised(INIT_HOOK), 5);
    assert_fails(plugreg_param_update(registry, "FOLLOW_NOTHING", "1", &last_why),
                 PLUGREG_NOT_FOUND, "FOLLOW_NOTHING");
    destroy_registry();
}

static void an_update_of_a_declared_variable_swaps(void)
{
    check_updates(DECLARED);
}

static void an_update_of_a_variable_that_no_set_declares_swaps(void)
{
    check_updates(UNDECLARED);
}

static void an_alias_and_the_last_of_several_assignments_count(void)
{
    START(DECLARED, 0);
    struct plugreg_slot *tuner = SLOT(.name = "tuner", .variable = UNDECLARED, .live = true);
    assert_loads(tuner, "./a.so");
    const struct plugreg_assignment all[] = {
        {UNDECLARED, "./absent.so"}, {"FOLLOW_OLD_NET", "./b.so"}, {UNDECLARED, "./c.so"}};
    assert_ok(plugreg_params_update(registry, all, COUNT(all), &last_why));
    assert_serves(slot, "b");
    assert_serves(tuner, "c");
}

static void a_plugin_that_fails_refuses_the_whole_update(void)
{
    START(DECLARED, .builtins = fallbacks);
    struct plugreg_slot *tuner = SLOT(.name = "tuner", .variable = UNDECLARED, .live = true);
    assert_loads(tuner, "./c.so");
    const struct plugreg_assignment all[] = {
        {"FOLLOW_DEPTH", "2"}, {DECLARED, "./absent.so"}, {UNDECLARED, "./b.so"}};
    assert_fails(plugreg_params_update(registry, all, COUNT(all), &last_why), PLUGREG_NOT_FOUND,
                 "net: FOLLOW_NET is set to \"./absent.so\"; ./absent.so was not found");
    assert_string_equal(diary(), "init c;init b;fini b;");
    fail_next_start(PLUGREG_INIT_FAILED);
    assert_fails(try_set("./b.so"), PLUGREG_INIT_FAILED, "the hook says no");
    assert_serves(slot, "a");
    assert_serves(tuner, "c");
    assert_string_equal(value(), "");
    assert_int_equal(host_depth(), 1);
}

static struct plugreg_update *prepare(const char *text)
{
    struct plugreg_update *update;
    assert_ok(plugreg_params_prepare(registry, &(struct plugreg_assignment){variable, text}, 1,
                                     &update, &last_why));
    return update;
}

static void a_prepared_update_has_its_plugin_ready(void)
{
    START(DECLARED, 0);
    plugreg_params_discard(prepare("./c.so"));
    struct plugreg_update *update = prepare("./b.so");
    assert_string_equal(diary(), "init c;fini c;init b;");
    assert_serves(slot, "a");
    assert_int_equal(unlink("b.so"), 0);
    assert_ok(plugreg_params_commit(update, &last_why));
    assert_serves(slot, "b");
}

static void the_same_value_swaps_only_if_another_plugin_has_been_put_there(void)
{
    START(DECLARED, 0);
    struct plugreg_plugin *a = plugreg_slot_pin(slot);
    set("./b.so");
    set("./b.so");
    assert_string_equal(diary(), "init b;");
    assert_ok(plugreg_slot_commit(slot, a, &last_why));
    assert_ok(plugreg_param_update(registry, "FOLLOW_DEPTH", "2", &last_why));
    reload();
    assert_serves(slot, "a");
    set("./b.so");
    assert_serves(slot, "b");
}

static void a_slot_that_is_not_in_use_stays_empty_and_does_not_fix_its_variable(void)
{
    assert_ok(plugreg_params_attach(registry, &host_params, &last_why));
    slot = SLOT(.variable = variable = "FOLLOW_FIXED", .live = true);
    set("./absent.so");
    reload();
    set("./b.so");
    assert_serves(slot, "");
    ensure_slot();
    assert_serves(slot, "b");
    assert_fails(try_set("./c.so"), PLUGREG_FIXED, "is fixed");
    assert_string_equal(diary(), "init b;");
}

static void an_optional_slot_is_filled_and_emptied(void)
{
    START(UNDECLARED, .optional = true, .candidates = NAMES("./absent.so"),
          .retired = fixture_hooks.retired);
    set("./b.so");
    assert_serves(slot, "b");
    set("none");
    assert_serves(slot, "");
    assert_int_equal(raised(RETIRED_HOOK), 1);
    set("./c.so");
    assert_serves(slot, "c");
}

static void a_slot_that_needs_a_plugin_refuses_none(void)
{
    START(DECLARED, 0);
    assert_fails(try_set("none"), PLUGREG_NOT_FOUND, "is set to \"none\"");
    assert_serves(slot, "a");
}

static void fixed_and_removed_slots_do_not_follow(void)
{
    START(UNDECLARED, 0);
    assert_ok(plugreg_slot_remove(slot));
    assert_fails(try_set("./b.so"), PLUGREG_NOT_FOUND, UNDECLARED);
    slot = SLOT(.variable = variable = DECLARED);
    ensure_slot();
    set("./b.so");
    reload();
    assert_serves(slot, "a");
}

static void check_reloads(const char *name)
{
    START(name, .quiet = true);
    write_settings("./b.so", 2);
    reload();
    assert_serves(slot, "b");

    assert_loads(slot, "./c.so");
    write_settings("./b.so", 3);
    reload();
    assert_serves(slot, "c");

    write_settings("./late.so", 4);
    log_take();
    reload();
    const char *log = log_take();
    assert_contains(log, format_text("error net: %s is set to \"./late.so\" at ", name));
    assert_contains(log, "follow.conf:1; ./late.so was not found");
    assert_serves(slot, "c");
    assert_int_equal(host_depth(), 4);
    copy_over("d.so", "late.so");
    reload();
    assert_serves(slot, "late");
}

static void a_reload_swaps_when_a_declared_variable_changes(void)
{
    check_reloads(DECLARED);
}

static void a_reload_swaps_when_a_variable_that_no_set_declares_changes(void)
{
    check_reloads(UNDECLARED);
}

static void a_slot_that_was_loaded_by_name_follows_only_a_change(void)
{
    variable = DECLARED;
    write_settings("./b.so", 1);
    assert_ok(plugreg_params_attach(registry, &host_params, &last_why));
    slot = SLOT(.variable = variable, .live = true);
    assert_loads(slot, "./c.so");
    reload();
    assert_serves(slot, "c");
    write_settings("./d.so", 1);
    reload();
    assert_serves(slot, "d");
}

static void a_watch_of_the_settings_swaps_and_logs_a_failure_even_of_a_quiet_slot(void)
{
    START(DECLARED, .quiet = true);
    assert_ok(plugreg_params_watch(registry, &last_why));
    write_settings("./absent.so", 2);
    assert_eventually(strstr(log_take(), "error net: FOLLOW_NET is set to \"./absent.so\""));
    assert_serves(slot, "a");
    write_settings("./b.so", 2);
    assert_eventually(!strcmp(serving(slot), "b"));
    destroy_registry();
}

static void set_b(void)
{
    set("./b.so");
}

static void set_c(void)
{
    set("./c.so");
}

static void an_update_during_the_first_use_is_not_lost(void)
{
    slot = SLOT(.variable = variable = UNDECLARED, .live = true);
    struct crew *user = stall_in(INIT_HOOK, ensure_slot), *updater = crew_start_waiting(1, set_b);
    resume();
    crew_join(user);
    crew_join(updater);
    assert_serves(slot, "b");
}

static void hear(void *user, const struct plugreg_param_info *before,
                 const struct plugreg_param_info *after)
{
    (void)user, (void)before, (void)after;
    raise_event(PARAM_LISTENER);
}

static void the_later_value_decides_though_its_plugin_came_first(void)
{
    START(DECLARED, 0);
    assert_ok(plugreg_params_listen(&host_params, hear, NULL, &last_why));
    once_on(PARAM_LISTENER, set_c);
    set_b();
    assert_string_equal(value(), "./c.so");
    assert_serves(slot, "c");
    assert_int_equal(raised(INIT_HOOK), 3);
    destroy_registry();
}

static void set_either(void)
{
    static unsigned turn;
    (__atomic_add_fetch(&turn, 1, __ATOMIC_RELAXED) % 2 ? set_b : set_c)();
}

static void racing_updates_leave_the_plugin_of_the_last(void)
{
    START(DECLARED, 0);
    for (int round = 0; round < 40; round++) {
        crew_join(crew_start(4, set_either));
        assert_string_equal(format_text("./%s.so", serving(slot)), value());
    }
    destroy_registry();
}

static void read_fixed(void)
{
    host_fixed();
}

static void the_prepare_refuses_a_value_that_its_own_init_has_made_too_late(void)
{
    START(DECLARED, 0);
    once_on(INIT_HOOK, read_fixed);
    const struct plugreg_assignment all[] = {{"FOLLOW_FIXED", "x"}, {DECLARED, "./b.so"}};
    struct plugreg_update *update;
    assert_fails(plugreg_params_prepare(registry, all, COUNT(all), &update, &last_why),
                 PLUGREG_FIXED, "FOLLOW_FIXED");
    assert_string_equal(diary(), "init b;fini b;");
}

static void make_and_use_the_slot(void)
{
    slot = SLOT(.variable = variable, .live = true);
    ensure_slot();
}

static void a_slot_that_is_made_after_the_prepare_follows_the_commit(void)
{
    assert_ok(plugreg_params_attach(registry, &host_params, &last_why));
    variable = DECLARED;
    struct plugreg_update *update = prepare("./b.so");
    make_and_use_the_slot();
    assert_ok(plugreg_params_commit(update, &last_why));
    assert_serves(slot, "b");
}

static void a_slot_that_is_made_again_after_the_prepare_follows_the_commit(void)
{
    START(DECLARED, 0);
    struct plugreg_update *update = prepare("./b.so");
    assert_ok(plugreg_slot_remove(slot));
    make_and_use_the_slot();
    assert_ok(plugreg_params_commit(update, &last_why));
    assert_serves(slot, "b");
    destroy_registry();
}

static void two_slots_on_one_variable_both_swap_or_neither(void)
{
    START(DECLARED, .builtins = fallbacks);
    struct plugreg_slot *other = SLOT(.name = "other", .variable = "FOLLOW_OLD_NET", .live = true);
    assert_loads(other, "./c.so");
    assert_fails(try_set("builtin"), PLUGREG_NOT_FOUND, "other: ");
    assert_serves(slot, "a");
    set_b();
    assert_serves(slot, "b");
    assert_serves(other, "b");
}

static void load_d(void)
{
    assert_loads(slot, "./d.so");
}

static void a_hook_can_update_while_another_update_waits_for_it(void)
{
    START(DECLARED, .published = fixture_hooks.published, .retired = fixture_hooks.retired);
    struct crew *loader = stall_in(PUBLISHED_HOOK, load_d), *updater = crew_start_waiting(1, set_b);
    once_on(RETIRED_HOOK, set_c);
    resume();
    crew_join(loader);
    crew_join(updater);
    assert_serves(slot, "c");
}

static void a_swap_that_a_reload_could_not_make_stays_due(void)
{
    START(DECLARED, 0);
    write_settings("./late.so", 1);
    reload();
    assert_fails(plugreg_slot_load(slot, NULL, &last_why), PLUGREG_NOT_FOUND, "late.so");
    copy_over("d.so", "late.so");
    struct plugreg_plugin *trial;
    assert_ok(plugreg_slot_prepare(slot, NULL, &trial, &last_why));
    assert_ok(plugreg_slot_discard(trial));
    reload();
    assert_serves(slot, "late");
}

static void a_default_choice_of_the_hosts_settles_what_was_due(void)
{
    START(DECLARED, 0);
    write_settings("./late.so", 1);
    reload();
    copy_over("d.so", "late.so");
    assert_loads(slot, NULL);
    load_d();
    reload();
    assert_serves(slot, "d");
}

static void the_host_learns_from_the_slot_what_a_reload_could_not_do(void)
{
    variable = DECLARED;
    write_settings("./b.so", 1);
    assert_ok(plugreg_params_attach(registry, &host_params, &last_why));
    slot = SLOT(.variable = variable, .live = true);
    load_d();
    assert_ok(plugreg_slot_follow(slot, &last_why));
    assert_serves(slot, "d");
    write_settings("./late.so", 1);
    reload();
    assert_fails(plugreg_slot_follow(slot, &last_why), PLUGREG_NOT_FOUND, "follow.conf:1");
    copy_over("d.so", "late.so");
    assert_ok(plugreg_slot_follow(slot, &last_why));
    assert_serves(slot, "late");
    assert_ok(plugreg_slot_follow(slot, &last_why));
    assert_int_equal(raised(INIT_HOOK), 2);
    assert_fails(plugreg_slot_follow(SLOT(.name = "fixed", .variable = variable), &last_why),
                 PLUGREG_INVALID, "fixed: it is not a live slot");
    assert_fails(plugreg_slot_follow(NULL, &last_why), PLUGREG_INVALID, "NULL");
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(an_update_of_a_declared_variable_swaps),
        SCENARIO(an_update_of_a_variable_that_no_set_declares_swaps),
        SCENARIO(an_alias_and_the_last_of_several_assignments_count),
        SCENARIO(a_plugin_that_fails_refuses_the_whole_update),
        SCENARIO(a_prepared_update_has_its_plugin_ready),
        SCENARIO(the_same_value_swaps_only_if_another_plugin_has_been_put_there),
        SCENARIO(a_slot_that_is_not_in_use_stays_empty_and_does_not_fix_its_variable),
        SCENARIO(an_optional_slot_is_filled_and_emptied),
        SCENARIO(a_slot_that_needs_a_plugin_refuses_none),
        SCENARIO(fixed_and_removed_slots_do_not_follow),
        SCENARIO(a_reload_swaps_when_a_declared_variable_changes),
        SCENARIO(a_reload_swaps_when_a_variable_that_no_set_declares_changes),
        SCENARIO(a_slot_that_was_loaded_by_name_follows_only_a_change),
        SCENARIO(a_watch_of_the_settings_swaps_and_logs_a_failure_even_of_a_quiet_slot),
        SCENARIO(an_update_during_the_first_use_is_not_lost),
        SCENARIO(the_later_value_decides_though_its_plugin_came_first),
        SCENARIO(racing_updates_leave_the_plugin_of_the_last),
        SCENARIO(the_prepare_refuses_a_value_that_its_own_init_has_made_too_late),
        SCENARIO(a_slot_that_is_made_after_the_prepare_follows_the_commit),
        SCENARIO(a_slot_that_is_made_again_after_the_prepare_follows_the_commit),
        SCENARIO(two_slots_on_one_variable_both_swap_or_neither),
        SCENARIO(a_hook_can_update_while_another_update_waits_for_it),
        SCENARIO(a_swap_that_a_reload_could_not_make_stays_due),
        SCENARIO(a_default_choice_of_the_hosts_settles_what_was_due),
        SCENARIO(the_host_learns_from_the_slot_what_a_reload_could_not_do),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

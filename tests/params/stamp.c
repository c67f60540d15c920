/* The stamp that lets an agreement reuse its fingerprint. */
#include "tests/params/scenarios.h"

#include <plugreg/adapter.h>

static uint64_t last;

/* As an agreement does, it looks at the unread parameters; that alone must change nothing. */
static void assert_changed(void)
{
    assert_int_not_equal(plugreg_stamp(registry), last);
    assert_ok(plugreg_params_check(registry, &last_why));
    last = plugreg_stamp(registry);
    assert_ok(plugreg_params_check(registry, &last_why));
    assert_int_not_equal(last, 0);
    assert_int_equal(plugreg_stamp(registry), last);
}

static void each_change_of_a_value_or_a_plugin_changes_the_stamp(void)
{
    conf("");
    attach();
    assert_changed();
    assert_updates("T_NUMBER", "9");
    assert_changed();
    assert_ok(plugreg_param_set_default(&t_count_param, "5", &last_why));
    assert_changed();
    conf("T_COUNT=6\n");
    assert_ok(plugreg_params_reload(registry, &last_why));
    assert_changed();
    struct plugreg_slot *slot = serve(PLUGIN("params_v1"));
    assert_changed();
    plugreg_slot_unload(slot);
    assert_changed();
    assert_ok(plugreg_params_detach(registry, &t_params));
    assert_changed();
}

static void the_environment_counts_by_its_content_until_the_set_is_frozen(void)
{
    static char entry[] = "T_COUNT=5";
    attach();
    assert_changed();
    putenv(entry);
    assert_changed();
    entry[strlen(entry) - 1] = '6';
    assert_changed();
    put("HOME", scratch("home"));
    assert_changed();
    assert_ok(plugreg_params_freeze(&t_params, &last_why));
    assert_changed();
    unsetenv("T_COUNT");
    assert_int_equal(plugreg_stamp(registry), last);
}

static const char *nothing(void *user, const char *name)
{
    (void)user, (void)name;
    return NULL;
}

static void there_is_none_while_a_callback_may_give_new_values(void)
{
    struct plugreg_sources sources = {.size = sizeof sources, .environment = nothing};
    attach();
    assert_ok(plugreg_params_set_sources(&t_params, &sources, &last_why));
    assert_int_equal(plugreg_stamp(registry), 0);
    assert_ok(plugreg_params_freeze(&t_params, &last_why));
    assert_changed();
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(each_change_of_a_value_or_a_plugin_changes_the_stamp),
        SCENARIO(the_environment_counts_by_its_content_until_the_set_is_frozen),
        SCENARIO(there_is_none_while_a_callback_may_give_new_values),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

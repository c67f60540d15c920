/* A replaced plugin follows changes while it is pinned, and has no say in them. */
#include "tests/params/scenarios.h"

static struct plugreg_slot *slot;
static struct plugreg_plugin *old;

/* The listening plugin has T_V_RAILS, and takes a T_V_DEPTH of up to 10. */
static void replace_the_listening_plugin(void)
{
    slot = serve(PLUGIN("params_listening"));
    old = plugreg_slot_pin(slot);
    assert_ok(plugreg_slot_load(slot, PLUGIN("params_v1"), &last_why));
    await_reclaimer_at_rest();
}

static void it_gets_updates_resets_and_reloads_and_its_listener_hears(void)
{
    conf("");
    attach();
    replace_the_listening_plugin();
    assert_updates("T_V_DEPTH", "7");
    assert_int_equal(depth_of(old), 7);
    assert_int_equal(raised(LISTENER), 1);
    assert_updates("T_V_DEPTH", NULL);
    assert_int_equal(depth_of(old), 3);
    conf("T_V_DEPTH=9\n");
    assert_ok(plugreg_params_reload(registry, &last_why));
    assert_int_equal(depth_of(old), 9);
    assert_string_equal(log_take(), "");
    plugreg_plugin_unpin(old);
}

static void it_cannot_refuse_a_change(void)
{
    conf("");
    attach();
    replace_the_listening_plugin();
    assert_updates("T_V_DEPTH", "50");
    assert_string_equal(text_of("T_V_DEPTH"), "50");
    assert_int_equal(depth_of(old), 3);
    assert_contains(log_take(),
                    "still in use keeps old values: update: T_V_DEPTH=50 is outside 1..10");
    assert_updates("T_V_DEPTH", NULL);
    conf("T_V_DEPTH=60\n");
    assert_ok(plugreg_params_reload(registry, &last_why));
    assert_int_equal(depth_of(old), 3);
    assert_updates("T_V_DEPTH", "8");
    assert_int_equal(depth_of(old), 8);
    plugreg_plugin_unpin(old);
}

static void a_line_that_it_refuses_does_not_cost_it_the_others(void)
{
    conf("");
    attach();
    replace_the_listening_plugin();
    conf("T_V_RAILS=many\nT_V_DEPTH=7\n");
    assert_ok(plugreg_params_reload(registry, &last_why));
    assert_int_equal(depth_of(old), 7);
    assert_contains(log_take(), "T_V_RAILS=many");
    plugreg_plugin_unpin(old);
}

static void a_name_that_only_it_has_can_be_updated_until_it_is_closed(void)
{
    replace_the_listening_plugin();
    assert_string_equal(text_of("T_V_RAILS"), "(absent)");
    assert_updates("T_V_RAILS", "2");
    assert_int_equal(raised(LISTENER), 1);
    plugreg_plugin_unpin(old);
    assert_ok(plugreg_drain(registry, DRAIN_MS, &last_why));
    assert_fails(plugreg_param_update(registry, "T_V_RAILS", "1", &last_why), PLUGREG_NOT_FOUND,
                 "T_V_RAILS");
}

static void update(void)
{
    assert_updates("T_V_DEPTH", "7");
}

static void drain(void)
{
    assert_ok(plugreg_drain(registry, DRAIN_MS, &last_why));
}

static bool finalised;

static void fini(void *user, const struct plugreg_plugin *plugin)
{
    (void)user, (void)plugin;
    __atomic_store_n(&finalised, true, __ATOMIC_RELAXED);
}

/* Its grace period has passed by then, so the change's read section no longer holds it. */
static void its_fini_waits_for_its_listener(void)
{
    static const struct plugreg_symbol symbols[] = {{.name = "versioned_depth"}, {0}};
    struct plugreg_slot_spec spec = {.size = sizeof spec,
                                     .name = "net",
                                     .symbols = symbols,
                                     .table_size = sizeof(void *),
                                     .fini = fini};
    assert_ok(plugreg_slot_create(registry, &spec, &slot, &last_why));
    assert_ok(plugreg_slot_load(slot, PLUGIN("params_listening"), &last_why));
    old = plugreg_slot_pin(slot);
    plugreg_slot_unload(slot);
    await_reclaimer_at_rest();
    struct crew *writer = stall_in(LISTENER, update);
    plugreg_plugin_unpin(old);
    struct crew *closer = crew_start_waiting(1, drain);
    assert_false(__atomic_load_n(&finalised, __ATOMIC_RELAXED));
    resume();
    crew_join(writer);
    crew_join(closer);
    assert_true(finalised);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(it_gets_updates_resets_and_reloads_and_its_listener_hears),
        SCENARIO(it_cannot_refuse_a_change),
        SCENARIO(a_line_that_it_refuses_does_not_cost_it_the_others),
        SCENARIO(a_name_that_only_it_has_can_be_updated_until_it_is_closed),
        SCENARIO(its_fini_waits_for_its_listener),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

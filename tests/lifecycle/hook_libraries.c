/* The library of a hook stays mapped while the hook runs, and no hook is called once it is gone. */
#include "tests/lifecycle/fixture.h"

static void use_hooks_of_a_library(void)
{
    const struct hooks *hooks = open_hooks();
    slot = SLOT(.init = hooks->init, .fini = hooks->fini, .live = true);
    list = make_list("./b.so", hooks);
}

static void close_the_library_during(enum event hook, void (*cause)(void))
{
    struct crew *crew = stall_in(hook, cause);
    close_hooks();
    assert_int_equal(raised(LIBRARY_DESTRUCTOR), 0);
    resume();
    crew_join(crew);
    assert_eventually(!count_mappings("life-hooks"));
}

static void it_stays_during_a_fini_on_plugregs_thread(void)
{
    use_hooks_of_a_library();
    ensure_slot();
    close_the_library_during(FINI_HOOK, unload_slot);
}

static void it_stays_during_an_init_on_plugregs_thread(void)
{
    use_hooks_of_a_library();
    watch_slot();
    close_the_library_during(INIT_HOOK, renew_watched_file);
}

static void remove_the_vendor(void)
{
    assert_ok(plugreg_vendors_remove(list, "b", &last_why));
}

static void it_stays_during_a_release_on_plugregs_thread(void)
{
    use_hooks_of_a_library();
    close_the_library_during(RELEASE_HOOK, remove_the_vendor);
}

static void it_stays_during_an_init_on_a_hosts_thread(void)
{
    use_hooks_of_a_library();
    close_the_library_during(INIT_HOOK, ensure_slot);
}

static void it_stays_during_an_admit_on_a_hosts_thread(void)
{
    use_hooks_of_a_library();
    close_the_library_during(ADMIT_HOOK, ensure_list);
}

static void close_slot(void)
{
    assert_ok(plugreg_slot_close(slot, DRAIN_MS, &last_why));
}

static void it_stays_during_the_fini_of_a_close(void)
{
    use_hooks_of_a_library();
    ensure_slot();
    close_the_library_during(FINI_HOOK, close_slot);
}

static void it_stays_during_the_fini_of_a_destroy(void)
{
    use_hooks_of_a_library();
    ensure_slot();
    close_the_library_during(FINI_HOOK, destroy_registry);
}

static void unload_and_drain(void)
{
    unload_slot();
    drain_registry();
}

static void it_stays_during_the_fini_of_a_drain(void)
{
    use_hooks_of_a_library();
    ensure_slot();

    /* Another fini of this registry keeps plugreg's thread away, so the drain runs ours. */
    struct plugreg_slot *busy = SLOT(.name = "busy");
    assert_loads(busy, "./c.so");
    once_on(FINI_HOOK, stall);
    plugreg_slot_unload(busy);
    await_stall();

    struct crew *drainer = stall_in(FINI_HOOK, unload_and_drain);
    close_hooks();
    assert_int_equal(raised(LIBRARY_DESTRUCTOR), 0);
    resume();
    resume();
    crew_join(drainer);
    assert_int_equal(count_mappings("life-hooks"), 0);
}

static void a_fini_whose_library_is_gone_is_not_called_and_its_plugin_stays(void)
{
    use_hooks_of_a_library();
    ensure_slot();
    ensure_list();
    close_hooks();
    assert_int_equal(count_mappings("life-hooks"), 0);
    assert_fails(plugreg_slot_close(slot, DRAIN_MS, &last_why), PLUGREG_UNAVAILABLE, "got no fini");
    remove_the_vendor();
    await_reclaimer_at_rest();
    assert_string_equal(diary(), "init a;admit b;");
    assert_int_equal(raised(PLUGIN_DESTRUCTOR), 0);
}

static void a_destroy_says_that_it_could_not_call_a_fini(void)
{
    use_hooks_of_a_library();
    ensure_slot();
    assert_loads(SLOT(.name = "other"), "./c.so");
    close_hooks();
    assert_fails(plugreg_destroy(registry), PLUGREG_UNAVAILABLE, "");
    assert_contains(log_take(), "got no fini");
    assert_string_equal(diary(), "init a;init c;fini c;");
}

static void a_list_is_not_filled_with_hooks_that_are_gone(void)
{
    use_hooks_of_a_library();
    close_hooks();
    assert_fails(plugreg_vendors_ensure(list, &last_why), PLUGREG_INVALID, "has been unloaded");
    assert_int_equal(raised(PLUGIN_CONSTRUCTOR), 0);
}

static void a_slot_is_not_filled_with_hooks_that_are_gone(void)
{
    use_hooks_of_a_library();
    close_hooks();
    assert_fails(plugreg_slot_ensure(slot, &last_why), PLUGREG_INVALID, "has been unloaded");
    assert_int_equal(raised(PLUGIN_CONSTRUCTOR), 0);
}

static void a_library_may_close_its_plugins_in_its_destructor(void)
{
    use_hooks_of_a_library();
    ensure_slot();
    once_on(LIBRARY_DESTRUCTOR, close_slot);
    close_hooks();
    assert_string_equal(diary(), "init a;fini a;");
}

static void a_drain_and_a_destroy_tell_of_a_fini_that_plugregs_thread_left_out(void)
{
    use_hooks_of_a_library();
    ensure_slot();
    close_hooks();
    unload_slot();
    await_reclaimer_at_rest();
    assert_fails(plugreg_drain(registry, DRAIN_MS, &last_why), PLUGREG_UNAVAILABLE, "got no fini");
    drain_registry(); /* it has been told */
    assert_fails(plugreg_destroy(registry), PLUGREG_UNAVAILABLE, "");
    assert_string_equal(diary(), "init a;");
}

static void use_tenure_hooks_of_a_library(void)
{
    const struct hooks *hooks = open_hooks();
    slot = SLOT(.published = hooks->published, .retired = hooks->retired, .live = true);
}

static void it_stays_during_a_published_hook_on_plugregs_thread(void)
{
    use_tenure_hooks_of_a_library();
    watch_slot();
    close_the_library_during(PUBLISHED_HOOK, renew_watched_file);
}

static void it_stays_during_a_retired_hook(void)
{
    use_tenure_hooks_of_a_library();
    ensure_slot();
    close_the_library_during(RETIRED_HOOK, unload_slot);
}

static void a_retired_hook_whose_library_is_gone_is_not_called(void)
{
    use_tenure_hooks_of_a_library();
    ensure_slot();
    close_hooks();
    assert_fails(plugreg_slot_load(slot, "./b.so", &last_why), PLUGREG_INVALID, "been unloaded");
    close_slot();
    assert_contains(log_take(), "retired hooks are not called, since their library has been");
    assert_string_equal(diary(), "init a;published a;fini a;");
}

static void a_library_hears_of_the_close_in_its_destructor(void)
{
    use_tenure_hooks_of_a_library();
    ensure_slot();
    once_on(LIBRARY_DESTRUCTOR, close_slot);
    close_hooks();
    assert_string_equal(diary(), "init a;published a;retired a;fini a;");
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(it_stays_during_a_fini_on_plugregs_thread),
        SCENARIO(it_stays_during_an_init_on_plugregs_thread),
        SCENARIO(it_stays_during_a_release_on_plugregs_thread),
        SCENARIO(it_stays_during_an_init_on_a_hosts_thread),
        SCENARIO(it_stays_during_an_admit_on_a_hosts_thread),
        SCENARIO(it_stays_during_the_fini_of_a_close),
        SCENARIO(it_stays_during_the_fini_of_a_destroy),
        SCENARIO(it_stays_during_the_fini_of_a_drain),
        SCENARIO(a_fini_whose_library_is_gone_is_not_called_and_its_plugin_stays),
        SCENARIO(a_destroy_says_that_it_could_not_call_a_fini),
        SCENARIO(a_list_is_not_filled_with_hooks_that_are_gone),
        SCENARIO(a_slot_is_not_filled_with_hooks_that_are_gone),
        SCENARIO(a_library_may_close_its_plugins_in_its_destructor),
        SCENARIO(a_drain_and_a_destroy_tell_of_a_fini_that_plugregs_thread_left_out),
        SCENARIO(it_stays_during_a_published_hook_on_plugregs_thread),
        SCENARIO(it_stays_during_a_retired_hook),
        SCENARIO(a_retired_hook_whose_library_is_gone_is_not_called),
        SCENARIO(a_library_hears_of_the_close_in_its_destructor),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

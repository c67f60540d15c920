/* After a remove has succeeded, only the finis of the slot's plugins may run. */
#include "tests/lifecycle/fixture.h"

static void remove_slot(void)
{
    assert_ok(plugreg_slot_remove(slot));
}

static void load_in_vain(void)
{
    assert_fails(plugreg_slot_load(slot, "./a.so", &last_why), PLUGREG_INVALID, "has been removed");
}

static void remove_during(enum event hook)
{
    slot = SLOT(.live = true);
    struct crew *loader = stall_in(hook, load_in_vain);
    struct crew *remover = crew_start_waiting(1, remove_slot);
    assert_null(plugreg_slot_find(registry, "net"));
    resume();
    crew_join(remover);
    crew_join(loader);
    assert_serves(slot, "");
}

static void a_remove_waits_for_a_running_init_whose_plugin_is_then_finalised(void)
{
    remove_during(INIT_HOOK);
    assert_string_equal(diary(), "init a;fini a;");
}

static void a_remove_waits_for_a_running_adapt_and_no_init_follows(void)
{
    remove_during(ADAPT_HOOK);
    assert_string_equal(diary(), "");
}

static void a_load_that_was_queued_behind_an_init_runs_no_hook(void)
{
    slot = SLOT(.live = true);
    struct crew *first = stall_in(INIT_HOOK, load_in_vain);
    struct crew *second = crew_start_waiting(1, load_in_vain);
    struct crew *remover = crew_start_waiting(1, remove_slot);
    resume();
    crew_join(first);
    crew_join(second);
    crew_join(remover);
    assert_int_equal(raised(ADAPT_HOOK), 1);
    assert_string_equal(diary(), "init a;fini a;");
}

static void no_hook_follows_a_remove_during_a_reloads_constructor(void)
{
    slot = SLOT(.live = true);
    watch_slot();
    crew_join(stall_in(PLUGIN_CONSTRUCTOR, renew_watched_file));
    remove_slot();
    resume();
    assert_eventually(raised(PLUGIN_DESTRUCTOR) == 2);
    assert_int_equal(raised(ADAPT_HOOK), 1);
    assert_string_equal(diary(), "init a;fini a;");
}

static void a_remove_waits_for_neither_a_pin_nor_a_fini(void)
{
    slot = SLOT(.live = true);
    ensure_slot();
    crew_join(stall_in(FINI_HOOK, unload_slot));
    assert_loads(slot, "./b.so");
    struct plugreg_plugin *pinned = plugreg_slot_pin(slot);
    remove_slot();
    assert_string_equal(diary(), "init a;fini a;init b;");
    resume();
    plugreg_plugin_unpin(pinned);
    drain_registry();
    assert_string_equal(diary(), "fini b;");
}

static void a_remove_inside_a_section_succeeds_and_the_fini_follows_it(void)
{
    slot = SLOT(0);
    ensure_slot();
    struct plugreg_guard guard = plugreg_read_begin();
    remove_slot();
    await_others_blocked();
    assert_int_equal(raised(FINI_HOOK), 0);
    plugreg_read_end(guard);
    assert_eventually(raised(FINI_HOOK) == 1);
    remove_slot();
    assert_ok(plugreg_slot_remove(NULL));
}

static void a_slots_own_hooks_may_remove_it(void)
{
    slot = SLOT(0);
    once_on(ADAPT_HOOK, remove_slot);
    load_in_vain();
    assert_string_equal(diary(), "");

    slot = SLOT(0);
    once_on(INIT_HOOK, remove_slot);
    load_in_vain();
    assert_string_equal(diary(), "init a;fini a;");

    slot = SLOT(0);
    once_on(FINI_HOOK, remove_slot);
    ensure_slot();
    assert_ok(plugreg_slot_close(slot, DRAIN_MS, &last_why));
    assert_null(plugreg_slot_find(registry, "net"));
}

static void a_close_of_an_empty_slot_succeeds_only_once_its_last_plugin_is_closed(void)
{
    slot = SLOT(0);
    ensure_slot();
    struct plugreg_plugin *pinned = plugreg_slot_pin(slot);
    unload_slot();
    for (int i = 0; i < 2; i++)
        assert_fails(plugreg_slot_close(slot, 1, &last_why), PLUGREG_TIMEOUT, "a.so");
    plugreg_plugin_unpin(pinned);
    assert_ok(plugreg_slot_close(slot, DRAIN_MS, &last_why));
    assert_string_equal(diary(), "init a;fini a;");
    assert_int_equal(raised(PLUGIN_DESTRUCTOR), 1);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(a_remove_waits_for_a_running_init_whose_plugin_is_then_finalised),
        SCENARIO(a_remove_waits_for_a_running_adapt_and_no_init_follows),
        SCENARIO(a_load_that_was_queued_behind_an_init_runs_no_hook),
        SCENARIO(no_hook_follows_a_remove_during_a_reloads_constructor),
        SCENARIO(a_remove_waits_for_neither_a_pin_nor_a_fini),
        SCENARIO(a_remove_inside_a_section_succeeds_and_the_fini_follows_it),
        SCENARIO(a_slots_own_hooks_may_remove_it),
        SCENARIO(a_close_of_an_empty_slot_succeeds_only_once_its_last_plugin_is_closed),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

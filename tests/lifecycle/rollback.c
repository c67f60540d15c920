/* A plugin that has several uses, or gets one again, is started once and finalised once. */
#include "tests/lifecycle/fixture.h"

static struct plugreg_plugin *old;

static void swap_from_a_pinned_plugin(void)
{
    slot = SLOT(.live = true);
    ensure_slot();
    old = plugreg_slot_pin(slot);
    assert_loads(slot, "./b.so");
    await_reclaimer_at_rest();
    diary();
}

static void roll_back(void)
{
    assert_ok(plugreg_slot_commit(slot, old, &last_why));
}

static void committing_a_pinned_retired_plugin_serves_it_again_with_no_init(void)
{
    swap_from_a_pinned_plugin();
    roll_back();
    plugreg_plugin_unpin(old);
    drain_registry();
    assert_serves(slot, "a");
    assert_string_equal(diary(), "fini b;");
    destroy_registry();
    assert_string_equal(diary(), "fini a;");
}

static void two_pinned_plugins_can_take_turns(void)
{
    swap_from_a_pinned_plugin();
    struct plugreg_plugin *newer = plugreg_slot_pin(slot);
    for (int i = 0; i < 2 * PLUGREG_BACKLOG_MAX; i++) {
        assert_ok(plugreg_slot_commit(slot, i % 2 ? newer : old, &last_why));
        assert_serves(slot, i % 2 ? "b" : "a");
    }
    assert_string_equal(diary(), "");
    plugreg_plugin_unpin(old);
    plugreg_plugin_unpin(newer);
    destroy_registry();
    assert_int_equal(raised(FINI_HOOK), 2);
}

static void a_rollback_needs_a_new_grace_period_before_the_fini(void)
{
    swap_from_a_pinned_plugin();
    roll_back();
    plugreg_plugin_unpin(old);
    drain_registry();
    diary();
    struct stuck_reader *reader = stuck_reader_start();
    assert_fails(plugreg_slot_close(slot, 20, &last_why), PLUGREG_TIMEOUT, "a read section");
    assert_string_equal(diary(), "");
    stuck_reader_stop(reader);
    destroy_registry();
}

static void a_fixed_slot_rolls_back_only_while_it_is_empty(void)
{
    slot = SLOT(0);
    ensure_slot();
    old = plugreg_slot_pin(slot);
    unload_slot();
    assert_loads(slot, "./b.so");
    assert_fails(plugreg_slot_commit(slot, old, &last_why), PLUGREG_FIXED, "the slot is fixed");
    assert_ok(plugreg_slot_close(slot, DRAIN_MS, &last_why));
    roll_back();
    plugreg_plugin_unpin(old);
    assert_serves(slot, "a");
    assert_string_equal(diary(), "init a;init b;fini b;");
}

static void a_removed_slots_plugin_does_not_come_back(void)
{
    swap_from_a_pinned_plugin();
    assert_ok(plugreg_slot_remove(slot));
    assert_ptr_equal(SLOT(.live = true), slot);
    assert_fails(plugreg_slot_commit(slot, old, &last_why), PLUGREG_INVALID, "has been removed");
    assert_serves(slot, "");
    plugreg_plugin_unpin(old);
    destroy_registry();
}

static void close_in_vain(void)
{
    assert_fails(plugreg_slot_close(slot, DRAIN_MS, &last_why), PLUGREG_IN_USE,
                 "is also prepared, or serves again");
}

static void a_rollback_ends_a_close_that_waits_for_the_pin(void)
{
    slot = SLOT(.live = true);
    ensure_slot();
    old = plugreg_slot_pin(slot);
    struct crew *closer = crew_start_waiting(1, close_in_vain);
    roll_back();
    plugreg_plugin_unpin(old);
    crew_join(closer);
    assert_serves(slot, "a");
    assert_string_equal(diary(), "init a;");
}

static struct plugreg_plugin *serve_and_prepare_one_image(void)
{
    slot = SLOT(.live = true);
    assert_loads(slot, "./kept.so");
    struct plugreg_plugin *prepared;
    assert_ok(plugreg_slot_prepare(slot, "./kept.so", &prepared, &last_why));
    return prepared;
}

static void a_plugin_that_is_also_prepared_is_not_closed(void)
{
    struct plugreg_plugin *prepared = serve_and_prepare_one_image();
    close_in_vain();
    assert_serves(slot, "");
    drain_registry();
    assert_ok(plugreg_slot_commit(slot, prepared, &last_why));
    assert_serves(slot, "kept");
    assert_string_equal(diary(), "init kept;");
    destroy_registry();
}

static void a_discard_does_not_finalise_a_plugin_that_also_serves(void)
{
    assert_ok(plugreg_slot_discard(serve_and_prepare_one_image()));
    drain_registry();
    assert_serves(slot, "kept");
    assert_string_equal(diary(), "init kept;");
}

static void the_last_release_leaves_a_plugin_that_is_also_prepared(void)
{
    struct plugreg_plugin *prepared = serve_and_prepare_one_image();
    assert_ok(plugreg_slot_release(plugreg_slot_hold(slot), &last_why));
    assert_string_equal(diary(), "init kept;");
    assert_ok(plugreg_slot_discard(prepared));
    drain_registry();
    assert_string_equal(diary(), "fini kept;");
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(committing_a_pinned_retired_plugin_serves_it_again_with_no_init),
        SCENARIO(two_pinned_plugins_can_take_turns),
        SCENARIO(a_rollback_needs_a_new_grace_period_before_the_fini),
        SCENARIO(a_fixed_slot_rolls_back_only_while_it_is_empty),
        SCENARIO(a_removed_slots_plugin_does_not_come_back),
        SCENARIO(a_rollback_ends_a_close_that_waits_for_the_pin),
        SCENARIO(a_plugin_that_is_also_prepared_is_not_closed),
        SCENARIO(a_discard_does_not_finalise_a_plugin_that_also_serves),
        SCENARIO(the_last_release_leaves_a_plugin_that_is_also_prepared),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

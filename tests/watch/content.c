/* What a watch compares a plugin's file with. */
#include "tests/support/shortage.h"
#include "tests/watch/fixture.h"

static void write_the_same_again(void)
{
    shell("touch codec.so && cp codec.so same && cp same codec.so && mv same codec.so");
    await_look_after(STILL_MS);
}

static void the_same_content_does_nothing(void)
{
    watch_one("codec.so");
    write_the_same_again();
    assert_int_equal(raised(INIT_HOOK), 1);
    copy_over(TWO, "codec.so");
    assert_comes(2);
    write_the_same_again();
    assert_int_equal(raised(INIT_HOOK), 2);
}

static void a_refused_build_is_tried_and_logged_once(void)
{
    watch_one("codec.so");
    make_inits_return(PLUGREG_INIT_FAILED);
    rename_over(TWO, "codec.so");
    assert_eventually(logged("failed to initialise"));
    write_the_same_again();
    assert_int_equal(raised(INIT_HOOK), 2);
    assert_int_equal(logged("\n"), 1);
}

static void a_build_that_the_host_has_loaded_is_not_loaded_again(void)
{
    kernel.is_deaf = true;
    watch_one("codec.so");
    assert_loads(slot, rename_over(TWO, "./codec.so"));
    await_look_after(0);
    await_look_after(STILL_MS);
    assert_int_equal(raised(INIT_HOOK), 2);
}

static void a_commit_of_an_older_build_is_caught_up_with(void)
{
    watch_one("codec.so");
    struct plugreg_plugin *older;
    assert_ok(plugreg_slot_prepare(slot, "./codec.so", &older, &last_why));
    rename_over(TWO, "codec.so");
    assert_comes(2);
    assert_ok(plugreg_slot_commit(slot, older, &last_why));
    assert_comes(2);
}

static void roll_back(struct plugreg_plugin *pinned)
{
    assert_ok(plugreg_slot_commit(slot, pinned, &last_why));
    plugreg_plugin_unpin(pinned);
}

static void assert_rollback_lasts_until_a_new_build(void)
{
    write_the_same_again();
    assert_int_equal(serving(slot), 1);
    rename_over(THREE, "codec.so");
    assert_comes(3);
    rename_over(TWO, "codec.so");
    assert_comes(2);
}

static void a_rollback_of_the_watchs_swap_lasts(void)
{
    watch_one("codec.so");
    struct plugreg_plugin *old = plugreg_slot_pin(slot);
    rename_over(TWO, "codec.so");
    assert_comes(2);
    roll_back(old);
    assert_rollback_lasts_until_a_new_build();
}

static void a_rollback_lasts_though_the_watch_had_not_seen_the_file(void)
{
    kernel.is_deaf = true;
    watch_one("codec.so");
    struct plugreg_plugin *old = plugreg_slot_pin(slot);
    assert_loads(slot, rename_over(TWO, "./codec.so"));
    roll_back(old);
    await_look_after(0);
    await_look_after(STILL_MS);
    assert_int_equal(serving(slot), 1);
    rename_over(THREE, "codec.so");
    assert_comes(3);
}

static void a_rollback_lasts_through_the_start_of_a_watch(void)
{
    make_live_slot();
    assert_loads(slot, copy_over(ONE, "./codec.so"));
    struct plugreg_plugin *old = plugreg_slot_pin(slot);
    assert_loads(slot, rename_over(TWO, "./codec.so"));
    roll_back(old);
    assert_ok(plugreg_slot_watch(slot, &last_why));
    assert_rollback_lasts_until_a_new_build();
}

static void a_rollback_lasts_though_the_file_could_not_be_read_then(void)
{
    watch_one("codec.so");
    struct plugreg_plugin *old = plugreg_slot_pin(slot);
    rename_over(TWO, "codec.so");
    assert_comes(2);
    await_others_blocked();
    run_short_of_descriptors(0);
    roll_back(old);
    end_shortage();
    assert_rollback_lasts_until_a_new_build();
}

static void put_three(void)
{
    rename_over(THREE, "codec.so");
}

static void a_rollback_does_not_lose_a_newer_build_that_is_on_its_way(void)
{
    watch_one("codec.so");
    struct plugreg_plugin *old = plugreg_slot_pin(slot);
    rename_over(TWO, "codec.so");
    assert_comes(2);
    crew_join(stall_in(INIT_HOOK, put_three));
    roll_back(old);
    resume();
    assert_comes(3);
}

const struct scenario content_scenarios[] = {
    SCENARIO(the_same_content_does_nothing),
    SCENARIO(a_refused_build_is_tried_and_logged_once),
    SCENARIO(a_build_that_the_host_has_loaded_is_not_loaded_again),
    SCENARIO(a_commit_of_an_older_build_is_caught_up_with),
    SCENARIO(a_rollback_of_the_watchs_swap_lasts),
    SCENARIO(a_rollback_lasts_though_the_watch_had_not_seen_the_file),
    SCENARIO(a_rollback_lasts_through_the_start_of_a_watch),
    SCENARIO(a_rollback_lasts_though_the_file_could_not_be_read_then),
    SCENARIO(a_rollback_does_not_lose_a_newer_build_that_is_on_its_way),
    {0},
};

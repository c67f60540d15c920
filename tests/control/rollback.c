/* plugreg rollback. */
#include "tests/control/fixture.h"

#include <plugreg/adapter.h>
#include <plugreg/control.h>

#include <unistd.h>

static void the_old_code_returns_when_its_file_and_its_copy_are_gone(void **state)
{
    (void)state;
    const char *copies = use_folder("copies"), *path = copy_over(TWO, scratch("codec.so"));
    struct child *job = job_start_with(format_text("env PLUGREG_COPY_DIR=%s", copies), TRANSPORT);
    plugreg(0, "swap all codec %s", path);
    plugreg(0, "swap all codec %s", copy_over(THREE, path));
    assert_int_equal(ask(job, "0 started"), 1);
    assert_int_equal(run_command("rm -r %s %s/plugreg-%u", path, copies, geteuid()).status, 0);
    assert_contains(plugreg(0, "rollback %d", job->pid), format_text("codec serves %s,", path));
    /* Not 202: it is a fresh image, as after any load. */
    assert_int_equal(ask(job, "0 value"), 201);
    assert_int_equal(ask(job, "0 started"), 1);
}

static void a_copy_in_a_memfd_returns_too(void **state)
{
    (void)state;
    const char *path = copy_over(TWO, scratch("codec.so"));
    struct child *job = job_start_with("env PLUGREG_COPY_DIR=none", TRANSPORT);
    tell(job, "0 load %s", path);
    plugreg(0, "swap all codec none");
    assert_int_equal(ask(job, "0 started"), 0);
    write_text(path, "no library");
    assert_contains(plugreg(0, "rollback all codec"), format_text("codec serves %s,", path));
    assert_int_equal(ask(job, "0 value"), 201);
}

static void a_kept_plugin_that_needs_its_neighbour_returns_without_piling_up(void **state)
{
    (void)state;
    const char *path = copy_over(PLUGIN("control-dependent"), scratch("vendor/codec.so"));
    copy_over(PLUGIN("control-neighbour"), scratch("vendor/libcontrol-neighbour.so"));
    struct child *job = job_start();
    plugreg(0, "swap all codec %s", path);
    assert_int_equal(unlink(path), 0);
    for (int round = 0; round < 6; round++) {
        plugreg(0, "swap all codec none");
        assert_int_equal(ask(job, "0 started"), 0);
        assert_contains(plugreg(0, "rollback all"), path);
        assert_int_equal(ask(job, "0 value") / 100, 5);
    }
    assert_in_range(ask(job, "0 value"), 506, 507);
}

static void a_plugin_that_is_still_pinned_returns_with_no_new_init(void **state)
{
    (void)state;
    struct child *job = job_start();
    tell(job, "0 pin");
    plugreg(0, "swap all codec " TWO);
    plugreg(0, "rollback all");
    tell(job, "0 unpin");
    assert_int_equal(ask(job, "0 value"), 101);
    assert_int_equal(ask(job, "0 inits"), 2);
    assert_int_equal(ask(job, "0 started"), 1);
}

static void each_rollback_goes_one_change_further(void **state)
{
    (void)state;
    struct child *job = job_start_with("env TT_DEPTH=6", TRANSPORT);
    job_add(job, 1, TWIN_TRANSPORT);
    plugreg(0, "swap all codec plain");
    plugreg(0, "set all TT_DEPTH=8 TT_LABEL=new");
    plugreg(0, "swap all codec none");
    plugreg(0, "swap all codec " TWO);
    plugreg(0, "set all TT_DEPTH=9 TT_QUEUE=10");
    static const int values[] = {201, 0, 7, 7, 101}, depths[] = {8, 8, 8, 6, 6};
    for (size_t i = 0; i < COUNT(values); i++) {
        plugreg(0, "rollback all");
        for (int transport = 0; transport < 2; transport++) {
            assert_int_equal(ask(job, "%d value", transport), values[i]);
            assert_int_equal(ask(job, "%d depth", transport), depths[i]);
        }
    }
    assert_true(shows(job, "TT_DEPTH=6 (environment)") && shows(job, "TT_LABEL is unset"));
    /* The host's own first load is not the operator's to undo. */
    assert_contains(plugreg(1, "rollback all"), "there is no change to roll back");
}

static void a_name_chooses_what_is_undone(void **state)
{
    (void)state;
    struct child *job = job_start();
    tell(job, "0 update 12");
    plugreg(0, "swap all codec " TWO);
    plugreg(0, "set all TT_DEPTH=8 TT_LABEL=new");
    assert_true(shows(job, "before    TT_DEPTH=12") && shows(job, "before    codec: " ONE));
    plugreg(0, "rollback all codec");
    assert_int_equal(ask(job, "0 value") + ask(job, "0 depth"), 101 + 8);
    assert_contains(plugreg(0, "rollback all TT_DEPTH"), "TT_DEPTH=12");
    assert_true(shows(job, "TT_LABEL=new (update)"));
    assert_contains(plugreg(1, "rollback all codec"), "there is no change of codec to roll back");
}

static void a_set_of_a_slots_variable_is_one_change(void **state)
{
    (void)state;
    const char *path = copy_over(TWO, scratch("codec.so"));
    struct child *job = job_start();
    plugreg(0, "set all TT_PLUGIN=%s", path);
    assert_int_equal(ask(job, "0 value"), 201);
    assert_contains(plugreg(1, "set all TT_DEPTH=9 TT_PLUGIN=/absent.so"), "was not found");
    plugreg(0, "set all TT_DEPTH=9 TT_PLUGIN=" THREE);
    assert_int_equal(ask(job, "0 started"), 1);
    assert_int_equal(unlink(path), 0);
    assert_contains(plugreg(0, "rollback all"), format_text("TT_PLUGIN=%s", path));
    assert_int_equal(ask(job, "0 value") + ask(job, "0 depth"), 201 + 4);
    plugreg(0, "rollback all");
    assert_int_equal(ask(job, "0 value"), 101);
    plugreg(1, "rollback all");
}

static void a_watchs_load_is_undone_and_stays_undone(void **state)
{
    (void)state;
    const char *path = copy_over(ONE, scratch("watched.so"));
    struct child *job = job_start();
    tell(job, "0 load %s", path);
    tell(job, "0 watch");
    rename_over(TWO, path);
    assert_eventually(ask(job, "0 value") == 201);
    assert_int_equal(ask(job, "0 started"), 1);
    plugreg(0, "rollback all codec");
    int inits = ask(job, "0 inits");
    for (int looks = 0; looks < 20; looks++)
        assert_false(shows(job, "prepared  "));
    assert_int_equal(ask(job, "0 value"), 101);
    rename_over(THREE, path);
    assert_eventually(ask(job, "0 value") == 301);
    assert_int_equal(ask(job, "0 inits"), inits + 1);
}

static void a_slot_that_the_host_has_emptied_is_not_filled_again(void **state)
{
    (void)state;
    struct child *job = job_start();
    plugreg(0, "swap all codec " TWO);
    tell(job, "0 unload");
    assert_contains(plugreg(1, "rollback all"), "there is no change to roll back");
}

static void all_refuses_to_undo_different_changes(void **state)
{
    (void)state;
    struct child *first = job_start(), *second = job_start();
    plugreg(0, "swap %d codec " THREE, second->pid);
    plugreg(0, "swap all codec " TWO);
    plugreg(0, "set %d TT_DEPTH=9", first->pid);
    assert_contains(plugreg(1, "rollback all"), "would undo TT_DEPTH=9");
    plugreg(0, "rollback all codec");
    assert_int_equal(ask(first, "0 value"), 101);
    assert_int_equal(ask(second, "0 value"), 301);
}

static void a_refused_rollback_changes_nothing_and_can_be_repeated(void **state)
{
    (void)state;
    struct child *job = job_start();
    plugreg(0, "set all TT_RAILS=2");
    assert_int_equal(ask(job, "0 rails"), 2);
    for (int tries = 0; tries < 2; tries++)
        assert_contains(plugreg(1, "rollback all"), "the parameter is fixed, and was read as 2");
}

static void a_rollback_that_was_overtaken_fails(void **state)
{
    (void)state;
    struct child *slow = job_start(), *quick = job_start();
    plugreg(0, "swap all codec " TWO);
    assert_int_equal(ask(slow, "0 started") + ask(quick, "0 started"), 2);
    tell(slow, "0 stall");
    struct child *command = command_start("rollback all");
    assert_eventually(ask(slow, "0 stalled") && shows(quick, "prepared  codec: " ONE));
    tell(quick, "0 load " THREE);
    tell(slow, "0 resume");
    assert_contains(child_finish(command).out, "codec has been changed meanwhile");
    assert_int_equal(ask(slow, "0 value"), 201);
}

static void another_build_is_never_passed_off_as_the_old_one(void **state)
{
    (void)state;
    const char *copies = use_folder("copies"), *path = copy_over(TWO, scratch("codec.so"));
    struct child *job = job_start_with(format_text("env PLUGREG_COPY_DIR=%s", copies), TRANSPORT);
    tell(job, "0 load %s", path);
    assert_int_equal(run_command("rm -r %s/plugreg-%u", copies, geteuid()).status, 0);
    plugreg(0, "swap all codec %s", copy_over(THREE, path));
    assert_contains(plugreg(1, "rollback all"), "no copy of that is left");
    copy_over(TWO, path);
    plugreg(0, "rollback all");
    assert_int_equal(ask(job, "0 value"), 201);
}

static void the_history_is_bounded(void **state)
{
    (void)state;
    struct child *job = job_start();
    for (int swaps = 0; swaps < 20; swaps++)
        tell(job, "0 load %s", swaps % 2 ? ONE : TWO);
    for (int steps = 0; steps < 8; steps++)
        plugreg(0, "rollback all");
    plugreg(1, "rollback all");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_old_code_returns_when_its_file_and_its_copy_are_gone),
        TEST(a_copy_in_a_memfd_returns_too),
        TEST(a_kept_plugin_that_needs_its_neighbour_returns_without_piling_up),
        TEST(a_plugin_that_is_still_pinned_returns_with_no_new_init),
        TEST(each_rollback_goes_one_change_further),
        TEST(a_name_chooses_what_is_undone),
        TEST(a_set_of_a_slots_variable_is_one_change),
        TEST(a_watchs_load_is_undone_and_stays_undone),
        TEST(a_slot_that_the_host_has_emptied_is_not_filled_again),
        TEST(all_refuses_to_undo_different_changes),
        TEST(a_refused_rollback_changes_nothing_and_can_be_repeated),
        TEST(a_rollback_that_was_overtaken_fails),
        TEST(another_build_is_never_passed_off_as_the_old_one),
        TEST(the_history_is_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

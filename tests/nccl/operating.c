/* What later communicators get once the plugreg command has changed one of the adapter's slots. */
#include "tests/nccl/host.h"

#include <plugreg/control.h>

static int set_up(void **state)
{
    host_setup(state);
    host_kind("net")->live = host_kind("tuner")->live = true;
    setenv("PLUGREG_CONTROL_DIR", scratch("."), 1);
    return (int)plugreg_control_open(NULL);
}

static int tear_down(void **state)
{
    return (int)plugreg_control_close(NULL) | host_teardown(state);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

static void plugreg(const char *arguments)
{
    struct outcome outcome = run_command(PLUGREG_COMMAND " %s 2>&1", arguments);
    if (outcome.status)
        fail_msg("plugreg %s: %s", arguments, outcome.out);
}

static void assert_refused(const char *arguments, const char *reason)
{
    struct outcome outcome = run_command(PLUGREG_COMMAND " %s 2>&1", arguments);
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.out, reason);
}

static const char *next_gets(const char *kind)
{
    struct plugreg_nccl_hold hold = acquire(kind);
    const char *name = format_text("%s", name_of(&hold));
    release(&hold);
    return name;
}

static void a_swap_into_an_empty_slot_rolls_back_to_what_the_variable_says(void **state)
{
    (void)state;
    const char *values[] = {PLUGIN("nccl_alpha"), "none", NULL};
    for (size_t i = 0; i < COUNT(values); i++) {
        const char *before = chosen("net", values[i]);
        plugreg("swap all nccl.net " PLUGIN("nccl_next"));
        struct plugreg_nccl_hold swapped = acquire("net");
        assert_string_equal(name_of(&swapped), "next");
        plugreg("rollback all");
        assert_string_equal(next_gets("net"), before);
        events();
        release(&swapped);
        assert_contains(events(), "next fini");
        assert_string_equal(next_gets("net"), before);
    }
}

static void it_rolls_back_to_what_the_host_had_chosen(void **state)
{
    (void)state;
    assert_ok(plugreg_slot_load(first_slot("net"), PLUGIN("nccl_alpha"), &last_why));
    assert_string_equal(next_gets("net"), "alpha");
    plugreg("swap all nccl.net " PLUGIN("nccl_next"));
    plugreg("rollback all");
    assert_string_equal(next_gets("net"), "alpha");
}

static void none_holds_until_it_is_rolled_back(void **state)
{
    (void)state;
    install("alpha", "libnccl-net.so");
    assert_string_equal(next_gets("net"), "alpha");
    plugreg("swap all nccl.net none");
    assert_string_equal(next_gets("net"), "IB");
    assert_contains(run_command(PLUGREG_COMMAND " show all").out, "nccl.net; turned off");
    assert_fails(try_acquire("net", "alpha"), PLUGREG_NOT_FOUND, "command has emptied nccl.net");
    plugreg("swap all nccl.net " PLUGIN("nccl_next"));
    plugreg("rollback all");
    assert_string_equal(next_gets("net"), "IB");
    plugreg("rollback all");
    assert_string_equal(next_gets("net"), "alpha");
}

static void a_kept_plugin_gets_its_fini_after_none(void **state)
{
    (void)state;
    host_kind("net")->rules |= PLUGREG_NCCL_KEEP;
    install("alpha", "libnccl-net.so");
    assert_string_equal(next_gets("net"), "alpha");
    plugreg("swap all nccl.net none");
    events_until("alpha fini");
}

static void a_borrower_gives_up_a_library_that_was_rolled_back(void **state)
{
    (void)state;
    first_slot("net");
    plugreg("swap all nccl.net " PLUGIN("nccl_next"));
    struct plugreg_nccl_hold net = acquire("net"), tuner = acquire("tuner");
    assert_string_equal(name_of(&tuner), "next");
    plugreg("rollback all");
    assert_string_equal(next_gets("net"), "IB");
    assert_string_equal(next_gets("tuner"), "");
    plugreg("swap all nccl.net " PLUGIN("nccl_all"));
    assert_string_equal(next_gets("tuner"), "all");
    release(&tuner);
    release(&net);
}

static void a_kind_that_was_given_none_borrows_nothing(void **state)
{
    (void)state;
    install("all", "libnccl-net.so");
    struct plugreg_nccl_hold net = acquire("net");
    assert_string_equal(next_gets("tuner"), "all");
    plugreg("swap all nccl.tuner none");
    assert_string_equal(next_gets("tuner"), "");
    release(&net);
}

static void communicators_that_come_and_go_leave_the_rollback_alone(void **state)
{
    (void)state;
    install("all", "libnccl-net.so");
    struct plugreg_nccl_hold net = acquire("net"), tuner = acquire("tuner");
    plugreg("swap all nccl.net " PLUGIN("nccl_sick"));
    assert_string_equal(next_gets("net"), "IB");
    plugreg("swap all nccl.net " PLUGIN("nccl_next"));
    assert_string_equal(next_gets("net"), "next");
    assert_string_equal(next_gets("tuner"), "next");
    plugreg("rollback all");
    assert_string_equal(next_gets("net"), "IB");
    plugreg("rollback all");
    assert_string_equal(next_gets("net"), "all");
    assert_string_equal(next_gets("tuner"), "all");
    release(&tuner);
    release(&net);
}

static void a_rollback_outlasts_the_last_release_though_the_file_is_another(void **state)
{
    (void)state;
    install("alpha", "libnccl-net.so");
    struct plugreg_nccl_hold old = acquire("net");
    plugreg(format_text("swap all nccl.net %s", install("next", "libnccl-net.so")));
    release(&old);
    plugreg("rollback all");
    for (int i = 0; i < 3; i++)
        assert_string_equal(next_gets("net"), "alpha");
    events();
    plugreg("swap all nccl.net " PLUGIN("nccl_all"));
    events_until("alpha fini");
}

static void so_it_does_if_an_old_communicator_ends_first(void **state)
{
    (void)state;
    install("alpha", "libnccl-net.so");
    struct plugreg_nccl_hold old = acquire("net");
    plugreg(format_text("swap all nccl.net %s", install("next", "libnccl-net.so")));
    plugreg("rollback all");
    release(&old);
    assert_string_equal(next_gets("net"), "alpha");
    events();
    assert_ok(plugreg_slot_close(first_slot("net"), 30000, &last_why));
    assert_contains(events(), "alpha fini");
}

static void so_it_does_if_the_slot_was_idle_at_the_swap(void **state)
{
    (void)state;
    install("alpha", "libnccl-net.so");
    assert_string_equal(next_gets("net"), "alpha");
    plugreg(format_text("swap all nccl.net %s", install("next", "libnccl-net.so")));
    assert_string_equal(next_gets("net"), "next");
    plugreg(format_text("swap all nccl.net %s", install("all", "libnccl-net.so")));
    plugreg("rollback all");
    assert_string_equal(next_gets("net"), "next");
    plugreg("rollback all");
    assert_string_equal(next_gets("net"), "alpha");
}

static void what_an_idle_slot_served_is_kept_once_and_goes_with_the_adapter(void **state)
{
    (void)state;
    size_t descriptors = count_descriptors();
    install("alpha", "libnccl-net.so");
    for (int i = 0; i < 20; i++)
        assert_string_equal(next_gets("net"), "alpha");
    restart();
    assert_eventually(count_descriptors() == descriptors);
}

static void a_restored_plugin_stays_while_the_rest_of_its_list_serves(void **state)
{
    (void)state;
    chosen("net", format_text("%s," PLUGIN("nccl_all"), install("alpha", "first.so")));
    struct plugreg_nccl_hold old = acquire("net");
    plugreg(format_text("swap all nccl.net %s", install("next", "first.so")));
    release(&old);
    plugreg("rollback all");
    setenv("NCCL_NET", "all", 1);
    assert_string_equal(next_gets("net"), "all");
    unsetenv("NCCL_NET");
    assert_string_equal(next_gets("net"), "alpha");
}

static void and_meanwhile_lends_nothing(void **state)
{
    (void)state;
    for (int is_exclusive = 1; is_exclusive >= 0; is_exclusive--) {
        host_kind("net")->rules &= is_exclusive ? ~0U : ~(unsigned)PLUGREG_NCCL_ONE_EXTERNAL;
        unsetenv("NCCL_NET");
        chosen("net", PLUGIN("nccl_next") "," PLUGIN("nccl_all"));
        plugreg("swap all nccl.net " PLUGIN("nccl_alpha"));
        plugreg("rollback all");
        struct plugreg_nccl_hold net = acquire_named("net", "all");
        assert_string_equal(next_gets("tuner"), "all");
        release(&net);
        net = acquire("net");
        assert_string_equal(next_gets("tuner"), "next");
        release(&net);
        restart();
    }
}

static void an_upgrade_that_was_not_admitted_is_not_what_the_slot_served(void **state)
{
    (void)state;
    install("alpha", "libnccl-net.so");
    assert_string_equal(next_gets("net"), "alpha");
    install("bare", "libnccl-net.so");
    assert_string_equal(next_gets("net"), "IB");
    plugreg("swap all nccl.net " PLUGIN("nccl_next"));
    plugreg("rollback all");
    assert_string_equal(next_gets("net"), "alpha");
}

static void a_slot_that_never_served_goes_back_to_its_file(void **state)
{
    (void)state;
    install("bare", "libnccl-net.so");
    assert_string_equal(next_gets("net"), "IB");
    plugreg("swap all nccl.net " PLUGIN("nccl_next"));
    install("alpha", "libnccl-net.so");
    plugreg("rollback all");
    assert_string_equal(next_gets("net"), "alpha");
}

static void a_rollback_of_none_does_not_wait_for_the_rest_of_the_list(void **state)
{
    (void)state;
    assert_string_equal(chosen("net", PLUGIN("nccl_alpha") "," PLUGIN("nccl_all")), "alpha");
    plugreg("swap all nccl.net none");
    struct plugreg_nccl_hold second = acquire("net");
    plugreg("rollback all");
    assert_string_equal(next_gets("net"), "alpha");
    release(&second);
}

static void a_swap_that_is_only_prepared_keeps_no_communicator_out(void **state)
{
    (void)state;
    chosen("net", PLUGIN("nccl_alpha") "," PLUGIN("nccl_all"));
    plugreg("swap all nccl.net none");
    struct plugreg_plugin *prepared;
    assert_ok(plugreg_slot_prepare(first_slot("net"), PLUGIN("nccl_next"), &prepared, &last_why));
    assert_string_equal(next_gets("net"), "all");
    assert_ok(plugreg_slot_commit(first_slot("net"), prepared, &last_why));
    assert_string_equal(next_gets("net"), "next");
}

static void a_fixed_kind_rolls_back_none_but_no_swap(void **state)
{
    (void)state;
    host_kind("net")->live = false;
    assert_string_equal(chosen("net", PLUGIN("nccl_alpha")), "alpha");
    plugreg("swap all nccl.net none");
    plugreg("rollback all");
    assert_string_equal(next_gets("net"), "alpha");
    plugreg("swap all nccl.net none");
    plugreg("swap all nccl.net " PLUGIN("nccl_next"));
    assert_string_equal(next_gets("net"), "next");
    assert_refused("rollback all", "it is fixed");
    assert_null(strstr(run_command(PLUGREG_COMMAND " show all").out, "  before "));
}

static void none_reaches_the_borrower_of_a_borrower(void **state)
{
    (void)state;
    host_kind("gin")->live = host_kind("rma")->live = true;
    host_kind("gin")->rules |= PLUGREG_NCCL_KEEP;
    install("all", "libnccl-net.so");
    struct plugreg_nccl_hold holds[] = {acquire("net"), {0}, {0}};
    holds[1] = acquire("gin");
    holds[2] = acquire("rma");
    assert_string_equal(name_of(&holds[2]), "all");
    plugreg("swap all nccl.net none");
    assert_string_equal(next_gets("gin"), "");
    assert_string_equal(next_gets("rma"), "");
    for (size_t i = 0; i < COUNT(holds); i++)
        release(&holds[i]);
    events_until("all unloaded");
}

static void a_borrower_follows_a_lender_that_is_passed_over_for_its_name(void **state)
{
    (void)state;
    install("all", "libnccl-net.so");
    setenv("NCCL_NET", "Socket", 1);
    assert_string_equal(next_gets("net"), "Socket");
    struct plugreg_nccl_hold tuner = acquire("tuner");
    assert_string_equal(name_of(&tuner), "all");
    plugreg("swap all nccl.net " PLUGIN("nccl_next"));
    assert_string_equal(next_gets("net"), "Socket");
    assert_string_equal(next_gets("tuner"), "next");
    release(&tuner);
}

static void a_change_that_would_not_last_is_refused(void **state)
{
    (void)state;
    assert_string_equal(next_gets("net"), "IB");
    assert_refused("swap all nccl.net.IB none", "it is built in; swap nccl.net instead");
    plugreg("swap all nccl.net " PLUGIN("nccl_all"));
    assert_string_equal(next_gets("tuner"), "all");
    assert_refused("swap all nccl.tuner.net " PLUGIN("nccl_next"), "nccl.net or nccl.tuner");
}

static void a_fixed_kind_takes_no_second_external_plugin(void **state)
{
    (void)state;
    host_kind("net")->live = false;
    assert_string_equal(chosen("net", PLUGIN("nccl_alpha") "," PLUGIN("nccl_all")), "alpha");
    plugreg("swap all nccl.net none");
    struct plugreg_nccl_hold second = acquire("net");
    assert_string_equal(name_of(&second), "all");
    assert_refused("swap all nccl.net " PLUGIN("nccl_next"),
                   "one external plugin is used at a time");
    release(&second);
    plugreg("swap all nccl.net " PLUGIN("nccl_next"));
    assert_string_equal(next_gets("net"), "next");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_swap_into_an_empty_slot_rolls_back_to_what_the_variable_says),
        TEST(it_rolls_back_to_what_the_host_had_chosen),
        TEST(none_holds_until_it_is_rolled_back),
        TEST(a_kept_plugin_gets_its_fini_after_none),
        TEST(a_borrower_gives_up_a_library_that_was_rolled_back),
        TEST(a_kind_that_was_given_none_borrows_nothing),
        TEST(communicators_that_come_and_go_leave_the_rollback_alone),
        TEST(a_rollback_outlasts_the_last_release_though_the_file_is_another),
        TEST(so_it_does_if_an_old_communicator_ends_first),
        TEST(so_it_does_if_the_slot_was_idle_at_the_swap),
        TEST(what_an_idle_slot_served_is_kept_once_and_goes_with_the_adapter),
        TEST(a_restored_plugin_stays_while_the_rest_of_its_list_serves),
        TEST(and_meanwhile_lends_nothing),
        TEST(an_upgrade_that_was_not_admitted_is_not_what_the_slot_served),
        TEST(a_slot_that_never_served_goes_back_to_its_file),
        TEST(a_rollback_of_none_does_not_wait_for_the_rest_of_the_list),
        TEST(a_swap_that_is_only_prepared_keeps_no_communicator_out),
        TEST(a_fixed_kind_rolls_back_none_but_no_swap),
        TEST(none_reaches_the_borrower_of_a_borrower),
        TEST(a_borrower_follows_a_lender_that_is_passed_over_for_its_name),
        TEST(a_change_that_would_not_last_is_refused),
        TEST(a_fixed_kind_takes_no_second_external_plugin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

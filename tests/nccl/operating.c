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

static struct plugreg_slot *net_slot(void)
{
    struct plugreg_slot *slot;
    assert_ok(plugreg_nccl_slot(adapter(), "net", &slot, &last_why));
    return slot;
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
        net_slot();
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
    assert_ok(plugreg_slot_load(net_slot(), PLUGIN("nccl_alpha"), &last_why));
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
    net_slot();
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
    struct plugreg_slot *slot;
    assert_ok(plugreg_nccl_slot(adapter(), "tuner", &slot, &last_why));
    assert_string_equal(next_gets("tuner"), "all");
    plugreg("swap all nccl.tuner none");
    assert_string_equal(next_gets("tuner"), "");
    release(&net);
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
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

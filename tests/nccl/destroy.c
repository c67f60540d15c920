/* An adapter's destroy finalises its plugins, newest first, before it returns. */
#include "tests/nccl/host.h"
#include "tests/support/rendezvous.h"
#include "tests/support/scenario.h"

void scenario_set_up(void)
{
    host_setup(NULL);
    setenv("NCCL_NET_PLUGIN", PLUGIN("nccl_alpha"), 1);
    setenv("NCCL_TUNER_PLUGIN", PLUGIN("nccl_tuner"), 1);
}

static void assert_order_after(const char *first, const char *second, const char *expected)
{
    assert_ok(try_acquire(first, NULL));
    assert_ok(try_acquire(second, NULL));
    events();
    destroy_adapter();
    assert_string_equal(events(), expected);
}

static void the_order_is_that_of_the_inits_and_not_of_the_kinds(void)
{
    host_kind("net")->rules |= PLUGREG_NCCL_KEEP;
    host_kind("tuner")->rules |= PLUGREG_NCCL_KEEP;
    assert_order_after("net", "tuner", "tuner fini;tuner unloaded;alpha fini;alpha unloaded;");
    assert_order_after("tuner", "net", "alpha fini;alpha unloaded;tuner fini;tuner unloaded;");
}

static struct plugreg_slot *load_into_a_live_slot(void)
{
    host_kind("net")->live = true;
    struct plugreg_slot *slot = first_slot("net");
    assert_ok(plugreg_slot_load(slot, PLUGIN("nccl_alpha"), &last_why));
    return slot;
}

static void it_waits_for_the_fini_of_a_plugin_that_was_swapped_out(void)
{
    struct plugreg_slot *slot = load_into_a_live_slot();
    stall_at("alpha fini");
    assert_ok(plugreg_slot_load(slot, PLUGIN("nccl_next"), &last_why));
    await_stall();
    events();
    struct crew *destroyer = crew_start_waiting(1, destroy_adapter);
    resume();
    crew_join(destroyer);
    assert_int_equal(count_in(events(), "next fini"), 1);
}

static void it_waits_for_a_reader_of_a_plugin_that_was_unloaded(void)
{
    struct plugreg_slot *slot = load_into_a_live_slot();
    struct stuck_reader *reader = stuck_reader_start();
    plugreg_slot_unload(slot);
    struct crew *destroyer = crew_start_waiting(1, destroy_adapter);
    stuck_reader_stop(reader);
    crew_join(destroyer);
    assert_int_equal(count_in(events(), "alpha fini"), 1);
}

static void inside_a_section_it_says_that_a_fini_is_still_to_come(void)
{
    load_into_a_live_slot();
    struct plugreg_guard guard = plugreg_read_begin();
    assert_fails(plugreg_nccl_destroy(host.nccl), PLUGREG_WOULD_DEADLOCK, "");
    assert_contains(log_take(), "destroyed while in use");
    plugreg_read_end(guard);
    assert_contains(events_until("alpha unloaded"), "alpha fini");
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(the_order_is_that_of_the_inits_and_not_of_the_kinds),
        SCENARIO(it_waits_for_the_fini_of_a_plugin_that_was_swapped_out),
        SCENARIO(it_waits_for_a_reader_of_a_plugin_that_was_unloaded),
        SCENARIO(inside_a_section_it_says_that_a_fini_is_still_to_come),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

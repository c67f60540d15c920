/* What keeps a retired plugin open, and what is said of it meanwhile. */
#include "tests/slots/fixture.h"

static void swap_keeps_a_pinned_plugin_alive(void **state)
{
    (void)state;
    size_t copies = count_copies();
    struct plugreg_slot *slot = SLOT(.live = true);
    assert_loads(slot, PLUGIN("codec-one"));
    struct plugreg_plugin *plugin = plugreg_slot_pin(slot);
    plugreg_plugin_pin(plugin);
    assert_loads(slot, PLUGIN("codec-two"));
    assert_fails(plugreg_drain(registry, 50, &last_why), PLUGREG_TIMEOUT,
                 "codec: " PLUGIN("codec-one") ": it is still pinned (2 pins)");
    assert_contains(listing(), "retired  codec: " PLUGIN("codec-one"));
    assert_contains(listing(), "2 pinned");
    plugreg_plugin_unpin(plugin);
    assert_int_equal(((const struct codec *)plugreg_plugin_table(plugin))->encode(0), 1);
    plugreg_plugin_unpin(plugin);
    /* With no drain: the reclaimer notices by itself. */
    assert_eventually(count_copies() == copies + 1);
}

static void a_drain_names_what_a_reader_holds_up(void **state)
{
    (void)state;
    struct plugreg_slot *slot = SLOT(0);
    assert_loads(slot, PLUGIN("codec-one"));
    struct stuck_reader *reader = stuck_reader_start();
    assert_fails(plugreg_slot_close(slot, 20, &last_why), PLUGREG_TIMEOUT, "read section");
    assert_fails(plugreg_drain(registry, 20, &last_why), PLUGREG_TIMEOUT,
                 PLUGIN("codec-one") ": a read section that began before");
    assert_true(count_mappings(PLUGIN("codec-one")) > 0);
    stuck_reader_stop(reader);
    assert_drains();
    assert_int_equal(count_mappings(PLUGIN("codec-one")), 0);
}

static void the_backlog_is_bounded_and_recovers(void **state)
{
    (void)state;
    struct plugreg_slot *slot = SLOT(.live = true);
    struct stuck_reader *reader = stuck_reader_start();
    for (int i = 0; i <= PLUGREG_BACKLOG_MAX; i++)
        assert_loads(slot, PLUGIN("codec-one"));
    assert_fails(plugreg_slot_load(slot, PLUGIN("codec-two"), &last_why), PLUGREG_BACKLOG_FULL,
                 "a read section that began before");
    assert_contains(last_failure(), "and 112 more");
    assert_int_equal(serving(slot), 1);
    stuck_reader_stop(reader);
    assert_loads(slot, PLUGIN("codec-two"));
    assert_int_equal(serving(slot), 2);
}

static void a_pin_outlives_its_registry(void **state)
{
    struct plugreg_slot *slot = SLOT(0);
    assert_loads(slot, PLUGIN("codec-two"));
    struct plugreg_plugin *plugin = plugreg_slot_pin(slot);
    registry_teardown(state);
    assert_contains(log_take(), PLUGIN("codec-two") ": it is still pinned");
    assert_int_equal(((const struct codec *)plugreg_plugin_table(plugin))->encode(0), 2);
    assert_string_equal(plugreg_plugin_path(plugin), PLUGIN("codec-two"));
    plugreg_plugin_unpin(plugin);
    assert_eventually(count_mappings(PLUGIN("codec-two")) == 0);
}

static void a_section_outlives_its_registry(void **state)
{
    struct plugreg_slot *slot = SLOT(0);
    assert_loads(slot, PLUGIN("codec-two"));
    struct plugreg_guard guard = plugreg_read_begin();
    const struct codec *codec = plugreg_slot_table(slot, guard);
    registry_teardown(state);
    sleep_ms(20);
    assert_int_equal(codec->encode(0), 2);
    plugreg_read_end(guard);
    assert_eventually(count_mappings(PLUGIN("codec-two")) == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        registry_test(swap_keeps_a_pinned_plugin_alive),
        registry_test(a_drain_names_what_a_reader_holds_up),
        registry_test(the_backlog_is_bounded_and_recovers),
        registry_test(a_pin_outlives_its_registry),
        registry_test(a_section_outlives_its_registry),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Once the process is exiting nothing is closed, and each call that would have closed says so. */
#include "tests/lifecycle/fixture.h"

/* A load moves plugreg's own exit hook ahead of the handler. */
static void load_and_then(void (*handler)(void))
{
    assert_int_equal(atexit(handler), 0);
    slot = SLOT(0);
    ensure_slot();
}

static void assert_left_alone(enum plugreg_status status)
{
    assert_fails(status, PLUGREG_UNAVAILABLE, "the process is exiting");
    await_reclaimer_at_rest();
    assert_string_equal(diary(), "init a;");
}

static void close_late(void)
{
    assert_left_alone(plugreg_slot_close(slot, DRAIN_MS, &last_why));
    assert_serves(slot, "");
}

static void a_close_is_unavailable(void)
{
    load_and_then(close_late);
}

static void release_late(void)
{
    struct plugreg_plugin *held = plugreg_slot_hold(slot);
    assert_ok(plugreg_slot_release(plugreg_slot_hold(slot), &last_why));
    assert_left_alone(plugreg_slot_release(held, &last_why));
}

static void the_last_release_is_unavailable(void)
{
    load_and_then(release_late);
}

static void remove_and_drain_late(void)
{
    assert_ok(plugreg_slot_remove(slot));
    assert_left_alone(plugreg_drain(registry, DRAIN_MS, &last_why));
}

static void a_remove_succeeds_and_a_drain_is_unavailable(void)
{
    load_and_then(remove_and_drain_late);
}

static void destroy_late(void)
{
    assert_fails(plugreg_destroy(registry), PLUGREG_UNAVAILABLE, "");
    assert_serves(slot, "a");
    assert_string_equal(diary(), "init a;");
}

static void a_destroy_is_unavailable_and_leaves_the_plugin_serving(void)
{
    load_and_then(destroy_late);
}

static void close_early(void)
{
    assert_ok(plugreg_slot_close(slot, DRAIN_MS, &last_why));
    assert_string_equal(diary(), "init a;fini a;");
    destroy_registry();
}

static void a_handler_that_was_registered_after_the_load_still_closes(void)
{
    slot = SLOT(0);
    ensure_slot();
    assert_int_equal(atexit(close_early), 0);
}

static struct plugreg_plugin *prepared;

static void discard_late(void)
{
    assert_fails(plugreg_slot_discard(prepared), PLUGREG_UNAVAILABLE, "");
    assert_string_equal(diary(), "init a;init b;");
}

static void a_discard_is_unavailable(void)
{
    load_and_then(discard_late);
    assert_ok(plugreg_slot_prepare(SLOT(.name = "tuner"), "./b.so", &prepared, &last_why));
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(a_close_is_unavailable),
        SCENARIO(the_last_release_is_unavailable),
        SCENARIO(a_remove_succeeds_and_a_drain_is_unavailable),
        SCENARIO(a_destroy_is_unavailable_and_leaves_the_plugin_serving),
        SCENARIO(a_handler_that_was_registered_after_the_load_still_closes),
        SCENARIO(a_discard_is_unavailable),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

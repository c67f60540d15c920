/* An init hook can take state from the plugin that it is about to replace. */
#include "tests/lifecycle/fixture.h"

#include <unistd.h>

/* Each plugin's context is the line of plugins that its state has come through. */
static enum plugreg_status inherit(void *user, const struct plugreg_plugin *plugin, void **context,
                                   char **why)
{
    struct plugreg_plugin *outgoing = plugreg_plugin_outgoing(plugin);
    enum plugreg_status status = fixture_hooks.init(user, plugin, context, why);
    if (outgoing) {
        assert_ptr_equal(plugreg_plugin_outgoing(plugin), outgoing);
        assert_int_equal(*((const struct life_table *)plugreg_plugin_table(outgoing))->starts, 1);
    }
    *context = (void *)format_text("%s%c", outgoing ? (char *)plugreg_plugin_context(outgoing) : "",
                                   *basename(plugreg_plugin_path(plugin)));
    return status;
}

static void start_with_a(void)
{
    slot = SLOT(.init = inherit, .retired = fixture_hooks.retired, .live = true);
    ensure_slot();
    diary();
}

static void assert_line(const char *expected)
{
    struct plugreg_plugin *plugin = plugreg_slot_pin(slot);
    assert_string_equal(plugreg_plugin_context(plugin), expected);
    assert_null(plugreg_plugin_outgoing(plugin));
    plugreg_plugin_unpin(plugin);
}

static void load_b(void)
{
    assert_loads(slot, "./b.so");
}

static void state_passes_from_plugin_to_plugin_until_the_slot_is_emptied(void)
{
    start_with_a();
    assert_line("a");
    load_b();
    assert_loads(slot, "./c.so");
    assert_line("abc");
    unload_slot();
    load_b();
    assert_line("b");
    destroy_registry();
}

static void the_outgoing_plugin_outlasts_an_unload_during_the_init(void)
{
    start_with_a();
    struct crew *loader = stall_in(INIT_HOOK, load_b);
    assert_fails(plugreg_slot_close(slot, 20, &last_why), PLUGREG_TIMEOUT, "still pinned");
    resume();
    crew_join(loader);
    assert_line("ab");
    drain_registry();
    assert_string_equal(diary(), "init b;retired a;fini a;");
}

static void a_commit_replaces_the_swap_that_came_between_and_says_so(void)
{
    start_with_a();
    struct plugreg_plugin *b;
    assert_ok(plugreg_slot_prepare(slot, "./b.so", &b, &last_why));
    assert_loads(slot, "./c.so");
    drain_registry();
    assert_string_equal(diary(), "init b;init c;c replaced a;fini a;");
    assert_ok(plugreg_slot_commit(slot, b, &last_why));
    assert_line("ab");
    assert_contains(diary(), "b replaced c;");
}

static void a_discard_or_a_failed_init_leaves_the_outgoing_plugin_as_it_was(void)
{
    start_with_a();
    struct plugreg_plugin *b;
    assert_ok(plugreg_slot_prepare(slot, "./b.so", &b, &last_why));
    assert_ok(plugreg_slot_discard(b));
    fail_next_start(PLUGREG_INIT_FAILED);
    assert_fails(plugreg_slot_load(slot, "./c.so", &last_why), PLUGREG_INIT_FAILED, "says no");
    assert_line("a");
    assert_ok(plugreg_slot_close(slot, DRAIN_MS, &last_why));
    assert_string_equal(diary(), "init b;fini b;init c;retired a;fini a;");
}

static void close_in_the_child(void)
{
    assert_ok(plugreg_slot_close(slot, DRAIN_MS, &last_why));
    _exit(0); /* what the other thread had is lost, and no leak of ours */
}

static void a_forked_child_drops_the_pin_of_another_threads_init(void)
{
#ifdef NO_THREADS_AFTER_FORK
    scenario_skip(NO_THREADS_AFTER_FORK);
#endif
    start_with_a();
    struct crew *loader = stall_in(INIT_HOOK, load_b);
    in_child(close_in_the_child);
    resume();
    crew_join(loader);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(state_passes_from_plugin_to_plugin_until_the_slot_is_emptied),
        SCENARIO(the_outgoing_plugin_outlasts_an_unload_during_the_init),
        SCENARIO(a_commit_replaces_the_swap_that_came_between_and_says_so),
        SCENARIO(a_discard_or_a_failed_init_leaves_the_outgoing_plugin_as_it_was),
        SCENARIO(a_forked_child_drops_the_pin_of_another_threads_init),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

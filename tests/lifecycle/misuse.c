/* Misuse that can be detected is PLUGREG_INVALID, and does no harm. */
#include "tests/lifecycle/fixture.h"

static struct plugreg_plugin *prepare(const char *name)
{
    struct plugreg_plugin *plugin;
    assert_ok(plugreg_slot_prepare(slot, name, &plugin, &last_why));
    return plugin;
}

static void assert_no_commit(struct plugreg_plugin *plugin)
{
    assert_fails(plugreg_slot_commit(slot, plugin, &last_why), PLUGREG_INVALID,
                 "neither prepared, nor retired and pinned");
}

static void assert_no_discard(struct plugreg_plugin *plugin)
{
    assert_fails(plugreg_slot_discard(plugin), PLUGREG_INVALID, "");
    assert_contains(log_take(), "cannot be discarded");
}

static void assert_ends_as(const char *name, const char *whole_life)
{
    drain_registry();
    assert_serves(slot, name);
    destroy_registry();
    assert_string_equal(diary(), whole_life);
}

static void a_second_commit_and_a_discard_after_the_commit(void)
{
    slot = SLOT(.live = true);
    struct plugreg_plugin *plugin = prepare("./a.so");
    assert_ok(plugreg_slot_commit(slot, plugin, &last_why));
    assert_no_commit(plugin);
    assert_no_discard(plugin);
    assert_ends_as("a", "init a;fini a;");
}

static void a_second_discard(void)
{
    slot = SLOT(.live = true);
    struct plugreg_plugin *plugin = prepare("./a.so");
    plugreg_plugin_pin(plugin);
    assert_ok(plugreg_slot_discard(plugin));
    assert_no_discard(plugin);
    plugreg_plugin_unpin(plugin);
    assert_ends_as("", "init a;fini a;");
}

static void a_commit_or_a_discard_of_the_serving_plugin(void)
{
    slot = SLOT(.live = true);
    ensure_slot();
    struct plugreg_plugin *pinned = plugreg_slot_pin(slot);
    assert_no_commit(pinned);
    assert_no_discard(pinned);
    plugreg_plugin_unpin(pinned);
    assert_ends_as("a", "init a;fini a;");
}

static void a_commit_of_a_retired_plugin_that_is_not_pinned(void)
{
    slot = SLOT(.live = true);
    ensure_slot();
    struct plugreg_guard guard = plugreg_read_begin();
    struct plugreg_plugin *old = plugreg_slot_plugin(slot, guard);
    assert_loads(slot, "./b.so");
    assert_no_commit(old);
    assert_no_discard(old);
    plugreg_read_end(guard);
    assert_ends_as("b", "init a;init b;fini a;fini b;");
}

static void a_commit_of_another_slots_retired_plugin(void)
{
    slot = SLOT(.live = true);
    ensure_slot();
    struct plugreg_plugin *old = plugreg_slot_pin(slot);
    unload_slot();
    slot = SLOT(.name = "tuner", .live = true);
    assert_fails(plugreg_slot_commit(slot, old, &last_why), PLUGREG_INVALID, "another slot");
    plugreg_plugin_unpin(old);
    assert_ends_as("", "init a;fini a;");
}

static void misuse_in_a_hook(const struct plugreg_plugin *own)
{
    struct plugreg_plugin *plugin = (struct plugreg_plugin *)own;
    assert_no_commit(plugin);
    assert_no_discard(plugin);
}

static enum plugreg_status commit_in_init(void *user, const struct plugreg_plugin *plugin,
                                          void **context, char **why)
{
    misuse_in_a_hook(plugin);
    return fixture_hooks.init(user, plugin, context, why);
}

static void commit_in_fini(void *user, const struct plugreg_plugin *plugin)
{
    misuse_in_a_hook(plugin);
    fixture_hooks.fini(user, plugin);
}

static void a_commit_or_a_discard_from_the_plugins_own_hooks(void)
{
    slot = SLOT(.init = commit_in_init, .fini = commit_in_fini, .live = true);
    ensure_slot();
    assert_ok(plugreg_slot_close(slot, DRAIN_MS, &last_why));
    assert_ends_as("", "init a;fini a;");
}

static void a_release_without_a_hold(void)
{
    slot = SLOT(0);
    ensure_slot();
    struct plugreg_plugin *pinned = plugreg_slot_pin(slot);
    assert_fails(plugreg_slot_release(pinned, &last_why), PLUGREG_INVALID, "no hold to release");
    plugreg_plugin_unpin(pinned);
    assert_ends_as("a", "init a;fini a;");
}

static void a_second_unpin(void)
{
    slot = SLOT(0);
    ensure_slot();
    struct plugreg_plugin *pinned = plugreg_slot_pin(slot);
    plugreg_plugin_unpin(pinned);
    plugreg_plugin_unpin(pinned);
    assert_fails(plugreg_slot_close(slot, DRAIN_MS, &last_why), PLUGREG_INVALID, "dropped twice");
    assert_fails(plugreg_drain(registry, DRAIN_MS, &last_why), PLUGREG_INVALID,
                 "unpinned more often than it was pinned");
    assert_fails(plugreg_destroy(registry), PLUGREG_INVALID, "");
    assert_string_equal(diary(), "init a;");
}

static void build_on_a_dying_registry(void)
{
    assert_fails(plugreg_destroy(registry), PLUGREG_INVALID, "");
    assert_fails(plugreg_slot_load(slot, "./b.so", &last_why), PLUGREG_INVALID, "removed");
    assert_fails(plugreg_vendors_add(list, "./c.so", &last_why), PLUGREG_INVALID, "");
}

static void a_destroy_or_a_load_from_a_fini_of_the_destroy(void)
{
    slot = SLOT(0);
    list = make_list("./b.so", &fixture_hooks);
    ensure_slot();
    once_on(FINI_HOOK, build_on_a_dying_registry);
    assert_ends_as("a", "init a;fini a;");
}

static void a_discard_or_a_commit_of_a_plugin_that_a_discard_has_closed(void)
{
    slot = SLOT(0);
    struct plugreg_plugin *plugin = prepare("./a.so");
    assert_ok(plugreg_slot_discard(plugin));
    assert_no_discard(plugin);
    assert_fails(plugreg_slot_commit(slot, plugin, &last_why), PLUGREG_INVALID, "has been closed");
    assert_ends_as("", "init a;fini a;");
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(a_second_commit_and_a_discard_after_the_commit),
        SCENARIO(a_second_discard),
        SCENARIO(a_commit_or_a_discard_of_the_serving_plugin),
        SCENARIO(a_commit_of_a_retired_plugin_that_is_not_pinned),
        SCENARIO(a_commit_of_another_slots_retired_plugin),
        SCENARIO(a_commit_or_a_discard_from_the_plugins_own_hooks),
        SCENARIO(a_release_without_a_hold),
        SCENARIO(a_second_unpin),
        SCENARIO(a_destroy_or_a_load_from_a_fini_of_the_destroy),
        SCENARIO(a_discard_or_a_commit_of_a_plugin_that_a_discard_has_closed),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

/* What one registry, or one slot, does holds up no other, and finalises nothing of another's. */
#include "tests/lifecycle/fixture.h"

static struct plugreg *other;

static struct plugreg_slot *serve_kept(struct plugreg *owner, const char *name)
{
    struct plugreg_slot *made = SLOT_IN(owner, .name = name, .live = true);
    assert_loads(made, "./kept.so");
    return made;
}

static void destroy_one_of_two(bool the_first)
{
    struct plugreg *owners[] = {registry, make_registry()};
    struct plugreg_slot *slots[] = {serve_kept(owners[0], "net"), serve_kept(owners[1], "net")};
    assert_int_equal(raised(PLUGIN_CONSTRUCTOR), 2);
    assert_ok(plugreg_destroy(owners[!the_first]));
    assert_serves(slots[the_first], "kept");

    other = make_registry();
    assert_serves(serve_kept(other, "net"), "kept");
    assert_int_equal(raised(PLUGIN_CONSTRUCTOR), 2); /* the copy that was finalised serves again */
    assert_ok(plugreg_destroy(other));
    assert_serves(slots[the_first], "kept");
    registry = owners[the_first];
    destroy_registry();
}

static void a_kept_copy_outlives_the_registry_that_loaded_the_file_first(void)
{
    destroy_one_of_two(true);
}

static void a_kept_copy_outlives_the_registry_that_loaded_the_file_later(void)
{
    destroy_one_of_two(false);
}

static void two_slots_share_a_kept_copy_only_one_after_the_other(void)
{
    struct plugreg_slot *first = serve_kept(registry, "first");
    struct plugreg_slot *second = serve_kept(registry, "second");
    assert_ok(plugreg_slot_close(first, DRAIN_MS, &last_why));
    assert_serves(second, "kept");
    assert_serves(serve_kept(registry, "third"), "kept");
    assert_int_equal(raised(PLUGIN_CONSTRUCTOR), 2);
    assert_string_equal(diary(), "init kept;init kept;fini kept;init kept;");
}

static void a_kept_copy_is_in_use_until_its_fini_has_returned(void)
{
    other = make_registry();
    slot = serve_kept(registry, "net");
    struct plugreg_plugin *pinned = plugreg_slot_pin(slot);
    unload_slot();
    serve_kept(other, "while it is pinned");
    assert_int_equal(raised(PLUGIN_CONSTRUCTOR), 2);

    once_on(FINI_HOOK, stall);
    plugreg_plugin_unpin(pinned);
    await_stall();
    serve_kept(other, "during its fini");
    assert_int_equal(raised(PLUGIN_CONSTRUCTOR), 3);

    resume();
    drain_registry();
    serve_kept(other, "after it");
    assert_int_equal(raised(PLUGIN_CONSTRUCTOR), 3);
}

static void another_registrys_copy_cannot_be_prepared(void)
{
    other = make_registry();
    struct plugreg_slot *borrower = SLOT_IN(other, .live = true);
    slot = SLOT(.live = true);
    for (const char *const *name = NAMES("./a.so", "./kept.so"); *name; name++) {
        assert_loads(slot, *name);
        struct plugreg_plugin *lender = plugreg_slot_pin(slot), *prepared;
        assert_fails(plugreg_slot_prepare_library(borrower, plugreg_plugin_library(lender), NULL,
                                                  &prepared, &last_why),
                     PLUGREG_IN_USE, "another registry runs this private copy");
        assert_null(prepared);
        plugreg_plugin_unpin(lender);
    }
    assert_int_equal(raised(INIT_HOOK), 2);
}

static void swap_and_see_the_old_one_closed(struct plugreg_slot *free_slot)
{
    unsigned finis = raised(FINI_HOOK);
    assert_loads(free_slot, "./b.so");
    assert_loads(free_slot, "./c.so");
    assert_eventually(raised(FINI_HOOK) == finis + 1);
    assert_ok(plugreg_slot_close(free_slot, DRAIN_MS, &last_why));
    assert_int_equal(raised(FINI_HOOK), finis + 2);
}

static void fill_the_backlog_with_pins(void)
{
    slot = SLOT(.live = true);
    ensure_slot();
    for (int i = 0; i < PLUGREG_BACKLOG_MAX; i++) {
        plugreg_slot_pin(slot);
        assert_loads(slot, "./a.so");
    }
    assert_fails(plugreg_drain(registry, 0, &last_why), PLUGREG_TIMEOUT, "and 112 more");
}

static void pins_do_not_fill_another_registrys_backlog(void)
{
    fill_the_backlog_with_pins();
    other = make_registry();
    swap_and_see_the_old_one_closed(SLOT_IN(other, .live = true));
    assert_ok(plugreg_destroy(other));
}

static void pins_do_not_hold_up_another_slot_or_a_list(void)
{
    fill_the_backlog_with_pins();
    swap_and_see_the_old_one_closed(SLOT(.name = "tuner", .live = true));
    list = make_list("./d.so", &fixture_hooks);
    assert_ok(plugreg_vendors_remove(list, "d", &last_why));
    assert_eventually(raised(RELEASE_HOOK) == 1);
}

static void a_stalled_fini_and_all_behind_it_hold_up_no_other_registry(void)
{
    slot = SLOT(.live = true);
    ensure_slot();
    crew_join(stall_in(FINI_HOOK, unload_slot));
    for (int i = 0; i < PLUGREG_BACKLOG_MAX; i++)
        assert_loads(slot, "./a.so");

    other = make_registry();
    swap_and_see_the_old_one_closed(SLOT_IN(other, .live = true));
    assert_ok(plugreg_drain(other, DRAIN_MS, &last_why));
    assert_ok(plugreg_destroy(other));
    resume();
    destroy_registry();
}

static void a_stalled_init_holds_up_no_other_slot(void)
{
    slot = SLOT(.live = true);
    struct crew *loader = stall_in(INIT_HOOK, ensure_slot);
    swap_and_see_the_old_one_closed(SLOT(.name = "tuner", .live = true));
    resume();
    crew_join(loader);
    destroy_registry();
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(a_kept_copy_outlives_the_registry_that_loaded_the_file_first),
        SCENARIO(a_kept_copy_outlives_the_registry_that_loaded_the_file_later),
        SCENARIO(two_slots_share_a_kept_copy_only_one_after_the_other),
        SCENARIO(a_kept_copy_is_in_use_until_its_fini_has_returned),
        SCENARIO(another_registrys_copy_cannot_be_prepared),
        SCENARIO(pins_do_not_fill_another_registrys_backlog),
        SCENARIO(pins_do_not_hold_up_another_slot_or_a_list),
        SCENARIO(a_stalled_fini_and_all_behind_it_hold_up_no_other_registry),
        SCENARIO(a_stalled_init_holds_up_no_other_slot),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

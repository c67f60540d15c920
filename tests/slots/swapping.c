/* Fixed and live slots, prepare and commit, and borrowing. */
#include "tests/slots/fixture.h"

static void a_fixed_slot_refuses_a_swap_until_it_is_empty(void **state)
{
    (void)state;
    struct plugreg_slot *slot = SLOT(0);
    assert_loads(slot, PLUGIN("codec-one"));
    assert_true(count_mappings(PLUGIN("codec-one")) > 0);
    assert_fails(plugreg_slot_load(slot, PLUGIN("codec-two"), &last_why), PLUGREG_FIXED,
                 "is fixed and serves " PLUGIN("codec-one"));
    assert_int_equal(serving(slot), 1);
    plugreg_slot_unload(slot);
    assert_int_equal(serving(slot), 0);
    assert_loads(slot, PLUGIN("codec-two"));
    assert_int_equal(serving(slot), 2);
    assert_drains();
    assert_int_equal(count_mappings(PLUGIN("codec-one")), 0);
}

static void a_file_replaced_by_cp_or_rename_runs_its_new_code(void **state)
{
    (void)state;
    const char *path = copy_over(PLUGIN("codec-one"), scratch("libcodec.so"));
    struct plugreg_slot *slot = SLOT(.live = true);
    assert_loads(slot, path);
    copy_over(PLUGIN("codec-two"), path);
    assert_int_equal(serving(slot), 1);
    assert_loads(slot, path);
    assert_int_equal(serving(slot), 2);
    assert_loads(slot, rename_over(PLUGIN("codec-one"), path));
    assert_int_equal(serving(slot), 1);
}

static void prepare_publishes_nothing_until_the_commit(void **state)
{
    (void)state;
    struct plugreg_slot *slot = SLOT(.live = true);
    assert_loads(slot, PLUGIN("codec-one"));
    struct plugreg_plugin *plugin;
    assert_ok(plugreg_slot_prepare(slot, PLUGIN("codec-two"), &plugin, &last_why));
    assert_int_equal(serving(slot), 1);
    assert_contains(listing(), "prepared codec: " PLUGIN("codec-two"));
    assert_ok(plugreg_slot_commit(slot, plugin, &last_why));
    assert_int_equal(serving(slot), 2);

    assert_ok(plugreg_slot_prepare(slot, PLUGIN("codec-one"), &plugin, &last_why));
    plugreg_slot_discard(plugin);
    assert_int_equal(serving(slot), 2);
    assert_null(strstr(listing(), "prepared"));
}

static void a_fill_never_undoes_a_swap(void **state)
{
    (void)state;
    struct plugreg_slot *slot = SLOT(.live = true);
    struct plugreg_plugin *first, *late;
    assert_ok(plugreg_slot_prepare(slot, PLUGIN("codec-one"), &first, &last_why));
    assert_ok(plugreg_slot_prepare(slot, PLUGIN("codec-two"), &late, &last_why));
    assert_ok(plugreg_slot_fill(slot, first, &last_why));
    assert_ok(plugreg_slot_fill(slot, late, &last_why));
    assert_int_equal(serving(slot), 1);
    assert_null(strstr(listing(), "prepared"));
}

static void a_commit_that_comes_too_late_is_refused_and_discarded(void **state)
{
    (void)state;
    struct plugreg_slot *slot = SLOT(0), *other = SLOT(.name = "other");
    struct plugreg_plugin *plugins[3];
    for (size_t i = 0; i < COUNT(plugins); i++)
        assert_ok(plugreg_slot_prepare(slot, PLUGIN("codec-two"), &plugins[i], &last_why));
    assert_loads(slot, PLUGIN("codec-one"));
    assert_fails(plugreg_slot_commit(slot, plugins[0], &last_why), PLUGREG_FIXED, "codec-one");
    assert_fails(plugreg_slot_commit(other, plugins[1], &last_why), PLUGREG_INVALID,
                 "another slot");
    plugreg_slot_remove(slot);
    assert_fails(plugreg_slot_commit(slot, plugins[2], &last_why), PLUGREG_INVALID, "removed");
    assert_int_equal(count_mappings(PLUGIN("codec-two")), 0);
}

static void a_borrower_shares_the_copy_and_keeps_it_open(void **state)
{
    (void)state;
    size_t copies = count_copies();
    struct plugreg_slot *lender = SLOT(.live = true), *borrower = SLOT(.name = "b", .live = true);
    assert_loads(lender, PLUGIN("codec-two"));
    struct plugreg_plugin *lent = plugreg_slot_pin(lender), *borrowed;
    assert_ok(plugreg_slot_prepare_library(borrower, plugreg_plugin_library(lent), NULL, &borrowed,
                                           &last_why));
    assert_ptr_equal(plugreg_plugin_symbol(borrowed, "codec_id"),
                     plugreg_plugin_symbol(lent, "codec_id"));
    assert_ok(plugreg_slot_commit(borrower, borrowed, &last_why));
    plugreg_plugin_unpin(lent);

    assert_ok(plugreg_slot_close(lender, DRAIN_MS, &last_why));
    assert_int_equal(serving(borrower), 2);
    assert_int_equal(count_copies(), copies + 1);
    assert_ok(plugreg_slot_close(borrower, DRAIN_MS, &last_why));
    assert_int_equal(count_copies(), copies);
}

static void a_write_inside_a_section_works_and_leaves_its_table_valid(void **state)
{
    (void)state;
    struct plugreg_slot *slot = SLOT(.live = true);
    assert_loads(slot, PLUGIN("codec-one"));
    struct plugreg_guard guard = plugreg_read_begin();
    const struct codec *old = plugreg_slot_table(slot, guard);
    assert_loads(slot, PLUGIN("codec-two"));
    assert_int_equal(serving(slot), 2);
    assert_fails(plugreg_drain(registry, DRAIN_MS, &last_why), PLUGREG_WOULD_DEADLOCK,
                 "read section");
    assert_fails(plugreg_slot_close(slot, DRAIN_MS, &last_why), PLUGREG_WOULD_DEADLOCK,
                 "read section");
    sleep_ms(50);
    assert_int_equal(old->encode(0), 1);
    plugreg_read_end(guard);
    assert_drains();
}

static void a_plugin_that_leaves_a_string_behind_stays_and_is_listed(void **state)
{
    (void)state;
    struct plugreg_slot *slot = SLOT(.live = true);
    assert_loads(slot, PLUGIN("codec-kept"));
    assert_contains(listing(), "will stay mapped");
    struct plugreg_plugin *plugin = plugreg_slot_pin(slot);
    int (*announce)(void);
    *(void **)&announce = plugreg_plugin_symbol(plugin, "codec_announce");
    assert_int_equal(announce(), 0);
    plugreg_plugin_unpin(plugin);
    assert_loads(slot, PLUGIN("codec-one"));
    assert_drains();
    assert_string_equal(getenv("CODEC_ANNOUNCED"), "yes");
    assert_contains(listing(), "kept     " PLUGIN("codec-kept"));
    assert_contains(listing(), "putenv");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        registry_test(a_fixed_slot_refuses_a_swap_until_it_is_empty),
        registry_test(a_file_replaced_by_cp_or_rename_runs_its_new_code),
        registry_test(prepare_publishes_nothing_until_the_commit),
        registry_test(a_fill_never_undoes_a_swap),
        registry_test(a_commit_that_comes_too_late_is_refused_and_discarded),
        registry_test(a_borrower_shares_the_copy_and_keeps_it_open),
        registry_test(a_write_inside_a_section_works_and_leaves_its_table_valid),
        registry_test(a_plugin_that_leaves_a_string_behind_stays_and_is_listed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* A failure that may pass is returned, leads to no fallback, and is not remembered. */
#include "tests/lifecycle/fixture.h"
#include "tests/support/shortage.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static struct plugreg_slot *make_slot_with_fallbacks(const char *first, bool live)
{
    return SLOT(.name = live ? "live" : "fixed", .candidates = NAMES(first, "./b.so"),
                .builtins = fallbacks, .live = live);
}

static void close_slot(void)
{
    assert_ok(plugreg_slot_close(slot, DRAIN_MS, &last_why));
    diary();
}

/* Raises the limit one by one, so that each open on the way is the one that fails. */
static void succeed_at_last(enum plugreg_status (*call)(void))
{
    for (unsigned spare = 0;; spare++) {
        assert_in_range(spare, 0, 16);
        run_short_of_descriptors(spare);
        enum plugreg_status status = call();
        end_shortage();
        assert_true(spare || status);
        if (!status)
            return;
        assert_fails(status, PLUGREG_SYSTEM, "Too many open files");
    }
}

static enum plugreg_status try_slot(void)
{
    return plugreg_slot_ensure(slot, &last_why);
}

static enum plugreg_status try_list(void)
{
    return plugreg_vendors_ensure(list, &last_why);
}

static void a_slot_without_descriptors_stays_empty(void)
{
    for (int live = 0; live < 2; live++) {
        slot = make_slot_with_fallbacks("./a.so", live);
        succeed_at_last(try_slot);
        assert_string_equal(diary(), "init a;");
        close_slot();
    }
}

static void a_list_without_descriptors_stays_unfilled(void)
{
    list = make_list("./a.so:./b.so", &fixture_hooks);
    run_short_of_descriptors(0);
    const char *during = listed(list);
    end_shortage();
    assert_string_equal(during, "");
    assert_int_equal(plugreg_vendors_serial(list), 0);
    succeed_at_last(try_list);
    assert_string_equal(listed(list), "a;b;");
}

static void fail_for_address_space(enum plugreg_status (*call)(void))
{
    if (!run_short_of_address_space())
        scenario_skip("a limit on the address space has no effect here");
    enum plugreg_status status = call();
    end_shortage();
    assert_true(plugreg_status_may_pass(status));
    assert_fails(status, status, "big.so");
    assert_string_equal(diary(), "");
    assert_ok(call());
}

static void a_slot_without_address_space_stays_empty(void)
{
    copy_over(PLUGIN("life-big"), "big.so");
    for (int live = 0; live < 2; live++) {
        slot = make_slot_with_fallbacks("./big.so", live);
        fail_for_address_space(try_slot);
        assert_serves(slot, "big");
        close_slot();
    }
}

static void a_list_without_address_space_stays_unfilled(void)
{
    copy_over(PLUGIN("life-big"), "big.so");
    list = make_list("./big.so:./b.so", &fixture_hooks);
    fail_for_address_space(try_list);
    assert_string_equal(listed(list), "big;b;");
}

static void a_slot_at_the_limit_of_kept_copies_stays_empty(void)
{
    size_t size;
    const char *bytes = read_bytes("b.so", &size);
    for (size_t i = 0; i < PLUGREG_KEPT_MAX; i++) {
        write_bytes("filler.so", bytes, size);
        assert_int_equal(truncate("filler.so", (off_t)(size + i + 1)), 0);
        struct plugreg_library *library;
        unsigned flags = PLUGREG_LIBRARY_PRIVATE_COPY | PLUGREG_LIBRARY_RESIDENT;
        assert_ok(plugreg_library_open("./filler.so", flags, &library, &last_why));
        plugreg_library_close(library);
    }
    slot = make_slot_with_fallbacks("./kept.so", true);
    assert_fails(try_slot(), PLUGREG_LIMIT, "reached their limit");
    assert_serves(slot, "");
    rename_over(PLUGIN("life-plain"), "kept.so");
    ensure_slot();
    assert_string_equal(diary(), "init kept;");
}

static void a_file_that_has_served_may_be_in_an_upgrade(void)
{
    for (int live = 0; live < 2; live++) {
        slot = make_slot_with_fallbacks("./a.so", live);
        ensure_slot();
        for (size_t i = 0; i < COUNT(upgrade_states); i++) {
            close_slot();
            begin_upgrade("a.so", upgrade_states[i]);
            assert_fails(try_slot(), upgrade_states[i], "it has served before");
            assert_fails(plugreg_slot_load(slot, "./a.so", &last_why), upgrade_states[i], "a.so");
            assert_serves(slot, "");
            end_upgrade("a.so");
            ensure_slot();
            assert_string_equal(diary(), "init a;");
        }
        close_slot();
    }
}

static void an_optional_slot_does_not_settle_during_an_upgrade(void)
{
    slot = SLOT(.optional = true);
    ensure_slot();
    close_slot();
    begin_upgrade("a.so", PLUGREG_NOT_FOUND);
    assert_fails(try_slot(), PLUGREG_NOT_FOUND, "it has served before");
    end_upgrade("a.so");
    ensure_slot();
}

static void a_rescan_during_an_upgrade_changes_nothing(void)
{
    list = make_list("./a.so:./b.so", &fixture_hooks);
    ensure_list();
    diary();
    for (size_t i = 0; i < COUNT(upgrade_states); i++) {
        uint64_t serial = plugreg_vendors_serial(list);
        begin_upgrade("a.so", upgrade_states[i]);
        assert_fails(plugreg_vendors_rescan(list, &last_why), upgrade_states[i], "stays listed");
        assert_int_equal(plugreg_vendors_serial(list), serial);
        end_upgrade("a.so");
        assert_ok(plugreg_vendors_rescan(list, &last_why));
        assert_string_equal(listed(list), "a;b;");
    }
    drain_registry();
    assert_string_equal(diary(), "");
}

static void a_file_that_never_served_is_passed_over(void)
{
    for (size_t i = 0; i < COUNT(upgrade_states); i++) {
        begin_upgrade("a.so", upgrade_states[i]);
        slot = make_slot_with_fallbacks("./a.so", false);
        ensure_slot();
        assert_serves(slot, "b");
        close_slot();
        assert_ok(plugreg_slot_remove(slot));
        list = make_list("./a.so:./c.so", &fixture_hooks);
        assert_string_equal(listed(list), "c;");
        assert_ok(plugreg_vendors_remove(list, "c", &last_why));
        drain_registry();
        end_upgrade("a.so");
    }
}

static void a_file_that_has_served_and_is_now_no_library_is_passed_over(void)
{
    slot = make_slot_with_fallbacks("./a.so", false);
    ensure_slot();
    close_slot();
    write_text("a.so", format_text("%200s", "a note in its place"));
    ensure_slot();
    assert_serves(slot, "b");
}

static void a_hooks_own_system_error_counts_against_its_plugin(void)
{
    slot = make_slot_with_fallbacks("./a.so", false);
    fail_next_start(PLUGREG_SYSTEM);
    ensure_slot();
    assert_serves(slot, "b");

    list = make_list("./c.so:./d.so", &fixture_hooks);
    fail_next_start(PLUGREG_SYSTEM);
    ensure_list();
    assert_string_equal(listed(list), "d;");
}

static void a_hook_without_memory_says_nothing_against_its_plugin(void)
{
    slot = make_slot_with_fallbacks("./a.so", false);
    fail_next_start(PLUGREG_NO_MEMORY);
    assert_fails(try_slot(), PLUGREG_NO_MEMORY, "the hook says no");
    ensure_slot();
    assert_serves(slot, "a");

    list = make_list("./c.so:./d.so", &fixture_hooks);
    fail_next_start(PLUGREG_NO_MEMORY);
    assert_fails(try_list(), PLUGREG_NO_MEMORY, "the hook says no");
    assert_string_equal(listed(list), "c;d;");
}

static void fail_to_open_a_device(void)
{
    run_short_of_descriptors(0);
    assert_null(fopen("/dev/null", "re"));
    int error = errno;
    end_shortage();
    fail_next_start(PLUGREG_SYSTEM);
    errno = error;
}

static void a_hook_without_descriptors_says_nothing_against_its_plugin(void)
{
    slot = make_slot_with_fallbacks("./a.so", false);
    once_on(INIT_HOOK, fail_to_open_a_device);
    assert_fails(try_slot(), PLUGREG_SYSTEM, "the hook says no");
    ensure_slot();
    assert_serves(slot, "a");

    list = make_list("./c.so:./d.so", &fixture_hooks);
    once_on(ADMIT_HOOK, fail_to_open_a_device);
    assert_fails(try_list(), PLUGREG_SYSTEM, "the hook says no");
    assert_string_equal(listed(list), "c;d;");
}

static void without_static_tls_a_slot_stays_empty_and_a_list_unfilled(void)
{
    copy_over(PLUGIN("life-tls"), "tls.so");
    slot = make_slot_with_fallbacks("./tls.so", false);
    list = make_list("./c.so:./tls.so", &fixture_hooks);
    assert_fails(try_slot(), PLUGREG_LIMIT, "static TLS");
    assert_fails(try_list(), PLUGREG_LIMIT, "static TLS");
    assert_serves(slot, "");
    rename_over(PLUGIN("life-plain"), "tls.so");
    assert_string_equal(listed(list), "c;tls;");
}

static void assert_rescan_outlasts(struct plugreg_vendor_source source, const char *absent)
{
    struct plugreg_vendors_spec spec = {.size = sizeof spec,
                                        .name = "drivers",
                                        .sources = (struct plugreg_vendor_source[]){source, {0}},
                                        .manifest_suffix = ".icd",
                                        .admit = fixture_hooks.admit,
                                        .release = fixture_hooks.release};
    registry = make_registry();
    assert_ok(plugreg_vendors_create(registry, &spec, &list, &last_why));
    assert_string_equal(listed(list), "liba;");
    assert_int_equal(rename(absent, "aside"), 0);
    assert_fails(plugreg_vendors_rescan(list, &last_why), PLUGREG_NOT_FOUND, "stays listed");
    assert_string_equal(listed(list), "liba;");
    assert_int_equal(rename("aside", absent), 0);
    assert_ok(plugreg_vendors_rescan(list, &last_why));
    destroy_registry();
}

static void a_rescan_keeps_a_vendor_whose_folder_or_named_manifest_is_absent(void)
{
    destroy_registry();
    assert_int_equal(mkdir("drivers", 0700), 0);
    copy_over("a.so", "drivers/liba.so");
    write_text("drivers/a.icd", "./drivers/liba.so\n");
    const struct plugreg_vendor_source sources[] = {
        {PLUGREG_VENDOR_FOLDERS, "./drivers", NULL},
        {PLUGREG_VENDOR_MANIFESTS, "./drivers", NULL},
        {PLUGREG_VENDOR_MANIFESTS, "./drivers/a.icd", NULL}};
    for (size_t i = 0; i < COUNT(sources); i++)
        assert_rescan_outlasts(sources[i], i < 2 ? "drivers" : "drivers/a.icd");
}

static void a_rescan_after_an_upgrade_lists_the_new_file(void)
{
    list = make_list("./a.so:./b.so", &fixture_hooks);
    ensure_list();
    diary();
    rename_over(PLUGIN("life-plain"), "a.so");
    assert_ok(plugreg_vendors_rescan(list, &last_why));
    drain_registry();
    assert_string_equal(diary(), "admit a;release a;");
    assert_string_equal(listed(list), "a;b;");
    assert_int_equal(count_mappings("a.so (deleted)"), 0);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(a_slot_without_descriptors_stays_empty),
        SCENARIO(a_list_without_descriptors_stays_unfilled),
        SCENARIO(a_slot_without_address_space_stays_empty),
        SCENARIO(a_list_without_address_space_stays_unfilled),
        SCENARIO(a_slot_at_the_limit_of_kept_copies_stays_empty),
        SCENARIO(a_file_that_has_served_may_be_in_an_upgrade),
        SCENARIO(an_optional_slot_does_not_settle_during_an_upgrade),
        SCENARIO(a_rescan_during_an_upgrade_changes_nothing),
        SCENARIO(a_file_that_never_served_is_passed_over),
        SCENARIO(a_file_that_has_served_and_is_now_no_library_is_passed_over),
        SCENARIO(a_hooks_own_system_error_counts_against_its_plugin),
        SCENARIO(a_hook_without_memory_says_nothing_against_its_plugin),
        SCENARIO(a_hook_without_descriptors_says_nothing_against_its_plugin),
        SCENARIO(without_static_tls_a_slot_stays_empty_and_a_list_unfilled),
        SCENARIO(a_rescan_keeps_a_vendor_whose_folder_or_named_manifest_is_absent),
        SCENARIO(a_rescan_after_an_upgrade_lists_the_new_file),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

/* Counted pins, and what else a host needs that opens its libraries itself. */
#include "tests/slots/fixture.h"

static size_t finis;

static void count_fini(void *user, const struct plugreg_plugin *plugin)
{
    (void)user, (void)plugin;
    __atomic_add_fetch(&finis, 1, __ATOMIC_RELAXED);
}

static void last_release_empties_the_slot_and_closes(void **state)
{
    (void)state;
    finis = 0;
    struct plugreg_slot *slot = SLOT(.fini = count_fini);
    assert_null(plugreg_slot_hold(slot));
    assert_loads(slot, PLUGIN("codec-one"));
    struct plugreg_plugin *plugin = plugreg_slot_hold(slot);
    assert_ptr_equal(plugreg_slot_hold(slot), plugin);
    assert_ok(plugreg_slot_release(plugin, &last_why));
    assert_int_equal(serving(slot), 1);
    assert_ok(plugreg_slot_release(plugin, &last_why));
    assert_int_equal(serving(slot), 0);
    assert_int_equal(finis, 1);
    assert_int_equal(count_mappings(PLUGIN("codec-one")), 0);
}

static void release_after_a_swap_leaves_the_new_plugin(void **state)
{
    (void)state;
    finis = 0;
    struct plugreg_slot *slot = SLOT(.live = true, .fini = count_fini);
    assert_loads(slot, PLUGIN("codec-one"));
    struct plugreg_plugin *plugin = plugreg_slot_hold(slot);
    assert_loads(slot, PLUGIN("codec-two"));
    assert_fails(plugreg_drain(registry, 50, &last_why), PLUGREG_TIMEOUT, "codec-one");
    assert_ok(plugreg_slot_release(plugin, &last_why));
    assert_int_equal(finis, 1);
    assert_int_equal(serving(slot), 2);
}

static void release_inside_a_section_leaves_the_close_for_later(void **state)
{
    (void)state;
    struct plugreg_slot *slot = SLOT(0);
    assert_loads(slot, PLUGIN("codec-one"));
    struct plugreg_guard guard = plugreg_read_begin();
    enum plugreg_status status = plugreg_slot_release(plugreg_slot_hold(slot), &last_why);
    plugreg_read_end(guard);
    assert_fails(status, PLUGREG_WOULD_DEADLOCK, "read section");
    assert_eventually(count_mappings(PLUGIN("codec-one")) == 0);
}

static void quiet_slot_watches_a_library_by_its_name_and_logs_a_bad_file(void **state)
{
    (void)state;
    struct plugreg_slot *slot = SLOT(.live = true, .quiet = true);
    const char *path = copy_over(PLUGIN("codec-one"), scratch("named/libcodec.so"));
    struct plugreg_library *library;
    struct plugreg_plugin *plugin;
    assert_ok(plugreg_library_open(path, PLUGREG_LIBRARY_PRIVATE_COPY, &library, &last_why));
    assert_ok(plugreg_slot_prepare_library(slot, library, path, &plugin, &last_why));
    plugreg_library_close(library);
    assert_string_equal(plugreg_plugin_name(plugin), path);
    assert_ok(plugreg_slot_commit(slot, plugin, &last_why));
    assert_ok(plugreg_slot_watch(slot, &last_why));
    rename_over(PLUGIN("tables-1"), path);
    const char *log = "";
    assert_eventually(*log || *(log = log_take()));
    assert_contains(log, "lacks");
}

static enum plugreg_status run_short(void *user, const struct plugreg_plugin *plugin,
                                     void **context, char **why)
{
    (void)user, (void)plugin, (void)context, (void)why;
    return PLUGREG_NO_MEMORY;
}

static void hook_that_runs_out_of_memory_is_no_failed_init(void **state)
{
    (void)state;
    assert_fails(plugreg_slot_load(SLOT(.init = run_short), PLUGIN("codec-one"), &last_why),
                 PLUGREG_NO_MEMORY, "out of memory");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        registry_test(last_release_empties_the_slot_and_closes),
        registry_test(release_after_a_swap_leaves_the_new_plugin),
        registry_test(release_inside_a_section_leaves_the_close_for_later),
        registry_test(quiet_slot_watches_a_library_by_its_name_and_logs_a_bad_file),
        registry_test(hook_that_runs_out_of_memory_is_no_failed_init),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* A load in place serves the code of the file, though an older build is still mapped. */
#include "tests/loading/loading.h"
#include "tests/support/rendezvous.h"
#include "tests/support/scenario.h"

#include <plugreg/plugreg.h>

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#define PATH "./libupgraded.so"
#define RESIDENT PLUGREG_LIBRARY_RESIDENT

void scenario_set_up(void)
{
    assert_int_equal(chdir(scratch(format_text("%d/.", getpid()))), 0);
    struct plugreg_logger logger = log_capture(PLUGREG_LOG_WARNING);
    plugreg_set_process_logger(&logger);
}

static const char *install(int value, bool has_build_id)
{
    copy_over(value == 1 ? BUILT("value_1") : BUILT("value_2"), "next");
    if (!has_build_id)
        edit_headers("next", remove_notes_and_sections);
    assert_int_equal(rename("next", PATH), 0);
    return PATH;
}

static void each_new_file_runs_in_place_beside_the_older_ones(void)
{
    for (int i = 0; i < 40; i++) {
        struct plugreg_library *library = open_ok(install(1 + i % 2, i < 20), RESIDENT);
        assert_int_equal(call(library, "value"), 1 + i % 2);
        assert_ptr_equal(open_ok(PATH, 0), library);
        assert_string_equal(basename(loaded_name(library)), "libupgraded.so");
    }
    assert_int_equal(count_copies(), 0);
    assert_string_equal(log_take(), "");
}

static void the_older_one_is_unmapped_at_its_own_last_close(void)
{
    struct plugreg_library *old = open_ok(install(1, true), 0), *new = open_ok(install(2, true), 0);
    assert_int_equal(call(old, "value"), 1);
    plugreg_library_close(old);
    assert_int_equal(count_mappings("libupgraded.so (deleted)"), 0);
    assert_ptr_equal(open_ok(PATH, 0), new);
}

static void a_touch_changes_nothing(void)
{
    struct plugreg_library *library = open_ok(install(1, false), 0);
    assert_int_equal(utimensat(AT_FDCWD, PATH, (struct timespec[]){{1, 0}, {1, 0}}, 0), 0);
    assert_ptr_equal(open_ok(PATH, 0), library);
}

static void a_link_that_now_leads_elsewhere_gives_the_new_target(void)
{
    assert_int_equal(symlink(BUILT("value_1"), PATH), 0);
    assert_int_equal(call_once(PATH, RESIDENT, "value"), 1);
    assert_int_equal(unlink(PATH) || symlink(BUILT("value_2"), PATH), 0);
    assert_int_equal(call_once(PATH, RESIDENT, "value"), 2);
    assert_int_equal(unlink(PATH) || symlink(BUILT("value_1"), PATH), 0);
    assert_int_equal(call_once(PATH, RESIDENT, "count_calls"), 1);
    assert_int_equal(call_once(BUILT("value_1"), RESIDENT, "count_calls"), 2);
}

static void a_file_that_the_host_had_opened_itself_is_no_different(void)
{
    char path[PATH_MAX];
    for (int has_build_id = 0; has_build_id < 2; has_build_id++) {
        assert_non_null(realpath(install(1, has_build_id), path));
        void *handle = dlopen(path, RTLD_NOW);
        install(2, has_build_id);
        assert_int_equal(call_once(PATH, 0, "value"), 2);
        dlclose(handle);
        handle = dlopen(path, RTLD_NOW);
        struct plugreg_library *library = open_ok(PATH, 0);
        assert_ptr_equal(plugreg_library_symbol(library, "value"), dlsym(handle, "value"));
        plugreg_library_close(library);
        dlclose(handle);
    }
}

static void a_bare_name_stands_for_what_the_process_itself_brought_in(void)
{
    assert_non_null(dlopen(install(1, true), RTLD_NOW));
    install(2, true);
    assert_int_equal(call_once("libloading_value_1.so", 0, "value"), 1);
    assert_contains(log_take(), "libupgraded.so has changed since the process loaded it");
}

static void a_bare_name_of_a_library_of_ours_follows_its_file(void)
{
    assert_int_equal(call_once(install(1, true), RESIDENT, "value"), 1);
    install(2, true);
    assert_int_equal(call_once("libloading_value_1.so", RESIDENT, "value"), 2);
    assert_int_equal(call_once("libloading_value_1.so", PLUGREG_LIBRARY_IF_LOADED, "value"), 1);
    install(1, true);
    assert_int_equal(call_once("libloading_value_2.so", RESIDENT, "value"), 1);
}

static void a_global_older_build_does_not_lend_its_functions(void)
{
    const unsigned global = PLUGREG_LIBRARY_GLOBAL;
    assert_int_equal(call_once(rename_over(BUILT("statics_1"), PATH), global, "value"), 1111);
    assert_int_equal(call_once(rename_over(BUILT("statics_2"), PATH), 0, "value"), 2222);
    assert_int_equal(call_once(PATH, global, "value"), 2222);
}

static void an_older_build_does_not_lend_its_unique_symbols(void)
{
    assert_int_equal(call_once(rename_over(BUILT("unique"), PATH), 0, "value"), 1);
    assert_int_equal(call_once(rename_over(BUILT("unique_2"), PATH), 0, "value"), 2);
}

/* The older build is ruined by that, and its destructor would crash at exit. */
static void a_file_that_was_overwritten_runs_as_a_copy(void)
{
    const char *bare = BUILT("bare");
    assert_int_equal(call_once(copy_over(bare, PATH), RESIDENT, "count_calls"), 1);
    sleep_ms(20); /* a tick of the clock that dates files */
    assert_int_equal(call_once(copy_over(bare, PATH), 0, "count_calls"), 1);
    assert_contains(log_take(), "was written over");
    assert_int_equal(call_once(append_bytes(PATH, 1, 0), 0, "count_calls"), 1);
    _exit(0);
}

static int served_by(struct plugreg_slot *slot)
{
    struct plugreg_guard guard = plugreg_read_begin();
    int value = (*(int (*const *)(void))plugreg_slot_table(slot, guard))();
    plugreg_read_end(guard);
    return value;
}

static struct plugreg_slot *make_fixed_slot(struct plugreg **registry)
{
    static const struct plugreg_symbol symbols[] = {{.name = "value"}, {0}};
    struct plugreg_slot_spec spec = {
        .size = sizeof spec, .name = "net", .symbols = symbols, .table_size = sizeof(void *)};
    struct plugreg_slot *slot;
    assert_ok(plugreg_create(NULL, registry, &last_why));
    assert_ok(plugreg_slot_create(*registry, &spec, &slot, &last_why));
    return slot;
}

static void a_slots_older_plugin_does_not_lend_its_unique_symbols(void)
{
    struct plugreg *registry;
    struct plugreg_slot *slot = make_fixed_slot(&registry);
    assert_ok(plugreg_slot_load(slot, BUILT("unique"), &last_why));
    assert_int_equal(served_by(slot), 1);
    plugreg_slot_unload(slot);
    assert_ok(plugreg_slot_load(slot, BUILT("unique_2"), &last_why));
    assert_int_equal(served_by(slot), 2);
    assert_ok(plugreg_destroy(registry));
}

static void a_closed_namesake_does_not_lend_its_unique_symbols(void)
{
    assert_int_equal(mkdir("v2", 0700), 0);
    assert_int_equal(call_once(copy_over(BUILT("unique"), PATH), 0, "value"), 1);
    assert_int_equal(call_once(copy_over(BUILT("unique_2"), "v2/" PATH), 0, "value"), 2);
    assert_int_equal(call_once(PATH, 0, "value"), 1);
}

static void a_fixed_slot_serves_the_new_file_even_while_the_old_is_pinned(void)
{
    struct plugreg *registry;
    struct plugreg_slot *slot = make_fixed_slot(&registry);
    assert_ok(plugreg_slot_load(slot, install(1, true), &last_why));
    struct plugreg_plugin *pinned = plugreg_slot_pin(slot);
    plugreg_slot_unload(slot);
    assert_ok(plugreg_slot_load(slot, install(2, true), &last_why));
    assert_int_equal(served_by(slot), 2);
    plugreg_plugin_unpin(pinned);
    assert_ok(plugreg_destroy(registry));
}

static void a_patched_file_with_the_same_build_id_is_new_too(void)
{
    char path[PATH_MAX];
    assert_non_null(dlopen(realpath(install(1, true), path), RTLD_NOW));
    rename_over(replace_text(copy_over(PATH, "patched"), "LOADING_HOOK", "LOADING_HOOX"), PATH);
    assert_string_not_equal(loaded_name(open_ok(PATH, 0)), path);
}

static void a_closed_global_library_does_not_lend_its_functions_to_another_file(void)
{
    const unsigned global = PLUGREG_LIBRARY_GLOBAL;
    struct plugreg_library *first = open_ok(copy_over(BUILT("caller_1"), "./libone.so"), global);
    plugreg_library_close(first);
    assert_int_equal(call_once(BUILT("caller_2"), COPY, "value"), 2);
    assert_int_equal(call_once(BUILT("caller_2"), global, "value"), 2);
    assert_int_equal(symlink("libone.so", "libalias.so"), 0);
    assert_ptr_equal(open_ok("./libalias.so", global), first);
}

static void a_closed_library_that_stays_does_not_answer_for_its_name(void)
{
    const char *name = "libloading_caller_1.so";
    struct plugreg_library *library;
    assert_int_equal(call_once(copy_over(BUILT("caller_1"), PATH), 0, "value"), 1);
    assert_int_equal(call_once(name, 0, "value"), 1); /* since there is no other */
    assert_int_equal(unlink(PATH), 0);
    assert_fails(plugreg_library_open(name, 0, &library, &last_why), PLUGREG_NOT_FOUND, name);
    copy_over(BUILT("caller_2"), name);
    assert_int_equal(call_once(name, COPY, "value"), 2);
    assert_int_equal(call_once(name, 0, "value"), 2);
    write_bytes("cut", read_bytes(name, NULL), 1000);
    assert_int_equal(rename("cut", name), 0);
    assert_fails(plugreg_library_open(name, 0, &library, &last_why), PLUGREG_TRUNCATED, name);
}

static int installed;
static const char *raced_name;

static void open_and_check_the_age(void)
{
    int before = __atomic_load_n(&installed, __ATOMIC_ACQUIRE);
    struct plugreg_library *library = open_ok(raced_name, 0);
    assert_string_equal(log_take(), "");
    assert_in_range(strtol(plugreg_library_symbol(library, "stamp"), NULL, 10), before, INT_MAX);
    plugreg_library_close(library);
}

static void install_next(void)
{
    unlink("next");
    replace_text(copy_over(BUILT("stamped"), "next"), "#########",
                 format_text("%9d", installed + 1));
    assert_int_equal(rename("next", "libloading_stamped.so"), 0);
    __atomic_add_fetch(&installed, 1, __ATOMIC_RELEASE);
}

static void threads_never_get_a_build_older_than_the_file_was_before_their_open(void)
{
    for (int is_bare = 0; is_bare < 2; is_bare++) {
        raced_name = is_bare ? "libloading_stamped.so" : "./libloading_stamped.so";
        install_next();
        struct crew *openers = crew_repeat(4, open_and_check_the_age);
        for (int i = 0; i < 200; i++) {
            install_next();
            open_and_check_the_age();
        }
        crew_join(openers);
    }
    assert_string_equal(log_take(), "");
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(each_new_file_runs_in_place_beside_the_older_ones),
        SCENARIO(the_older_one_is_unmapped_at_its_own_last_close),
        SCENARIO(a_touch_changes_nothing),
        SCENARIO(a_link_that_now_leads_elsewhere_gives_the_new_target),
        SCENARIO(a_file_that_the_host_had_opened_itself_is_no_different),
        SCENARIO(a_bare_name_stands_for_what_the_process_itself_brought_in),
        SCENARIO(a_bare_name_of_a_library_of_ours_follows_its_file),
        SCENARIO(a_global_older_build_does_not_lend_its_functions),
        SCENARIO(an_older_build_does_not_lend_its_unique_symbols),
        SCENARIO(a_slots_older_plugin_does_not_lend_its_unique_symbols),
        SCENARIO(a_closed_namesake_does_not_lend_its_unique_symbols),
        SCENARIO(a_file_that_was_overwritten_runs_as_a_copy),
        SCENARIO(a_fixed_slot_serves_the_new_file_even_while_the_old_is_pinned),
        SCENARIO(a_patched_file_with_the_same_build_id_is_new_too),
        SCENARIO(a_closed_global_library_does_not_lend_its_functions_to_another_file),
        SCENARIO(a_closed_library_that_stays_does_not_answer_for_its_name),
        SCENARIO(threads_never_get_a_build_older_than_the_file_was_before_their_open),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

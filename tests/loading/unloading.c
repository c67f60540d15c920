#include "registry/loading/library.h"
#include "registry/process/writer_lock.h"
#include "tests/loading/loading.h"

#include <dlfcn.h>
#include <signal.h>
#include <unistd.h>

static void add_line(const struct plugreg_library_info *info, void *user)
{
    *(const char **)user = format_text("%s%s: %s\n", *(const char **)user, info->path, info->stays);
}

static const char *list_kept(void)
{
    const char *lines = "";
    library_prepare_visit();
    writer_lock();
    library_visit_kept_locked(add_line, &lines);
    writer_unlock();
    return lines;
}

struct visit {
    const char *path;
    unsigned flags;
    int result;
};

/* On a thread of its own, whose exit then runs what the plugin left. */
static void use_and_close(void *user, size_t number)
{
    (void)number;
    struct visit *visit = user;
    visit->result = call_once(visit->path, visit->flags, "leave");
}

static void leave_on_a_thread(const char *path, unsigned flags)
{
    struct visit visit = {path, flags, -1};
    threads_join(threads_start(1, use_and_close, &visit));
    assert_int_equal(visit.result, 0);
}

static void plugin_that_leaves_something_stays_mapped(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {BUILT("leaves_putenv"), "putenv"},
        {BUILT("leaves_key"), "pthread_"},
        {BUILT("leaves_c11_key"), "tss_"},
        {BUILT("leaves_thread"), "pthread_create"},
        {BUILT("leaves_std_thread"), "_Z"},
        {BUILT("leaves_thread_local"), "__cxa_thread_atexit"},
        {BUILT("leaves_handler"), "signal"},
        {BUILT("leaves_on_exit"), "on_exit"},
        {BUILT("leaves_timer"), "timer_create"},
        {BUILT("leaves_lookup"), "dlsym"},
        {BUILT("leaves_with_dependency"), "registry_add"},
        {BUILT("leaves_with_namesake"), "listen"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        leave_on_a_thread(cases[i][0], i % 2 ? 0 : COPY);
        leave_on_a_thread(cases[i][0], i % 2 ? COPY : 0);
        assert_contains(list_kept(), format_text("%s: it imports %s", cases[i][0], cases[i][1]));
    }
    assert_int_equal(call_once(BUILT("registry"), 0, "registry_sum"), 2);
    assert_int_equal(raise(SIGUSR1), 0);
    assert_string_equal(getenv("LEFT_BY_PLUGIN"), "yes");
}

static void plugin_that_exports_nothing_is_examined_too(void **state)
{
    (void)state;
    struct plugreg_library *library = open_ok(BUILT("leaves_unseen"), COPY);
    assert_contains(plugreg_library_describe(library).stays, "pthread_create");
    plugreg_library_close(library);
}

static void cleans_up_unloads_only_if_every_user_says_so(void **state)
{
    (void)state;
    const char *path = copy_over(BUILT("leaves_key"), scratch("libtidy.so"));
    struct plugreg_library *library = open_ok(path, PLUGREG_LIBRARY_CLEANS_UP);
    assert_null(plugreg_library_describe(library).stays);
    plugreg_library_close(library);
    assert_int_equal(count_mappings("libtidy.so"), 0);

    library = open_ok(path, PLUGREG_LIBRARY_CLEANS_UP);
    plugreg_library_close(open_ok(path, 0));
    plugreg_library_close(library);
    assert_contains(list_kept(), "libtidy.so: it imports pthread_");
    assert_ptr_equal(open_ok(path, 0), library);
    assert_null(strstr(list_kept(), "libtidy.so")); /* it is in use again */
    plugreg_library_close(library);
}

static void resident_and_nodelete_stay(void **state)
{
    (void)state;
    const char *path = copy_over(BUILT("value_1"), scratch("libresident.so"));
    assert_int_equal(call_once(path, PLUGREG_LIBRARY_RESIDENT, "count_calls"), 1);
    assert_int_equal(call_once(path, 0, "count_calls"), 2);
    assert_contains(list_kept(), "libresident.so: it was opened as resident");
    assert_int_equal(call_once(BUILT("nodelete"), COPY | PLUGREG_LIBRARY_CLEANS_UP, "value"), 4);
    assert_contains(list_kept(), "nodelete.so: it was linked with -z nodelete");
}

static void dependencies_stay_and_are_listed(void **state)
{
    (void)state;
    struct chain chain = make_chain(BUILT("middle"), BUILT("base_2"));
    struct plugreg_library *library = open_ok(chain.top, TIDY_COPY);
    assert_true(library_contains(library, library_address(library)));
    assert_true(library_contains(library, plugreg_library_symbol(library, "top_value")));
    assert_false(library_contains(library, plugreg_library_symbol(library, "base_value")));
    plugreg_library_close(library);
    assert_int_equal(count_mappings("libtop.so"), 0);
    assert_true(count_mappings(chain.base) > 0);
    const char *kept = list_kept();
    assert_contains(kept, format_text("%s: it is a dependency of %s", chain.middle, chain.top));
    assert_contains(kept, format_text("%s: it is a dependency of %s", chain.base, chain.top));
    assert_null(strstr(kept, "/libc.so"));
}

static void openmp_plugin_unloads_under_its_idle_pool(void **state)
{
    (void)state;
#ifdef UNDER_TSAN
    print_message("ThreadSanitizer cannot follow libgomp's barriers\n");
    skip();
#endif
    for (int round = 0; round < 20; round++)
        assert_int_equal(call_once(BUILT("openmp"), TIDY_COPY, "leave"), 0);
    assert_int_equal(count_mappings("libloading_openmp"), 0);
    assert_contains(list_kept(), "libgomp.so");
}

static void copy_that_the_loader_keeps_is_recorded_until_it_goes(void **state)
{
    (void)state;
    const char *path = copy_over(BUILT("value_2"), scratch("libheld.so"));
    size_t copies = count_copies();
    struct plugreg_library *library = open_ok(path, COPY);
    Dl_info info;
    assert_true(dladdr(library_address(library), &info));
    void *holder = dlopen(info.dli_fname, RTLD_NOW | RTLD_NOLOAD);
    assert_int_equal(call(library, "count_calls"), 1);
    plugreg_library_close(library);
    assert_contains(list_kept(), "libheld.so: the dynamic loader kept it");
    assert_int_equal(count_copies(), copies + 1);
    assert_int_equal(call_once(path, COPY, "count_calls"), 2);

    dlclose(holder);
    assert_int_equal(call_once(path, COPY, "count_calls"), 1);
    assert_null(strstr(list_kept(), "libheld.so"));
    assert_int_equal(count_copies(), copies);
}

static void kept_copy_serves_the_same_content_only(void **state)
{
    (void)state;
    const unsigned kept = KEPT_COPY;
    for (size_t padding = 1; padding <= LARGE + 1; padding += LARGE) {
        const char *one = append_bytes(copy_over(BUILT("value_1"), scratch("1")), padding, 1);
        const char *two = append_bytes(copy_over(BUILT("value_1"), scratch("2")), padding, 2);
        const char *path = scratch("reuse/libkept.so");
        assert_int_equal(call_once(copy_over(one, path), kept, "count_calls"), 1);
        copy_over(two, path);
        sleep_ms(60); /* until its times can be trusted */
        assert_int_equal(call_once(path, kept, "count_calls"), 1);
        assert_int_equal(call_once(path, kept, "count_calls"), 2);
        assert_int_equal(call_once(copy_over(one, path), kept, "count_calls"), 2);
        assert_int_equal(call_once(rename_over(two, path), COPY, "count_calls"), 3);
        assert_int_equal(call_once(path, COPY | PLUGREG_LIBRARY_LAZY, "count_calls"), 1);
        /*
         * It takes the path of the file that it now stands for, unless it is in use under another.
         */
        const char *other = copy_over(two, scratch("other/librenamed.so"));
        struct plugreg_library *library = open_ok(other, kept);
        assert_int_equal(call(library, "count_calls"), 4);
        assert_string_equal(plugreg_library_describe(library).path, other);
        assert_int_equal(call_once(path, COPY, "count_calls"), 1);
        plugreg_library_close(library);
    }
}

static const char *reason_of(const char *path, unsigned flags)
{
    struct plugreg_library *library = open_ok(path, flags);
    const char *stays = plugreg_library_describe(library).stays;
    const char *reason = format_text("%s", stays ? stays : "");
    plugreg_library_close(library);
    return reason;
}

static void plugin_with_only_harmless_imports_is_unmapped(void **state)
{
    (void)state;
    for (unsigned flags = 0; flags <= COPY; flags += COPY) {
        assert_string_equal(reason_of(BUILT("harmless"), flags), "");
        assert_int_equal(call_once(BUILT("harmless"), flags, "value"), 12);
        assert_int_equal(count_mappings("libloading_harmless"), 0);
    }
}

/* As a registry in a C++ header would be, and one in a static library. */
__attribute__((weak)) const int *shared_registry;
/* AddressSanitizer, which forbids two definitions, leaves a named section alone. */
__attribute__((section(".data.defined_twice"))) const int *static_registry;

static void plugin_that_shares_a_definition_with_the_program_stays(void **state)
{
    (void)state;
    for (unsigned flags = 0; flags <= COPY; flags += COPY) {
        assert_int_equal(call_once(BUILT("leaves_in_shared"), flags, "leave"), 0);
        assert_int_equal(call_once(BUILT("leaves_in_static"), flags, "leave"), 0);
        assert_int_equal(*shared_registry + *static_registry, 2);
        assert_contains(reason_of(BUILT("leaves_in_shared"), flags), "it shares shared_registry");
    }
}

static void unique_symbol_is_named_where_it_is_the_cause(void **state)
{
    (void)state;
    assert_string_equal(reason_of(BUILT("unique"), TIDY_COPY), "");
    assert_contains(reason_of(BUILT("unique"), PLUGREG_LIBRARY_CLEANS_UP),
                    "the GNU unique symbol unique_value,");
}

static void only_its_own_static_tls_keeps_a_plugin(void **state)
{
    (void)state;
    assert_contains(reason_of(BUILT("static_tls"), TIDY_COPY), "initial-exec TLS");
    assert_string_equal(reason_of(BUILT("others_tls"), TIDY_COPY), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plugin_that_leaves_something_stays_mapped),
        cmocka_unit_test(plugin_that_exports_nothing_is_examined_too),
        cmocka_unit_test(cleans_up_unloads_only_if_every_user_says_so),
        cmocka_unit_test(resident_and_nodelete_stay),
        cmocka_unit_test(dependencies_stay_and_are_listed),
        cmocka_unit_test(openmp_plugin_unloads_under_its_idle_pool),
        cmocka_unit_test(copy_that_the_loader_keeps_is_recorded_until_it_goes),
        cmocka_unit_test(kept_copy_serves_the_same_content_only),
        cmocka_unit_test(plugin_with_only_harmless_imports_is_unmapped),
        cmocka_unit_test(plugin_that_shares_a_definition_with_the_program_stays),
        cmocka_unit_test(unique_symbol_is_named_where_it_is_the_cause),
        cmocka_unit_test(only_its_own_static_tls_keeps_a_plugin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

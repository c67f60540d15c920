#include "tests/loading/loading.h"

#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

static struct chain whole_chain(void)
{
    return make_chain(BUILT("middle"), BUILT("base_2"));
}

static void missing_dependency_is_named(void **state)
{
    (void)state;
    struct chain chain = whole_chain();
    assert_int_equal(unlink(chain.base), 0);
    assert_refused(chain.middle, PLUGREG_MISSING_DEPENDENCY,
                   format_text("was found, but needs %s, which was not", chain.base_name));
    assert_contains(last_failure(), format_text("%s/deps", chain.folder));
    assert_contains(last_failure(), "(dlopen: ");
    assert_refused(
        chain.top, PLUGREG_MISSING_DEPENDENCY,
        format_text("needs %s, which needs %s, which was not", chain.middle_name, chain.base_name));
}

/* Hosts that search dlerror's text for the plugin's name take this for an absent plugin. */
static void dependency_with_the_plugins_name_in_its_own_is_not_absence(void **state)
{
    (void)state;
    struct chain chain = whole_chain();
    replace_text(chain.middle, chain.base_name, "libnet.so.1234567890");
    const char *path = copy_over(chain.middle, scratch("libnet.so"));
    assert_refused(path, PLUGREG_MISSING_DEPENDENCY, "needs libnet.so.1234567890");
}

static void old_dependency_is_named_with_the_version(void **state)
{
    (void)state;
    struct chain chain = make_chain(BUILT("middle"), BUILT("base_1"));
    const char *cause =
        format_text("needs version BASE_2 of %s, and %s is too old", chain.base_name, chain.base);
    assert_refused(chain.middle, PLUGREG_MISSING_DEPENDENCY, cause);
    assert_refused(chain.top, PLUGREG_MISSING_DEPENDENCY, cause);

    struct plugreg_library *old = open_ok(chain.base, 0);
    assert_refused(chain.middle, PLUGREG_MISSING_DEPENDENCY, "loaded already");
    plugreg_library_close(old);
}

static void undefined_symbol_is_named(void **state)
{
    (void)state;
    struct chain chain = whole_chain();
    replace_text(chain.middle, "base_value", "base_other");
    assert_refused(chain.middle, PLUGREG_UNDEFINED_SYMBOL, "but needs the symbol base_other");
    assert_refused(chain.top, PLUGREG_UNDEFINED_SYMBOL,
                   format_text("%s, which needs the symbol base_other", chain.middle_name));
    plugreg_library_close(open_ok(chain.middle, PLUGREG_LIBRARY_LAZY));
}

static void broken_dependency_neither_crashes_nor_hangs(void **state)
{
    (void)state;
    struct chain chain = whole_chain();
    assert_int_equal(truncate(chain.base, 2000), 0);
    assert_refused(chain.top, PLUGREG_MISSING_DEPENDENCY,
                   format_text("%s is truncated", chain.base));
    write_text(chain.base, "INPUT(libbase.so.1)");
    assert_refused(chain.top, PLUGREG_MISSING_DEPENDENCY, "linker script");
    assert_int_equal(unlink(chain.base), 0);
    assert_int_equal(mkfifo(chain.base, 0666), 0);
    assert_refused(chain.top, PLUGREG_MISSING_DEPENDENCY, "is a FIFO");
}

static void copy_finds_dependencies_beside_its_file(void **state)
{
    (void)state;
    assert_int_equal(call_once(whole_chain().top, COPY, "top_value"), 117);
    assert_int_equal(call_once(append_bytes(whole_chain().top, LARGE + 1, 0), COPY, "top_value"),
                     117);
    struct chain chain = make_chain(BUILT("middle_rpath"), BUILT("base_2"));
    assert_int_equal(call_once(chain.middle, COPY, "middle_value"), 17);
}

static void copy_needs_neither_notes_nor_sections(void **state)
{
    (void)state;
    const char *path = edit_headers(whole_chain().top, remove_notes_and_sections);
    struct plugreg_library *library = open_ok(path, COPY);
    assert_int_equal(call(library, "top_value"), 117);
    assert_non_null(plugreg_library_own_symbol(library, "top_value"));
    assert_string_equal(plugreg_library_describe(library).build_id, "");
    plugreg_library_close(library);
}

static void copy_expands_origin_in_a_needed_name(void **state)
{
    (void)state;
    struct chain chain = whole_chain();
    replace_text(chain.middle, chain.base_name, "${ORIGIN}/libnear.so");
    assert_refused(chain.middle, PLUGREG_MISSING_DEPENDENCY, "/libnear.so, which was not");
    copy_over(chain.base, format_text("%s/libnear.so", chain.folder));
    assert_int_equal(call_once(chain.middle, COPY, "middle_value"), 17);
    assert_true(count_mappings("libnear.so") > 0);
}

static void copy_keeps_its_runpath_for_later_opens(void **state)
{
    (void)state;
    struct chain chain = whole_chain();
    copy_over(BUILT("value_1"), format_text("%s/deps/liblater.so", chain.folder));
    struct plugreg_library *library = open_ok(chain.middle, COPY), *later;
    void *address = plugreg_library_symbol(library, "open_later");
    assert_ok(plugreg_library_open_from(address, "liblater.so", 0, &later, &last_why));
    plugreg_library_close(later);
#if !defined(UNDER_ASAN) && !defined(UNDER_TSAN) /* their dlopen hides who called it */
    void (*open_later)(const char *name, void **handle), *handle;
    memcpy(&open_later, &address, sizeof address);
    open_later("liblater.so", &handle);
    assert_non_null(handle);
    dlclose(handle);
#endif
    plugreg_library_close(library);
}

static void copy_refuses_an_origin_that_a_runpath_cannot_spell(void **state)
{
    (void)state;
    struct chain chain = whole_chain();
    assert_int_equal(rename(chain.folder, scratch("12:30")), 0);
    struct plugreg_library *library;
    assert_fails(plugreg_library_open(scratch("12:30/libtop.so"), COPY, &library, &last_why),
                 PLUGREG_LOAD_FAILED, "':'");
    assert_int_equal(call_once(scratch("12:30/libtop.so"), 0, "top_value"), 117);
}

static void nothing_binds_to_a_copy_by_its_soname(void **state)
{
    (void)state;
    struct chain chain = whole_chain();
    struct plugreg_library *copy = open_ok(chain.base, COPY), *user = open_ok(chain.middle, 0);
    assert_ptr_not_equal(plugreg_library_symbol(user, "base_value"),
                         plugreg_library_symbol(copy, "base_value"));
    assert_null(plugreg_library_own_symbol(user, "base_value"));
    plugreg_library_close(user);
    plugreg_library_close(copy);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(missing_dependency_is_named),
        cmocka_unit_test(dependency_with_the_plugins_name_in_its_own_is_not_absence),
        cmocka_unit_test(old_dependency_is_named_with_the_version),
        cmocka_unit_test(undefined_symbol_is_named),
        cmocka_unit_test(broken_dependency_neither_crashes_nor_hangs),
        cmocka_unit_test(copy_finds_dependencies_beside_its_file),
        cmocka_unit_test(copy_needs_neither_notes_nor_sections),
        cmocka_unit_test(copy_expands_origin_in_a_needed_name),
        cmocka_unit_test(copy_keeps_its_runpath_for_later_opens),
        cmocka_unit_test(copy_refuses_an_origin_that_a_runpath_cannot_spell),
        cmocka_unit_test(nothing_binds_to_a_copy_by_its_soname),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

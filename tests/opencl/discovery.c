/* Bad input never costs the good vendors. Most of these have hung or crashed another loader. */
#include "tests/opencl/fixture.h"

#include <elf.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

static void assert_only_good_is_listed(const char *file, const char *reason)
{
    vendor("good");
    assert_string_equal(platform_names(), "good");
    assert_contains(refusal_of(file), reason);
}

static void icd_files_work_with_crlf_bom_spaces_and_more_lines(void)
{
    write_text(place("1.icd"), format_text("%s\r\n", driver("crlf")));
    write_text(place("2.icd"), format_text("\xef\xbb\xbf%s", driver("bom")));
    write_text(place("3.icd"), format_text("  %s \t\n", driver("spaces")));
    write_text(place("4.icd"), format_text("# note\n%s\n\nmore\n", driver("lines")));
    write_text(place(".icd"), driver("hidden"));
    write_text(place("5.icd.off"), driver("off"));
    assert_string_equal(platform_names(), "hidden crlf bom spaces lines");
}

static void empty_file_and_fifo_are_skipped(void)
{
    write_text(place("empty.icd"), "");
    assert_int_equal(mkfifo(place("fifo.icd"), 0600), 0);
    assert_only_good_is_listed("empty.icd", "is empty");
    assert_contains(refusal_of("fifo.icd"), "is a FIFO");
}

static void file_that_names_a_loader_is_skipped(void)
{
    write_text(place("bare.icd"), "libOpenCL.so.1\n");
    write_text(place("path.icd"), LOADER);
    write_text(place("system.icd"), SYSTEM_LOADER);
    write_text(place("program.icd"), PLUGREG_HOST_PROGRAM);
    assert_only_good_is_listed("bare.icd", "is an OpenCL loader itself");
    assert_contains(refusal_of("path.icd"), "is an OpenCL loader itself");
    assert_contains(refusal_of("program.icd"), "is not an OpenCL driver");
    if (!access(SYSTEM_LOADER, R_OK))
        assert_contains(refusal_of("system.icd"), "is an OpenCL loader itself");
}

static void missing_library_is_skipped_and_the_reason_kept(void)
{
    write_text(place("missing.icd"), "libplugreg-no-such-driver.so\n");
    assert_only_good_is_listed("missing.icd", "libplugreg-no-such-driver.so");
}

static void bare_name_is_not_looked_for_in_the_working_directory(void)
{
    driver("planted");
    assert_int_equal(chdir(place("")), 0);
    write_text(place("bare.icd"), "libplanted.so\n");
    assert_only_good_is_listed("bare.icd", "not found");
}

static void truncated_library_is_skipped(void)
{
    assert_int_equal(truncate(vendor("cut"), 5000), 0);
    assert_only_good_is_listed("cut.icd", "truncated");
}

static void library_of_the_other_word_size_is_skipped_quietly(void)
{
    size_t size;
    const char *path = vendor("multilib");
    char *bytes = (char *)read_bytes(path, &size);
    bytes[EI_CLASS] = ELFCLASS32;
    write_bytes(path, bytes, size);
    setenv("OCL_ICD_DEBUG", "1", 1);
    assert_string_equal(run_child(print_platforms).err, "");
    assert_only_good_is_listed("multilib.icd", "32-bit");
}

static void broken_drivers_are_skipped(void)
{
    static const char *const cases[][2] = {
        {"null", "NULL platform"},
        {"nosuffix", "CL_PLATFORM_ICD_SUFFIX_KHR failed with error -30"},
        {"noids", "no clIcdGetPlatformIDsKHR"},
        {"nohardware", "has no platform"},
        {"countless", "claims 4294967295 platforms"},
        {"icd2-halftag", "only one of the two tags"},
        {"icd2-nosetter", "lacks clIcdSetPlatformDispatchDataKHR"},
        {"interposed", "leads back to the loader"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        vendor(cases[i][0]);
    write_text(place("other.icd"), "libm.so.6");
    assert_only_good_is_listed("other.icd", "is not an OpenCL driver");
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_contains(refusal_of(format_text("%s.icd", cases[i][0])), cases[i][1]);
}

static void null_platform_does_not_cost_its_sibling(void)
{
    vendor("null-pair");
    assert_string_equal(platform_names(), "null-pair#2");
    assert_contains(refusal_of("null-pair.icd"), "platform 0: the vendor gave a NULL platform");
}

static void list_then_rescan(void)
{
    print_platforms();
    vendor("reenters-late");
    assert_ok(plugreg_vendors_rescan(lists()->platforms, &last_why));
    print_platforms();
}

static void vendor_that_calls_the_loader_in_its_init_sees_the_last_list(void)
{
    vendor("good"), vendor("reenters");
    struct outcome outcome = run_child(list_then_rescan);
    assert_contains(outcome.out, "reenters saw 0 platforms (-1001)\ngood reenters\n");
    assert_contains(outcome.out, "late saw 2 platforms (0)\ngood reenters-late reenters\n");
}

static void library_behind_two_files_is_listed_once(void)
{
    assert_int_equal(symlink("libgood.so", place("liblink.so")), 0);
    write_text(place("leftover.icd"), place("liblink.so"));
    assert_only_good_is_listed("leftover.icd", "is the same file as");
}

static void drivers_with_one_base_name_are_both_listed_unless_asked(void)
{
    write_text(place("a.icd"), copy_over(PLUGIN("opencl_vendor"), place("a/libx.so")));
    write_text(place("b.icd"), copy_over(PLUGIN("opencl_vendor"), place("b/libx.so")));
    assert_string_equal(run_child(print_platforms).out, "x x\n");
    setenv("PLUGREG_OPENCL_UNIQUE_NAMES", "1", 1);
    assert_string_equal(platform_names(), "x");
}

static void order_does_not_depend_on_the_order_of_creation(void)
{
    static const char *const orders[][4] = {{"a", "B", "c10", "c9"}, {"c9", "a", "c10", "B"}};
    for (size_t i = 0; i < COUNT(orders); i++) {
        for (size_t j = 0; j < COUNT(*orders); j++)
            write_text(place(format_text("%zu/%s.icd", i, orders[i][j])), driver(orders[i][j]));
        setenv("OCL_ICD_VENDORS", place(format_text("%zu", i)), 1);
        assert_string_equal(run_child(print_platforms).out, "B a c10 c9\n");
    }
}

static void vendor_that_aborts_is_named_first_and_can_be_left_out(void)
{
    vendor("good");
    const char *path = vendor("ids-abort");
    setenv("OCL_ICD_ENABLE_TRACE", "True", 1);
    struct outcome outcome = run_child(print_platforms);
    assert_int_equal(outcome.status, 128 + SIGABRT);
    assert_contains(outcome.err, format_text("loading %s, from", path));
    setenv("PLUGREG_OPENCL_VENDORS", "^ids-abort", 1);
    assert_only_good_is_listed("ids-abort.icd", "left out by PLUGREG_OPENCL_VENDORS");
    assert_int_equal(count_mappings(path), 0);
}

static void filter_tells_libraries_of_one_base_name_apart(void)
{
    const char *first = copy_over(driver("x"), place("a/libx.so"));
    write_text(place("a.icd"), first);
    write_text(place("b.icd"), copy_over(first, place("A/libx.so")));
    setenv("PLUGREG_OPENCL_VENDORS", format_text("^=%s,=libx.so", first), 1);
    assert_string_equal(platform_names(), "x");
    assert_contains(refusal_of("a.icd"), "left out");
}

/* The fake aborts if it is asked anything before it has the table. */
static void version_2_driver_gets_its_table_first_and_keeps_it_when_refused(void)
{
    struct plugreg_library *library;
    assert_ok(
        plugreg_library_open(vendor("icd2-nosuffix"), PLUGREG_LIBRARY_LAZY, &library, &last_why));
    assert_string_equal(platform_names(), "");
    void *(*find)(const char *) =
        AS(__typeof__(find), plugreg_library_symbol(library, "clGetExtensionFunctionAddress"));
    cl_platform_id id;
    AS(__typeof__(&clGetPlatformIDs), find("clIcdGetPlatformIDsKHR"))(1, &id, NULL);
    const struct table *table = ((struct object *)id)->loader_table;
    assert_string_equal(name_of(id), "icd2-nosuffix");

    assert_ok(plugreg_vendors_rescan(lists()->platforms, &last_why));
    assert_ptr_equal(((struct object *)id)->loader_table, table);
    setenv("FAKE_VENDOR_MENDED", "1", 1);
    assert_ok(plugreg_vendors_rescan(lists()->platforms, &last_why));
    assert_string_equal(platform_names(), "icd2-nosuffix");
    assert_ptr_equal(((struct object *)id)->loader_table, table);
    plugreg_library_close(library);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(icd_files_work_with_crlf_bom_spaces_and_more_lines),
        ISOLATED(empty_file_and_fifo_are_skipped),
        ISOLATED(file_that_names_a_loader_is_skipped),
        ISOLATED(missing_library_is_skipped_and_the_reason_kept),
        ISOLATED(bare_name_is_not_looked_for_in_the_working_directory),
        ISOLATED(truncated_library_is_skipped),
        ISOLATED(library_of_the_other_word_size_is_skipped_quietly),
        ISOLATED(broken_drivers_are_skipped),
        ISOLATED(null_platform_does_not_cost_its_sibling),
        ISOLATED(vendor_that_calls_the_loader_in_its_init_sees_the_last_list),
        ISOLATED(library_behind_two_files_is_listed_once),
        ISOLATED(drivers_with_one_base_name_are_both_listed_unless_asked),
        ISOLATED(order_does_not_depend_on_the_order_of_creation),
        ISOLATED(vendor_that_aborts_is_named_first_and_can_be_left_out),
        ISOLATED(filter_tells_libraries_of_one_base_name_apart),
        ISOLATED(version_2_driver_gets_its_table_first_and_keeps_it_when_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Where drivers are found and how they are numbered: as by ocl-icd, which checks each answer. */
#include "tests/opencl/fixture.h"

#include <unistd.h>

#define LISTERS BUILD_DIR "/tests/opencl/"
#define LIBRARY "libopencl_lister.so"

/* The listers look in $ORIGIN/bundle, so they run from a copy. */
static const char *list_with(const char *loader_folder, const char *lister)
{
    struct outcome outcome = run_command("cd %s && cp " LISTERS "%s " PLUGIN_DIR "/" LIBRARY
                                         " . && LD_LIBRARY_PATH=%s:$PWD:$PWD/path ./%s",
                                         place(""), lister, loader_folder, lister);
    assert_int_equal(outcome.status, 0);
    return outcome.out;
}

/* A sanitizer wraps dlopen, which changes where ocl-icd's own looks. */
static void assert_ocl_icd_lists(const char *lister, const char *names)
{
#if defined(UNDER_ASAN) || defined(UNDER_TSAN)
    (void)lister, (void)names;
#else
    if (!access(SYSTEM_LOADER, R_OK))
        assert_string_equal(list_with(SYSTEM_LIBDIR, lister), names);
#endif
}

static void assert_both_list(const char *lister, const char *names)
{
    assert_string_equal(list_with(LOADER_DIR, lister), names);
    assert_ocl_icd_lists(lister, names);
}

static void bundle_a_driver(void)
{
    copy_over(PLUGIN("opencl_vendor"), place("bundle/libbundled.so"));
    write_text(place("bundled.icd"), "libbundled.so\n");
}

static void bare_name_is_found_by_an_rpath_and_not_by_a_runpath(void)
{
    bundle_a_driver();
    assert_both_list("lister_rpath", "bundled ");
    assert_both_list("lister_through_library", "bundled ");
    assert_both_list("lister_runpath", "");
}

static void rpath_comes_before_ld_library_path(void)
{
    bundle_a_driver();
    copy_over(PLUGIN("opencl_layer_old"), place("path/libbundled.so"));
    assert_both_list("lister_rpath", "bundled ");
    assert_int_equal(rename(place("bundle/libbundled.so"), place("path/libbundled.so")), 0);
    assert_both_list("lister_rpath", "bundled ");
    assert_both_list("lister_runpath", "bundled ");
}

static void folder_of_the_core_is_not_searched(void)
{
    write_text(place("core.icd"), "libplugreg.so\n");
    setenv("OCL_ICD_DEBUG", "1", 1);
    const char *log = run_command("LD_LIBRARY_PATH=" LOADER_DIR " " LISTERS "lister_runpath").err;
    assert_contains(log, "core.icd: ");
    assert_null(strstr(log, BUILD_DIR "/lib/libplugreg.so"));
}

static void driver_that_ocl_icd_drops_comes_last(void)
{
    vendor("a-gpu-noicd"), vendor("b-gpu-unnamed"), vendor("0-gpu-mute"), vendor("c");
    assert_ocl_icd_lists("lister_runpath", "c ");
    const char *names = "c a-gpu-noicd b-gpu-unnamed 0-gpu-mute ";
    assert_string_equal(list_with(LOADER_DIR, "lister_runpath"), names);
    setenv("OCL_ICD_PLATFORM_SORT", "none", 1);
    setenv("OCL_ICD_ASSUME_ICD_EXTENSION", "", 1);
    assert_string_equal(list_with(LOADER_DIR, "lister_runpath"), names);
}

static void assumed_extension_is_not_asked_for(void)
{
    vendor("a"), vendor("extensions-abort-cpu"), vendor("noicd-unnamed-gpu");
    setenv("OCL_ICD_ASSUME_ICD_EXTENSION", "0", 1);
    assert_both_list("lister_runpath", "noicd-unnamed-gpu extensions-abort-cpu a ");
}

/* It lists a driver without cl_khr_icd, but not one that fails the query. */
static void filenames_are_numbered_as_by_the_khronos_loader(void)
{
    vendor("gpu");
    setenv("OCL_ICD_FILENAMES",
           format_text("%s:%s:%s", driver("mute"), driver("noicd"), driver("a")), 1);
    assert_string_equal(platform_names(), "noicd a gpu mute");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(bare_name_is_found_by_an_rpath_and_not_by_a_runpath),
        ISOLATED(rpath_comes_before_ld_library_path),
        ISOLATED(folder_of_the_core_is_not_searched),
        ISOLATED(driver_that_ocl_icd_drops_comes_last),
        ISOLATED(assumed_extension_is_not_asked_for),
        ISOLATED(filenames_are_numbered_as_by_the_khronos_loader),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

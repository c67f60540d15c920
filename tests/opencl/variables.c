/* The variables of both the Khronos loader and ocl-icd. */
#include "tests/opencl/fixture.h"

#include <unistd.h>

static const char *with(const char *variable, const char *value, void (*body)(void))
{
    setenv(variable, value, 1);
    struct outcome outcome = run_child(body);
    unsetenv(variable);
    assert_int_equal(outcome.status, 0);
    return outcome.out;
}

static void vendors_names_a_folder_a_file_or_a_library(void)
{
    vendor("a"), vendor("b");
    write_text(place("sub/c.icd"), driver("c"));
    write_text(place("sub/b.icd"), driver("shadowed"));
    assert_int_equal(chdir(place("sub")), 0);
    const char *cases[][2] = {
        {"", "a b\n"},
        {place("sub"), "shadowed c\n"},
        {place("sub/"), "shadowed c\n"},
        {place("sub/c.icd"), "c\n"},
        {copy_over(place("a.icd"), place("A.ICD")), "a\n"},
        {"b.icd", "b\n"},
        {"c.icd", "c\n"},
        {driver("d"), "d\n"},
        {place("nothing"), "\n"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(with("OCL_ICD_VENDORS", cases[i][0], print_platforms), cases[i][1]);
}

static void filenames_come_first_then_gpus_then_cpus_then_file_names(void)
{
    vendor("a"), vendor("b-cpu"), vendor("d-gpu"), vendor("c-gpu");
    const char *listed_twice = vendor("y");
    setenv("OCL_ICD_FILENAMES", format_text(":%s::%s:", driver("z"), listed_twice), 1);
    assert_string_equal(with("OCL_ICD_PLATFORM_SORT", "none", print_platforms),
                        "z y a b-cpu c-gpu d-gpu\n");
    assert_string_equal(platform_names(), "z y c-gpu d-gpu b-cpu a");
}

static void lone_platform_is_not_asked_for_its_devices(void)
{
    vendor("gpu");
    assert_int_equal(((struct fake_platform *)platform_at(0))->device_queries, 0);
}

static void print_default(void)
{
    cl_int error = CL_SUCCESS;
    clCreateContextFromType(NULL, CL_DEVICE_TYPE_ALL, NULL, NULL, &error);
    printf("%s, %d", name_of(NULL), error);
}

static void null_platform_means_the_default_or_an_error(void)
{
    assert_string_equal(with("OCL_ICD_ENABLE_TRACE", "1", print_default), "error -32, -32");
    assert_string_equal(with("OCL_ICD_ENABLE_TRACE", "0", print_default), "error -32, -32");
    vendor("a"), vendor("b-gpu");
    static const char *const cases[][2] = {
        {"", "b-gpu, 0"},         {"1", "a, 0"},
        {" 1 ", "a, 0"},          {"2", "error -32, -32"},
        {"-1", "error -32, -32"}, {"gpu", "error -32, -32"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(with("OCL_ICD_DEFAULT_PLATFORM", cases[i][0], print_default),
                            cases[i][1]);
    setenv("OCL_ICD_DEFAULT_PLATFORM", "gpu", 1);
    struct outcome outcome = run_child(print_platforms);
    assert_string_equal(outcome.out, "b-gpu a\n");
    assert_contains(outcome.err, "OCL_ICD_DEFAULT_PLATFORM must be");
}

static void refusals_are_printed_only_on_request(void)
{
    write_text(place("empty.icd"), "");
    assert_string_equal(run_child(print_platforms).err, "");
    setenv("OCL_ICD_DEBUG", "1", 1);
    assert_contains(run_child(print_platforms).err, "empty.icd: is empty");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(vendors_names_a_folder_a_file_or_a_library),
        ISOLATED(filenames_come_first_then_gpus_then_cpus_then_file_names),
        ISOLATED(lone_platform_is_not_asked_for_its_devices),
        ISOLATED(null_platform_means_the_default_or_an_error),
        ISOLATED(refusals_are_printed_only_on_request),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

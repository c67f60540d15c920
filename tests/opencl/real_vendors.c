/* Debian's PoCL, Mesa and clinfo. */
#include "tests/opencl/fixture.h"

#include <unistd.h>

#define ITEMS 1024

static void use_real_vendors(void)
{
    if (access(PLUGREG_OPENCL_VENDOR_FOLDER "/pocl.icd", R_OK) || access(SYSTEM_LOADER, R_OK) ||
        run_command("command -v clinfo").status)
        skip_isolated("PoCL, ocl-icd or clinfo is not installed");
    unsetenv("OPENCL_VENDOR_PATH");
    setenv("XDG_CACHE_HOME", place("cache"), 1);
    setenv("POCL_CACHE_DIR", place("cache"), 1);
    /* These give each of Mesa's platforms a CPU device. */
    setenv("LP_CL", "1", 1);
    setenv("RUSTICL_ENABLE", "llvmpipe", 1);
}

static const char *clinfo(const char *loader_folder, const char *arguments)
{
    struct outcome outcome = run_command("LD_LIBRARY_PATH=%s clinfo %s", loader_folder, arguments);
    assert_int_equal(outcome.status, 0);
    assert_null(strstr(outcome.err, "version information"));
    assert_null(strstr(outcome.err, "plugreg"));
    return outcome.out;
}

static void clinfo_shows_what_it_shows_on_ocl_icd(void)
{
    use_real_vendors();
    /* ocl-icd leaves ties in the order of readdir. */
    const char *list = "--list | sed 's/Platform #[0-9]*//' | sort";
    const char *ours = clinfo(LOADER_DIR, list);
    assert_contains(ours, "Portable Computing Language");
    assert_contains(ours, "Device #0");
    assert_string_equal(ours, clinfo(SYSTEM_LIBDIR, list));

    /* All the properties, but for PoCL's sizes, which follow the free memory. */
    setenv("OCL_ICD_VENDORS", "pocl.icd", 1);
    const char *all = "--raw | grep -v -e MEM_ -e _SIZE -e IMAGE.D_MAX -e CLOCK";
    ours = clinfo(LOADER_DIR, all);
    assert_contains(ours, "plugreg OpenCL ICD loader");
    char *theirs = (char *)clinfo(SYSTEM_LIBDIR, all), *about_loader = strstr(theirs, "CL_ICDL_");
    assert_non_null(about_loader);
    *about_loader = '\0';
    assert_contains(ours, theirs);
}

#define MADE(call) (error = CL_INVALID_VALUE, made = (call), assert_int_equal(error, 0), made)

static void kernel_runs_through_pocl_even_after_it_is_unlisted(void)
{
    use_real_vendors();
    setenv("PLUGREG_OPENCL_VENDORS", "pocl", 1);
    cl_device_id device;
    assert_int_equal(clGetDeviceIDs(NULL, CL_DEVICE_TYPE_ALL, 1, &device, NULL), CL_SUCCESS);
    cl_int error, values[ITEMS];
    void *made;
    const char *source = "kernel void square(global int *out, int plus)"
                         "{ int i = get_global_id(0); out[i] = i * i + plus; }";
    cl_context context = MADE(clCreateContext(NULL, 1, &device, NULL, NULL, &error));
    cl_command_queue queue = MADE(clCreateCommandQueueWithProperties(context, device, 0, &error));
    cl_program program = MADE(clCreateProgramWithSource(context, 1, &source, NULL, &error));
    assert_int_equal(clBuildProgram(program, 1, &device, "", NULL, NULL), CL_SUCCESS);

    assert_ok(plugreg_vendors_remove(lists()->platforms, name_of(NULL), &last_why));
    assert_ok(plugreg_drain(lists()->registry, 30000, &last_why));
    assert_string_equal(platform_names(), "");

    cl_kernel kernel = MADE(clCreateKernel(program, "square", &error));
    cl_mem buffer = MADE(clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof values, NULL, &error));
    assert_int_equal(clSetKernelArg(kernel, 0, sizeof buffer, &buffer), CL_SUCCESS);
    assert_int_equal(clSetKernelArg(kernel, 1, sizeof(cl_int), &(cl_int){7}), CL_SUCCESS);
    assert_int_equal(clEnqueueNDRangeKernel(queue, kernel, 1, 0, &(size_t){ITEMS}, 0, 0, 0, 0), 0);
    assert_int_equal(clEnqueueReadBuffer(queue, buffer, 1, 0, sizeof values, values, 0, 0, 0), 0);
    for (int i = 0; i < ITEMS; i++)
        assert_int_equal(values[i], i * i + 7);
    assert_int_equal(clReleaseMemObject(buffer) | clReleaseKernel(kernel) |
                         clReleaseProgram(program) | clReleaseCommandQueue(queue) |
                         clReleaseContext(context),
                     CL_SUCCESS);
}

/* PoCL aborts if it is unmapped and loaded again while Mesa keeps LLVM in the process. */
static void real_vendors_survive_removal_and_rescan(void)
{
    use_real_vendors();
    setenv("OCL_ICD_PLATFORM_SORT", "none", 1);
    const char *before = platform_names();
    assert_ok(plugreg_vendors_remove(lists()->platforms, "Portable Computing Language", &last_why));
    assert_ok(plugreg_drain(lists()->registry, 30000, &last_why));
    assert_true(count_mappings("libpocl.so"));
    assert_ok(plugreg_vendors_rescan(lists()->platforms, &last_why));
    assert_string_equal(platform_names(), before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(clinfo_shows_what_it_shows_on_ocl_icd),
        ISOLATED(kernel_runs_through_pocl_even_after_it_is_unlisted),
        ISOLATED(real_vendors_survive_removal_and_rescan),
    };
#if defined(UNDER_ASAN) || defined(UNDER_TSAN)
    (void)tests;
    puts("skipped: clinfo, PoCL and LLVM are not built for a sanitizer");
    return EXIT_SKIPPED;
#else
    return cmocka_run_group_tests(tests, NULL, NULL);
#endif
}

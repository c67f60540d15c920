#include "tests/opencl/fixture.h"

#include <unistd.h>

/* The slots are where the Khronos headers put them. Those may lack the last, a custom one. */
#if defined(CL_VERSION_3_0) && __has_include(<CL/cl_icd.h>)
#include <CL/cl_icd.h>
#define SAME_PLACE(name) \
    _Static_assert(offsetof(struct table, name) == offsetof(cl_icd_dispatch, name), #name);
#define PLACE_STATUS SAME_PLACE
#define PLACE_OBJECT SAME_PLACE
#define PLACE_MANUAL SAME_PLACE
#define PLACE_CUSTOM(name)
#define CHECK_PLACE(kind, version, result, name, ...) PLACE_##kind(name)
ENTRY_POINTS(CHECK_PLACE, SAME_PLACE)
#endif

/* A parameter's name is its place in `values`. */
enum {
    p1,
    p2,
    p3,
    p4,
    p5,
    p6,
    p7,
    p8,
    p9,
    p10,
    p11,
    p12,
    p13,
    p14
};
#define VALUE(type, name) (type) values[name]

#define CALLER(result, name, ...)                        \
    static intptr_t call_##name(const uintptr_t *values) \
    {                                                    \
        return (intptr_t)name(EACH(VALUE, __VA_ARGS__)); \
    }
#define CALLER_STATUS CALLER
#define CALLER_OBJECT CALLER
#define CALLER_CUSTOM(...)
#define CALLER_MANUAL(...)
#define DEFINE_CALLER(kind, version, ...) CALLER_##kind(__VA_ARGS__)
ENTRY_POINTS(DEFINE_CALLER, IGNORE_ROW)

#define ROW(makes_object, result, name, ...) \
    {#name, call_##name, FIRST(ARGUMENTS(__VA_ARGS__)), makes_object},
#define ROW_STATUS(...) ROW(false, __VA_ARGS__)
#define ROW_OBJECT(...) ROW(true, __VA_ARGS__)
#define ROW_CUSTOM(...)
#define ROW_MANUAL(...)
#define CALL_ROW(kind, version, ...) ROW_##kind(__VA_ARGS__)
static const struct call {
    const char *name;
    intptr_t (*make)(const uintptr_t *values);
    size_t first;
    bool makes_object;
} calls[] = {ENTRY_POINTS(CALL_ROW, IGNORE_ROW)};

static cl_int error_of(const struct call *call, void *handle)
{
    cl_int error = CL_SUCCESS;
    uintptr_t values[ARGUMENTS_MAX] = {[p1] = (uintptr_t)&error};
    values[call->first] = (uintptr_t)handle;
    intptr_t result = call->make(values);
    assert_true(!call->makes_object || !result);
    return call->makes_object ? error : (cl_int)result;
}

static void assert_all_calls_reach(struct fake_platform *platform)
{
    for (const struct call *call = calls; call < calls + COUNT(calls); call++) {
        uintptr_t values[ARGUMENTS_MAX] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14};
        values[call->first] = (uintptr_t)platform;
        call->make(values);
        assert_string_equal(platform->called, call->name);
        for (size_t i = 0; i <= call->first; i++)
            assert_int_equal(platform->arguments[i], values[call->first - i]);
    }
}

static void every_call_reaches_its_vendor_with_its_arguments(void)
{
    vendor("a"), vendor("b");
    assert_all_calls_reach((struct fake_platform *)platform_at(1));
    assert_null(((struct fake_platform *)platform_at(0))->called);
}

static void icd2_table_stays_put_while_the_list_is_sorted_and_rescanned(void)
{
    vendor("a-icd2"), vendor("b-gpu");
    assert_string_equal(platform_names(), "b-gpu a-icd2");
    struct fake_platform *icd2 = (struct fake_platform *)platform_at(1);
    const struct table *table = icd2->object.loader_table;
    assert_ok(plugreg_vendors_remove(lists()->platforms, "a-icd2", &last_why));
    assert_ok(plugreg_drain(lists()->registry, 30000, &last_why));
    assert_all_calls_reach(icd2);
    assert_ok(plugreg_vendors_rescan(lists()->platforms, &last_why));
    assert_ptr_equal(icd2->object.loader_table, table);
    assert_all_calls_reach((struct fake_platform *)platform_at(0));
}

static void assert_gaps_give_errors(void *sparse)
{
    for (const struct call *call = calls; call < calls + COUNT(calls); call++) {
        assert_int_equal(error_of(call, sparse), CL_INVALID_OPERATION);
        assert_in_range(-error_of(call, NULL), -CL_INVALID_DEVICE, -CL_INVALID_EVENT);
    }
    cl_int error;
    cl_uint count;
    assert_int_equal(clGetDeviceIDs(sparse, CL_DEVICE_TYPE_ALL, 0, NULL, &count), -59);
    assert_int_equal(clWaitForEvents(1, (cl_event *)&sparse), -59);
    assert_null(clCreateContext(NULL, 1, (cl_device_id *)&sparse, NULL, NULL, &error));
    assert_int_equal(error, -59);
    assert_null(clSVMAlloc(sparse, 0, 1, 0));
    clSVMFree(sparse, NULL);
    assert_null(clGetExtensionFunctionAddressForPlatform(sparse, "clExtra"));
}

static void null_slots_and_null_handles_give_error_codes(void)
{
    vendor("a-sparse");
    assert_gaps_give_errors(platform_at(0));
    vendor("b-sparse-icd2");
    assert_ok(plugreg_vendors_rescan(lists()->platforms, &last_why));
    assert_gaps_give_errors(platform_at(1));
    assert_int_equal(clFinish(NULL), CL_INVALID_COMMAND_QUEUE);
    assert_int_equal(clRetainMemObject(NULL), CL_INVALID_MEM_OBJECT);
    assert_int_equal(clSetKernelArg(NULL, 0, 0, NULL), CL_INVALID_KERNEL);
    assert_null(clCreateKernel(NULL, "", NULL));
    assert_int_equal(clUnloadCompiler(), CL_SUCCESS);
}

static void platform_ids_checks_its_arguments(void)
{
    cl_platform_id ids[2] = {0};
    cl_uint count = 7;
    assert_int_equal(clGetPlatformIDs(2, ids, &count), CL_PLATFORM_NOT_FOUND_KHR);
    assert_int_equal(count, 0);
    vendor("pair");
    assert_ok(plugreg_vendors_rescan(lists()->platforms, &last_why));
    assert_int_equal(clGetPlatformIDs(1, NULL, NULL), CL_INVALID_VALUE);
    assert_int_equal(clGetPlatformIDs(0, ids, &count), CL_INVALID_VALUE);
    assert_int_equal(clGetPlatformIDs(1, ids, &count), CL_SUCCESS);
    assert_int_equal(count, 2);
    assert_string_equal(name_of(ids[0]), "pair");
    assert_null(ids[1]);
}

static void many_platforms_are_all_listed_every_time(void)
{
    cl_platform_id ids[80];
    for (cl_uint listed = 2, count; listed <= COUNT(ids); listed += 2) {
        vendor(format_text("pair%02u", listed));
        assert_ok(plugreg_vendors_rescan(lists()->platforms, &last_why));
        for (int repeat = 0; repeat < 2; repeat++) {
            memset(ids, 0, sizeof ids);
            assert_int_equal(clGetPlatformIDs(COUNT(ids), ids, &count), CL_SUCCESS);
            assert_int_equal(count, listed);
            assert_string_equal(name_of(ids[count - 1]), format_text("pair%02u#2", listed));
        }
    }
}

static void context_properties_choose_the_platform(void)
{
    vendor("a"), vendor("b");
    struct fake_platform *a = (void *)platform_at(0), *b = (void *)platform_at(1);
    cl_context_properties properties[] = {CL_GL_CONTEXT_KHR, 0, CL_CONTEXT_PLATFORM,
                                          (cl_context_properties)b, 0};
    cl_device_id device = (cl_device_id)a;
    clCreateContextFromType(properties, CL_DEVICE_TYPE_ALL, NULL, NULL, NULL);
    assert_string_equal(b->called, "clCreateContextFromType");
    clGetGLContextInfoKHR(properties, 0, 0, NULL, NULL);
    assert_string_equal(b->called, "clGetGLContextInfoKHR");
    clCreateContext(properties, 1, &device, NULL, NULL, NULL);
    assert_string_equal(b->called, "clCreateContext");
    assert_null(a->called);
    clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    assert_string_equal(a->called, "clCreateContext");

    cl_int error;
    properties[3] = 1;
    clCreateContext(properties, 1, &device, NULL, NULL, &error);
    assert_int_equal(error, CL_INVALID_PLATFORM);
    clCreateContext(NULL, 0, NULL, NULL, NULL, &error);
    assert_int_equal(error, CL_INVALID_VALUE);
}

static void opencl_3_1_call_reads_only_tables_that_have_its_slot(void)
{
    vendor("a"), vendor("b-v31");
    struct fake_platform *newer = (void *)platform_at(1);
    assert_int_equal(clGetKernelSuggestedLocalWorkSize((void *)platform_at(0), NULL, 1, 0, 0, 0),
                     CL_INVALID_OPERATION);
    assert_int_equal(clGetKernelSuggestedLocalWorkSize((void *)newer, NULL, 1, 0, 0, 0), 0);
    assert_string_equal(newer->called, "clGetKernelSuggestedLocalWorkSize");
}

static void extension_functions_are_ours_or_routed_by_suffix(void)
{
    vendor("AMD"), vendor("A-emptysuffix"), vendor("NV");
    cl_platform_id nv = platform_at(2);
    assert_string_equal(clGetExtensionFunctionAddress("clExtraNV"), "NV");
    assert_null(clGetExtensionFunctionAddress("clExtraINTEL"));
    assert_null(clGetExtensionFunctionAddress(""));
    assert_null(clGetExtensionFunctionAddress(NULL));
    assert_ptr_equal(clGetExtensionFunctionAddress("clCreateFromGLBuffer"),
                     AS(void *, clCreateFromGLBuffer));
    assert_ptr_equal(clGetExtensionFunctionAddressForPlatform(nv, "clRetainDeviceEXT"),
                     AS(void *, clRetainDeviceEXT));
    assert_null(clGetExtensionFunctionAddressForPlatform(nv, "clIcdGetPlatformIDsKHR"));
    assert_null(((struct fake_platform *)nv)->called);
    clGetExtensionFunctionAddressForPlatform(nv, "clTerminateContextKHR");
    assert_string_equal(((struct fake_platform *)nv)->called,
                        "clGetExtensionFunctionAddressForPlatform");

    cl_int (*info)(cl_uint, size_t, void *, size_t *) =
        AS(__typeof__(info), clGetExtensionFunctionAddress("clGetICDLoaderInfoOCLICD"));
    char text[64];
    assert_int_equal(info(3, sizeof text, text, NULL), CL_SUCCESS);
    assert_contains(text, "plugreg");
    assert_int_equal(info(3, 2, text, NULL), CL_INVALID_VALUE);
    assert_int_equal(info(5, sizeof text, text, NULL), CL_INVALID_VALUE);
}

static const char *exports_of(const char *path)
{
    return run_command("objdump -T %s | awk '/\\.text/ { print $(NF-1), $NF }' | LC_ALL=C sort",
                       path)
        .out;
}

static void exports_are_those_of_ocl_icd_and_opencl_3_1(void)
{
    const char *ours = exports_of(LOADER);
    size_t count = 0;
    for (const char *at = ours; (at = strchr(at, '\n')); at++)
        count++;
    assert_int_equal(count, 134);
    assert_contains(ours, "OPENCL_3.1 clGetKernelSuggestedLocalWorkSize\n");
    if (access(SYSTEM_LOADER, R_OK))
        skip_isolated("there is no system loader to compare with");
    assert_contains(ours, exports_of(SYSTEM_LOADER));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(every_call_reaches_its_vendor_with_its_arguments),
        ISOLATED(icd2_table_stays_put_while_the_list_is_sorted_and_rescanned),
        ISOLATED(null_slots_and_null_handles_give_error_codes),
        ISOLATED(platform_ids_checks_its_arguments),
        ISOLATED(many_platforms_are_all_listed_every_time),
        ISOLATED(context_properties_choose_the_platform),
        ISOLATED(opencl_3_1_call_reads_only_tables_that_have_its_slot),
        ISOLATED(extension_functions_are_ours_or_routed_by_suffix),
        ISOLATED(exports_are_those_of_ocl_icd_and_opencl_3_1),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

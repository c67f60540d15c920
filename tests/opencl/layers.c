#include "tests/opencl/fixture.h"

static void last_layer_is_called_first_and_installed_ones_are_innermost(void)
{
    vendor("a-gpu-icd2");
    write_text(place("1.lay"), PLUGIN("opencl_layer_old") "\r\n");
    write_text(place("2.lay"), "libm.so.6");
    const char *layers = format_text("%s::%s:%s", PLUGIN("opencl_layer_both"),
                                     copy_over(PLUGIN("opencl_layer_old"), place("libcopy.so")),
                                     PLUGIN("opencl_layer_old"));
    setenv("OPENCL_LAYERS", layers, 1);
    assert_string_equal(name_of(NULL), "a-gpu-icd2+old+new+old");
    assert_contains(refusal_of("2.lay"), "no clGetLayerInfo");
    assert_string_equal(getenv("OPENCL_LAYERS"), layers);

    cl_uint count;
    assert_int_equal(clGetDeviceIDs(NULL, CL_DEVICE_TYPE_GPU, 0, NULL, &count), CL_SUCCESS);
    assert_int_equal(clFinish((cl_command_queue)platform_at(0)), CL_SUCCESS);
    assert_string_equal(((struct fake_platform *)platform_at(0))->called, "clFinish");
}

static void print_now_and_at_exit(void)
{
    atexit(print_platforms);
    print_platforms();
}

static void new_layers_end_after_the_exit_handlers(void)
{
    vendor("a");
    setenv("OPENCL_LAYERS", PLUGIN("opencl_layer_new"), 1);
    assert_string_equal(run_child(print_now_and_at_exit).out, "a+new\na+new\nthe layer ended\n");
}

static void legacy_termination_prefers_the_old_init_and_ends_nothing(void)
{
    vendor("a");
    setenv("OPENCL_LAYERS", PLUGIN("opencl_layer_both") ":" PLUGIN("opencl_layer_new"), 1);
    setenv("OCL_ICD_FORCE_LEGACY_TERMINATION", "1", 1);
    assert_string_equal(run_child(print_platforms).out, "a+old+new\n");
}

static void layer_that_fails_to_start_is_left_out(void)
{
    setenv("OPENCL_LAYERS", PLUGIN("opencl_layer_old"), 1); /* it needs a platform */
    assert_contains(refusal_of("OPENCL_LAYERS"), "failed to start, with error -30");
    vendor("a");
    assert_ok(plugreg_vendors_rescan(lists()->platforms, &last_why));
    assert_string_equal(platform_names(), "a");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(last_layer_is_called_first_and_installed_ones_are_innermost),
        ISOLATED(new_layers_end_after_the_exit_handlers),
        ISOLATED(legacy_termination_prefers_the_old_init_and_ends_nothing),
        ISOLATED(layer_that_fails_to_start_is_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "tests/opencl/fixture.h"

static void shows_platforms_and_refusals(void)
{
    vendor("good");
    write_text(place("bad\n\xff.icd"), "");
    write_text(place("self.icd"), "libOpenCL.so.1");
    setenv("OPENCL_LAYERS", PLUGIN("opencl_layer_old"), 1);
    struct outcome text = run_command(PLUGREG_COMMAND " vendors");
    assert_int_equal(text.status, 0);
    assert_contains(text.out, format_text("platform 0: good\n  file     %s\n", place("good.icd")));
    assert_contains(text.out, "  suffix   good\n");
    assert_contains(text.out, "bad\\x0a\xff.icd\n  reason   is empty");
    assert_contains(text.out, "is an OpenCL loader itself");
    assert_contains(text.out, "layer 0: opencl_layer_old\n");

    struct outcome json = run_command(PLUGREG_COMMAND " vendors --json");
    assert_contains(json.out, "\"ok\": true");
    assert_contains(json.out, "\"suffix\": \"good\"");
    assert_contains(json.out, "bad\\n\xef\xbf\xbd.icd\"");
    assert_contains(json.out, "\"status\": \"PLUGREG_EMPTY_FILE\"");
}

static void exit_status_tells_no_platform_from_wrong_usage(void)
{
    struct outcome none = run_command("OCL_ICD_VENDORS=/no/such.icd " PLUGREG_COMMAND " vendors");
    assert_int_equal(none.status, 1);
    assert_contains(none.out, "no OpenCL platform was found\nrefused: /no/such.icd");
    assert_int_equal(run_command(PLUGREG_COMMAND " vendors extra").status, 2);
    assert_int_equal(run_command(PLUGREG_COMMAND " vendors --wrong").status, 2);
    assert_contains(run_command(PLUGREG_COMMAND " vendors --help").out, "OCL_ICD_VENDORS");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(shows_platforms_and_refusals),
        ISOLATED(exit_status_tells_no_platform_from_wrong_usage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "tests/opencl/fixture.h"

#include <jansson.h>
#include <unistd.h>

#define VENDORS PLUGREG_COMMAND " vendors"

/* One key of each item of a list in the document, each followed by a blank. */
static const char *each(const char *out, const char *list, const char *key)
{
    json_t *document = json_loads(out, 0, NULL), *items = json_object_get(document, list);
    assert_true(json_is_array(items));
    const char *text = "";
    for (size_t i = 0; i < json_array_size(items); i++)
        text = format_text("%s%s ", text,
                           json_string_value(json_object_get(json_array_get(items, i), key)));
    json_decref(document);
    return text;
}

static void shows_platforms_and_refusals(void)
{
    vendor("good");
    write_text(place("bad\n\xff.icd"), "");
    write_text(place("self.icd"), "libOpenCL.so.1");
    setenv("OPENCL_LAYERS", PLUGIN("opencl_layer_old"), 1);
    struct outcome text = run_command(VENDORS);
    assert_int_equal(text.status, 0);
    assert_contains(text.out, format_text("platform 0: good\n  file     %s\n", place("good.icd")));
    assert_contains(text.out, "  suffix   good\n");
    assert_contains(text.out, "bad\\x0a\xff.icd\n  reason   is empty");
    assert_contains(text.out, "is an OpenCL loader itself");
    assert_contains(text.out, "layer 0: opencl_layer_old\n");

    struct outcome json = run_command(VENDORS " --json");
    assert_contains(json.out, "\"ok\": true");
    assert_contains(json.out, "\"suffix\": \"good\"");
    assert_contains(json.out, "bad\\n\xef\xbf\xbd.icd\"");
    assert_contains(json.out, "\"status\": \"PLUGREG_EMPTY_FILE\"");
}

static void exit_status_tells_no_platform_from_wrong_usage(void)
{
    struct outcome none = run_command("OCL_ICD_VENDORS=/no/such.icd " VENDORS);
    assert_int_equal(none.status, 1);
    assert_contains(none.out, "no OpenCL platform was found\nrefused: /no/such.icd");
    assert_int_equal(run_command(VENDORS " extra").status, 2);
    assert_int_equal(run_command(VENDORS " --wrong").status, 2);
    assert_int_equal(run_command(VENDORS " --timeout 0").status, 2);
    assert_contains(run_command(VENDORS " --help").out, "OCL_ICD_VENDORS");
}

static void says_where_it_looked_and_what_to_install(void)
{
    struct outcome text = run_command("OCL_ICD_FILENAMES=libabsent.so " VENDORS);
    assert_int_equal(text.status, 1);
    assert_contains(text.out, format_text("in: OCL_ICD_FILENAMES\nlooked in: %s\n", place("")));
    assert_contains(text.out, "pocl-opencl-icd");
    const char *json = run_command("OCL_ICD_VENDORS=/no/such.icd " VENDORS " --json").out;
    assert_contains(json, "\"searched\": [\n    \"/no/such.icd\"\n  ],\n  \"advice\": \"install");
    vendor("good");
    assert_null(strstr(run_command(VENDORS).out, "install"));
}

/* It comes first, and alone at that point it would not be asked for its devices. */
static void assert_survives(const char *name, const char *options, const char *reason)
{
    const char *path = vendor(name);
    struct outcome outcome = run_command(VENDORS " --json %s", options);
    assert_int_equal(outcome.status, 0);
    assert_string_equal(each(outcome.out, "platforms", "name"), "y z ");
    assert_string_equal(each(outcome.out, "refused", "library"), format_text("%s ", path));
    assert_contains(each(outcome.out, "refused", "reason"), reason);
    assert_int_equal(unlink(place(format_text("%s.icd", name))), 0);
}

static void names_a_driver_that_ends_the_process_and_lists_the_others(void)
{
    static const char *const moments[] = {"load", "ids", "info", "devices", "end"};
    static const char *const deeds[][2] = {
        {"abort", "signal 6"}, {"segv", "signal 11"}, {"exit3", "exit status"}};
    vendor("y"), vendor("z");
    for (size_t i = 0; i < COUNT(moments); i++)
        for (size_t j = 0; j < COUNT(deeds); j++)
            assert_survives(format_text("%s-print-%s", moments[i], deeds[j][0]), "", deeds[j][1]);
    assert_survives("load-exit0", "", "exit status");
}

static void names_a_driver_that_hangs(void)
{
    vendor("y"), vendor("z");
    assert_survives("load-hang", "--timeout 2", "no answer within 2 s");
    assert_survives("devices-hang", "--timeout 2", "no answer within 2 s");
}

static void several_can_fail_and_the_advice_keeps_one_out(void)
{
    vendor("good");
    write_text(place("first.icd"),
               copy_over(driver("load-abort"), place("a, [b]/libload-abort.so")));
    const char *second = vendor("ids-segv");
    write_text(place("twice.icd"), second);
    const char *out = run_command(VENDORS).out;
    assert_contains(out, "platform 0: good\n");
    assert_contains(out, "first.icd\n  reason   crashed with signal 6 (Aborted) while starting /");
    assert_contains(out, "twice.icd\n  reason   crashed with signal 11");
    const char *advice = format_text("PLUGREG_OPENCL_VENDORS='^=%s'", second);
    assert_contains(out, advice);
    out = run_command("%s " VENDORS " --json", advice).out;
    assert_string_equal(each(out, "refused", "status"),
                        "PLUGREG_LOAD_FAILED PLUGREG_REFUSED PLUGREG_REFUSED ");
    assert_contains(out, "\"signal\": 6");
    struct outcome alone = run_command("PLUGREG_OPENCL_VENDORS=first " VENDORS " --json");
    assert_int_equal(alone.status, 1);
    assert_string_equal(each(alone.out, "platforms", "name"), "");
}

static void of_two_that_fail_only_together_the_second_is_named(void)
{
    vendor("load-clash-1");
    const char *second = vendor("load-clash-2"), *out = run_command(VENDORS " --json").out;
    assert_string_equal(each(out, "platforms", "name"), "load-clash-1 ");
    assert_string_equal(each(out, "refused", "library"), format_text("%s ", second));
}

static void names_a_layer_and_a_driver_from_a_variable(void)
{
    vendor("good");
    setenv("OCL_ICD_FILENAMES", driver("info-segv"), 1);
    setenv("OPENCL_LAYERS", format_text("%s:" PLUGIN("opencl_layer_old"), driver("load-abort")), 1);
    const char *out = run_command(VENDORS " --json").out;
    assert_string_equal(each(out, "platforms", "name"), "good ");
    assert_string_equal(each(out, "layers", "name"), "opencl_layer_old ");
    assert_contains(each(out, "refused", "reason"), "libinfo-segv.so");
    assert_contains(each(out, "refused_layers", "reason"), "set PLUGREG_OPENCL_LAYERS='^=/");
}

static void crash_that_does_not_recur_is_still_told(void)
{
    vendor("load-once");
    write_text(place("once"), "");
    struct outcome outcome = run_command("cd %s && " VENDORS, place(""));
    assert_contains(outcome.out, "platform 0: load-once");
    assert_contains(outcome.err, "a first attempt failed, but no later one: crashed");
}

static void driver_may_print_and_close_descriptors(void)
{
    vendor("end-close"), vendor("ids-print");
    struct outcome outcome = run_command(VENDORS " --json");
    assert_string_equal(each(outcome.out, "platforms", "name"), "end-close ids-print ");
    assert_string_equal(outcome.err, "{ noise\n{ noise\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(shows_platforms_and_refusals),
        ISOLATED(exit_status_tells_no_platform_from_wrong_usage),
        ISOLATED(says_where_it_looked_and_what_to_install),
        ISOLATED(names_a_driver_that_ends_the_process_and_lists_the_others),
        ISOLATED(names_a_driver_that_hangs),
        ISOLATED(several_can_fail_and_the_advice_keeps_one_out),
        ISOLATED(of_two_that_fail_only_together_the_second_is_named),
        ISOLATED(names_a_layer_and_a_driver_from_a_variable),
        ISOLATED(crash_that_does_not_recur_is_still_told),
        ISOLATED(driver_may_print_and_close_descriptors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* plugreg params, on the example library and on one with awkward texts. */
#include "tests/support/support.h"

#include <jansson.h>

#define PARAMS " " PLUGREG_COMMAND " params "
#define OFI BUILD_DIR "/examples/libofi_params.so"

static json_t *find(json_t *document, const char *name)
{
    size_t i;
    json_t *param;
    json_array_foreach(json_object_get(document, "parameters"), i, param)
    {
        if (!strcmp(json_string_value(json_object_get(param, "name")), name))
            return param;
    }
    fail_msg("%s is not listed", name);
    return NULL;
}

static const char *field(json_t *document, const char *name, const char *key)
{
    return json_string_value(json_object_get(find(document, name), key));
}

static void the_table_shows_values_origins_and_what_they_override(void **state)
{
    (void)state;
    write_text(scratch("a.conf"), "OFI_NCCL_CQ_READ_COUNT=16\nOFI_NCCL_OTHER=1\n");
    struct outcome outcome =
        run_command("OFI_NCCL_CONF_FILE=%s OFI_NCCL_CQ_READ_COUNT=8" PARAMS OFI " | tr -s ' '",
                    scratch("a.conf"));
    assert_contains(outcome.out,
                    "OFI_NCCL_CQ_READ_COUNT 8 4 environment Completions read per poll.");
    assert_contains(outcome.out,
                    format_text("overrides OFI_NCCL_CQ_READ_COUNT=16 (%s:1)", scratch("a.conf")));
    assert_contains(outcome.out, "not parameters of this library:\n OFI_NCCL_OTHER=1");
    assert_null(strstr(outcome.out, "TUNER_NET_LATENCY"));
    assert_contains(run_command(PARAMS "--all " OFI).out, "TUNER_NET_LATENCY");
    assert_string_equal(outcome.err, "");
}

static void a_refused_setting_exits_1_and_still_lists_all_34(void **state)
{
    (void)state;
    struct outcome outcome = run_command(
        "OFI_NCCL_MR_KEY_SIZE=-1 OFI_NCCL_EXCLUDE_TCP_IF='a\"\377' OFI_NCCL_PROTOCL=x" PARAMS
        "--json " OFI);
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.err, "OFI_NCCL_MR_KEY_SIZE=-1 is negative");
    assert_contains(outcome.err, "did you mean OFI_NCCL_PROTOCOL?");
    json_t *document = json_loads(outcome.out, 0, NULL);
    assert_true(json_is_false(json_object_get(document, "ok")));
    assert_int_equal(json_array_size(json_object_get(document, "parameters")), 34);
    assert_string_equal(field(document, "OFI_NCCL_MR_KEY_SIZE", "value"), "2");
    assert_null(field(document, "OFI_NCCL_PROTOCOL", "value"));
    assert_string_equal(field(document, "OFI_NCCL_EXCLUDE_TCP_IF", "value"), "a\"\xef\xbf\xbd");
    json_decref(document);
    assert_int_equal(run_command("OFI_NCCL_RDMA_MIN_POSTED_EAGER_BUFFERS=129" PARAMS OFI).status,
                     1);
    assert_int_equal(run_command("OFI_NCCL_PROTOCL=x" PARAMS OFI).status, 0);
}

static void the_settings_file_reads_back_to_the_same_values(void **state)
{
    (void)state;
    const char *path = scratch("printed.conf");
    assert_int_equal(run_command("T_V_NAME=\"it's \n# \\$x \" T_V_UNREAD=1.5k T_V_MODE=FANCY" PARAMS
                                 "--conf " PLUGIN("params_v2") " >%s",
                                 path)
                         .status,
                     0);
    struct outcome outcome =
        run_command("T_V_CONF_FILE=%s" PARAMS "--json " PLUGIN("params_v2"), path);
    assert_string_equal(outcome.err, "");
    json_t *document = json_loads(outcome.out, 0, NULL);
    assert_string_equal(field(document, "T_V_NAME", "value"), "it's \n# $x ");
    assert_string_equal(field(document, "T_V_UNREAD", "value"), "1536");
    assert_string_equal(field(document, "T_V_MODE", "value"), "fancy");
    assert_string_equal(field(document, "T_V_DEPTH", "origin"), "default");
    json_decref(document);

    outcome = run_command(PARAMS "--conf " OFI
                                 " | sed 's/^#OFI/OFI/' >%s; OFI_NCCL_CONF_FILE=%s" PARAMS OFI,
                          path, path);
    assert_int_equal(outcome.status, 0);
    assert_contains(outcome.out, "printed.conf:");
}

static void markdown_keeps_help_as_text(void **state)
{
    (void)state;
    assert_contains(
        run_command(PARAMS "--markdown " PLUGIN("params_v1")).out,
        "\n| T_V_NAME | string | a\\|b | Fixed; \\*not\\* \\<b\\>markup\\</b\\> T_V_DEPTH=77 |\n");
    assert_contains(run_command(PARAMS "--markdown " PLUGIN("params_v1")).out,
                    "| Live. Takes 0..100. Can change while running. |");
}

static void a_destructor_can_make_the_first_read(void **state)
{
    (void)state;
    assert_contains(run_command("T_READ_LATE=1 T_V_NAME=x" PARAMS PLUGIN("params_v1")).err,
                    "late x\n");
}

static void wrong_usage_and_wrong_libraries_are_told_apart(void **state)
{
    (void)state;
    assert_int_equal(run_command(PARAMS).status, 2);
    assert_int_equal(run_command(PLUGREG_COMMAND " help").status, 0);
    assert_contains(run_command(PLUGREG_COMMAND " help params").out, "usage: plugreg params");
    assert_int_equal(run_command(PARAMS "--json --conf " OFI).status, 2);
    assert_int_equal(run_command(PARAMS "--nonsense " OFI).status, 2);
    struct outcome outcome = run_command(PARAMS "libm.so.6");
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.err, "declares no parameters");
    outcome = run_command(PARAMS "--json /no/such.so");
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.out, "PLUGREG_NOT_FOUND");
}

static void what_a_library_prints_stays_out_of_the_document(void **state)
{
    (void)state;
    struct outcome outcome =
        run_command("T_GREET=1 T_READ_LATE=1" PARAMS "--json " PLUGIN("params_v1"));
    assert_string_equal(outcome.err, "hello\nlate a|b\n");
    json_t *document = json_loads(outcome.out, 0, NULL);
    assert_non_null(document);
    json_decref(document);
    outcome = run_command(PARAMS "--conf " PLUGIN("params_v1") " >/dev/full");
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.err, "cannot write the output: No space left");
}

#define ROGUE PLUGIN("probe_rogue")

static void a_library_that_crashes_exits_or_hangs_is_named(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"load print abort", "", "signal 6 (Aborted) while loading " ROGUE},
        {"load crash", "", "signal 11 (Segmentation fault) while loading " ROGUE},
        {"load exit", "", " while loading " ROGUE},
        {"unload crash", "", "while exiting after " ROGUE},
        {"load hang", "--timeout 0.3", "no answer within 0.3 s"},
        {"load flood", "--timeout 0.3", "no answer within 0.3 s"},
        {"load close", "", "declares no parameters"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *line = format_text("ROGUE='%s'" PARAMS "%s " ROGUE, cases[i][0], cases[i][1]);
        struct outcome outcome = run_command("%s", line);
        assert_int_equal(outcome.status, 1);
        assert_string_equal(outcome.out, "");
        assert_contains(outcome.err, cases[i][2]);
        json_t *document = json_loads(run_command("%s --json", line).out, 0, NULL);
        assert_true(json_is_false(json_object_get(document, "ok")));
        assert_contains(json_string_value(json_object_get(document, "error")), cases[i][2]);
        json_decref(document);
    }
    assert_int_equal(run_command(PARAMS "--timeout 0 " OFI).status, 2);
}

static void a_crash_at_the_end_does_not_cost_the_parameters(void **state)
{
    (void)state;
    const char *line = "ROGUE='unload crash' T_V_NAME='\377'" PARAMS PLUGIN("params_rogue");
    struct outcome outcome = run_command("%s --conf", line);
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.out, "\377");
    assert_contains(outcome.err, "crashed with signal 11");
    json_t *document = json_loads(run_command("%s --json", line).out, 0, NULL);
    assert_true(json_is_false(json_object_get(document, "ok")));
    assert_string_equal(field(document, "T_V_NAME", "origin"), "environment");
    json_decref(document);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_table_shows_values_origins_and_what_they_override),
        cmocka_unit_test(a_refused_setting_exits_1_and_still_lists_all_34),
        cmocka_unit_test(the_settings_file_reads_back_to_the_same_values),
        cmocka_unit_test(markdown_keeps_help_as_text),
        cmocka_unit_test(a_destructor_can_make_the_first_read),
        cmocka_unit_test(wrong_usage_and_wrong_libraries_are_told_apart),
        cmocka_unit_test(what_a_library_prints_stays_out_of_the_document),
        cmocka_unit_test(a_library_that_crashes_exits_or_hangs_is_named),
        cmocka_unit_test(a_crash_at_the_end_does_not_cost_the_parameters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

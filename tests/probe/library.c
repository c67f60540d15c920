/* plugreg probe NAME */
#include "tests/support/support.h"

/* Returns what it printed. */
static const char *probe(int status, const char *rogue, const char *arguments)
{
    struct outcome outcome = run_command(
        "ROGUE='%s' LD_LIBRARY_PATH=" PLUGIN_DIR " " PLUGREG_COMMAND " probe %s", rogue, arguments);
    if (outcome.status != status || (status != 2 && *outcome.err))
        fail_msg("status %d: %s%s", outcome.status, outcome.out, outcome.err);
    return status == 2 ? outcome.err : outcome.out;
}

static void says_where_a_bare_name_leads_and_that_it_unloads(void **state)
{
    (void)state;
    const char *out = probe(0, "", "libprobe_plain.so");
    assert_contains(out, "tried      libprobe_plain.so -> /");
    assert_contains(out, "build id   ");
    assert_contains(out, "has        ncclTunerPlugin_v3\n");
    assert_contains(out, "unloads    yes\n");
    assert_contains(probe(0, "", "libprobe_plain.so --json"), "\"unloads\": true");
}

static void says_why_a_library_stays(void **state)
{
    (void)state;
    assert_contains(probe(0, "", "libprobe_resident.so"), "unloads    no: ");
    assert_contains(probe(0, "", "libprobe_rogue.so"), "unloads    no: it imports ");
}

static void looks_for_symbols(void **state)
{
    (void)state;
    const char *out = probe(0, "", "--symbol plain_value --symbol cos libprobe_plain.so");
    assert_contains(out, "plain_value: in the file");
    assert_contains(out, "cos: in a dependency");
    assert_contains(probe(1, "", "--symbol a --symbol b libprobe_plain.so"), "lacks a, b");
}

static void explains_a_file_that_does_not_load(void **state)
{
    (void)state;
    assert_contains(probe(1, "", "--json libabsent.so"), "PLUGREG_NOT_FOUND");
    write_text(scratch("empty.so"), "");
    assert_contains(probe(1, "", format_text("--json %s", scratch("empty.so"))),
                    "PLUGREG_EMPTY_FILE");
}

static void reports_a_crash_an_exit_and_a_hang(void **state)
{
    (void)state;
    const char *moments[] = {"load", "unload"};
    for (size_t i = 0; i < COUNT(moments); i++) {
        const char *when = format_text(" while %sing libprobe_brief.so", moments[i]);
        const char *out = probe(1, format_text("%s print crash", moments[i]), "libprobe_brief.so");
        assert_contains(out, format_text("crashed with signal 11 (Segmentation fault)%s", when));
        assert_contains(out, "it printed to stderr");
        out = probe(1, format_text("%s exit", moments[i]), "libprobe_brief.so");
#ifdef UNDER_TSAN /* which puts its own status on an exit from inside dlclose */
        assert_contains(out, "ended with exit status");
        assert_contains(out, when);
#else
        assert_contains(out, format_text("exit status 0%s", when));
#endif
        out = probe(1, format_text("%s hang", moments[i]), "--timeout 0.2 libprobe_brief.so");
        assert_contains(out, "no answer within 0.2 s");
    }
    assert_contains(probe(1, "unload crash", "libprobe_rogue.so"), "while exiting after");
    assert_contains(probe(1, "load crash", "--json libprobe_brief.so"), "\"signal\": 11");
}

static void what_it_prints_stays_text(void **state)
{
    (void)state;
    assert_contains(probe(0, "unload print", "libprobe_rogue.so"),
                    "it printed { to stdout \\x1b[2J");
    const char *out = probe(0, "load print", "--json libprobe_rogue.so");
    assert_memory_equal(out, "{\n", 2);
    assert_contains(out, "\"output\": \"{ to stdout \\u001B[2J\xef\xbf\xbd\\nto stderr\\n\"");
}

static void endless_output_is_bounded(void **state)
{
    (void)state;
    const char *out = probe(1, "load flood", "--json --timeout 0.3 libprobe_rogue.so");
    assert_contains(out, "PLUGREG_TIMEOUT");
    assert_in_range(strlen(out), 1, 80000);
}

static void survives_closed_descriptors_and_a_daemon(void **state)
{
    (void)state;
    assert_contains(probe(0, "load close", "libprobe_rogue.so"), "it loads");
    assert_contains(probe(0, "load fork", "libprobe_rogue.so"), "it loads");
}

static void wrong_usage_exits_2(void **state)
{
    (void)state;
    const char *lines[] = {
        "",      "''", "a b", "--bogus a", "--timeout 0 a", "--timeout 1x a", "--timeout nan a",
        "--nccl"};
    for (size_t i = 0; i < COUNT(lines); i++)
        assert_contains(probe(2, "", lines[i]), "plugreg probe --help");
    assert_contains(probe(0, "", "--help"), "--nccl KIND");
}

static void a_wrong_option_is_named_as_text(void **state)
{
    (void)state;
    assert_contains(probe(2, "", "a '--json\r'"),
                    "plugreg probe: it has no option '--json\\x0d'\n");
    assert_contains(probe(2, "", "--json a -xy"), "plugreg probe: it has no option '-xy'\n");
    assert_contains(probe(2, "", "--symbol -s a --timeout"), ": --timeout needs a value\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(says_where_a_bare_name_leads_and_that_it_unloads),
        cmocka_unit_test(says_why_a_library_stays),
        cmocka_unit_test(looks_for_symbols),
        cmocka_unit_test(explains_a_file_that_does_not_load),
        cmocka_unit_test(reports_a_crash_an_exit_and_a_hang),
        cmocka_unit_test(what_it_prints_stays_text),
        cmocka_unit_test(endless_output_is_bounded),
        cmocka_unit_test(survives_closed_descriptors_and_a_daemon),
        cmocka_unit_test(wrong_usage_exits_2),
        cmocka_unit_test(a_wrong_option_is_named_as_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

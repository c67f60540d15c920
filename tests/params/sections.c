/* [host PATTERN] sections, and lines that hold a name without setting it. */
#include "tests/params/sample.h"

#include <sys/utsname.h>

PLUGREG_PARAMS(n, "T_N_", PLUGREG_NCCL_ORDER);
PLUGREG_PARAM_INT(n, value, "VALUE", 0, "Live.", PLUGREG_LIVE);

/* Stands in for libc's. */
int uname(struct utsname *machine) /* NOLINT(readability-inconsistent-declaration-parameter-name) */
{
    *machine = (struct utsname){.nodename = "GPU07.rack2.example"};
    return 0;
}

static void reload(const char *text)
{
    conf(text);
    assert_ok(plugreg_params_reload(registry, &last_why));
}

static void a_section_applies_only_where_its_pattern_matches(void **state)
{
    (void)state;
    static const char *const here[] = {
        "[host gpu07]",
        "[host gpu*]",
        "[host *]",
        "[HOST GPU0?]",
        "  [ host\tgpu0[5-9] ]  # why",
        "[host *.rack2.*]",
        "[host cpu* gpu*]",
        "[host cpu1,gpu07]",
        "[host \"gpu07\"]",
        "[host\xc2\xa0gpu07]",
        "[host gpu0[0-35-9]]",
        "[host gpu[[:digit:]]7]",
    };
    static const char *const elsewhere[] = {"[host gpu0]", "[host gpu0[!7]]", "[host *.rack3.*]",
                                            "[host rack2]"};
    attach();
    for (size_t i = 0; i < COUNT(here) + COUNT(elsewhere); i++) {
        const char *header = i < COUNT(here) ? here[i] : elsewhere[i - COUNT(here)];
        reload(format_text("T_NUMBER=1\r\n%s\r\nT_NUMBER=2\r\n[host *]\r\nT_LABEL=all", header));
        assert_int_equal(t_number(), i < COUNT(here) ? 2 : 1);
        assert_string_equal(text_of("T_LABEL"), "all");
    }
    reload("[host other]\nT_NUMBER=bad\nT_NUMBRE=1\nexport T_LABEL\n");
    assert_string_equal(log_take(), "");
}

static void a_later_section_wins_even_where_the_first_line_does(void **state)
{
    (void)state;
    put("T_N_CONF_FILE",
        conf("T_N_VALUE=1\n[host gpu*]\nT_N_VALUE=2\n[host gpu07]\nT_N_VALUE=3\nT_N_VALUE=4\n"));
    assert_int_equal(n_value(), 3);
    assert_contains(log_take(), "t.conf:6: T_N_VALUE is also set on line 5; using line 5");
}

static void a_header_that_cannot_be_read_applies_nowhere(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {"[host]", "not of the form"},
        {"[host ]", "not of the form"},
        {"[host gpu07", "not of the form"},
        {"[hosts gpu07]", "not of the form"},
        {"[host=gpu07]", "not of the form"},
        {"[host = gpu07]", "not of the form"},
        {"[host gpu07] T_LABEL=a", "not of the form"},
        {"[host gpu[0-9", "not of the form"},
        {"[host gpu[01-16]]", "Slurm host list"},
        {"[host gpu0[6,7]]", "Slurm host list"},
        {"[host gpu{06,07}]", "braces"},
        {"[host !gpu06]", "no host name has"},
        {"[host gpu06|gpu07]", "no host name has"},
        {format_text("[host %02000d]", 0), "1,024 bytes"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        conf(format_text("T_NUMBER=1\n%s\nT_NUMBER=2\n", cases[i][0]));
        assert_fails(plugreg_params_attach(registry, &t_params, &last_why), PLUGREG_BAD_VALUE,
                     cases[i][1]);
        assert_contains(last_failure(), "t.conf:2: ");
        assert_int_equal(t_number(), 1);
        renew(&t_params);
    }
}

static void another_programs_header_is_no_section(void **state)
{
    (void)state;
    attach();
    reload("[Service]\n[ -d /opt ] && cd /opt\n[[ -d /opt ]]\n[hostile]\nT_NUMBER=1\n");
    assert_int_equal(t_number(), 1);
    assert_string_equal(log_take(), "");
    reload("[host other]\n[default]\nT_NUMBER=2\n");
    assert_int_equal(t_number(), -1);
    assert_contains(log_take(), "t.conf:2: '[default]' does not end the section of line 1");
}

static void a_header_that_may_be_a_slip_is_named(void **state)
{
    (void)state;
    static const char *const headers[] = {"[hots a]", "[node a]", "[host_a]", "[[host a]]"};
    attach();
    for (size_t i = 0; i < COUNT(headers); i++) {
        reload(format_text("%s\nT_NUMBER=1\n", headers[i]));
        assert_contains(log_take(), "begins no section");
        assert_int_equal(t_number(), 1);
    }
}

static void a_line_that_holds_a_name_and_sets_nothing_is_named(void **state)
{
    (void)state;
    static const char *const lines[] = {
        "setenv(\"T_NUMBER\", \"1\")",
        "Environment=T_NUMBER=1",
        "Environment=\"A=1\" \"T_NUMBER=1\"",
        "  - name: T_NUMBER",
        "if true; then export T_NUMBER=1; fi",
        ": ${T_NUMBER:=1}",
        "export A=1 T_NUMBER=1",
        "mpirun -np 2 -xT_NUMBER=1 a.out",
        "export T_NUMBER",
        "os.environ['T_NUMBER'] = '1'",
        "  \"T_NUMBER\": 1,",
        "T_LABEL=a;T_NUMBER=1",
        "ENV T_NUMBER=1",
        "$env:T_NUMBER = 1",
        "env = { T_NUMBER = \"1\" }",
        "env = {\"T_NUMBER\": \"1\"}",
        "echo \"step #1\"; export T_NUMBER=1",
        "printf \"A=1\\nT_NUMBER=1\\n\"",
    };
    attach();
    for (size_t i = 0; i < COUNT(lines); i++) {
        conf(format_text("# first\n%s\n", lines[i]));
        assert_ok(plugreg_params_reload(registry, &last_why));
        assert_contains(log_take(), "t.conf:2: ");
        assert_int_equal(t_number(), -1);
    }
}

static void comments_and_other_programs_lines_are_quiet(void **state)
{
    (void)state;
    attach();
    reload("# T_NUMBER=1\n-- setenv(\"T_NUMBER\", 1)\n; T_NUMBER=1\n// T_NUMBER=1\n"
           "module load cuda # for T_NUMBER\nFORWARDED=T_NUMBER,T_LABEL\nCOPY=$T_NUMBER\n"
           "setenv(\"T_HOME\", \"/opt\")\nsetenv(\"NOT_NUMBER\", 1)\nexport T_LABEL\nT_LABEL=a\n");
    assert_string_equal(log_take(), "");
}

static void a_file_gives_only_so_many_warnings(void **state)
{
    (void)state;
    const char *text = "";
    for (int i = 0; i < 40; i++)
        text = format_text("%ssetenv(\"T_NUMBER\", 1)\n", text);
    conf(text);
    assert_int_equal(t_number(), -1);
    const char *log = log_take();
    assert_contains(log, "t.conf:32: this line does not set T_NUMBER");
    assert_contains(log, "further warnings are not shown");
    assert_null(strstr(log, "t.conf:33"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SAMPLE_TEST(a_section_applies_only_where_its_pattern_matches),
        SAMPLE_TEST(a_later_section_wins_even_where_the_first_line_does),
        SAMPLE_TEST(a_header_that_cannot_be_read_applies_nowhere),
        SAMPLE_TEST(another_programs_header_is_no_section),
        SAMPLE_TEST(a_header_that_may_be_a_slip_is_named),
        SAMPLE_TEST(a_line_that_holds_a_name_and_sets_nothing_is_named),
        SAMPLE_TEST(comments_and_other_programs_lines_are_quiet),
        SAMPLE_TEST(a_file_gives_only_so_many_warnings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

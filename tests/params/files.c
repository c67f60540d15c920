/* Settings files as people write them. */
#include "tests/params/sample.h"

#include <sys/stat.h>
#include <unistd.h>

/* T_LABEL's value in a file with this content, or the failure. */
static const char *label_from(const char *text)
{
    conf(text);
    renew(&t_params);
    char *why = NULL;
    const char *result = plugreg_params_attach(registry, &t_params, &why) ? format_text("! %s", why)
                                                                          : text_of("T_LABEL");
    free(why);
    return result;
}

static void lines_may_come_from_job_scripts_and_editors(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"T_LABEL=a", "a"},
        {"\xef\xbb\xbfT_LABEL=a\r\n", "a"},
        {"X=1\rT_LABEL=a\rY=2", "a"},
        {"\n\n \t T_LABEL \t= a b \t\n", "a b"},
        {"\xc2\xa0 export\tT_LABEL=\"AWS Libfabric\"\xc2\xa0", "AWS Libfabric"},
        {"T_LABEL='$HOME # \"x\"' # why", "$HOME # \"x\""},
        {"T_LABEL=\"a\";", "a"},
        {"T_LABEL=\"a\"; # it's", "a"},
        {"T_LABEL=a # it's $HOME", "a"},
        {"T_LABEL=a#b", "a#b"},
        {"T_LABEL=#b", "#b"},
        {"T_LABEL= # nothing", ""},
        {"T_LABEL=\"\"", ""},
        {"T_LABEL==a:1;^b=c;", "=a:1;^b=c;"},
        {"T_LABEL=^=\"a,b\"", "^=a,b"},
        {"T_LABEL=\"\\\"\\$a\\n\"", "\"$a\\n"},
        {"T_LABEL='a'\"'\"'b'", "a'b"},
        {"T_LABEL=$'a\\n\\x41'", "a\nA"},
        {"T_LABEL=5$", "5$"},
        {"declare -x OLDPWD\ndeclare -x T_LABEL=\"a b\"", "a b"},
        {"T_LABEL=a=1 B=2", "a=1 B=2"},
        {"T_LABEL='~/a'", "~/a"},
        {"T_LABEL=a\nexport T_LABEL\n  # T_LABEL=b", "a"},
        {"#!/bin/sh\nmodule load x\nPATH=$PATH:\"\nFOO=`x`\n[s]\nT_OTHER=$X\nT_LABEL=a", "a"},
        {"", "none"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(label_from(cases[i][0]), cases[i][1]);
    assert_string_equal(log_take(), "");
}

static void what_needs_a_shell_is_refused_with_file_and_line(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"T_LABEL=$HOME/a", "T_LABEL=$HOME/a needs a shell"},
        {"T_LABEL=\"${A}\"", "needs a shell"},
        {"T_LABEL=`date`", "needs a shell"},
        {"T_LABEL=\"a", "not closed"},
        {"T_LABEL=it's", "not closed"},
        {"T_LABEL=\"a\"b", "outside its quotes"},
        {"T_LABEL=/a/\"b c\"", "outside its quotes"},
        {"T_LABEL=\xe2\x80\x9cx\xe2\x80\x9d", "typographic"},
        {"T_LABEL=a,\\\nb", "next line"},
        {"T_LABEL=$'\\x00'", "escape"},
        {"export T_LABEL=a T_NUMBER=2", "second setting"},
        {"T_LABEL=a T_NUMBER=2 ./run", "second setting"},
        {"T_LABEL=~/a", "needs a shell"},
        {"T_LABEL: a", "not of the form NAME=value"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *outcome = label_from(format_text("# one\r\n%s\n", cases[i][0]));
        assert_contains(outcome, format_text("! %s:2: ", getenv("T_CONF_FILE")));
        assert_contains(outcome, cases[i][1]);
        assert_string_equal(text_of("T_LABEL"), "none");
    }
}

static void a_setting_in_another_syntax_gets_a_warning(void **state)
{
    (void)state;
    assert_string_equal(label_from("setenv T_LABEL a\n"), "none");
    assert_contains(log_take(), ":1: 'setenv T_LABEL a' is not of the form NAME=value");
}

static void a_nul_byte_refuses_the_file(void **state)
{
    (void)state;
    write_bytes(conf(""), "T_NUMBER=1\nT_LABEL=a\0b\n", 23);
    assert_fails(plugreg_params_attach(registry, &t_params, &last_why), PLUGREG_BAD_VALUE,
                 "t.conf:2: has a NUL byte");
    write_bytes(conf(""), "\xff\xfeT\0_\0", 6);
    assert_fails(plugreg_params_reload(registry, &last_why), PLUGREG_BAD_VALUE, "UTF-16");
    assert_int_equal(t_number(), -1);
}

static void the_last_duplicate_wins_with_a_warning(void **state)
{
    (void)state;
    assert_string_equal(label_from("T_LABEL=a\nX=1\nX=2\nT_LABEL=b\n"), "b");
    assert_string_equal(
        log_take(), format_text("warning t: %s:4: T_LABEL is also set on line 1; using line 4\n",
                                getenv("T_CONF_FILE")));
}

PLUGREG_PARAMS(like_nccl, "T_", PLUGREG_NCCL_ORDER, PLUGREG_USER_FILE(".t.conf"));
PLUGREG_PARAM_INT(like_nccl, first, "FIRST", 0, "", PLUGREG_LIVE);
PLUGREG_PARAM_INT(like_nccl, second, "SECOND", 0, "", PLUGREG_LIVE);

static void nccl_order_takes_the_first_and_replaces_the_user_file(void **state)
{
    (void)state;
    assert_int_equal(run_command("mkdir $HOME && echo T_SECOND=5 >$HOME/.t.conf").status, 0);
    assert_ok(plugreg_params_attach(registry, &like_nccl_params, &last_why));
    assert_int_equal(like_nccl_second(), 5);
    conf("T_FIRST=1\nT_FIRST=2\n");
    assert_ok(plugreg_params_reload(registry, &last_why));
    assert_int_equal(like_nccl_first(), 1);
    assert_int_equal(like_nccl_second(), 0);
    assert_contains(log_take(), ":2: T_FIRST is also set on line 1; using line 1");
}

static void a_named_file_that_cannot_be_read_is_an_error(void **state)
{
    (void)state;
    assert_int_equal(mkfifo(scratch("fifo"), 0600), 0);
    const char *cases[][2] = {{scratch("absent"), "No such file"},
                              {"/", "Is a directory"},
                              {"/dev/zero", "larger than 16 MiB"},
                              {scratch("fifo"), "pipe"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        put("T_CONF_FILE", cases[i][0]);
        assert_fails(plugreg_params_attach(registry, &t_params, &last_why), PLUGREG_BAD_VALUE,
                     format_text("%s, which T_CONF_FILE names, cannot be read", cases[i][0]));
        assert_contains(last_failure(), cases[i][1]);
    }
    put("T_CONF_FILE", "/dev/null");
    attach();
}

static void files_up_to_the_limits_are_read_whole(void **state)
{
    (void)state;
    char *text = calloc(PLUGREG_SETTINGS_BYTES_MAX + 2, 1);
    memset(stpcpy(text, "T_LABEL="), 'x', PLUGREG_SETTINGS_BYTES_MAX - strlen("T_LABEL="));
    assert_int_equal(strlen(label_from(text)), PLUGREG_SETTINGS_BYTES_MAX - strlen("T_LABEL="));
    text[PLUGREG_SETTINGS_BYTES_MAX] = 'x';
    assert_contains(label_from(text), "which is the limit");

    char *end = text;
    for (int i = 1; i < PLUGREG_SETTINGS_MAX; i++)
        end += sprintf(end, "T_%d=\n", i);
    end = stpcpy(end, "T_LABEL=last\n");
    assert_string_equal(label_from(text), "last");
    stpcpy(end, "X=\n");
    assert_contains(label_from(text), "more than 250000 settings");
    free(text);
}

static void a_relative_file_survives_chdir(void **state)
{
    (void)state;
    write_text(scratch("here/a.conf"), "T_NUMBER=1");
    assert_int_equal(chdir(scratch("here")), 0);
    put("T_CONF_FILE", "a.conf");
    attach();
    assert_int_equal(chdir("/"), 0);
    write_text(scratch("here/a.conf"), "T_NUMBER=2");
    assert_ok(plugreg_params_reload(registry, &last_why));
    assert_int_equal(t_number(), 2);
    assert_string_equal(where_of("T_NUMBER"), "a.conf:1");
}

static void note(void *user, const struct plugreg_setting *setting)
{
    const char **all = user;
    *all = format_text("%s%u %s=%s%s|", *all, setting->line, setting->name, setting->text,
                       setting->refusal ? " refused" : "");
}

static void lines_for_other_programs_can_be_listed(void **state)
{
    (void)state;
    conf("FI_A=1\nT_NUMBER=1\nexport FI_A=\"2 3\"\nPATH=$PATH:/a\nT_PLUGIN=x\n");
    const char *all = "";
    assert_ok(plugreg_params_visit_foreign(&t_params, note, &all, &last_why));
    assert_string_equal(all, "3 FI_A=2 3|4 PATH=$PATH:/a refused|5 T_PLUGIN=x|");
}

static void printed_settings_read_back_the_same_here_and_in_bash(void **state)
{
    (void)state;
    static const char awkward[] = " \t\n\r#;=^'\"\\$`~a0x\x01\x7f\xc2\xa0\xe2\x80\x9c";
    unsigned short seed[3] = {4, 5, 6};
    for (int round = 0; round < 1000; round++) {
        char text[12] = "", *line;
        size_t size;
        for (long i = nrand48(seed) % 12; i-- > 0;)
            text[i] = awkward[(size_t)nrand48(seed) % strlen(awkward)];
        FILE *stream = open_memstream(&line, &size);
        plugreg_setting_print("T_LABEL", text, stream);
        fclose(stream);
        assert_string_equal(label_from(line), text);
        if (round % 25 == 0)
            assert_string_equal(
                run_command("bash -c '. $T_CONF_FILE; printf %%s \"$T_LABEL\"'").out, text);
        free(line);
    }
}

static void a_file_of_bad_lines_gives_a_short_error(void **state)
{
    (void)state;
    const char *text = "";
    for (int i = 0; i < 100; i++)
        text = format_text("%sT_LABEL %d\n", text, i);
    const char *outcome = label_from(text);
    assert_contains(outcome, ":32: 'T_LABEL 31' is not of the form");
    assert_contains(outcome, "further errors are not shown");
    assert_null(strstr(outcome, ":33: "));
}

static void quotes_that_reach_a_list_are_refused(void **state)
{
    (void)state;
    put("T_HCA", "\"mlx5_0,mlx5_1\"");
    assert_fails(plugreg_params_attach(registry, &t_params, &last_why), PLUGREG_BAD_VALUE,
                 "has quotes that no shell removed");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SAMPLE_TEST(lines_may_come_from_job_scripts_and_editors),
        SAMPLE_TEST(what_needs_a_shell_is_refused_with_file_and_line),
        SAMPLE_TEST(a_setting_in_another_syntax_gets_a_warning),
        SAMPLE_TEST(a_nul_byte_refuses_the_file),
        SAMPLE_TEST(the_last_duplicate_wins_with_a_warning),
        SAMPLE_TEST(nccl_order_takes_the_first_and_replaces_the_user_file),
        SAMPLE_TEST(a_named_file_that_cannot_be_read_is_an_error),
        SAMPLE_TEST(files_up_to_the_limits_are_read_whole),
        SAMPLE_TEST(a_relative_file_survives_chdir),
        SAMPLE_TEST(lines_for_other_programs_can_be_listed),
        SAMPLE_TEST(printed_settings_read_back_the_same_here_and_in_bash),
        SAMPLE_TEST(a_file_of_bad_lines_gives_a_short_error),
        SAMPLE_TEST(quotes_that_reach_a_list_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Rare spellings and sources, and two sets under one prefix. */
#include "tests/params/sample.h"

PLUGREG_PARAMS(second, "T_");
PLUGREG_PARAM_INT(second, depth, "DEPTH", 3, "");

static void rare_lines_are_read_or_refused_with_a_cause(void **state)
{
    (void)state;
    static const char *const taken[][2] = {
        {"\f\vT_LABEL=a", "a"},
        {"T_LABEL=5$%", "5$%"},
        {"T_LABEL=\xe2\x80\x93", "\xe2\x80\x93"},
        {"T_LABEL=\xe2\x80", "\xe2\x80"},
        {"export T_LABEL=a b", "a b"},
        {"export T_LABEL=a -b", "a -b"},
        {"export T_LABEL # later\nexported=1\nT_LABEL=b", "b"},
        {"OTHER=1\nOTHER=2\nT_LABEL=a", "a"},
    };
    static const char *const refused[][2] = {
        {"T_LABEL=$'a\\", "has an escape other than"},
        {"T_LABEL=$'\\q'", "has an escape other than"},
        {"T_LABEL=$'\\xg1'", "has an escape other than"},
        {"T_LABEL=\"a\\", "not closed"},
        {"T_LABEL='a'#b", "text outside its quotes"},
        {"T_SKIP=a,=b", "misplaced ^ or ="},
        {"T_SKIP='='", "no name after its ^ or ="},
        {"T_BUFFSIZE=0x1.8K", "is not a size"},
        {"T_BUFFSIZE=1,K", "is not a size"},
    };
    attach();
    for (size_t i = 0; i < COUNT(taken); i++) {
        conf(taken[i][0]);
        assert_ok(plugreg_params_reload(registry, &last_why));
        assert_string_equal(text_of("T_LABEL"), taken[i][1]);
    }
    assert_string_equal(log_take(), "");
    for (size_t i = 0; i < COUNT(refused); i++) {
        conf(refused[i][0]);
        assert_fails(plugreg_params_reload(registry, &last_why), PLUGREG_BAD_VALUE, refused[i][1]);
    }
}

static void utf16_is_recognised_in_both_byte_orders(void **state)
{
    (void)state;
    attach();
    static const char *const files[] = {"T\0_\0", "\xfe\xff\0T"};
    for (size_t i = 0; i < COUNT(files); i++) {
        write_bytes(conf(""), files[i], 4);
        assert_fails(plugreg_params_reload(registry, &last_why), PLUGREG_BAD_VALUE, "UTF-16");
    }
}

static void warnings_of_one_file_are_bounded(void **state)
{
    (void)state;
    const char *text = "";
    for (int i = 0; i < 40; i++)
        text = format_text("%sT_NUMBER=%d\nsetenv T_NUMBER 1\n", text, i);
    conf(text);
    attach();
    const char *log = log_take();
    assert_contains(log, "further warnings are not shown");
    size_t lines = 0;
    for (; *log; log++)
        lines += *log == '\n';
    assert_int_equal(lines, 33);
    assert_int_equal(t_number(), 39);
}

static void use_files(const char *system, const char *user)
{
    struct plugreg_sources sources = {sizeof sources, .system_file = system, .user_file = user};
    assert_ok(plugreg_params_set_sources(&t_params, &sources, &last_why));
    assert_ok(plugreg_params_attach(registry, &t_params, &last_why));
}

static void files_follow_the_latest_sources(void **state)
{
    (void)state;
    write_text(scratch("system"), "T_NUMBER=1");
    write_text(scratch("user"), "T_NUMBER=2");
    put("HOME", scratch(""));
    use_files(scratch("system"), "");
    assert_string_equal(text_of("T_NUMBER"), "1");
    use_files(scratch("system"), scratch("user"));
    assert_string_equal(text_of("T_NUMBER"), "2");
    use_files(format_text("%s/not/a/folder", scratch("system")), "");
    assert_string_equal(text_of("T_NUMBER"), "-1");
    use_files("", "~/user");
    assert_string_equal(text_of("T_NUMBER"), "2");
}

static void note_unknown(void *text, const struct plugreg_setting *setting, const char *meant)
{
    *(const char **)text =
        format_text("%s%s>%s ", *(const char **)text, setting->name, meant ? meant : "");
}

static const char *unknown_names(void)
{
    const char *text = "";
    plugreg_params_visit_unknown(registry, note_unknown, &text);
    return text;
}

static const char *only_the_file(void *user, const char *name)
{
    (void)user;
    return strcmp(name, "T_CONF_FILE") ? NULL : getenv(name);
}

static void two_sets_report_an_unknown_name_once(void **state)
{
    (void)state;
    conf("T_DEPTX=1");
    put("T_NUMBRE", "1");
    put(format_text("T_%0*d", PLUGREG_NAME_MAX, 0), "too long to be a name");
    attach();
    assert_ok(plugreg_params_attach(registry, &second_params, &last_why));
    assert_string_equal(unknown_names(), "T_NUMBRE>T_NUMBER T_DEPTX>T_DEPTH ");

    /* What the first cannot see, the second reports. */
    struct plugreg_sources sources = {sizeof sources, .environment = only_the_file};
    assert_ok(plugreg_params_set_sources(&t_params, &sources, &last_why));
    write_text(scratch("second.conf"), "T_ELSE=1");
    sources = (struct plugreg_sources){sizeof sources, .system_file = scratch("second.conf")};
    assert_ok(plugreg_params_set_sources(&second_params, &sources, &last_why));
    assert_ok(plugreg_params_check(registry, &last_why));
    assert_string_equal(unknown_names(), "T_DEPTX>T_DEPTH T_NUMBRE>T_NUMBER T_ELSE> ");
}

static void scope_of_another_set_overrides_nothing(void **state)
{
    (void)state;
    struct plugreg_scope *scope;
    struct plugreg_assignment overrides[] = {{"T_READ_COUNT", "9"}, {"T_NUMBER", " "}};
    assert_ok(plugreg_scope_create(&t_params, overrides, 2, &scope, &last_why));
    struct plugreg_guard guard = plugreg_read_begin();
    assert_string_equal(plugreg_param_describe(&second_depth_param, scope, guard)->text, "3");
    assert_string_equal(plugreg_param_describe(&t_number_param, scope, guard)->text, "-1");
    plugreg_read_end(guard);
    plugreg_scope_destroy(scope);
}

static void select_explains_only_what_is_doubtful(void **state)
{
    (void)state;
    bool chosen[2];
    const char *devices[] = {"mlx5_1", "mlx5_10"};
    attach();
    assert_fails(plugreg_param_select(&t_skip_param, NULL, NULL, 0, NULL, &last_why),
                 PLUGREG_NOT_FOUND, "has nothing to choose from");

    assert_ok(plugreg_param_update(registry, "T_SKIP", "=mlx5_1:,mlx5_1:x", &last_why));
    assert_ok(plugreg_param_select(&t_skip_param, NULL, devices, 2, chosen, &last_why));
    assert_true(chosen[0] && !chosen[1]);
    assert_ok(plugreg_param_update(registry, "T_SKIP", "mlx5_10", &last_why));
    assert_ok(plugreg_param_select(&t_skip_param, NULL, devices, 2, chosen, &last_why));
    assert_true(!chosen[0] && chosen[1]);
    assert_string_equal(log_take(), "");

    assert_ok(plugreg_param_update(registry, "T_SKIP", "^mlx5_1", &last_why));
    assert_fails(plugreg_param_select(&t_skip_param, NULL, devices, 2, chosen, &last_why),
                 PLUGREG_NOT_FOUND, "leaves none of mlx5_1, mlx5_10");
    assert_contains(log_take(), "start with ^=");
}

static void updates_outlast_a_detach(void **state)
{
    (void)state;
    attach();
    assert_ok(plugreg_param_update(registry, "T_KEY_SIZE", "8", &last_why));
    assert_ok(plugreg_param_update(registry, "T_NUMBER", "8", &last_why));
    plugreg_params_detach(registry, &t_params);
    plugreg_params_detach(registry, &t_params);

    struct plugreg_update *update;
    assert_ok(plugreg_params_prepare(registry, &(struct plugreg_assignment){"T_NUMBER", NULL}, 1,
                                     &update, &last_why));
    assert_null(plugreg_params_preview(update)->name);
    assert_ok(plugreg_params_commit(update, &last_why));

    renew(&t_params);
    assert_int_equal(t_key(), 2);
    attach();
    assert_contains(log_take(), "T_KEY_SIZE=8 comes too late");
    assert_int_equal(t_key(), 2);
    assert_int_equal(t_number(), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SAMPLE_TEST(rare_lines_are_read_or_refused_with_a_cause),
        SAMPLE_TEST(utf16_is_recognised_in_both_byte_orders),
        SAMPLE_TEST(warnings_of_one_file_are_bounded),
        SAMPLE_TEST(files_follow_the_latest_sources),
        SAMPLE_TEST(two_sets_report_an_unknown_name_once),
        SAMPLE_TEST(scope_of_another_set_overrides_nothing),
        SAMPLE_TEST(select_explains_only_what_is_doubtful),
        SAMPLE_TEST(updates_outlast_a_detach),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Finding and listing by name, typos, and lists of devices. */
#include "tests/params/sample.h"

static void note_name(void *user, const struct plugreg_param_info *info)
{
    const char **all = user;
    *all = format_text("%s%s%s%s ", *all, info->name + 2, info->per_host ? "*" : "",
                       info->is_set ? format_text("=%s", info->text) : "");
}

static void listing_is_sorted_and_is_no_first_read(void **state)
{
    (void)state;
    const char *expected =
        "BUFFSIZE=4K EARLY HCA* IPV6 KEY_SIZE LABEL MAX_POSTED MIN_POSTED NUMBER "
        "PROTOCOL READ_COUNT SHARE SKIP TIMEOUT TOPO_FILE ";
    const char *of_set = "", *of_registry = "";
    put("T_BUFFSIZE", "0x1000");
    assert_ok(plugreg_params_visit_set(&t_params, note_name, &of_set, &last_why));
    attach();
    plugreg_params_visit(registry, note_name, &of_registry);
    assert_string_equal(of_set, expected);
    assert_string_equal(of_registry, expected);
    put("T_BUFFSIZE", "1");
    assert_int_equal(t_buffer(), 1);
    assert_string_equal(text_of("T_BUFFSIZE"), "1");
}

static void a_detached_set_is_not_found_and_keeps_its_values(void **state)
{
    (void)state;
    attach();
    attach();
    assert_ok(plugreg_param_update(registry, "T_NUMBER", "3", &last_why));
    plugreg_params_detach(registry, &t_params);
    assert_string_equal(text_of("T_NUMBER"), "(absent)");
    assert_int_equal(t_number(), 3);
    assert_ok(plugreg_param_reset(registry, "T_NUMBER", &last_why));
    attach();
    assert_int_equal(t_number(), -1);
}

static void a_set_may_be_in_two_registries(void **state)
{
    (void)state;
    struct plugreg *other;
    assert_ok(plugreg_create(NULL, &other, &last_why));
    assert_ok(plugreg_params_attach(other, &t_params, &last_why));
    assert_ok(plugreg_param_update(other, "T_NUMBER", "3", &last_why));
    attach();
    plugreg_destroy(other);
    assert_string_equal(text_of("T_NUMBER"), "3");
}

static void note_unknown(void *user, const struct plugreg_setting *setting, const char *suggestion)
{
    const char **all = user;
    *all = format_text("%s%s>%s ", *all, setting->name, suggestion ? suggestion : "");
}

static void only_near_misses_warn_and_all_unknown_names_are_listed(void **state)
{
    (void)state;
    const char *path = conf("T_RAED_COUNT=1\nt_number=2\nT_TIMEOUTS=1\nT_NUMBER_THEIRS=1\nX=1\n");
    put("T_BUFSIZE", "1");
    put("T_LATER_PLUGIN", "1");
    put("T_HCB", "1");
    attach();
    assert_string_equal(
        log_take(),
        format_text(
            "warning t: environment: T_BUFSIZE is not a parameter; did you mean T_BUFFSIZE?\n"
            "warning t: %s:1: T_RAED_COUNT is not a parameter; did you mean T_READ_COUNT?\n"
            "warning t: %s:2: t_number is not a parameter; did you mean T_NUMBER?\n",
            path, path));
    const char *all = "";
    plugreg_params_visit_unknown(registry, note_unknown, &all);
    assert_string_equal(all,
                        "T_BUFSIZE>T_BUFFSIZE T_LATER_PLUGIN> T_HCB> T_RAED_COUNT>T_READ_COUNT "
                        "t_number>T_NUMBER T_TIMEOUTS> ");
}

static const char *variable(struct plugreg *from, const char *name)
{
    struct plugreg_setting *setting;
    assert_ok(plugreg_variable_read(from, name, &setting, &last_why));
    const char *result = setting ? format_text("%s %s", setting->where, setting->text) : "unset";
    free(setting);
    return result;
}

static void any_variable_reads_through_the_layers(void **state)
{
    (void)state;
    const char *path = conf("T_NET_PLUGIN=ofi\nT_BAD=$X\nOTHER_PLUGIN=x\nT_BUFFSIZE=2048\n");
    assert_string_equal(variable(registry, "T_NET_PLUGIN"), "unset");
    attach();
    assert_string_equal(variable(registry, "T_NET_PLUGIN"), format_text("%s:1 ofi", path));
    assert_string_equal(variable(NULL, "T_NET_PLUGIN"), "unset");
    assert_string_equal(variable(registry, "OTHER_PLUGIN"), "unset");
    assert_string_equal(variable(registry, "T_BUFFSIZE"), format_text("%s:4 2K", path));
    assert_string_equal(variable(registry, "T_TOPO_FILE"), "unset");
    assert_string_equal(variable(registry, "HOME"), format_text("environment %s", getenv("HOME")));
    put("T_NET_PLUGIN", "ucx");
    assert_string_equal(variable(registry, "T_NET_PLUGIN"), "environment ucx");
    put("T_NET_PLUGIN", PLUGREG_USE_DEFAULT);
    assert_string_equal(variable(registry, "T_NET_PLUGIN"), "unset");
    struct plugreg_setting *setting;
    assert_fails(plugreg_variable_read(registry, "T_BAD", &setting, &last_why), PLUGREG_BAD_VALUE,
                 ":2: T_BAD=$X needs a shell");
}

static bool lets_through(const char *list, const char *name, int port)
{
    assert_ok(plugreg_param_update(registry, "T_SKIP", list, &last_why));
    struct plugreg_guard guard = plugreg_read_begin();
    bool matches = plugreg_filter_match(t_skip(guard), name, port);
    plugreg_read_end(guard);
    return matches;
}

static void lists_match_as_nccl_does(void **state)
{
    (void)state;
    attach();
    assert_true(lets_through("", "eth0", 1));
    assert_true(lets_through("beth0,beth1", "beth1", PLUGREG_ANY_PORT));
    assert_true(lets_through("mlx5_1", "mlx5_11", 1));
    assert_false(lets_through("=mlx5_1", "mlx5_11", 1));
    assert_false(lets_through("^mlx5_1", "mlx5_11", 1));
    assert_true(lets_through("^=mlx5_1", "mlx5_11", 1));
    assert_true(lets_through("mlx5_0:2:1", "mlx5_0", 2));
    assert_false(lets_through("mlx5_0:2", "mlx5_0", 1));
    assert_true(lets_through("mlx5_0:2", "mlx5_0", PLUGREG_ANY_PORT));
}

static void selecting_explains_too_many_matches_and_none(void **state)
{
    (void)state;
    const char *names[] = {"mlx5_1", "mlx5_11", "mlx5_2"};
    bool chosen[3];
    put("T_HCA", "mlx5_1");
    assert_ok(plugreg_param_select(&t_hca_param, NULL, names, 3, chosen, &last_why));
    assert_memory_equal(chosen, ((bool[]){true, true, false}), sizeof chosen);
    assert_contains(log_take(), "mlx5_1 also matches mlx5_11; for whole names, start with =");
    put("T_SKIP", "eth2");
    assert_fails(plugreg_param_select(&t_skip_param, NULL, names, 3, chosen, &last_why),
                 PLUGREG_NOT_FOUND,
                 "environment: T_SKIP=eth2 leaves none of mlx5_1, mlx5_11, mlx5_2");
    assert_fails(plugreg_param_select(&t_key_param, NULL, names, 3, chosen, &last_why),
                 PLUGREG_INVALID, "not a list");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SAMPLE_TEST(listing_is_sorted_and_is_no_first_read),
        SAMPLE_TEST(a_detached_set_is_not_found_and_keeps_its_values),
        SAMPLE_TEST(a_set_may_be_in_two_registries),
        SAMPLE_TEST(only_near_misses_warn_and_all_unknown_names_are_listed),
        SAMPLE_TEST(any_variable_reads_through_the_layers),
        SAMPLE_TEST(lists_match_as_nccl_does),
        SAMPLE_TEST(selecting_explains_too_many_matches_and_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

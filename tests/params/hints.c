/* Hints at slips in names and in lists, with names from public reports about NCCL. */
#include "tests/params/sample.h"

PLUGREG_PARAMS(nccl, "NCCL_");
PLUGREG_PARAM_STRING(nccl, level, "NET_GDR_LEVEL", NULL, "");
PLUGREG_PARAM_STRING(nccl, subsystems, "DEBUG_SUBSYS", NULL, "");
PLUGREG_PARAM_STRING(nccl, interfaces, "SOCKET_IFNAME", NULL, "");
PLUGREG_PARAM_STRING(nccl, timeout, "IB_TIMEOUT", NULL, "");
PLUGREG_PARAM_STRING(nccl, pairs, "IB_QPS_PER_CONNECTION", NULL, "");
PLUGREG_PARAM_STRING(nccl, peers, "P2P_DISABLE", NULL, "");
PLUGREG_PARAM_STRING(nccl, channels, "MAX_P2P_NCHANNELS", NULL, "");
PLUGREG_PARAM_STRING(nccl, secret, "HIDDEN_KNOB", NULL, "", PLUGREG_HIDDEN);

static const char *from_process(void *user, const char *name)
{
    return user ? NULL : getenv(name);
}

static const char *log_with(const char *name, const struct plugreg_sources *sources)
{
    put(name, "1");
    assert_ok(plugreg_params_set_sources(&nccl_params, sources, &last_why));
    assert_ok(plugreg_params_attach(registry, &nccl_params, &last_why));
    unsetenv(name);
    renew(&nccl_params);
    return log_take();
}

static void a_slip_gets_the_name_that_was_meant_with_or_without_a_callback(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"CCL_NET_GDR_LEVEL", "NET_GDR_LEVEL"}, {"NCL_IB_TIMEOUT", "IB_TIMEOUT"},
        {"NCCCL_IB_TIMEOUT", "IB_TIMEOUT"},     {"NCLC_IB_TIMEOUT", "IB_TIMEOUT"},
        {"NCCLIB_TIMEOUT", "IB_TIMEOUT"},       {"NCCL_GDR_LEVEL", "NET_GDR_LEVEL"},
        {"NCCL_NET_LEVEL", "NET_GDR_LEVEL"},    {"NCCL_DEBUG_SYS", "DEBUG_SUBSYS"},
        {"NCCL_SOCKET_IF", "SOCKET_IFNAME"},    {"NCCL_IB_QPS_PER_CONN", "IB_QPS_PER_CONNECTION"},
        {"NCCL_DISABLE_P2P", "P2P_DISABLE"},    {"NCCL_SOCKET_IF_NAME", "SOCKET_IFNAME"},
        {"nccl_gdr_level", "NET_GDR_LEVEL"},    {"NCCL_DEBUG_SUBSYSTEM", "DEBUG_SUBSYS"},
    };
    struct plugreg_sources callback = {.size = sizeof callback, .environment = from_process};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *hint =
            format_text("%s is not a parameter; did you mean NCCL_%s?", cases[i][0], cases[i][1]);
        assert_contains(log_with(cases[i][0], NULL), hint);
        assert_contains(log_with(cases[i][0], &callback), hint);
    }
    callback.user = &callback;
    assert_string_equal(log_with("NCCL_GDR_LEVEL", &callback), "");
}

static void other_programs_names_are_quiet(void **state)
{
    (void)state;
    static const char *const names[] = {
        "CCL_WORKER_COUNT",
        "RCCL_IB_TIMEOUT",
        "HCCL_SOCKET_IFNAME",
        "GLOO_SOCKET_IFNAME",
        "TORCH_NCCL_DEBUG_SUBSYS",
        "NCCL_TIMEOUT",
        "NCCL_DEBUG",
        "NCCL_DEBUG_FILE",
        "NCCL_HOME",
        "NCCL_ASYNC_ERROR_HANDLING",
        "NCCL_MIN_P2P_NCHANNELS",
        "NCCL_IB_DISABLE",
        "NCCL_NET_GDR_READ",
        "NCCL_NET_GDR_C2C_LEVEL",
        "CCL_HIDDEN_KNOB",
        "NCCL_A_B_C_D_E_F_G_H_I_J_K_L_M_N_O_P_Q",
    };
    for (size_t i = 0; i < COUNT(names); i++)
        assert_string_equal(log_with(names[i], NULL), "");
    put("NCCL_IB_TIMEOUT", "1");
    assert_string_equal(log_with("CCL_IB_TIMEOUT", NULL), "");
    unsetenv("NCCL_IB_TIMEOUT");
    put("NCCL_CONF_FILE", conf("NCCL_IB_TIMEOUT=1\n"));
    assert_contains(log_with("CCL_IB_TIMEOUT", NULL), "did you mean");
    unsetenv("NCCL_CONF_FILE");
}

static const char *log_of_select(struct plugreg_param *param)
{
    const char *names[] = {"mlx5_0", "mlx5_6", "mlx5_7"};
    bool chosen[COUNT(names)];
    assert_ok(plugreg_param_select(param, NULL, names, COUNT(names), chosen, &last_why));
    renew(&t_params);
    return log_take();
}

static void an_item_that_matches_no_device_is_named(void **state)
{
    (void)state;
    put("T_HCA", "^mlx5_6,mlxl5_7");
    assert_contains(log_of_select(&t_hca_param), "mlxl5_7 matches none of mlx5_0, mlx5_6, mlx5_7");
    put("T_HCA", "=mlx5_0:1,mlx5");
    assert_contains(log_of_select(&t_hca_param), ": mlx5 matches none");
    put("T_HCA", "mlx5_0:1,mlx5");
    assert_string_equal(log_of_select(&t_hca_param), "");
    assert_ok(plugreg_param_set_default(&t_hca_param, "^docker0", &last_why));
    unsetenv("T_HCA");
    assert_string_equal(log_of_select(&t_hca_param), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SAMPLE_TEST(a_slip_gets_the_name_that_was_meant_with_or_without_a_callback),
        SAMPLE_TEST(other_programs_names_are_quiet),
        SAMPLE_TEST(an_item_that_matches_no_device_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

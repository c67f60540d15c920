/* Where a value comes from, and when it is taken. */
#include "tests/params/sample.h"

#include <errno.h>

_Static_assert(_Generic(t_buffer(), uint64_t : 1, default : 0) &&
                   _Generic(t_count(), int64_t : 1, default : 0),
               "a getter has its parameter's type, so none can be read as another");

static void defaults_need_no_call(void **state)
{
    (void)state;
    assert_int_equal(t_count(), 4);
    assert_int_equal(t_number(), -1);
    assert_int_equal(t_buffer(), 131072);
    assert_false(t_ipv6());
    assert_int_equal(t_early(), PLUGREG_AUTO);
    assert_true(t_share() == 0.5);
    assert_int_equal(t_timeout(), 1000000);
    assert_int_equal(t_protocol(), -1);
    assert_false(plugreg_param_is_set(&t_protocol_param));
    assert_null(t_topo());
    assert_int_equal(t_hca()->count, 0);
    struct plugreg_guard guard = plugreg_read_begin();
    assert_string_equal(t_label(guard), "none");
    assert_string_equal(t_skip(guard)->items[1].name, "docker0");
    plugreg_read_end(guard);
    assert_string_equal(log_take(), "");
}

static void a_value_is_taken_at_its_own_first_read(void **state)
{
    (void)state;
    attach();
    assert_int_equal(t_count(), 4);
    put("T_KEY_SIZE", "8");
    conf("T_BUFFSIZE=1M\n");
    errno = EAGAIN;
    assert_int_equal(t_key(), 8);
    assert_int_equal(errno, EAGAIN);
    assert_int_equal(t_buffer(), 1 << 20);
    put("T_KEY_SIZE", "9");
    assert_int_equal(t_key(), 8);
}

static void the_value_that_means_unread_is_a_value_too(void **state)
{
    (void)state;
    put("T_NUMBER", format_text("%lld", (long long)PLUGREG_UNREAD_));
    assert_int_equal(t_number(), PLUGREG_UNREAD_);
    put("T_NUMBER", "1");
    assert_int_equal(t_number(), PLUGREG_UNREAD_);
}

static void each_layer_overrides_those_below_and_remembers_them(void **state)
{
    (void)state;
    const char *system = scratch("system.conf"), *user = format_text("%s/.t.conf", getenv("HOME"));
    write_text(system, "T_NUMBER=2\n");
    assert_int_equal(run_command("mkdir $HOME && printf '\\nT_NUMBER=3' >%s", user).status, 0);
    const char *named = conf("T_NUMBER=4\n");
    put("T_NUMBER", "5");
    struct plugreg_sources sources = {.size = sizeof sources, .system_file = system};
    assert_ok(plugreg_params_set_sources(&t_params, &sources, &last_why));
    assert_ok(plugreg_param_set_default(&t_number_param, "1", &last_why));
    attach();
    assert_ok(plugreg_param_update(registry, "T_NUMBER", "6", &last_why));

    struct plugreg_guard guard = plugreg_read_begin();
    const struct plugreg_param_info *info = plugreg_param_describe(&t_number_param, NULL, guard);
    const char *chain = "";
    for (const struct plugreg_setting *at = info->settings; at; at = at->below)
        chain = format_text("%s%s %s|", chain, at->where, at->text);
    assert_ptr_equal(info->origin, info->settings);
    assert_true(info->is_set);
    plugreg_read_end(guard);
    assert_string_equal(chain, format_text("update 6|environment 5|%s:1 4|%s:2 3|%s:1 2|"
                                           "platform default 1|default -1|",
                                           named, user, system));
}

static void a_refused_setting_leaves_the_layer_below_and_is_logged_once(void **state)
{
    (void)state;
    const char *path = conf("T_READ_COUNT=20\nT_KEY_SIZE=-1\n");
    put("T_READ_COUNT", "2000");
    assert_int_equal(t_count(), 20);
    assert_string_equal(log_take(),
                        "warning t: environment: T_READ_COUNT=2000 is outside 1..1024; using 20\n");
    assert_fails(plugreg_params_attach(registry, &t_params, &last_why), PLUGREG_BAD_VALUE,
                 "T_READ_COUNT=2000");
    assert_contains(last_failure(), format_text("%s:2: T_KEY_SIZE=-1 is negative", path));
    assert_null(strstr(log_take(), "READ_COUNT"));
    assert_int_equal(t_key(), 2);
    assert_string_equal(log_take(), "");
    assert_ok(plugreg_param_update(registry, "T_READ_COUNT", "8", &last_why));
}

static void attach_logs_to_the_registry_and_not_to_the_process(void **state)
{
    (void)state;
    plugreg_set_process_logger(&(struct plugreg_logger){.level = PLUGREG_LOG_ERROR});
    conf("T_NUMBER=1\nT_NUMBER=2\n");
    attach();
    assert_contains(log_take(), "also set on line 1");
}

static void empty_is_unset_except_for_texts(void **state)
{
    (void)state;
    conf("T_KEY_SIZE=5\nT_TOPO_FILE=/a\n");
    put("T_KEY_SIZE", " ");
    put("T_PROTOCOL", "");
    put("T_TOPO_FILE", "");
    attach();
    assert_int_equal(t_key(), 5);
    assert_false(plugreg_param_is_set(&t_protocol_param));
    assert_string_equal(t_topo(), "");
}

static void a_higher_layer_can_bring_back_the_default(void **state)
{
    (void)state;
    conf("T_TOPO_FILE=/opt/graph.xml\nT_KEY_SIZE=5\n");
    put("T_TOPO_FILE", PLUGREG_USE_DEFAULT);
    put("T_KEY_SIZE", PLUGREG_USE_DEFAULT);
    assert_ok(plugreg_param_set_default(&t_key_param, "7", &last_why));
    assert_null(t_topo());
    assert_int_equal(t_key(), 7);
}

static void a_platform_default_is_possible_until_the_first_read(void **state)
{
    (void)state;
    attach();
    assert_fails(plugreg_param_set_default(&t_protocol_param, "tcp", &last_why), PLUGREG_BAD_VALUE,
                 "platform default: T_PROTOCOL=tcp is not one of SENDRECV, RDMA");
    assert_ok(plugreg_param_set_default(&t_protocol_param, "rdma", &last_why));
    assert_int_equal(t_protocol(), RDMA);
    assert_false(plugreg_param_is_set(&t_protocol_param));
    assert_fails(plugreg_param_set_default(&t_protocol_param, "sendrecv", &last_why), PLUGREG_FIXED,
                 "has been read");
}

static const char *counting_environment(void *user, const char *name)
{
    ++*(int *)user;
    return strcmp(name, "T_KEY_SIZE") ? NULL : "11";
}

static void a_frozen_set_never_asks_the_environment(void **state)
{
    (void)state;
    int calls = 0;
    put("T_NUMBER", "3");
    struct plugreg_sources sources = {sizeof sources, counting_environment, &calls, NULL, NULL};
    assert_ok(plugreg_params_set_sources(&t_params, &sources, &last_why));
    assert_ok(plugreg_params_freeze(&t_params, &last_why));
    calls = 0;
    attach();
    assert_int_equal(t_key(), 11);
    assert_int_equal(t_number(), -1);
    assert_ok(plugreg_param_update(registry, "T_NUMBER", "1", &last_why));
    assert_ok(plugreg_params_reload(registry, &last_why));
    assert_int_equal(calls, 0);
}

static void old_names_work_warn_or_are_refused(void **state)
{
    (void)state;
    put("T_OLD_BUFFER", "1K");
    put("T_BUFFER_BYTES", "2K");
    put("T_IPV6", "on");
    put("T_BOUNCE", "16");
    assert_fails(plugreg_params_attach(registry, &t_params, &last_why), PLUGREG_BAD_VALUE,
                 "T_BOUNCE=16 sets a parameter that was removed: use T_MAX_POSTED");
    const char *log = log_take();
    assert_contains(log, "T_OLD_BUFFER is deprecated: use T_BUFFSIZE");
    assert_contains(log, "T_IPV6 is deprecated: it is found out by itself");
    assert_null(strstr(log, "T_BUFFER_BYTES"));
    assert_string_equal(text_of("T_OLD_BUFFER"), "2K");
    assert_string_equal(text_of("T_BOUNCE"), "(absent)");
    put("T_BUFFSIZE", "3K");
    assert_int_equal(t_buffer(), 3072);
}

static void attach_names_the_parameters_of_a_failed_check(void **state)
{
    (void)state;
    put("T_MIN_POSTED", "200");
    const char *message =
        "T_MIN_POSTED=200 (environment) and T_MAX_POSTED=128 (default): the first "
        "must not pass the second";
    assert_fails(plugreg_params_attach(registry, &t_params, &last_why), PLUGREG_BAD_VALUE, message);
    assert_string_equal(log_take(), format_text("warning t: %s\n", message));
    assert_ok(plugreg_param_update(registry, "T_NUMBER", "1", &last_why));
    put("T_MAX_POSTED", "200");
    assert_ok(plugreg_params_check(registry, &last_why));
}

static void read_when_logging(void *user, enum plugreg_log_level level, const char *name,
                              const char *message)
{
    (void)level, (void)name, (void)message;
    *(int64_t *)user = t_number() + t_count();
}

static void a_logger_may_read_parameters_from_the_files(void **state)
{
    (void)state;
    int64_t seen = 0;
    conf("T_NUMBER=1\nT_NUMBER=30\nT_READ_COUNT=x\n");
    plugreg_set_process_logger(
        &(struct plugreg_logger){read_when_logging, &seen, PLUGREG_LOG_DEBUG});
    assert_int_equal(t_count(), 4);
    assert_int_equal(seen, 34);
    assert_null(getenv("T_NUMBER"));
    plugreg_set_process_logger(NULL);
}

static void read_topo(void *user, size_t number)
{
    ((const char **)user)[number] = t_topo();
    (void)t_key();
}

static void threads_that_read_first_together_get_one_value(void **state)
{
    (void)state;
    conf("T_TOPO_FILE=/a\nT_KEY_SIZE=x\n");
    for (int round = 0; round < 20; round++) {
        const char *seen[8];
        threads_join(threads_start(COUNT(seen), read_topo, seen));
        for (size_t i = 0; i < COUNT(seen); i++)
            assert_ptr_equal(seen[i], t_topo());
        const char *log = log_take();
        assert_string_equal(strchr(log, '\n'), "\n");
        renew(&t_params);
    }
}

PLUGREG_PARAMS(wrong, "WRONG_");
PLUGREG_PARAM_STRING(wrong, text, "TEXT", "a", "Has no guard.", PLUGREG_LIVE);

static void a_wrong_declaration_is_reported_and_stays_safe(void **state)
{
    (void)state;
    assert_fails(plugreg_params_attach(registry, &wrong_params, &last_why), PLUGREG_INVALID,
                 "WRONG_TEXT is wrong: use PLUGREG_PARAM_LIVE_STRING");
    assert_string_equal(wrong_text(), "a");
    assert_fails(plugreg_param_update(registry, "WRONG_TEXT", "b", &last_why), PLUGREG_FIXED,
                 "fixed");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SAMPLE_TEST(defaults_need_no_call),
        SAMPLE_TEST(a_value_is_taken_at_its_own_first_read),
        SAMPLE_TEST(the_value_that_means_unread_is_a_value_too),
        SAMPLE_TEST(each_layer_overrides_those_below_and_remembers_them),
        SAMPLE_TEST(a_refused_setting_leaves_the_layer_below_and_is_logged_once),
        SAMPLE_TEST(attach_logs_to_the_registry_and_not_to_the_process),
        SAMPLE_TEST(empty_is_unset_except_for_texts),
        SAMPLE_TEST(a_higher_layer_can_bring_back_the_default),
        SAMPLE_TEST(a_platform_default_is_possible_until_the_first_read),
        SAMPLE_TEST(a_frozen_set_never_asks_the_environment),
        SAMPLE_TEST(old_names_work_warn_or_are_refused),
        SAMPLE_TEST(attach_names_the_parameters_of_a_failed_check),
        SAMPLE_TEST(a_logger_may_read_parameters_from_the_files),
        SAMPLE_TEST(threads_that_read_first_together_get_one_value),
        SAMPLE_TEST(a_wrong_declaration_is_reported_and_stays_safe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

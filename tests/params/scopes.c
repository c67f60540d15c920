#include "tests/params/sample.h"

static enum plugreg_status make(const char *name, const char *text, struct plugreg_scope **scope)
{
    return plugreg_scope_create(&t_params, &(struct plugreg_assignment){name, text}, 1, scope,
                                &last_why);
}

static void a_scope_overrides_some_values_and_follows_the_rest(void **state)
{
    (void)state;
    attach();
    assert_int_equal(t_key(), 2);
    struct plugreg_assignment overrides[] = {
        {"T_KEY_SIZE", "8"}, {"T_READ_COUNT", "16"}, {"T_TOPO_FILE", "/comm"}};
    struct plugreg_scope *scope;
    assert_ok(plugreg_scope_create(&t_params, overrides, COUNT(overrides), &scope, &last_why));
    assert_ok(plugreg_param_update(registry, "T_READ_COUNT", "5", &last_why));
    assert_ok(plugreg_param_update(registry, "T_LABEL", "new", &last_why));
    put("T_BUFFSIZE", "1K");

    assert_int_equal(t_key_in(scope), 8);
    assert_int_equal(t_count_in(scope), 16);
    assert_string_equal(t_topo_in(scope), "/comm");
    assert_int_equal(t_buffer_in(scope), 1024);
    assert_int_equal(t_key() + (uint64_t)t_count(), 7);
    struct plugreg_guard guard = plugreg_read_begin();
    assert_string_equal(t_label_in(scope, guard), "new");
    assert_string_equal(plugreg_param_describe(&t_key_param, scope, guard)->origin->where, "scope");
    plugreg_read_end(guard);
    assert_fails(plugreg_param_update(registry, "T_BUFFSIZE", "2K", &last_why), PLUGREG_FIXED, "");
    plugreg_scope_destroy(scope);
}

static void a_bad_override_makes_no_scope(void **state)
{
    (void)state;
    struct plugreg_scope *scope;
    assert_fails(make("T_READ_COUNT", "0", &scope), PLUGREG_BAD_VALUE, "scope: T_READ_COUNT=0 is");
    assert_fails(make("T_KEYSIZE", "1", &scope), PLUGREG_NOT_FOUND, "did you mean T_KEY_SIZE?");
    assert_fails(make("T_MAX_POSTED", "1", &scope), PLUGREG_BAD_VALUE, "T_MAX_POSTED=1 (scope)");
    assert_null(scope);
}

static void an_update_must_pass_the_checks_in_every_scope(void **state)
{
    (void)state;
    attach();
    struct plugreg_scope *scope;
    assert_ok(make("T_MIN_POSTED", "100", &scope));
    assert_fails(plugreg_param_update(registry, "T_MAX_POSTED", "99", &last_why), PLUGREG_BAD_VALUE,
                 "T_MIN_POSTED=100 (scope)");
    plugreg_scope_destroy(scope);
    assert_ok(plugreg_param_update(registry, "T_MAX_POSTED", "99", &last_why));
}

static void a_view_stands_still(void **state)
{
    (void)state;
    attach();
    struct plugreg_scope *scope;
    assert_ok(make("T_NUMBER", format_text("%lld", (long long)PLUGREG_UNREAD_), &scope));
    struct plugreg_guard guard = plugreg_read_begin();
    const struct plugreg_scope *of_set = plugreg_params_view(&t_params, guard);
    const struct plugreg_scope *of_scope = plugreg_scope_view(scope, guard);
    assert_ok(plugreg_param_update(registry, "T_SHARE", "0.25", &last_why));
    assert_true(t_share_in(plugreg_params_view(&t_params, guard)) == 0.25);
    assert_true(t_share_in(plugreg_scope_view(scope, guard)) == 0.25);
    plugreg_scope_destroy(scope);
    assert_true(t_share_in(of_set) == 0.5 && t_share_in(of_scope) == 0.5);
    assert_int_equal(t_number_in(of_scope), PLUGREG_UNREAD_);
    assert_int_equal(t_key_in(of_set), 2);
    plugreg_read_end(guard);
}

PLUGREG_PARAM_UINT(t, threads, "NTHREADS", 512, "Declared in this file alone.", PLUGREG_LIVE);

static const char *threads_divide_the_buffer(const struct plugreg_scope *values)
{
    uint64_t threads = t_threads_in(values);
    return threads && t_buffer_in(values) % threads == 0 ? NULL
                                                         : "the first must divide the second";
}
PLUGREG_PARAMS_CHECK(t, threads_divide_the_buffer);

static void a_host_writes_checks_of_its_own(void **state)
{
    (void)state;
    attach();
    assert_fails(plugreg_param_update(registry, "T_NTHREADS", "480", &last_why), PLUGREG_BAD_VALUE,
                 "T_NTHREADS=480 (update) and T_BUFFSIZE=128K (default): the first must divide");
    assert_ok(plugreg_param_update(registry, "T_BUFFSIZE", "1M", &last_why));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SAMPLE_TEST(a_scope_overrides_some_values_and_follows_the_rest),
        SAMPLE_TEST(a_bad_override_makes_no_scope),
        SAMPLE_TEST(an_update_must_pass_the_checks_in_every_scope),
        SAMPLE_TEST(a_view_stands_still),
        SAMPLE_TEST(a_host_writes_checks_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Fails the Nth allocation or system call of each call, for every N. */
#include "tests/faults/inject.h"
#include "tests/params/sample.h"

static bool left_over; /* the call made fewer than N of them */

static void disarm(void)
{
    left_over = !faults_disarm();
}

static void ignore(void *user, enum plugreg_log_level level, const char *name, const char *message)
{
    (void)user, (void)level, (void)name, (void)message;
}

/* Runs `attempt` on a new set each time. It returns its call's status, and checks the effect. */
static void fail_each(enum plugreg_status (*attempt)(int nth))
{
    int failures = 0;
    left_over = false;
    for (int nth = 1; !left_over; nth++) {
        conf("T_NUMBER=1\nT_SKIP=^a:1,b\nT_LABEL=a\nT_LABEL=b\nT_NUMBRE=1\nT_PLUGIN=x\n");
        put("T_OLD_BUFFER", "1K");
        /* The captured log allocates too. */
        plugreg_destroy(registry);
        plugreg_set_process_logger(&(struct plugreg_logger){.write = ignore});
        assert_ok(plugreg_create(NULL, &registry, &last_why));
        enum plugreg_status status = attempt(nth);
        assert_true(status == PLUGREG_OK || (status == PLUGREG_NO_MEMORY && !left_over));
        failures += status != PLUGREG_OK;
        sample_tear_down(NULL);
        sample_set_up(NULL);
    }
    assert_true(failures > 3);
}

static enum plugreg_status try_attach(int nth)
{
    faults_arm(nth, false);
    enum plugreg_status status = plugreg_params_attach(registry, &t_params, NULL);
    disarm();
    assert_string_equal(text_of("T_NUMBER"), status ? "(absent)" : "1");
    assert_int_equal(t_number(), 1);
    return status;
}

static enum plugreg_status try_first_read(int nth)
{
    faults_arm(nth, false);
    int64_t first = t_number();
    disarm();
    assert_true(first == 1 || first == -1);
    assert_int_equal(t_number(), 1);
    return first == 1 ? PLUGREG_OK : PLUGREG_NO_MEMORY;
}

static enum plugreg_status try_scope(int nth)
{
    struct plugreg_scope *scope;
    struct plugreg_assignment overrides[] = {{"T_MIN_POSTED", "7"}, {"T_HCA", "=a,b:2"}};
    faults_arm(nth, false);
    enum plugreg_status status = plugreg_scope_create(&t_params, overrides, 2, &scope, NULL);
    disarm();
    assert_true(status ? !scope : t_least_in(scope) == 7 && t_hca_in(scope)->count == 2);
    plugreg_scope_destroy(scope);
    return status;
}

static enum plugreg_status try_change(int nth, bool by_reload)
{
    struct plugreg_scope *scope;
    struct plugreg_assignment both[] = {{"T_MIN_POSTED", "300"}, {"T_MAX_POSTED", "400"}};
    attach();
    assert_ok(plugreg_scope_create(&t_params, NULL, 0, &scope, &last_why));
    conf("T_MIN_POSTED=300\nT_MAX_POSTED=400\n");
    faults_arm(nth, false);
    enum plugreg_status status = by_reload ? plugreg_params_reload(registry, NULL)
                                           : plugreg_params_update(registry, both, 2, NULL);
    disarm();
    assert_int_equal(t_least() + t_most_in(scope), status ? 64 + 128 : 700);
    plugreg_scope_destroy(scope);
    return status;
}

static enum plugreg_status try_update(int nth)
{
    return try_change(nth, false);
}

static enum plugreg_status try_reload(int nth)
{
    return try_change(nth, true);
}

static enum plugreg_status try_prepare(int nth)
{
    struct plugreg_update *update;
    /* Long, so that the preview needs memory of its own. */
    struct plugreg_assignment list = {"T_SKIP", format_text("%09000d", 0)};
    attach();
    faults_arm(nth, false);
    enum plugreg_status status = plugreg_params_prepare(registry, &list, 1, &update, NULL);
    disarm();
    assert_true(status ? !update : !strcmp(plugreg_params_preview(update)->text, list.text));
    plugreg_params_discard(update);
    assert_string_equal(text_of("T_SKIP"), "^a:1,b");
    return status;
}

static enum plugreg_status try_freeze(int nth)
{
    faults_arm(nth, false);
    enum plugreg_status status = plugreg_params_freeze(&t_params, NULL);
    disarm();
    put("T_NUMBER", "2");
    assert_int_equal(t_number(), status ? 2 : 1);
    return status;
}

static enum plugreg_status try_default(int nth)
{
    faults_arm(nth, false);
    enum plugreg_status status = plugreg_param_set_default(&t_count_param, "8", NULL);
    disarm();
    assert_int_equal(t_count(), status ? 4 : 8);
    return status;
}

static const char *nine(void *user, const char *name)
{
    (void)user;
    return strcmp(name, "T_NUMBER") ? NULL : "9";
}

static enum plugreg_status try_sources(int nth)
{
    struct plugreg_sources sources = {sizeof sources, .environment = nine};
    faults_arm(nth, false);
    enum plugreg_status status = plugreg_params_set_sources(&t_params, &sources, NULL);
    disarm();
    assert_int_equal(t_number(), status ? 1 : 9);
    return status;
}

static void count_change(void *count, const struct plugreg_param_info *before,
                         const struct plugreg_param_info *after)
{
    (void)before, (void)after;
    ++*(int *)count;
}

static enum plugreg_status try_listen(int nth)
{
    int changes = 0;
    faults_arm(nth, false);
    enum plugreg_status status = plugreg_params_listen(&t_params, count_change, &changes, NULL);
    disarm();
    attach();
    assert_ok(plugreg_param_update(registry, "T_NUMBER", "2", &last_why));
    assert_int_equal(changes, !status);
    plugreg_params_unlisten(&t_params, count_change, &changes);
    return status;
}

static void count_info(void *count, const struct plugreg_param_info *info)
{
    count_change(count, info, info);
}

static enum plugreg_status try_visit(int nth)
{
    int visits = 0;
    faults_arm(nth, false);
    enum plugreg_status status = plugreg_params_visit_set(&t_params, count_info, &visits, NULL);
    disarm();
    assert_int_equal(visits > 0, !status);
    return status;
}

static void count_setting(void *count, const struct plugreg_setting *setting)
{
    (void)setting;
    ++*(int *)count;
}

static enum plugreg_status try_foreign(int nth)
{
    int visits = 0;
    faults_arm(nth, false);
    enum plugreg_status status =
        plugreg_params_visit_foreign(&t_params, count_setting, &visits, NULL);
    disarm();
    assert_int_equal(visits, status ? 0 : 2);
    return status;
}

static enum plugreg_status try_view(int nth)
{
    struct plugreg_guard guard = plugreg_read_begin();
    faults_arm(nth, false);
    const struct plugreg_scope *view = plugreg_params_view(&t_params, guard);
    disarm();
    assert_true(!view || t_number_in(view) == 1);
    plugreg_read_end(guard);
    return view ? PLUGREG_OK : PLUGREG_NO_MEMORY;
}

static enum plugreg_status try_select(int nth)
{
    bool chosen[2] = {false, false};
    faults_arm(nth, false);
    enum plugreg_status status =
        plugreg_param_select(&t_skip_param, NULL, (const char *[]){"b", "c"}, 2, chosen, NULL);
    disarm();
    assert_true(!chosen[0] && chosen[1] == !status);
    return status;
}

static enum plugreg_status try_variable(int nth, const char *name)
{
    struct plugreg_setting *setting;
    attach();
    put("T_CONF_FILE", copy_over(getenv("T_CONF_FILE"), scratch("moved.conf")));
    faults_arm(nth, false);
    enum plugreg_status status = plugreg_variable_read(registry, name, &setting, NULL);
    disarm();
    assert_true(status ? !setting : strstr(setting->where, "moved.conf") != NULL);
    free(setting);
    return status;
}

static enum plugreg_status try_declared_variable(int nth)
{
    return try_variable(nth, "T_NUMBER");
}

static enum plugreg_status try_other_variable(int nth)
{
    return try_variable(nth, "T_PLUGIN");
}

static void a_call_without_memory_changes_nothing(void **state)
{
    (void)state;
    fail_each(try_attach);
    fail_each(try_first_read);
    fail_each(try_scope);
    fail_each(try_update);
    fail_each(try_reload);
    fail_each(try_prepare);
    fail_each(try_freeze);
    fail_each(try_default);
    fail_each(try_sources);
    fail_each(try_listen);
    fail_each(try_visit);
    fail_each(try_foreign);
    fail_each(try_view);
    fail_each(try_select);
    fail_each(try_declared_variable);
    fail_each(try_other_variable);
}

static void a_commit_needs_no_memory(void **state)
{
    (void)state;
    struct plugreg_update *prepared;
    struct plugreg_assignment both[] = {{"T_NUMBER", "3"}, {"T_LABEL", "x"}};
    attach();
    struct plugreg_guard guard = plugreg_read_begin();
    assert_non_null(plugreg_params_view(&t_params, guard));
    plugreg_read_end(guard);
    assert_ok(plugreg_params_prepare(registry, both, 2, &prepared, &last_why));
    faults_arm(1, false);
    enum plugreg_status status = plugreg_params_commit(prepared, NULL);
    disarm();
    assert_true(left_over);
    assert_int_equal(status, PLUGREG_OK);
    assert_int_equal(t_number(), 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SAMPLE_TEST(a_call_without_memory_changes_nothing),
        SAMPLE_TEST(a_commit_needs_no_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* An update cannot starve: what other threads do meanwhile does not make it plan again. */
#include "tests/params/scenarios.h"

PLUGREG_PARAMS(p, "P_");
PLUGREG_PARAM_INT(p, depth, "DEPTH", 1, "What the tests update.", PLUGREG_LIVE);
PLUGREG_PARAM_BOOL(p, scoped, "SCOPED", false, "Set in every scope.");
PLUGREG_PARAM_INT(p, first, "FIRST", 10, "Fixed.");
PLUGREG_PARAM_INT(p, second, "SECOND", 20, "Live.", PLUGREG_LIVE);

/* It raises its event once for each plan of the update, and not for each scope. */
static const char *check(const struct plugreg_scope *values)
{
    if (p_depth_in(values) == 2 && !p_scoped_in(values))
        raise_event(CHECK);
    return NULL;
}
PLUGREG_PARAMS_CHECK(p, check);

static struct plugreg_scope *scopes[16];
static size_t scope_count;

static void make_a_scope(void)
{
    assert_ok(plugreg_scope_create(&p_params, &(struct plugreg_assignment){"P_SCOPED", "1"}, 1,
                                   &scopes[scope_count++], &last_why));
}

static void destroy_a_scope(void)
{
    plugreg_scope_destroy(scope_count ? scopes[--scope_count] : NULL);
}

static void start_with_scopes(size_t count)
{
    assert_ok(plugreg_params_attach(registry, &p_params, &last_why));
    while (scope_count < count)
        make_a_scope();
}

static void (*meanwhile)(void);

static void let_another_thread_in(void)
{
    crew_join(crew_start(1, meanwhile));
}

static void update_while(void (*body)(void))
{
    meanwhile = body;
    on(CHECK, let_another_thread_in);
    assert_updates("P_DEPTH", "2");
}

static void assert_all_have_the_update(void)
{
    assert_int_equal(p_depth(), 2);
    struct plugreg_guard guard = plugreg_read_begin();
    for (size_t i = 0; i < scope_count; i++) {
        assert_int_equal(p_depth_in(scopes[i]), 2);
        assert_int_equal(p_depth_in(plugreg_scope_view(scopes[i], guard)), 2);
    }
    plugreg_read_end(guard);
}

static void one_plan_will_do_while_scopes_are_destroyed(void)
{
    start_with_scopes(8);
    update_while(destroy_a_scope);
    assert_int_equal(raised(CHECK), 1);
    assert_all_have_the_update();
}

static struct crew *maker;

static void ask_for_a_scope(void)
{
    maker = crew_start_waiting(1, make_a_scope);
}

static void one_plan_will_do_while_scopes_are_made(void)
{
    start_with_scopes(2);
    on(CHECK, ask_for_a_scope);
    assert_updates("P_DEPTH", "2");
    crew_join(maker);
    assert_int_equal(raised(CHECK), 1);
    assert_int_equal(scope_count, 3);
    assert_all_have_the_update();
}

static void read_the_others(void)
{
    assert_int_equal(p_first() + p_second(), 30);
}

static void one_plan_will_do_while_other_parameters_are_first_read(void)
{
    start_with_scopes(0);
    update_while(read_the_others);
    assert_int_equal(raised(CHECK), 1);
    assert_all_have_the_update();
}

static void read_one_more_new_value(void)
{
    if (raised(CHECK) == 1)
        assert_int_equal(p_first(), 11);
    else
        assert_int_equal(p_second(), 21);
}

static void a_first_read_that_finds_a_new_value_costs_one_more_plan_at_most(void)
{
    start_with_scopes(0);
    put("P_FIRST", "11");
    put("P_SECOND", "21");
    update_while(read_one_more_new_value);
    assert_in_range(raised(CHECK), 1, 3);
    assert_all_have_the_update();
}

static void a_prepared_update_is_committed_after_scopes_have_come_and_gone(void)
{
    start_with_scopes(4);
    struct plugreg_update *update;
    assert_ok(plugreg_params_prepare(registry, &(struct plugreg_assignment){"P_DEPTH", "2"}, 1,
                                     &update, &last_why));
    destroy_a_scope();
    destroy_a_scope();
    assert_ok(plugreg_drain(registry, DRAIN_MS, &last_why));
    make_a_scope();
    assert_ok(plugreg_params_commit(update, &last_why));
    assert_all_have_the_update();
}

static void update_another(void)
{
    assert_updates("P_SECOND", format_text("%u", 100 + raised(CHECK)));
}

static void a_check_that_always_updates_fails_instead_of_looping(void)
{
    start_with_scopes(0);
    on(CHECK, update_another);
    assert_fails(plugreg_param_update(registry, "P_DEPTH", "2", &last_why), PLUGREG_INVALID,
                 "changes the parameters each time that it runs");
    assert_int_equal(p_depth(), 1);
    on(CHECK, NULL);
    once_on(CHECK, update_another);
    assert_updates("P_DEPTH", "2");
    assert_all_have_the_update();
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(one_plan_will_do_while_scopes_are_destroyed),
        SCENARIO(one_plan_will_do_while_scopes_are_made),
        SCENARIO(one_plan_will_do_while_other_parameters_are_first_read),
        SCENARIO(a_first_read_that_finds_a_new_value_costs_one_more_plan_at_most),
        SCENARIO(a_prepared_update_is_committed_after_scopes_have_come_and_gone),
        SCENARIO(a_check_that_always_updates_fails_instead_of_looping),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

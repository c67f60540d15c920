/* A getter that is given a scope or a view of another set gives its own set's value. */
#include "tests/params/scenarios.h"

PLUGREG_PARAMS(small, "SMALL_");
PLUGREG_PARAM_INT(small, only, "ONLY", 1, "Live.", PLUGREG_LIVE);

static struct plugreg_scope *make_scope(struct plugreg_params *set, const char *name)
{
    struct plugreg_scope *scope;
    assert_ok(
        plugreg_scope_create(set, &(struct plugreg_assignment){name, "9"}, 1, &scope, &last_why));
    return scope;
}

static void assert_the_samples_own(const struct plugreg_scope *foreign, struct plugreg_guard guard)
{
    assert_int_equal(t_count_in(foreign), 5);
    assert_int_equal(t_buffer_in(foreign), 128 * 1024);
    assert_int_equal(t_timeout_in(foreign), 1000000);
    assert_true(t_share_in(foreign) == 0.5);
    assert_null(t_topo_in(foreign));
    assert_string_equal(t_label_in(foreign, guard), "none");
    assert_int_equal(t_skip_in(foreign, guard)->count, 2);
    assert_string_equal(plugreg_param_describe(&t_count_param, foreign, guard)->text, "5");
}

static void a_scope_or_a_view_of_a_smaller_set(void)
{
    attach();
    assert_updates("T_READ_COUNT", "5");
    struct plugreg_scope *scope = make_scope(&small_params, "SMALL_ONLY");
    struct plugreg_guard guard = plugreg_read_begin();
    assert_the_samples_own(scope, guard);
    assert_the_samples_own(plugreg_scope_view(scope, guard), guard);
    assert_the_samples_own(plugreg_params_view(&small_params, guard), guard);
    plugreg_read_end(guard);
    assert_int_equal(small_only_in(scope), 9);
    plugreg_scope_destroy(scope);
}

static void a_scope_or_a_view_of_a_larger_set(void)
{
    assert_ok(plugreg_params_freeze(&t_params, &last_why)); /* so that its scopes have every word */
    struct plugreg_scope *scope = make_scope(&t_params, "T_BUFFSIZE");
    struct plugreg_guard guard = plugreg_read_begin();
    for (int read = 0; read < 2; read++) {
        assert_int_equal(small_only_in(scope), 1);
        assert_int_equal(small_only_in(plugreg_scope_view(scope, guard)), 1);
        assert_int_equal(small_only_in(plugreg_params_view(&t_params, guard)), 1);
    }
    plugreg_read_end(guard);
    assert_int_equal(t_buffer_in(scope), 9);
    plugreg_scope_destroy(scope);
}

static void a_scope_or_a_view_of_an_unloaded_set_that_had_the_same_address(void)
{
    const struct listening *library = open_listening();
    const struct plugreg_params *old_set = library->set;
    struct plugreg_scope *scope = make_scope(library->set, "T_V_DEPTH");
    struct plugreg_guard guard = plugreg_read_begin();
    const struct plugreg_scope *view = plugreg_scope_view(scope, guard);
    const struct plugreg_scope *whole = plugreg_params_view(library->set, guard);
    assert_int_equal(library->depth_in(view), 9);
    await_others_blocked(); /* a new thread's own mappings could take the library's place */
    close_listening();
    assert_int_equal(raised(DESTRUCTOR), 1);

    put("T_V_DEPTH", "6");
    library = open_listening();
    if (library->set != old_set)
        scenario_skip("the loader gave the library another address");
    assert_int_equal(library->depth_in(scope), 6);
    assert_int_equal(library->depth_in(view), 6);
    assert_int_equal(library->depth_in(whole), 6);
    plugreg_read_end(guard);
    plugreg_scope_destroy(scope);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(a_scope_or_a_view_of_a_smaller_set),
        SCENARIO(a_scope_or_a_view_of_a_larger_set),
        SCENARIO(a_scope_or_a_view_of_an_unloaded_set_that_had_the_same_address),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

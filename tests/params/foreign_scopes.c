/* A getter that is given a scope or a view of another set gives its own set's value. */
#include "tests/params/scenarios.h"

#include <unistd.h>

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

static struct plugreg_params *attach_provider(const char *name, struct plugreg_param **param)
{
    static const struct plugreg_param_option live[] = PLUGREG_OPTIONS(PLUGREG_LIVE);
    struct plugreg_param_spec spec = {name, PLUGREG_TYPE_INT, "1", "Live.", live};
    struct plugreg_params *set;
    assert_ok(plugreg_params_create("provider", "T_", NULL, &spec, 1, &set, param, &last_why));
    assert_ok(plugreg_params_attach(registry, set, &last_why));
    return set;
}

static void an_override_reaches_each_set_that_has_the_name(void)
{
    struct plugreg_param *twin;
    attach_provider("NUMBER", &twin);
    attach();
    struct plugreg_scope *scope = make_scope(&t_params, "T_NUMBER");
    assert_int_equal(t_number_in(scope), 9);
    assert_int_equal(plugreg_param_scoped_value(twin, scope).integer, 9);
    plugreg_scope_destroy(scope);
}

static void a_view_of_what_a_scope_says_of_another_set_stands_still(void)
{
    attach();
    assert_ok(plugreg_params_attach(registry, &small_params, &last_why));
    struct plugreg_scope *scope = make_scope(&t_params, "T_NUMBER");
    struct plugreg_guard guard = plugreg_read_begin();
    const struct plugreg_scope *views[] = {
        plugreg_scope_view(plugreg_scope_for(scope, &small_params), guard),
        plugreg_scope_for(plugreg_scope_view(scope, guard), &small_params),
        plugreg_scope_for(plugreg_params_view(&t_params, guard), &small_params)};
    assert_updates("SMALL_ONLY", "2");
    for (size_t i = 0; i < COUNT(views); i++)
        assert_int_equal(small_only_in(views[i]), 1);
    plugreg_read_end(guard);
    plugreg_scope_destroy(scope);
}

static bool stops;

static void make_scopes(void)
{
    struct plugreg_scope *kept[64] = {0};
    for (size_t i = 0; !__atomic_load_n(&stops, __ATOMIC_RELAXED); i++) {
        plugreg_scope_destroy(kept[i % COUNT(kept)]);
        plugreg_scope_create(&t_params, &(struct plugreg_assignment){"T_CHUNK", "9"}, 1,
                             &kept[i % COUNT(kept)], NULL);
    }
    for (size_t i = 0; i < COUNT(kept); i++)
        plugreg_scope_destroy(kept[i]);
}

static void a_set_may_be_destroyed_while_scopes_that_name_it_are_made(void)
{
    attach();
    struct crew *makers = crew_start(3, make_scopes);
    for (int i = 0; i < 1000; i++) {
        struct plugreg_params *set = attach_provider("CHUNK", NULL);
        usleep(50);
        assert_ok(plugreg_params_destroy(set));
    }
    __atomic_store_n(&stops, true, __ATOMIC_RELAXED);
    crew_join(makers);
    assert_string_equal(text_of("T_CHUNK"), "(absent)");
}

static void overrides_that_share_a_cell_are_all_read(void)
{
    enum {
        SIZE = 300,
        STEP = 64
    };
    static struct plugreg_param_spec specs[SIZE];
    static struct plugreg_param *params[SIZE];
    struct plugreg_assignment overrides[SIZE / STEP + 2] = {{"C_P1", "9"}};
    for (int i = 0; i < SIZE; i++) {
        specs[i] =
            (struct plugreg_param_spec){format_text("P%d", i), PLUGREG_TYPE_INT, "1", "", NULL};
        if (i % STEP == 0)
            overrides[1 + i / STEP] = (struct plugreg_assignment){format_text("C_P%d", i), "9"};
    }
    struct plugreg_params *set;
    struct plugreg_scope *scope;
    assert_ok(plugreg_params_create("c", "C_", NULL, specs, SIZE, &set, params, &last_why));
    assert_ok(plugreg_params_freeze(set, &last_why));
    assert_ok(plugreg_scope_create(set, overrides, COUNT(overrides), &scope, &last_why));
    struct plugreg_guard guard = plugreg_read_begin();
    for (int i = 0; i < SIZE; i++) {
        int64_t expected = i == 1 || i % STEP == 0 ? 9 : 1;
        assert_int_equal(plugreg_param_scoped_value(params[i], scope).integer, expected);
        assert_int_equal(
            plugreg_param_scoped_value(params[i], plugreg_scope_view(scope, guard)).integer,
            expected);
    }
    plugreg_read_end(guard);
    plugreg_scope_destroy(scope);
    assert_ok(plugreg_params_destroy(set));
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(a_scope_or_a_view_of_a_smaller_set),
        SCENARIO(a_scope_or_a_view_of_a_larger_set),
        SCENARIO(a_scope_or_a_view_of_an_unloaded_set_that_had_the_same_address),
        SCENARIO(an_override_reaches_each_set_that_has_the_name),
        SCENARIO(a_view_of_what_a_scope_says_of_another_set_stands_still),
        SCENARIO(a_set_may_be_destroyed_while_scopes_that_name_it_are_made),
        SCENARIO(overrides_that_share_a_cell_are_all_read),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

/* Sets that are declared at run time, named values, and parsing a text by itself. */
#include "tests/params/sample.h"

#include <math.h>

enum {
    BUFFER,
    RETRIES,
    MODE,
    LABEL,
    DEVICES,
    NVLS,
    GONE,
    PARAM_COUNT
};
static struct plugreg_param *handles[PARAM_COUNT];
static struct plugreg_params *set;

static const char *check(const struct plugreg_scope *values)
{
    return plugreg_param_scoped_value(handles[RETRIES], values).integer == 7 ? "7 is unlucky"
                                                                             : NULL;
}

/* Everything is on the stack, and is wiped afterwards. */
static enum plugreg_status create(void)
{
    char name[] = "BUFFER", fallback[] = "-2", alias[] = "TRIES";
    const struct plugreg_param_option buffer[] =
        PLUGREG_OPTIONS(PLUGREG_RANGE(1024, 1 << 30), PLUGREG_CHOICE("auto", -1), PLUGREG_LIVE);
    const struct plugreg_param_option retries[] = PLUGREG_OPTIONS(
        PLUGREG_RANGE(0, 9), PLUGREG_CHOICE("inf", INT64_MAX), PLUGREG_ALIAS(alias), PLUGREG_LIVE);
    const struct plugreg_param_option mode[] =
        PLUGREG_OPTIONS(PLUGREG_CHOICE("LOC", 0), PLUGREG_CHOICE("SYS", 5));
    const struct plugreg_param_option live[] = PLUGREG_OPTIONS(PLUGREG_LIVE);
    const struct plugreg_param_option nvls[] = PLUGREG_OPTIONS(PLUGREG_CHOICE("2", PLUGREG_AUTO));
    const struct plugreg_param_option options[] =
        PLUGREG_OPTIONS(PLUGREG_USER_FILE(".r.conf"), PLUGREG_CHECK(check));
    struct plugreg_param_spec specs[PARAM_COUNT] = {
        [BUFFER] = {name, PLUGREG_TYPE_SIZE, fallback, "Bytes.", buffer},
        [RETRIES] = {"RETRIES", PLUGREG_TYPE_INT, "3", "Tries.", retries},
        [MODE] = {"MODE", PLUGREG_TYPE_ENUM, NULL, NULL, mode},
        [LABEL] = {"LABEL", PLUGREG_TYPE_STRING, "none", "", live},
        [DEVICES] = {"DEVICES", PLUGREG_TYPE_LIST, "^lo", "", NULL},
        [NVLS] = {"NVLS", PLUGREG_TYPE_BOOL_OR_AUTO, "off", "", nvls},
        [GONE] = {"GONE", PLUGREG_TYPE_REMOVED, NULL, "use T_R_MODE", NULL},
    };
    enum plugreg_status status =
        plugreg_params_create("r", "T_R_", options, specs, PARAM_COUNT, &set, handles, &last_why);
    explicit_bzero(name, sizeof name);
    explicit_bzero(fallback, sizeof fallback);
    explicit_bzero(alias, sizeof alias);
    return status;
}

static void create_and_attach(void)
{
    assert_ok(create());
    assert_ok(plugreg_params_attach(registry, set, &last_why));
}

static int64_t integer(size_t index)
{
    return plugreg_param_value(handles[index]).integer;
}

static void a_set_has_its_defaults_layers_and_aliases(void **state)
{
    (void)state;
    put("HOME", scratch("."));
    write_text(scratch(".r.conf"), "T_R_TRIES=5\n");
    put("T_R_NVLS", "2");
    create_and_attach();
    assert_int_equal(integer(BUFFER), -2);
    assert_string_equal(text_of("T_R_BUFFER"), "-2");
    assert_int_equal(integer(RETRIES), 5);
    assert_string_equal(text_of("T_R_MODE"), "(unset)");
    assert_int_equal(integer(NVLS), PLUGREG_AUTO);
    assert_false(plugreg_filter_match(plugreg_param_value(handles[DEVICES]).list, "lo", 0));
    assert_string_equal(log_take(), "");
    assert_int_equal(plugreg_params_destroy(set), PLUGREG_OK);
    assert_string_equal(text_of("T_R_BUFFER"), "(absent)");
}

static void a_set_takes_updates_checks_and_scopes(void **state)
{
    (void)state;
    create_and_attach();
    struct plugreg_scope *scope;
    assert_ok(plugreg_scope_create(set, &(struct plugreg_assignment){"T_R_MODE", "5"}, 1, &scope,
                                   &last_why));
    assert_ok(plugreg_param_update(registry, "T_R_LABEL", "new", &last_why));
    assert_fails(plugreg_param_update(registry, "T_R_TRIES", "7", &last_why), PLUGREG_BAD_VALUE,
                 "unlucky");
    assert_fails(plugreg_param_update(registry, "T_R_GONE", "1", &last_why), PLUGREG_BAD_VALUE,
                 "use T_R_MODE");
    assert_int_equal(plugreg_param_scoped_value(handles[MODE], scope).integer, 5);
    assert_string_equal(plugreg_param_scoped_value(handles[LABEL], scope).string, "new");
    assert_int_equal(integer(MODE), -1);
    plugreg_scope_destroy(scope);
    assert_int_equal(plugreg_params_destroy(set), PLUGREG_OK);
}

static void numbers_take_their_names_and_sentinels(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"T_R_BUFFER", "AUTO", "auto"}, {"T_R_BUFFER", "-1", "auto"},
        {"T_R_BUFFER", "4k", "4K"},     {"T_R_BUFFER", " -2 ", "-2"},
        {"T_R_RETRIES", "Inf", "inf"},  {"T_R_RETRIES", "9223372036854775807", "inf"},
        {"T_R_MODE", "0x5", "SYS"},     {"T_R_MODE", "-1", "(unset)"},
    };
    static const char *const refused[][3] = {
        {"T_R_BUFFER", "-3", "is negative"},         {"T_R_BUFFER", "1", "is outside 1K..1G, auto"},
        {"T_R_BUFFER", "inf", "it also takes auto"}, {"T_R_MODE", "2", "is not one of LOC, SYS"},
        {"T_R_NVLS", "3", "write auto, 0 or 1"},
    };
    create_and_attach();
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_ok(plugreg_param_update(registry, cases[i][0], cases[i][1], &last_why));
        assert_string_equal(text_of(cases[i][0]), cases[i][2]);
    }
    for (size_t i = 0; i < COUNT(refused); i++)
        assert_fails(plugreg_param_update(registry, refused[i][0], refused[i][1], &last_why),
                     PLUGREG_BAD_VALUE, refused[i][2]);
    assert_int_equal(plugreg_params_destroy(set), PLUGREG_OK);
}

static void a_wrong_declaration_makes_no_set(void **state)
{
    (void)state;
    const struct plugreg_param_option wide[] = PLUGREG_OPTIONS(PLUGREG_CHOICE("maybe", 2));
    const struct {
        struct plugreg_param_spec spec;
        const char *message;
    } cases[] = {
        {{"A", PLUGREG_TYPE_INT, "many", "", NULL},
         "T_R_A is wrong: its default is not a whole number"},
        {{"A B", PLUGREG_TYPE_INT, NULL, "", NULL}, "a name has"},
        {{NULL, PLUGREG_TYPE_INT, NULL, "", NULL}, "a name has"},
        {{"A", (enum plugreg_param_type)99, NULL, "", NULL}, "99 is no type"},
        {{"A", PLUGREG_TYPE_BOOL, NULL, "", wide}, "takes one of their values"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_fails(
            plugreg_params_create("r", "T_R_", NULL, &cases[i].spec, 1, &set, NULL, &last_why),
            PLUGREG_INVALID, cases[i].message);
        assert_null(set);
    }
    assert_fails(plugreg_params_create("r", NULL, NULL, NULL, 0, &set, NULL, &last_why),
                 PLUGREG_INVALID, "");
    assert_fails(
        plugreg_params_create("r", "R_", NULL, &cases[0].spec, SIZE_MAX, &set, NULL, &last_why),
        PLUGREG_LIMIT, "the limit");
    assert_int_equal(plugreg_params_destroy(&t_params), PLUGREG_INVALID);
    assert_int_equal(plugreg_params_destroy(NULL), PLUGREG_OK);
}

static void sets_that_come_and_go_leave_no_memory(void **state)
{
    (void)state;
    size_t before = 0;
    for (int i = 0; i < 600; i++) {
        create_and_attach();
        assert_int_equal(integer(RETRIES), 3);
        assert_int_equal(plugreg_params_destroy(set), PLUGREG_OK);
        if (i % 100 == 99)
            assert_ok(plugreg_drain(registry, 30000, &last_why));
        before = i == 99 ? count_heap_bytes() : before;
    }
    assert_in_range(count_heap_bytes(), 0, before + (128 << 10));
}

static void a_set_past_the_limit_is_refused_and_the_others_stay(void **state)
{
    (void)state;
    static struct plugreg_params *sets[PLUGREG_SETS_MAX + 1];
    const struct plugreg_param_spec spec = {"DEPTH", PLUGREG_TYPE_INT, "1", "Fixed.", NULL};
    for (size_t i = 0; i < COUNT(sets); i++) {
        char prefix[16];
        snprintf(prefix, sizeof prefix, "S%zu_", i);
        assert_ok(plugreg_params_create("s", prefix, NULL, &spec, 1, &sets[i], NULL, &last_why));
        if (i < PLUGREG_SETS_MAX)
            assert_ok(plugreg_params_attach(registry, sets[i], &last_why));
    }
    assert_fails(plugreg_params_attach(registry, sets[PLUGREG_SETS_MAX], &last_why), PLUGREG_LIMIT,
                 "at most 1024 sets");
    assert_ok(plugreg_params_attach(registry, sets[0], &last_why));
    put("S1023_DEPTH", "7");
    assert_ok(plugreg_params_reload(registry, &last_why));
    assert_string_equal(text_of("S1023_DEPTH"), "7");
    assert_string_equal(text_of("S1024_DEPTH"), "(absent)");
    for (size_t i = 0; i < COUNT(sets); i++)
        assert_ok(plugreg_params_destroy(sets[i]));
}

static void a_text_parses_by_itself(void **state)
{
    (void)state;
    const struct plugreg_param_option options[] =
        PLUGREG_OPTIONS(PLUGREG_RANGE(1, 2), PLUGREG_CHOICE("inf", INFINITY));
    union plugreg_value value;
    assert_ok(plugreg_value_parse(PLUGREG_TYPE_SIZE, NULL, " 1.5 MiB", &value, &last_why));
    assert_int_equal(value.natural, 3 << 19);
    assert_ok(plugreg_value_parse(PLUGREG_TYPE_DOUBLE, options, "INF", &value, &last_why));
    assert_true(value.real > 1e308);
    assert_fails(plugreg_value_parse(PLUGREG_TYPE_DOUBLE, options, "0", &value, &last_why),
                 PLUGREG_BAD_VALUE, "'0' is outside 1..2, inf");
    assert_fails(plugreg_value_parse(PLUGREG_TYPE_INT, NULL, "", &value, &last_why),
                 PLUGREG_BAD_VALUE, "whole number");
    assert_fails(plugreg_value_parse(PLUGREG_TYPE_ENUM, NULL, "a", &value, &last_why),
                 PLUGREG_INVALID, "PLUGREG_CHOICE");
    assert_fails(plugreg_value_parse(PLUGREG_TYPE_INT, NULL, NULL, &value, &last_why),
                 PLUGREG_INVALID, "");

    assert_ok(plugreg_value_parse(PLUGREG_TYPE_LIST, NULL, "^=a:1, b", &value, &last_why));
    assert_false(plugreg_filter_match(value.list, "a", 1));
    assert_string_equal(value.list->items[1].text, "b");
    free((void *)value.list);
    assert_ok(plugreg_value_parse(PLUGREG_TYPE_STRING, NULL, " a", &value, &last_why));
    assert_string_equal(value.string, " a");
    free((void *)value.string);
}

static void asking_whether_it_is_set_is_no_first_read(void **state)
{
    (void)state;
    assert_false(plugreg_param_is_set(&t_key_param));
    assert_ok(plugreg_param_set_default(&t_key_param, "8", &last_why));
    assert_false(plugreg_param_is_set(&t_key_param));
    put("T_KEY_SIZE", "4");
    assert_true(plugreg_param_is_set(&t_key_param));
    unsetenv("T_KEY_SIZE");
    assert_int_equal(t_key(), 8);
    put("T_KEY_SIZE", "4");
    assert_false(plugreg_param_is_set(&t_key_param));
}

/* Seeded. Any mix of overrides, through the scope and its view, before and after an update. */
static void scopes_of_any_size_read_rightly(void **state)
{
    (void)state;
    enum {
        SIZE = 700
    };
    static const struct plugreg_param_option live[] = PLUGREG_OPTIONS(PLUGREG_LIVE);
    static struct plugreg_param_spec specs[SIZE];
    static struct plugreg_param *params[SIZE];
    static struct plugreg_assignment overrides[2 * SIZE];
    int64_t own[SIZE];
    for (size_t i = 0; i < SIZE; i++) {
        specs[i] = (struct plugreg_param_spec){format_text("P%zu", i), PLUGREG_TYPE_INT,
                                               format_text("%zu", i), "", i % 2 ? live : NULL};
        own[i] = (int64_t)i;
    }
    assert_ok(plugreg_params_create("r", "T_R_", NULL, specs, SIZE, &set, params, &last_why));
    assert_ok(plugreg_params_attach(registry, set, &last_why));
    unsigned seed = 13;
    for (size_t count = 0; count < COUNT(overrides); count += 1 + count / 2) {
        int64_t given[SIZE] = {0};
        for (size_t i = 0; i < count; i++) {
            size_t index = (size_t)rand_r(&seed) % SIZE;
            given[index] = -1 - (int64_t)i;
            overrides[i] = (struct plugreg_assignment){format_text("T_R_P%zu", index),
                                                       format_text("-%zu", i + 1)};
        }
        struct plugreg_scope *scope;
        assert_ok(plugreg_scope_create(set, overrides, count, &scope, &last_why));
        size_t changed = (size_t)rand_r(&seed) % SIZE | 1;
        struct plugreg_guard guard = plugreg_read_begin();
        const struct plugreg_scope *old = plugreg_scope_view(scope, guard);
        int64_t before = own[changed];
        own[changed] += SIZE;
        assert_ok(plugreg_param_update(registry, format_text("T_R_P%zu", changed),
                                       format_text("%d", (int)own[changed]), &last_why));
        const struct plugreg_scope *new = plugreg_scope_view(scope, guard);
        for (size_t i = 0; i < SIZE; i++) {
            int64_t expected = given[i] ? given[i] : own[i];
            assert_int_equal(plugreg_param_scoped_value(params[i], scope).integer, expected);
            assert_int_equal(plugreg_param_scoped_value(params[i], new).integer, expected);
            assert_int_equal(plugreg_param_scoped_value(params[i], old).integer,
                             i == changed && !given[i] ? before : expected);
        }
        assert_int_equal(t_count_in(scope), 4);
        assert_int_equal(t_count_in(old), 4);
        plugreg_read_end(guard);
        plugreg_scope_destroy(scope);
    }

    static struct plugreg_scope *many[1000];
    assert_ok(plugreg_drain(registry, 30000, &last_why));
    size_t memory = count_heap_bytes();
    for (size_t i = 0; i < COUNT(many); i++)
        assert_ok(plugreg_scope_create(set, &overrides[i % 500], 2, &many[i], &last_why));
    assert_in_range(count_heap_bytes(), 0, memory + COUNT(many) * 4096);
    for (size_t i = 0; i < COUNT(many); i++)
        plugreg_scope_destroy(many[i]);
    assert_int_equal(plugreg_params_destroy(set), PLUGREG_OK);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SAMPLE_TEST(a_set_has_its_defaults_layers_and_aliases),
        SAMPLE_TEST(a_set_takes_updates_checks_and_scopes),
        SAMPLE_TEST(numbers_take_their_names_and_sentinels),
        SAMPLE_TEST(a_wrong_declaration_makes_no_set),
        SAMPLE_TEST(sets_that_come_and_go_leave_no_memory),
        SAMPLE_TEST(a_set_past_the_limit_is_refused_and_the_others_stay),
        SAMPLE_TEST(a_text_parses_by_itself),
        SAMPLE_TEST(asking_whether_it_is_set_is_no_first_read),
        SAMPLE_TEST(scopes_of_any_size_read_rightly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Mistakes in declarations, and bounds that lie beyond their type. */
#include "tests/params/sample.h"

#include <math.h>

#define WRONG(set, type, ...)      \
    PLUGREG_PARAMS(set, "WRONG_"); \
    PLUGREG_PARAM_##type(set, it, __VA_ARGS__)

WRONG(no_name, INT, NULL, 0, "");
WRONG(empty_name, INT, "", 0, "");
WRONG(odd_name, INT, "A-B", 0, "", PLUGREG_ALIAS("C D"));
WRONG(backwards, INT, "A", 0, "", PLUGREG_RANGE(2, 1));
WRONG(ranged_switch, BOOL, "A", 0, "", PLUGREG_RANGE(0, 1));
WRONG(ranged_text, STRING, "A", "", "", PLUGREG_RANGE(0, 1));
WRONG(chosen_text, STRING, "A", "", "", PLUGREG_CHOICE("ONE", 1));
WRONG(no_choice, ENUM, "A", 0, "");
WRONG(bad_list, LIST, "A", "a,^b", "");
WRONG(set_option, INT, "A", 0, "", PLUGREG_NCCL_ORDER);
WRONG(newer, INT, "A", 0, "");
WRONG(long_name, INT, "A", 0, "");
PLUGREG_PARAMS(param_option, "WRONG_", PLUGREG_LIVE);

static void each_mistake_is_named(void **state)
{
    (void)state;
    newer_it_param.type_ = (enum plugreg_param_type)1000;
    long_name_it_param.name_ = format_text("%0*d", PLUGREG_NAME_MAX, 0);
    const struct {
        struct plugreg_params *set;
        const char *message;
    } cases[] = {
        {&no_name_params, "of WRONG_ is wrong: a name has 1 to 4096 letters"},
        {&empty_name_params, "of WRONG_ is wrong: a name has 1 to 4096 letters"},
        {&odd_name_params, "of WRONG_A-B is wrong: a name has"},
        {&long_name_params, "000 is wrong: a name has"},
        {&backwards_params, "takes the lower bound first"},
        {&ranged_switch_params, "PLUGREG_RANGE is for numbers"},
        {&ranged_text_params, "PLUGREG_RANGE is for numbers"},
        {&chosen_text_params, "PLUGREG_CHOICE is for enums"},
        {&no_choice_params, "an enum needs a PLUGREG_CHOICE"},
        {&bad_list_params, "its default has a misplaced ^"},
        {&set_option_params, "an option that is for sets"},
        {&param_option_params, "an option that is for parameters"},
        {&newer_params, "its type needs a newer libplugreg"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_fails(plugreg_params_attach(registry, cases[i].set, &last_why), PLUGREG_INVALID,
                     cases[i].message);
        assert_contains(log_take(), cases[i].message);
        plugreg_params_detach(registry, cases[i].set);
    }
    assert_int_equal(bad_list_it()->count, 0);
}

PLUGREG_PARAMS(wide, "T_");
PLUGREG_PARAM_INT(wide, integer, "INTEGER", 0, "", PLUGREG_RANGE(-INFINITY, INFINITY));
PLUGREG_PARAM_UINT(wide, natural, "NATURAL", 0, "", PLUGREG_RANGE(-1, INFINITY));
PLUGREG_PARAM_LIVE_STRING(wide, text, "TEXT", "", "", PLUGREG_LIVE, PLUGREG_ALIAS("TEXT"));

static void bounds_beyond_the_type_become_its_ends(void **state)
{
    (void)state;
    struct plugreg_guard guard = plugreg_read_begin();
    assert_string_equal(plugreg_param_describe(&wide_integer_param, NULL, guard)->allowed,
                        "-9223372036854775808..9223372036854775807");
    assert_string_equal(plugreg_param_describe(&wide_natural_param, NULL, guard)->allowed,
                        "0..18446744073709551615");
    plugreg_read_end(guard);
}

static void saying_a_thing_twice_is_no_mistake(void **state)
{
    (void)state;
    assert_ok(plugreg_params_attach(registry, &wide_params, &last_why));
    assert_ok(plugreg_param_update(registry, "T_TEXT", "new", &last_why));
    assert_string_equal(text_of("T_TEXT"), "new");
    plugreg_params_detach(registry, &wide_params);
    assert_string_equal(text_of("T_TEXT"), "(absent)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SAMPLE_TEST(each_mistake_is_named),
        SAMPLE_TEST(bounds_beyond_the_type_become_its_ends),
        SAMPLE_TEST(saying_a_thing_twice_is_no_mistake),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

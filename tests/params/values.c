/* What each type takes and refuses, and that what it prints reads back the same. */
#include "registry/params/values.h"
#include "tests/support/support.h"

#include <errno.h>
#include <locale.h>
#include <math.h>

static struct choice protocols[] = {{"SENDRECV", {0}}, {"Rdma", {1}}};

static struct domain domain_of(enum plugreg_param_type type)
{
    return (struct domain){.type = type,
                           .choices = protocols,
                           .choice_count = type == PLUGREG_TYPE_ENUM ? COUNT(protocols) : 0};
}

/* The canonical text, or "! " and the refusal. */
static const char *outcome_in(const struct domain *domain, const char *text)
{
    struct pool *pool = pool_create();
    union plugreg_value value;
    errno = ERANGE;
    const char *refusal = value_parse(pool, domain, text, &value);
    const char *result = refusal ? format_text("! %s", refusal)
                                 : format_text("%s", value_print(pool, domain, value));
    pool_free(pool);
    return result;
}

struct example {
    const char *text, *outcome; /* after "! ", a part of the refusal */
};

static void check(enum plugreg_param_type type, const struct example *examples, size_t count)
{
    struct domain domain = domain_of(type);
    for (const struct example *example = examples; example < examples + count; example++) {
        const char *got = outcome_in(&domain, example->text);
        if (*example->outcome == '!' ? *got != '!' || !strstr(got, example->outcome + 2)
                                     : strcmp(got, example->outcome) != 0)
            fail_msg("'%s' gave '%s', not '%s'", example->text, got, example->outcome);
    }
}

#define CHECK(type, ...)                                        \
    do {                                                        \
        static const struct example examples[] = {__VA_ARGS__}; \
        check(PLUGREG_TYPE_##type, examples, COUNT(examples));  \
    } while (0)

static void integers_parse_whole_and_exactly(void **state)
{
    (void)state;
    CHECK(INT, {"8388608", "8388608"}, {" 12\t", "12"}, {"+7", "7"}, {"-0x10", "-16"},
          {"0XfF", "255"}, {"0", "0"}, {"4\r", "4"}, {"9223372036854775807", "9223372036854775807"},
          {"-9223372036854775808", "-9223372036854775808"},
          {"9223372036854775808", "! does not fit"}, {"-9223372036854775809", "! does not fit"},
          {"010", "! leading zero"}, {"-08", "! leading zero"}, {"2M", "! without a unit"},
          {"4x", "! whole number"}, {"1.5", "! whole number"}, {"0.0", "! whole number"},
          {"1,5", "! comma"}, {"1 2", "! whole number"}, {"0x", "! whole number"},
          {"- 1", "! whole number"}, {"+-1", "! whole number"}, {"abc", "! whole number"},
          {"1e3", "! whole number"});
    CHECK(UINT, {"4294967296", "4294967296"}, {"18446744073709551615", "18446744073709551615"},
          {"18446744073709551616", "! does not fit"}, {"0x10000000000000000", "! does not fit"},
          {"-1", "! negative"});
}

static void sizes_take_binary_units(void **state)
{
    (void)state;
    CHECK(SIZE, {"2097152", "2M"}, {"2m", "2M"}, {"4 KiB", "4K"}, {"1gb", "1G"}, {"3T", "3T"},
          {"1.5M", "1536K"}, {".5k", "512"}, {"0.1K", "102"}, {"17 b", "17"}, {"0x10K", "16K"},
          {"0x1B", "27"}, {"0K", "0"}, {"9223372036854775808", "8388608T"},
          {"16777215.99999999999999999999T", "18446744073709551615"},
          {"16777216T", "! does not fit"}, {"99999999999T", "! does not fit"}, {"-5", "! negative"},
          {"1.5", "! not a size"}, {"4mbxyz", "! not a size"}, {"K", "! not a size"},
          {"1,5M", "! comma"}, {"010K", "! leading zero"});
}

static void durations_need_a_unit(void **state)
{
    (void)state;
    CHECK(DURATION, {"1.5s", "1500ms"}, {"20 US", "20us"}, {"5\xc2\xb5s", "5us"}, {"120m", "2h"},
          {"90s", "90s"}, {"7ns", "7ns"}, {"0", "0"}, {"30", "! units"}, {"-1s", "! negative"},
          {"9999999h", "! does not fit"});
}

static void switches_and_enums_ignore_case(void **state)
{
    (void)state;
    CHECK(BOOL, {"0", "false"}, {"2", "true"}, {"TRUE", "true"}, {"No", "false"}, {"y", "true"},
          {"N", "false"}, {" oFF ", "false"}, {"On", "true"}, {"yes", "true"}, {"-1", "! one of"},
          {"auto", "! one of"}, {"maybe", "! one of"}, {"010", "! one of"});
    CHECK(BOOL_OR_AUTO, {"Auto", "auto"}, {"-1", "auto"}, {"1", "true"}, {"-2", "! one of auto"});
    CHECK(ENUM, {"rdMA", "Rdma"}, {" sendrecv ", "SENDRECV"}, {"1", "Rdma"},
          {"2", "! one of SENDRECV, Rdma"});
}

static void doubles_are_finite(void **state)
{
    (void)state;
    CHECK(DOUBLE, {"0.1", "0.1"}, {"+1e-3", "0.001"}, {"-.5", "-0.5"}, {"0x10", "16"},
          {"0,5", "! comma"}, {"nan", "! not a number"}, {"-inf", "! not a number"},
          {"1e999", "! does not fit"}, {"1e-999", "! does not fit"}, {"010", "! leading zero"},
          {".", "! not a number"}, {"1.5x", "! not a number"});
}

static void lists_take_their_signs_once(void **state)
{
    (void)state;
    CHECK(LIST, {"beth0, beth1,", "beth0,beth1"}, {" ^ = a:1 ,b", "^=a:1,b"}, {"", ""},
          {"^=mlx5_8,^=mlx5_14", "! as in ^=a,b"}, {"=^a", "! as in ^=a,b"}, {"^", "! no name"},
          {":1", "! no name"}, {"a:99999999999", "! too large"}, {"a\nb", "! line break"});
    CHECK(STRING, {" a b ", " a b "}, {"", ""});
}

static void ranges_include_both_bounds(void **state)
{
    (void)state;
    struct domain domain = domain_of(PLUGREG_TYPE_INT);
    assert_true(domain_set_range(&domain, -1, 31));
    assert_string_equal(outcome_in(&domain, "-1"), "-1");
    assert_string_equal(outcome_in(&domain, "31"), "31");
    assert_string_equal(outcome_in(&domain, "32"), "! is outside -1..31");
    assert_string_equal(outcome_in(&domain, "-2"), "! is outside -1..31");
    domain = domain_of(PLUGREG_TYPE_SIZE);
    assert_true(domain_set_range(&domain, 1024, UINT64_MAX));
    assert_string_equal(outcome_in(&domain, "1023"), "! is outside 1K..18446744073709551615");
    assert_false(domain_set_range(&domain, 2, 1));
}

static void the_locale_does_not_matter(void **state)
{
    use_turkish_locale();
    assert_string_equal(localeconv()->decimal_point, ",");
    doubles_are_finite(state);
    CHECK(SIZE, {"1.5MIB", "1536K"});
    setlocale(LC_ALL, "C");
}

static void printed_numbers_read_back_the_same(void **state)
{
    (void)state;
    static const enum plugreg_param_type types[] = {PLUGREG_TYPE_INT, PLUGREG_TYPE_UINT,
                                                    PLUGREG_TYPE_SIZE, PLUGREG_TYPE_DURATION,
                                                    PLUGREG_TYPE_DOUBLE};
    unsigned short seed[3] = {1, 2, 3};
    for (size_t i = 0; i < 50000; i++) {
        struct domain domain = domain_of(types[i % COUNT(types)]);
        union plugreg_value value = {.natural =
                                         (uint64_t)jrand48(seed) << 32 ^ (uint32_t)jrand48(seed)};
        value.natural = value.natural >> nrand48(seed) % 64 << nrand48(seed) % 64;
        if (domain.type == PLUGREG_TYPE_DURATION && i % 2)
            value.natural *= 1000000;
        if (domain.type == PLUGREG_TYPE_DOUBLE && !isfinite(value.real))
            continue;
        struct pool *pool = pool_create();
        union plugreg_value again;
        assert_null(value_parse(pool, &domain, value_print(pool, &domain, value), &again));
        assert_int_equal(again.natural, value.natural);
        pool_free(pool);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_parse_whole_and_exactly),
        cmocka_unit_test(sizes_take_binary_units),
        cmocka_unit_test(durations_need_a_unit),
        cmocka_unit_test(switches_and_enums_ignore_case),
        cmocka_unit_test(doubles_are_finite),
        cmocka_unit_test(lists_take_their_signs_once),
        cmocka_unit_test(ranges_include_both_bounds),
        cmocka_unit_test(the_locale_does_not_matter),
        cmocka_unit_test(printed_numbers_read_back_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

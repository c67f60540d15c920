/* Parses and prints integers, sizes, durations and doubles. */
#include "registry/params/numbers.h"

#include "registry/base/clock.h"

#include <plugreg/adapter.h>

#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TOO_LARGE "does not fit in 64 bits"
#define NEGATIVE "is negative, but must be 0 or more"
#define LEADING_ZERO "has a leading zero, which is octal to some programs only; drop it"
#define COMMA "has a comma; write a fraction with a point, and do not group digits"

struct unit {
    uint64_t factor;
    const char *names[4]; /* the first is printed */
};

struct quantity {
    const char *expected;
    struct unit units[7]; /* largest first; ends with factor 1 */
};

static const struct quantity integers = {"is not a whole number such as 12 or 0x0c, without a unit",
                                         {{1, {""}}}};

static const struct quantity sizes = {"is not a size such as 4096, 128K, 1.5M or 2GiB",
                                      {{UINT64_C(1) << 40, {"T", "TB", "TiB", "Ti"}},
                                       {1 << 30, {"G", "GB", "GiB", "Gi"}},
                                       {1 << 20, {"M", "MB", "MiB", "Mi"}},
                                       {1 << 10, {"K", "KB", "KiB", "Ki"}},
                                       {1, {"", "B"}}}};

static const struct quantity durations = {
    "is not a number with one of the units ns, us, ms, s, min or h",
    {{3600 * NS_PER_SECOND, {"h"}},
     {60 * NS_PER_SECOND, {"min", "m"}},
     {NS_PER_SECOND, {"s", "sec"}},
     {NS_PER_MS, {"ms", "msec"}},
     {1000, {"us", "usec", "\xc2\xb5s", "\xce\xbcs"}},
     {1, {"ns", "nsec"}}}};

static int digit_value(char digit)
{
    int letter = ascii_lower(digit);
    if (letter >= '0' && letter <= '9')
        return letter - '0';
    return letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : -1;
}

static bool is_digit(char digit)
{
    return digit >= '0' && digit <= '9';
}

static const char *skip_sign(const char *text)
{
    return text + (*text == '+' || *text == '-');
}

static bool has_leading_zero(const char *digits)
{
    return digits[0] == '0' && is_digit(digits[1]);
}

static bool is_comma_in_number(const char *rest)
{
    return rest[0] == ',' && is_digit(rest[1]);
}

/* 0 if there is no such unit. */
static uint64_t find_unit(const struct quantity *quantity, const char *name)
{
    for (const struct unit *unit = quantity->units; unit->factor; unit++)
        for (size_t i = 0; i < sizeof unit->names / sizeof *unit->names && unit->names[i]; i++)
            if (plugreg_text_alike(name, unit->names[i]))
                return unit->factor;
    return 0;
}

/* Rounded down, and exact however many digits there are. */
static uint64_t scale_fraction(const char *digits, size_t count, uint64_t factor)
{
    uint64_t scaled = 0;
    while (count--)
        scaled = ((uint64_t)digit_value(digits[count]) * factor + scaled) / 10;
    return scaled;
}

/* The text has no sign. */
static const char *parse_magnitude(const struct quantity *quantity, const char *text,
                                   uint64_t *value)
{
    if (has_leading_zero(text))
        return LEADING_ZERO;
    const char *hex = ascii_skip(text, "0x"), *digits = hex ? hex : text, *end = digits;
    int base = hex ? 16 : 10;
    uint64_t whole = 0;
    bool overflow = false;
    for (int digit; (digit = digit_value(*end)) >= 0 && digit < base; end++) {
        overflow |= __builtin_mul_overflow(whole, base, &whole);
        overflow |= __builtin_add_overflow(whole, digit, &whole);
    }
    size_t places = *end == '.' && !hex ? strspn(end + 1, DIGITS) : 0;
    const char *rest = places ? end + 1 + places : end;
    if (rest == digits)
        return quantity->expected;
    if (is_comma_in_number(rest))
        return COMMA;

    bool bare_zero = !whole && !overflow && !*rest;
    uint64_t factor = bare_zero ? 1 : find_unit(quantity, rest + strspn(rest, BLANKS));
    if (!factor || (places && factor == 1))
        return quantity->expected;
    overflow |= __builtin_mul_overflow(whole, factor, &whole);
    overflow |= __builtin_add_overflow(whole, scale_fraction(end + 1, places, factor), value);
    return overflow ? TOO_LARGE : NULL;
}

static const char *parse_unsigned(const struct quantity *quantity, const char *text,
                                  uint64_t *value)
{
    const char *refusal = parse_magnitude(quantity, skip_sign(text), value);
    return !refusal && *text == '-' ? NEGATIVE : refusal;
}

const char *number_parse_int(const char *text, int64_t *value)
{
    uint64_t magnitude = 0;
    const char *refusal = parse_magnitude(&integers, skip_sign(text), &magnitude);
    if (refusal)
        return refusal;
    bool overflow = *text == '-' ? __builtin_sub_overflow(0, magnitude, value)
                                 : __builtin_add_overflow(0, magnitude, value);
    return overflow ? "does not fit in a signed integer of 64 bits" : NULL;
}

const char *number_parse_uint(const char *text, uint64_t *value)
{
    return parse_unsigned(&integers, text, value);
}

const char *number_parse_size(const char *text, uint64_t *bytes)
{
    return parse_unsigned(&sizes, text, bytes);
}

const char *number_parse_duration(const char *text, uint64_t *nanoseconds)
{
    return parse_unsigned(&durations, text, nanoseconds);
}

static const char *print_quantity(struct pool *pool, const struct quantity *quantity,
                                  uint64_t value)
{
    if (!value)
        return "0";
    const struct unit *unit = quantity->units;
    while (value % unit->factor)
        unit++;
    return pool_format(pool, "%" PRIu64 "%s", value / unit->factor, unit->names[0]);
}

const char *number_print_size(struct pool *pool, uint64_t bytes)
{
    return print_quantity(pool, &sizes, bytes);
}

const char *number_print_duration(struct pool *pool, uint64_t nanoseconds)
{
    return print_quantity(pool, &durations, nanoseconds);
}

const char *number_parse_double(const char *text, double *value)
{
    static const char expected[] = "is not a number such as 2, 0.5 or 1e-3";
    const char *digits = skip_sign(text);
    if (has_leading_zero(digits))
        return LEADING_ZERO;
    if (!is_digit(*digits) && *digits != '.')
        return expected;
    char *rest;
    errno = 0;
    *value = strtod_l(text, &rest, c_locale());
    if (*rest)
        return is_comma_in_number(rest) ? COMMA : expected;
    return errno == ERANGE && (isinf(*value) || *value == 0) ? "does not fit in a double" : NULL;
}

const char *number_print_double(struct pool *pool, double value)
{
    char text[32];
    locale_t previous = uselocale(c_locale());
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtod(text, NULL) == value)
            break;
    }
    uselocale(previous);
    return pool_copy(pool, text);
}

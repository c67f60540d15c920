/* The table of types, and each type's way to parse, print and compare its values. */
#include "registry/params/values.h"

#include "registry/params/numbers.h"

#include <plugreg/adapter.h>

#include <inttypes.h>

/* Which member of union plugreg_value a type uses. */
enum form {
    FORM_NAMED, /* an integer that has no order */
    FORM_INTEGER,
    FORM_NATURAL,
    FORM_REAL,
    FORM_TEXT,
};

static const struct {
    const char *name;
    enum form form;
} types[] = {
    [PLUGREG_TYPE_CHECK_] = {"check", FORM_NAMED},
    [PLUGREG_TYPE_REMOVED] = {"removed", FORM_NAMED},
    [PLUGREG_TYPE_INT] = {"int", FORM_INTEGER},
    [PLUGREG_TYPE_UINT] = {"uint", FORM_NATURAL},
    [PLUGREG_TYPE_SIZE] = {"size", FORM_NATURAL},
    [PLUGREG_TYPE_DURATION] = {"duration", FORM_NATURAL},
    [PLUGREG_TYPE_BOOL] = {"bool", FORM_NAMED},
    [PLUGREG_TYPE_BOOL_OR_AUTO] = {"bool-or-auto", FORM_NAMED},
    [PLUGREG_TYPE_ENUM] = {"enum", FORM_NAMED},
    [PLUGREG_TYPE_DOUBLE] = {"double", FORM_REAL},
    [PLUGREG_TYPE_STRING] = {"string", FORM_TEXT},
    [PLUGREG_TYPE_LIST] = {"list", FORM_TEXT},
};

static const struct choice switches[] = {
    {"auto", {PLUGREG_AUTO}}, {"-1", {PLUGREG_AUTO}}, {"true", {PLUGREG_ON}},
    {"false", {PLUGREG_OFF}}, {"yes", {PLUGREG_ON}},  {"no", {PLUGREG_OFF}},
    {"y", {PLUGREG_ON}},      {"n", {PLUGREG_OFF}},   {"on", {PLUGREG_ON}},
    {"off", {PLUGREG_OFF}},
};
#define SWITCH_COUNT (sizeof switches / sizeof *switches)

/*
 * A sentinel is a default or a named choice, and is taken even outside the range. An unsigned type
 * holds a negative one, such as -2, as its two's complement, and prints it as it was written.
 */
#define SENTINEL_MIN (-65536)

const char *type_name(enum plugreg_param_type type)
{
    return (size_t)type < sizeof types / sizeof *types ? types[type].name : NULL;
}

bool type_is_text(enum plugreg_param_type type)
{
    return types[type].form == FORM_TEXT;
}

bool value_is_absent(const struct domain *domain, const char *text)
{
    return !text || (!type_is_text(domain->type) && !text[strspn(text, BLANKS)]);
}

static bool parse_choice(const struct choice *choices, size_t count, const char *text,
                         union plugreg_value *value)
{
    for (size_t i = 0; i < count; i++) {
        if (plugreg_text_alike(text, choices[i].name)) {
            *value = choices[i].value;
            return true;
        }
    }
    return false;
}

static const char *print_choice(const struct choice *choices, size_t count,
                                union plugreg_value value)
{
    for (size_t i = 0; i < count; i++)
        if (choices[i].value.natural == value.natural)
            return choices[i].name;
    return NULL;
}

static bool is_sentinel(const struct domain *domain, union plugreg_value value)
{
    return (domain->has_default && value.natural == domain->fallback.natural) ||
           print_choice(domain->choices, domain->choice_count, value);
}

static bool is_negative_sentinel(const struct domain *domain, union plugreg_value value)
{
    return types[domain->type].form == FORM_NATURAL && value.integer < 0 &&
           value.integer >= SENTINEL_MIN && is_sentinel(domain, value);
}

static const char *parse_switch(const struct domain *domain, const char *text,
                                union plugreg_value *value)
{
    bool has_auto = domain->type == PLUGREG_TYPE_BOOL_OR_AUTO;
    uint64_t number;
    if (!number_parse_uint(text, &number)) {
        value->integer = number != 0;
        return has_auto && number > 1
                   ? "is on to some programs and auto to others; write auto, 0 or 1"
                   : NULL;
    }
    if (parse_choice(switches, SWITCH_COUNT, text, value) &&
        (has_auto || value->integer != PLUGREG_AUTO))
        return NULL;
    return has_auto ? "is not one of auto, 0, 1, false, true, no, yes, off, on"
                    : "is not one of 0, 1, false, true, no, yes, off, on";
}

/* Joins the choices' names to a range, which may be NULL. */
static const char *print_names(struct pool *pool, const struct domain *domain, const char *range)
{
    size_t size = range ? strlen(range) + 1 : 0;
    for (size_t i = 0; i < domain->choice_count; i++)
        size += strlen(domain->choices[i].name) + sizeof ", ";
    char *text = size ? pool_alloc(pool, size) : NULL;
    char *end = text && range ? stpcpy(text, range) : text;
    for (size_t i = 0; text && i < domain->choice_count; i++)
        end = stpcpy(stpcpy(end, end != text ? ", " : ""), domain->choices[i].name);
    return text;
}

static const char *parse_trimmed(struct pool *pool, const struct domain *domain, char *text,
                                 union plugreg_value *value)
{
    switch (domain->type) {
    case PLUGREG_TYPE_INT:
        return number_parse_int(text, &value->integer);
    case PLUGREG_TYPE_UINT:
        return number_parse_uint(text, &value->natural);
    case PLUGREG_TYPE_SIZE:
        return number_parse_size(text, &value->natural);
    case PLUGREG_TYPE_DURATION:
        return number_parse_duration(text, &value->natural);
    case PLUGREG_TYPE_DOUBLE:
        return number_parse_double(text, &value->real);
    case PLUGREG_TYPE_BOOL:
    case PLUGREG_TYPE_BOOL_OR_AUTO:
        return parse_switch(domain, text, value);
    case PLUGREG_TYPE_ENUM:
        if (!number_parse_int(text, &value->integer) && is_sentinel(domain, *value))
            return NULL;
        return pool_format(pool, "is not one of %s", domain_print(pool, domain));
    case PLUGREG_TYPE_LIST:
        return list_parse(pool, text, &value->list);
    default:
        return pool_format(pool, "sets a parameter that was removed: %s", domain->advice);
    }
}

static bool is_less(const struct domain *domain, union plugreg_value a, union plugreg_value b)
{
    enum form form = types[domain->type].form;
    if (form == FORM_REAL)
        return a.real < b.real;
    return form == FORM_NATURAL ? a.natural < b.natural : a.integer < b.integer;
}

const char *value_parse(struct pool *pool, const struct domain *domain, const char *text,
                        union plugreg_value *value)
{
    *value = (union plugreg_value){0};
    if (domain->type == PLUGREG_TYPE_STRING) {
        value->string = pool_copy(pool, text);
        return NULL;
    }
    char *copy = pool_copy(pool, text);
    if (!copy)
        return NULL;
    char *trimmed = text_trim(copy);
    if (parse_choice(domain->choices, domain->choice_count, trimmed, value) ||
        (*trimmed == '-' && !number_parse_int(trimmed, &value->integer) &&
         is_negative_sentinel(domain, *value)))
        return NULL;
    const char *refusal = parse_trimmed(pool, domain, trimmed, value);
    if (!refusal && domain->has_range && !is_sentinel(domain, *value) &&
        (is_less(domain, *value, domain->low) || is_less(domain, domain->high, *value)))
        return pool_format(pool, "is outside %s", domain_print(pool, domain));
    if (refusal && domain->choice_count && domain->type != PLUGREG_TYPE_ENUM)
        return pool_format(pool, "%s; it also takes %s", refusal, print_names(pool, domain, NULL));
    return refusal;
}

const char *default_parse(struct pool *pool, const struct domain *domain, const char *text,
                          union plugreg_value *value)
{
    struct domain open = *domain;
    open.has_range = false;
    open.has_default = !number_parse_int(text, &open.fallback.integer);
    return value_parse(pool, &open, text, value);
}

static const char *print_plain(struct pool *pool, const struct domain *domain,
                               union plugreg_value value)
{
    switch (domain->type) {
    case PLUGREG_TYPE_INT:
        return pool_format(pool, "%" PRId64, value.integer);
    case PLUGREG_TYPE_UINT:
        return pool_format(pool, "%" PRIu64, value.natural);
    case PLUGREG_TYPE_SIZE:
        return number_print_size(pool, value.natural);
    case PLUGREG_TYPE_DURATION:
        return number_print_duration(pool, value.natural);
    case PLUGREG_TYPE_DOUBLE:
        return number_print_double(pool, value.real);
    case PLUGREG_TYPE_BOOL:
    case PLUGREG_TYPE_BOOL_OR_AUTO:
        return print_choice(switches, SWITCH_COUNT, value);
    case PLUGREG_TYPE_STRING:
        return value.string;
    case PLUGREG_TYPE_LIST:
        return list_print(pool, value.list);
    default:
        return NULL;
    }
}

static bool is_switch(const struct domain *domain)
{
    return domain->type == PLUGREG_TYPE_BOOL || domain->type == PLUGREG_TYPE_BOOL_OR_AUTO;
}

const char *value_print(struct pool *pool, const struct domain *domain, union plugreg_value value)
{
    const char *name = print_choice(domain->choices, domain->choice_count, value);
    if (name && !is_switch(domain))
        return name;
    return is_negative_sentinel(domain, value) ? pool_format(pool, "%" PRId64, value.integer)
                                               : print_plain(pool, domain, value);
}

const char *domain_print(struct pool *pool, const struct domain *domain)
{
    if (!domain->has_range) {
        bool takes_more = domain->choice_count && domain->type != PLUGREG_TYPE_ENUM;
        return print_names(
            pool, domain, takes_more ? pool_format(pool, "any %s", type_name(domain->type)) : NULL);
    }
    const char *low = print_plain(pool, domain, domain->low);
    const char *high = print_plain(pool, domain, domain->high);
    return low && high ? print_names(pool, domain, pool_format(pool, "%s..%s", low, high)) : NULL;
}

static union plugreg_value nearest(enum form form, long double bound)
{
    union plugreg_value value;
    if (form == FORM_REAL)
        value.real = (double)bound;
    else if (form == FORM_NATURAL)
        value.natural = bound <= 0 ? 0 : bound >= 0x1p64L ? UINT64_MAX : (uint64_t)bound;
    else
        value.integer = bound <= -0x1p63L  ? INT64_MIN
                        : bound >= 0x1p63L ? INT64_MAX
                                           : (int64_t)bound;
    return value;
}

bool domain_set_range(struct domain *domain, long double low, long double high)
{
    enum form form = types[domain->type].form;
    if (form == FORM_NAMED || form == FORM_TEXT || !(low <= high))
        return false;
    domain->has_range = true;
    domain->low = nearest(form, low);
    domain->high = nearest(form, high);
    return true;
}

bool domain_add_choice(struct domain *domain, const char *name, long double value)
{
    enum form form = types[domain->type].form;
    long double least = domain->type == PLUGREG_TYPE_BOOL ? PLUGREG_OFF : PLUGREG_AUTO;
    if (form == FORM_TEXT || domain->type == PLUGREG_TYPE_REMOVED ||
        (is_switch(domain) && (value < least || value > PLUGREG_ON)) ||
        (form == FORM_NATURAL && value < SENTINEL_MIN))
        return false;
    bool is_signed = form == FORM_NAMED || (form == FORM_NATURAL && value < 0);
    domain->choices[domain->choice_count++] =
        (struct choice){name, nearest(is_signed ? FORM_INTEGER : form, value)};
    return true;
}

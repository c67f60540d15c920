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
    [PLUGREG_TYPE_REMOVED_] = {"removed", FORM_NAMED},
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
    {"auto", PLUGREG_AUTO}, {"-1", PLUGREG_AUTO}, {"true", PLUGREG_ON}, {"false", PLUGREG_OFF},
    {"yes", PLUGREG_ON},    {"no", PLUGREG_OFF},  {"y", PLUGREG_ON},    {"n", PLUGREG_OFF},
    {"on", PLUGREG_ON},     {"off", PLUGREG_OFF},
};
#define SWITCH_COUNT (sizeof switches / sizeof *switches)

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
                         int64_t *value)
{
    for (size_t i = 0; i < count; i++) {
        if (plugreg_text_alike(text, choices[i].name)) {
            *value = choices[i].value;
            return true;
        }
    }
    return false;
}

static const char *print_choice(const struct choice *choices, size_t count, int64_t value)
{
    for (size_t i = 0; i < count; i++)
        if (choices[i].value == value)
            return choices[i].name;
    return NULL;
}

static bool parse_switch(const char *text, int64_t *value)
{
    uint64_t number;
    if (number_parse_uint(text, &number))
        return parse_choice(switches, SWITCH_COUNT, text, value);
    *value = number != 0;
    return true;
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
        return parse_switch(text, &value->integer) && value->integer != PLUGREG_AUTO
                   ? NULL
                   : "is not one of 0, 1, false, true, no, yes, off, on";
    case PLUGREG_TYPE_BOOL_OR_AUTO:
        return parse_switch(text, &value->integer)
                   ? NULL
                   : "is not one of auto, 0, 1, false, true, no, yes, off, on";
    case PLUGREG_TYPE_ENUM:
        if (parse_choice(domain->choices, domain->choice_count, text, &value->integer))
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
    char *trimmed = pool_copy(pool, text + strspn(text, BLANKS));
    if (!trimmed)
        return NULL;
    for (size_t length = strlen(trimmed); length && strchr(BLANKS, trimmed[length - 1]);)
        trimmed[--length] = '\0';
    const char *refusal = parse_trimmed(pool, domain, trimmed, value);
    if (!refusal && domain->has_range &&
        (is_less(domain, *value, domain->low) || is_less(domain, domain->high, *value)))
        return pool_format(pool, "is outside %s", domain_print(pool, domain));
    return refusal;
}

const char *value_print(struct pool *pool, const struct domain *domain, union plugreg_value value)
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
        return print_choice(switches, SWITCH_COUNT, value.integer);
    case PLUGREG_TYPE_ENUM:
        return print_choice(domain->choices, domain->choice_count, value.integer);
    case PLUGREG_TYPE_STRING:
        return value.string;
    case PLUGREG_TYPE_LIST:
        return list_print(pool, value.list);
    default:
        return NULL;
    }
}

const char *domain_print(struct pool *pool, const struct domain *domain)
{
    if (domain->has_range) {
        const char *low = value_print(pool, domain, domain->low);
        const char *high = value_print(pool, domain, domain->high);
        return low && high ? pool_format(pool, "%s..%s", low, high) : NULL;
    }
    size_t size = 0;
    for (size_t i = 0; i < domain->choice_count; i++)
        size += strlen(domain->choices[i].name) + sizeof ", ";
    char *text = size ? pool_alloc(pool, size) : NULL, *end = text;
    for (size_t i = 0; text && i < domain->choice_count; i++)
        end = stpcpy(stpcpy(end, i ? ", " : ""), domain->choices[i].name);
    return text;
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

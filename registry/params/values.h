/* The types of parameters: from a user's text to a value, and back to one canonical text. */
#ifndef REGISTRY_PARAMS_VALUES_H
#define REGISTRY_PARAMS_VALUES_H

#include "registry/base/pool.h"

#include <plugreg/params.h>

struct choice {
    const char *name;
    union plugreg_value value;
};

/* The values that one parameter takes. */
struct domain {
    enum plugreg_param_type type;
    bool has_range;
    union plugreg_value low, high;
    struct choice *choices;
    size_t choice_count;
    /* The default is taken even if it is outside the range, or negative in an unsigned type. */
    bool has_default;
    union plugreg_value fallback;
    const char *advice; /* for a removed name */
};

/* What these return or store lives in `pool`, or is static. Test the pool afterwards. */

/* NULL, or why the text is refused. */
const char *value_parse(struct pool *pool, const struct domain *domain, const char *text,
                        union plugreg_value *value);
/* NULL if the value means unset. */
const char *value_print(struct pool *pool, const struct domain *domain, union plugreg_value value);
/* The range or the choices; NULL if there are none. */
const char *domain_print(struct pool *pool, const struct domain *domain);

/* Bounds past the type's own are cut to it. False if the type has no order, or nothing is left. */
bool domain_set_range(struct domain *domain, long double low, long double high);

/* Adds to `choices`, which has room. False if the type takes none, or not that value. */
bool domain_add_choice(struct domain *domain, const char *name, long double value);

/* As value_parse for a declaration's default, which may lie outside the range. */
const char *default_parse(struct pool *pool, const struct domain *domain, const char *text,
                          union plugreg_value *value);

/* Whether the text counts as no setting at all. */
bool value_is_absent(const struct domain *domain, const char *text);

/* Whether the type's values are pointers, and its default a text. */
bool type_is_text(enum plugreg_param_type type);
/* NULL for a type that this version does not know. */
const char *type_name(enum plugreg_param_type type);

/* In lists.c. Both work on a text with no blanks around it; the parser cuts it up. */
extern const struct plugreg_filter list_unset;
const char *list_parse(struct pool *pool, char *text, const struct plugreg_filter **result);
/* In one block from malloc; NULL if memory ran out. */
struct plugreg_filter *list_copy(const struct plugreg_filter *filter);
const char *list_print(struct pool *pool, const struct plugreg_filter *filter);

#endif

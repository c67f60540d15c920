/*
 * Numbers as users write them, in any locale. A parser takes a text with no blanks around it, and
 * returns NULL or a static text that says why it refuses, to follow "NAME=text ".
 */
#ifndef REGISTRY_PARAMS_NUMBERS_H
#define REGISTRY_PARAMS_NUMBERS_H

#include "registry/base/pool.h"
#include "registry/base/text.h"

#define DIGITS "0123456789"

const char *number_parse_int(const char *text, int64_t *value);
const char *number_parse_uint(const char *text, uint64_t *value);
const char *number_parse_size(const char *text, uint64_t *bytes);
const char *number_parse_duration(const char *text, uint64_t *nanoseconds);
const char *number_parse_double(const char *text, double *value);

/* Each gives a short text that parses to exactly the same number. */
const char *number_print_size(struct pool *pool, uint64_t bytes);
const char *number_print_duration(struct pool *pool, uint64_t nanoseconds);
const char *number_print_double(struct pool *pool, double value);

/* Letter case is ASCII's here: strcasecmp would follow a Turkish locale. */
static inline int ascii_lower(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

/* What follows `start` in `text`, in any case; NULL if it does not start so. */
static inline const char *ascii_skip(const char *text, const char *start)
{
    for (; *start; start++, text++)
        if (ascii_lower(*text) != ascii_lower(*start))
            return NULL;
    return text;
}

#endif

/*
 * Declaring parameters: at file scope, in a header or in any source file, from C and C++. Each
 * library or program that has the declarations gets a set of its own.
 *
 *     PLUGREG_PARAMS(ofi, "OFI_NCCL_");
 *     PLUGREG_PARAM_INT(ofi, cq_read_count, "CQ_READ_COUNT", 4, "Completions read per poll.",
 *                       PLUGREG_RANGE(1, 1024), PLUGREG_LIVE);
 *
 * These define the set `ofi_params`, the handle `ofi_cq_read_count_param`, and the getters
 * `ofi_cq_read_count()` and `ofi_cq_read_count_in(scope)`. Any thread may call a getter at any
 * time. A parameter's first read finds its value, and may lock, allocate and read files; each
 * later one is a load.
 */
#ifndef PLUGREG_PARAMS_DECLARE_H
#define PLUGREG_PARAMS_DECLARE_H

#include <plugreg/detail/params_inline.h>

/* clang-format off */

/* PLUGREG_PARAMS(set, prefix, options...), with any of the four options below. */
#define PLUGREG_PARAMS(set, ...) PLUGREG_DEFINE_SET_(set, __VA_ARGS__)

/* Settings files, which need not exist. A relative user file is in $HOME. */
#define PLUGREG_SYSTEM_FILE(path) PLUGREG_OPTION_(SYSTEM_FILE, path)
#define PLUGREG_USER_FILE(path) PLUGREG_OPTION_(USER_FILE, path)
/* A file's first duplicate wins, and <PREFIX>CONF_FILE replaces the user's file. */
#define PLUGREG_NCCL_ORDER PLUGREG_OPTION_(NCCL_ORDER, PLUGREG_NULL_)
/* Someone else's names under this prefix, which are no typos. A pattern as for fnmatch(3). */
#define PLUGREG_IGNORE(pattern) PLUGREG_OPTION_(IGNORE, pattern)

/* Each of these is PLUGREG_PARAM_TYPE(set, id, name, default, help, options...). */

#define PLUGREG_PARAM_INT(set, id, name, value, ...) \
    PLUGREG_INTEGER_(set, set##_##id, INT, int64_t, PLUGREG_AS_NUMBER_, name, value, __VA_ARGS__)
#define PLUGREG_PARAM_UINT(set, id, name, value, ...) \
    PLUGREG_INTEGER_(set, set##_##id, UINT, uint64_t, PLUGREG_AS_NUMBER_, name, value, __VA_ARGS__)
/* In bytes. */
#define PLUGREG_PARAM_SIZE(set, id, name, value, ...) \
    PLUGREG_INTEGER_(set, set##_##id, SIZE, uint64_t, PLUGREG_AS_NUMBER_, name, value, __VA_ARGS__)
/* In nanoseconds. */
#define PLUGREG_PARAM_DURATION(set, id, name, value, ...)                                \
    PLUGREG_INTEGER_(set, set##_##id, DURATION, uint64_t, PLUGREG_AS_NUMBER_, name, value, \
                     __VA_ARGS__)
#define PLUGREG_PARAM_BOOL(set, id, name, value, ...) \
    PLUGREG_INTEGER_(set, set##_##id, BOOL, bool, PLUGREG_AS_NUMBER_, name, value, __VA_ARGS__)
#define PLUGREG_PARAM_BOOL_OR_AUTO(set, id, name, value, ...)                                  \
    PLUGREG_INTEGER_(set, set##_##id, BOOL_OR_AUTO, enum plugreg_switch, PLUGREG_AS_AUTO_, name, \
                     value, __VA_ARGS__)
/* With a PLUGREG_CHOICE for each name. A default that is none of them means unset. */
#define PLUGREG_PARAM_ENUM(set, id, name, value, ...) \
    PLUGREG_INTEGER_(set, set##_##id, ENUM, int, PLUGREG_AS_NUMBER_, name, value, __VA_ARGS__)
#define PLUGREG_PARAM_DOUBLE(set, id, name, value, ...)                                  \
    PLUGREG_DEFINE_(set, set##_##id, DOUBLE, name, 0, value, PLUGREG_NULL_, __VA_ARGS__) \
    PLUGREG_GETTERS_(set##_##id, double, PLUGREG_AS_REAL_, false)                        \
    PLUGREG_ENTER_(set, set##_##id)

/* Fixed, so valid as long as the set. The default is a text or NULL; a list is never NULL. */
#define PLUGREG_PARAM_STRING(set, id, name, value, ...) \
    PLUGREG_FIXED_TEXT_(set, set##_##id, STRING, const char *, name, value, __VA_ARGS__)
#define PLUGREG_PARAM_LIST(set, id, name, value, ...)                                       \
    PLUGREG_FIXED_TEXT_(set, set##_##id, LIST, const struct plugreg_filter *, name, value, \
                        __VA_ARGS__)

/* Live: their getters take a guard, and the result is valid until its section ends. */
#define PLUGREG_PARAM_LIVE_STRING(set, id, name, value, ...) \
    PLUGREG_LIVE_TEXT_(set, set##_##id, STRING, const char *, name, value, __VA_ARGS__)
#define PLUGREG_PARAM_LIVE_LIST(set, id, name, value, ...)                                 \
    PLUGREG_LIVE_TEXT_(set, set##_##id, LIST, const struct plugreg_filter *, name, value, \
                       __VA_ARGS__)

/* A parameter's options, in any order. Names are given without the prefix. */

#define PLUGREG_RANGE(low, high) PLUGREG_NUMBER_OPTION_(RANGE, PLUGREG_NULL_, low, high)
#define PLUGREG_CHOICE(name, value) PLUGREG_NUMBER_OPTION_(CHOICE, name, value, value)
/* May change after it has been read. */
#define PLUGREG_LIVE PLUGREG_OPTION_(LIVE, PLUGREG_NULL_)
/* Left out of documentation and suggestions. */
#define PLUGREG_HIDDEN PLUGREG_OPTION_(HIDDEN, PLUGREG_NULL_)
/* May rightly differ between the ranks of a job. */
#define PLUGREG_PER_HOST PLUGREG_OPTION_(PER_HOST, PLUGREG_NULL_)
/* Works, with a warning that ends in `advice`. */
#define PLUGREG_DEPRECATED(advice) PLUGREG_OPTION_(DEPRECATED, advice)
/* Another name. Within a layer, the parameter's own name wins. */
#define PLUGREG_ALIAS(name) PLUGREG_OPTION_(ALIAS, name)
#define PLUGREG_DEPRECATED_ALIAS(name) PLUGREG_OPTION_(DEPRECATED_ALIAS, name)

/* A name that no longer works. Setting it is refused with `advice`, such as "use X". */
#define PLUGREG_PARAM_REMOVED(set, id, name, advice)                              \
    PLUGREG_DEFINE_(set, set##_##id, REMOVED_, name, 0, 0, PLUGREG_NULL_, advice) \
    PLUGREG_ENTER_(set, set##_##id)

/*
 * A check across parameters: `const char *function(const struct plugreg_scope *values)` reads the
 * values on trial with the _in getters, and returns NULL or a static text that says what is wrong.
 * It runs on any thread, inside a read section.
 */
#define PLUGREG_PARAMS_CHECK(set, function) \
    PLUGREG_DEFINE_CHECK_(set, set##_check_##function, function)

/* The check that the parameter `low` does not pass the parameter `high`. */
#define PLUGREG_PARAMS_ORDERED(set, low, high)                                              \
    static const char *set##_##low##_upto_##high(const struct plugreg_scope *values_)       \
    {                                                                                       \
        __typeof__(set##_##low()) low_ = set##_##low##_in(values_);                         \
        return low_ > set##_##high##_in(values_) ? "the first must not pass the second"     \
                                                 : PLUGREG_NULL_;                           \
    }                                                                                       \
    PLUGREG_DEFINE_CHECK_(set, set##_check_##low##_##high, set##_##low##_upto_##high)

/* clang-format on */

#endif

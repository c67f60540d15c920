/* What the macros of plugreg/params.h expand to. Nothing here is for callers. */
#ifndef PLUGREG_DETAIL_PARAMS_INLINE_H
#define PLUGREG_DETAIL_PARAMS_INLINE_H

#include <plugreg/read.h>

PLUGREG_BEGIN_DECLS

struct plugreg_scope;

/* The order is part of the ABI: add to the end. */
enum plugreg_param_type {
    PLUGREG_TYPE_CHECK_,
    PLUGREG_TYPE_REMOVED,
    PLUGREG_TYPE_INT,
    PLUGREG_TYPE_UINT,
    PLUGREG_TYPE_SIZE,
    PLUGREG_TYPE_DURATION,
    PLUGREG_TYPE_BOOL,
    PLUGREG_TYPE_BOOL_OR_AUTO,
    PLUGREG_TYPE_ENUM,
    PLUGREG_TYPE_DOUBLE,
    PLUGREG_TYPE_STRING,
    PLUGREG_TYPE_LIST,
};

/* The order is part of the ABI: add to the end. */
enum plugreg_option_kind_ {
    PLUGREG_OPTION_END_,
    PLUGREG_OPTION_TEXT_, /* always the first: a parameter's help, or a set's prefix */
    PLUGREG_OPTION_RANGE_,
    PLUGREG_OPTION_LIVE_,
    PLUGREG_OPTION_HIDDEN_,
    PLUGREG_OPTION_PER_HOST_,
    PLUGREG_OPTION_DEPRECATED_,
    PLUGREG_OPTION_ALIAS_,
    PLUGREG_OPTION_DEPRECATED_ALIAS_,
    PLUGREG_OPTION_CHOICE_,
    PLUGREG_OPTION_CHECK_,
    PLUGREG_OPTION_SYSTEM_FILE_,
    PLUGREG_OPTION_USER_FILE_,
    PLUGREG_OPTION_NCCL_ORDER_,
    PLUGREG_OPTION_IGNORE_,
};

/* Options are rows of an array, since C++17 has no designated initialisers. */
struct plugreg_param_option {
    enum plugreg_option_kind_ kind;
    const char *text;
    const char *(*check)(const struct plugreg_scope *values);
    long double low, high; /* exact for every 64-bit integer and every double */
};

/*
 * The handle of a parameter. It has a cache line of its own, so that no write to the host's
 * variables slows a read.
 */
struct __attribute__((aligned(64))) plugreg_param {
    uint64_t word_;  /* the value, or PLUGREG_UNREAD_ */
    uint32_t index_; /* its place in its set, once that is built */
    enum plugreg_param_type type_;
    struct plugreg_params *set_;
    const char *name_;
    uint64_t default_integer_;
    double default_real_;
    const char *default_text_;
    const struct plugreg_param_option *options_;
};

/* The handle of a set. The library builds its own record of the set from this, at first use. */
struct plugreg_params {
    const char *name_;
    const struct plugreg_param_option *options_;
    struct plugreg_param **first_, **end_; /* its parameters, with repeats and NULLs */
    void *built_;                          /* that record, or NULL */
    struct plugreg_params *next_;          /* among the sets that are loaded */
    size_t stage_;     /* whether its library's constructor and destructor have run */
    const void *home_; /* in the library that made it at run time; else NULL */
    uint64_t load_;    /* the serial of the plugin load that brought it, until it is preset */
};

/*
 * The word of a parameter that has not been read. It is no valid pointer, is a NaN as a double, and
 * fits in one compare instruction. An integer that really has this value is read correctly, through
 * the slow path.
 */
#define PLUGREG_UNREAD_ UINT64_C(0xffffffff80c0ffee)

PLUGREG_API void plugreg_params_loaded_(struct plugreg_params *set);
PLUGREG_API void plugreg_params_unloading_(struct plugreg_params *set);
PLUGREG_API PLUGREG_COLD_ uint64_t plugreg_param_read_slow_(struct plugreg_param *param);
PLUGREG_API PLUGREG_COLD_ uint64_t plugreg_scope_read_slow_(const struct plugreg_scope *scope,
                                                            struct plugreg_param *param);

/* A number needs no ordering. For a pointer, the acquire pairs with the release in word_store. */
#define PLUGREG_LOAD_WORD_(address, is_pointer)                \
    ((is_pointer) ? __atomic_load_n(address, __ATOMIC_ACQUIRE) \
                  : __atomic_load_n(address, __ATOMIC_RELAXED))

PLUGREG_INLINE uint64_t plugreg_param_word_(struct plugreg_param *param, bool is_pointer)
{
    uint64_t word = PLUGREG_LOAD_WORD_(&param->word_, is_pointer);
    return PLUGREG_LIKELY_(word != PLUGREG_UNREAD_) ? word : plugreg_param_read_slow_(param);
}

/*
 * A scope is a small hash table of its overrides, hashed by the parameter's address. It points to
 * the first cell, and the mask for a cell's offset stands just before that. The low two bits of a
 * cell's key tell a getter what to do:
 *
 *   0 or a parameter   That parameter's value is `word`. Any other has its own value.
 *   a parameter + 3    That parameter's value is `word`. Any other tries the next cell.
 *   a set + 1          That set's values are in the array at `word`, or are their own if
 *                      `word` is 0. Any other set's parameters take the slow path.
 *   1                  Every parameter takes the slow path.
 */
struct plugreg_cell_ {
    uintptr_t key;
    uint64_t word;
};

PLUGREG_INLINE const struct plugreg_cell_ *plugreg_cell_of_(const struct plugreg_scope *scope,
                                                            const struct plugreg_param *param)
{
    uintptr_t mask = PLUGREG_CAST_(const uintptr_t *, scope)[-1];
    uintptr_t offset =
        PLUGREG_CAST_(uintptr_t, param) / (sizeof *param / sizeof(struct plugreg_cell_));
    return PLUGREG_CAST_(const struct plugreg_cell_ *,
                         PLUGREG_CAST_(uintptr_t, scope) + (offset & mask));
}

PLUGREG_INLINE uint64_t plugreg_scope_word_(const struct plugreg_scope *scope,
                                            const struct plugreg_params *set,
                                            struct plugreg_param *param, bool is_pointer)
{
    const struct plugreg_cell_ *cell = plugreg_cell_of_(scope, param);
    const uintptr_t param_key = PLUGREG_CAST_(uintptr_t, param);
    uint64_t given = cell->word;
    uintptr_t key = cell->key;
    uint64_t word;
    if (PLUGREG_LIKELY_(!(key & 1))) {
        word = PLUGREG_LOAD_WORD_(&param->word_, is_pointer);
        word = key == param_key ? given : word;
    } else {
        const uintptr_t set_key = PLUGREG_CAST_(uintptr_t, set) + 1;
        if (!PLUGREG_LIKELY_(key == set_key)) {
            while ((key & 2) && key != param_key + 3)
                key = (++cell)->key;
            given = cell->word;
        }
        if (PLUGREG_LIKELY_(key == set_key) && PLUGREG_LIKELY_(given))
            word = PLUGREG_LOAD_WORD_(PLUGREG_CAST_(const uint64_t *, given) + param->index_,
                                      is_pointer);
        else if (key == set_key || !(key & 1))
            word = PLUGREG_LOAD_WORD_(&param->word_, is_pointer);
        else
            word = key == param_key + 3 ? given : PLUGREG_UNREAD_;
    }
    return PLUGREG_LIKELY_(word != PLUGREG_UNREAD_) ? word : plugreg_scope_read_slow_(scope, param);
}

PLUGREG_INLINE double plugreg_word_real_(uint64_t word)
{
    double real;
    __builtin_memcpy(&real, &word, sizeof real);
    return real;
}

PLUGREG_END_DECLS

/* clang-format off */
/* NOLINTBEGIN(bugprone-*, misc-definitions-in-headers) */

/*
 * A declaration may stand in a header, so every file that includes it defines the handle. The
 * linker keeps one definition for each library.
 */
#define PLUGREG_OWN_ __attribute__((visibility("hidden")))
#define PLUGREG_ONCE_ __attribute__((weak, visibility("hidden")))

/* The linker gathers a set's parameters, also those that no code reads. */
#if __has_attribute(retain)
#define PLUGREG_GATHER_(set) __attribute__((used, retain, section("plugreg_params_" #set)))
#else
#define PLUGREG_GATHER_(set) __attribute__((used, section("plugreg_params_" #set)))
#endif

#define PLUGREG_OPTION_(kind, text) {PLUGREG_OPTION_##kind##_, text, PLUGREG_NULL_, 0, 0}
#define PLUGREG_NUMBER_OPTION_(kind, text, low, high)                                   \
    {PLUGREG_OPTION_##kind##_, text, PLUGREG_NULL_, PLUGREG_CONVERT_(long double, low), \
     PLUGREG_CONVERT_(long double, high)}
/* The text is part of the callers' `...`, which ISO C does not allow to be empty. */
#define PLUGREG_OPTIONS_(...) PLUGREG_OPTION_ROWS_(__VA_ARGS__, PLUGREG_OPTION_(END, PLUGREG_NULL_))
#define PLUGREG_OPTION_ROWS_(text, ...) {PLUGREG_OPTION_(TEXT, text), __VA_ARGS__}

/* Priority 101 puts these before the library's own constructors, and after its destructors. */
#define PLUGREG_DEFINE_SET_(set, ...)                                                            \
    PLUGREG_BEGIN_DECLS                                                                          \
    PLUGREG_OWN_ extern struct plugreg_param *__start_plugreg_params_##set[];                    \
    PLUGREG_OWN_ extern struct plugreg_param *__stop_plugreg_params_##set[];                     \
    PLUGREG_OWN_ extern struct plugreg_params set##_params;                                      \
    static const struct plugreg_param_option set##_params_options_[] = PLUGREG_OPTIONS_(__VA_ARGS__); \
    PLUGREG_ONCE_ struct plugreg_params set##_params = {                                         \
        #set, set##_params_options_, __start_plugreg_params_##set, __stop_plugreg_params_##set,  \
        PLUGREG_NULL_, PLUGREG_NULL_, 0, PLUGREG_NULL_, 0};                                      \
    PLUGREG_END_DECLS                                                                            \
    __attribute__((constructor(101))) static void set##_params_loaded_(void)                     \
    {                                                                                            \
        plugreg_params_loaded_(&set##_params);                                                   \
    }                                                                                            \
    __attribute__((destructor(101))) static void set##_params_unloading_(void)                   \
    {                                                                                            \
        plugreg_params_unloading_(&set##_params);                                                \
    }                                                                                            \
    PLUGREG_GATHER_(set) static struct plugreg_param *set##_params_entry_ = PLUGREG_NULL_

#define PLUGREG_DEFINE_(set, id, type, name, integer, real, text, ...)                   \
    PLUGREG_BEGIN_DECLS                                                                  \
    PLUGREG_OWN_ extern struct plugreg_param id##_param;                                 \
    static const struct plugreg_param_option id##_options_[] = PLUGREG_OPTIONS_(__VA_ARGS__); \
    PLUGREG_ONCE_ struct plugreg_param id##_param = {                                    \
        PLUGREG_UNREAD_, 0, PLUGREG_TYPE_##type, &set##_params, name,                    \
        PLUGREG_CONVERT_(uint64_t, integer), PLUGREG_CONVERT_(double, real), text,       \
        id##_options_};                                                                  \
    PLUGREG_END_DECLS

/* Comes last, to take the caller's semicolon. */
#define PLUGREG_ENTER_(set, id) \
    PLUGREG_GATHER_(set) static struct plugreg_param *id##_entry_ = &id##_param

#define PLUGREG_AS_NUMBER_(type, word) PLUGREG_CONVERT_(type, word)
#define PLUGREG_AS_AUTO_(type, word) PLUGREG_CONVERT_(type, PLUGREG_CONVERT_(int, word))
#define PLUGREG_AS_REAL_(type, word) plugreg_word_real_(word)
#define PLUGREG_AS_POINTER_(type, word) PLUGREG_CAST_(type, word)

#define PLUGREG_GETTERS_(set, id, type, as, is_pointer)                                       \
    PLUGREG_INLINE type id(void)                                                              \
    {                                                                                         \
        return as(type, plugreg_param_word_(&id##_param, is_pointer));                        \
    }                                                                                         \
    PLUGREG_INLINE type id##_in(const struct plugreg_scope *scope_)                           \
    {                                                                                         \
        return as(type, plugreg_scope_word_(scope_, &set##_params, &id##_param, is_pointer)); \
    }

#define PLUGREG_INTEGER_(set, id, kind, type, as, name, value, ...)            \
    PLUGREG_DEFINE_(set, id, kind, name, value, 0, PLUGREG_NULL_, __VA_ARGS__) \
    PLUGREG_GETTERS_(set, id, type, as, false)                                 \
    PLUGREG_ENTER_(set, id)

#define PLUGREG_FIXED_TEXT_(set, id, kind, type, name, value, ...) \
    PLUGREG_DEFINE_(set, id, kind, name, 0, 0, value, __VA_ARGS__) \
    PLUGREG_GETTERS_(set, id, type, PLUGREG_AS_POINTER_, true)     \
    PLUGREG_ENTER_(set, id)

/*
 * A text is marked live by a default integer of 1, and not by the option PLUGREG_LIVE. With that
 * option a text could be live and still have getters that take no guard.
 */
#define PLUGREG_LIVE_TEXT_(set, id, kind, type, name, value, ...)                                  \
    PLUGREG_DEFINE_(set, id, kind, name, 1, 0, value, __VA_ARGS__)                                 \
    PLUGREG_INLINE type id(struct plugreg_guard guard_)                                            \
    {                                                                                              \
        (void)guard_;                                                                              \
        return PLUGREG_CAST_(type, plugreg_param_word_(&id##_param, true));                        \
    }                                                                                              \
    PLUGREG_INLINE type id##_in(const struct plugreg_scope *scope_, struct plugreg_guard guard_)   \
    {                                                                                              \
        (void)guard_;                                                                              \
        return PLUGREG_CAST_(type, plugreg_scope_word_(scope_, &set##_params, &id##_param, true)); \
    }                                                                                              \
    PLUGREG_ENTER_(set, id)

#define PLUGREG_DEFINE_CHECK_(set, id, function)                            \
    PLUGREG_DEFINE_(set, id, CHECK_, #id, 0, 0, PLUGREG_NULL_, "",          \
                    {PLUGREG_OPTION_CHECK_, PLUGREG_NULL_, function, 0, 0}) \
    PLUGREG_ENTER_(set, id)

/* NOLINTEND(bugprone-*, misc-definitions-in-headers) */
/* clang-format on */

#endif

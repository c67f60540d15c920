/**
 * @file
 * Parameters: typed settings from the environment, from files and from updates.
 *
 * Declare a set with PLUGREG_PARAMS(3), and its parameters with PLUGREG_PARAM_INT(3) and the like.
 * Their getters work at once. Attaching the set to a registry also checks its settings, and lets it
 * be found, listed and changed by name.
 *
 * A parameter takes its value at its first read, from the highest plugreg_layer(3) that sets it. A
 * fixed parameter then keeps that value, and a live one can still be changed.
 *
 * A change is all or nothing, and may be made inside a read section or a callback. It does not wait
 * for readers. It waits for earlier changes of the same registry or set, with their listeners.
 *
 * A scope gives one communicator, say, its own values for some parameters. A view holds the values
 * of one moment. The getters that end in _in read both. A getter of another set gives the scope's
 * override for it, or else its own value.
 */
#ifndef PLUGREG_PARAMS_H
#define PLUGREG_PARAMS_H

#include <plugreg/detail/params_inline.h>
#include <plugreg/library.h>
#include <plugreg/registry.h>

#include <stdio.h>
#include <string.h>

/* clang-format off */

/* Declaring a set, and its options. */

/**
 * Declares a set of parameters whose names share a prefix.
 *
 * Put the declarations at file scope, in a header or in any source file, in C or C++. Each library
 * or program that has them gets a set of its own.
 *
 * @code
 * PLUGREG_PARAMS(ofi, "OFI_NCCL_");
 * PLUGREG_PARAM_INT(ofi, cq_read_count, "CQ_READ_COUNT", 4,
 *                   "Completions read per poll.",
 *                   PLUGREG_RANGE(1, 1024), PLUGREG_LIVE);
 * @endcode
 *
 * These define the set `ofi_params`, the handle `ofi_cq_read_count_param`, and the getters
 * `ofi_cq_read_count()` and `ofi_cq_read_count_in(scope)`.
 *
 * @param set an identifier, which starts the names that are defined
 * @param ... the prefix, and then any of PLUGREG_SYSTEM_FILE(3), PLUGREG_USER_FILE(3),
 * PLUGREG_NCCL_ORDER(3) and PLUGREG_IGNORE(3)
 */
#define PLUGREG_PARAMS(set, ...) PLUGREG_DEFINE_SET_(set, __VA_ARGS__)

/**
 * An option of a set: the system's settings file.
 *
 * The file need not exist. The user's file and the environment outrank it.
 */
#define PLUGREG_SYSTEM_FILE(path) PLUGREG_OPTION_(SYSTEM_FILE, path)

/**
 * An option of a set: the user's settings file.
 *
 * The file need not exist. A relative path starts from $HOME.
 */
#define PLUGREG_USER_FILE(path) PLUGREG_OPTION_(USER_FILE, path)

/**
 * An option of a set: read the files as NCCL does.
 *
 * If a file sets a name twice, the first line wins. The file that the prefix's CONF_FILE variable
 * names replaces the user's file, instead of adding to it.
 */
#define PLUGREG_NCCL_ORDER PLUGREG_OPTION_(NCCL_ORDER, PLUGREG_NULL_)

/**
 * An option of a set: names under its prefix that belong to someone else.
 *
 * They are not reported as typos. `pattern` is as for fnmatch(3), without the prefix.
 */
#define PLUGREG_IGNORE(pattern) PLUGREG_OPTION_(IGNORE, pattern)

/**
 * An option of a set that is declared at run time: a check across its parameters.
 *
 * `function` is as for PLUGREG_PARAMS_CHECK(3).
 */
#define PLUGREG_CHECK(function) {PLUGREG_OPTION_CHECK_, PLUGREG_NULL_, function, 0, 0}

/* Declaring parameters. */

/**
 * Declares a parameter that is a signed integer.
 *
 * It defines the handle `set_id_param`, and the getters `set_id()` and `set_id_in(scope)`, which
 * return int64_t. Users write the value in decimal, or in hex after 0x. PLUGREG_PARAMS(3) has an
 * example.
 *
 * @param set as given to PLUGREG_PARAMS(3)
 * @param id an identifier, for the getters' names
 * @param name the name that users set, without the prefix
 * @param value the default
 * @param ... the help text, and then any of PLUGREG_RANGE(3), PLUGREG_CHOICE(3), PLUGREG_LIVE(3),
 * PLUGREG_HIDDEN(3), PLUGREG_PER_HOST(3), PLUGREG_DEPRECATED(3), PLUGREG_ALIAS(3) and
 * PLUGREG_DEPRECATED_ALIAS(3)
 * @threads Any thread may call a getter, at any time. The first read finds the value, and may lock,
 * allocate and read files. Each later one is a load.
 */
#define PLUGREG_PARAM_INT(set, id, name, value, ...) \
    PLUGREG_INTEGER_(set, set##_##id, INT, int64_t, PLUGREG_AS_NUMBER_, name, value, __VA_ARGS__)

/**
 * Declares a parameter that is an unsigned integer.
 *
 * Its getters return uint64_t. A negative number is refused, unless it is the default or a choice.
 * The arguments and getters are as for PLUGREG_PARAM_INT(3).
 */
#define PLUGREG_PARAM_UINT(set, id, name, value, ...) \
    PLUGREG_INTEGER_(set, set##_##id, UINT, uint64_t, PLUGREG_AS_NUMBER_, name, value, __VA_ARGS__)

/**
 * Declares a parameter that is a number of bytes.
 *
 * Its getters return uint64_t. Users may add a unit, as in 128K or 1.5 MB, which is always a power
 * of two. The arguments and getters are as for PLUGREG_PARAM_INT(3).
 */
#define PLUGREG_PARAM_SIZE(set, id, name, value, ...) \
    PLUGREG_INTEGER_(set, set##_##id, SIZE, uint64_t, PLUGREG_AS_NUMBER_, name, value, __VA_ARGS__)

/**
 * Declares a parameter that is a length of time.
 *
 * The default and the getters' uint64_t are in nanoseconds. Users write 0, or a number with ns, us,
 * ms, s, min or h. The arguments and getters are as for PLUGREG_PARAM_INT(3).
 */
#define PLUGREG_PARAM_DURATION(set, id, name, value, ...)                                \
    PLUGREG_INTEGER_(set, set##_##id, DURATION, uint64_t, PLUGREG_AS_NUMBER_, name, value, \
                     __VA_ARGS__)

/**
 * Declares a parameter that is true or false.
 *
 * Its getters return bool. Users write 0, a positive integer, or a word such as true, no or on. The
 * arguments and getters are as for PLUGREG_PARAM_INT(3).
 */
#define PLUGREG_PARAM_BOOL(set, id, name, value, ...) \
    PLUGREG_INTEGER_(set, set##_##id, BOOL, bool, PLUGREG_AS_NUMBER_, name, value, __VA_ARGS__)

/**
 * Declares a parameter that is on, off, or left for the host to decide.
 *
 * Its getters return a plugreg_switch(3). Users write 0, 1, a word such as on or off, or auto. The
 * arguments and getters are as for PLUGREG_PARAM_INT(3).
 */
#define PLUGREG_PARAM_BOOL_OR_AUTO(set, id, name, value, ...)                                  \
    PLUGREG_INTEGER_(set, set##_##id, BOOL_OR_AUTO, enum plugreg_switch, PLUGREG_AS_AUTO_, name, \
                     value, __VA_ARGS__)

/**
 * Declares a parameter that is one of several names.
 *
 * Give it a PLUGREG_CHOICE(3) for each name. Its getters return that choice's number, as an int. A
 * default that is none of them means unset. The arguments and getters are as for
 * PLUGREG_PARAM_INT(3).
 */
#define PLUGREG_PARAM_ENUM(set, id, name, value, ...) \
    PLUGREG_INTEGER_(set, set##_##id, ENUM, int, PLUGREG_AS_NUMBER_, name, value, __VA_ARGS__)

/**
 * Declares a parameter that is a real number.
 *
 * Its getters return double. Infinity and NaN are refused. The arguments and getters are as for
 * PLUGREG_PARAM_INT(3).
 */
#define PLUGREG_PARAM_DOUBLE(set, id, name, value, ...)                                  \
    PLUGREG_DEFINE_(set, set##_##id, DOUBLE, name, 0, value, PLUGREG_NULL_, __VA_ARGS__) \
    PLUGREG_GETTERS_(set, set##_##id, double, PLUGREG_AS_REAL_, false)                   \
    PLUGREG_ENTER_(set, set##_##id)

/**
 * Declares a fixed parameter that is any text.
 *
 * The default is a string, or NULL for unset. Its getters return such a string, which is valid as
 * long as the set, or the scope that overrides it. The arguments and getters are otherwise as for
 * PLUGREG_PARAM_INT(3).
 */
#define PLUGREG_PARAM_STRING(set, id, name, value, ...) \
    PLUGREG_FIXED_TEXT_(set, set##_##id, STRING, const char *, name, value, __VA_ARGS__)

/**
 * Declares a fixed parameter that is a list of devices.
 *
 * The default is a string or NULL. Its getters return a pointer to a plugreg_filter(3), which is
 * never NULL. It is valid as long as the set, or the scope that overrides it. The arguments and
 * getters are otherwise as for PLUGREG_PARAM_INT(3).
 */
#define PLUGREG_PARAM_LIST(set, id, name, value, ...)                                       \
    PLUGREG_FIXED_TEXT_(set, set##_##id, LIST, const struct plugreg_filter *, name, value, \
                        __VA_ARGS__)

/**
 * Declares a text parameter that may change after it has been read.
 *
 * A change frees the old text, so the getters take a guard: `set_id(guard)` and `set_id_in(scope,
 * guard)`. Their result is valid until that section ends. The rest is as for
 * PLUGREG_PARAM_STRING(3).
 */
#define PLUGREG_PARAM_LIVE_STRING(set, id, name, value, ...) \
    PLUGREG_LIVE_TEXT_(set, set##_##id, STRING, const char *, name, value, __VA_ARGS__)

/**
 * Declares a list of devices that may change after it has been read.
 *
 * A change frees the old list, so the getters take a guard: `set_id(guard)` and `set_id_in(scope,
 * guard)`. Their result is valid until that section ends. The rest is as for PLUGREG_PARAM_LIST(3).
 */
#define PLUGREG_PARAM_LIVE_LIST(set, id, name, value, ...)                                 \
    PLUGREG_LIVE_TEXT_(set, set##_##id, LIST, const struct plugreg_filter *, name, value, \
                       __VA_ARGS__)

/* A parameter's options, and checks across parameters. */

/**
 * An option of a parameter: the lowest and highest number that it takes.
 *
 * The default and the choices may lie outside the range, and are taken all the same.
 */
#define PLUGREG_RANGE(low, high) PLUGREG_NUMBER_OPTION_(RANGE, PLUGREG_NULL_, low, high)

/**
 * An option of a parameter: a name for one value of an enum, a number or a switch.
 *
 * Users may write the name, in any letter case, or that number.
 */
#define PLUGREG_CHOICE(name, value) PLUGREG_NUMBER_OPTION_(CHOICE, name, value, value)

/**
 * An option of a parameter: it may change after it has been read.
 *
 * For a compiled text, use PLUGREG_PARAM_LIVE_STRING(3) or PLUGREG_PARAM_LIVE_LIST(3) instead.
 */
#define PLUGREG_LIVE PLUGREG_OPTION_(LIVE, PLUGREG_NULL_)

/** An option of a parameter: it is left out of documentation and suggestions. */
#define PLUGREG_HIDDEN PLUGREG_OPTION_(HIDDEN, PLUGREG_NULL_)

/**
 * An option of a parameter: it may rightly differ between the ranks of a job.
 *
 * plugreg_group_agree(3) then does not compare it.
 */
#define PLUGREG_PER_HOST PLUGREG_OPTION_(PER_HOST, PLUGREG_NULL_)

/**
 * An option of a parameter: setting it still works, but logs a warning.
 *
 * The warning ends in `advice`.
 */
#define PLUGREG_DEPRECATED(advice) PLUGREG_OPTION_(DEPRECATED, advice)

/**
 * An option of a parameter: another name for it.
 *
 * `name` has no prefix. If one layer sets both, the parameter's own name wins.
 */
#define PLUGREG_ALIAS(name) PLUGREG_OPTION_(ALIAS, name)

/**
 * An option of a parameter: an old name for it, whose use logs a warning.
 *
 * It is otherwise a PLUGREG_ALIAS(3).
 */
#define PLUGREG_DEPRECATED_ALIAS(name) PLUGREG_OPTION_(DEPRECATED_ALIAS, name)

/**
 * Initialises an array of struct plugreg_param_option, for the calls that take one.
 *
 * The arguments are options, such as PLUGREG_RANGE(3). It adds the entry that ends the array.
 */
#define PLUGREG_OPTIONS(...) {__VA_ARGS__, PLUGREG_OPTION_(END, PLUGREG_NULL_)}

/**
 * Declares a name that no longer works, so that setting it is refused.
 *
 * The refusal gives `advice`, such as the name to use instead. It defines no getter.
 */
#define PLUGREG_PARAM_REMOVED(set, id, name, advice)                              \
    PLUGREG_DEFINE_(set, set##_##id, REMOVED, name, 0, 0, PLUGREG_NULL_, advice) \
    PLUGREG_ENTER_(set, set##_##id)

/**
 * Declares a check across the parameters of a set.
 *
 * The check is a `const char *function(const struct plugreg_scope *values)`. It reads the values on
 * trial with the _in getters, and returns NULL or a static text that says what is wrong.
 *
 * A failed check refuses an update, a reload or a scope, and an attach reports it. A plain read
 * runs no checks.
 *
 * @threads The check runs on any thread, inside a read section.
 */
#define PLUGREG_PARAMS_CHECK(set, function) \
    PLUGREG_DEFINE_CHECK_(set, set##_check_##function, function)

/**
 * Declares the check that one parameter is not greater than another.
 *
 * `low` and `high` are the ids of the two. See PLUGREG_PARAMS_CHECK(3).
 */
#define PLUGREG_PARAMS_ORDERED(set, low, high)                                              \
    static const char *set##_##low##_upto_##high(const struct plugreg_scope *values_)       \
    {                                                                                       \
        __typeof__(set##_##low()) low_ = set##_##low##_in(values_);                         \
        return low_ > set##_##high##_in(values_) ? "the first must not pass the second"     \
                                                 : PLUGREG_NULL_;                           \
    }                                                                                       \
    PLUGREG_DEFINE_CHECK_(set, set##_check_##low##_##high, set##_##low##_upto_##high)

/* clang-format on */

PLUGREG_BEGIN_DECLS

/* Parameters as data: their values, where those came from, and finding them by name. */

struct plugreg_filter;

/** The value of a parameter that is on, off or automatic. */
enum plugreg_switch {
    PLUGREG_AUTO = -1, /**< The host decides. */
    PLUGREG_OFF,       /**< Off. */
    PLUGREG_ON,        /**< On. */
};

/** The value of a parameter, in the member that its type uses. */
union plugreg_value {
    int64_t integer;                   /**< For an int, a bool, a bool-or-auto and an enum. */
    uint64_t natural;                  /**< For a uint, a size and a duration. */
    double real;                       /**< For a double. */
    const char *string;                /**< For a string; NULL if it is unset. */
    const struct plugreg_filter *list; /**< For a list. */
};

/**
 * Where a parameter's value can come from.
 *
 * Each layer outranks those before it. From PLUGREG_LAYER_SYSTEM_FILE on, a value counts as set by
 * the user.
 */
enum plugreg_layer {
    PLUGREG_LAYER_DEFAULT,     /**< The declaration. */
    PLUGREG_LAYER_PLATFORM,    /**< plugreg_param_set_default(3). */
    PLUGREG_LAYER_SYSTEM_FILE, /**< The system's settings file. */
    PLUGREG_LAYER_USER_FILE,   /**< The user's settings file. */
    PLUGREG_LAYER_CONF_FILE,   /**< The file that the prefix's CONF_FILE variable names. */
    PLUGREG_LAYER_ENVIRONMENT, /**< The environment. */
    PLUGREG_LAYER_UPDATE,      /**< plugreg_param_update(3). */
    PLUGREG_LAYER_SCOPE,       /**< plugreg_scope_create(3). */
};

/**
 * As a value in any layer: ignore what the user set in the layers below.
 *
 * It undoes a line of a system file that the user cannot edit.
 */
#define PLUGREG_USE_DEFAULT "@default"

/** What one layer says about one name. */
struct plugreg_setting {
    /** The setting that this one overrides; NULL at the end. */
    const struct plugreg_setting *below;
    /** The name as it was spelt, which may be an alias. */
    const char *name;
    /** The value's text; NULL for a default that is unset. */
    const char *text;
    /** The layer that it is in. */
    enum plugreg_layer layer;
    /** Its line in the file; 0 outside files. */
    unsigned line;
    /** The file's path; NULL outside files. */
    const char *file;
    /** Its place, for a message, such as `/etc/nccl.conf:4` or `environment`. */
    const char *where;
    /** Why the text was refused, such as `is outside 0..31`; otherwise NULL. */
    const char *refusal;
};

/**
 * A parameter at one moment: its value, where that came from, and its declaration.
 *
 * It never changes. For a parameter that has not been read yet, it shows what a read would have
 * given at the last attach, check or change. Members may be added at the end.
 */
struct plugreg_param_info {
    /** The name, with the prefix. */
    const char *name;
    /** The value. */
    union plugreg_value value;
    /** The value in canonical form, so that equal values have equal texts; NULL if it is unset. */
    const char *text;
    /** The declared default in canonical form; NULL if it is unset. */
    const char *default_text;
    /** The setting that gave the value. */
    const struct plugreg_setting *origin;
    /** All its settings, highest first, with the refused ones. */
    const struct plugreg_setting *settings;
    /** Its plugreg_param_type(3). */
    enum plugreg_param_type type;
    /** The user set the value. */
    bool is_set;
    bool live,    /**< It may change after it has been read. */
        hidden,   /**< It is declared with PLUGREG_HIDDEN. */
        per_host; /**< It may differ between ranks. */
    /** The set's name. */
    const char *set;
    /** The type's name, such as `size`. */
    const char *type_name;
    /** What it takes, such as `1..1024` or `SENDRECV, RDMA`; NULL if any value will do. */
    const char *allowed;
    /** The help text; never NULL. */
    const char *help;
    /** The advice if it is deprecated; otherwise NULL. */
    const char *deprecated;
    /** Its other names, with the prefix. The list ends with NULL. */
    const char *const *aliases;
};

/**
 * Finds a parameter by a name that need not end with a zero byte.
 *
 * It is otherwise plugreg_param_find(3). It takes no guard, but the caller must still be in a read
 * section.
 *
 * @param length how many bytes of `name` count
 * @return A description that is valid until the section ends; NULL if there is none.
 * @threads Any thread, inside a read section. Never blocks.
 */
PLUGREG_API const struct plugreg_param_info *plugreg_param_find_n(const struct plugreg *registry,
                                                                  const char *name, size_t length);

/**
 * Finds a parameter of an attached set by its name.
 *
 * If several sets have the name, it finds the one that was attached last. This is not a first read.
 *
 * @param name the name or an alias, with the prefix
 * @return A plugreg_param_info(3) that is valid until the section ends; NULL if there is none.
 * @threads Any thread, inside a read section. Never blocks.
 */
PLUGREG_INLINE const struct plugreg_param_info *
plugreg_param_find(const struct plugreg *registry, const char *name, struct plugreg_guard guard)
{
    (void)guard;
    return name ? plugreg_param_find_n(registry, name, strlen(name)) : PLUGREG_NULL_;
}

/**
 * Reads a parameter, and tells its value and where that came from.
 *
 * @param scope the scope or view to read it in; may be NULL
 * @return A plugreg_param_info(3) that is valid until the section ends; NULL if memory ran out.
 * @threads Any thread, inside a read section. A first read may lock, allocate and read files.
 */
PLUGREG_API const struct plugreg_param_info *
plugreg_param_describe(struct plugreg_param *param, const struct plugreg_scope *scope,
                       struct plugreg_guard guard);

/**
 * Tells whether the user has set a parameter.
 *
 * This is not a first read, so a host can ask before it calls plugreg_param_set_default(3).
 *
 * @return True if the value is the user's, or would be if it were read now.
 * @threads Any thread. Before the first read, it may lock, allocate and read files.
 */
PLUGREG_API bool plugreg_param_is_set(struct plugreg_param *param);

/**
 * A function that is called with each parameter in turn.
 *
 * It runs inside a read section, and `info` is valid until it returns.
 */
typedef void plugreg_param_visitor(void *user, const struct plugreg_param_info *info);

/**
 * Calls a function with each parameter of every attached set.
 *
 * The sets come in order of attachment, each sorted by name. This is not a first read. If the
 * environment may have changed since the attach, call plugreg_params_check(3) first.
 *
 * @threads Any thread. Takes no lock.
 */
PLUGREG_API void plugreg_params_visit(const struct plugreg *registry, plugreg_param_visitor *visit,
                                      void *user);

/**
 * Calls a function with each parameter that came with one plugin, or with the host.
 *
 * It tells a serving plugin's parameters from those of a retired one. The order is that of
 * plugreg_params_visit(3).
 *
 * @param owner the plugin's library; NULL for the sets that the host attached
 * @threads Any thread. Locks briefly.
 */
PLUGREG_API void plugreg_params_visit_owned(const struct plugreg *registry,
                                            const struct plugreg_library *owner,
                                            plugreg_param_visitor *visit, void *user);

/**
 * Calls a function with each parameter of one set, attached or not.
 *
 * They are sorted by name. It looks at the environment first, but this is not a first read.
 *
 * @threads Any thread. Waits for earlier changes of the same parameters, and their listeners.
 */
PLUGREG_API enum plugreg_status plugreg_params_visit_set(struct plugreg_params *set,
                                                         plugreg_param_visitor *visit, void *user,
                                                         char **why);

/**
 * Reads any variable, declared or not, through the layers of the attached sets.
 *
 * It asks the sets whose prefix the name has. Without such a set it asks the environment. For a
 * declared parameter this is a read, and the text is the canonical one.
 *
 * @param registry may be NULL, to ask only the environment
 * @param setting gets the setting, for the caller to free with free(); NULL if the variable is
 * unset
 * @return PLUGREG_BAD_VALUE if a settings file has a line for it that was refused.
 * @threads Any thread. May lock, allocate and read files.
 */
PLUGREG_API enum plugreg_status plugreg_variable_read(struct plugreg *registry, const char *name,
                                                      struct plugreg_setting **setting, char **why);

/**
 * Calls a function with each setting that no attached set declares.
 *
 * These are the names that the environment and the files set under an attached set's prefix.
 *
 * @param visit runs inside a read section. Its `suggestion` is the name that was probably meant, or
 * NULL. Both arguments are valid until it returns.
 * @threads Any thread. May lock and allocate.
 */
PLUGREG_API void plugreg_params_visit_unknown(const struct plugreg *registry,
                                              void (*visit)(void *user,
                                                            const struct plugreg_setting *setting,
                                                            const char *suggestion),
                                              void *user);

/**
 * Calls a function with each line of a set's files that sets none of its parameters.
 *
 * This is for a host that passes such lines on. The lowest layer comes first. A line that would
 * need a shell has a refusal, and its text as it was written.
 *
 * @param visit runs inside a read section, and its setting is valid until it returns
 * @threads Any thread. May lock, allocate and read files.
 */
PLUGREG_API enum plugreg_status
plugreg_params_visit_foreign(struct plugreg_params *set,
                             void (*visit)(void *user, const struct plugreg_setting *setting),
                             void *user, char **why);

/**
 * Writes NAME=text and a newline, quoted so that a settings file and bash both read it back.
 *
 * @threads Any thread. Blocks only as `stream` does.
 */
PLUGREG_API void plugreg_setting_print(const char *name, const char *text, FILE *stream);

/**
 * Reads a text as a parameter of some type would.
 *
 * @param options as PLUGREG_OPTIONS(3) makes them; may be NULL
 * @param value gets the value. The caller frees a string or a list with free().
 * @return PLUGREG_BAD_VALUE if the text is refused.
 * @threads Any thread. Allocates, and waits for no other thread's work.
 */
PLUGREG_API enum plugreg_status plugreg_value_parse(enum plugreg_param_type type,
                                                    const struct plugreg_param_option *options,
                                                    const char *text, union plugreg_value *value,
                                                    char **why);

/* Declaring at run time. */

/**
 * The declaration of one parameter, for plugreg_params_create.
 *
 * This struct never grows.
 */
struct plugreg_param_spec {
    /** The name, without the prefix. */
    const char *name;
    /** Its plugreg_param_type(3). */
    enum plugreg_param_type type;
    /** The default, as a user would write it; NULL for 0, or for unset. */
    const char *default_text;
    /** The help text; for PLUGREG_TYPE_REMOVED, the advice. */
    const char *help;
    /** As PLUGREG_OPTIONS(3) makes them; may be NULL. Here PLUGREG_LIVE serves texts too. */
    const struct plugreg_param_option *options;
};

/**
 * Makes a set of parameters at run time, on behalf of another library.
 *
 * This is plugreg_params_create(3) for a wrapper.
 *
 * @param caller what plugreg_here() gave in the library that the set belongs to
 * @threads Any thread. May lock and allocate.
 */
PLUGREG_API enum plugreg_status
plugreg_params_create_from(const void *caller, const char *name, const char *prefix,
                           const struct plugreg_param_option *options,
                           const struct plugreg_param_spec *specs, size_t count,
                           struct plugreg_params **set, struct plugreg_param **handles, char **why);

/**
 * Makes a set of parameters at run time.
 *
 * The set serves wherever a compiled one does. All texts are copied. It belongs to the calling
 * library, so a plugin's set joins the registry at the plugin's commit. Destroy it before that
 * library is unloaded.
 *
 * @param name the set's name, for messages
 * @param options the set's own options, as PLUGREG_OPTIONS(3) makes them; may be NULL
 * @param specs the `count` parameters; see plugreg_param_spec(3)
 * @param set gets the set, which is valid until plugreg_params_destroy(3)
 * @param handles gets a handle for each spec, for plugreg_param_value(3); may be NULL
 * @return PLUGREG_INVALID for a mistake in a declaration. PLUGREG_LIMIT if `count` is above
 * PLUGREG_SETTINGS_MAX.
 * @threads Any thread. May lock and allocate.
 */
PLUGREG_INLINE enum plugreg_status plugreg_params_create(const char *name, const char *prefix,
                                                         const struct plugreg_param_option *options,
                                                         const struct plugreg_param_spec *specs,
                                                         size_t count, struct plugreg_params **set,
                                                         struct plugreg_param **handles, char **why)
{
    return plugreg_params_create_from(plugreg_here(), name, prefix, options, specs, count, set,
                                      handles, why);
}

/**
 * Takes a set that was made at run time out of every registry, and frees it.
 *
 * No use of the set or its handles may be under way or follow, but open sections keep what they
 * have read. NULL is ignored.
 *
 * @return PLUGREG_INVALID for a compiled set. PLUGREG_TIMEOUT or PLUGREG_WOULD_DEADLOCK if a
 * listener may still be running; the set is gone all the same.
 * @threads Any thread. Waits up to PLUGREG_HOOK_WAIT_MS for a running change.
 */
PLUGREG_API enum plugreg_status plugreg_params_destroy(struct plugreg_params *set);

/**
 * Reads a parameter through its handle.
 *
 * This is the getter of a parameter that was declared at run time, and works for compiled ones too.
 *
 * @return A plugreg_value(3). Read a live string or list inside a read section, since it is valid
 * only until that ends.
 * @threads Any thread. A parameter's first read may lock, allocate and read files.
 */
PLUGREG_INLINE union plugreg_value plugreg_param_value(struct plugreg_param *param)
{
    union plugreg_value value;
    value.natural = plugreg_param_word_(param, true);
    return value;
}

/**
 * Reads a parameter through its handle, in a scope or a view.
 *
 * @return The scope's override, or else the parameter's own plugreg_value(3). Read a live string or
 * list inside a read section, since it is valid only until that ends.
 * @threads Any thread. A parameter's first read may lock, allocate and read files.
 */
PLUGREG_INLINE union plugreg_value plugreg_param_scoped_value(struct plugreg_param *param,
                                                              const struct plugreg_scope *scope)
{
    union plugreg_value value;
    value.natural = plugreg_scope_word_(scope, param->set_, param, true);
    return value;
}

/* Attaching a set to a registry, and where its values come from. */

/** The most bytes that one settings file may hold. */
#define PLUGREG_SETTINGS_BYTES_MAX (16 << 20)

/** The most settings in one file, and the most parameters in a set that is made at run time. */
#define PLUGREG_SETTINGS_MAX 250000

/** How many sets of parameters a registry takes. */
#define PLUGREG_SETS_MAX 1024

/**
 * Adds a set to a registry, and checks its settings.
 *
 * The set can then be found, listed and changed by name. This applies the registry's updates to it
 * and warns of likely typos, but is not a first read. Attaching it again only checks it again. It
 * stays until it is detached, the registry is destroyed or its library is unloaded.
 *
 * @return PLUGREG_BAD_VALUE, with a message that names every refused setting, unreadable file and
 * failed check; or PLUGREG_SYSTEM if a file may be readable next time. After these two the set is
 * attached all the same, so the host decides whether to stop. PLUGREG_INVALID for a mistake in a
 * declaration.
 * @threads Any thread. Waits for earlier changes of the same parameters, and their listeners.
 */
PLUGREG_API enum plugreg_status plugreg_params_attach(struct plugreg *registry,
                                                      struct plugreg_params *set, char **why);

/**
 * Attaches every set that a library's own file declares.
 *
 * This is for a library that is in no slot, since a slot attaches its plugin's sets itself.
 *
 * @return PLUGREG_NOT_FOUND if it declares none, or a status of plugreg_params_attach(3).
 * @threads Any thread. Waits for earlier changes of the same parameters, and their listeners.
 */
PLUGREG_API enum plugreg_status plugreg_params_attach_library(struct plugreg *registry,
                                                              const struct plugreg_library *library,
                                                              char **why);

/**
 * Takes a set out of a registry.
 *
 * The set keeps its values, and its getters go on working. A set that is not attached is no error.
 *
 * @return PLUGREG_OK if no change is still at work on the set. Otherwise PLUGREG_TIMEOUT or
 * PLUGREG_WOULD_DEADLOCK, and the set is detached all the same.
 * @threads Any thread. Waits up to PLUGREG_HOOK_WAIT_MS for a running change.
 */
PLUGREG_API enum plugreg_status plugreg_params_detach(struct plugreg *registry,
                                                      struct plugreg_params *set);

/**
 * Looks again at the settings of the attached parameters that have not been read.
 *
 * Call it after the environment has changed, so that lookups and listings show what a read would
 * give.
 *
 * @return PLUGREG_OK, or a status of plugreg_params_attach(3).
 * @threads Any thread. Waits for earlier changes of the same parameters, and their listeners.
 */
PLUGREG_API enum plugreg_status plugreg_params_check(struct plugreg *registry, char **why);

/**
 * Reads every parameter of a set now, and stops it from looking at the environment.
 *
 * getenv races with setenv. So call this first if other threads may call setenv: no later read,
 * change or reload of the set looks at the environment.
 *
 * @return PLUGREG_OK, or a status of plugreg_params_attach(3).
 * @threads Any thread. Waits for earlier changes of the same parameters, and their listeners.
 */
PLUGREG_API enum plugreg_status plugreg_params_freeze(struct plugreg_params *set, char **why);

/**
 * Gives a parameter a platform's default, in place of the declared one.
 *
 * Whatever the user sets still outranks it.
 *
 * @param text the value, as a user would write it; NULL takes the default back
 * @return PLUGREG_FIXED after the parameter's first read. PLUGREG_BAD_VALUE if the text is refused.
 * @threads Any thread. Waits for earlier changes of the same parameters, and their listeners.
 */
PLUGREG_API enum plugreg_status plugreg_param_set_default(struct plugreg_param *param,
                                                          const char *text, char **why);

/**
 * Where a set looks for its settings.
 *
 * A zero member means what the set declares. The strings are copied.
 */
struct plugreg_sources {
    /** sizeof this struct. */
    size_t size;
    /**
     * Replaces getenv, and its result is copied at once. It runs on any thread, inside a read
     * section and with no lock held, and must not read the set's parameters. plugreg's own threads
     * call it too, if a hook or a listener that they run makes a first read.
     */
    const char *(*environment)(void *user, const char *name);
    /** Passed to `environment`. */
    void *user;
    const char *system_file, /**< The system's settings file, or an empty string for none. */
        *user_file;          /**< The user's settings file, or an empty string for none. */
};

/**
 * Changes where a set looks for its settings.
 *
 * This applies to the first reads and reloads that follow.
 *
 * @param sources see plugreg_sources(3); NULL restores what the set declares
 * @threads Any thread. Waits for earlier changes of the same parameters, and their listeners.
 */
PLUGREG_API enum plugreg_status plugreg_params_set_sources(struct plugreg_params *set,
                                                           const struct plugreg_sources *sources,
                                                           char **why);

/* Changing parameters while they are read. */

/** A new value for one parameter, in an update or a scope. */
struct plugreg_assignment {
    const char *name; /**< The name, with the prefix. */
    const char *text; /**< The value, as a user would write it. NULL takes an update back. */
};

/**
 * Changes a parameter while threads read it.
 *
 * It sets the parameter in every attached set that has it, and in those that are attached later. A
 * reader sees the old value or the new, and never waits.
 *
 * The variable of a live slot may be set even if no set declares it. The slot then swaps to the
 * plugin that it names. If that cannot be loaded, the update fails as plugreg_slot_load(3) does.
 *
 * @param name the name, with the prefix
 * @param text the value, as a user would write it; NULL takes an earlier update back
 * @return PLUGREG_NOT_FOUND if there is no such parameter. PLUGREG_BAD_VALUE if the text is refused
 * or a check fails. PLUGREG_FIXED if the value would change, and the parameter is fixed and has
 * been read.
 * @threads Any thread. Waits for earlier changes of the same parameters, and their listeners.
 */
PLUGREG_API enum plugreg_status plugreg_param_update(struct plugreg *registry, const char *name,
                                                     const char *text, char **why);

/**
 * Takes an update of a parameter back, so that the layers below show again.
 *
 * @return PLUGREG_OK, or a status of plugreg_param_update(3).
 * @threads Any thread. Waits for earlier changes of the same parameters, and their listeners.
 */
PLUGREG_API enum plugreg_status plugreg_param_reset(struct plugreg *registry, const char *name,
                                                    char **why);

/**
 * Changes several parameters at once.
 *
 * All change or none does. Two getters can still fall on either side of the change, so take values
 * that must fit together from one plugreg_params_view(3).
 *
 * @return PLUGREG_OK, or a status of plugreg_param_update(3).
 * @threads Any thread. Waits for earlier changes of the same parameters, and their listeners.
 */
PLUGREG_API enum plugreg_status plugreg_params_update(struct plugreg *registry,
                                                      const struct plugreg_assignment *assignments,
                                                      size_t count, char **why);

/* A prepared update. It is valid until its commit or discard. */
struct plugreg_update;

/**
 * Checks an update, without changing anything yet.
 *
 * This is the half of an update that is likely to go wrong, so ranks can compare outcomes before
 * any of them switches. The assignments are copied.
 *
 * @param update gets the update. Hand it to plugreg_params_commit(3) or plugreg_params_discard(3)
 * before the registry is destroyed.
 * @return PLUGREG_OK, or a status of plugreg_param_update(3).
 * @threads Any thread. Waits for earlier changes of the same parameters, and their listeners.
 */
PLUGREG_API enum plugreg_status plugreg_params_prepare(struct plugreg *registry,
                                                       const struct plugreg_assignment *assignments,
                                                       size_t count, struct plugreg_update **update,
                                                       char **why);

/** What one assignment would make of its parameter. */
struct plugreg_preview {
    const char
        *name; /**< The parameter's own name, not an alias; NULL if no attached set has it. */
    const char *text; /**< The value in canonical form; NULL if it would be unset. */
    bool per_host;    /**< It may differ between ranks. */
};

/**
 * Tells what a prepared update would set.
 *
 * @return An array with a plugreg_preview(3) for each assignment, as of the prepare. It is valid as
 * long as the update.
 * @threads Any thread. Never blocks.
 */
PLUGREG_API const struct plugreg_preview *
plugreg_params_preview(const struct plugreg_update *update);

/**
 * Publishes a prepared update, and frees it whatever the outcome.
 *
 * It cannot fail unless parameters were first read, changed or attached since the prepare. Then it
 * is checked again, and fails where the same prepare now would: for instance, if a fixed parameter
 * in it has been read meanwhile.
 *
 * @return PLUGREG_OK, or a status of plugreg_param_update(3). If it sets a live slot's variable, it
 * may also fail as plugreg_slot_commit(3) does; the new values then stay.
 * @threads Any thread. Waits for earlier changes of the same parameters, and their listeners.
 */
PLUGREG_API enum plugreg_status plugreg_params_commit(struct plugreg_update *update, char **why);

/**
 * Frees a prepared update without publishing it.
 *
 * A plugin that it prepared for a live slot is discarded too. NULL is ignored.
 *
 * @threads Any thread. Locks briefly, and runs the fini of such a plugin.
 */
PLUGREG_API void plugreg_params_discard(struct plugreg_update *update);

/**
 * Reads the settings of all attached sets again.
 *
 * It reads their files, and the environment of those that are not frozen. The values change all
 * together or not at all. Then each live slot whose variable has changed swaps. One that cannot
 * keeps its plugin and logs an error, which is no failure of the reload.
 * plugreg_slot_follow(3) gives that slot's status.
 *
 * @return PLUGREG_BAD_VALUE for a new bad value, a failed check or an unreadable file.
 * PLUGREG_FIXED for a new value of a fixed parameter that has been read.
 * @threads Any thread. Waits for earlier changes of the same parameters, and their listeners.
 */
PLUGREG_API enum plugreg_status plugreg_params_reload(struct plugreg *registry, char **why);

/**
 * Reloads the settings files whenever the content of one changes, or it is deleted.
 *
 * It reloads once now, and later on a thread of plugreg's. It never reloads the environment. It
 * also covers sets that are attached later. Failures are logged, and retried if they may pass. A
 * forked child watches only after it has called this itself.
 *
 * @threads Any thread. Waits for earlier changes of the same parameters, and their listeners.
 */
PLUGREG_API enum plugreg_status plugreg_params_watch(struct plugreg *registry, char **why);

/**
 * Stops watching a registry's settings files.
 *
 * The values stay as they are. NULL, and a registry that is not watching, are ignored.
 *
 * @threads Any thread. Locks briefly.
 */
PLUGREG_API void plugreg_params_unwatch(struct plugreg *registry);

/**
 * A function that is told of each value that an update or a reload changed.
 *
 * It runs once all the new values are published: on the thread that made the change, inside a read
 * section, and with no lock held. `before` and `after` are valid until it returns.
 *
 * A set's listeners hear its changes in order. If a listener makes a change, that is told once all
 * have heard the one before.
 */
typedef void plugreg_param_listener(void *user, const struct plugreg_param_info *before,
                                    const struct plugreg_param_info *after);

/**
 * Has a function called for each change of a set's values.
 *
 * See plugreg_param_listener(3). It is called until plugreg_params_unlisten(3).
 *
 * @threads Any thread. Locks briefly.
 */
PLUGREG_API enum plugreg_status plugreg_params_listen(struct plugreg_params *set,
                                                      plugreg_param_listener *listener, void *user,
                                                      char **why);

/**
 * Takes a listener back.
 *
 * Pass the same `listener` and `user` as to plugreg_params_listen(3).
 *
 * @return PLUGREG_OK if the listener is not running on another thread, and will not be called
 * again. PLUGREG_NOT_FOUND if there is no such listener. After PLUGREG_TIMEOUT or
 * PLUGREG_WOULD_DEADLOCK it may still be running, and another call waits again.
 * @threads Any thread. Waits up to PLUGREG_HOOK_WAIT_MS for a running change.
 */
PLUGREG_API enum plugreg_status
plugreg_params_unlisten(struct plugreg_params *set, plugreg_param_listener *listener, void *user);

/* Scopes and views. */

/**
 * Makes a scope: a set's values with some overridden, as for one communicator.
 *
 * Fixed parameters may be overridden too. The others follow the set as it changes. A scope may also
 * override names of the other sets in its registry, such as a plugin's, and those hold for the
 * plugin's later builds too. Read it with the _in getters.
 *
 * A set's first scope or view is the first read of its live parameters, so set platform defaults
 * before it.
 *
 * @param scope gets the scope, which is valid until plugreg_scope_destroy(3)
 * @return PLUGREG_NOT_FOUND for a name that is no parameter. PLUGREG_BAD_VALUE if a text is refused
 * or a check fails.
 * @threads Any thread. Waits for earlier changes of the same parameters, and their listeners.
 */
PLUGREG_API enum plugreg_status plugreg_scope_create(struct plugreg_params *set,
                                                     const struct plugreg_assignment *overrides,
                                                     size_t count, struct plugreg_scope **scope,
                                                     char **why);

/**
 * Gives what a scope says of another set, in a form that the getters of that set read inline.
 *
 * A plugin's getters can read the host's scope as it is, but each read then calls a function. Use
 * the result only with the getters of `set`.
 *
 * @return A scope that is valid as long as both `scope` and `set`. Do not destroy it.
 * @threads Any thread. May block as a first read does.
 */
PLUGREG_API const struct plugreg_scope *plugreg_scope_for(const struct plugreg_scope *scope,
                                                          struct plugreg_params *set);

/**
 * Frees a scope.
 *
 * No read of it may be under way or follow, but its views stay valid until their sections end. NULL
 * is ignored.
 *
 * @threads Any thread. Locks briefly.
 */
PLUGREG_API void plugreg_scope_destroy(struct plugreg_scope *scope);

/**
 * Gives a set's values at one moment, for values that must fit together.
 *
 * Read the view with the _in getters. A set's first scope or view is the first read of its live
 * parameters.
 *
 * @return The view, which is valid until the section ends; NULL if the set's first view could not
 * be made.
 * @threads Any thread, inside a read section. Only a set's first view locks and allocates.
 */
PLUGREG_API const struct plugreg_scope *plugreg_params_view(struct plugreg_params *set,
                                                            struct plugreg_guard guard);

/**
 * Gives a scope's values at one moment, for values that must fit together.
 *
 * Read the view with the _in getters.
 *
 * @return The view, which is valid until the section ends. This cannot fail.
 * @threads Any thread, inside a read section. Never blocks.
 */
PLUGREG_API const struct plugreg_scope *plugreg_scope_view(const struct plugreg_scope *scope,
                                                           struct plugreg_guard guard);

/* Lists of devices. */

/** In place of a device's port: any port will do. */
#define PLUGREG_ANY_PORT (-1)

/** One item of a list of devices. */
struct plugreg_filter_item {
    const char *text; /**< The item as it was written, such as `mlx5_0:1:2`. */
    const char *name; /**< What comes before the first colon, such as `mlx5_0`. */
    int port;         /**< The number after the first colon; PLUGREG_ANY_PORT if there is none. */
};

/**
 * The value of a list parameter: names that choose devices.
 *
 * Users write it in NCCL's form, such as `^=mlx5_0:1,mlx5_1`.
 */
struct plugreg_filter {
    /** How many items there are; 0 if the list is empty or unset. */
    size_t count;
    /** The items, as they were written. */
    const struct plugreg_filter_item *items;
    /** The list began with `^`, so it names the devices not to use. */
    bool exclude;
    /** The items followed `=`. Otherwise an item matches each name that starts with it. */
    bool exact;
};

/**
 * Tells whether a list lets a device through.
 *
 * @param port the device's port, or PLUGREG_ANY_PORT
 * @return True if an item matches; for a list that excludes, true if none does. An empty list lets
 * all through.
 * @threads Any thread. Never blocks.
 */
PLUGREG_API bool plugreg_filter_match(const struct plugreg_filter *filter, const char *name,
                                      int port);

/**
 * Reads a list parameter, and applies it to the devices that a host found.
 *
 * Ports play no part. It warns of an item that matches no name, or that matches one name and the
 * start of others.
 *
 * @param scope the scope or view to read it in; may be NULL
 * @param chosen gets a flag for each of the `count` names
 * @return PLUGREG_NOT_FOUND if none is chosen, with a message that names the parameter, its origin
 * and the devices. PLUGREG_INVALID if the parameter is no list.
 * @threads Any thread. A parameter's first read may lock, allocate and read files.
 */
PLUGREG_API enum plugreg_status plugreg_param_select(struct plugreg_param *param,
                                                     const struct plugreg_scope *scope,
                                                     const char *const *names, size_t count,
                                                     bool *chosen, char **why);

PLUGREG_END_DECLS

#endif

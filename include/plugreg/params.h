/*
 * Parameters: declaring, reading, declaring at run time, attaching, changing, scopes, and lists of
 * devices, in that order. Any thread may make any of these calls.
 */
#ifndef PLUGREG_PARAMS_H
#define PLUGREG_PARAMS_H

#include <plugreg/detail/params_inline.h>
#include <plugreg/library.h>
#include <plugreg/registry.h>

#include <stdio.h>
#include <string.h>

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

/* clang-format off */

/* PLUGREG_PARAMS(set, prefix, options...), with any of the options below. */
#define PLUGREG_PARAMS(set, ...) PLUGREG_DEFINE_SET_(set, __VA_ARGS__)

/* Settings files, which need not exist. A relative user file is in $HOME. */
#define PLUGREG_SYSTEM_FILE(path) PLUGREG_OPTION_(SYSTEM_FILE, path)
#define PLUGREG_USER_FILE(path) PLUGREG_OPTION_(USER_FILE, path)
/* A file's first duplicate wins, and <PREFIX>CONF_FILE replaces the user's file. */
#define PLUGREG_NCCL_ORDER PLUGREG_OPTION_(NCCL_ORDER, PLUGREG_NULL_)
/* Someone else's names under this prefix, which are no typos. A pattern as for fnmatch(3). */
#define PLUGREG_IGNORE(pattern) PLUGREG_OPTION_(IGNORE, pattern)
/* As PLUGREG_PARAMS_CHECK, for a set that is declared at run time. */
#define PLUGREG_CHECK(function) {PLUGREG_OPTION_CHECK_, PLUGREG_NULL_, function, 0, 0}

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
    PLUGREG_GETTERS_(set, set##_##id, double, PLUGREG_AS_REAL_, false)                   \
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
/* A name for one value of an enum, a number or a switch. That number is then taken too. */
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

/* Initialises an array of struct plugreg_param_option, for the calls that take one. */
#define PLUGREG_OPTIONS(...) {__VA_ARGS__, PLUGREG_OPTION_(END, PLUGREG_NULL_)}

/* A name that no longer works. Setting it is refused with `advice`, such as "use X". */
#define PLUGREG_PARAM_REMOVED(set, id, name, advice)                              \
    PLUGREG_DEFINE_(set, set##_##id, REMOVED, name, 0, 0, PLUGREG_NULL_, advice) \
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

PLUGREG_BEGIN_DECLS

/* Parameters as data: their values, where those came from, and finding them by name. */

struct plugreg_filter;

enum plugreg_switch {
    PLUGREG_AUTO = -1,
    PLUGREG_OFF,
    PLUGREG_ON,
};

union plugreg_value {
    int64_t integer;  /* int, bool, bool-or-auto, enum */
    uint64_t natural; /* uint, size, duration */
    double real;
    const char *string;
    const struct plugreg_filter *list;
};

/* Lowest first. From PLUGREG_LAYER_SYSTEM_FILE on, a value counts as set by the user. */
enum plugreg_layer {
    PLUGREG_LAYER_DEFAULT,
    PLUGREG_LAYER_PLATFORM,
    PLUGREG_LAYER_SYSTEM_FILE,
    PLUGREG_LAYER_USER_FILE,
    PLUGREG_LAYER_CONF_FILE,
    PLUGREG_LAYER_ENVIRONMENT,
    PLUGREG_LAYER_UPDATE,
    PLUGREG_LAYER_SCOPE,
};

/* As a value in any layer: ignore what the user set in the layers below. */
#define PLUGREG_USE_DEFAULT "@default"

/* What one layer says about one name. */
struct plugreg_setting {
    const struct plugreg_setting *below; /* what it overrides; NULL at the end */
    const char *name;                    /* as it was spelt, which may be an alias */
    const char *text;                    /* NULL for a default that is unset */
    enum plugreg_layer layer;
    unsigned line;       /* 0 outside files */
    const char *file;    /* NULL outside files */
    const char *where;   /* "/etc/nccl.conf:4", "environment", "update", "default", ... */
    const char *refusal; /* NULL, or why the text is not used: "is outside 0..31" */
};

/*
 * A parameter at one moment; it never changes. For one that has not been read yet, it shows what a
 * read would have given at the last attach, check or change. Fields may be added at the end.
 */
struct plugreg_param_info {
    const char *name; /* with the prefix */
    union plugreg_value value;
    const char *text;         /* canonical: equal values have equal texts; NULL if unset */
    const char *default_text; /* the same, for the declared default */
    const struct plugreg_setting *origin;   /* the setting that gave the value */
    const struct plugreg_setting *settings; /* all, highest first, also the refused ones */
    enum plugreg_param_type type;
    bool is_set; /* by the user */
    bool live, hidden, per_host;
    const char *set;            /* "ofi" */
    const char *type_name;      /* "size" */
    const char *allowed;        /* "1..1024" or "SENDRECV, RDMA"; NULL if any value will do */
    const char *help;           /* never NULL */
    const char *deprecated;     /* the advice, or NULL */
    const char *const *aliases; /* with the prefix; ends with NULL */
};

PLUGREG_API const struct plugreg_param_info *plugreg_param_find_n(const struct plugreg *registry,
                                                                  const char *name, size_t length);

/*
 * Finds a parameter of an attached set by its whole name or an alias; NULL if absent. Of several,
 * the one attached last. Valid until the section ends. Takes no lock, and is not a first read.
 */
PLUGREG_INLINE const struct plugreg_param_info *
plugreg_param_find(const struct plugreg *registry, const char *name, struct plugreg_guard guard)
{
    (void)guard;
    return name ? plugreg_param_find_n(registry, name, strlen(name)) : PLUGREG_NULL_;
}

/*
 * Reads the parameter, in `scope` unless that is NULL, and describes it. Valid until the section
 * ends. NULL if memory ran out.
 */
PLUGREG_API const struct plugreg_param_info *
plugreg_param_describe(struct plugreg_param *param, const struct plugreg_scope *scope,
                       struct plugreg_guard guard);

/* Whether the parameter's value is the user's, or would be if it were read now. Not a first read.
 */
PLUGREG_API bool plugreg_param_is_set(struct plugreg_param *param);

/* Runs inside a read section; `info` is valid until it returns. */
typedef void plugreg_param_visitor(void *user, const struct plugreg_param_info *info);

/*
 * Visits the parameters of every attached set: the sets in order of attachment, each sorted by
 * name. Takes no lock, and is not a first read. If the environment may have changed since the
 * attach, call plugreg_params_check first.
 */
PLUGREG_API void plugreg_params_visit(const struct plugreg *registry, plugreg_param_visitor *visit,
                                      void *user);

/*
 * The same for the sets that came with the plugin in `owner`, or with NULL for those that the host
 * attached. It tells a serving plugin's from those of a retired one, and locks briefly.
 */
PLUGREG_API void plugreg_params_visit_owned(const struct plugreg *registry,
                                            const struct plugreg_library *owner,
                                            plugreg_param_visitor *visit, void *user);

/* The same for one set, attached or not. It looks at the environment first, and may lock. */
PLUGREG_API enum plugreg_status plugreg_params_visit_set(struct plugreg_params *set,
                                                         plugreg_param_visitor *visit, void *user,
                                                         char **why);

/*
 * Reads any variable, declared or not, through the layers of the attached sets whose prefix it
 * has; without such a set, or with a NULL registry, from the environment. For a declared parameter
 * this is a read, and the text is the canonical one. *setting is NULL if the variable is unset;
 * otherwise the caller frees it with free(). A line that was refused gives PLUGREG_BAD_VALUE.
 */
PLUGREG_API enum plugreg_status plugreg_variable_read(struct plugreg *registry, const char *name,
                                                      struct plugreg_setting **setting, char **why);

/*
 * Visits what the environment and the files set under an attached set's prefix, and no attached
 * set declares. `suggestion` is the name that was probably meant, or NULL. Both arguments are
 * valid until `visit` returns, which runs inside a read section.
 */
PLUGREG_API void plugreg_params_visit_unknown(const struct plugreg *registry,
                                              void (*visit)(void *user,
                                                            const struct plugreg_setting *setting,
                                                            const char *suggestion),
                                              void *user);

/*
 * Visits the lines of the set's files that set none of its parameters, lowest layer first, for a
 * host that passes them on. One that needs a shell has a refusal, and its text as it was written.
 */
PLUGREG_API enum plugreg_status
plugreg_params_visit_foreign(struct plugreg_params *set,
                             void (*visit)(void *user, const struct plugreg_setting *setting),
                             void *user, char **why);

/* Writes NAME=text and a newline, quoted so that a settings file and bash both read it back. */
PLUGREG_API void plugreg_setting_print(const char *name, const char *text, FILE *stream);

/*
 * Reads `text` as a parameter of that type and with those options would; `options` may be NULL.
 * PLUGREG_BAD_VALUE says why not. The caller frees a string or a list with free().
 */
PLUGREG_API enum plugreg_status plugreg_value_parse(enum plugreg_param_type type,
                                                    const struct plugreg_param_option *options,
                                                    const char *text, union plugreg_value *value,
                                                    char **why);

/* Declaring at run time. Such a set serves wherever a compiled one does. */

/* A list of options ends with a zeroed one, as PLUGREG_OPTIONS makes it. The struct never grows. */
struct plugreg_param_spec {
    const char *name; /* without the prefix */
    enum plugreg_param_type type;
    const char *default_text; /* as a user would write it; NULL for 0, or for unset */
    const char *help;         /* the advice, for PLUGREG_TYPE_REMOVED */
    const struct plugreg_param_option *options; /* may be NULL; PLUGREG_LIVE serves texts too */
};

PLUGREG_API enum plugreg_status
plugreg_params_create_from(const void *caller, const char *name, const char *prefix,
                           const struct plugreg_param_option *options,
                           const struct plugreg_param_spec *specs, size_t count,
                           struct plugreg_params **set, struct plugreg_param **handles, char **why);

/*
 * Makes a set of `count` parameters, and puts their handles in `handles` unless that is NULL. All
 * texts are copied. A mistake in a declaration is PLUGREG_INVALID. The set counts as the calling
 * library's, so a plugin's joins the registry at its commit. Destroy it before that library goes.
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

/*
 * Takes the set out of every registry. No use of it or its handles may be under way or follow, but
 * open sections keep what they have read. It waits and fails as an unlisten does, and the set is
 * gone either way. A compiled set is PLUGREG_INVALID. NULL is ignored.
 */
PLUGREG_API enum plugreg_status plugreg_params_destroy(struct plugreg_params *set);

/* The getters of any parameter. A live string or list is valid until the section ends. */
PLUGREG_INLINE union plugreg_value plugreg_param_value(struct plugreg_param *param)
{
    union plugreg_value value;
    value.natural = plugreg_param_word_(param, true);
    return value;
}

PLUGREG_INLINE union plugreg_value plugreg_param_scoped_value(struct plugreg_param *param,
                                                              const struct plugreg_scope *scope)
{
    union plugreg_value value;
    value.natural = plugreg_scope_word_(scope, param->set_, param, true);
    return value;
}

/*
 * Attaching. A set can be read without it; attaching it to a registry checks it, and lets it be
 * found, listed and changed by name. These calls may read files, and wait as a change does.
 */

/* The most that one settings file may hold: bytes, and lines that set something. */
#define PLUGREG_SETTINGS_BYTES_MAX (16 << 20)
#define PLUGREG_SETTINGS_MAX 250000
/* How many sets a registry takes. */
#define PLUGREG_SETS_MAX 1024

/*
 * Attaches the set, applies the registry's updates to it, checks every setting and warns of likely
 * typos. It is not a first read. PLUGREG_BAD_VALUE names every refused setting, unreadable file
 * and failed check, or PLUGREG_SYSTEM if a file may be readable next time; the set is attached all
 * the same. Attaching it again only checks it again. It stays until it is detached, the registry is
 * destroyed or its library is unloaded.
 */
PLUGREG_API enum plugreg_status plugreg_params_attach(struct plugreg *registry,
                                                      struct plugreg_params *set, char **why);

/* The same for every set that the library's own file declares; PLUGREG_NOT_FOUND if it has none. */
PLUGREG_API enum plugreg_status plugreg_params_attach_library(struct plugreg *registry,
                                                              const struct plugreg_library *library,
                                                              char **why);

/* The set keeps its values. It waits for a running change, and fails as an unlisten does. */
PLUGREG_API enum plugreg_status plugreg_params_detach(struct plugreg *registry,
                                                      struct plugreg_params *set);

/* Looks again at the parameters that have not been read, and fails as an attach does. */
PLUGREG_API enum plugreg_status plugreg_params_check(struct plugreg *registry, char **why);

/*
 * Reads every parameter now, and fails as an attach does. From then on, no read, change or reload
 * of them looks at the environment.
 */
PLUGREG_API enum plugreg_status plugreg_params_freeze(struct plugreg_params *set, char **why);

/* Sets a platform default, or with NULL takes it back. PLUGREG_FIXED after the first read. */
PLUGREG_API enum plugreg_status plugreg_param_set_default(struct plugreg_param *param,
                                                          const char *text, char **why);

/* Where a set looks. A zero field means what the set declares. The strings are copied. */
struct plugreg_sources {
    size_t size; /* sizeof this struct */
    /*
     * Replaces getenv. Called on any thread, inside a read section and with no lock held; its
     * result is copied at once. It must not read the set's parameters. plugreg's own threads call
     * it too, if a hook or a listener that they run makes a first read.
     */
    const char *(*environment)(void *user, const char *name);
    void *user;
    const char *system_file, *user_file; /* "" for none */
};

/* Applies to the first reads and reloads that follow. NULL restores what the set declares. */
PLUGREG_API enum plugreg_status plugreg_params_set_sources(struct plugreg_params *set,
                                                           const struct plugreg_sources *sources,
                                                           char **why);

/*
 * Changing parameters while they are read. A change is all or nothing, and may be made inside a
 * read section or a callback. It does not wait for readers. It waits for the changes of the same
 * registry or set that came before it, with their listeners, and fails where plugreg_take_turn
 * would.
 */

struct plugreg_assignment {
    const char *name; /* with the prefix */
    const char *text; /* NULL takes an earlier update back */
};

/*
 * Sets the parameter in every attached set that has it, and in those that are attached later.
 * Fails with PLUGREG_NOT_FOUND, PLUGREG_BAD_VALUE, or PLUGREG_FIXED if it is fixed and was read.
 * The variable of a live slot may be set even if no set declares it. The slot then swaps to the
 * plugin that it names; if that cannot be loaded, the update fails as the load does.
 */
PLUGREG_API enum plugreg_status plugreg_param_update(struct plugreg *registry, const char *name,
                                                     const char *text, char **why);

/* Takes an update back, so that the layers below show again. */
PLUGREG_API enum plugreg_status plugreg_param_reset(struct plugreg *registry, const char *name,
                                                    char **why);

/* Several at once. A view shows all of them or none. */
PLUGREG_API enum plugreg_status plugreg_params_update(struct plugreg *registry,
                                                      const struct plugreg_assignment *assignments,
                                                      size_t count, char **why);

struct plugreg_update;

/*
 * The half of an update that can go wrong; it changes nothing. Hand *update to commit or to
 * discard before the registry is destroyed. The assignments are copied.
 */
PLUGREG_API enum plugreg_status plugreg_params_prepare(struct plugreg *registry,
                                                       const struct plugreg_assignment *assignments,
                                                       size_t count, struct plugreg_update **update,
                                                       char **why);

/* What one assignment would make of its parameter. */
struct plugreg_preview {
    const char *name; /* its own, not an alias; NULL if no attached set has it */
    const char *text; /* canonical; NULL if unset */
    bool per_host;
};

/* One for each assignment of a prepared update, as of the prepare. Valid as long as the update. */
PLUGREG_API const struct plugreg_preview *
plugreg_params_preview(const struct plugreg_update *update);

/*
 * Publishes and frees a prepared update. It cannot fail unless parameters were first read, changed
 * or attached since the prepare. Then it is checked again, and fails only where the same prepare
 * would now: for instance, if a fixed parameter in it has been read meanwhile. If it sets
 * a live slot's variable, it may also fail as plugreg_slot_commit does; the values then stay.
 */
PLUGREG_API enum plugreg_status plugreg_params_commit(struct plugreg_update *update, char **why);

/* NULL is ignored. */
PLUGREG_API void plugreg_params_discard(struct plugreg_update *update);

/*
 * Reads the files of all attached sets again, and the environment of those that are not frozen.
 * Then each live slot whose variable has changed swaps. One that cannot keeps its plugin and logs
 * an error. The status is that of the values alone; plugreg_slot_follow gives a slot's.
 */
PLUGREG_API enum plugreg_status plugreg_params_reload(struct plugreg *registry, char **why);

/*
 * Reloads the files, never the environment, whenever the content of one changes or it is deleted.
 * It covers sets that are attached later. Failures are logged, and retried if they may pass. It
 * does not pass to a forked child.
 */
PLUGREG_API enum plugreg_status plugreg_params_watch(struct plugreg *registry, char **why);
PLUGREG_API void plugreg_params_unwatch(struct plugreg *registry);

/*
 * Called for each value that an update or a reload changed, once all are published: on the thread
 * that made the change, inside a read section, with no lock held. A set's listeners hear its
 * changes in order: a change that a listener makes is told once all have heard the one before.
 */
typedef void plugreg_param_listener(void *user, const struct plugreg_param_info *before,
                                    const struct plugreg_param_info *after);

PLUGREG_API enum plugreg_status plugreg_params_listen(struct plugreg_params *set,
                                                      plugreg_param_listener *listener, void *user,
                                                      char **why);

/*
 * After PLUGREG_OK the listener is not running on another thread, and is not called again. This
 * waits up to PLUGREG_HOOK_WAIT_MS for a change that is under way; after a failure the listener may
 * still be running, and another call waits again. PLUGREG_NOT_FOUND if there is no such listener.
 */
PLUGREG_API enum plugreg_status
plugreg_params_unlisten(struct plugreg_params *set, plugreg_param_listener *listener, void *user);

/*
 * Scopes and views, which the _in getters read. A getter of another set gives the scope's override
 * for it, or else its own value. Making a set's first scope or view is the first read of its live
 * parameters.
 */

/*
 * The set's values with some overridden, fixed ones too: for a communicator. The others follow the
 * set as it changes. It may also override names of the other sets in its registry, such as a
 * plugin's, and those hold for the plugin's later builds too. Any thread may call this; it blocks
 * as a change does.
 */
PLUGREG_API enum plugreg_status plugreg_scope_create(struct plugreg_params *set,
                                                     const struct plugreg_assignment *overrides,
                                                     size_t count, struct plugreg_scope **scope,
                                                     char **why);

/*
 * What the scope says of another set, for that set's getters alone. They read this inline, where
 * they would otherwise call a function. It lasts as long as both, and is not destroyed. It may
 * block as a first read does.
 */
PLUGREG_API const struct plugreg_scope *plugreg_scope_for(const struct plugreg_scope *scope,
                                                          struct plugreg_params *set);

/* No read of the scope may be under way or follow; its views stay valid. NULL is ignored. */
PLUGREG_API void plugreg_scope_destroy(struct plugreg_scope *scope);

/*
 * The values at one moment, valid until the section ends. Only a set's first view locks and
 * allocates, and gives NULL if that fails.
 */
PLUGREG_API const struct plugreg_scope *plugreg_params_view(struct plugreg_params *set,
                                                            struct plugreg_guard guard);

/* The same for a scope. It never locks or fails. */
PLUGREG_API const struct plugreg_scope *plugreg_scope_view(const struct plugreg_scope *scope,
                                                           struct plugreg_guard guard);

/* The value of a list parameter: names that choose devices, in NCCL's form `^=mlx5_0:1,mlx5_1`. */

#define PLUGREG_ANY_PORT (-1)

struct plugreg_filter_item {
    const char *text; /* "mlx5_0:1:2" */
    const char *name; /* "mlx5_0" */
    int port;         /* 1; PLUGREG_ANY_PORT if no number follows the first colon */
};

struct plugreg_filter {
    size_t count; /* 0 if the list is empty or unset */
    const struct plugreg_filter_item *items;
    bool exclude; /* it began with ^ */
    bool exact;   /* then came =; otherwise an item matches each name that starts with it */
};

/* Whether the list lets a device through. An empty list lets all through. Takes no lock. */
PLUGREG_API bool plugreg_filter_match(const struct plugreg_filter *filter, const char *name,
                                      int port);

/*
 * Reads a list parameter, in `scope` unless that is NULL, and sets chosen[i] for each of the
 * `count` names. Warns of an item that matches no name, or one name and the start of others. If
 * none is chosen, PLUGREG_NOT_FOUND names the parameter, its origin and the names.
 */
PLUGREG_API enum plugreg_status plugreg_param_select(struct plugreg_param *param,
                                                     const struct plugreg_scope *scope,
                                                     const char *const *names, size_t count,
                                                     bool *chosen, char **why);

PLUGREG_END_DECLS

#endif

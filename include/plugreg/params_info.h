/* Parameters as data: their values, where those came from, and finding them by name. */
#ifndef PLUGREG_PARAMS_INFO_H
#define PLUGREG_PARAMS_INFO_H

#include <plugreg/read.h>
#include <plugreg/registry.h>

#include <stdio.h>
#include <string.h>

PLUGREG_BEGIN_DECLS

struct plugreg_params; /* a set: ofi_params */
struct plugreg_param;  /* one parameter: ofi_cq_read_count_param */
struct plugreg_scope;
struct plugreg_filter;
struct plugreg_library;

/* The order is part of the ABI: add to the end. */
enum plugreg_param_type {
    PLUGREG_TYPE_CHECK_,
    PLUGREG_TYPE_REMOVED_,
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

/* Reads the parameter, and tells whether its value is the user's. */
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

PLUGREG_END_DECLS

#endif

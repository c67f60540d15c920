/*
 * A set of parameters, as the registry sees it. The host has only handles, which are the structs
 * that its declarations define. This is a copy of them, so that a reader never touches a library
 * that is being unloaded.
 *
 * A parameter may be looked at any number of times, by an attach or a check. Its first read is what
 * settles it: from then on a fixed one never changes, and a live one only by a change (change.h).
 *
 * What changes is published under the writer lock with PUBLISH, and read inside a section with
 * FOLLOW.
 */
#ifndef REGISTRY_PARAMS_SET_H
#define REGISTRY_PARAMS_SET_H

#include "atomics/publish.h"
#include "registry/loading/hosts.h"
#include "registry/params/values.h"

#include <plugreg/params.h>

/* Walks a list that is linked by `next`, and that no other thread changes. */
#define FOR_EACH(item, first) \
    for (__typeof__(*(first)) *(item) = (first); (item); (item) = (item)->next)

/* What the layers give one parameter: its value, and every setting of it. It never changes. */
struct resolution {
    struct plugreg_param_info info;
    struct pool *pool;
};

/* A parameter's own name, or an alias. */
struct spelling {
    struct name name;
    bool deprecated;
    struct param *param;
    struct spelling *twin; /* the next in the set that is spelt alike */
};

struct param {
    struct resolution *resolution; /* NULL until first looked at; only tentative until `read` */
    bool read;

    struct set *set;
    struct plugreg_param *handle; /* in the library */
    struct domain domain;
    struct plugreg_param_info declared; /* its value is the default */
    struct spelling *spellings;         /* its own name first */
    size_t spelling_count;
};

typedef const char *check_function(const struct plugreg_scope *values);

/* Its address names the gate of its changes. */
struct set {
    struct pool *pool;
    struct pool *handles;                /* of a set that was declared at run time; else NULL */
    const struct plugreg_params *handle; /* in the library */
    const char *name, *prefix, *conf_variable;
    const char *flaws; /* mistakes in the declarations, or NULL */
    bool nccl_order;
    const char **ignored; /* ends with NULL */
    struct plugreg_sources declared_sources;
    struct param *params; /* sorted by name */
    size_t count, spelling_count;
    check_function **checks; /* ends with NULL */
    struct host host;        /* its library, if there are checks */
    struct name_table spellings;

    /* Written under the lock, and also read inside sections. */
    struct sources *sources; /* NULL while the declared ones apply */
    struct files *files;     /* NULL until first needed */
    bool frozen;
    struct plugreg *logging; /* the newest registry that it is in, which gets its log; or NULL */
    uint64_t version;        /* grows with all that a plan may have relied on */
    uint64_t scopes_gone;    /* counts the scopes that were destroyed */
    struct list scopes;
    struct snapshot *snapshot; /* NULL until the first scope or view */
    struct list listeners;

    /* Only inside its gate: the edits that its listeners have yet to hear of. */
    struct edit *news, *last_news;

    /* Only under the lock. */
    struct membership *memberships;
    uint64_t value_changes; /* for plugreg_stamp; unlike `version`, only real changes count */
    bool unloading;         /* its library's destructors have run: `handle` may dangle */
    bool unmapped;
    struct set *next; /* among those that are unloading */
};

/* declarations.c. NULL if memory ran out. */
struct set *set_build(const struct plugreg_params *handle);
struct spelling *set_find(const struct set *set, const char *name);
/* The default as it was declared. This allocates nothing, so a list's default comes out unset. */
union plugreg_value declaration_default(const struct plugreg_param *handle);

static inline bool set_declares(const struct set *set, const char *name)
{
    return set_find(set, name);
}

/* lifetime.c. The set behind a handle, which is built at first use; NULL if memory ran out. */
struct set *set_of(struct plugreg_params *handle);

/* read.c. The same, before a value is looked at: a plugin that is being loaded is preset first. */
struct set *set_for_reading(struct plugreg_params *handle);

/* Gives the handle a set that was built for it. False if it has one by now. */
bool set_install(struct plugreg_params *handle, struct set *set);

static inline struct set *set_if_built(const struct plugreg_params *handle)
{
    return handle ? FOLLOW(handle->built_) : NULL;
}

/* The next loaded set after `previous` that lies in `library`; NULL at the end. Takes the lock. */
struct plugreg_params *set_next_in(const struct plugreg_library *library,
                                   const struct plugreg_params *previous);

static inline size_t param_index(const struct param *param)
{
    return (size_t)(param - param->set->params);
}

static inline bool param_is_removed(const struct param *param)
{
    return param->domain.type == PLUGREG_TYPE_REMOVED;
}

static inline bool set_has_prefix_of(const struct set *set, const char *name)
{
    return !strncmp(name, set->prefix, strlen(set->prefix));
}

static inline bool same_text(const char *a, const char *b)
{
    return a && b ? !strcmp(a, b) : a == b;
}

/* Makes the plans that are under way plan again. For any change that is made outside a plan. */
void set_outdate_locked(struct set *set);

/* Inside a section, which keeps the registry alive. */
#define SET_LOG(set, level, ...) \
    plugreg_log(FOLLOW((set)->logging), PLUGREG_LOG_##level, (set)->name, __VA_ARGS__)

#endif

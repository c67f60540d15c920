/*
 * Each kind has a plan: its candidates, in the order tried. Each candidate has a slot, which does
 * the counting and the closing. The adapter has no lock. What changes is published with one
 * atomic store and freed only with the adapter, and loads take turns (plugreg/turn.h).
 */
#ifndef ADAPTERS_NCCL_ADAPTER_H
#define ADAPTERS_NCCL_ADAPTER_H

#include <plugreg/nccl.h>

/* Each acquire pairs with the release that published the same field. */
#define LOAD(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)
#define STORE(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELEASE)

/* Something learnt about a candidate. It never changes. */
struct note {
    struct note *next;
    enum plugreg_status status;
    char text[];
};

enum source {
    SOURCE_OFF, /* `none`: it serves only what the host loads into its slot */
    SOURCE_DEFAULT,
    SOURCE_NAMED,
    SOURCE_BORROWED,
    SOURCE_BUILTIN,
};

struct candidate {
    struct kind *kind;
    enum source source;
    const char *name;    /* as the user wrote it; or the lender's; or the built-in's */
    struct kind *lender; /* for SOURCE_BORROWED */
    const void *builtin; /* for SOURCE_BUILTIN */

    /* The rest is atomic. */
    struct plugreg_slot *slot;     /* made when there is something to put in it */
    struct plugreg_plugin *kept;   /* a hold of our own, for PLUGREG_NCCL_KEEP */
    struct note *notes;            /* owns the next three */
    const struct note *failure;    /* why it is not loaded again */
    const struct note *table_name; /* set once it was passed over for its name */
    const struct note *file;       /* the plugreg_plugin_name of what served last */
    bool replaced;                 /* the host chose that file, so `name` no longer counts */
    bool opened;                   /* a library of its own has opened */
    uint64_t loan;                 /* the serial of the lender's plugin that was tried last */
};

struct plan {
    char *value; /* the variable's, cut into the candidates' names */
    struct plugreg_version *versions, *companion_versions;
    bool keep;
    size_t count;
    struct candidate candidates[];
};

struct kind {
    struct plugreg_nccl *nccl;
    struct plugreg_nccl_kind spec;
    struct plan *plan;     /* atomic; made at first use */
    const void *announced; /* atomic; the fallback that was logged last */
};

struct plugreg_nccl {
    struct plugreg *registry;
    const void *caller;
    struct plugreg_nccl_options options; /* with a name of our own, and without the kinds */
    size_t references;                   /* atomic; the host's, and one for each loaded plugin */
    uint64_t serials;                    /* atomic */
    size_t kind_count;
    struct kind kinds[];
};

/* The context of each plugin in our slots. */
struct loaded {
    struct plugreg_nccl_plugin view; /* first, so that a hold leads back here */
    struct plugreg_plugin *plugin;
    struct candidate *candidate;
    uint64_t serial; /* above 0 */
    max_align_t state[];
};

static inline enum plugreg_status fail_no_memory(char **why)
{
    return plugreg_fail(why, PLUGREG_NO_MEMORY, "out of memory");
}

/* adapter.c */

struct kind *kind_find(struct plugreg_nccl *nccl, const char *name);
void adapter_unreference(struct plugreg_nccl *nccl);

/* plan.c */

/* *value is NULL if the variable is unset; the caller frees it. */
enum plugreg_status kind_read_variable(const struct kind *kind, const char *variable, char **value,
                                       char **why);
/* Finds a kind by the name that the host gave, and makes its plan if this is the first use. */
enum plugreg_status kind_use(struct plugreg_nccl *nccl, const char *name, struct kind **kind,
                             char **why);
void plan_free(struct plan *plan);

/* candidate.c */

/* NULL if memory ran out. Equal notes are stored once. */
const struct note *candidate_note(struct candidate *candidate, enum plugreg_status status,
                                  const char *text);
/* Whether a failure says something about the moment, and nothing about the plugin. */
bool failure_is_transient(enum plugreg_status status);
/* Whether the user must hear of it: they named the plugin, or installed it as the default. */
bool failure_is_visible(const struct candidate *candidate, enum plugreg_status status);
/* Logs a failure, and keeps it so that the load is not tried again. */
enum plugreg_status candidate_fail(struct candidate *candidate, enum plugreg_status status,
                                   const char *text, char **why);
/* Keeps the name of a table that was not the one wanted, so that it is not loaded to look again. */
enum plugreg_status candidate_pass_over(struct candidate *candidate, const char *name, char **why);
/* Notes the file of a held plugin, so that the next load is of the same. */
enum plugreg_status candidate_remember(struct candidate *candidate,
                                       const struct plugreg_plugin *plugin, char **why);

/* load.c */

/*
 * Holds the candidate's plugin, loading it if need be. *plugin is NULL if the candidate is of no
 * use, which its notes then explain; only a transient failure is returned. `wanted` may be NULL.
 */
enum plugreg_status candidate_hold(struct candidate *candidate, const char *wanted,
                                   struct plugreg_plugin **plugin, char **why);

/* open.c */

void kind_trace(const struct kind *kind, struct plugreg_nccl_step step);
/* Tries each name that the candidate stands for. *name, the one that opened, lasts as notes do. */
enum plugreg_status candidate_open(struct candidate *candidate, struct plugreg_library **library,
                                   const char **name, char **why);

/* plugin.c */

enum plugreg_status candidate_slot(struct candidate *candidate, struct plugreg_slot **slot,
                                   char **why);

/* tables.c */

const char *table_name(const void *table);
/* The symbols of `first`, then those of `second`, which may be NULL. One free releases it all. */
struct plugreg_version *versions_list(const struct plugreg_nccl_symbols *first,
                                      const struct plugreg_nccl_symbols *second);
/* The first of `versions` that the library has; `table` is NULL if it has none. */
struct plugreg_nccl_table table_find(const struct kind *kind, const struct plugreg_library *library,
                                     const struct plugreg_version *versions);

#endif

/*
 * Each kind has a plan: its candidates, in the order in which they are tried. Each candidate has a
 * slot, whose plugins the core starts once, counts and closes. The adapter adds NCCL's rules, and
 * remembers what it has learnt of each candidate, under the writer lock (plugreg_lock).
 */
#ifndef ADAPTERS_NCCL_ADAPTER_H
#define ADAPTERS_NCCL_ADAPTER_H

#include "atomics/publish.h"
#include "registry/base/failure.h"

#include <plugreg/adapter.h>
#include <plugreg/nccl.h>

/* A failure's message, a table's name or a file's name. It lasts as long as the adapter. */
struct note {
    struct note *next;
    enum plugreg_status status;
    bool has_served; /* for a file's name; under the lock */
    char text[];
};

enum source {
    SOURCE_OFF, /* `none`: it serves only what the host loads into its slot */
    SOURCE_DEFAULT,
    SOURCE_NAMED,
    SOURCE_BORROWED,
    SOURCE_BUILTIN,
};

/* What is known of a candidate, so that later acquires need not ask the loader. */
struct findings {
    const struct note *failure;    /* why it is not loaded again */
    const struct note *table_name; /* set once it was passed over for its name */
    const struct note *chosen; /* the file that the host put into its slot, in place of `name` */
    uint64_t choices;          /* how often it did; what was learnt before the last is void */
    uint64_t lender_serial;    /* of the lender's plugin that was tried last */
    bool opened;               /* a library of its own has opened */
    bool has_served;
    bool is_off; /* the plugreg command has put `none` into its slot */
};

/* Its address is the gate of its loads. */
struct candidate {
    struct kind *kind;
    enum source source;
    const char *name;    /* as the user wrote it; or the lender's; or the built-in's */
    struct kind *lender; /* for SOURCE_BORROWED */
    const void *builtin; /* for SOURCE_BUILTIN */

    /* Under the lock. The first three are also read without it. */
    struct plugreg_slot *slot;          /* made when it is first needed */
    struct plugreg_plugin *kept;        /* a hold of our own, for PLUGREG_NCCL_KEEP */
    struct plugreg_first_choice *first; /* in a fixed kind, the build that has served */
    struct plugreg_plugin *last; /* another, so that a destroy decides the order of the finis */
    bool failed_admit;           /* which the next admit that succeeds takes back */
    struct note *notes;
    struct findings findings;
    size_t communicators; /* counted only in a plan that has rivals */
};

/* Its address is the gate of an exclusive plan's choices. */
struct plan {
    char *value; /* the variable's, cut into the candidates' names */
    struct plugreg_version *versions, *companion_versions;
    bool keep;
    bool has_rivals;   /* it has several external candidates */
    bool is_exclusive; /* and may use only one at a time */
    size_t count;
    struct candidate candidates[];
};

/* Its address is the gate of its serial hooks. */
struct kind {
    struct plugreg_nccl *nccl;
    struct plugreg_nccl_kind spec;
    struct plugreg_hosts *hosts; /* of the hooks that an acquire and a release call */

    /* Written under the lock. */
    struct plan *plan;     /* made at first use */
    const void *announced; /* the fallback that was logged last */
};

struct plugreg_nccl {
    struct plugreg *registry;
    const void *caller;
    struct plugreg_nccl_options options; /* with a name of our own, and without the kinds */
    size_t references; /* under the lock: the host's, and one for each loaded plugin */
    uint64_t serials;  /* under the lock */
    size_t kind_count;
    struct kind kinds[];
};

#define CANDIDATES_EACH(item, nccl)                                                            \
    for (const struct kind *kind_ = (nccl)->kinds; kind_ < (nccl)->kinds + (nccl)->kind_count; \
         kind_++)                                                                              \
        for (struct candidate * (item) = kind_->plan ? kind_->plan->candidates : NULL;         \
             (item) && (item) < kind_->plan->candidates + kind_->plan->count; (item)++)

/* The context of each plugin in our slots. */
struct loaded {
    struct plugreg_nccl_plugin view; /* first, so that a hold leads back here */
    struct plugreg_plugin *plugin;
    struct candidate *candidate;
    const struct note *file;            /* what to load to get it again */
    struct plugreg_first_choice *first; /* until its candidate takes it */
    uint64_t serial;                    /* above 0 */
    uint64_t choices; /* under the lock: the candidate's, when it was last published */
    max_align_t state[];
};

/* adapter.c */

struct kind *kind_find(struct plugreg_nccl *nccl, const char *name);
void adapter_unreference(struct plugreg_nccl *nccl);

/* plan.c */

/* *value is NULL if the variable is unset; the caller frees it. */
enum plugreg_status kind_read_variable(const struct kind *kind, const char *variable, char **value,
                                       char **why);

/* Makes its plan, if this is its first use. */
enum plugreg_status kind_plan(struct kind *kind, char **why);

/* Finds a kind by the name that the host gave. */
enum plugreg_status kind_named(struct plugreg_nccl *nccl, const char *name, struct kind **kind,
                               char **why);
void plan_free(struct plan *plan);

/* candidate.c */

struct findings candidate_findings(const struct candidate *candidate);

/* Whether `none` holds for it, by its variable or by the plugreg command. */
bool candidate_is_off(const struct candidate *candidate, const struct findings *findings);

/* NULL if there is none yet. */
struct note *candidate_find_note_locked(const struct candidate *candidate,
                                        enum plugreg_status status, const char *text);

/* NULL if memory ran out. Equal notes are stored once. */
struct note *candidate_note(struct candidate *candidate, enum plugreg_status status,
                            const char *text);

/* Whether the user must hear of it: they named the plugin, or installed it as the default. */
bool failure_is_visible(const struct candidate *candidate, const struct findings *findings,
                        enum plugreg_status status);

/*
 * These keep a failure that will not pass, which they log, and the name of a table that was not the
 * one wanted. Both are dropped if the host has chosen another file since `choices`.
 */
enum plugreg_status candidate_fail(struct candidate *candidate, uint64_t choices,
                                   enum plugreg_status status, const char *text, char **why);
enum plugreg_status candidate_pass_over(struct candidate *candidate, uint64_t choices,
                                        const char *name, char **why);

/* choice.c */

/* A borrower has its lender's library, and a built-in has none. */
bool candidate_has_own_file(const struct candidate *candidate);

/* The hooks of struct plugreg_slot_extras. */
void choice_note_published_locked(void *user, const struct plugreg_plugin *plugin, bool offered);
enum plugreg_status choice_check_locked(void *user, bool loads, char **why);
const char *choice_get_locked(void *user);
void choice_set_locked(void *user, const char *choice);
bool choice_has_failed_locked(void *user);

/* load.c */

/*
 * Holds the candidate's plugin, loading it if need be. *plugin is NULL if the candidate is of no
 * use, which its findings or *refusals then explain. Only a failure that may pass is returned.
 * `wanted` may be NULL.
 */
enum plugreg_status candidate_hold(struct candidate *candidate, const char *wanted,
                                   struct plugreg_plugin **plugin, char **refusals, char **why);

/* Opens the library that the kind would lend now; *library is NULL if there is none. */
enum plugreg_status kind_lend(const struct kind *kind, struct plugreg_library **library,
                              char **why);

/* exclusive.c: PLUGREG_NCCL_ONE_EXTERNAL */

/* The other external candidate that is held, and so keeps this one from being loaded; or NULL. */
const struct candidate *exclusive_rival_locked(const struct candidate *candidate);

/* Runs a load that may initialise the candidate, once the others have been finalised. */
enum plugreg_status exclusive_run(struct candidate *candidate,
                                  enum plugreg_status (*load)(void *user, char **why), void *user,
                                  char **why);

/* open.c */

struct opened {
    struct plugreg_library *library;
    struct note *name; /* what it was opened as */
    bool may_pass;     /* of a failure */
};

void kind_trace(const struct kind *kind, struct plugreg_nccl_step step);

/* Tries each name that the candidate stands for. */
enum plugreg_status candidate_open(struct candidate *candidate, struct opened *opened, char **why);

/* plugin.c */

enum plugreg_status candidate_slot(struct candidate *candidate, struct plugreg_slot **slot,
                                   char **why);

/* The plugin in its slot, or NULL. In a read section, or with the lock. */
struct plugreg_plugin *candidate_serving(const struct candidate *candidate);

/* tables.c */

const char *table_name(const void *table);

/* The symbols of `first`, then those of `second`, which may be NULL. One free releases it all. */
struct plugreg_version *versions_list(const struct plugreg_nccl_symbols *first,
                                      const struct plugreg_nccl_symbols *second);

struct plugreg_nccl_table table_of(struct plugreg_export found);

#endif

/*
 * Every change to parameters is planned aside with no lock, since planning reads files and calls
 * the host, and then published in one hold of the lock. If anything else was published in between,
 * it is planned again:
 *
 *     do {
 *         change_start(&change);
 *         ...
 *     } while (!change_publish(&change, NULL));
 */
#ifndef REGISTRY_PARAMS_CHANGE_H
#define REGISTRY_PARAMS_CHANGE_H

#include "registry/params/resolve.h"
#include "registry/process/first_use.h"

/*
 * Writers take turns, so that plans are rarely wasted and listeners hear of changes in order.
 * Nothing but that depends on it: after a second, a writer goes ahead. A turn is also a section.
 */
struct turn {
    struct first_use_turn place;
    bool taken;
    struct plugreg_guard guard;
};
void turn_begin(struct turn *turn);
void turn_end(struct turn *turn);

struct edit {
    struct edit *next;
    struct param *param;
    const struct resolution *before; /* NULL if it was never looked at */
    struct resolution *after;
    bool notify;
};

/* What a change does to one set. */
struct draft {
    struct draft *next;
    struct set *set;
    struct files *files; /* NULL if they stay */
    struct edit *edits, **last_edit;
    struct edit **edit_of; /* by index; NULL where the parameter stays */
    struct new_view *views;
    enum {
        READ_NONE,
        READ_LIVE,
        READ_ALL, /* and freeze */
    } reads;      /* what this is the first read of */
};

/* All zero is one that has not started. */
struct change {
    struct pool *scratch;
    struct owned_pool *owned;
    struct draft *drafts;
    uint64_t version;
    bool sealed;
    bool notifies;         /* listeners hear of parameters that have not been read, too */
    struct report report;  /* a plan with a failure in it is not published */
    struct report verdict; /* what is wrong, and does not keep it from being published */
};

/* Forgets an earlier plan. */
void change_start(struct change *change);

/* These give NULL if memory ran out, which is reported. */
void *change_alloc(struct change *change, size_t size); /* until the next start or finish */
struct draft *change_draft(struct change *change, struct set *set);
/* For what the change will publish. It is freed unless that happens. */
struct pool *change_pool(struct change *change);
/* What the parameter would become, with the plan so far. */
struct resolution *change_resolve(struct change *change, const struct param *param,
                                  struct inputs inputs);

/* Takes `after` into the plan. False if it is not: the parameter is fixed, and would change. */
bool change_edit(struct change *change, struct param *param, struct resolution *after);

/* Plans to publish the files as files_load reads them now. False if memory ran out. */
bool change_load_files(struct change *change, struct draft *draft, bool choose_again);

/* What the set would have if the draft were published. */
const struct files *draft_files(const struct draft *draft);
struct resolution *draft_resolution(const struct draft *draft, const struct param *param);

/* Plans a new look at the parameters that have not been read. NULL if the plan cannot go on. */
struct draft *change_examine(struct change *change, struct set *set);

/* The last step of planning. change_publish takes it if the planner did not. */
void change_seal(struct change *change);

/* What a planner publishes besides values. */
struct also {
    void (*reserve_locked)(struct change *change, void *user); /* may be NULL, and may report */
    void (*publish_locked)(void *user);                        /* after the values */
    void *user;
};

/*
 * False if the plan is out of date. Otherwise it has failed, or it is published, logged and told to
 * the listeners. `also` may be NULL.
 */
bool change_publish(struct change *change, const struct also *also);

/* Frees the change and returns its report, or else its verdict. Needs no turn, and touches no set.
 */
enum plugreg_status change_finish(struct change *change, char **why);

/* For whatever a plan may have relied on. */
void changes_outdate_locked(void);

/* checks.c. Reports the checks that fail: all, or only those that read what the draft changes. */
void checks_run(struct change *change, const struct draft *draft, bool only_changed);
/* The same for one scope, and then only those that read an override. */
void checks_run_in_new_scope(struct change *change, const struct draft *draft,
                             const struct scope *scope);

/* listeners.c */
void listeners_tell(const struct edit *edit);
void listeners_retire_locked(struct set *set);

#endif

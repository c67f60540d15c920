/*
 * A change is any write to parameters: an update, a reload, an attach, a new scope. It first makes
 * a plan, with no lock, since planning reads files and calls the host. The plan has a draft for
 * each set that it touches, and each draft has an edit for each parameter that gets a new
 * resolution. The whole plan is then published in one hold of the lock, or none of it is.
 *
 * From the plan to the last listener, a change is in the gate of its registry and then in those of
 * its sets. So changes come in order, and none undoes another's plan. Some things take no gate,
 * such as a first read. If one of them alters what the plan relied on, the change plans again.
 */
#ifndef REGISTRY_PARAMS_CHANGE_H
#define REGISTRY_PARAMS_CHANGE_H

#include "registry/params/resolve.h"

struct scope;

/* What a change does to one parameter. */
struct edit {
    struct edit *next, *next_news; /* in its draft; in the queue for the set's listeners */
    struct param *param;
    const struct resolution *before; /* NULL if it was never looked at */
    struct resolution *after;
    bool was_read;
};

/* What a change does to one set. */
struct draft {
    struct draft *next;
    struct set *set;
    uint64_t version, scopes_gone;       /* the set's, when the plan began */
    struct files *files;                 /* NULL if they stay */
    const struct host_files *host_files; /* NULL if what they said stays */
    struct edit *edits, **last_edit;
    struct edit **edit_of; /* by index, and NULL where the parameter stays; NULL with no edits */
    struct snapshot *snapshot; /* NULL if it stays */
    struct new_view *views;
    bool is_examined;    /* the plan has looked at all its unread parameters */
    const char *refusal; /* why a retired plugin stays as it is */
    enum {
        READ_NONE,
        READ_LIVE,
        READ_ALL, /* and freeze */
    } reads;      /* the parameters for which publishing counts as the first read */
};

/* One change, with its plan. All zero is one that has no plan yet. */
struct change {
    struct pool *scratch;     /* holds the plan itself */
    struct owned_pool *owned; /* what it will publish */
    struct draft *drafts, *last_draft;
    uint64_t registry_version, sets_left; /* the registry's, when the plan began */
    struct callees *callees;              /* while it runs */
    bool notifies;         /* listeners hear of parameters that have not been read, too */
    bool is_outdated;      /* as its planner's reserve_locked has found */
    bool is_heard_later;   /* a listener made it, and its edits wait until that one has returned */
    struct report report;  /* a plan with a failure in it is not published */
    struct report verdict; /* what is wrong, and does not keep it from being published */
};

/* A planner is what differs between the kinds of change. Each function but `plan` may be NULL. */
struct planner {
    struct plugreg *registry; /* NULL for a change of one set by itself */

    /* Its sets: this one, or this library's, or else those that have one of these names. */
    struct set *set;
    const struct plugreg_library *library;
    const struct plugreg_assignment *assignments; /* NULL for any name */
    size_t count;
    bool notes_refusal; /* tell the observer if the change is refused */

    void (*plan)(struct change *change, void *user);
    /* The last chance to fail, by a report; or, by returning false, to publish nothing. */
    bool (*reserve_locked)(struct change *change, void *user);
    void (*publish_locked)(void *user);                   /* after the values */
    void (*published)(struct change *change, void *user); /* after the listeners */
    void *user;
};

/*
 * Plans, publishes, logs and tells the listeners. If the change has a plan from a prepare, and
 * nothing that it relied on has changed, that plan is used.
 */
void change_run(struct change *change, const struct planner *planner);

/* Frees the change and returns its report, or else its verdict. It touches no set. */
enum plugreg_status change_finish(struct change *change, char **why);

/* Both, for a new change. */
enum plugreg_status change_make(const struct planner *planner, char **why);

/* Visits the planner's sets, in a section. If a visit returns false, it stops and does so too. */
bool planner_visit_sets(const struct planner *planner, bool (*visit)(struct set *set, void *user),
                        void *user);

/* For a teardown: waits for the change that is under way on another thread. It logs a failure. */
enum plugreg_status set_wait_for_change(const struct set *set);

/* plan.c: what a planner calls. */

/* These give NULL if memory ran out, which is reported. */
void *change_alloc(struct change *change, size_t size); /* until the next start or finish */
struct draft *change_draft(struct change *change, struct set *set);
/* The set's draft if the plan has one, and otherwise NULL. It makes none. */
struct draft *change_find_draft(const struct change *change, const struct set *set);
/*
 * A pool for what the change will publish; it is freed unless that happens. The first makes one,
 * and the second takes over `pool`, even if it fails.
 */
struct pool *change_pool(struct change *change);
bool change_own(struct change *change, struct pool *pool);
/* Frees one of those with the plan, even if that is published. */
void change_disown(struct change *change, struct pool *pool);

/* After publishing: gives up the pools that the sets now use. The second frees all the others. */
void change_hand_over_locked(const struct change *change);
void change_free_plan(struct change *change);

/* What the parameter would become, with the plan so far. */
struct resolution *change_resolve(struct change *change, const struct param *param,
                                  struct inputs inputs);

/* Takes `after` into the plan. False if it cannot: the parameter is fixed, and would change. */
bool change_edit(struct change *change, struct param *param, struct resolution *after);

/* Plans to publish the files as files_load reads them now. False if memory ran out. */
bool change_load_files(struct change *change, struct draft *draft, bool choose_again);

/* What the set would have if the draft were published. */
const struct files *draft_files(const struct draft *draft);
struct resolution *draft_resolution(const struct draft *draft, const struct param *param);

const struct edit *draft_edit(const struct draft *draft, const struct param *param);

/* Plans a new look at one parameter, unless it has been read. NULL if the plan cannot go on. */
const struct resolution *change_look(struct change *change, struct draft *draft,
                                     struct param *param);

/* Plans a new look at the parameters that have not been read. NULL if the plan cannot go on. */
struct draft *change_examine(struct change *change, struct set *set);

/* checks.c. Reports the checks that fail: all, or only those that read what the draft changes. */
void checks_run(struct change *change, struct draft *draft, bool only_changed);
/* The same for one scope, and then only those that read an override. */
void checks_run_in_new_scope(struct change *change, struct draft *draft, struct scope *scope);

/* listeners.c */
void listeners_queue(struct edit *edit);
/* Tells what is queued, unless this thread is doing so already. */
void listeners_tell(struct change *change, struct set *set);
void listeners_stop(struct set *set);
void listeners_retire_locked(struct set *set);

#endif

/* Which sets are attached to which registry, and the registry's table of their names. */
#ifndef REGISTRY_PARAMS_MEMBERS_H
#define REGISTRY_PARAMS_MEMBERS_H

#include "registry/params/change.h"
#include "registry/process/registry_state.h"

/*
 * One name of one parameter. Of those that are spelt alike, the table holds the newest, and `next`
 * leads to the older ones.
 */
struct entry {
    struct name name;
    struct param *param;
    struct entry *next; /* under the lock */
};

/*
 * That one set is in one registry. The set shows there while the host has attached it or a plugin
 * that brought it serves. After that it is a follower (followers.c) until those plugins are closed.
 */
struct membership {
    struct list_link link; /* in the registry's sets */
    struct follower {
        struct list_link link; /* in its followers instead, once its plugins are retired */
    } follower;
    struct set *set;
    struct pool *pool;
    struct entry *entries;

    /* Only under the lock. */
    struct plugreg *registry; /* NULL once it has ended */
    struct membership *next_of_set;
    bool by_host;                          /* the host attached it; also read without the lock */
    const struct plugreg_library *library; /* of the plugins that brought it */
    size_t plugins;                        /* those that serve */
    size_t retired;                        /* those that have served, and are not closed yet */
    bool follows;                          /* it is among the followers */
};

static inline struct membership *membership_of(const struct follower *follower)
{
    return (struct membership *)((uintptr_t)follower - offsetof(struct membership, follower));
}

#define MEMBERSHIPS_EACH(item, registry) LIST_EACH (struct membership, item, &(registry)->sets)
#define FOLLOWERS_EACH(item, registry) LIST_EACH (struct follower, item, &(registry)->followers)

/* In a section, or with the lock. */
static inline struct entry *entry_find(const struct plugreg *registry, const char *name)
{
    return (struct entry *)name_table_find(&registry->params, name, strlen(name));
}
/* The next that is spelt alike, or NULL. Takes the lock. */
struct entry *entry_older(const struct entry *entry);
struct membership *membership_find(const struct plugreg *registry, const struct set *set);

/* NULL if memory ran out, which is reported. */
struct membership *membership_make(struct change *change, struct set *set);
/* Room for the set's names was reserved. */
void membership_begin_locked(struct plugreg *registry, struct membership *membership);
/* Hides the set from the registry. The membership's memory stays with the set until retired. */
void membership_end_locked(struct membership *membership);
void membership_retire_locked(struct membership *membership);

/* update.c. What the registry remembers of updates, for sets that come later; or NULL. */
const char *remembered_update(const struct plugreg *registry, const char *name);
/* The same for a plugin that is being prepared, with the update that has chosen it counted in. */
const char *coming_update(const struct plugreg *registry, const char *name);
void remembered_clear_locked(struct plugreg *registry);
bool assignments_are_named(const struct plugreg_assignment *assignments, size_t count);
/* Plans new inputs for the parameter, or reports why it cannot take them. */
void plan_checked_edit(struct change *change, struct param *param, struct inputs inputs);

/* typos.c. A name that is close to `name`, or NULL. */
const char *suggest_in_set(const struct set *set, const char *name);
const char *suggest_in_registry(const struct plugreg *registry, const char *name);
void report_unknown_name(struct report *report, const char *name, const char *suggestion);
void warn_of_typos(const struct plugreg *registry, const struct draft *draft, bool in_environment);

/* watching.c. Watches the files that are not watched yet, if the registry watches any. */
void watches_extend(struct plugreg *registry);
void watches_stop_locked(struct plugreg *registry);
/* False if the file's watch has not found this content complete, so that it may be half of it. */
bool watches_vouch_for(const struct plugreg *registry, const struct conf *conf);

/* host_files.c. Whether `set` reads the files of `host`. */
bool set_extends(const struct set *set, bool by_plugin, const struct set *host, bool by_host);
/*
 * Fills in the draft's `host_files`, as the plan has them so far. `newcomer` is NULL, or a further
 * host that is about to join. True if the plan has read any of them anew.
 */
bool plan_host_files(struct change *change, struct draft *draft, const struct plugreg *registry,
                     bool by_plugin, const struct set *newcomer);
/* The same for a first read, which gets NULL if the set has no host. False if memory ran out. */
bool host_files_current(struct pool *pool, const struct set *set, const struct host_files **hosts);

/*
 * followers.c. Runs `plan` for each retired plugin's set. One that cannot take the change stays as
 * it is, with a warning, and does not refuse it.
 */
void plan_followers(struct change *change, const struct plugreg *registry,
                    void (*plan)(struct change *change, struct set *set, void *user), void *user);
/* Makes a warning of what the plan has reported so far, unless memory ran out. */
void follower_excuse(struct change *change, struct set *set);
bool followers_declare(const struct plugreg *registry, const char *name);

/* lookup.c */
void set_visit(const struct set *set, plugreg_param_visitor *visit, void *user);
/* What plugreg_variable_read would give for a name that no set declares, after that update. */
enum plugreg_status variable_preview(struct plugreg *registry, struct plugreg_assignment update,
                                     struct plugreg_setting **setting, char **why);

/* reload.c. Plans the reloads that a set has missed while it was not in the registry. */
void plan_missed_reloads(struct change *change, const struct plugreg *registry, struct set *set);
/*
 * Reloads the sets whose files have changed, without the environment. With `only_complete` it is
 * PLUGREG_IN_USE while one of them may be half-written. *read is a hash of all that it has read.
 */
enum plugreg_status reload_for_watch(struct plugreg *registry, bool only_complete, uint64_t *read,
                                     char **why);
/* After a reload that was published: lets the live slots follow their variables. */
enum plugreg_status reload_slots(struct plugreg *registry, bool by_watch);

#endif

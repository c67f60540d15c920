/*
 * A scope holds only its overrides, which never change. For every other parameter a getter reads
 * the set's own value, or in a view the set's snapshot.
 */
#ifndef REGISTRY_PARAMS_SCOPE_H
#define REGISTRY_PARAMS_SCOPE_H

#include "registry/params/change.h"

/* The values of a set at one moment, by index. A fixed one that was unread then is NULL. */
struct snapshot {
    struct pool *pool; /* which also holds the views that were made with it */
    struct lens *view; /* with no overrides */
    const struct resolution **resolutions;
    uint64_t words[];
};

/*
 * A lens is what a public `struct plugreg_scope *` points into: the table that the getters read. It
 * shows a scope, a view, or the values on trial before a check.
 */
struct lens {
    struct set *set;
    struct scope *scope;       /* whose overrides it shows, or NULL */
    struct snapshot *snapshot; /* for a view */
    struct trial *trial;
    uintptr_t mask;               /* must come just before the cells: the getters read it there */
    struct plugreg_cell_ cells[]; /* the public pointer is to these */
};

struct override {
    const struct param *param;
    const struct resolution *resolution;
    size_t order; /* among those that the host gave */
};

struct scope {
    struct pool *pool;
    struct set *set;
    struct list_link link;
    struct lens *lens, *view;   /* over the set's own values; over its snapshot */
    struct override *overrides; /* sorted by parameter */
    size_t count;
    bool is_gone; /* destroyed, though a plan may still see it */

    /* Its overrides of other sets' names. Each such set gets a scope of its own: a part. */
    struct plugreg_assignment *foreign;
    size_t foreign_count;
    struct list parts;
    struct part {
        struct list_link link;
        struct scope *whole; /* NULL unless this is a part */
    } part;
};

static inline struct scope *scope_of_part(const struct part *part)
{
    return (struct scope *)((uintptr_t)part - offsetof(struct scope, part));
}

static inline struct lens *lens_of(const struct plugreg_scope *scope)
{
    return (struct lens *)((uintptr_t)scope - offsetof(struct lens, cells));
}

static inline struct plugreg_scope *lens_public(struct lens *lens)
{
    return (struct plugreg_scope *)lens->cells;
}

/* Pairs with the acquire in PLUGREG_LOAD_WORD_. */
static inline void word_store(uint64_t *word, const struct resolution *resolution)
{
    PUBLISH(*word, resolution->info.value.natural);
}

/* lens.c */

/* `scope` and `snapshot` may be NULL. NULL if memory ran out. */
struct lens *lens_make(struct pool *pool, struct set *set, struct scope *scope,
                       struct snapshot *snapshot);
/* Sends every read to the slow path. */
void lens_close(struct lens *lens);

/* NULL if the parameter is not overridden; `scope` may be NULL. */
const struct resolution *scope_override(const struct scope *scope, const struct param *param);

/* What the slow path of a getter reads, inside a section. NULL if memory ran out. */
const struct resolution *lens_take(const struct lens *lens, struct param *param);

/* views.c. A change of a live value replaces the snapshot, and with it each scope's view. */

void views_plan(struct change *change, struct draft *draft);
void views_publish_locked(const struct draft *draft);
/* The snapshot that the set has once the draft is published, which gets one if it had none. */
struct snapshot *views_need_snapshot(struct change *change, struct draft *draft);

/* scope.c */

/* The scope that holds its overrides for another set, made now if need be. In a section. */
enum plugreg_status scope_part_for(struct scope *whole, struct set *set, struct scope **part);
void scope_retire_locked(struct scope *scope);

/* checks.c. Notes the read. */
const struct resolution *trial_take(struct trial *trial, const struct scope *scope,
                                    struct param *param);

#endif

/* An array of one set's values: a scope, a view of one, or values on trial before a check. */
#ifndef REGISTRY_PARAMS_SCOPE_H
#define REGISTRY_PARAMS_SCOPE_H

#include "registry/params/change.h"

struct scope {
    struct pool *pool;
    struct set *set;
    struct list_link link;
    struct scope *view;                  /* a view is its own */
    const struct resolution **own;       /* by index; NULL where the set's own value shows */
    struct trial *trial;                 /* notes each read; NULL unless on trial */
    bool is_gone;                        /* destroyed, though a plan may still see it */
    const struct plugreg_params *handle; /* the getters look for it just before the words */
    uint64_t words[];                    /* the public pointer is to these */
};

/* checks.c */
void trial_note(struct trial *trial, const struct param *param);

static inline struct scope *scope_of(const struct plugreg_scope *scope)
{
    return (struct scope *)((uintptr_t)scope - offsetof(struct scope, words));
}

static inline struct plugreg_scope *scope_public(struct scope *scope)
{
    return (struct plugreg_scope *)scope->words;
}

/* Pairs with the acquire in PLUGREG_LOAD_WORD_. */
static inline void word_store(uint64_t *word, const struct resolution *resolution)
{
    PUBLISH(*word, resolution->info.value.natural);
}

/* With every word unread. NULL if memory ran out, which is reported. */
struct scope *scope_make(struct change *change, struct pool *pool, struct set *set);

/* What the slow path of a getter reads, inside a section. NULL if memory ran out. */
const struct resolution *scope_take(struct scope *scope, struct param *param);

/* Passes a parameter's new value on to the scopes that do not override it. */
void scopes_follow_locked(const struct param *param, const struct resolution *resolution);

/* A change of a live value replaces the view of each scope. */
void views_plan(struct change *change, struct draft *draft);
void views_publish_locked(const struct draft *draft);

void scope_retire_locked(struct scope *scope);

#endif

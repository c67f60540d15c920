/* A slot, as its writers see it. */
#ifndef REGISTRY_SLOTS_SLOT_H
#define REGISTRY_SLOTS_SLOT_H

#include "registry/process/registry_state.h"
#include "registry/slots/config.h"

#include <plugreg/slot.h>

struct plugreg_slot {
    /* One cache line serves a lookup and the call that follows it. */
    _Alignas(64) struct plugreg_slot_head_ head;
    struct name name;

    /* The rest is under the writer lock. */
    struct plugreg *registry;   /* never changes */
    struct slot_config *config; /* NULL once removed */
    struct cds_list_head link;
    struct cds_list_head plugins; /* from their init until they are closed */
    struct slot_watch *watch;
    bool watching;
    bool settled; /* first use found nothing, as an optional slot may; also read without the lock */
    char text[];
};

/*
 * Walks a list of slots or plugins by `next` or `prev`; the body may free `item`. liburcu's macros
 * end on a pointer that takes the list's head for an item, which is misaligned for these types.
 */
#define FOR_EACH_ALIGNED(item, list, way)                                  \
    for (struct cds_list_head *item##_link = (list)->way;                  \
         item##_link != (list) &&                                          \
         ((item) = cds_list_entry(item##_link, __typeof__(*(item)), link), \
         item##_link = item##_link->way);)

/* One load: a slot, with a reference to the config that it had when the load began. */
struct load {
    struct plugreg_slot *slot;
    struct slot_config *config;
    bool occupied; /* at that time */
    bool watched;  /* no caller gets its failure, so even a quiet slot logs it */
};

/* When a finished load may publish. */
enum commit_condition {
    COMMIT_ALWAYS,
    COMMIT_IF_EMPTY,
    COMMIT_IF_WATCHED, /* the slot still watches the file that was loaded */
};

enum plugreg_status slot_load(struct plugreg_slot *slot, const char *name,
                              enum commit_condition condition, char **why);

/* Takes over one use of `plugin`, which may be NULL, and drops the slot's use of the old one. */
void slot_publish_locked(struct plugreg_slot *slot, struct plugreg_plugin *plugin);

/*
 * Prepares `name`, or the default choice. With `fall_back`, *plugin may be set beside the failure
 * of a plugin that was named. Messages do not name the slot.
 */
enum plugreg_status slot_choose(const struct load *load, const char *name, bool fall_back,
                                struct plugreg_plugin **plugin, char **why);

/* Points a watching slot's watch at the file that it serves now. Call it without the lock. */
enum plugreg_status slot_follow_file(struct plugreg_slot *slot, char **why);
void slot_stop_watch_locked(struct plugreg_slot *slot);
bool slot_watches_locked(const struct plugreg_slot *slot, const char *name);

/* The two stages of plugreg_destroy. */
void slots_remove_all_locked(struct plugreg *registry);
void slots_free_all_locked(struct plugreg *registry);

#endif

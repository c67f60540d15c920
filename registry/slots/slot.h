/* A slot, as its writers see it. */
#ifndef REGISTRY_SLOTS_SLOT_H
#define REGISTRY_SLOTS_SLOT_H

#include "registry/params/params.h"
#include "registry/plugins/instance.h"
#include "registry/slots/config.h"

#include <plugreg/slot.h>

#include <urcu/compiler.h>

/*
 * Three addresses in a slot name gates. A first use enters the other two from inside the first.
 *
 *   the slot   its first use
 *   owner      its adapt and init hooks
 *   tenures    its published and retired hooks
 */
struct plugreg_slot {
    /* One cache line serves a lookup and the call that follows it. */
    _Alignas(64) struct plugreg_slot_head_ head;
    struct name name;

    /* The rest is under the writer lock. */
    struct owner owner; /* its spec is a struct slot_config, and NULL once the slot is removed */
    struct plugreg_slot *next;
    struct slot_watch *watch;
    struct tenure *tenures; /* oldest first */
    bool has_followed;      /* it is on the registry's `following` list, for good */
    bool watching;
    bool rolled_back; /* its plugin came by a rollback, and the file has not changed since */
    bool settled;     /* an optional slot's first use found nothing; also read without the lock */
};

/* memory.c. An empty slot that lasts as long as the registry; NULL if memory ran out. */
struct plugreg_slot *slot_allocate_locked(struct plugreg *registry, const char *name,
                                          size_t length);

static inline struct plugreg_slot *slot_of(struct name *name)
{
    return name ? caa_container_of(name, struct plugreg_slot, name) : NULL;
}

static inline struct slot_config *slot_config_locked(const struct plugreg_slot *slot)
{
    return slot->owner.spec;
}

/* What must be true for a load to publish, such as that the slot is empty. Zero is always. */
struct condition {
    bool (*holds_locked)(const void *user);
    const void *user;
};

/* One load: a slot, with a reference to the config that it had when the load began. */
struct load {
    struct plugreg_slot *slot;
    struct condition condition;
    bool is_watch; /* by a watch or a reload: no caller gets its failure, and no fallback */
    enum plugreg_status logged; /* the failure of the try before, which is not logged again */
    const struct plugreg_setting *variable; /* stands in for the slot's own; its text may be NULL */
    int *parcel; /* if set, what is chosen is packed into this, and nothing is loaded */

    struct slot_config *config;
    bool occupied; /* at that time */

    struct holds holds;
    struct params_load outer;
};

/* load.c. Fill the members of *load that come before `config`. */
enum plugreg_status slot_load(struct load *load, const char *name, char **why);
enum plugreg_status slot_prepare(struct load *load, const char *name,
                                 struct plugreg_plugin **plugin, char **why);

/* Whether a plugin that was made with `config` may be put into the slot now. */
enum plugreg_status slot_check_locked(const struct plugreg_slot *slot,
                                      const struct slot_config *config, char **why);

/* Logs a failure, and returns it with the slot's name in front. Frees `message`. */
enum plugreg_status slot_report(const struct plugreg_slot *slot, bool quiet,
                                enum plugreg_status status, char *message, char **why);

/* commit.c. Takes over a load's use of `plugin`. A condition that does not hold is no failure. */
enum plugreg_status slot_commit(struct plugreg_plugin *plugin, struct condition condition,
                                bool is_offer, char **why);
/* Commits a prepared plugin. The caller then has to call tenures_tell_unlocking. */
enum plugreg_status slot_commit_untold(struct plugreg_plugin *plugin, char **why);
/* As plugreg_slot_commit of a prepared plugin that served before. A watch leaves it alone. */
enum plugreg_status slot_commit_rollback(struct plugreg_plugin *plugin, char **why);
/* Ends a host's prepare with all of the commit that can fail. A failure discards the plugin. */
enum plugreg_status slot_plan_commit(struct plugreg_plugin **plugin, char **why);

bool slot_is_empty_locked(const void *slot);
/* The caller then has to call tenures_tell_unlocking. */
void slot_empty_locked(struct plugreg_slot *slot);

/* The `choice_locked` of an adapter's slot; NULL for any other. */
const char *slot_choice_locked(const struct plugreg_slot *slot);

/*
 * choice.c. Prepares `name`, or the default choice. With `fall_back`, *plugin may be set beside the
 * failure of a plugin that was named. Messages do not name the slot.
 */
enum plugreg_status slot_choose(const struct load *load, const char *name, bool fall_back,
                                struct plugreg_plugin **plugin, bool *found_none, char **why);

/* watching.c. Points a watching slot's watch at the file that it serves now. */
enum plugreg_status slot_follow_file(struct plugreg_slot *slot, char **why);
void slot_stop_watch_locked(struct plugreg_slot *slot);
/*
 * Around a commit. The first keeps the watch from undoing a rollback. The second makes it compare
 * the file with the new plugin, which a host may have read long ago.
 */
void slot_watch_before_rollback(struct plugreg_slot *slot);
void slot_watch_committed_locked(struct plugreg_slot *slot, struct condition condition,
                                 bool is_rollback);

/* following.c. For a slot that is about to get a config that follows. False if memory ran out. */
bool slot_follow_variable_locked(struct plugreg_slot *slot);
void slots_free_following(struct plugreg *registry);
/* Stands for a variable's text, which is NULL if it is unset, or for its refusal. Never 0. */
uint64_t value_hash(enum plugreg_status status, const char *text);

/* comparing.c. It reads the whole file. */
enum plugreg_status slot_serves_file(const struct plugreg_slot *slot, const char *path,
                                     bool *is_same);

/* slot.c. The stages of plugreg_destroy. */
void slots_remove_all_locked(struct plugreg *registry);
enum plugreg_status slots_finish_hooks_unlocking(const struct plugreg *registry, char **why);
void slots_free_all(struct plugreg *registry);

#endif

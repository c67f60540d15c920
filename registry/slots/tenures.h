/*
 * The `published` and `retired` hooks. A tenure is one stretch of time for which a plugin serves.
 * A change notes the ends of tenures in the hold of the lock that makes it, so the slot's list has
 * the order of the changes. The writer then calls the hooks that are due, or finds that the writer
 * ahead of it has. A slot without these hooks has no tenures.
 */
#ifndef REGISTRY_SLOTS_TENURES_H
#define REGISTRY_SLOTS_TENURES_H

#include "registry/slots/plugin.h"

/* False if memory ran out. After it, neither the plugin's next tenure nor its end needs any. */
bool tenure_reserve_locked(struct plugreg_plugin *plugin);

/* Before the slot goes from its plugin to `next`. Either may be NULL. */
void tenures_note_locked(struct plugreg_slot *slot, struct plugreg_plugin *next);

/*
 * Calls the hooks that are due, behind those of other threads. A failure says that it could not
 * wait, and then the thread that is in a hook, which may be this one, calls them afterwards.
 */
enum plugreg_status tenures_tell_unlocking(struct plugreg_slot *slot, unsigned gate_rules,
                                           char **why);

/* Whether another thread is in one of those hooks; and whether this one is. */
bool tenures_other_tells_locked(const struct plugreg_slot *slot);
bool tenures_caller_tells_locked(const struct plugreg_slot *slot);

#endif

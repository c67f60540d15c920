/*
 * The observer is how the core tells control/ of what happens. That folder lies above the core, and
 * so cannot be called by name.
 */
#ifndef REGISTRY_PROCESS_OBSERVER_H
#define REGISTRY_PROCESS_OBSERVER_H

#include <plugreg/slot.h>

struct observer {
    void (*created)(struct plugreg *registry);
    void (*destroying)(struct plugreg *registry); /* before anything of it has changed */

    /* The next two are called only while it is watching. */
    void (*note_locked)(const struct plugreg *registry, bool is_failure, const char *name,
                        const char *message);
    /* The slot still has its old plugin. Either may be NULL. Routine is an offer or a last release.
     */
    void (*replacing_locked)(struct plugreg_slot *slot, const struct plugreg_plugin *plugin,
                             bool is_routine);

    /* Whether this thread's update comes with the slot's plugin, so the slot need not follow it. */
    bool (*is_restoring)(const struct plugreg_slot *slot);
};

/* Set at load, before any host can call us. */
extern const struct observer *observer;

void observer_set_watching_locked(bool is_watching);
/* Takes no lock. */
bool observer_is_watching(void);

/*
 * Tells of a change or a failure that the log does not have, or has only at debug level. `registry`
 * and `name` may be NULL. Call it without the lock.
 */
void observer_note(const struct plugreg *registry, bool is_failure, const char *name,
                   const char *format, ...) PLUGREG_PRINTF(4, 5);

#endif

/* A live slot that follows its file. */

#include "registry/slots/plugin.h"
#include "registry/watch/watch.h"

#include <stdlib.h>

struct slot_watch {
    struct watch *watch;
    char *name; /* of the plugin that it was set up for */
};

static const char *served_name_locked(const struct plugreg_slot *slot)
{
    return slot->watching && slot->head.plugin ? slot->head.plugin->texts->name : NULL;
}

static bool slot_watches_locked(const struct plugreg_slot *slot, const char *name)
{
    const char *served = served_name_locked(slot);
    return served && !strcmp(served, name);
}

static void watch_free_locked(struct slot_watch *watch)
{
    if (!watch)
        return;
    if (watch->watch)
        watch_stop_locked(watch->watch);
    free(watch->name);
    free(watch);
}

void slot_stop_watch_locked(struct plugreg_slot *slot)
{
    watch_free_locked(slot->watch);
    slot->watch = NULL;
}

struct reload {
    struct plugreg_slot *slot;
    char *name;
};

static bool is_still_watched_locked(const void *user)
{
    const struct reload *reload = user;
    return slot_watches_locked(reload->slot, reload->name);
}

static void reload(void *slot)
{
    writer_lock();
    const char *served = served_name_locked(slot);
    char *name = served ? strdup(served) : NULL;
    struct reload reload = {slot, name};
    writer_unlock();
    struct load load = {
        .slot = slot, .condition = {is_still_watched_locked, &reload}, .is_watch = true};
    if (name)
        slot_load(&load, name, NULL);
    free(name);
}

static enum plugreg_status start(struct plugreg_slot *slot, const struct slot_config *config,
                                 struct slot_watch *watch, char **why)
{
    /* A path needs no search, which would fail on a file that is being replaced just now. */
    char *found = NULL;
    enum plugreg_status status =
        watch->name[0] == '/'
            ? PLUGREG_OK
            : plugreg_library_locate_from(config->caller, watch->name, &found, why);
    if (status)
        return status;
    status = watch_start(slot->owner.registry, found ? found : watch->name, reload, slot,
                         &watch->watch, why);
    free(found);
    return status;
}

enum plugreg_status slot_follow_file(struct plugreg_slot *slot, char **why)
{
    writer_lock();
    if (slot->watch && !slot_watches_locked(slot, slot->watch->name))
        slot_stop_watch_locked(slot);
    const char *name = slot->watch ? NULL : served_name_locked(slot);
    if (!name) {
        writer_unlock();
        return PLUGREG_OK;
    }
    struct slot_config *config = slot_config_locked(slot);
    config->references++;
    struct slot_watch *watch = calloc(1, sizeof *watch);
    if (watch)
        watch->name = strdup(name);
    writer_unlock();

    enum plugreg_status status =
        watch && watch->name ? start(slot, config, watch, why) : fail_no_memory(why);

    /* A writer that came between has set up a watch of its own. */
    writer_lock();
    if (!status && !slot->watch && slot_watches_locked(slot, watch->name))
        slot->watch = watch;
    else
        watch_free_locked(watch);
    config_release_locked(config);
    writer_unlock();
    return status;
}

enum plugreg_status plugreg_slot_watch(struct plugreg_slot *slot, char **why)
{
    if (!slot)
        return fail_null(why, __func__);
    writer_lock();
    bool live = slot->watching = slot->owner.spec && slot_config_locked(slot)->spec.live;
    if (slot->watch && !watch_is_running_locked(slot->watch->watch))
        slot_stop_watch_locked(slot);
    writer_unlock();
    if (!live)
        return plugreg_fail(why, PLUGREG_FIXED, "%s: only a live slot can watch its file",
                            slot->text);
    enum plugreg_status status = slot_follow_file(slot, why);
    if (status)
        plugreg_slot_unwatch(slot);
    return status;
}

void plugreg_slot_unwatch(struct plugreg_slot *slot)
{
    if (!slot)
        return;
    writer_lock();
    slot->watching = false;
    slot_stop_watch_locked(slot);
    writer_unlock();
}

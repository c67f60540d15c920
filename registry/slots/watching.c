/* A live slot that follows its file. */
#include "registry/process/environment.h"
#include "registry/slots/plugin.h"
#include "registry/watch/watch.h"

#include <errno.h>
#include <stdlib.h>

/* Under the writer lock. */
struct slot_watch {
    struct watch *watch;
    char *name, *path; /* the plugin's that it was set up for, and the file that this led to */
    uint64_t commits;  /* counts those of hosts, each of which cancels a reload under way */
    /*
     * The content that a rollback turned away from, which is not loaded again until the file has
     * held something else. If a shortage kept it from being read, it is whatever is seen next.
     */
    struct digest declined;
};

static const struct digest no_content = {.error = ENOENT};

static bool is_shortage(struct digest content)
{
    return content.error && plugreg_status_may_pass(status_of_errno(content.error));
}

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
    free(watch->path);
    free(watch);
}

void slot_stop_watch_locked(struct plugreg_slot *slot)
{
    watch_free_locked(slot->watch);
    slot->watch = NULL;
}

/* What a thread needs of a slot's watch while it is without the lock. It is on that one's stack. */
struct reload {
    struct plugreg_slot *slot;
    const struct watch *watch;
    uint64_t commits;
    struct slot_config *config;
    char *name, *path; /* NULL if memory ran out */
};

/* The slot has a watch. */
static struct reload reload_begin_locked(struct plugreg_slot *slot)
{
    const struct slot_watch *watch = slot->watch;
    slot_config_locked(slot)->references++;
    return (struct reload){slot,
                           watch->watch,
                           watch->commits,
                           slot_config_locked(slot),
                           strdup(watch->name),
                           strdup(watch->path)};
}

static void reload_end_locked(const struct reload *reload)
{
    config_release_locked(reload->config);
    free(reload->name);
    free(reload->path);
}

static bool is_wanted_locked(const void *user)
{
    const struct reload *reload = user;
    const struct slot_watch *watch = reload->slot->watch;
    return watch && watch->watch == reload->watch && watch->commits == reload->commits &&
           slot_watches_locked(reload->slot, watch->name);
}

/* A path needs no search, which would fail on a file that is being replaced just now. */
static bool needs_search(const char *name)
{
    return *name != '/' || strchr(name, '$');
}

/* A reload goes by name, and the search may lead elsewhere by now. True if the watch has moved. */
static bool move_with_search(const struct reload *reload)
{
    char *found = NULL;
    if (needs_search(reload->name))
        plugreg_library_locate_from(reload->config->caller, reload->name, &found, NULL);
    writer_lock();
    bool moves = found && strcmp(found, reload->path) != 0 && is_wanted_locked(reload);
    if (moves)
        slot_stop_watch_locked(reload->slot);
    writer_unlock();
    free(found);
    char *message = NULL;
    enum plugreg_status status = moves ? slot_follow_file(reload->slot, &message) : PLUGREG_OK;
    slot_report(reload->slot, false, status, message, NULL);
    return moves;
}

static enum plugreg_status load_unless_serving(const struct reload *reload,
                                               enum plugreg_status failed)
{
    bool is_same = false;
    enum plugreg_status status = slot_serves_file(reload->slot, reload->path, &is_same);
    /* After one quiet retry, a comparison that fails is left to the load, which says why. */
    if (plugreg_status_may_pass(status) && !failed)
        return PLUGREG_IN_USE;
    struct load load = {.slot = reload->slot,
                        .condition = {is_wanted_locked, reload},
                        .is_watch = true,
                        .logged = failed};
    return !status && is_same ? PLUGREG_OK : slot_load(&load, reload->name, NULL);
}

static enum plugreg_status report_unreadable(const struct reload *reload,
                                             const struct watch_news *news)
{
    int error = news->content.error;
    enum plugreg_status status = status_of_errno(error);
    /* A file that is gone leaves its plugin serving, and is no fault. */
    if (status != PLUGREG_NOT_FOUND && status != news->failed)
        plugreg_log(reload->slot->owner.registry, PLUGREG_LOG_ERROR, reload->slot->text,
                    "%s cannot be read: %s", reload->path,
                    error == ENODEV ? plugreg_status_text(status) : strerror(error));
    return status;
}

static bool is_declined_locked(struct plugreg_slot *slot, struct digest content)
{
    if (is_shortage(slot->watch->declined) || digest_equal(content, slot->watch->declined)) {
        slot->watch->declined = content;
        return true;
    }
    slot->watch->declined = no_content;
    slot->rolled_back = false;
    return false;
}

/* A writer that never closes is not waited for, unless the file shows that more is to come. */
static enum plugreg_status take_news(void *user, const struct watch_news *news)
{
    struct plugreg_slot *slot = user;
    struct digest content = news->content;
    writer_lock();
    if (!slot->watch || slot->watch->watch != news->watch ||
        !slot_watches_locked(slot, slot->watch->name) || (news->is_open && content.ends_in_zeros) ||
        (!content.error && is_declined_locked(slot, content))) {
        writer_unlock();
        return PLUGREG_OK;
    }
    struct reload reload = reload_begin_locked(slot);
    writer_unlock();
    enum plugreg_status status = !reload.name || !reload.path ? PLUGREG_NO_MEMORY
                                 : content.error              ? report_unreadable(&reload, news)
                                 : move_with_search(&reload)
                                     ? PLUGREG_OK
                                     : load_unless_serving(&reload, news->failed);
    writer_lock();
    reload_end_locked(&reload);
    writer_unlock();
    return status;
}

/* A file that holds something newer than the plugin that serves is still to be loaded. */
void slot_watch_before_rollback(struct plugreg_slot *slot)
{
    writer_lock();
    if (!slot->watch) {
        writer_unlock();
        return;
    }
    struct reload reload = reload_begin_locked(slot);
    writer_unlock();
    struct digest content =
        reload.path ? digest_of_file(reload.path) : (struct digest){.error = ENOMEM};
    bool is_same = false;
    enum plugreg_status status = content.error ? status_of_errno(content.error)
                                               : slot_serves_file(slot, reload.path, &is_same);
    writer_lock();
    if ((status ? plugreg_status_may_pass(status) : is_same) && is_wanted_locked(&reload))
        slot->watch->declined = content;
    reload_end_locked(&reload);
    writer_unlock();
}

/* A host may commit what it read long ago, so the file must be compared with that anew. */
void slot_watch_committed_locked(struct plugreg_slot *slot, struct condition condition,
                                 bool is_rollback)
{
    slot->rolled_back = is_rollback;
    if (!slot->watch || condition.holds_locked == is_wanted_locked)
        return;
    slot->watch->commits++;
    if (!is_rollback)
        slot->watch->declined = no_content;
    watch_forget_locked(slot->watch->watch);
}

/* watch->path is the plugin's own file so far, and stays so if the search finds no usable one. */
static enum plugreg_status start(struct plugreg_slot *slot, const struct slot_config *config,
                                 struct slot_watch *watch, bool rolled_back, char **why)
{
    char *found = NULL;
    if (needs_search(watch->name) &&
        plugreg_library_locate_from(config->caller, watch->name, &found, NULL) == PLUGREG_NO_MEMORY)
        return fail_no_memory(why);
    if (found) {
        free(watch->path);
        watch->path = found;
    }
    watch->declined = rolled_back ? digest_of_file(watch->path) : no_content;
    return watch_start(slot->owner.registry, watch->path, take_news, slot, &watch->watch, why);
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
    bool rolled_back = slot->rolled_back;
    struct slot_watch *watch = calloc(1, sizeof *watch);
    if (watch) {
        watch->name = strdup(name);
        watch->path = strdup(needs_search(name) ? slot->head.plugin->texts->path : name);
    }
    writer_unlock();

    enum plugreg_status status = watch && watch->name && watch->path
                                     ? start(slot, config, watch, rolled_back, why)
                                     : fail_no_memory(why);

    /* A writer that came between has set up a watch of its own. */
    writer_lock();
    if (!status && !slot->watch && slot_watches_locked(slot, watch->name)) {
        slot->watch = watch;
        watch_forget_locked(watch->watch); /* news that came before this was not taken */
    } else {
        watch_free_locked(watch);
    }
    config_release_locked(config);
    writer_unlock();
    return status;
}

enum plugreg_status plugreg_slot_watch(struct plugreg_slot *slot, char **why)
{
    if (!slot)
        return fail_null(why, __func__);
    if (!environment_note_fully())
        return fail_no_memory(why);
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

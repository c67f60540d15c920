/* Watches a live slot's file, and loads it again when it has new content. */
#include "registry/process/environment.h"
#include "registry/slots/plugin.h"
#include "registry/watch/watch.h"

#include <errno.h>
#include <stdlib.h>

struct slot_watch {
    /* These never change once it is the slot's. */
    struct plugreg_slot *slot;
    struct slot_config *config;
    struct watch *watch; /* it dangles after the stop */
    char *name, *path;   /* the plugin's name, and the file that this led to */

    /* Under the writer lock. */
    size_t references; /* the slot's, and one for each thread that reads the file */
    uint64_t commits;  /* by hosts; each cancels a reload that is under way */
    /*
     * The content that a rollback turned away from, which is not loaded again until the file has
     * held something else. If a shortage kept it from being read, it is whatever is seen next.
     */
    struct digest declined;
};

static const struct digest no_content = {.error = ENOENT}, unknown_content = {.error = EIO};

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

static void release_locked(struct slot_watch *watch)
{
    if (--watch->references)
        return;
    config_release_locked(watch->config);
    free(watch->name);
    free(watch->path);
    free(watch);
}

static void stop_locked(struct slot_watch *watch)
{
    if (watch->watch)
        watch_stop_locked(watch->watch);
    release_locked(watch);
}

void slot_stop_watch_locked(struct plugreg_slot *slot)
{
    if (slot->watch)
        stop_locked(slot->watch);
    slot->watch = NULL;
}

struct reload {
    struct slot_watch *watch;
    uint64_t commits; /* the watch's, when the reload began */
};

static bool is_wanted_locked(const void *user)
{
    const struct reload *reload = user;
    const struct slot_watch *watch = reload->watch;
    return watch->slot->watch == watch && watch->commits == reload->commits &&
           slot_watches_locked(watch->slot, watch->name);
}

/* A path needs no search, which would fail on a file that is being replaced just now. */
static bool needs_search(const char *name)
{
    return *name != '/' || strchr(name, '$');
}

/* A reload goes by name, and the search may lead elsewhere by now. True if the watch has moved. */
static bool move_with_search(const struct reload *reload)
{
    const struct slot_watch *watch = reload->watch;
    char *found = NULL;
    if (needs_search(watch->name))
        plugreg_library_locate_from(watch->config->caller, watch->name, &found, NULL);
    writer_lock();
    bool moves = found && strcmp(found, watch->path) != 0 && is_wanted_locked(reload);
    struct plugreg_slot *slot = watch->slot;
    if (moves)
        slot_stop_watch_locked(slot);
    writer_unlock();
    free(found);
    char *message = NULL;
    enum plugreg_status status = moves ? slot_follow_file(slot, &message) : PLUGREG_OK;
    slot_report(slot, false, status, message, NULL);
    return moves;
}

/* `failed` is the failure of the try before. */
static enum plugreg_status load_unless_serving(const struct reload *reload,
                                               enum plugreg_status failed)
{
    if (move_with_search(reload))
        return PLUGREG_OK;
    const struct slot_watch *watch = reload->watch;
    bool is_same = false;
    enum plugreg_status status = slot_serves_file(watch->slot, watch->path, &is_same);
    if (!status && is_same)
        return PLUGREG_OK;
    /* After one quiet retry, a comparison that fails is left to the load, which says why. */
    if (plugreg_status_may_pass(status) && !failed)
        return PLUGREG_IN_USE;
    struct load load = {.slot = watch->slot,
                        .condition = {is_wanted_locked, reload},
                        .is_watch = true,
                        .logged = failed};
    return slot_load(&load, watch->name, NULL);
}

static enum plugreg_status report_unreadable(const struct slot_watch *watch,
                                             const struct watch_news *news)
{
    int error = news->content.error;
    enum plugreg_status status = status_of_errno(error);
    /* A file that is gone leaves its plugin serving, and is no fault. */
    if (status != PLUGREG_NOT_FOUND && status != news->failed)
        plugreg_log(watch->slot->owner.registry, PLUGREG_LOG_ERROR, watch->slot->name.text,
                    "%s cannot be read: %s", watch->path,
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

static bool is_news_locked(struct plugreg_slot *slot, const struct watch_news *news)
{
    const struct slot_watch *watch = slot->watch;
    if (!watch || watch->watch != news->watch || !slot_watches_locked(slot, watch->name))
        return false;
    /* A writer that never closes is not waited for, unless the file shows that more is to come. */
    if (news->is_open && news->content.ends_in_zeros)
        return false;
    return news->content.error || !is_declined_locked(slot, news->content);
}

static enum plugreg_status take_news(void *user, const struct watch_news *news)
{
    struct plugreg_slot *slot = user;
    enum plugreg_status status = PLUGREG_OK;
    writer_lock();
    if (is_news_locked(slot, news)) {
        struct reload reload = {slot->watch, slot->watch->commits};
        reload.watch->references++;
        writer_unlock();
        status = news->content.error ? report_unreadable(reload.watch, news)
                                     : load_unless_serving(&reload, news->failed);
        writer_lock();
        release_locked(reload.watch);
    }
    writer_unlock();
    return status;
}

/*
 * If the file holds the plugin that is being rolled back from, the watch must not load it again. If
 * it holds something newer, that is still to be loaded.
 */
void slot_watch_before_rollback(struct plugreg_slot *slot)
{
    writer_lock();
    struct slot_watch *watch = slot->watch;
    if (watch) {
        watch->references++;
        writer_unlock();
        struct digest content = digest_of_file(watch->path);
        bool is_same = false;
        enum plugreg_status status = content.error ? status_of_errno(content.error)
                                                   : slot_serves_file(slot, watch->path, &is_same);
        writer_lock();
        if (status ? plugreg_status_may_pass(status) : is_same)
            watch->declined = content;
        release_locked(watch);
    }
    writer_unlock();
}

/* A host may commit a plugin that it read long ago, so the file must be compared with it anew. */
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
static enum plugreg_status start(struct slot_watch *watch, bool rolled_back, char **why)
{
    char *found = NULL;
    if (!watch->name || !watch->path ||
        (needs_search(watch->name) &&
         plugreg_library_locate_from(watch->config->caller, watch->name, &found, NULL) ==
             PLUGREG_NO_MEMORY))
        return fail_no_memory(why);
    if (found) {
        free(watch->path);
        watch->path = found;
    }
    watch->declined = rolled_back ? digest_of_file(watch->path) : no_content;
    return watch_start(watch->slot->owner.registry, watch->path, take_news, watch->slot,
                       &watch->watch, why);
}

enum plugreg_status slot_follow_file(struct plugreg_slot *slot, char **why)
{
    writer_lock();
    if (slot->watch && !slot_watches_locked(slot, slot->watch->name))
        slot_stop_watch_locked(slot);
    const char *name = slot->watch ? NULL : served_name_locked(slot);
    struct slot_watch *watch = name ? malloc(sizeof *watch) : NULL;
    if (!watch) {
        writer_unlock();
        return name ? fail_no_memory(why) : PLUGREG_OK;
    }
    *watch = (struct slot_watch){
        .slot = slot,
        .config = slot_config_locked(slot),
        .name = strdup(name),
        .path = strdup(needs_search(name) ? slot->head.plugin->texts->path : name),
        .references = 1};
    watch->config->references++;
    bool rolled_back = slot->rolled_back;
    writer_unlock();

    enum plugreg_status status = start(watch, rolled_back, why);

    /* A writer that came between has set up a watch of its own. */
    writer_lock();
    if (!status && !slot->watch && watch->config == slot_config_locked(slot) &&
        slot_watches_locked(slot, watch->name)) {
        slot->watch = watch;
        if (slot->rolled_back != rolled_back) /* a commit has come between */
            watch->declined = slot->rolled_back ? unknown_content : no_content;
        watch_forget_locked(watch->watch); /* any news that came before this was ignored */
    } else {
        stop_locked(watch);
    }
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
                            slot->name.text);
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

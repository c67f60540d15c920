/* Publishing a prepared plugin, or giving it up. */
#include "atomics/publish.h"
#include "registry/loading/image.h"
#include "registry/params/params.h"
#include "registry/process/observer.h"
#include "registry/process/process.h"
#include "registry/slots/tenures.h"

/* `plugin` may be NULL. Each PUBLISH pairs with an acquire in plugreg/slot.h. */
static void replace_locked(struct plugreg_slot *slot, struct plugreg_plugin *plugin,
                           bool is_routine)
{
    struct plugreg_plugin *old = slot->head.plugin;
    if (observer_is_watching())
        observer->replacing_locked(slot, plugin, is_routine);
    tenures_note_locked(slot, plugin);
    PUBLISH(slot->head.table, plugin ? plugin->head.table : NULL);
    PUBLISH(slot->head.plugin, plugin);
    PUBLISH(slot->settled, false);
    slot->owner.registry->slot_changes++;
    if (old) {
        old->served_last = !plugin;
        params_leave_locked(slot->owner.registry, old->instance.library, !old->has_left);
        old->has_left = true;
        instance_drop_locked(&old->instance);
    }
}

bool slot_is_empty_locked(const void *slot)
{
    return !((const struct plugreg_slot *)slot)->head.plugin;
}

void slot_empty_locked(struct plugreg_slot *slot)
{
    slot_stop_watch_locked(slot);
    replace_locked(slot, NULL, false);
}

void plugreg_slot_vacate_locked(struct plugreg_slot *slot)
{
    slot_stop_watch_locked(slot);
    replace_locked(slot, NULL, true);
}

const char *slot_choice_locked(const struct plugreg_slot *slot)
{
    const struct slot_config *config = slot_config_locked(slot);
    return config && config->extras ? config->extras->choice_locked(config->spec.user) : NULL;
}

struct commit {
    struct plugreg_plugin *plugin;
    struct condition condition;
    bool is_offer, is_rollback;
    bool is_untold; /* the caller will run the published and retired hooks */
    char **why;
    enum plugreg_status status;
    bool is_published, is_watching, has_tenures;
};

static bool may_publish_locked(void *user)
{
    struct commit *commit = user;
    const struct plugreg_slot *slot = commit->plugin->slot;
    if (commit->condition.holds_locked && !commit->condition.holds_locked(commit->condition.user))
        return false;
    commit->status = slot_check_locked(slot, plugin_config(commit->plugin), commit->why);
    if (!commit->status && !tenure_reserve_locked(commit->plugin))
        commit->status = fail_no_memory(commit->why);
    return !commit->status;
}

static void publish_locked(void *user)
{
    struct commit *commit = user;
    struct plugreg_plugin *plugin = commit->plugin;
    struct slot_config *config = plugin_config(plugin);
    struct instance *other;
    OWNER_EACH (other, &plugin->slot->owner)
        plugin_of(other)->is_pending = plugin_of(other)->served_last = false;
    instance_use_locked(&plugin->instance);
    plugin->instance.was_published = true;
    const struct plugreg_library *library = plugin->instance.library;
    plugin->outlasts_holds =
        config->extras && !commit->is_offer &&
        ((commit->is_rollback && config->spec.live) || (library && library->was_sent));
    replace_locked(plugin->slot, plugin, commit->is_offer);
    if (plugin->asked_as)
        served_note_locked(config, plugin->asked_as);
    /*
     * The host has loaded the variable's present choice, so the next reload need not swap. A
     * watch's new build was not chosen anew, and does not count.
     */
    if (plugin->chosen_by && !commit->is_rollback && !commit->condition.holds_locked)
        config->seen_value = plugin->chosen_by;
    if (config->extras)
        config->extras->published_locked(config->spec.user, plugin, commit->is_offer);
    slot_watch_committed_locked(plugin->slot, commit->condition, commit->is_rollback);
    commit->is_published = true;
    commit->is_watching = plugin->slot->watching;
    commit->has_tenures = plugin->slot->tenures;
}

static struct attachment *exchange_join(struct plugreg_plugin *plugin, struct attachment *join)
{
    writer_lock();
    struct attachment *old = plugin->join;
    plugin->join = join;
    writer_unlock();
    return old;
}

/* Ends the use that a load, a prepare or a rollback took. */
static enum plugreg_status end_prepare(struct plugreg_plugin *plugin)
{
    enum plugreg_status status = PLUGREG_OK;
    params_discard_join(exchange_join(plugin, NULL));
    writer_lock();
    if (instance_drop_locked(&plugin->instance)) {
        plugin->is_pending = false;
        status = instance_close_unlocking(&plugin->instance, 0, NULL);
    }
    writer_unlock();
    /* One that readers or pins may still reach is rightly left to the reclaimer. */
    return status == PLUGREG_UNAVAILABLE ? status : PLUGREG_OK;
}

static enum plugreg_status publish(struct commit commit)
{
    struct plugreg_plugin *plugin = commit.plugin;
    struct plugreg_slot *slot = plugin->slot;
    struct params_commit steps = {may_publish_locked, publish_locked, &commit};
    enum plugreg_status status = params_join(slot->owner.registry, plugin->instance.library,
                                             exchange_join(plugin, NULL), &steps, commit.why);
    if (commit.is_published) {
        process_renew_exit_hook();
        plugreg_log(slot->owner.registry, PLUGREG_LOG_INFO, slot->name.text, "serving %s%s%s",
                    plugin->texts->path, *plugin->texts->build_id ? ", build " : "",
                    plugin->texts->build_id);
        char *message = NULL;
        enum plugreg_status followed =
            commit.is_watching ? slot_follow_file(slot, &message) : PLUGREG_OK;
        slot_report(slot, false, followed, message, NULL);
    }
    end_prepare(plugin);
    if (commit.has_tenures && !commit.is_untold) {
        writer_lock();
        tenures_tell_unlocking(slot, 0, NULL);
        writer_unlock();
    }
    return status ? status : commit.status;
}

static bool take_prepare(struct plugreg_plugin *plugin)
{
    writer_lock();
    bool is_prepared = plugin->prepares;
    plugin->prepares -= is_prepared;
    writer_unlock();
    return is_prepared;
}

enum plugreg_status slot_commit(struct plugreg_plugin *plugin, struct condition condition,
                                bool is_offer, char **why)
{
    return publish((struct commit){plugin, condition, .is_offer = is_offer, .why = why});
}

enum plugreg_status slot_commit_untold(struct plugreg_plugin *plugin, char **why)
{
    take_prepare(plugin);
    return publish((struct commit){.plugin = plugin, .is_untold = true, .why = why});
}

enum plugreg_status slot_plan_commit(struct plugreg_plugin **plugin, char **why)
{
    struct attachment *join;
    enum plugreg_status status =
        params_plan_join((*plugin)->slot->owner.registry, (*plugin)->instance.library, &join, why);
    if (!status) {
        params_discard_join(exchange_join(*plugin, join));
        writer_lock();
        status = tenure_reserve_locked(*plugin) ? PLUGREG_OK : fail_no_memory(why);
        (*plugin)->prepares += !status;
        writer_unlock();
    }
    if (status) {
        end_prepare(*plugin);
        *plugin = NULL;
    }
    return status;
}

/* A rollback. The plugin may have a use again, if another thread is just now committing it too. */
static bool revive(struct plugreg_plugin *plugin)
{
    writer_lock();
    enum instance_state state = plugin->instance.state;
    bool is_retired = state == INSTANCE_RETIRED ||
                      (state == INSTANCE_READY && plugin != plugin->slot->head.plugin);
    bool revives = is_retired && (long)pins_count(&plugin->head.pins) > 0;
    if (revives)
        instance_use_locked(&plugin->instance);
    writer_unlock();
    return revives;
}

/* A second discard, or a commit after one, comes with a pointer to what has been freed. */
static bool exists(const struct plugreg_plugin *plugin)
{
    writer_lock();
    bool found = instance_exists_locked(&plugin->instance);
    writer_unlock();
    return found;
}

static enum plugreg_status commit_for_host(struct plugreg_slot *slot, struct plugreg_plugin *plugin,
                                           struct condition condition, char **why)
{
    if (!plugin)
        return PLUGREG_OK;
    if (!exists(plugin))
        return plugreg_fail(why, PLUGREG_INVALID, "the plugin to commit has been closed");
    if (plugin->slot != slot) {
        plugreg_fail(why, PLUGREG_INVALID, "%s was prepared for another slot, %s",
                     plugin->texts->path, plugin->slot->name.text);
        if (take_prepare(plugin))
            end_prepare(plugin);
        return PLUGREG_INVALID;
    }
    bool quiet = plugin_config(plugin)->spec.quiet;
    char *message = NULL;
    bool is_prepared = take_prepare(plugin), is_rollback = !is_prepared && revive(plugin);
    if (is_rollback)
        slot_watch_before_rollback(slot);
    enum plugreg_status status =
        is_prepared || is_rollback
            ? publish(
                  (struct commit){plugin, condition, .is_rollback = is_rollback, .why = &message})
            : plugreg_fail(&message, PLUGREG_INVALID,
                           "%s cannot be committed: it is neither prepared, nor retired and pinned",
                           plugin->texts->path);
    return slot_report(slot, quiet, status, message, why);
}

enum plugreg_status plugreg_slot_commit(struct plugreg_slot *slot, struct plugreg_plugin *plugin,
                                        char **why)
{
    return commit_for_host(slot, plugin, (struct condition){0}, why);
}

enum plugreg_status slot_commit_rollback(struct plugreg_plugin *plugin, char **why)
{
    struct plugreg_slot *slot = plugin->slot;
    char *message = NULL;
    writer_lock();
    plugin->prepares--;
    plugin_config(plugin)->seen_value = 0; /* or a reload would take the variable for changed */
    writer_unlock();
    slot_watch_before_rollback(slot);
    enum plugreg_status status =
        publish((struct commit){.plugin = plugin, .is_rollback = true, .why = &message});
    return slot_report(slot, false, status, message, why);
}

enum plugreg_status plugreg_slot_fill(struct plugreg_slot *slot, struct plugreg_plugin *plugin,
                                      char **why)
{
    return commit_for_host(slot, plugin, (struct condition){slot_is_empty_locked, slot}, why);
}

enum plugreg_status plugreg_slot_discard(struct plugreg_plugin *plugin)
{
    if (!plugin)
        return PLUGREG_OK;
    if (exists(plugin) && take_prepare(plugin))
        return end_prepare(plugin);
    plugreg_log(NULL, PLUGREG_LOG_ERROR, NULL, "a plugin that is not prepared cannot be discarded");
    return PLUGREG_INVALID;
}

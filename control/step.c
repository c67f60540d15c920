#include "control/step.h"

#include "atomics/publish.h"
#include "control/registries.h"
#include "registry/base/array.h"
#include "registry/loading/image.h"
#include "registry/process/process.h"
#include "registry/slots/tenures.h"

#include <plugreg/adapter.h>

static CDS_LIST_HEAD(prepared_steps); /* under the writer lock */

struct step *step_make_locked(struct plugreg *registry, struct plugreg_slot *slot)
{
    struct step *step = malloc(sizeof *step);
    if (!step)
        return NULL;
    *step = (struct step){.registry = registry, .slot = slot};
    CDS_INIT_LIST_HEAD(&step->in_prepared);
    registry_retain_locked(registry);
    return step;
}

bool step_assign(struct step *step, struct plugreg_assignment assignment)
{
    struct plugreg_assignment *all = array_with_room(step->assignments, step->count, sizeof *all);
    if (all)
        (step->assignments = all)[step->count++] = assignment;
    return all;
}

bool step_undo_locked(struct step *step, const struct earlier *earlier)
{
    struct earlier **all = array_with_room(step->undone, step->undone_count, sizeof(void *));
    if (!all)
        return false;
    step->undone = all;
    struct earlier *own = earlier_duplicate(earlier);
    if (!own)
        return false;
    all[step->undone_count++] = own;
    step->plugin = own->text;
    return step->slot || step_assign(step, (struct plugreg_assignment){own->name, own->text});
}

static struct prepared take_locked(struct step *step)
{
    struct prepared prepared = step->prepared;
    step->prepared = (struct prepared){0};
    cds_list_del_init(&step->in_prepared);
    return prepared;
}

static void discard(struct prepared prepared)
{
    plugreg_slot_discard(prepared.plugin);
    plugreg_params_discard(prepared.update);
}

void steps_discard_in(const struct plugreg *registry)
{
    for (bool found = true; found;) {
        struct step *step;
        struct prepared prepared = {0};
        found = false;
        writer_lock();
        cds_list_for_each_entry (step, &prepared_steps, in_prepared) {
            if ((found = step->registry == registry)) {
                prepared = take_locked(step);
                break;
            }
        }
        writer_unlock();
        discard(prepared);
    }
}

static enum plugreg_status check_registry_locked(const struct step *step, char **why)
{
    if (process_exiting_locked())
        return plugreg_fail(why, PLUGREG_UNAVAILABLE, "the process is exiting");
    if (!registries_include_locked(step->registry))
        return plugreg_fail(why, PLUGREG_UNAVAILABLE, "the registry has been destroyed");
    return PLUGREG_OK;
}

/*
 * Brackets work that may run the host's hooks: its library stays mapped, and an exit waits briefly.
 * If the host has closed that library meanwhile, the leave runs its destructors, and so a destroy.
 */
static enum plugreg_status enter_unlocking(const struct step *step, struct holds *holds, char **why)
{
    process_work_begin_locked();
    bool is_present = hosts_hold_unlocking(holds, &step->registry->hosts, NULL);
    enum plugreg_status status = check_registry_locked(step, why);
    if (!status && !is_present)
        return plugreg_fail(why, PLUGREG_UNAVAILABLE, "the registry's library has been unloaded");
    return status;
}

static void leave(const struct holds *holds)
{
    writer_lock();
    process_work_end_locked();
    hosts_release_unlocking(holds);
    writer_unlock();
}

void step_free(struct step *step)
{
    struct holds holds;
    writer_lock();
    enter_unlocking(step, &holds, NULL);
    struct prepared prepared = take_locked(step);
    writer_unlock();
    discard(prepared);
    leave(&holds);
    writer_lock();
    registry_release_locked(step->registry);
    writer_unlock();
    for (size_t i = 0; i < step->undone_count; i++)
        earlier_free(step->undone[i]);
    free(step->undone);
    free(step->assignments);
    free(step);
}

/* The host may empty a fixed slot, since it knows when nobody uses it. An operator does not. */
static enum plugreg_status check_slot(const struct step *step, char **why)
{
    struct plugreg_slot *slot = step->slot;
    char *message = NULL;
    writer_lock();
    const struct slot_config *config = slot_config_locked(slot);
    enum plugreg_status status = slot_check_locked(slot, config, &message);
    if (!status && config->extras)
        status = config->extras->check_locked(config->spec.user, step->plugin, &message);
    if (!status && config->extras && step->undone && step->undone[0]->is_final)
        status = plugreg_fail(&message, PLUGREG_FIXED,
                              "it is fixed, and keeps to the plugin that was put there");
    writer_unlock();
    return slot_report(slot, false, status, message, why);
}

/* One that pins have kept alive comes back as it is, with no second init. */
static struct plugreg_library *find_unfinished(const struct earlier *earlier)
{
    struct plugreg_library *library = NULL;
    struct instance *instance;
    writer_lock();
    OWNER_EACH (instance, &earlier->slot->owner) {
        if ((instance->state == INSTANCE_READY || instance->state == INSTANCE_RETIRED) &&
            instance->library && saved_copy_is_of(earlier->copy, instance->library)) {
            image_use_locked(library = instance->library);
            break;
        }
    }
    writer_unlock();
    return library;
}

static enum plugreg_status open_saved(const struct earlier *earlier,
                                      struct plugreg_library **library, char **why)
{
    if ((*library = find_unfinished(earlier)))
        return PLUGREG_OK;
    writer_lock();
    const struct slot_config *config = slot_config_locked(earlier->slot);
    struct copy_owner owner = {earlier->registry->serial, config ? config->serial : 0};
    unsigned flags = config ? config->spec.library_flags : 0;
    writer_unlock();
    return saved_copy_open(earlier->copy, owner, flags, library, why);
}

/* For a library that ran in place, or whose copy was lost. Its file must still hold that build. */
static enum plugreg_status open_by_name(const struct earlier *earlier,
                                        struct plugreg_library **library, char **why)
{
    enum plugreg_status status = plugreg_slot_open(earlier->slot, earlier->text, library, why);
    if (status || !strcmp(earlier->text, PLUGREG_HOST_PROGRAM) ||
        (*earlier->build_id &&
         !strcmp(earlier->build_id, plugreg_library_describe(*library).build_id)))
        return status;
    return plugreg_fail(why, PLUGREG_NOT_FOUND,
                        "%s is not known to be the build that served, and no copy of that is left",
                        earlier->text);
}

static enum plugreg_status prepare_earlier(const struct earlier *earlier,
                                           struct plugreg_plugin **plugin, char **why)
{
    struct plugreg_library *library = NULL;
    char *message = NULL;
    enum plugreg_status status = earlier->copy ? open_saved(earlier, &library, &message)
                                               : open_by_name(earlier, &library, &message);
    if (!slot_report(earlier->slot, false, status, message, why))
        status = plugreg_slot_prepare_library(
            earlier->slot, library, earlier->is_nameless ? NULL : earlier->text, plugin, why);
    plugreg_library_close(library);
    return status;
}

static void start_record(const struct step *step, size_t index, struct message *reply)
{
    record_start(reply, "changes");
    record_number(reply, "registry", step->registry->serial);
    record_text(reply, "undoes", step->undone ? step->undone[index]->successor : NULL);
}

/* The command compares the identities. `plugin` is NULL for a slot that is to be empty. */
static enum plugreg_status record_plugin(const struct step *step, const struct plugreg_slot *slot,
                                         const struct plugreg_plugin *plugin, struct message *reply,
                                         char **why)
{
    struct plugreg_library *library = plugin ? plugreg_plugin_library(plugin) : NULL;
    char *identity = NULL;
    enum plugreg_status status =
        library ? plugreg_library_identify(library, &identity, why) : PLUGREG_OK;
    start_record(step, 0, reply);
    record_text(reply, "slot", slot->name.text);
    record_text(reply, "path", plugin ? plugreg_plugin_path(plugin) : NULL);
    record_text(reply, "identity", identity);
    record_end(reply);
    free(identity);
    return status;
}

static enum plugreg_status prepare_slot(const struct step *step, struct plugreg_plugin **plugin,
                                        struct message *reply, char **why)
{
    enum plugreg_status status = check_slot(step, why);
    if (!status && step->plugin)
        status = step->undone && step->undone[0]->build_id
                     ? prepare_earlier(step->undone[0], plugin, why)
                     : plugreg_slot_prepare(step->slot, step->plugin, plugin, why);
    return status ? status : record_plugin(step, step->slot, *plugin, reply, why);
}

/* The slots that follow an update's variables. */
struct followers {
    const struct step *step;
    struct message *reply;
    enum plugreg_status status;
    char **why;
};

static void record_follower(void *user, const struct plugreg_slot *slot,
                            const struct plugreg_plugin *plugin)
{
    struct followers *followers = user;
    if (!followers->status)
        followers->status =
            record_plugin(followers->step, slot, plugin, followers->reply, followers->why);
}

static enum plugreg_status prepare_update(const struct step *step, struct plugreg_update **update,
                                          struct message *reply, char **why)
{
    struct deed deed = {.undone = step->undoes_all ? step->undone[0]->change : 0};
    history_begin_deed(&deed);
    enum plugreg_status status =
        plugreg_params_prepare(step->registry, step->assignments, step->count, update, why);
    history_end_deed(&deed);
    for (size_t i = 0; !status && i < step->count; i++) {
        const struct plugreg_preview *preview = &plugreg_params_preview(*update)[i];
        start_record(step, i, reply);
        record_text(reply, "name", preview->name ? preview->name : step->assignments[i].name);
        record_text(reply, "value", preview->name ? preview->text : step->assignments[i].text);
        record_end(reply);
    }
    /* A rollback gives each process what it had itself, which need not be the same. */
    struct followers followers = {step, reply, status, why};
    if (!status && !step->undone)
        plugreg_params_preview_plugins(*update, record_follower, &followers);
    return followers.status;
}

enum plugreg_status step_prepare(struct step *step, struct message *reply, char **why)
{
    struct holds holds;
    struct prepared prepared = {0};
    writer_lock();
    enum plugreg_status status = enter_unlocking(step, &holds, why);
    writer_unlock();
    if (!status)
        status = step->slot ? prepare_slot(step, &prepared.plugin, reply, why)
                            : prepare_update(step, &prepared.update, reply, why);
    writer_lock();
    if (!status && !(status = check_registry_locked(step, why))) {
        step->prepared = prepared;
        cds_list_add(&step->in_prepared, &prepared_steps);
    }
    writer_unlock();
    if (status)
        discard(prepared);
    leave(&holds);
    return status;
}

enum plugreg_status step_check(const struct step *step, char **why)
{
    writer_lock();
    enum plugreg_status status = check_registry_locked(step, why);
    for (size_t i = 0; !status && i < step->undone_count; i++)
        if (!history_is_latest_locked(step->undone[i]))
            status = plugreg_fail(why, PLUGREG_IN_USE, "%s has been changed meanwhile",
                                  step->undone[i]->name);
    writer_unlock();
    return !status && step->slot ? check_slot(step, why) : status;
}

/* An optional slot then stays empty at its next first use, too. An adapter's gets that choice. */
static enum plugreg_status empty(struct plugreg_slot *slot, const char *choice, char **why)
{
    char *message = NULL;
    writer_lock();
    const struct slot_config *config = slot_config_locked(slot);
    enum plugreg_status status = slot_check_locked(slot, config, &message);
    if (!status) {
        slot_empty_locked(slot);
        if (config->extras)
            config->extras->choose_locked(config->spec.user, choice);
        PUBLISH(slot->settled, config->spec.optional);
        tenures_tell_unlocking(slot, 0, NULL);
    }
    writer_unlock();
    process_renew_exit_hook();
    return slot_report(slot, false, status, message, why);
}

static enum plugreg_status commit_slot(const struct step *step, struct plugreg_plugin *plugin,
                                       char **why)
{
    if (!plugin)
        return empty(step->slot, step->undone ? step->undone[0]->choice : "", why);
    return step->undone ? slot_commit_rollback(plugin, why)
                        : plugreg_slot_commit(step->slot, plugin, why);
}

static enum plugreg_status commit_update(const struct step *step, struct plugreg_update *update,
                                         uint64_t change, char **why)
{
    if (step->undone)
        return plugreg_params_commit(update, why);
    struct earlier **before = calloc(step->count, sizeof(void *));
    size_t count = 0;
    while (before && count < step->count &&
           (before[count] = earlier_of_update(step->registry, step->assignments[count])))
        count++;
    if (count < step->count)
        plugreg_params_discard(update);
    enum plugreg_status status =
        count < step->count ? fail_no_memory(why) : plugreg_params_commit(update, why);
    /* The values stay if a slot then fails to follow them. */
    for (size_t i = 0; status && i < count; i++)
        status = earlier_update_is_replaced(before[i]) ? PLUGREG_DIVERGED : status;
    writer_lock();
    for (size_t i = 0; i < count; i++) {
        if (!status || status == PLUGREG_DIVERGED)
            history_add_locked(before[i], change);
        else
            earlier_free(before[i]);
    }
    writer_unlock();
    free(before);
    return status;
}

enum plugreg_status step_commit(struct step *step, uint64_t change, char **why)
{
    struct holds holds;
    writer_lock();
    enum plugreg_status status = enter_unlocking(step, &holds, why);
    struct prepared prepared = status ? (struct prepared){0} : take_locked(step);
    writer_unlock();
    struct deed deed = {
        .registry = step->registry, .slot = step->slot, .change = step->undone ? 0 : change};
    history_begin_deed(&deed);
    if (!status)
        status = step->slot ? commit_slot(step, prepared.plugin, why)
                            : commit_update(step, prepared.update, change, why);
    history_end_deed(&deed);
    writer_lock();
    for (size_t i = 0; !status && step->undone && i < step->undone_count; i++) {
        struct earlier *undone = history_find_locked(step->undone[i]->serial);
        if (undone)
            history_drop_locked(undone);
    }
    writer_unlock();
    leave(&holds);
    return status;
}

#include "control/history.h"

#include "control/journal.h"
#include "control/registries.h"
#include "registry/base/pack.h"
#include "registry/params/members.h"
#include "registry/process/observer.h"
#include "registry/slots/plugin.h"

CDS_LIST_HEAD(history);

/* What each live slot of an adapter served before its last release emptied it. */
static CDS_LIST_HEAD(idle);

static CDS_LIST_HEAD(deeds);
static unsigned forks; /* each empties that list */

uint64_t history_next_change_locked(void)
{
    static uint64_t changes;
    return ++changes;
}

void history_begin_deed(struct deed *deed)
{
    deed->thread = pthread_self();
    writer_lock();
    deed->forks = forks;
    cds_list_add(&deed->link, &deeds);
    writer_unlock();
}

void history_end_deed(struct deed *deed)
{
    writer_lock();
    if (deed->forks == forks)
        cds_list_del(&deed->link);
    writer_unlock();
}

void history_reset_after_fork_locked(void)
{
    CDS_INIT_LIST_HEAD(&deeds);
    forks++;
}

/* NULL on a host's thread. */
static struct deed *own_deed_locked(void)
{
    struct deed *deed;
    cds_list_for_each_entry (deed, &deeds, link)
        if (pthread_equal(deed->thread, pthread_self()))
            return deed;
    return NULL;
}

static void pack_texts(struct packer *packer, void *record)
{
    const struct earlier *earlier = record;
    pack_text(packer, &earlier->name);
    pack_text(packer, &earlier->text);
    pack_text(packer, &earlier->build_id);
    pack_text(packer, &earlier->choice);
    pack_text(packer, &earlier->successor);
}

/* Takes over the saved copy. */
static struct earlier *make(struct earlier given)
{
    struct earlier *earlier = pack(&given, sizeof given, pack_texts);
    if (!earlier)
        saved_copy_free(given.copy);
    return earlier;
}

struct earlier *earlier_duplicate(const struct earlier *earlier)
{
    struct earlier given = *earlier;
    given.copy = saved_copy_duplicate(earlier->copy);
    return make(given);
}

void earlier_free(struct earlier *earlier)
{
    if (earlier)
        saved_copy_free(earlier->copy);
    free(earlier);
}

void history_drop_locked(struct earlier *earlier)
{
    cds_list_del(&earlier->link);
    earlier_free(earlier);
}

static bool has_same_subject(const struct earlier *a, const struct earlier *b)
{
    return a->registry == b->registry && a->slot == b->slot && same_text(a->name, b->name);
}

static void keep_newest_locked(const struct earlier *subject, size_t count)
{
    struct earlier *earlier, *newer;
    size_t found = 0;
    cds_list_for_each_entry (earlier, &history, link)
        found += has_same_subject(earlier, subject);
    cds_list_for_each_entry_safe (earlier, newer, &history, link)
        if (has_same_subject(earlier, subject) && found-- > count)
            history_drop_locked(earlier);
}

void history_add_locked(struct earlier *earlier, uint64_t change)
{
    /* A set may name a parameter twice, and is still one step back. */
    struct earlier *twin, *next;
    cds_list_for_each_entry_safe (twin, next, &history, link)
        if (twin->change == change && has_same_subject(twin, earlier))
            history_drop_locked(twin);
    if (!observer_is_watching() || !registries_include_locked(earlier->registry)) {
        earlier_free(earlier);
        return;
    }
    keep_newest_locked(earlier, earlier->is_final ? 0 : HISTORY_MAX - 1);
    earlier->change = change;
    earlier->serial = history_next_change_locked();
    cds_list_add_tail(&earlier->link, &history);
}

static const char *build_of(const struct plugreg_plugin *plugin)
{
    return !plugin                    ? "none"
           : *plugin->texts->build_id ? plugin->texts->build_id
                                      : plugin->texts->path;
}

static bool covers_locked(const struct deed *deed, const struct plugreg_slot *slot)
{
    const struct slot_config *config = slot_config_locked(slot);
    return deed->registry == slot->owner.registry &&
           (deed->slot ? deed->slot == slot : config && config_follows(config));
}

static struct earlier *earlier_of_plugin(struct earlier given, const struct plugreg_plugin *plugin)
{
    const struct plugreg_library *library = plugin ? plugin->instance.library : NULL;
    given.text = plugin ? plugreg_plugin_name(plugin) : NULL;
    given.choice = plugin ? NULL : slot_choice_locked(given.slot);
    if (library) {
        given.build_id = plugin->texts->build_id;
        given.copy = saved_copy_make(library);
        given.is_nameless = !plugin->texts->name;
    }
    return make(given);
}

static struct earlier *find_idle_locked(const struct plugreg_slot *slot)
{
    struct earlier *earlier;
    cds_list_for_each_entry (earlier, &idle, link)
        if (earlier->slot == slot)
            return earlier;
    return NULL;
}

static void forget_idle_locked(const struct plugreg_slot *slot)
{
    struct earlier *earlier = find_idle_locked(slot);
    if (earlier)
        history_drop_locked(earlier);
}

/* The slot of `given` is about to lose its plugin to a last release. */
static void note_idle_locked(struct earlier given)
{
    forget_idle_locked(given.slot);
    struct earlier *earlier = earlier_of_plugin(given, given.slot->head.plugin);
    if (earlier)
        cds_list_add(&earlier->link, &idle);
}

static struct earlier *earlier_of_slot_locked(struct earlier given)
{
    const struct earlier *rested = given.slot->head.plugin ? NULL : find_idle_locked(given.slot);
    if (!rested)
        return earlier_of_plugin(given, given.slot->head.plugin);
    struct earlier restored = *rested;
    restored.successor = given.successor;
    return earlier_duplicate(&restored);
}

static void record_locked(struct plugreg_slot *slot, const struct plugreg_plugin *plugin,
                          bool is_routine)
{
    const struct plugreg_plugin *old = slot->head.plugin;
    const struct slot_config *config = slot_config_locked(slot);
    const struct plugreg_slot_extras *extras = config ? config->extras : NULL;
    bool is_live = config && config->spec.live;
    struct earlier given = {.registry = slot->owner.registry,
                            .slot = slot,
                            .name = slot->name.text,
                            .is_final = plugin && !is_live,
                            .successor = build_of(plugin)};
    struct deed *deed = own_deed_locked();
    bool by_command = deed && covers_locked(deed, slot);
    /* Only the first replacement is the command's. One that a hook then makes is the host's. */
    if (by_command && deed->slot)
        deed->registry = NULL;
    if (!registries_include_locked(given.registry))
        return;
    if ((old || (by_command && extras)) && !plugin)
        journal_add_locked(given.registry, false, slot->name.text, "emptied");
    if (extras && extras->check_locked(config->spec.user, false, NULL))
        return;
    if (extras && is_routine) {
        if (is_live && old && !plugin && !extras->has_failed_locked(config->spec.user))
            note_idle_locked(given);
        return;
    }
    if (by_command ? !deed->change : old && old == plugin)
        return;
    /*
     * Whether a slot has a plugin at all is the host's to decide, and no rollback undoes that. But
     * an adapter's slot is empty whenever it is idle.
     */
    bool may_undo = by_command || (plugin && (old || (extras && is_live)));
    struct earlier *earlier = may_undo ? earlier_of_slot_locked(given) : NULL;
    if (earlier)
        history_add_locked(earlier, by_command ? deed->change : history_next_change_locked());
    else /* after a gap, a rollback would skip a step */
        keep_newest_locked(&given, 0);
    if (may_undo && !earlier)
        journal_add_locked(given.registry, true, slot->name.text,
                           "this change cannot be rolled back, since memory ran out");
}

void history_replacing_locked(struct plugreg_slot *slot, const struct plugreg_plugin *plugin,
                              bool is_routine)
{
    record_locked(slot, plugin, is_routine);
    if (!is_routine)
        forget_idle_locked(slot);
}

bool history_is_restoring(const struct plugreg_slot *slot)
{
    bool found = false;
    const struct earlier *earlier;
    writer_lock();
    const struct deed *deed = own_deed_locked();
    cds_list_for_each_entry (earlier, &history, link)
        found |= deed && earlier->change == deed->undone && earlier->slot == slot;
    writer_unlock();
    return found;
}

struct earlier *earlier_of_update(struct plugreg *registry, struct plugreg_assignment update)
{
    struct plugreg_guard guard = plugreg_read_begin();
    const struct plugreg_param_info *info = plugreg_param_find(registry, update.name, guard);
    const char *name = info ? info->name : update.name;
    struct earlier *earlier = make((struct earlier){.registry = registry,
                                                    .name = name,
                                                    .text = remembered_update(registry, name),
                                                    .successor = update.text});
    plugreg_read_end(guard);
    return earlier;
}

bool earlier_update_is_replaced(const struct earlier *earlier)
{
    struct plugreg_guard guard = plugreg_read_begin();
    bool is_same = same_text(earlier->text, remembered_update(earlier->registry, earlier->name));
    plugreg_read_end(guard);
    return !is_same;
}

bool history_is_latest_locked(const struct earlier *earlier)
{
    const struct earlier *other;
    cds_list_for_each_entry_reverse (other, &history, link)
        if (has_same_subject(other, earlier))
            return other->serial == earlier->serial;
    return false;
}

struct earlier *history_find_locked(uint64_t serial)
{
    struct earlier *earlier;
    cds_list_for_each_entry (earlier, &history, link)
        if (earlier->serial == serial)
            return earlier;
    return NULL;
}

static void clear_locked(struct cds_list_head *list, const struct plugreg *registry)
{
    struct earlier *earlier, *next;
    cds_list_for_each_entry_safe (earlier, next, list, link)
        if (!registry || earlier->registry == registry)
            history_drop_locked(earlier);
}

void history_clear_locked(const struct plugreg *registry)
{
    clear_locked(&history, registry);
    clear_locked(&idle, registry);
}

#include "control/history.h"

#include "control/journal.h"
#include "control/registries.h"
#include "registry/base/pack.h"
#include "registry/slots/plugin.h"

CDS_LIST_HEAD(history);

static _Thread_local const struct plugreg_slot *expected_slot;
static _Thread_local uint64_t expected_change;

uint64_t history_next_change_locked(void)
{
    static uint64_t changes;
    return ++changes;
}

void history_expect(const struct plugreg_slot *slot, uint64_t change)
{
    expected_slot = slot;
    expected_change = change;
}

void history_expect_nothing(void)
{
    expected_slot = NULL;
}

static void pack_texts(struct packer *packer, void *record)
{
    const struct earlier *earlier = record;
    pack_text(packer, &earlier->name);
    pack_text(packer, &earlier->text);
    pack_text(packer, &earlier->build_id);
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
    return a->registry == b->registry && a->slot == b->slot && !strcmp(a->name, b->name);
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

/* After a gap a rollback would skip a step, so the older ones go too if this one is lost. */
static void add_locked(struct earlier given)
{
    /* A set may name a parameter twice, and is still one step back. */
    struct earlier *twin;
    cds_list_for_each_entry (twin, &history, link)
        if (twin->change == given.change && has_same_subject(twin, &given)) {
            history_drop_locked(twin);
            break;
        }
    given.serial = history_next_change_locked();
    struct earlier *earlier = make(given);
    if (earlier)
        cds_list_add_tail(&earlier->link, &history);
    else
        journal_add_locked(given.registry, true, given.name,
                           "this change cannot be rolled back, since memory ran out");
    keep_newest_locked(&given, earlier ? HISTORY_MAX : 0);
}

static const char *build_of(const struct plugreg_plugin *plugin)
{
    return !plugin                    ? "none"
           : *plugin->texts->build_id ? plugin->texts->build_id
                                      : plugin->texts->path;
}

void history_replacing_locked(struct plugreg_slot *slot, const struct plugreg_plugin *plugin)
{
    const struct plugreg_plugin *old = slot->head.plugin;
    struct earlier given = {.registry = slot->owner.registry, .slot = slot, .name = slot->text};
    bool by_command = expected_slot == slot;
    if (by_command) /* a hook may go on to replace it again, as the host */
        history_expect_nothing();
    if (!registries_include_locked(given.registry))
        return;
    if (old && !plugin)
        journal_add_locked(given.registry, false, slot->text, "emptied");
    if (by_command ? !expected_change : old && old == plugin)
        return;
    /* When a slot has a plugin at all is the host's to decide, and no rollback may undo that. */
    if (!by_command && (!old || !plugin)) {
        keep_newest_locked(&given, 0);
        return;
    }
    given.change = by_command ? expected_change : history_next_change_locked();
    given.successor = build_of(plugin);
    if (old) {
        given.text = plugreg_plugin_name(old);
        given.build_id = old->instance.library ? old->texts->build_id : NULL;
        given.copy = old->instance.library ? saved_copy_make(old->instance.library) : NULL;
    }
    add_locked(given);
}

void history_add_update_locked(struct plugreg *registry, uint64_t change,
                               struct plugreg_assignment update, const char *before)
{
    if (registries_include_locked(registry))
        add_locked((struct earlier){.change = change,
                                    .registry = registry,
                                    .name = update.name,
                                    .text = before,
                                    .successor = update.text});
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

void history_clear_locked(const struct plugreg *registry)
{
    struct earlier *earlier, *next;
    cds_list_for_each_entry_safe (earlier, next, &history, link)
        if (!registry || earlier->registry == registry)
            history_drop_locked(earlier);
}

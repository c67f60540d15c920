/* A snapshot of what a registry has loaded. */
#include "registry/slots/listing.h"

#include "registry/base/pack.h"
#include "registry/loading/library.h"
#include "registry/slots/plugin.h"

#include <plugreg/text.h>

#include <stdlib.h>

struct listing {
    const struct plugreg_item *first, **end;
    bool failed;
};

static void pack_item(struct packer *packer, void *record)
{
    struct plugreg_item *item = record;
    const char **texts[] = {&item->slot, &item->path, &item->build_id, &item->reason};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        *texts[i] = *texts[i] ? *texts[i] : "";
        pack_text(packer, texts[i]);
    }
}

static void add(struct listing *listing, struct plugreg_item item)
{
    struct plugreg_item *copy = listing->failed ? NULL : pack(&item, sizeof item, pack_item);
    listing->failed = !copy;
    if (copy) {
        *listing->end = copy;
        listing->end = &copy->next;
    }
}

static void add_plugin_locked(struct listing *listing, const struct plugreg_plugin *plugin)
{
    const struct instance *instance = &plugin->instance;
    struct plugreg_item item = {
        .state = plugin == plugin->slot->head.plugin ? PLUGREG_STATE_SERVING
                 : instance->uses                    ? PLUGREG_STATE_PREPARED
                                                     : PLUGREG_STATE_RETIRED,
        .slot = plugin->slot->name.text,
        .path = plugin->texts->path,
        .build_id = plugin->texts->build_id,
        .version = plugreg_plugin_version(plugin),
    };
    if (instance->uses) {
        item.pins = pins_count(&plugin->head.pins);
        item.reason = instance->library ? plugreg_library_describe(instance->library).stays : NULL;
    } else {
        item.reason = retired_reason_locked(&instance->retired, &item.pins);
    }
    add(listing, item);
}

static void add_empty_locked(struct listing *listing, const struct plugreg_slot *slot)
{
    const char *choice = slot_choice_locked(slot);
    add(listing, (struct plugreg_item){
                     .state = PLUGREG_STATE_EMPTY,
                     .slot = slot->name.text,
                     .reason = choice && !*choice ? "turned off by the plugreg command" : NULL});
}

static void add_kept(const struct plugreg_library_info *info, void *listing)
{
    add(listing, (struct plugreg_item){.state = PLUGREG_STATE_KEPT,
                                       .path = info->path,
                                       .build_id = info->build_id,
                                       .reason = info->stays});
}

enum plugreg_status plugreg_list(struct plugreg *registry, const struct plugreg_item **items,
                                 char **why)
{
    if (items)
        *items = NULL;
    if (!registry || !items)
        return fail_null(why, __func__);
    struct listing listing = {.end = &listing.first};
    const struct instance *instance;
    library_prepare_visit();
    writer_lock();
    for (const struct plugreg_slot *slot = registry->first_slot; slot; slot = slot->next) {
        if (slot->head.plugin)
            add_plugin_locked(&listing, slot->head.plugin);
        else if (slot->owner.spec)
            add_empty_locked(&listing, slot);
        OWNER_EACH (instance, &slot->owner)
            if (plugin_of(instance) != slot->head.plugin && instance->state != INSTANCE_STARTING)
                add_plugin_locked(&listing, plugin_of(instance));
    }
    library_visit_kept_locked(add_kept, &listing);
    writer_unlock();
    if (listing.failed)
        plugreg_list_free(listing.first);
    *items = listing.failed ? NULL : listing.first;
    return listing.failed ? fail_no_memory(why) : PLUGREG_OK;
}

void plugreg_list_free(const struct plugreg_item *item)
{
    while (item) {
        const struct plugreg_item *next = item->next;
        free((void *)item);
        item = next;
    }
}

const char *listing_state_name(enum plugreg_state state)
{
    static const char *const names[] = {"empty", "serving", "prepared", "retired", "kept"};
    return names[state];
}

static void print_field(const char *before, const char *text, FILE *stream)
{
    if (*text) {
        fputs(before, stream);
        plugreg_text_print(text, stream);
    }
}

void plugreg_list_print(const struct plugreg_item *item, FILE *stream)
{
    for (; item; item = item->next) {
        fprintf(stream, "%-8s", listing_state_name(item->state));
        print_field(" ", item->slot, stream);
        print_field(*item->slot ? ": " : " ", item->path, stream);
        print_field(", build ", item->build_id, stream);
        if (item->version)
            fprintf(stream, ", version %d", item->version);
        if (item->pins)
            fprintf(stream, ", %lu pinned", item->pins);
        print_field(item->state == PLUGREG_STATE_SERVING || item->state == PLUGREG_STATE_PREPARED
                        ? "; will stay mapped: "
                        : "; ",
                    item->reason, stream);
        putc('\n', stream);
    }
}

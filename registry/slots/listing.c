#include "registry/loading/library.h"
#include "registry/slots/plugin.h"

#include <plugreg/listing.h>
#include <plugreg/text.h>

#include <stdlib.h>

struct listing {
    const struct plugreg_item *first, **end;
    bool failed;
};

/* Each item is one block, with its strings behind it. */
static void add(struct listing *listing, struct plugreg_item item)
{
    const char **texts[] = {&item.slot, &item.path, &item.build_id, &item.reason};
    size_t size = sizeof item;
    for (size_t i = 0; i < 4; i++) {
        if (!*texts[i])
            *texts[i] = "";
        size += strlen(*texts[i]) + 1;
    }
    struct plugreg_item *copy = listing->failed ? NULL : malloc(size);
    if (!copy) {
        listing->failed = true;
        return;
    }
    char *end = (char *)(copy + 1);
    for (size_t i = 0; i < 4; i++) {
        const char *text = *texts[i];
        *texts[i] = end;
        end = stpcpy(end, text) + 1;
    }
    *copy = item;
    *listing->end = copy;
    listing->end = &copy->next;
}

static void add_plugin_locked(struct listing *listing, const struct plugreg_plugin *plugin)
{
    struct plugreg_item item = {
        .state = plugin == plugin->slot->head.plugin ? PLUGREG_STATE_SERVING
                 : plugin->uses                      ? PLUGREG_STATE_PREPARED
                                                     : PLUGREG_STATE_RETIRED,
        .slot = plugin->slot->text,
        .path = plugin->path,
        .build_id = plugin->build_id,
        .version = plugin->version,
    };
    if (plugin->uses) {
        item.pins = pins_count(&plugin->head.pins);
        item.reason = plugin->library ? plugreg_library_describe(plugin->library).stays : NULL;
    } else {
        item.reason = reclaimer_reason_locked(&plugin->retired, &item.pins);
    }
    add(listing, item);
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
    if (!registry || !items)
        return fail_null(why, __func__);
    struct listing listing = {.end = &listing.first};
    const struct plugreg_slot *slot;
    const struct plugreg_plugin *plugin;
    library_forget_unmapped();
    writer_lock();
    FOR_EACH_ALIGNED (slot, &registry->slot_list, next) {
        if (slot->head.plugin)
            add_plugin_locked(&listing, slot->head.plugin);
        else if (slot->config)
            add(&listing, (struct plugreg_item){.state = PLUGREG_STATE_EMPTY, .slot = slot->text});
        FOR_EACH_ALIGNED (plugin, &slot->plugins, next)
            if (plugin != slot->head.plugin)
                add_plugin_locked(&listing, plugin);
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

static void print_field(const char *before, const char *text, FILE *stream)
{
    if (*text) {
        fputs(before, stream);
        plugreg_text_print(text, stream);
    }
}

void plugreg_list_print(const struct plugreg_item *item, FILE *stream)
{
    static const char *const states[] = {"empty", "serving", "prepared", "retired", "kept"};
    for (; item; item = item->next) {
        fprintf(stream, "%-8s", states[item->state]);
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

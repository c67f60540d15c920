#include "control/show.h"

#include "atomics/publish.h"
#include "control/history.h"
#include "control/journal.h"
#include "control/registries.h"
#include "registry/slots/listing.h"
#include "registry/vendors/list.h"

#include <errno.h>

struct showing {
    struct message *reply;
    uint64_t registry;
    bool has_shown_kept; /* every registry lists them, since they are the process's */
};

void show_summary(struct message *reply)
{
    writer_lock();
    size_t registries = registries_count_locked();
    writer_unlock();
    record_start(reply, "process");
    record_text(reply, "program", program_invocation_short_name);
    record_text(reply, "version", PLUGREG_VERSION);
    record_number(reply, "registries", registries);
    record_end(reply);
}

static void start_in_registry(const struct showing *showing, const char *kind)
{
    record_start(showing->reply, kind);
    record_number(showing->reply, "registry", showing->registry);
}

static void show_item(const struct showing *showing, const struct plugreg_item *item)
{
    struct message *reply = showing->reply;
    if (item->state == PLUGREG_STATE_KEPT) {
        record_start(reply, "kept");
    } else {
        start_in_registry(showing, "slots");
        record_text(reply, "name", item->slot);
        record_text(reply, "state", listing_state_name(item->state));
        record_number(reply, "version", (unsigned)item->version);
        record_number(reply, "pins", item->pins);
    }
    record_text(reply, "path", item->path);
    record_text(reply, "build_id", item->build_id);
    record_text(reply, "reason", item->reason);
    record_end(reply);
}

static void show_view(const struct showing *showing, const char *list,
                      const struct plugreg_vendor_view *view)
{
    struct message *reply = showing->reply;
    for (size_t i = 0; i < view->count; i++) {
        const struct plugreg_vendor *entry = view->entries[i];
        start_in_registry(showing, "vendors");
        record_text(reply, "list", list);
        record_text(reply, "name", entry->name);
        record_text(reply, "path", entry->path);
        record_text(reply, "build_id", plugreg_library_describe(entry->library).build_id);
        record_text(reply, "origin", entry->origin);
        record_end(reply);
    }
    for (size_t i = 0; i < view->refusal_count; i++) {
        start_in_registry(showing, "refused_vendors");
        record_text(reply, "list", list);
        record_text(reply, "library", view->refusals[i].library);
        record_text(reply, "origin", view->refusals[i].origin);
        record_text(reply, "reason", view->refusals[i].reason);
        record_end(reply);
    }
}

static void show_vendor_lists(const struct showing *showing, const struct plugreg *registry)
{
    /* New lists go in front, and none is freed before the registry. */
    writer_lock();
    const struct plugreg_vendors *list = registry->vendor_lists;
    writer_unlock();
    for (; list; list = list->next) {
        struct plugreg_guard guard = plugreg_read_begin();
        const struct plugreg_vendor_view *view = FOLLOW(list->head.view);
        start_in_registry(showing, "vendor_lists");
        record_text(showing->reply, "name", list->spec->name);
        record_flag(showing->reply, "filled", view);
        record_end(showing->reply);
        if (view)
            show_view(showing, list->spec->name, view);
        plugreg_read_end(guard);
    }
}

static void show_parameter(void *user, const struct plugreg_param_info *info)
{
    const struct showing *showing = user;
    struct message *reply = showing->reply;
    start_in_registry(showing, "parameters");
    record_text(reply, "name", info->name);
    record_text(reply, "value", info->text);
    record_text(reply, "origin", info->origin->where);
    record_text(reply, "default", info->default_text);
    record_text(reply, "set", info->set);
    record_text(reply, "type", info->type_name);
    record_flag(reply, "is_set", info->is_set);
    record_flag(reply, "live", info->live);
    record_end(reply);
    for (const struct plugreg_setting *setting = info->settings; setting;
         setting = setting->below) {
        if (!setting->refusal)
            continue;
        start_in_registry(showing, "refused_settings");
        record_text(reply, "name", setting->name);
        record_text(reply, "value", setting->text);
        record_text(reply, "origin", setting->where);
        record_text(reply, "reason", setting->refusal);
        record_end(reply);
    }
}

static void show_history(const struct showing *showing, const struct plugreg *registry)
{
    const struct earlier *earlier;
    writer_lock();
    cds_list_for_each_entry_reverse (earlier, &history, link) {
        if (earlier->registry != registry || earlier->is_final)
            continue;
        start_in_registry(showing, "rollbacks");
        record_text(showing->reply, earlier->slot ? "slot" : "name", earlier->name);
        record_text(showing->reply, earlier->slot ? "path" : "value", earlier->text);
        record_text(showing->reply, "build_id", earlier->build_id);
        record_end(showing->reply);
    }
    writer_unlock();
}

static enum plugreg_status show_registry(struct plugreg *registry, void *user, char **why)
{
    struct showing *showing = user;
    const struct plugreg_item *items;
    enum plugreg_status status = plugreg_list(registry, &items, why);
    if (status)
        return status;
    struct loaded_object maker;
    bool is_loaded = loader_identify(registry->maker, &maker);
    showing->registry = registry->serial;
    record_start(showing->reply, "registries");
    record_number(showing->reply, "id", registry->serial);
    if (is_loaded)
        record_text(showing->reply, "maker", *maker.name ? maker.name : program_invocation_name);
    record_end(showing->reply);
    for (const struct plugreg_item *item = items; item; item = item->next)
        if (item->state != PLUGREG_STATE_KEPT || !showing->has_shown_kept)
            show_item(showing, item);
    showing->has_shown_kept = true;
    plugreg_list_free(items);
    show_vendor_lists(showing, registry);
    plugreg_params_visit(registry, show_parameter, showing);
    show_history(showing, registry);
    return PLUGREG_OK;
}

enum plugreg_status show_all(struct message *reply, char **why)
{
    enum plugreg_status status =
        registries_visit(show_registry, &(struct showing){.reply = reply}, why);
    writer_lock();
    journal_report_locked(reply);
    writer_unlock();
    return status;
}

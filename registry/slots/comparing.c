/* Tells whether a file holds the plugin that a slot serves. */
#include "atomics/at_load.h"
#include "registry/base/cancellation.h"
#include "registry/loading/library.h"
#include "registry/process/process.h"
#include "registry/slots/plugin.h"

#include <stdlib.h>

/*
 * A comparison pins the plugin, to keep its library open. Comparisons are listed so that a forked
 * child can drop their pins; otherwise it could never close those plugins.
 */
struct comparison {
    struct cds_list_head link;
    struct plugreg_plugin *plugin;
    size_t holds;
};

static CDS_LIST_HEAD(comparisons); /* under the writer lock */

static void end_locked(struct comparison *comparison)
{
    cds_list_del(&comparison->link);
    holds_drop_locked(&comparison->holds, &comparison->plugin->head.pins);
    free(comparison);
}

enum plugreg_status slot_serves_file(const struct plugreg_slot *slot, const char *path,
                                     bool *is_same)
{
    *is_same = false;
    writer_lock();
    struct plugreg_plugin *plugin = slot->head.plugin;
    const struct plugreg_library *library = plugin ? plugin->instance.library : NULL;
    struct comparison *comparison = library ? malloc(sizeof *comparison) : NULL;
    enum plugreg_status status = library ? PLUGREG_NO_MEMORY : PLUGREG_OK;
    if (comparison) {
        *comparison = (struct comparison){.plugin = plugin};
        holds_take_locked(&comparison->holds, &plugin->head.pins);
        cds_list_add(&comparison->link, &comparisons);
        cancellation_defer();
        writer_unlock();
        status = library_is_copy_of(library, path, is_same, NULL);
        writer_lock();
        cancellation_allow();
        end_locked(comparison);
    }
    writer_unlock();
    return status;
}

static void end_all_locked(void)
{
    struct comparison *comparison, *next;
    cds_list_for_each_entry_safe (comparison, next, &comparisons, link)
        end_locked(comparison);
}

static void comparing_init(void)
{
    static struct fork_hook hook = {.reset_locked = end_all_locked};
    process_on_fork(&hook);
}
AT_LOAD(STAGE_SERVICES, comparing_init);

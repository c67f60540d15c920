/* A library that the host opens itself, with hooks for a kind. */
#include "tests/nccl/plugins/table.h"

#include <plugreg/nccl.h>

int returned_hooks; /* to count one crashes if this library has gone meanwhile */

void hooks_fini(void *user, const struct plugreg_nccl_plugin *plugin)
{
    (void)user;
    plugin_event(plugin->main.name, "fini");
    returned_hooks++;
}

enum plugreg_status hooks_admit(void *user, struct plugreg_nccl_hold *hold, char **why)
{
    (void)user, (void)why;
    plugin_event(((const struct table *)hold->table)->name, "admit");
    returned_hooks++;
    return PLUGREG_OK;
}

void hooks_dismiss(void *user, const struct plugreg_nccl_hold *hold)
{
    (void)user;
    plugin_event(((const struct table *)hold->table)->name, "dismiss");
    returned_hooks++;
}

__attribute__((constructor)) static void on_load(void)
{
    hooks_library_loaded();
}

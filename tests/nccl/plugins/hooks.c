/* A library that the host opens itself, with a fini hook for a kind. */
#include "tests/nccl/plugins/table.h"

#include <plugreg/nccl.h>

int returned_finis;

void hooks_fini(void *user, const struct plugreg_nccl_plugin *plugin)
{
    (void)user;
    plugin_event(plugin->main.name, "fini");
    returned_finis++; /* which crashes if this library has gone meanwhile */
}

__attribute__((constructor)) static void on_load(void)
{
    hooks_library_loaded();
}

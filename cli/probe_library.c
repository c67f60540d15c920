/* plugreg probe NAME, in the child. */
#include "cli/probe.h"

#include <plugreg/adapter.h>

#include <stdlib.h>

static void check_symbols(const char *const *symbols, const struct plugreg_library *library,
                          json_t *report)
{
    char *missing = NULL, *hints = NULL;
    for (; *symbols; symbols++) {
        const char *found = "missing";
        if (plugreg_library_own_symbol(library, *symbols))
            found = "in the file";
        else if (plugreg_library_symbol(library, *symbols))
            found = "in a dependency";
        else
            plugreg_why_append(&missing, "%s%s", missing ? ", " : "it loads, but lacks ", *symbols);
        if (!plugreg_library_symbol(library, *symbols))
            plugreg_library_explain_missing(library, *symbols, &hints);
        cli_append(report, "symbols",
                   json_pack("{s:o, s:s}", "name", cli_json_text(*symbols), "found", found));
    }
    if (hints)
        plugreg_why_append(&missing, "%s", hints);
    if (missing)
        cli_set_failure(report, PLUGREG_MISSING_SYMBOL, missing);
    free(hints);
    free(missing);
}

/* Asks the loader, which may keep a file for reasons that cannot be seen beforehand. */
static void check_unloaded(const char *name, json_t *report)
{
    struct plugreg_library *library = NULL;
    if (json_is_null(json_object_get(report, "stays")) &&
        plugreg_library_open_from(PROBE_CALLER, name, PLUGREG_LIBRARY_IF_LOADED, &library, NULL) ==
            PLUGREG_OK) {
        const char *stays = plugreg_library_describe(library).stays;
        cli_set_text(report, "stays", stays ? stays : "something else in the process holds it");
        plugreg_library_close(library);
    }
    json_object_set_new(report, "unloads",
                        json_boolean(json_is_null(json_object_get(report, "stays"))));
}

void probe_library(const void *user, json_t *report)
{
    const struct probe_request *request = user;
    json_t *attempt = json_object();
    cli_set_text(attempt, "name", request->name);
    cli_append(report, "tried", attempt);
    char *path = NULL, *why = NULL;
    if (plugreg_library_locate_from(PROBE_CALLER, request->name, &path, NULL) == PLUGREG_OK)
        cli_set_text(attempt, "path", path);
    free(path);

    child_save(report, "loading", request->name);
    struct plugreg_library *library;
    enum plugreg_status status =
        plugreg_library_open_from(PROBE_CALLER, request->name, 0, &library, &why);
    if (status) {
        cli_set_failure(report, status, why);
        free(why);
        return;
    }
    json_object_set_new(report, "ok", json_true());
    probe_set_library(report, library);
    probe_set_tables(report, library);
    check_symbols(request->symbols, library, report);

    child_save(report, "unloading", request->name);
    plugreg_library_close(library);
    check_unloaded(request->name, report);
}

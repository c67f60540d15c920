/* plugreg vendors, in the child: starts the loader with some libraries left out. */
#include "cli/vendors.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* The command has no need of OpenCL's headers for one call. */
typedef int32_t get_device_ids(void *platform, uint64_t type, uint32_t room, void **devices,
                               uint32_t *count);

/* It is beside libplugreg. Linking to it would let another libOpenCL.so.1 take its place. */
static enum plugreg_status open_loader(struct plugreg_library **loader, char **why)
{
    struct plugreg_library *core;
    enum plugreg_status status =
        plugreg_library_open(CORE_SONAME, PLUGREG_LIBRARY_IF_LOADED, &core, why);
    if (status)
        return status;
    const char *beside = plugreg_library_describe(core).path;
    char *path;
    int length =
        asprintf(&path, "%.*splugreg/libOpenCL.so.1", (int)(basename(beside) - beside), beside);
    plugreg_library_close(core);
    if (length < 0)
        return PLUGREG_NO_MEMORY;
    /* Global, as it is in a program that links to it. */
    status = plugreg_library_open(path, PLUGREG_LIBRARY_GLOBAL, loader, why);
    free(path);
    return status;
}

static bool leave_out(const char *variable, const char *rule)
{
    const char *before = getenv(variable);
    char *filter;
    if (asprintf(&filter, "%s,^%s", before ? before : "", rule) < 0)
        return false;
    bool done = !setenv(variable, filter, 1);
    free(filter);
    return done;
}

static bool set_filters(const struct survey *survey)
{
    if (survey->pass == PASS_NAME)
        return leave_out(PLUGREG_OPENCL_VENDOR_FILTER, "*") &&
               leave_out(PLUGREG_OPENCL_LAYER_FILTER, "*");
    for (size_t i = 0; i < survey->count; i++) {
        const struct suspect *suspect = &survey->suspects[i];
        bool is_later = survey->pass == PASS_TRY && i > survey->on_trial;
        if ((suspect->accident || is_later) && !leave_out(suspect_filter(suspect), suspect->rule))
            return false;
    }
    return true;
}

static enum plugreg_status start(const struct plugreg_library *loader,
                                 const struct plugreg_opencl_lists **lists, char **why)
{
    void *(*find)(const char *) = __extension__(void *(*)(const char *))
        plugreg_library_symbol(loader, "clGetExtensionFunctionAddress");
    void *get = find ? find(PLUGREG_OPENCL_LISTS) : NULL;
    if (!get)
        return plugreg_fail(why, PLUGREG_MISSING_SYMBOL, "%s is not plugreg's OpenCL loader",
                            plugreg_library_describe(loader).path);
    *lists = (__extension__(plugreg_opencl_lists_fn *) get)();
    return *lists ? PLUGREG_OK : PLUGREG_NO_MEMORY;
}

/* With all left out, each candidate is among the refusals. */
static void name_candidates(struct plugreg_vendors *list, char mark)
{
    struct plugreg_guard guard = plugreg_read_begin();
    const struct plugreg_vendor_view *view = plugreg_vendors_read(list, guard);
    for (size_t i = 0; i < view->refusal_count; i++)
        if (*view->refusals[i].library)
            fprintf(child_text(), "%c%s%c", mark, view->refusals[i].library, '\0');
    plugreg_read_end(guard);
}

/*
 * The loader asks a lone platform for no devices. If we did not either, the first driver would fail
 * only in the trial of the second.
 */
static void ask_for_devices(const struct plugreg_library *loader, struct plugreg_vendors *platforms)
{
    static const uint64_t types[] = {4, 2, UINT32_MAX}; /* GPUs, CPUs and all */
    get_device_ids *ask =
        __extension__(get_device_ids *) plugreg_library_symbol(loader, "clGetDeviceIDs");
    struct plugreg_guard guard = plugreg_read_begin();
    const struct plugreg_vendor_view *view = plugreg_vendors_read(platforms, guard);
    for (size_t i = 0; i < view->count; i++) {
        const struct plugreg_opencl_platform *platform = view->data[i];
        for (size_t type = 0; type < sizeof types / sizeof *types; type++)
            ask(platform->id, types[type], 0, NULL, &(uint32_t){0});
    }
    plugreg_read_end(guard);
}

void vendors_in_child(const void *user, json_t *report)
{
    const struct survey *survey = user;
    const struct plugreg_opencl_lists *lists = NULL;
    struct plugreg_library *loader = NULL;
    char *why = NULL;
    child_save(report, "starting", survey->child.name);
    enum plugreg_status status =
        set_filters(survey) ? open_loader(&loader, &why) : PLUGREG_NO_MEMORY;
    if (!status)
        status = start(loader, &lists, &why);
    if (!lists) {
        cli_set_failure(report, status, why);
    } else if (survey->pass == PASS_NAME) {
        name_candidates(lists->platforms, MARK_DRIVER);
        name_candidates(lists->layers, MARK_LAYER);
    } else if (survey->pass == PASS_TRY) {
        child_save(report, "asking for devices with", survey->child.name);
        ask_for_devices(loader, lists->platforms);
    } else {
        vendors_report(survey, lists, report);
    }
    free(why);
}

/* plugreg vendors: what plugreg's OpenCL loader lists and refuses, asked of the loader itself. */
#include "cli/cli.h"

#include <plugreg/opencl.h>
#include <plugreg/text.h>

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

/* It is beside libplugreg. Linking to it would let another libOpenCL.so.1 take its place. */
static enum plugreg_status open_loader(struct plugreg_library **loader, char **why)
{
    struct plugreg_library *core;
    enum plugreg_status status =
        plugreg_library_open("libplugreg.so.1", PLUGREG_LIBRARY_IF_LOADED, &core, why);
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

static enum plugreg_status get_lists(const struct plugreg_opencl_lists **lists, char **why)
{
    struct plugreg_library *loader;
    enum plugreg_status status = open_loader(&loader, why);
    if (status)
        return status;
    void *(*find)(const char *) = __extension__(void *(*)(const char *))
        plugreg_library_symbol(loader, "clGetExtensionFunctionAddress");
    void *get = find ? find(PLUGREG_OPENCL_LISTS) : NULL;
    if (!get)
        return plugreg_fail(why, PLUGREG_MISSING_SYMBOL, "%s is not plugreg's OpenCL loader",
                            plugreg_library_describe(loader).path);
    *lists = (__extension__(plugreg_opencl_lists_fn *) get)();
    return *lists ? PLUGREG_OK : PLUGREG_NO_MEMORY;
}

static json_t *entries_as_json(const struct plugreg_vendor_view *view)
{
    json_t *array = json_array();
    for (size_t i = 0; i < view->count; i++) {
        const struct plugreg_vendor *entry = view->entries[i];
        const struct plugreg_opencl_platform *platform = entry->data;
        json_t *item =
            json_pack("{s:o, s:o, s:o}", "name", cli_json_text(entry->name), "file",
                      cli_json_text(entry->origin), "library", cli_json_text(entry->path));
        if (platform)
            json_object_update_new(item, json_pack("{s:o, s:i, s:b}", "suffix",
                                                   cli_json_text(platform->suffix), "icd_version",
                                                   platform->icd_version, "unloadable",
                                                   platform->unloadable));
        json_array_append_new(array, item);
    }
    return array;
}

static json_t *refusals_as_json(const struct plugreg_vendor_view *view)
{
    json_t *array = json_array();
    for (size_t i = 0; i < view->refusal_count; i++) {
        const struct plugreg_vendor_refusal *refusal = &view->refusals[i];
        json_array_append_new(array, json_pack("{s:o, s:o, s:s, s:o}", "file",
                                               cli_json_text(refusal->origin), "library",
                                               cli_json_text(refusal->library), "status",
                                               plugreg_status_name(refusal->status), "reason",
                                               cli_json_text(refusal->reason)));
    }
    return array;
}

static void print_line(const char *label, const char *text)
{
    fputs(label, stdout);
    plugreg_text_print(text, stdout);
    putchar('\n');
}

static void print_view(const char *kind, const struct plugreg_vendor_view *view)
{
    for (size_t i = 0; i < view->count; i++) {
        const struct plugreg_vendor *entry = view->entries[i];
        const struct plugreg_opencl_platform *platform = entry->data;
        printf("%s %zu: ", kind, i);
        print_line("", entry->name);
        print_line("  file     ", entry->origin);
        print_line("  library  ", entry->path);
        if (platform)
            print_line("  suffix   ", platform->suffix);
    }
    for (size_t i = 0; i < view->refusal_count; i++) {
        print_line("refused: ", view->refusals[i].origin);
        print_line("  reason   ", view->refusals[i].reason);
    }
}

/* Most systems have no folder of layers, which is not worth a line. */
static bool has_nothing_to_say(const struct plugreg_vendor_view *layers)
{
    return !layers->count && layers->refusal_count == 1 &&
           layers->refusals->status == PLUGREG_NOT_FOUND &&
           !strcmp(layers->refusals->origin, PLUGREG_OPENCL_LAYER_FOLDER);
}

static enum answer report(const struct plugreg_opencl_lists *lists, bool json)
{
    struct plugreg_guard guard = plugreg_read_begin();
    const struct plugreg_vendor_view *platforms = plugreg_vendors_read(lists->platforms, guard);
    const struct plugreg_vendor_view *layers = plugreg_vendors_read(lists->layers, guard);
    const struct plugreg_vendor_view none = {0};
    if (has_nothing_to_say(layers))
        layers = &none;
    bool found = platforms->count;
    cli_restore_output();
    if (json) {
        cli_json_print(json_pack("{s:b, s:o, s:o, s:o, s:o}", "ok", found, "platforms",
                                 entries_as_json(platforms), "refused", refusals_as_json(platforms),
                                 "layers", entries_as_json(layers), "refused_layers",
                                 refusals_as_json(layers)));
    } else {
        if (!found)
            puts("no OpenCL platform was found");
        print_view("platform", platforms);
        print_view("layer", layers);
    }
    plugreg_read_end(guard);
    return found ? ANSWER_YES : ANSWER_NO;
}

static enum answer run(int argc, char **argv)
{
    static const struct option options[] = {{"json", no_argument, NULL, 'j'}, {0}};
    bool json = false;
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1; json = true)
        if (option != 'j')
            return cli_usage("vendors", NULL);
    if (optind < argc)
        return cli_usage("vendors", "it takes no arguments; OCL_ICD_VENDORS selects a folder");
    const struct plugreg_opencl_lists *lists = NULL;
    char *why = NULL;
    cli_divert_output();
    enum plugreg_status status = get_lists(&lists, &why);
    return status ? cli_fail(json, status, why) : report(lists, json);
}

const struct command vendors_command = {
    .name = "vendors",
    .summary = "the OpenCL vendors found, and those refused with the reason",
    .help = "usage: plugreg vendors [--json]\n"
            "\n"
            "Loads the OpenCL drivers as a program would through plugreg's libOpenCL.so.1. Shows\n"
            "each platform and layer in order, and each refused file with the reason.\n"
            "The answer is yes if there is a platform.\n"
            "\n"
            "  --json                   print one JSON document\n"
            "\n"
            "  OCL_ICD_VENDORS          a folder, an .icd file or a library to use instead\n"
            "  OCL_ICD_FILENAMES        libraries to list first, separated by colons\n"
            "  PLUGREG_OPENCL_VENDORS   only these (pocl,mesa), or all but these (^mesa)\n"
            "  OCL_ICD_ENABLE_TRACE=1   name each library before it is loaded\n",
    .run = run,
};

/* The answer of plugreg vendors, as JSON and for people. */
#include "cli/vendors.h"

#include <plugreg/text.h>

#include <stdlib.h>
#include <string.h>

static const char advice[] =
    "install the OpenCL driver of your GPU's maker, or PoCL for the CPU (apt: pocl-opencl-icd, "
    "dnf: pocl) or Mesa's (apt: mesa-opencl-icd, dnf: mesa-libOpenCL); for a driver that is "
    "installed elsewhere, set OCL_ICD_VENDORS to its folder of .icd files or to its library";

struct list {
    const struct plugreg_vendor_view *view;
    const struct survey *survey;
    bool is_of_layers;
};

/* To the loader, a library that failed its trial is only one that the filter left out. */
static const json_t *accident_of(struct list list, const struct plugreg_vendor_refusal *refusal)
{
    const struct suspect *suspect = survey_find(list.survey, list.is_of_layers, refusal->library);
    return suspect ? suspect->accident : NULL;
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
            cli_json_merge(item,
                           json_pack("{s:o, s:i, s:b}", "suffix", cli_json_text(platform->suffix),
                                     "icd_version", platform->icd_version, "unloadable",
                                     platform->unloadable));
        json_array_append_new(array, item);
    }
    return array;
}

static json_t *refusals_as_json(struct list list)
{
    json_t *array = json_array();
    for (size_t i = 0; i < list.view->refusal_count; i++) {
        const struct plugreg_vendor_refusal *refusal = &list.view->refusals[i];
        json_t *item = json_pack("{s:o, s:o, s:s, s:o}", "file", cli_json_text(refusal->origin),
                                 "library", cli_json_text(refusal->library), "status",
                                 plugreg_status_name(refusal->status), "reason",
                                 cli_json_text(refusal->reason));
        cli_json_merge(item, json_deep_copy(accident_of(list, refusal)));
        json_array_append_new(array, item);
    }
    return array;
}

static void print_line(const char *label, const char *text)
{
    fputs(label, child_text());
    plugreg_text_print(text, child_text());
    putc('\n', child_text());
}

static void print_list(struct list list)
{
    for (size_t i = 0; i < list.view->count; i++) {
        const struct plugreg_vendor *entry = list.view->entries[i];
        const struct plugreg_opencl_platform *platform = entry->data;
        fprintf(child_text(), "%s %zu: ", list.is_of_layers ? "layer" : "platform", i);
        print_line("", entry->name);
        print_line("  file     ", entry->origin);
        print_line("  library  ", entry->path);
        if (platform)
            print_line("  suffix   ", platform->suffix);
    }
    for (size_t i = 0; i < list.view->refusal_count; i++) {
        const struct plugreg_vendor_refusal *refusal = &list.view->refusals[i];
        const char *accident =
            json_string_value(json_object_get(accident_of(list, refusal), "reason"));
        print_line("refused: ", refusal->origin);
        print_line("  reason   ", accident ? accident : refusal->reason);
    }
}

/* Most systems have no folder of layers, which is not worth a line. */
static bool has_nothing_to_say(const struct plugreg_vendor_view *layers)
{
    return !layers->count && layers->refusal_count == 1 &&
           layers->refusals->status == PLUGREG_NOT_FOUND &&
           !strcmp(layers->refusals->origin, PLUGREG_OPENCL_LAYER_FOLDER);
}

static json_t *places_searched(const struct plugreg_opencl_lists *lists)
{
    json_t *places = json_array();
    const char *filenames = getenv("OCL_ICD_FILENAMES");
    if (filenames && *filenames)
        json_array_append_new(places, json_string("OCL_ICD_FILENAMES"));
    json_array_append_new(places, cli_json_text(lists->vendor_source));
    return places;
}

static void print_answer(struct list platforms, struct list layers, const json_t *places)
{
    if (!platforms.view->count)
        fputs("no OpenCL platform was found\n", child_text());
    print_list(platforms);
    print_list(layers);
    if (platforms.view->count)
        return;
    for (size_t i = 0; i < json_array_size(places); i++)
        print_line("looked in: ", json_string_value(json_array_get(places, i)));
    print_line("to get one: ", advice);
}

void vendors_report(const struct survey *survey, const struct plugreg_opencl_lists *lists,
                    json_t *report)
{
    struct plugreg_guard guard = plugreg_read_begin();
    struct list platforms = {plugreg_vendors_read(lists->platforms, guard), survey, false};
    struct list layers = {plugreg_vendors_read(lists->layers, guard), survey, true};
    const struct plugreg_vendor_view none = {0};
    if (has_nothing_to_say(layers.view))
        layers.view = &none;
    bool found = platforms.view->count;
    cli_json_merge(report, json_pack("{s:b, s:o, s:o, s:o, s:o, s:o}", "ok", found, "platforms",
                                     entries_as_json(platforms.view), "refused",
                                     refusals_as_json(platforms), "layers",
                                     entries_as_json(layers.view), "refused_layers",
                                     refusals_as_json(layers), "searched", places_searched(lists)));
    if (!found)
        cli_set_text(report, "advice", advice);
    print_answer(platforms, layers, json_object_get(report, "searched"));
    plugreg_read_end(guard);
}

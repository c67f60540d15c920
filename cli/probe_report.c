/* Filling a probe's report, and printing it for people. */
#include "cli/probe.h"

#include <plugreg/adapter.h>
#include <plugreg/text.h>

#include <stdlib.h>
#include <string.h>

void probe_set_library(json_t *object, const struct plugreg_library *library)
{
    struct plugreg_library_info info = plugreg_library_describe(library);
    cli_set_text(object, "path", info.path);
    cli_set_text(object, "build_id", info.build_id);
    cli_set_text(object, "stays", info.stays);
}

static void add_table(void *object, const char *symbol)
{
    const char *suffix = strrchr(symbol, '_');
    if (suffix && suffix[1] == 'v' && suffix[2] && !suffix[2 + strspn(suffix + 2, "0123456789")])
        cli_append(object, "tables", cli_json_text(symbol));
}

void probe_set_tables(json_t *object, const struct plugreg_library *library)
{
    plugreg_library_visit_symbols(library, "nccl", add_table, object);
}

static void print_key(const char *label, const json_t *object, const char *key)
{
    cli_print_line(label, cli_text_at(object, key), "", NULL);
}

static void print_setting(const json_t *setting)
{
    char *line = NULL;
    const char *value = cli_text_at(setting, "value");
    plugreg_why_append(&line, value ? "%s=%s" : "%s%s", cli_text_at(setting, "name"),
                       value ? value : " is not set");
    cli_print_line("setting", line, ", from ", cli_text_at(setting, "where"));
    free(line);
}

static void print_attempt(const json_t *attempt)
{
    const char *path = cli_text_at(attempt, "path"), *error = cli_text_at(attempt, "error");
    char *name = NULL;
    if (cli_text_at(attempt, "kind"))
        plugreg_why_append(&name, "for %s: ", cli_text_at(attempt, "kind"));
    plugreg_why_append(&name, "%s", cli_text_at(attempt, "name"));
    cli_print_line("tried", name, " -> ", path);
    cli_print_line("", error, "", NULL);
    if (error)
        cli_print_each("  it has", attempt, "tables");
    free(name);
}

static void print_output(const json_t *report)
{
    char *copy = cli_text_at(report, "output") ? strdup(cli_text_at(report, "output")) : NULL,
         *rest = copy;
    for (const char *line; (line = plugreg_text_next(&rest, '\n'));)
        cli_print_line("it printed", line, "", NULL);
    free(copy);
    json_int_t omitted = json_integer_value(json_object_get(report, "output_omitted"));
    if (omitted)
        printf("%-11s%" JSON_INTEGER_FORMAT " more bytes\n", "it printed", omitted);
}

void probe_print(const json_t *report)
{
    size_t i;
    const json_t *item, *companion = json_object_get(report, "companion");
    cli_print_line("library", cli_text_at(json_object_get(report, "libnccl"), "summary"), "", NULL);
    cli_print_line("accepts", cli_text_at(report, "accepts"), "", NULL);
    json_array_foreach(json_object_get(report, "settings"), i, item) print_setting(item);
    json_array_foreach(json_object_get(report, "tried"), i, item) print_attempt(item);
    print_key("file", report, "path");
    print_key("build id", report, "build_id");
    print_key("symbol", report, "symbol");
    print_key("table name", report, "table_name");
    cli_print_line("companion", cli_text_at(companion, "symbol"), ", called ",
                   cli_text_at(companion, "table_name"));
    cli_print_each("has", report, "tables");
    json_array_foreach(json_object_get(report, "symbols"), i, item)
        cli_print_line("symbol", cli_text_at(item, "name"), ": ", cli_text_at(item, "found"));
    if (json_object_get(report, "unloads"))
        cli_print_line("unloads", cli_text_at(report, "stays") ? "no" : "yes", ": ",
                       cli_text_at(report, "stays"));
    print_output(report);
    cli_print_each("note", report, "notes");
    if (json_is_true(json_object_get(report, "ok")))
        cli_print_line("result",
                       json_object_get(report, "kind") ? "this plugin is used, if its init succeeds"
                                                       : "it loads",
                       "", NULL);
    else
        print_key("result", report, "error");
}

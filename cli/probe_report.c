/* Filling a probe's report, and printing it for people. */
#include "cli/probe.h"

#include <plugreg/adapter.h>
#include <plugreg/text.h>

#include <stdlib.h>
#include <string.h>

void probe_append(json_t *object, const char *key, json_t *value)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_array());
    json_array_append_new(json_object_get(object, key), value);
}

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
        probe_append(object, "tables", cli_json_text(symbol));
}

void probe_set_tables(json_t *object, const struct plugreg_library *library)
{
    plugreg_library_visit_symbols(library, "nccl", add_table, object);
}

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* Prints "LABEL    text" unless the text is NULL or empty. `more` goes on with the same line. */
static void print_line(const char *label, const char *text, const char *joint, const char *more)
{
    if (!text || !*text)
        return;
    printf("%-11s", label);
    plugreg_text_print(text, stdout);
    if (more) {
        fputs(joint, stdout);
        plugreg_text_print(more, stdout);
    }
    putchar('\n');
}

static void print_key(const char *label, const json_t *object, const char *key)
{
    print_line(label, text_at(object, key), "", NULL);
}

static void print_each(const char *label, const json_t *object, const char *key)
{
    const json_t *list = json_object_get(object, key);
    for (size_t i = 0; i < json_array_size(list); i++)
        print_line(i ? "" : label, json_string_value(json_array_get(list, i)), "", NULL);
}

static void print_setting(const json_t *setting)
{
    char *line = NULL;
    const char *value = text_at(setting, "value");
    plugreg_why_append(&line, value ? "%s=%s" : "%s%s", text_at(setting, "name"),
                       value ? value : " is not set");
    print_line("setting", line, ", from ", text_at(setting, "where"));
    free(line);
}

static void print_attempt(const json_t *attempt)
{
    const char *path = text_at(attempt, "path"), *error = text_at(attempt, "error");
    char *name = NULL;
    if (text_at(attempt, "kind"))
        plugreg_why_append(&name, "for %s: ", text_at(attempt, "kind"));
    plugreg_why_append(&name, "%s", text_at(attempt, "name"));
    print_line("tried", name, " -> ", path);
    print_line("", error, "", NULL);
    if (error)
        print_each("  it has", attempt, "tables");
    free(name);
}

static void print_output(const json_t *report)
{
    char *copy = text_at(report, "output") ? strdup(text_at(report, "output")) : NULL, *rest = copy;
    for (const char *line; (line = plugreg_text_next(&rest, '\n'));)
        print_line("it printed", line, "", NULL);
    free(copy);
    json_int_t omitted = json_integer_value(json_object_get(report, "output_omitted"));
    if (omitted)
        printf("%-11s%" JSON_INTEGER_FORMAT " more bytes\n", "it printed", omitted);
}

void probe_print(const json_t *report)
{
    size_t i;
    const json_t *item, *companion = json_object_get(report, "companion");
    json_array_foreach(json_object_get(report, "settings"), i, item) print_setting(item);
    json_array_foreach(json_object_get(report, "tried"), i, item) print_attempt(item);
    print_key("file", report, "path");
    print_key("build id", report, "build_id");
    print_key("symbol", report, "symbol");
    print_key("table name", report, "table_name");
    print_line("companion", text_at(companion, "symbol"), ", called ",
               text_at(companion, "table_name"));
    print_each("has", report, "tables");
    json_array_foreach(json_object_get(report, "symbols"), i, item)
        print_line("symbol", text_at(item, "name"), ": ", text_at(item, "found"));
    if (json_object_get(report, "unloads"))
        print_line("unloads", text_at(report, "stays") ? "no" : "yes", ": ",
                   text_at(report, "stays"));
    print_output(report);
    print_each("note", report, "notes");
    if (json_is_true(json_object_get(report, "ok")))
        print_line("result",
                   json_object_get(report, "kind") ? "this plugin is used, if its init succeeds"
                                                   : "it loads",
                   "", NULL);
    else
        print_key("result", report, "error");
}

/* ps and show. */
#include "cli/job.h"

#include <plugreg/text.h>

#include <string.h>
#include <time.h>

static long long number_at(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

/* `before` and the text at `key`; nothing if that is absent or empty. */
static const char *field(const char *before, const json_t *object, const char *key)
{
    const char *text = cli_text_at(object, key);
    return text && *text ? cli_format("%s%s", before, text) : "";
}

static void print_row(const char *label, const char *text)
{
    printf("  %-10s", label);
    plugreg_text_print(text, stdout);
    putchar('\n');
}

static void print_slot(const json_t *slot)
{
    const char *state = field("", slot, "state");
    bool is_in_use = strcmp(state, "retired") != 0 && strcmp(state, "empty") != 0;
    long long version = number_at(slot, "version"), pins = number_at(slot, "pins");
    print_row(state, cli_format("%s%s%s%s%s%s", field("", slot, "name"), field(": ", slot, "path"),
                                field(", build ", slot, "build_id"),
                                version ? cli_format(", version %lld", version) : "",
                                pins ? cli_format(", %lld pinned", pins) : "",
                                field(is_in_use ? "; will stay mapped: " : "; ", slot, "reason")));
}

static void print_vendors(const json_t *registry)
{
    RECORDS_EACH (list, registry, "vendor_lists")
        print_row(
            "list",
            cli_format("%s%s", field("", list, "name"),
                       json_is_true(json_object_get(list, "filled")) ? "" : ": not read yet"));
    RECORDS_EACH (vendor, registry, "vendors")
        print_row("vendor",
                  cli_format("%s%s%s%s%s", field("", vendor, "list"), field(": ", vendor, "name"),
                             field(", ", vendor, "path"), field(", build ", vendor, "build_id"),
                             field(", from ", vendor, "origin")));
    RECORDS_EACH (refused, registry, "refused_vendors")
        print_row("refused",
                  cli_format("%s%s%s", field("", refused, "list"), field(": ", refused, "origin"),
                             field(": ", refused, "reason")));
}

static const char *setting_text(const json_t *setting, const char *without_value)
{
    const char *value = cli_text_at(setting, "value");
    return cli_format("%s%s%s", field("", setting, "name"), value ? "=" : without_value,
                      value ? value : "");
}

static void print_registry(const json_t *registry)
{
    plugreg_text_print(cli_format("registry %lld%s", number_at(registry, "id"),
                                  field(", made by ", registry, "maker")),
                       stdout);
    putchar('\n');
    RECORDS_EACH (slot, registry, "slots")
        print_slot(slot);
    print_vendors(registry);
    RECORDS_EACH (parameter, registry, "parameters")
        print_row(json_is_true(json_object_get(parameter, "live")) ? "live" : "fixed",
                  cli_format("%s (%s)", setting_text(parameter, " is unset"),
                             field("", parameter, "origin")));
    RECORDS_EACH (refused, registry, "refused_settings")
        print_row("refused",
                  cli_format("%s (%s)%s", setting_text(refused, ""), field("", refused, "origin"),
                             field(" ", refused, "reason")));
    RECORDS_EACH (earlier, registry, "rollbacks") {
        const char *slot = cli_text_at(earlier, "slot"), *path = cli_text_at(earlier, "path");
        print_row("before", slot ? cli_format("%s: %s%s", slot, path ? path : "none",
                                              field(", build ", earlier, "build_id"))
                                 : setting_text(earlier, " had no update"));
    }
}

static void print_event(const json_t *event)
{
    time_t time = (time_t)number_at(event, "time");
    char date[32] = "";
    struct tm parts;
    if (localtime_r(&time, &parts))
        strftime(date, sizeof date, "%F %T", &parts);
    const char *name = field("", event, "name");
    long long registry = number_at(event, "registry"), count = number_at(event, "count");
    print_row(json_is_true(json_object_get(event, "failure")) ? "failure" : "info",
              cli_format("%s %s%s%s%s%s", date, registry ? cli_format("[%lld] ", registry) : "",
                         name, *name ? ": " : "", field("", event, "message"),
                         count > 1 ? cli_format(" (%lld times)", count) : ""));
}

static void print_process(const json_t *process)
{
    plugreg_text_print(
        cli_format("process %s%s", field("", process, "id"), field(": ", process, "program")),
        stdout);
    putchar('\n');
    RECORDS_EACH (registry, process, "registries")
        print_registry(registry);
    if (json_array_size(json_object_get(process, "kept")))
        puts("libraries that stay mapped");
    RECORDS_EACH (kept, process, "kept")
        print_row("kept",
                  cli_format("%s%s%s", field("", kept, "path"), field(", build ", kept, "build_id"),
                             field("; ", kept, "reason")));
    if (json_array_size(json_object_get(process, "events")))
        puts("latest changes and failures");
    RECORDS_EACH (event, process, "events")
        print_event(event);
}

static void print_summary(const json_t *process)
{
    const char *error = field("; ", process, "error");
    printf("%-10s %-10s %-8s ", field("", process, "id"),
           *error ? "?" : cli_format("%lld", number_at(process, "registries")),
           *error ? "?" : field("", process, "version"));
    plugreg_text_print(*error ? error + 2 : field("", process, "program"), stdout);
    putchar('\n');
}

/* Each copy of plugreg numbers its registries from 1, so those of later copies are moved up. */
static void add_details(json_t *process, const json_t *reply)
{
    static const char *const in_registry[] = {"slots",           "vendor_lists", "vendors",
                                              "refused_vendors", "parameters",   "refused_settings",
                                              "rollbacks"};
    json_t *registries = json_object_get(process, "registries");
    long long base = number_at(json_array_get(registries, json_array_size(registries) - 1), "id");
    /* Each kind's records come in the order of their registries. */
    size_t taken[sizeof in_registry / sizeof *in_registry] = {0};
    RECORDS_EACH (given, reply, "registries") {
        json_t *registry = json_deep_copy(given);
        json_object_set_new(registry, "id", json_integer(base + number_at(given, "id")));
        for (size_t i = 0; i < sizeof in_registry / sizeof *in_registry; i++) {
            const json_t *all = json_object_get(reply, in_registry[i]);
            json_t *own = json_array(), *record;
            for (; (record = json_array_get(all, taken[i])) &&
                   number_at(record, "registry") == number_at(given, "id");
                 taken[i]++) {
                json_object_del(record, "registry");
                json_array_append(own, record);
            }
            json_object_set_new(registry, in_registry[i], own);
        }
        json_array_append_new(registries, registry);
    }
    json_t *events = json_object_get(reply, "events"), *event;
    for (size_t i = 0; (event = json_array_get(events, i)); i++)
        json_integer_set(json_object_get(event, "registry"), base + number_at(event, "registry"));
    json_array_extend(json_object_get(process, "events"), events);
    json_array_extend(json_object_get(process, "kept"), json_object_get(reply, "kept"));
}

/* Asks for the details only now, so that one process's are in memory at a time. */
static json_t *process_json(struct peer *copies, size_t count, bool has_details)
{
    if (has_details)
        peers_ask_word(copies, count, "show", JOB_ANSWER_SECONDS);
    json_t *process = peer_json(copies);
    long long registries = 0;
    cli_set_text(process, "version", cli_text_at(copies->about, "version"));
    if (has_details)
        cli_json_merge(process, json_pack("{s:[], s:[], s:[]}", "registries", "kept", "events"));
    for (struct peer *copy = copies; copy < copies + count; copy++) {
        registries += number_at(copy->about, "registries");
        if (copy->status)
            cli_set_failure(process, copy->status, copy->error);
        else if (has_details)
            add_details(process, copy->reply);
        json_decref(copy->reply);
        copy->reply = NULL;
        peer_hang_up(copy);
    }
    if (!has_details)
        json_object_set_new(process, "registries", json_integer(registries));
    return process;
}

static enum answer report(const char *target, bool has_details, bool json)
{
    struct peers peers = {0};
    char *why = NULL;
    enum plugreg_status status = peers_find(&peers, target, &why);
    if (!status && !peers.count && has_details)
        status = peers_fail_for_none(&peers, target, &why);
    if (status) {
        peers_close(&peers);
        return cli_fail(json, status, why);
    }
    json_t *processes = json_array();
    bool is_whole = true;
    if (!json && !has_details)
        printf("%-10s %-10s %-8s %s\n", "PID", "REGISTRIES", "PLUGREG", "PROGRAM");
    for (size_t first = 0, count; first < peers.count; first += count) {
        json_t *process =
            process_json(peers.at + first, count = peers_of_process(&peers, first), has_details);
        const char *error = cli_text_at(process, "error");
        is_whole &= !error;
        if (!json && !has_details)
            print_summary(process);
        else if (!json && error)
            cli_complain(cli_format("process %s: %s", peers.at[first].label, error));
        else if (!json)
            print_process(process);
        else
            json_array_append(processes, process);
        json_decref(process);
    }
    if (json)
        cli_json_print(json_pack("{s:b, s:I, s:O}", "ok", is_whole, "unreached_forks",
                                 (json_int_t)json_array_size(peers.forks), "processes", processes));
    else
        peers_warn_of_forks(&peers, json_array_size(peers.forks));
    json_decref(processes);
    peers_close(&peers);
    return is_whole ? ANSWER_YES : ANSWER_NO;
}

enum answer job_ps(bool json)
{
    return report("all", false, json);
}

enum answer job_show(const char *target, bool json)
{
    return report(target, true, json);
}

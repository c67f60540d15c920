/* plugreg probe --nccl KIND, in the child: the adapter with no hooks, so that no init is called. */
#include "cli/probe.h"

#include <plugreg/nccl.h>
#include <plugreg/params.h>

#include <stdlib.h>
#include <strings.h>

PLUGREG_PARAMS(nccl_files, "NCCL_", PLUGREG_SYSTEM_FILE("/etc/nccl.conf"),
               PLUGREG_USER_FILE(".nccl.conf"), PLUGREG_NCCL_ORDER, PLUGREG_IGNORE("*"));
PLUGREG_PARAMS(rccl_files, "NCCL_", PLUGREG_SYSTEM_FILE("/etc/rccl.conf"),
               PLUGREG_USER_FILE(".rccl.conf"), PLUGREG_NCCL_ORDER, PLUGREG_IGNORE("*"));

#define LENDERS_MAX 2
/* NCCL's own buffer for a name. */
#define NCCL_NAME_MAX 254

/* Stand-ins for NCCL's own networks, which NCCL_NET may ask for. A table starts with its name. */
static const char *const ib[] = {"IB"}, *const sockets[] = {"Socket"};
static const void *const networks[] = {ib, sockets, NULL};

struct probe {
    struct plugreg *registry;
    json_t *report, *attempt;
};

static void note(json_t *report, const char *first, const char *second)
{
    char *text = NULL;
    plugreg_why_append(&text, "%s%s", first, second);
    json_t *line = cli_json_text(text), *notes = json_object_get(report, "notes");
    /* NCCL's and RCCL's sets both read NCCL_CONF_FILE, and have the same to say of it. */
    if (!json_equal(line, json_array_get(notes, json_array_size(notes) - 1)))
        probe_append(report, "notes", json_incref(line));
    json_decref(line);
    free(text);
}

static void trace(void *user, const struct plugreg_nccl_step *step)
{
    struct probe *probe = user;
    char *text = NULL;
    switch (step->event) {
    case PLUGREG_NCCL_TRYING:
    case PLUGREG_NCCL_BORROWING:
        plugreg_why_append(&text, step->event == PLUGREG_NCCL_TRYING ? "%s" : "the %s library",
                           step->name);
        probe->attempt = json_pack("{s:s, s:o}", "kind", step->kind, "name", cli_json_text(text));
        probe_append(probe->report, "tried", probe->attempt);
        break;
    case PLUGREG_NCCL_OPENED:
        cli_set_text(probe->attempt, "path", plugreg_library_describe(step->library).path);
        probe_set_tables(probe->attempt, step->library);
        break;
    case PLUGREG_NCCL_FAILED:
        cli_set_failure(probe->attempt, step->status, step->why);
        break;
    case PLUGREG_NCCL_PASSED_OVER:
        plugreg_why_append(&text, "its table is called '%s', and NCCL_NET asks for another",
                           step->name);
        cli_set_failure(probe->attempt, PLUGREG_REFUSED, text);
        break;
    }
    free(text);
    const char *doing = step->event == PLUGREG_NCCL_OPENED ? "reading the table of"
                        : step->library                    ? "unloading"
                                                           : "loading";
    child_save(probe->report, doing, json_string_value(json_object_get(probe->attempt, "name")));
}

/* Those that plugreg drops. One inside a name, as in "AWS Libfabric", counts for both. */
static bool has_outer_blanks(const char *list)
{
    for (const char *at = list; (at = strpbrk(at, " \t\r\n")); at++)
        if (at == list || at[-1] == ',' || !at[1] || at[1] == ',')
            return true;
    return false;
}

/* Where an NCCL that does not use plugreg would come to another answer. */
static void note_differences(json_t *report, const char *variable, const char *value)
{
    size_t length = strlen(value);
    if (has_outer_blanks(value))
        note(report, variable, " has blanks, which NCCL's own loader takes as part of a name");
    if (length && length < strlen("STATIC_PLUGIN") && !strncasecmp(value, "STATIC_PLUGIN", length))
        note(report, variable,
             " is the start of STATIC_PLUGIN, and NCCL's own loader takes it for that");
    if (length > NCCL_NAME_MAX && !strchr(value, ','))
        note(report, variable, " has more than the 254 characters that NCCL's own loader takes");
}

static void report_setting(const struct probe *probe, const char *variable, bool names_files)
{
    struct plugreg_setting *setting = NULL;
    if (!variable || plugreg_variable_read(probe->registry, variable, &setting, NULL))
        return;
    probe_append(probe->report, "settings",
                 json_pack("{s:s, s:o, s:o}", "name", variable, "value",
                           cli_json_text(setting ? setting->text : NULL), "where",
                           cli_json_text(setting ? setting->where : NULL)));
    if (setting && names_files)
        note_differences(probe->report, variable, setting->text);
    free(setting);
}

static void report_kind(const struct probe *probe, const char *name)
{
    struct plugreg_nccl_kind kind;
    plugreg_nccl_default_kind(name, &kind);
    report_setting(probe, kind.variable, true);
    report_setting(probe, kind.choice_variable, false);
}

static json_t *describe_table(const struct plugreg_nccl_table *table)
{
    return json_pack("{s:s, s:i, s:o}", "symbol", table->symbol, "version", table->version,
                     "table_name", cli_json_text(table->name));
}

static void report_choice(const struct probe *probe, const struct plugreg_nccl_hold *hold)
{
    const struct plugreg_nccl_plugin *plugin = hold->plugin;
    json_t *report = probe->report;
    if (!plugin || !plugin->library) {
        char *why = NULL;
        plugreg_why_append(&why, "no external plugin is used");
        if (plugin)
            plugreg_why_append(&why, "; the built-in %s is tried next", plugin->main.name);
        cli_set_failure(report, hold->warning ? hold->warning : PLUGREG_NOT_FOUND, why);
        free(why);
        return;
    }
    json_object_set_new(report, "ok", json_true());
    probe_set_library(report, plugin->library);
    cli_json_merge(report, describe_table(&plugin->main));
    if (plugin->companion.table)
        json_object_set_new(report, "companion", describe_table(&plugin->companion));
    const char *name = json_string_value(json_object_get(probe->attempt, "name"));
    if (name && !strncmp(name, "librccl-", strlen("librccl-")))
        note(report, name, " is a name that RCCL tries by itself; NCCL needs it spelt out");
}

static enum plugreg_status follow_rules(struct probe *probe, struct plugreg_nccl *nccl,
                                        const char *name, char **why)
{
    struct plugreg_nccl_kind kind;
    plugreg_nccl_default_kind(name, &kind);
    struct plugreg_nccl_hold holds[LENDERS_MAX + 1];
    size_t count = 0;
    while (count < LENDERS_MAX && kind.lenders && kind.lenders[count])
        count++;
    report_kind(probe, name);
    /* The last lender is net, which the others may borrow from in turn. */
    for (size_t i = count; i > 0; i--) {
        report_kind(probe, kind.lenders[i - 1]);
        plugreg_nccl_acquire(nccl, kind.lenders[i - 1], NULL, NULL, &holds[i], NULL);
    }
    enum plugreg_status status = plugreg_nccl_acquire(nccl, name, NULL, NULL, &holds[0], why);
    if (!status)
        report_choice(probe, &holds[0]);
    for (size_t i = 0; i <= count; i++) {
        if (holds[i].plugin)
            child_save(probe->report, "unloading", holds[i].plugin->path);
        plugreg_nccl_release(&holds[i], NULL);
    }
    return status;
}

static void attach(const struct probe *probe, struct plugreg_params *set)
{
    char *why = NULL;
    if (plugreg_params_attach(probe->registry, set, &why) && why)
        note(probe->report, why, "");
    free(why);
}

void probe_nccl(const void *user, json_t *report)
{
    const struct probe_request *request = user;
    struct probe probe = {.report = report};
    struct plugreg_nccl_kind net;
    plugreg_nccl_default_kind("net", &net);
    net.builtins = networks;
    struct plugreg_nccl_options options = {
        .size = sizeof options,
        .kinds = (const struct plugreg_nccl_kind *const[]){&net, NULL},
        .trace = trace,
        .user = &probe,
    };
    struct plugreg_nccl *nccl = NULL;
    char *why = NULL;
    enum plugreg_status status = plugreg_create(NULL, &probe.registry, &why);
    if (!status)
        status = plugreg_nccl_create_from(PROBE_CALLER, probe.registry, &options, &nccl, &why);
    if (!status) {
        attach(&probe, &rccl_files_params);
        attach(&probe, &nccl_files_params);
        status = follow_rules(&probe, nccl, request->name, &why);
    }
    if (status)
        cli_set_failure(report, status, why);
    free(why);
    plugreg_nccl_destroy(nccl);
    plugreg_destroy(probe.registry);
}

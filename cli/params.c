#include "cli/params.h"

#include "cli/child.h"

#include <stdlib.h>

enum format {
    FORMAT_TABLE = 1,
    FORMAT_JSON,
    FORMAT_MARKDOWN,
    FORMAT_CONF
};

struct request {
    const char *library;
    enum format format;
    bool all;
};

static json_t *setting_json(const struct plugreg_setting *setting)
{
    static const char *const layers[] = {
        [PLUGREG_LAYER_DEFAULT] = "default",         [PLUGREG_LAYER_PLATFORM] = "platform",
        [PLUGREG_LAYER_SYSTEM_FILE] = "system-file", [PLUGREG_LAYER_USER_FILE] = "user-file",
        [PLUGREG_LAYER_CONF_FILE] = "conf-file",     [PLUGREG_LAYER_ENVIRONMENT] = "environment",
        [PLUGREG_LAYER_UPDATE] = "update",           [PLUGREG_LAYER_SCOPE] = "scope",
    };
    return json_pack("{s:o, s:o, s:s, s:o, s:o, s:o}", "name", cli_json_text(setting->name), "text",
                     cli_json_text(setting->text), "layer", layers[setting->layer], "file",
                     cli_json_text(setting->file), "line",
                     setting->file ? json_integer(setting->line) : json_null(), "refusal",
                     cli_json_text(setting->refusal));
}

/* Values are canonical texts: a JSON number cannot hold every 64-bit one. */
static void add_param(void *user, const struct plugreg_param_info *info)
{
    json_t *object = json_object(), *aliases = json_array(), *settings = json_array();
    const char *texts[][2] = {
        {"name", info->name},
        {"set", info->set},
        {"type", info->type_name},
        {"value", info->text},
        {"default", info->default_text},
        {"origin", info->origin->where},
        {"help", info->help},
        {"allowed", info->allowed},
        {"deprecated", info->deprecated},
    };
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        json_object_set_new(object, texts[i][0], cli_json_text(texts[i][1]));
    for (const char *const *alias = info->aliases; *alias; alias++)
        json_array_append_new(aliases, cli_json_text(*alias));
    for (const struct plugreg_setting *setting = info->settings; setting; setting = setting->below)
        json_array_append_new(settings, setting_json(setting));
    cli_json_merge(object, json_pack("{s:b, s:b, s:b, s:b, s:o, s:o}", "is_set", info->is_set,
                                     "live", info->live, "hidden", info->hidden, "per_host",
                                     info->per_host, "aliases", aliases, "settings", settings));
    json_array_append_new(user, object);
}

static void add_unknown(void *user, const struct plugreg_setting *setting, const char *suggestion)
{
    json_t *object = setting_json(setting);
    json_object_set_new(object, "suggestion", cli_json_text(suggestion));
    json_array_append_new(user, object);
}

static json_t *as_json(const struct plugreg *registry, const char *path, enum plugreg_status status,
                       const char *why)
{
    json_t *params = json_array(), *unknown = json_array();
    plugreg_params_visit(registry, add_param, params);
    plugreg_params_visit_unknown(registry, add_unknown, unknown);
    return json_pack("{s:b, s:s, s:o, s:o, s:o, s:o}", "ok", !status, "status",
                     plugreg_status_name(status), "error", cli_json_text(why), "library",
                     cli_json_text(path), "parameters", params, "unknown", unknown);
}

static void show(const struct request *request, struct plugreg *registry,
                 const struct plugreg_library *library, json_t *report)
{
    char *why = NULL;
    enum plugreg_status status = plugreg_params_attach_library(registry, library, &why);
    json_object_set_new(report, "ok", json_boolean(!status));
    /* With these two the sets are attached, and the log on stderr has the reasons. */
    if (status && status != PLUGREG_BAD_VALUE && status != PLUGREG_INVALID)
        cli_set_failure(report, status, why);
    else if (request->format == FORMAT_JSON)
        cli_json_merge(report,
                       as_json(registry, plugreg_library_describe(library).path, status, why));
    else if (request->format == FORMAT_MARKDOWN)
        params_print_markdown(registry, request->all);
    else if (request->format == FORMAT_CONF)
        params_print_settings(registry, request->all);
    else
        params_print_table(registry, request->all);
    free(why);
}

static void load_and_show(const void *user, json_t *report)
{
    const struct request *request = user;
    struct plugreg_library *library = NULL;
    struct plugreg *registry = NULL;
    char *why = NULL;
    child_save(report, "loading", request->library);
    /* Lazily, since a plugin may call functions that only its real host has. */
    enum plugreg_status status =
        plugreg_library_open(request->library, PLUGREG_LIBRARY_LAZY, &library, &why);
    child_save(report, "reading the parameters of", request->library);
    if (!status)
        status = plugreg_create(NULL, &registry, &why);
    if (status)
        cli_set_failure(report, status, why);
    else
        show(request, registry, library, report);
    free(why);
    child_save(report, "unloading", request->library);
    plugreg_destroy(registry);
    plugreg_library_close(library);
}

static enum answer run(int argc, char **argv)
{
    static const struct option options[] = {
        {"json", no_argument, NULL, FORMAT_JSON},  {"markdown", no_argument, NULL, FORMAT_MARKDOWN},
        {"conf", no_argument, NULL, FORMAT_CONF},  {"all", no_argument, NULL, 'a'},
        {"timeout", required_argument, NULL, 't'}, {0},
    };
    struct request request = {.format = FORMAT_TABLE};
    struct child child = {.work = load_and_show, .request = &request, .timeout = CHILD_TIMEOUT};
    for (int option; (option = cli_next_option(argc, argv, options, false)) != -1;) {
        switch (option) {
        case '?':
            return cli_usage("params", NULL);
        case 'a':
            request.all = true;
            break;
        case 't':
            if (!child_parse_timeout(optarg, &child.timeout))
                return cli_usage("params", CHILD_TIMEOUT_USAGE);
            break;
        default:
            if (request.format != FORMAT_TABLE && request.format != (enum format)option)
                return cli_usage("params", "choose one of --json, --markdown and --conf");
            request.format = (enum format)option;
        }
    }
    if (argc - optind != 1)
        return cli_usage("params", "name one library");
    child.name = request.library = argv[optind];

    json_t *report = json_object();
    child_run(&child, report);
    enum answer answer = child_print(&child, report, request.format == FORMAT_JSON);
    child_clear(&child);
    json_decref(report);
    return answer;
}

const struct command params_command = {
    .name = "params",
    .summary = "show a library's parameters: value, default, origin and help",
    .help = "usage: plugreg params [--json | --markdown | --conf] [--all] [--timeout S] LIBRARY\n"
            "\n"
            "Loads LIBRARY in a child process, which runs its constructors, and shows the values\n"
            "that its parameters take from the present environment and settings files. Warnings\n"
            "go to stderr.\n"
            "\n"
            "  --json       everything, with each setting of each parameter\n"
            "  --markdown   a table of names, types, defaults and help, for a project's docs\n"
            "  --conf       a commented settings file that gives the same values\n"
            "  --all        also the hidden parameters\n"
            "  --timeout S  give up after S seconds (default 30)\n"
            "\n"
            "The exit status is 1 if a setting is refused, or if the library has no parameters,\n"
            "crashes, exits or hangs.\n",
    .run = run,
};

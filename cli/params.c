#include "cli/params.h"

#include "cli/cli.h"

#include <getopt.h>
#include <stdlib.h>

enum format {
    FORMAT_TABLE = 1,
    FORMAT_JSON,
    FORMAT_MARKDOWN,
    FORMAT_CONF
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
    json_object_update_new(object,
                           json_pack("{s:b, s:b, s:b, s:b, s:o, s:o}", "is_set", info->is_set,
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

static void print_json(const struct plugreg *registry, const char *path, enum plugreg_status status,
                       const char *why)
{
    json_t *params = json_array(), *unknown = json_array();
    plugreg_params_visit(registry, add_param, params);
    plugreg_params_visit_unknown(registry, add_unknown, unknown);
    cli_json_print(json_pack("{s:b, s:s, s:o, s:o, s:o, s:o}", "ok", !status, "status",
                             plugreg_status_name(status), "error", cli_json_text(why), "library",
                             cli_json_text(path), "parameters", params, "unknown", unknown));
}

static enum answer show(struct plugreg *registry, const struct plugreg_library *library,
                        enum format format, bool all)
{
    char *why = NULL;
    enum plugreg_status status = plugreg_params_attach_library(registry, library, &why);
    /* With these two the sets are attached, and the log on stderr has the reasons. */
    if (status && status != PLUGREG_BAD_VALUE && status != PLUGREG_INVALID)
        return cli_fail(format == FORMAT_JSON, status, why);
    cli_restore_output();
    if (format == FORMAT_JSON)
        print_json(registry, plugreg_library_describe(library).path, status, why);
    else if (format == FORMAT_MARKDOWN)
        params_print_markdown(registry, all);
    else if (format == FORMAT_CONF)
        params_print_settings(registry, all);
    else
        params_print_table(registry, all);
    free(why);
    return status ? ANSWER_NO : ANSWER_YES;
}

static enum answer run(int argc, char **argv)
{
    static const struct option options[] = {
        {"json", no_argument, NULL, FORMAT_JSON},
        {"markdown", no_argument, NULL, FORMAT_MARKDOWN},
        {"conf", no_argument, NULL, FORMAT_CONF},
        {"all", no_argument, NULL, 'a'},
        {0},
    };
    enum format format = FORMAT_TABLE;
    bool all = false;
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option == '?')
            return cli_usage("params", NULL);
        if (option == 'a')
            all = true;
        else if (format != FORMAT_TABLE && format != (enum format)option)
            return cli_usage("params", "choose one of --json, --markdown and --conf");
        else
            format = (enum format)option;
    }
    if (argc - optind != 1)
        return cli_usage("params", "name one library");

    cli_divert_output();
    /* Lazily, since a plugin may call functions that only its real host has. */
    struct plugreg_library *library = NULL;
    struct plugreg *registry = NULL;
    char *why = NULL;
    enum plugreg_status status =
        plugreg_library_open(argv[optind], PLUGREG_LIBRARY_LAZY, &library, &why);
    if (!status)
        status = plugreg_create(NULL, &registry, &why);
    enum answer answer = status ? cli_fail(format == FORMAT_JSON, status, why)
                                : show(registry, library, format, all);
    cli_divert_output();
    plugreg_destroy(registry);
    plugreg_library_close(library);
    return answer;
}

const struct command params_command = {
    .name = "params",
    .summary = "show a library's parameters: value, default, origin and help",
    .help = "usage: plugreg params [--json | --markdown | --conf] [--all] LIBRARY\n"
            "\n"
            "Loads LIBRARY, which runs its constructors, and shows the values that its parameters\n"
            "take from the present environment and settings files. Warnings go to stderr.\n"
            "\n"
            "  --json      everything, with each setting of each parameter\n"
            "  --markdown  a table of names, types, defaults and help, for a project's docs\n"
            "  --conf      a commented settings file that gives the same values\n"
            "  --all       also the hidden parameters\n"
            "\n"
            "The exit status is 1 if a setting is refused, or the library has no parameters.\n",
    .run = run,
};

/* Makes the report of a check. */
#include "cli/check.h"
#include "cli/saved_report.h"

#include <sys/utsname.h>

static json_t *describe_launch(void)
{
    struct launch launch = launch_find();
    if (!launch.variable)
        return json_null();
    return json_pack("{s:s, s:I, s:o}", "variable", launch.variable, "size",
                     (json_int_t)launch.size, "rank",
                     launch.rank < 0 ? json_null() : json_integer(launch.rank));
}

bool check_begin(struct check *check)
{
    struct utsname machine = {0};
    uname(&machine);
    check->report = json_pack("{s:i, s:b, s:o, s:o, s:[], s:[]}", "format", REPORT_FORMAT, "ok",
                              false, "host", cli_json_text(machine.nodename), "launch",
                              describe_launch(), "problems", "notes");
    char *why = NULL;
    enum plugreg_status status = stock_find(&check->stock, check->libnccl, check->report, &why);
    if (status)
        cli_set_failure(check->report, status, cli_reason(status, why));
    return !status;
}

bool check_all(struct check *check)
{
    const struct stock *stock = &check->stock;
    const char *build = stock->file ? cli_keep(plugreg_file_identify(stock->file)) : NULL;
    cli_set_text(json_object_get(check->report, "libnccl"), "build", build);
    cli_json_merge(check->report,
                   json_pack("{s:[], s:[], s:{s:{}, s:{}, s:{}}}", "settings", "plugins",
                             "compared", "library", "plugin", "parameter"));
    check_compare(check, "library", "libnccl",
                  build ? cli_format("%s, %s", stock->title, build) : "not found");

    check->settings = stock_settings_read(stock);
    check_plugins(check);
    check_settings(check);
    check_names(check);
    check_devices(check);
    bool ok = !json_array_size(json_object_get(check->report, "problems"));
    json_object_set_new(check->report, "ok", json_boolean(ok));
    return ok;
}

void check_end(struct check *check)
{
    for (size_t i = 0; i < STOCK_KINDS; i++)
        plugreg_file_close(check->plugins[i]);
    stock_close(&check->stock);
    json_decref(check->report);
}

void check_problem(const struct check *check, const char *variable, const char *text)
{
    for (const char **ignored = check->ignored; variable && ignored && *ignored; ignored++) {
        if (!strcmp(*ignored, variable)) {
            check_note(check, text);
            return;
        }
    }
    cli_append(check->report, "problems", cli_json_text(text));
}

void check_note(const struct check *check, const char *text)
{
    cli_append(check->report, "notes", cli_json_text(text));
}

void check_compare(const struct check *check, const char *kind, const char *name, const char *value)
{
    cli_set_text(json_object_get(json_object_get(check->report, "compared"), kind), name, value);
}

const struct stock_setting *check_setting(const struct check *check, const char *name)
{
    return name ? stock_settings_find(&check->settings, name) : NULL;
}

const char *check_origin(const struct check *check, const struct stock_setting *setting)
{
    const struct stock_setting *source =
        check->exported ? stock_settings_find(check->exported, setting->name) : NULL;
    return (source ? source : setting)->where;
}

const char *check_show(const struct check *check, const struct stock_setting *setting)
{
    return cli_format("%s: %s=%s", check_origin(check, setting), setting->name, setting->value);
}

bool check_is_read(const struct check *check, const char *name)
{
    if (!strstr(name, "CCL_") || !nccl_is_name(name))
        return false;
    bool is_read = stock_reads(&check->stock, name);
    /* A plugin's names may have a prefix before NCCL's, as OFI_NCCL_ has. */
    for (size_t i = 0; i < STOCK_KINDS && !is_read && nccl_matches("*[NR]CCL_*", name); i++)
        is_read = check->plugins[i] && stock_file_mentions(check->plugins[i], name);
    return is_read;
}

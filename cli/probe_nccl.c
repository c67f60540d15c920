/* plugreg probe --nccl KIND: the settings that bear on a kind, and then the library's search. */
#include "cli/probe.h"
#include "cli/stock.h"

#include <strings.h>

static void note(json_t *report, const char *subject, const char *remark)
{
    cli_append(report, "notes", cli_json_text(cli_format("%s %s", subject, remark)));
}

/* One inside a name, as in "AWS Libfabric", is meant. */
static bool has_outer_blanks(const char *list)
{
    for (const char *at = list; (at = strpbrk(at, " \t\r\n")); at++)
        if (at == list || at[-1] == ',' || !at[1] || at[1] == ',' || at[1] == '#')
            return true;
    return false;
}

static void note_surprises(json_t *report, const struct stock *stock, const char *variable,
                           const char *value)
{
    size_t length = strlen(value);
    if (has_outer_blanks(value))
        note(report, variable, "has blanks, which NCCL takes as part of a name");
    if (strpbrk(value, "\"'"))
        note(report, variable, "has quotes, which NCCL takes as part of a name");
    if (stock_does(stock, STOCK_HAS_STATIC_PLUGIN) && !stock_does(stock, STOCK_TRIES_ONE_FORM) &&
        length && length < strlen("STATIC_PLUGIN") && !strncasecmp(value, "STATIC_PLUGIN", length))
        note(report, variable, "is the start of STATIC_PLUGIN, and NCCL takes it for that");
    if (!stock_does(stock, STOCK_HAS_LISTS) && strchr(value, ','))
        note(report, variable, "is a list, and this release takes it for one name");
}

static void report_setting(json_t *report, const struct stock *stock,
                           const struct stock_settings *settings, const char *variable)
{
    if (!variable)
        return;
    const struct stock_setting *setting = stock_settings_find(settings, variable);
    cli_append(report, "settings",
               json_pack("{s:s, s:o, s:o}", "name", variable, "value",
                         cli_json_text(setting ? setting->value : NULL), "where",
                         cli_json_text(setting ? setting->where : NULL)));
    if (setting)
        note_surprises(report, stock, variable, setting->value);
    const char *pattern = cli_format("*%s *%s[!A-Z_]*", variable, variable);
    STOCK_EACH (line, settings)
        if (line->file && !nccl_is_name(line->name) && !strchr(line->name, '#') &&
            nccl_matches(pattern, line->name))
            note(report, line->where,
                 cli_format("does not set %s: NCCL takes all before the = for the name", variable));
}

static void report_kind(json_t *report, const struct stock *stock,
                        const struct stock_settings *settings, const struct stock_kind *kind)
{
    report_setting(report, stock, settings, kind->rules.variable);
    report_setting(report, stock, settings, kind->rules.choice_variable);
}

static const char *find_kind(const char *name)
{
    const char *kind;
    for (size_t i = 0; (kind = plugreg_nccl_default_kind_name(i)); i++)
        if (plugreg_text_alike(kind, name))
            break;
    return kind;
}

const char *probe_nccl(const struct probe_request *request, json_t *report)
{
    if (!find_kind(request->name))
        return "the kinds are net, gin, rma, tuner, profiler and env";
    struct stock stock;
    char *why = NULL;
    enum plugreg_status status = stock_find(&stock, request->libnccl, report, &why);
    if (status) {
        cli_set_failure(report, status, cli_reason(status, why));
        return NULL;
    }
    const struct stock_kind *kind = stock_kind(&stock, request->name);
    struct stock_settings settings = stock_settings_read(&stock);
    stock_note_unread_conf(&stock, report);
    report_kind(report, &stock, &settings, kind);
    for (const char *const *lender = kind->rules.lenders; lender && *lender; lender++)
        report_kind(report, &stock, &settings, stock_kind(&stock, *lender));
    stock_probe(&stock, &settings, kind, request->timeout, report);
    stock_close(&stock);
    return NULL;
}

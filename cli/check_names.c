/* Names that nothing reads: typos, and those of other releases. Their values are never shown. */
#include "cli/check.h"

/* The name of the opposite switch, if the library has it. */
static const char *find_opposite(const struct check *check, const char *name)
{
    const char *last = strrchr(name, '_');
    if (!last || !nccl_matches("_ENABLE _DISABLE", last))
        return NULL;
    const char *opposite =
        cli_format("%.*s_%s", (int)(last - name), name, last[1] == 'E' ? "DISABLE" : "ENABLE");
    return stock_reads(&check->stock, opposite) ? opposite : NULL;
}

static void consider(void *user, const struct plugreg_setting *unknown, const char *suggestion)
{
    const struct check *check = user;
    const char *name = unknown->name, *title = check->stock.title;
    const struct stock_setting *setting = check_setting(check, name);
    /* A script for both kinds of GPU sets RCCL's names under NCCL too. */
    if (!setting || !nccl_is_name(name) || check_is_read(check, name) ||
        nccl_belongs_to_others(name) || (!check->stock.is_rccl && nccl_matches("RCCL_*", name)))
        return;
    const char *subject = cli_format("%s: %s", check_origin(check, setting), name);
    const char *opposite = find_opposite(check, name);
    if (opposite)
        suggestion = cli_format("the opposite, %s", opposite);
    if (nccl_variable_find(name))
        check_note(check,
                   cli_format("%s belongs to other releases; %s ignores it", subject, title));
    else if (suggestion)
        check_problem(check, name,
                      cli_format("%s is not a variable of %s; did you mean %s? If another program "
                                 "reads it, pass --ignore %s",
                                 subject, title, suggestion, name));
    else
        check_note(check, cli_format("%s is not a variable of %s", subject, title));
}

static void drop_message(void *user, enum plugreg_log_level level, const char *name,
                         const char *message)
{
    (void)user;
    (void)level;
    (void)name;
    (void)message;
}

/* The files' lines are in the environment by now, so the sets must not read a file again. */
static const char *without_files(void *user, const char *name)
{
    const struct stock_setting *setting = check_setting(user, name);
    return setting && !nccl_matches("?CCL_CONF_FILE", name) ? setting->value : NULL;
}

static struct plugreg_params *attach(const struct check *check, struct plugreg *registry,
                                     const char *prefix)
{
    struct plugreg_params *set = stock_declare(&check->stock, prefix);
    struct plugreg_sources sources = {
        .size = sizeof sources, .environment = without_files, .user = (void *)check};
    if (!set || plugreg_params_set_sources(set, &sources, NULL) ||
        plugreg_params_attach(registry, set, NULL) == PLUGREG_NO_MEMORY)
        check_problem(check, NULL, "the names were not checked: out of memory");
    return set;
}

void check_names(const struct check *check)
{
    struct plugreg_options options = {.size = sizeof options, .logger = {.write = drop_message}};
    struct plugreg *registry;
    char *why = NULL;
    enum plugreg_status status = plugreg_create(&options, &registry, &why);
    if (status) {
        check_problem(check, NULL, cli_reason(status, why));
        return;
    }
    stock_settings_export(&check->settings, true);
    struct plugreg_params *nccl = attach(check, registry, "NCCL_");
    struct plugreg_params *rccl = check->stock.is_rccl ? attach(check, registry, "RCCL_") : NULL;
    plugreg_params_visit_unknown(registry, consider, (void *)check);
    plugreg_destroy(registry);
    plugreg_params_destroy(nccl);
    plugreg_params_destroy(rccl);
    stock_settings_export(&check->settings, false);
}

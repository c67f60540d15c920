/* Each kind's verdict, and the files that a user may think are in use. */
#include "cli/check.h"

struct survey {
    const struct stock_kind *kind;
    const char *used;
    json_t *paths;
};

static void add_namesake(void *user, const char *path)
{
    const struct survey *survey = user;
    stock_add_file(survey->paths, path, survey->used);
}

static void add_neighbours(void *user, const char *folder)
{
    const struct survey *survey = user;
    stock_add_matches(survey->paths, folder,
                      cli_format("lib[nr]ccl-%s*.so*", survey->kind->rules.name), survey->used);
}

static void add_neighbours_of(struct survey *survey, const char *path)
{
    if (path)
        add_neighbours(survey, cli_format("%.*s", (int)(strrchr(path, '/') - path), path));
}

static bool is_own_attempt(const json_t *attempt, const struct stock_kind *kind)
{
    return !strcmp(cli_text_at(attempt, "kind"), kind->rules.name);
}

/* Sets "shadowed": later files of a name that was found. And "neighbours": the rest of the kind. */
static void survey_files(const struct check *check, const struct stock_kind *kind,
                         const json_t *probe, json_t *plugin)
{
    struct plugreg_file *libnccl = check->stock.file;
    struct survey survey = {kind, cli_text_at(probe, "path"), json_array()};
    const json_t *tried = json_object_get(probe, "tried");
    for (size_t i = 0; i < json_array_size(tried); i++) {
        const json_t *attempt = json_array_get(tried, i);
        const char *name = cli_text_at(attempt, "name"), *path = cli_text_at(attempt, "path");
        if (is_own_attempt(attempt, kind) && path && !strchr(name, '/'))
            plugreg_file_visit_namesakes(libnccl, name, add_namesake,
                                         &(struct survey){kind, path, survey.paths});
    }
    size_t shadowed = json_array_size(survey.paths);
    json_object_set_new(plugin, "shadowed", json_copy(survey.paths));
    plugreg_file_visit_folders(libnccl, add_neighbours, &survey);
    add_neighbours_of(&survey, libnccl ? plugreg_file_path(libnccl) : NULL);
    add_neighbours_of(&survey, survey.used);
    while (shadowed--)
        json_array_remove(survey.paths, 0);
    json_object_set_new(plugin, "neighbours", survey.paths);
}

/* Why each name failed. */
static const char *explain(const json_t *probe, const struct stock_kind *kind)
{
    const json_t *tried = json_object_get(probe, "tried");
    const char *text = NULL;
    for (size_t i = 0; i < json_array_size(tried); i++) {
        const json_t *attempt = json_array_get(tried, i);
        if (is_own_attempt(attempt, kind) && cli_text_at(attempt, "error"))
            text = cli_format("%s%s%s", text ? text : "", text ? "; " : "",
                              cli_text_at(attempt, "error"));
    }
    return text ? text : cli_text_at(probe, "error");
}

static void judge_choice(const struct check *check, const struct stock_kind *kind,
                         const json_t *probe)
{
    const char *variable = cli_format("NCCL_%s_PLUGIN", kind->rules.name);
    for (char *at = (char *)variable; *at; at++)
        *at = (char)(*at >= 'a' ? *at - 'a' + 'A' : *at);
    const struct stock_setting *named = check_setting(check, variable);
    const char *unusable = cli_text_at(probe, "unusable"), *title = check->stock.title;
    if (!named || !*named->value) {
        if (unusable)
            check_note(check, cli_format("the default %s plugin is there, and is not used: %s",
                                         kind->rules.name, unusable));
    } else if (plugreg_text_alike(named->value, "none")) {
        if (cli_text_at(probe, "path") && !stock_does(&check->stock, STOCK_HAS_NONE))
            check_problem(check, variable,
                          cli_format("%s does not turn the plugin off in %s, which uses %s",
                                     check_show(check, named), title, cli_text_at(probe, "path")));
    } else if (!kind->accepts || !kind->rules.variable) {
        check_problem(check, variable,
                      cli_format("%s loads nothing, since %s has no such variable; unset it, or "
                                 "use a later release",
                                 check_show(check, named), title));
    } else if (plugreg_text_alike(named->value, "STATIC_PLUGIN") &&
               stock_does(&check->stock, STOCK_HAS_STATIC_PLUGIN)) {
        check_note(check, cli_format("%s means a plugin in the job's own program, which was not "
                                     "checked",
                                     check_show(check, named)));
    } else if (unusable || cli_text_at(probe, "absent")) {
        check_problem(check, variable,
                      cli_format("%s would not load: %s", check_show(check, named),
                                 unusable ? unusable : explain(probe, kind)));
    }
}

static void judge(const struct check *check, const struct stock_kind *kind, const json_t *probe)
{
    const struct stock_setting *wanted = check_setting(check, kind->rules.choice_variable);
    if (json_object_get(probe, "accident"))
        check_problem(
            check, kind->rules.variable,
            cli_format("the %s plugin: %s", kind->rules.name, cli_text_at(probe, "error")));
    else
        judge_choice(check, kind, probe);
    if (wanted && json_object_get(probe, "no_network"))
        check_problem(check, wanted->name,
                      cli_format("%s: %s (%s)", check_origin(check, wanted),
                                 cli_text_at(probe, "error"), explain(probe, kind)));
    if (!strcmp(kind->rules.name, "env") && cli_text_at(probe, "path"))
        check_note(check, cli_format("the env plugin %s may override any setting shown here",
                                     cli_text_at(probe, "path")));
}

static void add_plugin(struct check *check, size_t index, json_t *probe)
{
    static const char *const keys[] = {"kind", "accepts", "path", "symbol", "table_name", "error"};
    const struct stock_kind *kind = &check->stock.kinds[index];
    bool is_used = json_is_true(json_object_get(probe, "ok"));
    if (!is_used)
        json_object_del(probe, "path");
    json_t *plugin = json_pack("{s:b}", "used", is_used);
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        cli_set_text(plugin, keys[i], cli_text_at(probe, keys[i]));
    const char *build = NULL;
    if (is_used &&
        !plugreg_file_open(NULL, cli_text_at(probe, "path"), &check->plugins[index], NULL))
        build = cli_keep(plugreg_file_identify(check->plugins[index]));
    cli_set_text(plugin, "build", build);
    /* A profiler only watches, so ranks need not agree on one. */
    if (strcmp(kind->rules.name, "profiler") != 0)
        check_compare(check, "plugin", kind->rules.name, build ? build : "none");
    survey_files(check, kind, probe, plugin);
    cli_append(check->report, "plugins", plugin);
}

void check_plugins(struct check *check)
{
    bool net_had_accident = false;
    for (size_t i = 0; i < STOCK_KINDS; i++) {
        const struct stock_kind *kind = &check->stock.kinds[i];
        json_t *probe = json_object();
        /* Net is first. Those that borrow from it would crash, or hang, on the same file. */
        if (net_had_accident && kind->rules.lenders) {
            cli_set_text(probe, "kind", kind->rules.name);
            cli_set_text(probe, "error", "not checked, since the net plugin fails first");
        } else {
            stock_probe(&check->stock, &check->settings, kind, check->timeout, probe);
            judge(check, kind, probe);
        }
        net_had_accident |= i == 0 && json_object_get(probe, "accident");
        add_plugin(check, i, probe);
        json_decref(probe);
    }
}

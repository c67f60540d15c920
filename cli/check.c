/* plugreg check: its options, and its report for people. */
#include "cli/check.h"

#include "cli/child.h"

static void print_setting(const json_t *setting)
{
    cli_print_line("setting",
                   cli_format("%s=%s", cli_text_at(setting, "name"), cli_text_at(setting, "value")),
                   ", from ", cli_text_at(setting, "where"));
    cli_print_each(" overrides", setting, "overrides");
}

static void print_plugin(const json_t *plugin)
{
    const char *kind = cli_text_at(plugin, "kind");
    if (json_is_true(json_object_get(plugin, "used")))
        cli_print_line(kind, cli_text_at(plugin, "path"), ", ",
                       cli_format("%s, called %s", cli_text_at(plugin, "symbol"),
                                  cli_text_at(plugin, "table_name")));
    else
        cli_print_line(kind, cli_text_at(plugin, "error"), "", NULL);
    cli_print_each("  shadowed", plugin, "shadowed");
    cli_print_each("  not used", plugin, "neighbours");
}

static void print_report(const json_t *report)
{
    size_t i;
    const json_t *item, *libnccl = json_object_get(report, "libnccl");
    cli_print_line("library", cli_text_at(libnccl, "summary"), "", NULL);
    cli_print_line("", cli_text_at(libnccl, "build"), "", NULL);
    json_array_foreach(json_object_get(report, "settings"), i, item) print_setting(item);
    json_array_foreach(json_object_get(report, "plugins"), i, item) print_plugin(item);
    json_array_foreach(json_object_get(report, "notes"), i, item)
        cli_print_line("note", json_string_value(item), "", NULL);
    json_array_foreach(json_object_get(report, "problems"), i, item)
        cli_print_line("problem", json_string_value(item), "", NULL);
    size_t count = json_array_size(json_object_get(report, "problems"));
    cli_print_line("result",
                   count ? cli_format("%zu problem%s", count, count > 1 ? "s" : "") : "fine", "",
                   NULL);
}

static enum answer run(int argc, char **argv)
{
    static const struct option options[] = {
        {"libnccl", required_argument, NULL, 'l'},
        {"ignore", required_argument, NULL, 'i'},
        {"timeout", required_argument, NULL, 't'},
        {"json", no_argument, NULL, 'j'},
        {0},
    };
    struct check check = {.ignored = cli_alloc((size_t)argc, sizeof(char *)),
                          .timeout = CHILD_TIMEOUT};
    bool json = false;
    size_t ignored = 0;
    for (int option; (option = cli_next_option(argc, argv, options, false)) != -1;) {
        if (option == 'l')
            check.libnccl = optarg;
        else if (option == 'i')
            check.ignored[ignored++] = optarg;
        else if (option == 'j')
            json = true;
        else if (option != 't')
            return cli_usage("check", NULL);
        else if (!child_parse_timeout(optarg, &check.timeout))
            return cli_usage("check", CHILD_TIMEOUT_USAGE);
    }
    if (optind != argc)
        return cli_usage("check", "it takes only options; name a library with --libnccl");

    bool has_begun = check_begin(&check), ok = has_begun && check_all(&check);
    if (json)
        cli_json_print(json_incref(check.report));
    else if (has_begun)
        print_report(check.report);
    else
        cli_complain(cli_text_at(check.report, "error"));
    check_end(&check);
    return ok ? ANSWER_YES : ANSWER_NO;
}

const struct command check_command = {
    .name = "check",
    .summary = "what NCCL or RCCL would make of the settings and plugins here",
    .help =
        "usage: plugreg check [--libnccl PATH] [--ignore NAME]... [--timeout S] [--json]\n\n"
        "Shows which libnccl is used, each setting with its origin, and each kind's plugin.\n"
        "Run it in the job's own environment. The library is read and not run; plugins are\n"
        "loaded in a child process, and their init is not called.\n\n"
        "  --libnccl PATH  the libnccl or librccl; by default the one on the loader's path\n"
        "  --ignore NAME   make a problem with this variable a note; may be repeated\n"
        "  --timeout S     give up on a plugin after S seconds (default 30)\n"
        "  --json          print a report that plugreg agree --reports can compare\n\n"
        "The exit status is 1 if the library would misread a setting, a name is a likely typo,\n"
        "a list selects no device here, or a named plugin would not load.\n",
    .run = run,
};

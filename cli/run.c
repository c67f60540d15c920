/* plugreg run: reads settings files by our grammar, and hands a command the plain values. */
#include "cli/check.h"
#include "cli/child.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* As a shell's. */
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

/* The loader reads these only as a process starts. */
static const char loader_variables[] = "LD_LIBRARY_PATH LD_PRELOAD";

static void complain_of_each(const json_t *object, const char *key)
{
    const json_t *list = json_object_get(object, key);
    for (size_t i = 0; i < json_array_size(list); i++)
        cli_complain(json_string_value(json_array_get(list, i)));
}

static struct stock_settings read_settings(const struct stock *stock, const char *conf,
                                           json_t *remarks)
{
    struct stock_settings settings = stock_environment();
    if (conf)
        stock_settings_add_meant(&settings, stock, (struct stock_conf){conf, true}, remarks);
    /* That file may name the next. */
    const struct stock_setting *named = stock_settings_find(&settings, "NCCL_CONF_FILE");
    if (named && !named->refusal)
        setenv(named->name, named->value, 0);
    if (stock_unread_conf(stock).path)
        stock_settings_add_meant(&settings, stock, stock_unread_conf(stock), remarks);
    for (const struct stock_conf *own = stock_confs(stock); own->path; own++)
        if (!stock_is_same_file(own->path, conf))
            stock_settings_add_meant(&settings, stock, *own, remarks);
    return settings;
}

static void export_value(const struct check *check, const struct stock_setting *setting)
{
    const char *name = setting->name, *value = setting->value;
    if (setting->refusal) {
        check_problem(check, name, cli_format("%s: %s %s", setting->where, name, setting->refusal));
        return;
    }
    if (nccl_has_prefix(name) && !strcmp(value, PLUGREG_USE_DEFAULT)) {
        unsetenv(name);
        return;
    }
    /* One that means nothing stays as it is, and the check refuses it if anything reads it. */
    if (nccl_variable_find(name) || stock_reads(&check->stock, name)) {
        const char *plain = nccl_value_of(name, value).plain;
        value = plain ? plain : value;
    }
    if (setenv(name, value, 1))
        check_problem(check, name, cli_format("%s cannot be exported: %s", name, strerror(errno)));
}

/* True if that changed what the loader would find. */
static bool export_settings(const struct check *check, const struct stock_settings *settings)
{
    bool moves_libraries = false;
    STOCK_EACH (setting, settings) {
        const struct stock_setting *winner = stock_settings_find(settings, setting->name);
        if (winner == setting && (setting->file || nccl_has_prefix(setting->name)))
            export_value(check, setting);
        else if (setting->refusal)
            cli_complain(cli_format("%s: %s %s; using the value from %s", setting->where,
                                    setting->name, setting->refusal, winner->where));
        moves_libraries |= winner == setting && setting->file && !setting->refusal &&
                           nccl_matches(loader_variables, setting->name);
    }
    return moves_libraries;
}

/*
 * The library still reads its own files, and would take the lines that we left out, such as those
 * for other hosts. An empty number means the default, and a later release can be led past the
 * user's file. What is left after that is for the check to refuse.
 */
static void hide_left_out_lines(const struct stock *stock)
{
    struct stock_settings own = stock_settings_read(stock);
    const char *users_file = stock_confs(stock)->path;
    STOCK_EACH (line, &own) {
        if (!line->file || !nccl_is_name(line->name) || getenv(line->name))
            continue;
        const struct nccl_variable *variable = nccl_variable_find(line->name);
        if (variable && variable->type == NCCL_NUMBER)
            setenv(line->name, "", 1);
        else if (stock_reads(stock, "NCCL_CONF_FILE") && !strcmp(line->file, users_file))
            setenv("NCCL_CONF_FILE", "/dev/null", 1);
    }
}

static _Noreturn void become(const char *program, char **argv)
{
    execvp(program, argv);
    int error = errno;
    cli_complain(cli_format("cannot run %s: %s", program, strerror(error)));
    _exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

/* True if the command may start. `own_argv` starts this again. */
static bool prepare(struct check *check, const char *conf, char **own_argv)
{
    json_t *remarks = json_object(), *problems = json_object_get(check->report, "problems");
    struct stock_settings *settings = cli_alloc(1, sizeof *settings);
    *settings = read_settings(&check->stock, conf, remarks);
    json_array_extend(problems, json_object_get(remarks, "errors"));
    json_array_extend(problems, json_object_get(remarks, "skipped"));
    if (export_settings(check, settings) && !json_array_size(problems))
        become("/proc/self/exe", own_argv);
    complain_of_each(remarks, "harmless");
    json_decref(remarks);
    hide_left_out_lines(&check->stock);
    check->exported = settings;
    if (check_all(check))
        return true;
    complain_of_each(check->report, "problems");
    cli_complain("the command was not started");
    return false;
}

static enum answer run(int argc, char **argv)
{
    static const struct option options[] = {
        {"libnccl", required_argument, NULL, 'l'},
        {"conf", required_argument, NULL, 'c'},
        {"ignore", required_argument, NULL, 'i'},
        {"timeout", required_argument, NULL, 't'},
        {0},
    };
    struct check check = {.ignored = cli_alloc((size_t)argc, sizeof(char *)),
                          .timeout = CHILD_TIMEOUT};
    const char *conf = NULL;
    size_t ignored = 0;
    for (int option; (option = cli_next_option(argc, argv, options, true)) != -1;) {
        if (option == 'l')
            check.libnccl = optarg;
        else if (option == 'c' && (conf || !*optarg))
            return cli_usage("run", "--conf takes one file");
        else if (option == 'c')
            conf = optarg;
        else if (option == 'i')
            check.ignored[ignored++] = optarg;
        else if (option != 't')
            return cli_usage("run", NULL);
        else if (!child_parse_timeout(optarg, &check.timeout))
            return cli_usage("run", CHILD_TIMEOUT_USAGE);
    }
    if (optind == argc || strcmp(argv[optind - 1], "--") != 0)
        return cli_usage("run", "put the command after --");
    if (conf && access(conf, R_OK)) {
        cli_complain(cli_format("--conf %s cannot be read: %s", conf, strerror(errno)));
        return ANSWER_NO;
    }

    /* The checks change this, and the command is to inherit what we were given. */
    struct sigaction on_child;
    sigaction(SIGCHLD, NULL, &on_child);
    bool has_begun = check_begin(&check), may_start = has_begun && prepare(&check, conf, argv - 1);
    if (!has_begun)
        cli_complain(cli_text_at(check.report, "error"));
    check_end(&check);
    sigaction(SIGCHLD, &on_child, NULL);
    if (may_start)
        become(argv[optind], argv + optind);
    return ANSWER_NO;
}

const struct command run_command = {
    .name = "run",
    .summary = "give NCCL or RCCL a settings file with units, quotes and host sections",
    .help = "usage: plugreg run [--libnccl PATH] [--conf FILE] [--ignore NAME]... [--timeout S]\n"
            "                   -- COMMAND...\n\n"
            "Reads FILE and the library's own settings files by plugreg's grammar, exports each\n"
            "line as a plain value, checks as plugreg check does, and becomes COMMAND. The\n"
            "environment wins over the files. Start it on each host: srun plugreg run ...\n\n"
            "  --libnccl PATH  the libnccl or librccl that COMMAND will load; by default the one\n"
            "                  on the loader's path\n"
            "  --conf FILE     a settings file, above ~/.nccl.conf and /etc/nccl.conf\n"
            "  --ignore NAME   start despite a problem with this variable; may be repeated\n"
            "  --timeout S     give up on a plugin after S seconds (default 30)\n\n"
            "The exit status is the command's; 1 if the check finds a problem; 126 or 127 if the\n"
            "command cannot be run or is not found.\n",
    .run = run,
};

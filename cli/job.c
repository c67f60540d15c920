/* plugreg ps, show, set, swap and rollback: their arguments. */
#include "cli/job.h"

#include <plugreg/control.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_SECONDS 300
#define SECONDS_MAX 1000000

/*
 * Reads the options and the target, and leaves optind at what follows, which must be between
 * `fewest` and `most` words. A command that only looks has no option but --json.
 */
static enum answer parse(int argc, char **argv, struct order *order, bool changes, int fewest,
                         int most, const char *arguments)
{
    static const struct option options[] = {
        {"timeout", required_argument, NULL, 't'},
        {"local", no_argument, NULL, 'l'},
        {"skip-missing", no_argument, NULL, 's'},
        {"json", no_argument, NULL, 'j'},
        {0},
    };
    const char *command = argv[0];
    *order = (struct order){.seconds = DEFAULT_SECONDS};
    for (int option;
         (option = cli_next_option(argc, argv, options + (changes ? 0 : 3), false)) != -1;) {
        char *end;
        if (option == '?')
            return cli_usage(command, NULL);
        order->json |= option == 'j';
        order->is_local |= option == 'l';
        order->skips_missing |= option == 's';
        if (option == 't' && !((order->seconds = strtod(optarg, &end)) > 0 &&
                               order->seconds <= SECONDS_MAX && !*end))
            return cli_usage(command, "--timeout takes a number of seconds");
    }
    if (argc - optind < fewest || argc - optind > most)
        return cli_usage(command, arguments);
    if (fewest && !peers_is_target(order->target = argv[optind++]))
        return cli_usage(command, "name a process by its PID, as plugreg ps gives it, or say all");
    for (int i = optind; i < argc; i++)
        if (!*argv[i])
            return cli_usage(command, arguments);
    return ANSWER_YES;
}

static enum answer run_ps(int argc, char **argv)
{
    struct order order;
    enum answer answer = parse(argc, argv, &order, false, 0, 0, "it takes no arguments");
    return answer ? answer : job_ps(order.json);
}

static enum answer run_show(int argc, char **argv)
{
    struct order order;
    enum answer answer = parse(argc, argv, &order, false, 1, 1, "give one PID, or all");
    return answer ? answer : job_show(order.target, order.json);
}

static enum answer change(const char *command, struct order *order)
{
    cli_keep(order->request.words);
    if (order->request.incomplete)
        return cli_fail(order->json, PLUGREG_NO_MEMORY, NULL);
    if (order->request.header.size > PLUGREG_CONTROL_REQUEST_MAX)
        return cli_usage(command, cli_format("a request may have at most %d bytes",
                                             PLUGREG_CONTROL_REQUEST_MAX));
    return job_change(order);
}

static enum answer run_set(int argc, char **argv)
{
    static const char arguments[] = "give a PID or all, and then NAME=VALUE";
    struct order order;
    enum answer answer = parse(argc, argv, &order, true, 2, argc, arguments);
    if (answer)
        return answer;
    for (int i = optind; i < argc; i++)
        if (!strchr(argv[i], '=') || *argv[i] == '=')
            return cli_usage("set", arguments);
    message_add_word(&order.request, "set");
    for (int i = optind; i < argc; i++) {
        const char *sign = strchr(argv[i], '=');
        message_add_word(&order.request, cli_format("%.*s", (int)(sign - argv[i]), argv[i]));
        message_add_word(&order.request, sign + 1);
    }
    return change("set", &order);
}

/* The process has another working folder. A bare name that is no file here is for it to find. */
static enum plugreg_status locate(const char **plugin, char **why)
{
    struct stat info;
    if (**plugin == '/' ||
        (!strchr(*plugin, '/') && (stat(*plugin, &info) || S_ISDIR(info.st_mode))))
        return PLUGREG_OK;
    char *folder = getcwd(NULL, 0);
    if (!folder)
        return plugreg_fail(why, PLUGREG_SYSTEM, "the working folder cannot be found: %s",
                            strerror(errno));
    *plugin = cli_format("%s/%s", folder[1] ? folder : "",
                         *plugin + (strncmp(*plugin, "./", 2) != 0 ? 0 : 2));
    free(folder);
    return PLUGREG_OK;
}

static enum answer run_swap(int argc, char **argv)
{
    struct order order;
    enum answer answer =
        parse(argc, argv, &order, true, 3, 3, "give a PID or all, a slot, and a file or none");
    if (answer)
        return answer;
    const char *plugin = argv[optind + 1];
    bool empties = !strcmp(plugin, "none");
    char *why = NULL;
    enum plugreg_status status = empties ? PLUGREG_OK : locate(&plugin, &why);
    if (status)
        return cli_fail(order.json, status, why);
    message_add_word(&order.request, empties ? "empty" : "swap");
    message_add_word(&order.request, argv[optind]);
    if (!empties)
        message_add_word(&order.request, plugin);
    return change("swap", &order);
}

static enum answer run_rollback(int argc, char **argv)
{
    struct order order;
    enum answer answer = parse(argc, argv, &order, true, 1, 2,
                               "give a PID or all, and at most one slot or parameter");
    if (answer)
        return answer;
    message_add_word(&order.request, "rollback");
    if (optind < argc)
        message_add_word(&order.request, argv[optind]);
    return change("rollback", &order);
}

#define WHERE_HELP                                                                             \
    "A process answers if it was started with PLUGREG_CONTROL=1, or its host has opened it.\n" \
    "If it was given " ADDRESS_VARIABLE ", give this command the same.\n"

#define CHANGE_HELP                                                                                \
    "  --timeout SECONDS  how long a process's hooks, or MPI's start, may take; 300 by default\n"  \
    "  --skip-missing     leave out the processes that do not have what you name\n"                \
    "  --local            change only this node, even under a launcher\n"                          \
    "  --json             print JSON\n\n"                                                          \
    "With all, every process on this node changes, or none does. Under mpirun or srun, with one\n" \
    "command on each node, that holds for all the nodes together. The exit status is 1 if a\n"     \
    "process refuses, does not answer or does not have what you name.\n"

const struct command ps_command = {
    .name = "ps",
    .summary = "list your running processes that answer this command",
    .help = "usage: plugreg ps [--json]\n\n"
            "Lists your processes on this node that show, set, swap and rollback can reach.\n\n"
            "  --json  print JSON\n\n" WHERE_HELP
            "The exit status is 1 if one is listed that does not answer, as when it is stopped.\n",
    .run = run_ps,
};

const struct command show_command = {
    .name = "show",
    .summary = "show what a running process serves, and the values that it uses",
    .help = "usage: plugreg show [--json] PID|all\n\n"
            "Prints each registry's slots, vendor lists and parameters, what a rollback would\n"
            "bring back, and the latest changes and failures. It changes nothing.\n\n"
            "  --json  print JSON\n\n" WHERE_HELP,
    .run = run_show,
};

const struct command set_command = {
    .name = "set",
    .summary = "change parameters in a running process",
    .help = "usage: plugreg set [OPTIONS] PID|all NAME=VALUE...\n\n"
            "Updates all of these parameters, or none. The value @default gives the "
            "default.\n\n" CHANGE_HELP,
    .run = run_set,
};

const struct command swap_command = {
    .name = "swap",
    .summary = "replace a plugin in a running process",
    .help = "usage: plugreg swap [OPTIONS] PID|all SLOT FILE|none\n\n"
            "Loads FILE into a live slot, or empties the slot. A relative FILE starts at your own\n"
            "working folder. A bare name that is no file there is looked up by the "
            "process.\n\n" CHANGE_HELP,
    .run = run_swap,
};

const struct command rollback_command = {
    .name = "rollback",
    .summary = "undo the latest swap or set in a running process",
    .help = "usage: plugreg rollback [OPTIONS] PID|all [SLOT|NAME]\n\n"
            "Undoes the latest change, or the latest of that slot or parameter. A plugin comes\n"
            "back even if its file has been overwritten. Each rollback goes one step "
            "further.\n\n" CHANGE_HELP,
    .run = run_rollback,
};

#include "cli/cli.h"

#include <string.h>

#ifndef WITH_OPENCL
const struct command vendors_command = {.name = "vendors", .summary = LEFT_OUT("OpenCL")};
#endif
#ifndef WITH_NCCL
const struct command check_command = {.name = "check", .summary = LEFT_OUT("NCCL")};
const struct command run_command = {.name = "run", .summary = LEFT_OUT("NCCL")};
#endif
#ifndef WITH_MPI
const struct command agree_command = {.name = "agree", .summary = LEFT_OUT("MPI")};
#endif

static const struct command *const commands[] = {
    &check_command,  &run_command,   &probe_command,    &vendors_command,
    &params_command, &agree_command, &ps_command,       &show_command,
    &set_command,    &swap_command,  &rollback_command, NULL,
};

static bool is_help(const char *argument)
{
    return !strcmp(argument, "--help") || !strcmp(argument, "-h");
}

static void print_help(FILE *stream)
{
    fputs("usage: plugreg COMMAND [OPTIONS]\n\n", stream);
    for (const struct command *const *command = commands; *command; command++)
        fprintf(stream, "  %-10s%s\n", (*command)->name, (*command)->summary);
    fputs("\nEach command has --help, and --json where it reports.\n"
          "The exit status is 0 for yes, 1 for no and 2 for wrong usage.\n",
          stream);
}

static enum answer explain(const struct command *command)
{
    fputs(command->help, stdout);
    return ANSWER_YES;
}

static enum answer run(const struct command *command, int argc, char **argv)
{
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        if (is_help(argv[i]))
            return explain(command);
    return command->run(argc, argv);
}

static enum answer dispatch(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "";
    bool explains = !strcmp(name, "help");
    if (explains)
        name = argc > 2 ? argv[2] : "--help";
    if (is_help(name)) {
        print_help(stdout);
        return ANSWER_YES;
    }
    if (!strcmp(name, "--version")) {
        puts("plugreg " PLUGREG_VERSION);
        return ANSWER_YES;
    }
    for (const struct command *const *command = commands; *command; command++) {
        if (strcmp(name, (*command)->name) != 0)
            continue;
        if ((*command)->run)
            return explains ? explain(*command) : run(*command, argc - 1, argv + 1);
        fprintf(stderr, "plugreg: %s %s\n", name, (*command)->summary);
        return ANSWER_USAGE;
    }
    if (*name)
        cli_complain(cli_format("there is no command '%s'", name));
    print_help(stderr);
    return ANSWER_USAGE;
}

int main(int argc, char **argv)
{
    enum answer answer = dispatch(argc, argv);
    return (int)(cli_finish_output() ? answer : ANSWER_NO);
}

/* Readers, while the real plugreg show runs in a loop against their process. */
#include "bench/suites/codec.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

PLUGREG_PARAMS(shown, "SHOWN_");
PLUGREG_PARAM_INT(shown, depth, "DEPTH", 4, "Read beside the calls.", PLUGREG_LIVE);

static char folder[] = "/tmp/plugreg-bench-XXXXXX";

static void remove_folder(void)
{
    char sockets[sizeof folder + sizeof "/plugreg-control-4294967295"];
    snprintf(sockets, sizeof sockets, "%s/plugreg-control-%u", folder, geteuid());
    plugreg_control_close(NULL);
    rmdir(sockets);
    rmdir(folder);
}

static void *open_host(int64_t size)
{
    (void)size;
    BENCH_CHECK(mkdtemp(folder) && !setenv("PLUGREG_CONTROL_DIR", folder, 1));
    BENCH_OK(plugreg_control_open(BENCH_WHY));
    BENCH_CHECK(!atexit(remove_folder));
    struct plugreg *registry = codec_registry();
    struct plugreg_slot *slot = codec_slot(registry, "codec", true);
    BENCH_OK(plugreg_params_attach(registry, &shown_params, BENCH_WHY));
    codec_swap(slot);
    return slot;
}

static void command_run(char *const *argv)
{
    pid_t command;
    int status;
    posix_spawn_file_actions_t actions;
    BENCH_CHECK(
        !posix_spawn_file_actions_init(&actions) &&
        !posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0));
    BENCH_CHECK(!posix_spawn(&command, COMMAND, &actions, NULL, argv, environ));
    BENCH_CHECK(waitpid(command, &status, 0) == command && !status);
    posix_spawn_file_actions_destroy(&actions);
}

static void show(void *slot)
{
    (void)slot;
    command_run((char *[]){"plugreg", "show", "all", NULL});
}

/* Each from the start of the command to its exit. */
BENCH("shown/help_command", .setup = open_host)
{
    BENCH_REPEAT (run)
        command_run((char *[]){"plugreg", "--help", NULL});
}

BENCH("shown/set_command", .setup = open_host)
{
    BENCH_REPEAT (run)
        command_run((char *[]){"plugreg", "set", "all", "SHOWN_DEPTH=8", NULL});
}
BENCH_BESIDE("shown/set_command", "shown/help_command");

BENCH("shown/swap_command", .setup = open_host)
{
    BENCH_REPEAT (run)
        command_run((char *[]){"plugreg", "swap", "all", "codec", (CODEC_FILE), NULL});
}
BENCH_BESIDE("shown/swap_command", "shown/help_command");

BENCH("shown/show_command", .setup = open_host)
{
    BENCH_REPEAT (run)
        show(run->fixture);
}
BENCH_BESIDE("shown/show_command", "shown/help_command");

BENCH("shown/guarded", .flags = BENCH_READ, .setup = open_host, .background = show)
{
    const struct plugreg_slot *slot = run->fixture;
    BENCH_REPEAT (run) {
        struct plugreg_guard guard = plugreg_read_begin();
        const struct codec *codec = plugreg_slot_table(slot, guard);
        BENCH_KEEP(codec->encode((int)shown_depth()));
        plugreg_read_end(guard);
    }
}
BENCH_AT_MOST("shown/guarded background:1", "shown/guarded", 1.05);

/* A show reads every thread's pin counters, so these are the readers that it could disturb. */
BENCH("shown/pinned", .flags = BENCH_READ, .setup = open_host, .background = show)
{
    const struct plugreg_slot *slot = run->fixture;
    BENCH_REPEAT (run)
        BENCH_KEEP(codec_pinned_call(slot));
}
BENCH_AT_MOST("shown/pinned background:1", "shown/pinned", 1.05);

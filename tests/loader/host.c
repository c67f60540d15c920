/*
 * host MODE FIRST [LATER...]: calls `value` of FIRST through a live slot. With the mode "fork" a
 * child does that, while its parent swaps to the later files and then runs the command $THEN.
 */
#include <plugreg/plugreg.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

struct table {
    int (*value)(void);
};

static struct plugreg *registry;
static struct plugreg_slot *slot;

static int call_the_plugin(void)
{
    struct plugreg_guard guard = plugreg_read_begin();
    int value = ((const struct table *)plugreg_slot_table(slot, guard))->value();
    plugreg_read_end(guard);
    return value;
}

static int swap_beside_a_child(char **files)
{
    pid_t child = fork();
    if (!child) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
        _exit(call_the_plugin());
    }
    int failed = waitpid(child, NULL, WUNTRACED) != child; /* the plugin stops it */
    for (; *files; files++)
        failed |= plugreg_slot_load(slot, *files, NULL) || plugreg_drain(registry, 30000, NULL);
    char number[16];
    snprintf(number, sizeof number, "%d", child);
    setenv("CHILD", number, 1);
    failed |= system(getenv("THEN"));
    kill(child, SIGKILL);
    return failed != 0;
}

int main(int argc, char **argv)
{
    static const struct plugreg_symbol symbols[] = {PLUGREG_SYMBOL(struct table, value, "value"),
                                                    PLUGREG_SYMBOLS_END};
    struct plugreg_slot_spec spec = {.size = sizeof spec,
                                     .name = "net",
                                     .symbols = symbols,
                                     .table_size = sizeof(struct table),
                                     .live = true};
    if (argc < 3 || plugreg_create(NULL, &registry, NULL) ||
        plugreg_slot_create(registry, &spec, &slot, NULL) || plugreg_slot_load(slot, argv[2], NULL))
        return 2;
    return strcmp(argv[1], "fork") ? call_the_plugin() : swap_beside_a_child(argv + 3);
}

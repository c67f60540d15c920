/*
 * Imitates a launcher's daemon, or a shell: mpi_parent TITLE [terminal] [NAME=VALUE...] COMMAND...
 * It takes the title as its first argument, and runs the command as a child with those variables.
 */
#include "tests/mpi/require.h"

#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The first terminal that the leader of a session opens becomes its own. */
static void take_terminal(void)
{
    int master = posix_openpt(O_RDWR | O_NOCTTY);
    REQUIRE(master >= 0 && !grantpt(master) && !unlockpt(master));
    REQUIRE(open(ptsname(master), O_RDWR) >= 0);
}

static void become_command(char **words)
{
    if (!strcmp(*words, "terminal")) {
        words++;
        take_terminal();
    }
    for (; strchr(*words, '='); words++)
        putenv(*words);
    REQUIRE(!execv(*words, words));
}

int main(int argc, char **argv)
{
    REQUIRE(argc > 1);
    if (!strcmp(basename(argv[0]), "mpi_parent"))
        REQUIRE(!execv(argv[0], argv + 1));
    pid_t child = fork();
    if (!child) {
        /* A daemon's child leaves the terminal that the tests may have; a shell's keeps its own. */
        REQUIRE(!strcmp(argv[0], "bash") || setsid() > 0);
        become_command(argv + 1);
    }
    int status = 0;
    REQUIRE(waitpid(child, &status, 0) == child && WIFEXITED(status));
    return WEXITSTATUS(status);
}

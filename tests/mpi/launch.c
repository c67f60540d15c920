#include "tests/mpi/launch.h"

/* MPI libraries leak. The same code is checked for leaks against the mocks. */
#define ENVIRONMENT LOOPBACK " ASAN_OPTIONS=detect_leaks=0"

void need_program(const char *command)
{
    int length = (int)strcspn(command, " ");
    if (run_command("test -x \"$(command -v %.*s)\"", length, command).status) {
        print_message("skipped: there is no %.*s\n", length, command);
        skip();
    }
}

const char *launch(bool succeeds, const char *launcher, const char *arguments)
{
    need_program(launcher);
    struct outcome outcome = run_command("env -i PATH=\"$PATH\" HOME=%s TMPDIR=%s " ENVIRONMENT
                                         " timeout 120 %s %s 2>&1",
                                         scratch(""), scratch(""), launcher, arguments);
    if (succeeds != !outcome.status || outcome.status == 124 || strstr(outcome.out, "Sanitizer"))
        fail_msg("exit status %d: %s", outcome.status, outcome.out);
    return outcome.out;
}

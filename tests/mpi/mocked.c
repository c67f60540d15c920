#include "tests/mpi/mocked.h"

/* The environment is emptied, as the tests may themselves run under a launcher. */
const char *run_bare(int status, const char *line)
{
    struct outcome outcome = run_command("env -i %s 2>&1", line);
    if (outcome.status != status || strstr(outcome.out, "Sanitizer"))
        fail_msg("%s: exit status %d: %s", line, outcome.status, outcome.out);
    return outcome.out;
}

const char *run_rank(int status, const char *before, const char *words)
{
    return run_bare(status, format_text("%s " BUILD_DIR "/tests/mpi/mpi_rank %s", before, words));
}

const char *install(const char *mock, const char *folder, const char *soname)
{
    copy_over(mock, scratch(format_text("%s/%s", folder, soname)));
    return format_text("LD_LIBRARY_PATH=%s", scratch(folder));
}

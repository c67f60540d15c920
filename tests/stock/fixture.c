#include "tests/stock/fixture.h"

#include <pwd.h>
#include <unistd.h>

static const char *option;
static int serial;

int stock_setup(void **state)
{
    (void)state;
    serial++;
    use_release("2.32.3");
    return 0;
}

const char *in_folder(const char *file)
{
    return scratch(format_text("%d/%s", serial, file));
}

const char *install(const char *name, const char *file)
{
    return copy_over(format_text(PLUGIN("stock_%s"), name), in_folder(file));
}

void use_release(const char *release)
{
    option = release ? format_text("--libnccl %s", install(release, "nccl/libnccl.so.2")) : "";
}

static void skip_if_host_has_settings(void)
{
    const struct passwd *user = getpwuid(getuid());
    const char *home = user ? user->pw_dir : "";
    const char *files[] = {"/etc/nccl.conf", "/etc/rccl.conf", format_text("%s/.nccl.conf", home),
                           format_text("%s/.rccl.conf", home)};
    for (size_t i = 0; i < COUNT(files); i++) {
        if (!access(files[i], F_OK)) {
            print_message("skipped: this host has %s\n", files[i]);
            skip();
        }
    }
}

const char *ask(int status, const char *environment, const char *command, const char *arguments)
{
    skip_if_host_has_settings();
    const char *line = format_text(
        "cd %s && env -i TSAN_OPTIONS=\"$TSAN_OPTIONS\" PATH=/usr/bin:/bin HOME=$PWD "
        "SYSFS_PATH=$PWD/sys LD_LIBRARY_PATH=$PWD/lib:$PWD/lib2 %s " PLUGREG_COMMAND " %s %s %s",
        in_folder("."), environment, command, option, arguments);
    struct outcome outcome = run_command("%s", line);
    if (outcome.status != status || strstr(outcome.err, "Sanitizer"))
        fail_msg("%s\nexits %d: %s%s", line, outcome.status, outcome.out, outcome.err);
    return format_text("%s%s", outcome.out, outcome.err);
}

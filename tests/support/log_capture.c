#include "tests/support/support.h"

#include <pthread.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static char *lines;

static void capture(void *user, enum plugreg_log_level level, const char *name, const char *message)
{
    static const char *const levels[] = {"", "error", "warning", "info", "debug"};
    (void)user;
    pthread_mutex_lock(&mutex);
    plugreg_why_append(&lines, "%s %s: %s\n", levels[level], name, message);
    pthread_mutex_unlock(&mutex);
}

struct plugreg_logger log_capture(enum plugreg_log_level level)
{
    log_take();
    return (struct plugreg_logger){.write = capture, .level = level};
}

const char *log_take(void)
{
    pthread_mutex_lock(&mutex);
    const char *taken = lines ? format_text("%s", lines) : "";
    free(lines);
    lines = NULL;
    pthread_mutex_unlock(&mutex);
    return taken;
}

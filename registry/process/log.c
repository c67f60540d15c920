/* Gives each record of the log to the logger that should have it. */
#include "atomics/at_load.h"
#include "atomics/publish.h"
#include "registry/base/log_line.h"
#include "registry/process/environment.h"
#include "registry/process/gate.h"
#include "registry/process/observer.h"
#include "registry/process/registry_state.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* Written under the writer lock. The levels are read without it, so a quiet log takes no lock. */
static struct plugreg_logger process_logger;
static enum plugreg_log_level environment_level;

static enum plugreg_log_level wanted_level(const struct plugreg *registry)
{
    enum plugreg_log_level level = FOLLOW(environment_level);
    bool has_own = registry && (registry->logger.write || registry->logger.level);
    if (!level)
        level = has_own ? registry->logger.level : FOLLOW(process_logger.level);
    return level ? level : PLUGREG_LOG_WARNING;
}

static void deliver(const struct plugreg *registry, enum plugreg_log_level level, const char *name,
                    const char *message)
{
    writer_lock();
    const struct plugreg_logger *chosen =
        registry && registry->logger.write && !registry->gone ? &registry->logger : &process_logger;
    struct plugreg_logger logger = *chosen;
    struct visit call; /* for a destroy to wait on */
    gate_join_locked(&call, chosen);
    writer_unlock();
    (logger.write ? logger.write : log_to_stderr)(logger.user, level, name, message);
    gate_leave(&call);
}

void plugreg_log(const struct plugreg *registry, enum plugreg_log_level level, const char *name,
                 const char *format, ...)
{
    if (level < PLUGREG_LOG_ERROR || level > PLUGREG_LOG_DEBUG)
        return;
    bool is_wanted = level <= wanted_level(registry);
    bool is_noted = level <= PLUGREG_LOG_INFO && observer_is_watching();
    if (!is_wanted && !is_noted)
        return;
    int saved_errno = errno;
    char *message;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&message, format, arguments) >= 0) {
        if (is_noted)
            observer_note(registry, level != PLUGREG_LOG_INFO, name, "%s", message);
        if (is_wanted)
            deliver(registry, level, name ? name : "", message);
        free(message);
    }
    va_end(arguments);
    errno = saved_errno;
}

void plugreg_set_process_logger(const struct plugreg_logger *logger)
{
    struct plugreg_logger given = logger ? *logger : (struct plugreg_logger){0};
    writer_lock();
    process_logger.write = given.write;
    process_logger.user = given.user;
    PUBLISH(process_logger.level, given.level);
    writer_unlock();
}

/*
 * The level is read at load and at each plugreg_create. A getenv at each record would race with
 * another thread's setenv.
 */
void log_read_environment(void)
{
    PUBLISH(environment_level, log_level_named(process_getenv("PLUGREG_LOG")));
}
AT_LOAD(STAGE_SERVICES, log_read_environment);

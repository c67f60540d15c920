#include "registry/base/cancellation.h"
#include "registry/process/registry_state.h"

#include <plugreg/text.h>

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>

static const char *const level_names[] = {
    [PLUGREG_LOG_ERROR] = "error",
    [PLUGREG_LOG_WARNING] = "warning",
    [PLUGREG_LOG_INFO] = "info",
    [PLUGREG_LOG_DEBUG] = "debug",
};

/* Under the writer lock. */
static struct plugreg_logger process_logger;
static enum plugreg_log_level environment_level;

/* Built first and written once, so that the lines of threads and ranks do not mix. */
static void write_to_stderr(enum plugreg_log_level level, const char *name, const char *message)
{
    char *line = NULL;
    size_t length;
    FILE *stream = open_memstream(&line, &length);
    if (!stream)
        return;
    fprintf(stream, "plugreg %s: ", level_names[level]);
    plugreg_text_print(name, stream);
    fputs(*name ? ": " : "", stream);
    plugreg_text_print(message, stream);
    putc('\n', stream);
    if (!fclose(stream) && line)
        fwrite(line, 1, length, stderr);
    free(line);
}

/* The logger to use, with the level that applies. */
static struct plugreg_logger choose_logger(const struct plugreg *registry)
{
    writer_lock();
    struct plugreg_logger logger = process_logger;
    if (registry && !registry->owner.gone) {
        if (registry->logger.write)
            logger = registry->logger;
        else if (registry->logger.level)
            logger.level = registry->logger.level;
    }
    if (environment_level)
        logger.level = environment_level;
    writer_unlock();
    if (!logger.level)
        logger.level = PLUGREG_LOG_WARNING;
    return logger;
}

void plugreg_log(const struct plugreg *registry, enum plugreg_log_level level, const char *name,
                 const char *format, ...)
{
    struct plugreg_logger logger = choose_logger(registry);
    if (level < PLUGREG_LOG_ERROR || level > PLUGREG_LOG_DEBUG || level > logger.level)
        return;
    int saved_errno = errno;
    cancellation_defer();
    char *message;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&message, format, arguments) >= 0) {
        if (logger.write)
            logger.write(logger.user, level, name ? name : "", message);
        else
            write_to_stderr(level, name ? name : "", message);
        free(message);
    }
    va_end(arguments);
    cancellation_allow();
    errno = saved_errno;
}

void plugreg_set_process_logger(const struct plugreg_logger *logger)
{
    writer_lock();
    process_logger = logger ? *logger : (struct plugreg_logger){0};
    writer_unlock();
}

/* Not at each record: a background thread's getenv would race with the host's setenv. */
__attribute__((constructor)) void log_read_environment(void)
{
    const char *text = secure_getenv("PLUGREG_LOG");
    enum plugreg_log_level found = PLUGREG_LOG_DEFAULT;
    for (enum plugreg_log_level level = PLUGREG_LOG_ERROR; level <= PLUGREG_LOG_DEBUG; level++)
        if (text && plugreg_text_alike(text, level_names[level]))
            found = level;
    writer_lock();
    environment_level = found;
    writer_unlock();
}

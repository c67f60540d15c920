/* The default logger, and the names that PLUGREG_LOG takes. */
#include "registry/base/log_line.h"

#include <plugreg/adapter.h>
#include <plugreg/text.h>

#include <stdlib.h>

static const char *const level_names[] = {
    [PLUGREG_LOG_ERROR] = "error",
    [PLUGREG_LOG_WARNING] = "warning",
    [PLUGREG_LOG_INFO] = "info",
    [PLUGREG_LOG_DEBUG] = "debug",
};

enum plugreg_log_level log_level_named(const char *name)
{
    for (enum plugreg_log_level level = PLUGREG_LOG_ERROR; level <= PLUGREG_LOG_DEBUG; level++)
        if (name && plugreg_text_alike(name, level_names[level]))
            return level;
    return PLUGREG_LOG_DEFAULT;
}

/* Built first and written once, so that the lines of threads and ranks do not mix. */
void log_to_stderr(void *unused, enum plugreg_log_level level, const char *name,
                   const char *message)
{
    (void)unused;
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

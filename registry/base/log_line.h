/* The levels of the log by name, and a record as a line on stderr. */
#ifndef REGISTRY_BASE_LOG_LINE_H
#define REGISTRY_BASE_LOG_LINE_H

#include <plugreg/log.h>

/* PLUGREG_LOG_DEFAULT if `name` is NULL or no level's. */
enum plugreg_log_level log_level_named(const char *name);

void log_to_stderr(void *unused, enum plugreg_log_level level, const char *name,
                   const char *message);

#endif

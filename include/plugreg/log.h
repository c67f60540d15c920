/**
 * @file
 * The log, which a host can route to a logger of its own.
 *
 * A record goes to its registry's callback, else to the process's, else to stderr. Warnings and
 * errors are logged by default. PLUGREG_LOG in the environment outranks every logger's level with
 * `error`, `warning`, `info` or `debug`.
 */
#ifndef PLUGREG_LOG_H
#define PLUGREG_LOG_H

#include <plugreg/detail/base.h>

PLUGREG_BEGIN_DECLS

struct plugreg;

/**
 * How serious a record of the log is.
 *
 * A logger gets the records of its level, and all that are more serious.
 */
enum plugreg_log_level {
    PLUGREG_LOG_DEFAULT, /**< As a logger's level, it means PLUGREG_LOG_WARNING. */
    PLUGREG_LOG_ERROR,   /**< Something failed. */
    PLUGREG_LOG_WARNING, /**< Something is probably wrong, and the work goes on. */
    PLUGREG_LOG_INFO,    /**< What was chosen, such as the plugin that now serves. */
    PLUGREG_LOG_DEBUG,   /**< Each step, such as a file that is tried. */
};

/**
 * Where the records of the log go.
 *
 * This struct never grows, since others contain it.
 */
struct plugreg_logger {
    /**
     * Gets each record, on any thread and with no lock of plugreg's held; it may call plugreg.
     * `name` is the slot's, list's or set's, or is empty. Both strings last until it returns.
     */
    void (*write)(void *user, enum plugreg_log_level level, const char *name, const char *message);
    /** Passed to `write`. */
    void *user;
    /** The most detailed level that is wanted. */
    enum plugreg_log_level level;
    unsigned : 32;
};

/**
 * Sets the logger for records that belong to no registry, or to one without a callback.
 *
 * A record that another thread is writing may still go to the previous logger. A library takes its
 * logger back before it is unloaded.
 *
 * @param logger is copied; NULL restores stderr
 * @threads Any thread. Locks briefly.
 */
PLUGREG_API void plugreg_set_process_logger(const struct plugreg_logger *logger);

/**
 * Writes a record of the host's own to the log.
 *
 * @param registry whose logger to use; NULL for the process's
 * @param name what the record is about, such as a slot; may be NULL
 * @param format as for printf, with no newline at the end
 * @threads Any thread. If the level is wanted, it locks briefly and runs the logger.
 */
PLUGREG_API void plugreg_log(const struct plugreg *registry, enum plugreg_log_level level,
                             const char *name, const char *format, ...) PLUGREG_PRINTF(4, 5);

PLUGREG_END_DECLS

#endif

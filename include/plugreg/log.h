/*
 * Logging. A record goes to its registry's callback, else to the process's, else to stderr.
 * Warnings and errors are logged by default; PLUGREG_LOG=debug in the environment logs everything.
 */
#ifndef PLUGREG_LOG_H
#define PLUGREG_LOG_H

#include <plugreg/detail/base.h>

PLUGREG_BEGIN_DECLS

struct plugreg;

enum plugreg_log_level {
    PLUGREG_LOG_DEFAULT,
    PLUGREG_LOG_ERROR,
    PLUGREG_LOG_WARNING,
    PLUGREG_LOG_INFO,
    PLUGREG_LOG_DEBUG,
};

/* This struct never grows, since others contain it. */
struct plugreg_logger {
    /*
     * Called on any thread, with no lock of ours held; it may call plugreg. `name` is the slot's,
     * list's or set's. Both strings last until it returns.
     */
    void (*write)(void *user, enum plugreg_log_level level, const char *name, const char *message);
    void *user;
    enum plugreg_log_level level; /* the most detailed level wanted */
    unsigned : 32;
};

/*
 * Sets the logger for records that belong to no registry, or to one without a callback. NULL
 * restores stderr. A call that is under way on another thread may still use the previous one.
 */
PLUGREG_API void plugreg_set_process_logger(const struct plugreg_logger *logger);

/* Writes a record of the host's own. `registry` may be NULL. */
PLUGREG_API void plugreg_log(const struct plugreg *registry, enum plugreg_log_level level,
                             const char *name, const char *format, ...) PLUGREG_PRINTF(4, 5);

PLUGREG_END_DECLS

#endif

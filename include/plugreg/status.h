/**
 * @file
 * Statuses, and the messages that go with them.
 *
 * A call that can fail returns a status, and most also store a message in `why`, as plugreg(3)
 * describes. Decide by the status, since messages may change.
 */
#ifndef PLUGREG_STATUS_H
#define PLUGREG_STATUS_H

#include <plugreg/detail/base.h>

PLUGREG_BEGIN_DECLS

/**
 * The table of statuses.
 *
 * Calls X(name, passes, text) for each. A failure that may pass says something about the moment and
 * nothing about the plugin. So it is returned, is not remembered, and never leads to a fallback.
 * `passes` is NEVER, or one of these:
 *
 * - ALWAYS: a shortage.
 * - UNLESS_HOOK: a shortage, an I/O error or a wait. From a hook it may pass only if errno shows a
 *   shortage.
 * - ONCE_SERVED: a file that is absent or incomplete. If it served before, an upgrade may be under
 *   way.
 *
 * The order is part of the ABI, so new statuses go at the end.
 */
#define PLUGREG_STATUSES(X)                                              \
    X(OK, NEVER, "success")                                              \
    X(INVALID, NEVER, "an argument is not valid")                        \
    X(NO_MEMORY, ALWAYS, "out of memory")                                \
    X(SYSTEM, UNLESS_HOOK, "a system call failed")                       \
    X(LIMIT, UNLESS_HOOK, "a stated limit was passed")                   \
    X(NOT_FOUND, ONCE_SERVED, "not found")                               \
    X(UNREADABLE, NEVER, "the file cannot be read")                      \
    X(NOT_A_FILE, NEVER, "not a regular file")                           \
    X(EMPTY_FILE, ONCE_SERVED, "the file is empty")                      \
    X(TRUNCATED, ONCE_SERVED, "the file is truncated")                   \
    X(NOT_ELF, NEVER, "not an ELF shared library")                       \
    X(WRONG_ARCHITECTURE, NEVER, "built for another architecture")       \
    X(MISSING_DEPENDENCY, NEVER, "a dependency is missing or too old")   \
    X(LOAD_FAILED, NEVER, "the dynamic loader refused the file")         \
    X(MISSING_SYMBOL, NEVER, "a symbol is missing")                      \
    X(WRONG_VERSION, NEVER, "no accepted interface version")             \
    X(INIT_FAILED, NEVER, "initialisation failed")                       \
    X(REFUSED, NEVER, "the host refused it")                             \
    X(EXISTS, NEVER, "the name is taken")                                \
    X(FIXED, NEVER, "it is fixed and cannot change now")                 \
    X(BACKLOG_FULL, ALWAYS, "too much is waiting for readers or pins")   \
    X(TIMEOUT, UNLESS_HOOK, "the time ran out")                          \
    X(WOULD_DEADLOCK, ALWAYS, "the call would wait for its own thread")  \
    X(UNAVAILABLE, UNLESS_HOOK, "this process can no longer do that")    \
    X(BAD_VALUE, NEVER, "a setting was refused")                         \
    X(UNDEFINED_SYMBOL, NEVER, "it needs a symbol that nothing defines") \
    X(WRONG_LAUNCHER, NEVER, "the MPI does not fit the launcher")        \
    X(COMMUNICATION, NEVER, "the ranks could not communicate")           \
    X(DISAGREE, NEVER, "the ranks differ")                               \
    X(DIVERGED, NEVER, "some ranks did not commit")                      \
    X(IN_USE, UNLESS_HOOK, "it is still in use")

/**
 * The outcome of a call.
 *
 * PLUGREG_OK is 0, so any other status is true in a condition.
 */
enum plugreg_status {
#define PLUGREG_STATUS_CONSTANT_(name, passes, text) PLUGREG_##name,
    PLUGREG_STATUSES(PLUGREG_STATUS_CONSTANT_)
#undef PLUGREG_STATUS_CONSTANT_
};

/**
 * Gives the name of a status, such as PLUGREG_NOT_FOUND.
 *
 * @return A static string, also for a number that is no status.
 * @threads Any thread. Never blocks.
 */
PLUGREG_API const char *plugreg_status_name(enum plugreg_status status);

/**
 * Describes a status in a few words, for when there is no message.
 *
 * @return A static string, also for a number that is no status.
 * @threads Any thread. Never blocks.
 */
PLUGREG_API const char *plugreg_status_text(enum plugreg_status status);

/**
 * Tells whether a call that failed with this status may succeed if it is only repeated.
 *
 * @return True for a shortage, an I/O error, a limit or a wait that failed.
 * @threads Any thread. Never blocks.
 */
PLUGREG_API bool plugreg_status_may_pass(enum plugreg_status status);

/**
 * Stores the message of a failure, for a hook to return.
 *
 * Formats the message as printf does, and stores it in `*why` unless `why` is NULL. It does not
 * free a message that is there already.
 *
 * @return `status`.
 * @threads Any thread. Allocates, and takes no lock of plugreg's.
 */
PLUGREG_API enum plugreg_status plugreg_fail(char **why, enum plugreg_status status,
                                             const char *format, ...) PLUGREG_PRINTF(3, 4);
#ifdef __clang_analyzer__ /* which cannot see what the call returns */
#define plugreg_fail(why, status, ...) (plugreg_fail(why, status, __VA_ARGS__), status)
#endif

/**
 * Adds formatted text to the message of a failure.
 *
 * `*why` is NULL, or was set by a failed call. It may move, and the caller still frees it. A NULL
 * `why` is ignored.
 *
 * @threads Any thread. Allocates, and takes no lock of plugreg's.
 */
PLUGREG_API void plugreg_why_append(char **why, const char *format, ...) PLUGREG_PRINTF(2, 3);

PLUGREG_END_DECLS

#endif

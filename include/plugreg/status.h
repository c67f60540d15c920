/*
 * Statuses. A call that can fail returns one and takes `char **why` last. On failure it stores a
 * message there for the caller to free (NULL if memory ran out); on success it leaves *why alone.
 * `why` may be NULL. A call that fails sets the pointer that it was to give to NULL.
 */
#ifndef PLUGREG_STATUS_H
#define PLUGREG_STATUS_H

#include <plugreg/detail/base.h>

PLUGREG_BEGIN_DECLS

/*
 * Each status, whether its cause may pass, and its text. A failure that may pass is returned, is
 * not remembered, and never leads to a fallback.
 *
 *   ALWAYS       a shortage
 *   UNLESS_HOOK  a shortage, an I/O error or a wait; from a hook, only if errno shows a shortage
 *   ONCE_SERVED  a file that is absent or incomplete, which may be an upgrade if it served before
 *
 * The order is part of the ABI: add to the end.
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

enum plugreg_status {
#define PLUGREG_STATUS_CONSTANT_(name, passes, text) PLUGREG_##name,
    PLUGREG_STATUSES(PLUGREG_STATUS_CONSTANT_)
#undef PLUGREG_STATUS_CONSTANT_
};

/* "PLUGREG_NOT_FOUND" and "not found". The strings are static. */
PLUGREG_API const char *plugreg_status_name(enum plugreg_status status);
PLUGREG_API const char *plugreg_status_text(enum plugreg_status status);

/* Whether a call of plugreg's that failed with this status may succeed if it is only repeated. */
PLUGREG_API bool plugreg_status_may_pass(enum plugreg_status status);

/* For hooks: stores the message in *why as described above, and returns `status`. */
PLUGREG_API enum plugreg_status plugreg_fail(char **why, enum plugreg_status status,
                                             const char *format, ...) PLUGREG_PRINTF(3, 4);
#ifdef __clang_analyzer__ /* which cannot see what the call returns */
#define plugreg_fail(why, status, ...) (plugreg_fail(why, status, __VA_ARGS__), status)
#endif

/* Adds to the message in *why, which is NULL or was set by a failed call. */
PLUGREG_API void plugreg_why_append(char **why, const char *format, ...) PLUGREG_PRINTF(2, 3);

PLUGREG_END_DECLS

#endif

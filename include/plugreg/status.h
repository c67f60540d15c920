/*
 * Statuses. A call that can fail returns one and takes `char **why` last. On failure it stores a
 * message there for the caller to free (NULL if memory ran out); on success it leaves *why alone.
 * `why` may be NULL.
 */
#ifndef PLUGREG_STATUS_H
#define PLUGREG_STATUS_H

#include <plugreg/detail/base.h>

PLUGREG_BEGIN_DECLS

/* The order is part of the ABI: add to the end. */
#define PLUGREG_STATUSES(X)                                       \
    X(OK, "success")                                              \
    X(INVALID, "an argument is not valid")                        \
    X(NO_MEMORY, "out of memory")                                 \
    X(SYSTEM, "a system call failed")                             \
    X(LIMIT, "a stated limit was passed")                         \
    X(NOT_FOUND, "not found")                                     \
    X(UNREADABLE, "the file cannot be read")                      \
    X(NOT_A_FILE, "not a regular file")                           \
    X(EMPTY_FILE, "the file is empty")                            \
    X(TRUNCATED, "the file is truncated")                         \
    X(NOT_ELF, "not an ELF shared library")                       \
    X(WRONG_ARCHITECTURE, "built for another architecture")       \
    X(MISSING_DEPENDENCY, "a dependency is missing or too old")   \
    X(LOAD_FAILED, "the dynamic loader refused the file")         \
    X(MISSING_SYMBOL, "a symbol is missing")                      \
    X(WRONG_VERSION, "no accepted interface version")             \
    X(INIT_FAILED, "initialisation failed")                       \
    X(REFUSED, "the host refused it")                             \
    X(EXISTS, "the name is taken")                                \
    X(FIXED, "it is fixed and cannot change now")                 \
    X(BACKLOG_FULL, "too much is waiting for readers or pins")    \
    X(TIMEOUT, "the time ran out")                                \
    X(WOULD_DEADLOCK, "the call would wait for its own thread")   \
    X(UNAVAILABLE, "this process can no longer do that")          \
    X(BAD_VALUE, "a setting was refused")                         \
    X(UNDEFINED_SYMBOL, "it needs a symbol that nothing defines") \
    X(WRONG_LAUNCHER, "the MPI does not fit the launcher")        \
    X(COMMUNICATION, "the ranks could not communicate")           \
    X(DISAGREE, "the ranks differ")                               \
    X(DIVERGED, "some ranks did not commit")

enum plugreg_status {
#define PLUGREG_STATUS_CONSTANT_(name, text) PLUGREG_##name,
    PLUGREG_STATUSES(PLUGREG_STATUS_CONSTANT_)
#undef PLUGREG_STATUS_CONSTANT_
};

/* "PLUGREG_NOT_FOUND" and "not found". The strings are static. */
PLUGREG_API const char *plugreg_status_name(enum plugreg_status status);
PLUGREG_API const char *plugreg_status_text(enum plugreg_status status);

/* For hooks and adapters: stores the message in *why as described above, and returns `status`. */
PLUGREG_API enum plugreg_status plugreg_fail(char **why, enum plugreg_status status,
                                             const char *format, ...) PLUGREG_PRINTF(3, 4);
#ifdef __clang_analyzer__ /* which cannot see what the call returns */
#define plugreg_fail(why, status, ...) (plugreg_fail(why, status, __VA_ARGS__), status)
#endif

/* Adds to the message in *why, which is NULL or was set by a failed call. */
PLUGREG_API void plugreg_why_append(char **why, const char *format, ...) PLUGREG_PRINTF(2, 3);

/*
 * For adapters: copies a caller's option struct, whose first member is `size_t size`, into ours.
 * Fields that the caller's version lacks become zero, as do all when `theirs` is NULL. Fails if
 * the size is unset, or if the caller set a field that we do not know.
 */
PLUGREG_API enum plugreg_status plugreg_options_copy(void *ours, size_t our_size,
                                                     const void *theirs, char **why);

PLUGREG_END_DECLS

#endif

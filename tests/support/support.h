/* What the tests share. A helper that cannot do its job fails the test. */
#ifndef TESTS_SUPPORT_SUPPORT_H
#define TESTS_SUPPORT_SUPPORT_H

#include <plugreg/log.h>
#include <plugreg/status.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

PLUGREG_BEGIN_DECLS

#include <cmocka.h>
#undef stop /* cmocka 2's, which would rename our members */

#define PLUGIN_DIR BUILD_DIR "/tests/plugins"
#define PLUGIN(name) PLUGIN_DIR "/lib" name ".so"
#define PLUGREG_COMMAND BUILD_DIR "/bin/plugreg"
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define EXIT_SKIPPED 77

#if defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define UNDER_TSAN 1
#elif __has_feature(address_sanitizer)
#define UNDER_ASAN 1
#endif
#elif defined(__SANITIZE_THREAD__)
#define UNDER_TSAN 1
#elif defined(__SANITIZE_ADDRESS__)
#define UNDER_ASAN 1
#endif

#if defined(UNDER_TSAN) || defined(UNDER_EMULATOR)
#define NO_THREADS_AFTER_FORK "TSan and qemu-user allow no new thread in a threaded process's child"
#endif

/* Pass &last_why as a call's `why`; these two check the call and free the message. */
extern __thread char *last_why;
#define assert_ok(call) check_status((call), PLUGREG_OK, "", __FILE__, __LINE__)
#define assert_fails(call, status, part) check_status((call), status, part, __FILE__, __LINE__)
#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)
void check_status(enum plugreg_status got, enum plugreg_status expected, const char *part,
                  const char *file, int line);
void check_contains(const char *text, const char *part, const char *file, int line);

/* The message of the last call that assert_fails checked. */
const char *last_failure(void);

/* Polls for up to 30 seconds. Once is enough: a count of threads, say, may rise again. */
#define assert_eventually(condition)                    \
    do {                                                \
        for (int polls_ = 0; !(condition); polls_++) {  \
            if (polls_ == 30000)                        \
                fail_msg("never true: %s", #condition); \
            sleep_ms(1);                                \
        }                                               \
    } while (0)

/* Files. Strings from these live until the program ends. */

const char *format_text(const char *format, ...) PLUGREG_PRINTF(1, 2);
/* A path in this program's own scratch folder, which is removed at exit. Parents are made. */
const char *scratch(const char *name);
void write_bytes(const char *path, const void *bytes, size_t size);
void write_text(const char *path, const char *text);
/* The content, with a NUL after it. `size` may be NULL. */
const char *read_bytes(const char *path, size_t *size);
/* As cp does it, in place; and as mv does it, in one step. Both return `to`. */
const char *copy_over(const char *from, const char *to);
const char *rename_over(const char *from, const char *to);

/* Commands. */

struct outcome {
    int status; /* the exit status, or 128 plus the signal */
    const char *out, *err;
};
/* Runs a line of sh. */
struct outcome run_command(const char *format, ...) PLUGREG_PRINTF(1, 2);

/* The process. */

void sleep_ms(unsigned milliseconds);
/*
 * It has a decimal comma, and its I is not the capital of i. Skips the test if it cannot be built.
 */
void use_turkish_locale(void);
size_t count_descriptors(void);
size_t count_threads(void);
size_t count_heap_bytes(void);
/* Lines of /proc/self/maps that contain `part`; "" counts them all. */
size_t count_mappings(const char *part);
/* The private copies that are mapped. */
size_t count_copies(void);

/* Threads that each call `body` with `user` and their own number. Do not assert on them. */
struct threads;
struct threads *threads_start(size_t count, void (*body)(void *user, size_t number), void *user);
void threads_join(struct threads *threads);

/*
 * Returns once every other thread is asleep in the kernel at the same moment. So a thread that was
 * started to wait for the caller, at a gate or for the loader's lock, has got there.
 */
void await_others_blocked(void);

/* A thread that sits inside a read section from the start until the stop. */
struct stuck_reader;
struct stuck_reader *stuck_reader_start(void);
void stuck_reader_stop(struct stuck_reader *reader);

/* Logs. Each record is kept as a line "warning name: message". */

struct plugreg_logger log_capture(enum plugreg_log_level level);
/* What was logged since the last call. */
const char *log_take(void);

PLUGREG_END_DECLS

#endif

#include "tests/faults/inject.h"

#include "tests/support/support.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <gnu/lib-names.h>
#include <locale.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>

static _Thread_local struct {
    bool armed;
    int countdown;
    bool lasting;
    const char *failed;
} faults;

void faults_arm(int nth, bool lasting)
{
    faults.armed = true;
    faults.countdown = nth;
    faults.lasting = lasting;
    faults.failed = NULL;
}

const char *faults_disarm(void)
{
    faults.armed = false;
    return faults.failed;
}

/* Every one of these calls can give ENOMEM, which says nothing against the file at hand. */
static bool should_fail(const char *function)
{
    if (!faults.armed || (faults.failed ? !faults.lasting : --faults.countdown > 0))
        return false;
    if (!faults.failed)
        faults.failed = function;
    errno = ENOMEM;
    return true;
}

/* CMakeLists.txt reads the names from the lines that start with these macros. */
/* NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses) */
#define WRAP(name, type, failure, parameters, arguments)               \
    type __real_##name parameters;                                     \
    type __wrap_##name parameters;                                     \
    type __wrap_##name parameters                                      \
    {                                                                  \
        return should_fail(#name) ? failure : __real_##name arguments; \
    }
#define BY_HAND(name)

/* clang-format off */
WRAP(malloc, void *, NULL, (size_t a), (a))
WRAP(calloc, void *, NULL, (size_t a, size_t b), (a, b))
WRAP(realloc, void *, NULL, (void *a, size_t b), (a, b))
WRAP(reallocarray, void *, NULL, (void *a, size_t b, size_t c), (a, b, c))
WRAP(aligned_alloc, void *, NULL, (size_t a, size_t b), (a, b))
WRAP(posix_memalign, int, ENOMEM, (void **a, size_t b, size_t c), (a, b, c))
WRAP(strdup, char *, NULL, (const char *a), (a))
WRAP(strndup, char *, NULL, (const char *a, size_t b), (a, b))
WRAP(argz_add, int, ENOMEM, (char **a, size_t *b, const char *c), (a, b, c))
WRAP(vasprintf, int, -1, (char **a, const char *b, va_list c), (a, b, c))
WRAP(open_memstream, FILE *, NULL, (char **a, size_t *b), (a, b))
WRAP(newlocale, locale_t, NULL, (int a, const char *b, locale_t c), (a, b, c))
WRAP(pthread_setspecific, int, ENOMEM, (pthread_key_t a, const void *b), (a, b))

WRAP(access, int, -1, (const char *a, int b), (a, b))
WRAP(eventfd, int, -1, (unsigned a, int b), (a, b))
WRAP(fdopendir, DIR *, NULL, (int a), (a))
WRAP(flock, int, -1, (int a, int b), (a, b))
WRAP(fstat, int, -1, (int a, struct stat *b), (a, b))
WRAP(getcwd, char *, NULL, (char *a, size_t b), (a, b))
WRAP(getrlimit, int, -1, (int a, struct rlimit *b), (a, b))
WRAP(inotify_add_watch, int, -1, (int a, const char *b, uint32_t c), (a, b, c))
WRAP(inotify_init1, int, -1, (int a), (a))
WRAP(lstat, int, -1, (const char *a, struct stat *b), (a, b))
WRAP(madvise, int, -1, (void *a, size_t b, int c), (a, b, c))
WRAP(memfd_create, int, -1, (const char *a, unsigned b), (a, b))
WRAP(mkdtemp, char *, NULL, (char *a), (a))
WRAP(mmap, void *, MAP_FAILED, (void *a, size_t b, int c, int d, int e, off_t f), (a, b, c, d, e, f))
WRAP(opendir, DIR *, NULL, (const char *a), (a))
WRAP(pread, ssize_t, -1, (int a, void *b, size_t c, off_t d), (a, b, c, d))
WRAP(pthread_create, int, EAGAIN, (pthread_t *a, const pthread_attr_t *b, void *(*c)(void *), void *d), (a, b, c, d))
WRAP(pwrite, ssize_t, -1, (int a, const void *b, size_t c, off_t d), (a, b, c, d))
WRAP(read, ssize_t, -1, (int a, void *b, size_t c), (a, b, c))
WRAP(readdir, struct dirent *, NULL, (DIR *a), (a))
WRAP(readlink, ssize_t, -1, (const char *a, char *b, size_t c), (a, b, c))
WRAP(realpath, char *, NULL, (const char *a, char *b), (a, b))
WRAP(renameat, int, -1, (int a, const char *b, int c, const char *d), (a, b, c, d))
WRAP(sched_getaffinity, int, -1, (pid_t a, size_t b, cpu_set_t *c), (a, b, c))
WRAP(statfs, int, -1, (const char *a, struct statfs *b), (a, b))
WRAP(stat, int, -1, (const char *a, struct stat *b), (a, b))
WRAP(write, ssize_t, -1, (int a, const void *b, size_t c), (a, b, c))
/* Variadic, but the core passes at most one int, and a register that it left unset is unused. */
WRAP(fcntl, int, -1, (int a, int b, int c), (a, b, c))
WRAP(open, int, -1, (const char *a, int b, int c), (a, b, c))
WRAP(openat, int, -1, (int a, const char *b, int c, int d), (a, b, c, d))

BY_HAND(asprintf)
int __wrap_asprintf(char **text, const char *format, ...);
BY_HAND(__cxa_atexit)
int __wrap___cxa_atexit(void (*hook)(void *), void *argument, void *owner);
/* clang-format on */

int __wrap___cxa_atexit(void (*hook)(void *), void *argument, void *owner)
{
    __typeof__(&__wrap___cxa_atexit) real;
#ifdef UNDER_ASAN /* Its own adds a second hook that is never removed, which looks like a leak. */
    void *libc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
    real = __extension__(__typeof__(real)) dlsym(libc, "__cxa_atexit");
    dlclose(libc);
#else
    extern __typeof__(*real) __real___cxa_atexit;
    real = __real___cxa_atexit;
#endif
    return should_fail("__cxa_atexit") ? -1 : real(hook, argument, owner);
}

int __wrap_asprintf(char **text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = __wrap_vasprintf(text, format, arguments);
    va_end(arguments);
    return length;
}
/* NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses) */

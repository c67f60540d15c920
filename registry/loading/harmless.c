/* The lists of harmless imports, and the matching of a library's imports against them. */
#include "registry/loading/harmless.h"

#include <string.h>

/*
 * In each list a name stands between spaces, and a * ends a prefix. A name also covers its
 * fortified, reentrant, unlocked, 64-bit and locale forms. Left out on purpose is all that starts a
 * thread, registers a callback, keeps a buffer or reaches other code: pthread_key_create, signal,
 * putenv, setvbuf, strtok, openlog, ioctl, syscall and dlsym are some.
 */
static const char *const c_library[] = {
    /* Memory and text. */
    " malloc calloc realloc reallocarray free aligned_alloc posix_memalign memalign valloc "
    "malloc_usable_size mmap munmap mremap mprotect madvise msync mlock munlock memcpy memmove "
    "mempcpy memccpy memset memcmp memchr memrchr rawmemchr memmem bcmp bcopy bzero "
    "explicit_bzero strlen strnlen strcpy strncpy stpcpy stpncpy strlcpy strlcat strcat strncat "
    "strdup strndup strcmp strncmp strcasecmp strncasecmp strcoll strverscmp strchr strrchr "
    "strchrnul strstr strcasestr strspn strcspn strpbrk strsep strtok_r strerror __xpg_strerror_r "
    "strsignal basename __xpg_basename dirname fnmatch wcs* wmem* mbrtowc mbstowcs wcrtomb "
    "tolower toupper isalnum isalpha isblank iscntrl isdigit isgraph islower isprint ispunct "
    "isspace isupper isxdigit __ctype_* ",
    /* Numbers and time. */
    " atoi atol atoll atof strtol strtoll strtoul strtoull strtoimax strtoumax strtof strtod "
    "strtold abs labs llabs div ldiv ffs ffsl ffsll frexp ldexp modf rand srand random srandom "
    "drand48 lrand48 srand48 getrandom qsort bsearch htonl htons ntohl ntohs time clock "
    "clock_gettime clock_getres gettimeofday gmtime localtime mktime strftime difftime sleep "
    "usleep nanosleep clock_nanosleep pause ",
    /* Streams. */
    " stdin stdout stderr printf fprintf sprintf snprintf asprintf dprintf vprintf vfprintf "
    "vsprintf vsnprintf vasprintf vdprintf scanf fscanf sscanf vfscanf vsscanf puts fputs putc "
    "fputc putchar getc fgetc getchar ungetc fgets getline getdelim fread fwrite fopen fdopen "
    "fclose fflush fseek fseeko ftell ftello rewind feof ferror clearerr fileno flockfile "
    "funlockfile perror syslog vsyslog __overflow __uflow ",
    /* Descriptors and files. */
    " open openat creat close read write pread pwrite readv writev lseek fsync fdatasync "
    "ftruncate fcntl flock dup dup2 pipe pipe2 poll ppoll select fdelt eventfd stat lstat fstat "
    "fstatat xstat lxstat fxstat access readlink realpath getcwd mkdir rmdir unlink rename remove "
    "opendir readdir closedir isatty socket socketpair bind listen accept accept4 connect "
    "shutdown send sendto recv recvfrom getsockopt setsockopt getsockname getpeername getifaddrs "
    "freeifaddrs if_nametoindex inet_ntop inet_pton ",
    /* The process, and locks. dlclose runs atexit's hooks, and drops pthread_atfork's. */
    " __errno_location getenv secure_getenv getpid getppid gettid getuid geteuid getgid getegid "
    "gethostname uname sysconf getpagesize getauxval getrlimit getrusage sched_yield sched_getcpu "
    "sched_getaffinity __sched_cpucount abort exit _exit _Exit raise __assert_fail __cxa_atexit "
    "__register_atfork __libc_single_threaded pthread_self pthread_equal pthread_join "
    "pthread_detach pthread_once call_once pthread_mutex_* pthread_mutexattr_init "
    "pthread_mutexattr_settype pthread_mutexattr_destroy pthread_rwlock_* pthread_spin_* "
    "pthread_cond_* pthread_condattr_* pthread_barrier_* mtx_* cnd_* sem_init sem_destroy "
    "sem_wait sem_trywait sem_timedwait sem_post ",
};

/* The compiler's support code, and plugreg, which forgets a library's parameters as it unloads. */
static const char support[] =
    " __cxa_finalize __gmon_start__ _ITM_registerTMCloneTable _ITM_deregisterTMCloneTable "
    "_Jv_RegisterClasses __stack_chk_* __tls_get_addr* _Unwind_Resume __gcc_personality_v0 "
    "__divti3 __udivti3 __modti3 __umodti3 __udivmodti4 __popcountdi2 __muldc3 __mulsc3 __divdc3 "
    "__divsc3 __powidf2 __powisf2 __asan_* __tsan_* __ubsan_* __sanitizer_* plugreg_param_* "
    "plugreg_params_attach* plugreg_params_check plugreg_params_commit plugreg_params_create* "
    "plugreg_params_de* plugreg_value_parse plugreg_params_discard plugreg_params_freeze "
    "plugreg_params_listen plugreg_params_loaded_ plugreg_params_pre* plugreg_params_reload "
    "plugreg_params_un* plugreg_params_update plugreg_params_vi* plugreg_params_watch "
    "plugreg_scope_* plugreg_read_* plugreg_pins_* plugreg_places_ plugreg_thread_warm_up "
    "plugreg_status_* plugreg_log plugreg_fail plugreg_why_append plugreg_variable_read "
    "plugreg_filter_match plugreg_text_print plugreg_setting_print plugreg_slot_find_n "
    "plugreg_slot_name plugreg_slot_pin_slow_ plugreg_vendor_find ";

static const char mathematics_files[] = " libm.so.6 libmvec.so.1 ";
static const char c_library_files[] =
    " libc.so.6 libpthread.so.0 librt.so.1 libdl.so.2 ld-linux* ld64.so* ";
static const char support_files[] =
    " libgcc_s.so* libasan.so* libtsan.so* libubsan.so* libclang_rt.* libplugreg.so* ";

static bool has(const char *list, const char *name, size_t length)
{
    for (const char *word = list + 1, *end; (end = strchr(word, ' ')); word = end + 1) {
        size_t size = (size_t)(end - word);
        bool is_prefix = end[-1] == '*';
        if (*word == *name && (is_prefix ? length >= --size : length == size) &&
            !memcmp(word, name, size))
            return true;
    }
    return false;
}

static bool lists(const char *list, const char *name)
{
    return has(list, name, strlen(name));
}

static bool c_library_has(const char *name, size_t length)
{
    for (size_t i = 0; i < sizeof c_library / sizeof *c_library; i++)
        if (has(c_library[i], name, length))
            return true;
    return false;
}

static bool is_harmless_in_c_library(const char *name)
{
    static const char *const prefixes[] = {"__isoc99_", "__isoc23_", "_IO_", "__"};
    static const char *const suffixes[] = {"_chk", "_2", "_unlocked", "_r", "_l", "64"};
    size_t length = strlen(name);
    if (c_library_has(name, length))
        return true;
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (!strncmp(name, prefixes[i], strlen(prefixes[i])))
            name += strlen(prefixes[i]);
    length = strlen(name);
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++) {
        size_t size = strlen(suffixes[i]);
        if (length > size && !memcmp(name + length - size, suffixes[i], size))
            length -= size;
    }
    return c_library_has(name, length);
}

static bool needs_only_the_c_library(struct elf *elf)
{
    size_t cursor = 0;
    for (const char *name; (name = elf_next_needed(elf, &cursor));)
        if (!lists(c_library_files, name) && !lists(mathematics_files, name) &&
            !lists(support_files, name))
            return false;
    return true;
}

/* Another library may define a `send` or a `bind` of its own. A symbol's version names its file. */
static bool is_harmless(struct elf *elf, size_t index, const char *name)
{
    if (lists(support, name))
        return true;
    const char *file = elf_file_of_import(elf, index);
    if (file && lists(mathematics_files, file))
        return true;
    return (file ? lists(c_library_files, file) : needs_only_the_c_library(elf)) &&
           is_harmless_in_c_library(name);
}

const char *harmless_find_other(struct elf *elf)
{
    struct elf_symbols imports = elf_imports(elf);
    for (size_t i = 1; i < imports.count; i++) {
        const char *name =
            imports.at[i].st_shndx == SHN_UNDEF ? elf_string(elf, imports.at[i].st_name) : "";
        if (*name && !is_harmless(elf, i, name))
            return name;
    }
    return NULL;
}

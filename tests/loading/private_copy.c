#include "tests/loading/loading.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* These stand in for the C library's, to fail or to act in the middle of a copy. */
static bool (*before_memfd)(void);
static bool (*before_lock)(void);
static bool proc_is_missing;

int memfd_create(const char *name, unsigned flags)
{
    return !before_memfd || before_memfd() ? (int)syscall(SYS_memfd_create, name, flags) : -1;
}

int flock(int fd, int operation)
{
    bool (*event)(void) = before_lock;
    before_lock = NULL;
    assert_true(!event || event());
    return (int)syscall(SYS_flock, fd, operation);
}

ssize_t readlink(const char *path, char *buf, size_t len)
{
    return readlinkat(AT_FDCWD, proc_is_missing ? "" : path, buf, len);
}

static void check_replacement(const char *first, const char *second, int factor, unsigned flags)
{
    const char *(*const ways[])(const char *from, const char *to) = {copy_over, rename_over};
    for (size_t i = 0; i < COUNT(ways); i++) {
        const char *path = copy_over(first, scratch("libswapped.so"));
        struct plugreg_library *old = open_ok(path, flags);
        assert_int_equal(call(old, "value"), factor);
        struct plugreg_library *new = open_ok(ways[i](second, path), flags);
        assert_int_equal(call(new, "value"), 2 * factor);
        assert_int_equal(unlink(path), 0);
        assert_int_equal(call(old, "value"), factor);
        assert_string_equal(plugreg_library_describe(new).path, path);
        plugreg_library_close(old);
        plugreg_library_close(new);
    }
}

static void replaced_file_runs_its_new_code_beside_the_old(void **state)
{
    (void)state;
    check_replacement(BUILT("value_1"), BUILT("value_2"), 1, COPY);
    assert_int_equal(count_mappings("libswapped.so"), 0);
}

static void cpp_plugin_gets_its_own_statics_and_unloads(void **state)
{
    (void)state;
    /* As in a C++ host. Otherwise the runtime may bind to the first plugin, which pins that. */
    plugreg_library_close(open_ok("libstdc++.so.6", PLUGREG_LIBRARY_RESIDENT));
    check_replacement(BUILT("statics_1"), BUILT("statics_2"), 1111, TIDY_COPY);
    const char *large[2];
    for (int i = 0; i < 2; i++) {
        large[i] = copy_over(i ? BUILT("statics_2") : BUILT("statics_1"), scratch(i ? "2" : "1"));
        edit_headers(append_bytes(large[i], LARGE, 0), remove_notes_and_sections);
    }
    check_replacement(large[0], large[1], 1111, TIDY_COPY);
    assert_int_equal(count_mappings("libswapped.so"), 0);
}

static void each_open_is_a_new_image(void **state)
{
    (void)state;
    struct plugreg_library *first = open_ok(BUILT("value_1"), COPY);
    assert_int_equal(call(first, "count_calls"), 1);
    assert_int_equal(call_once(BUILT("value_1"), COPY, "count_calls"), 1);
    assert_int_equal(call(first, "count_calls"), 2);
    plugreg_library_close(first);
}

static void without_a_folder_it_is_a_sealed_memfd(void **state)
{
    (void)state;
    setenv("PLUGREG_COPY_DIR", "None", 1);
    check_replacement(BUILT("value_1"), BUILT("value_2"), 1, COPY);
    struct plugreg_library *first = open_ok(BUILT("value_1"), COPY);
    unsetenv("PLUGREG_COPY_DIR");
    const char *name = loaded_name(first);
    assert_contains(name, format_text("/proc/%d/", getpid()));
    int descriptor = (int)strtol(strrchr(name, '/') + 1, NULL, 10);
    assert_int_equal(write(descriptor, "x", 1), -1);
    assert_int_equal(ftruncate(descriptor, 0), -1);
    assert_int_equal(fcntl(descriptor, F_GETFD), FD_CLOEXEC);
    plugreg_library_close(first);
}

static void forked_child_makes_copies_of_its_own(void **state)
{
    (void)state;
    struct plugreg_library *library;
    pid_t child = fork();
    if (!child)
        _exit(plugreg_library_open(BUILT("value_2"), COPY, &library, NULL) ||
              call(library, "value") != 2);
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static bool rewrite_file(void)
{
    copy_over(scratch("next"), scratch("libmoving.so"));
    return true;
}

static bool cut_file(void)
{
    return !truncate(scratch("libmoving.so"), 5000);
}

static bool rename_over_file(void)
{
    return rename_over(scratch("next"), scratch("libmoving.so"));
}

static enum plugreg_status open_during(bool (*event)(void), size_t padding)
{
    const char *path =
        append_bytes(copy_over(BUILT("value_1"), scratch("libmoving.so")), padding, 0);
    append_bytes(copy_over(BUILT("value_2"), scratch("next")), padding, 0);
    sleep_ms(20); /* a tick of the clock that dates files */
    struct plugreg_library *library = NULL;
    before_memfd = before_lock = event;
    enum plugreg_status status = plugreg_library_open(path, COPY, &library, &last_why);
    before_memfd = before_lock = NULL;
    plugreg_library_close(library);
    return status;
}

static void file_that_changes_while_it_is_copied_is_not_run(void **state)
{
    (void)state;
    for (int has_folder = 0; has_folder < 2; has_folder++) {
        setenv("PLUGREG_COPY_DIR", has_folder ? "" : "none", 1);
        assert_fails(open_during(rewrite_file, 0), PLUGREG_TRUNCATED, "changed while");
        assert_fails(open_during(rewrite_file, LARGE), PLUGREG_TRUNCATED, "changed while");
        assert_fails(open_during(cut_file, 0), PLUGREG_TRUNCATED, "changed while");
        assert_fails(open_during(cut_file, LARGE), PLUGREG_TRUNCATED, "changed while");
        assert_ok(open_during(rename_over_file, 0)); /* the file that was opened is still whole */
    }
}

static bool refuse(void)
{
    errno = ENOSYS;
    return false;
}

static void missing_system_support_is_explained(void **state)
{
    (void)state;
    size_t descriptors = count_descriptors();
    setenv("PLUGREG_COPY_DIR", "none", 1);
    assert_fails(open_during(refuse, 0), PLUGREG_SYSTEM, "memfd_create failed");
    proc_is_missing = true;
    enum plugreg_status status = open_during(NULL, 0);
    proc_is_missing = false;
    assert_fails(status, PLUGREG_SYSTEM, "mount /proc");
    unsetenv("PLUGREG_COPY_DIR");
    proc_is_missing = true;
    status = open_during(NULL, 0);
    proc_is_missing = false;
    assert_ok(status);

    struct rlimit limit;
    struct plugreg_library *library;
    const char *unseen = copy_over(BUILT("value_1"), scratch("libunseen.so"));
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, limit.rlim_max});
    status = plugreg_library_open(unseen, COPY, &library, &last_why);
    setrlimit(RLIMIT_FSIZE, &limit);
    assert_fails(status, PLUGREG_SYSTEM, "ulimit -f");
    assert_int_equal(count_descriptors(), descriptors);
}

static void cycle(long count)
{
    for (long i = 0; i < count; i++)
        assert_int_equal(call_once(BUILT("value_1"), i % 4 ? COPY : 0, "count_calls"), 1);
}

/* CYCLES in the environment asks for a longer run. */
static void many_cycles_leave_nothing_behind(void **state)
{
    (void)state;
    const char *cycles = getenv("CYCLES");
    cycle(1100);
    size_t descriptors = count_descriptors(), mappings = count_mappings("");
    size_t memory = count_heap_bytes();
    cycle(cycles ? strtol(cycles, NULL, 10) : 4000);
#if defined(UNDER_ASAN) || defined(UNDER_TSAN) /* they have a heap of their own, which grows */
    (void)memory, (void)mappings;
#else
    assert_in_range(count_heap_bytes(), 0, memory + 16 * 1024);
    assert_int_equal(count_mappings(""), mappings);
#endif
    assert_int_equal(count_mappings("libloading_value_1"), 0);
    assert_int_equal(count_descriptors(), descriptors);
    struct plugreg_library *library = open_ok(BUILT("value_1"), COPY);
    assert_in_range(strlen(loaded_name(library)), 1, 128);
    plugreg_library_close(library);
}

static void want_of_descriptors_is_never_blamed_on_the_file(void **state)
{
    (void)state;
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual), 0);
    for (unsigned flags = 0; flags <= COPY; flags += COPY) {
        enum plugreg_status status = PLUGREG_SYSTEM;
        struct plugreg_library *library = NULL;
        for (rlim_t most = 0; status == PLUGREG_SYSTEM && most < usual.rlim_cur; most++) {
            setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, usual.rlim_max});
            status = plugreg_library_open(BUILT("value_1"), flags, &library, NULL);
            setrlimit(RLIMIT_NOFILE, &usual);
        }
        assert_int_equal(status, PLUGREG_OK);
        plugreg_library_close(library);
    }
}

static void global_copy_runs_its_own_code_beside_an_older_one(void **state)
{
    (void)state;
    struct plugreg_library *old = open_ok(BUILT("statics_1"), TIDY_COPY | PLUGREG_LIBRARY_GLOBAL);
    struct plugreg_library *new = open_ok(BUILT("statics_2"), TIDY_COPY | PLUGREG_LIBRARY_GLOBAL);
    assert_int_equal(call(new, "value"), 2222);
    assert_int_equal(call(old, "value"), 1111);
    plugreg_library_close(old);
    assert_int_equal(count_mappings("libloading_statics_1"), 0);
    void *program = dlopen(NULL, RTLD_NOW);
    assert_ptr_equal(dlsym(program, "value"), plugreg_library_symbol(new, "value"));
    dlclose(program);
    plugreg_library_close(new);
}

static void huge_file_is_refused_before_it_is_copied(void **state)
{
    (void)state;
    const char *path = copy_over(BUILT("value_1"), scratch("libhuge.so"));
    assert_int_equal(truncate(path, ((off_t)4 << 30) + 1), 0);
    struct plugreg_library *library;
    assert_fails(plugreg_library_open(path, COPY, &library, &last_why), PLUGREG_LIMIT,
                 "larger than 4 GiB");
    assert_int_equal(call_once(path, 0, "value"), 1);
}

/* Without its sections, the file ends in the page where its zeroed data begins. */
static void cut_after_the_segments(const char *path)
{
    const ElfW(Ehdr) *header = (const void *)read_bytes(path, NULL);
    const ElfW(Phdr) *segments = (const void *)((const char *)header + header->e_phoff);
    off_t end = 0;
    for (size_t i = 0; i < header->e_phnum; i++)
        if (segments[i].p_type == PT_LOAD)
            end = (off_t)(segments[i].p_offset + segments[i].p_filesz);
    assert_int_equal(truncate(path, end), 0);
}

static void copy_with_an_added_segment_has_a_whole_table_and_all_its_notes(void **state)
{
    (void)state;
    for (int is_stripped = 0; is_stripped < 2; is_stripped++) {
        const char *path = copy_over(BUILT("origin"), scratch("liborigin.so"));
        if (is_stripped)
            cut_after_the_segments(edit_headers(path, remove_notes_and_sections));
        struct plugreg_library *library = open_ok(path, COPY);
        assert_non_null(plugreg_library_own_symbol(library, "value"));
        assert_int_equal(call(library, "value"), 5);
        assert_string_equal(
            run_command("readelf -lW '%s' | grep ' NOTE '", loaded_name(library)).out,
            run_command("readelf -lW '%s' | grep ' NOTE '", path).out);
        plugreg_library_close(library);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(replaced_file_runs_its_new_code_beside_the_old),
        cmocka_unit_test(cpp_plugin_gets_its_own_statics_and_unloads),
        cmocka_unit_test(each_open_is_a_new_image),
        cmocka_unit_test(without_a_folder_it_is_a_sealed_memfd),
        cmocka_unit_test(forked_child_makes_copies_of_its_own),
        cmocka_unit_test(file_that_changes_while_it_is_copied_is_not_run),
        cmocka_unit_test(missing_system_support_is_explained),
        cmocka_unit_test(many_cycles_leave_nothing_behind),
        cmocka_unit_test(want_of_descriptors_is_never_blamed_on_the_file),
        cmocka_unit_test(global_copy_runs_its_own_code_beside_an_older_one),
        cmocka_unit_test(huge_file_is_refused_before_it_is_copied),
        cmocka_unit_test(copy_with_an_added_segment_has_a_whole_table_and_all_its_notes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

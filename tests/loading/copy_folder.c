/* The folder of private copies: who may change it, who shares it, and how it stays small. */
#include "tests/loading/loading.h"
#include "tests/support/scenario.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *root, *folder;
static void (*before_write)(void);

/* It stands in for the C library's, to act in the middle of a copy. */
ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset)
{
    if (before_write)
        before_write();
    return syscall(SYS_pwrite64, fd, buf, n, offset);
}

static void (*before_lock)(void), (*before_removal)(void);

static void run_once(void (**hook)(void))
{
    void (*due)(void) = *hook;
    *hook = NULL;
    if (due)
        due();
}

int flock(int fd, int operation)
{
    run_once(&before_lock);
    return (int)syscall(SYS_flock, fd, operation);
}

void rewinddir(DIR *dirp)
{
    run_once(&before_removal);
    seekdir(dirp, 0);
}

static void use_root(const char *path)
{
    setenv("PLUGREG_COPY_DIR", root = path, 1);
    folder = format_text("%s/plugreg-%u", root, geteuid());
}

void scenario_set_up(void)
{
    assert_int_equal(chdir(scratch(format_text("%d/root/.", getpid()))), 0);
    use_root(scratch(format_text("%d/root", getpid())));
    struct plugreg_logger logger = log_capture(PLUGREG_LOG_WARNING);
    plugreg_set_process_logger(&logger);
    struct plugreg_library *library = open_ok(BUILT("value_1"), COPY);
    if (!strncmp(loaded_name(library), "/proc/", strlen("/proc/")))
        scenario_skip(log_take());
    plugreg_library_close(library);
}

static size_t count_entries(void)
{
    return strtoul(run_command("ls '%s' | wc -l", folder).out, NULL, 10);
}

static struct stat file_of(const struct plugreg_library *library)
{
    struct stat info;
    assert_int_equal(stat(loaded_name(library), &info), 0);
    return info;
}

static const char *name_once(const char *path)
{
    struct plugreg_library *library = open_ok(path, COPY);
    const char *name = loaded_name(library);
    assert_true(call(library, "value"));
    plugreg_library_close(library);
    return name;
}

static void a_copy_is_a_read_only_file_with_its_name_that_outlasts_its_use(void)
{
    size_t descriptors = count_descriptors();
    struct plugreg_library *library = open_ok(BUILT("value_1"), COPY);
    const char *name = loaded_name(library);
    assert_contains(name, folder);
    assert_string_equal(basename(name), "libloading_value_1.so");
    assert_int_equal(file_of(library).st_mode & ALLPERMS, S_IRUSR);
    assert_int_equal(count_descriptors(), descriptors);
    plugreg_library_close(library);
    assert_int_equal(access(name, R_OK), 0);
    assert_string_equal(run_command("stat -c %%a '%s'", folder).out, "700\n");
    assert_string_equal(log_take(), "");
}

static void load_value_2(void)
{
    assert_int_equal(call(open_ok(BUILT("value_2"), COPY), "value"), 2);
}

static void processes_share_an_entry_and_images_do_not(void)
{
    pid_t children[8];
    for (size_t i = 0; i < COUNT(children); i++)
        children[i] = child_start(load_value_2);
    for (size_t i = 0; i < COUNT(children); i++)
        child_join(children[i]);
    assert_int_equal(count_entries(), 2);
    struct plugreg_library *first = open_ok(BUILT("value_2"), COPY),
                           *second = open_ok(BUILT("value_2"), COPY);
    assert_int_equal(count_entries(), 3);
    assert_int_not_equal(file_of(first).st_ino, file_of(second).st_ino);
}

static void an_entry_that_is_damaged_or_being_removed_is_not_run(void)
{
    const char *first = name_once(BUILT("value_1"));
    assert_int_equal(chmod(first, S_IRUSR | S_IWUSR), 0);
    const char *second = name_once(BUILT("value_1"));
    replace_text(first, "count_calls", "count_CALLS");
    assert_int_equal(call_once(BUILT("value_1"), COPY, "count_calls"), 1);
    assert_int_equal(truncate(second, 100), 0);
    int locked = open(name_once(BUILT("value_1")), O_RDONLY | O_CLOEXEC);
    assert_int_equal(flock(locked, LOCK_EX | LOCK_NB), 0);
    assert_contains(name_once(BUILT("value_1")), ".2/");
    close(locked);
}

static void assert_falls_back(const char *cause)
{
    assert_contains(name_once(BUILT("value_2")), "/proc/");
    assert_contains(log_take(), cause);
    name_once(BUILT("value_2"));
    assert_string_equal(log_take(), ""); /* it has been said */
}

static void a_folder_that_others_may_write_is_not_used(void)
{
    assert_int_equal(chmod(folder, S_IRWXU | S_IRWXG), 0);
    assert_falls_back("not this user's own");
}

static void a_link_in_place_of_the_folder_is_not_followed(void)
{
    assert_int_equal(rename(folder, "elsewhere") || symlink("elsewhere", folder), 0);
    assert_falls_back("runs from a memfd");
}

static void a_folder_under_one_that_others_may_write_is_used_only_if_that_is_sticky(void)
{
    assert_int_equal(chmod("..", ACCESSPERMS | S_ISVTX), 0);
    assert_contains(name_once(BUILT("value_2")), folder);
    assert_int_equal(chmod("..", ACCESSPERMS), 0);
    assert_falls_back("another user could change a folder above it");
}

static void another_users_folder_is_not_used(void)
{
    if (chown(folder, geteuid() + 1, (gid_t)-1))
        scenario_skip("only root can give a folder away");
    assert_falls_back("not this user's own");
    assert_int_equal(chown(folder, geteuid(), (gid_t)-1) || chown(root, geteuid() + 1, (gid_t)-1),
                     0);
    assert_contains(name_once(BUILT("value_2")), "/proc/");
}

static void the_variables_are_tried_in_order(void)
{
    setenv("TMPDIR", root, 1);
    setenv("PLUGREG_COPY_DIR", "", 1);
    assert_contains(name_once(BUILT("value_2")), folder);
    setenv("TMPDIR", "/proc", 1);
    assert_null(strstr(name_once(BUILT("value_2")), folder));
    log_take();
    setenv("TMPDIR", root, 1);
    setenv("PLUGREG_COPY_DIR", "absent", 1);
    assert_contains(name_once(BUILT("value_2")), "/proc/");
}

static void a_folder_that_was_cleaned_away_is_made_again(void)
{
    struct plugreg_library *old = open_ok(BUILT("value_1"), COPY);
    assert_int_equal(run_command("rm -r '%s'", folder).status, 0);
    assert_int_equal(call_once(BUILT("value_1"), COPY, "count_calls"), 1);
    assert_int_equal(call(old, "count_calls"), 1);
    assert_int_equal(count_entries(), 1);
}

static const char *version(size_t number)
{
    return append_bytes(copy_over(BUILT("value_1"), format_text("./lib%d.so", getpid())), number,
                        0);
}

/* Enough for a sweep to be due. */
static void add_entries(void)
{
    static size_t versions;
    for (size_t i = 0; i < 40; i++)
        name_once(version(++versions));
}

static void unused_entries_are_limited_in_number_and_the_oldest_go_first(void)
{
    struct plugreg_library *used = open_ok(BUILT("value_2"), COPY);
    const char *oldest = name_once(BUILT("value_1"));
    sleep_ms(20); /* a tick of the clock that dates files */
    for (size_t i = 0; i < 9; i++)
        add_entries();
    assert_in_range(count_entries(), 256, 300);
    assert_int_not_equal(access(oldest, F_OK), 0);
    assert_int_equal(access(loaded_name(used), F_OK), 0);
}

/* An entry's name has its size. */
static const char *make_entry(const char *name, time_t age)
{
    const char *path = format_text("%s/0123456789abcde%s", folder, name);
    assert_int_equal(mkdir(path, S_IRWXU), 0);
    write_text(format_text("%s/libold.so", path), "");
    assert_int_equal(symlink(root, format_text("%s/.debug", path)), 0);
    struct timespec then = {time(NULL) - age, 0};
    assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){then, then}, 0), 0);
    return path;
}

static void unused_entries_are_limited_in_bytes_and_age(void)
{
    const char *small = make_entry("1-1000.0", 300),
               *ancient = make_entry("2-1000.0", 8 * 24 * 3600);
    const char *huge = make_entry("3-300000000.0", 100);
    const char *other = make_entry("-is-no-entry", 8 * 24 * 3600);
    add_entries();
    assert_int_equal(access(other, F_OK), 0);
    assert_int_equal(access(small, F_OK), 0);
    assert_int_not_equal(access(ancient, F_OK), 0);
    assert_int_not_equal(access(huge, F_OK), 0);
}

static void crash(void)
{
    raise(SIGKILL);
}

static void what_a_crash_left_half_written_is_removed(void)
{
    pid_t child = fork();
    before_write = child ? NULL : crash;
    if (!child)
        load_value_2();
    assert_int_equal(waitpid(child, NULL, 0), child);
    assert_contains(run_command("ls '%s'", folder).out, "new.");
    add_entries();
    assert_null(strstr(run_command("ls '%s'", folder).out, "new."));
}

static void sweep_the_unfinished_entry(void)
{
    assert_int_equal(run_command("rm -r '%s'/new.*", folder).status, 0);
}

/* Under the next number, no other process would share it. */
static void an_entry_that_was_swept_before_its_lock_keeps_its_number(void)
{
    before_lock = sweep_the_unfinished_entry;
    assert_contains(name_once(BUILT("value_2")), ".0/");
    assert_null(before_lock);
}

static void start_the_copy(void)
{
    write_text(format_text("%s/new.123456/libnew.so", folder), "");
}

static void a_sweep_spares_a_copy_that_is_started_under_its_eyes(void)
{
    assert_int_equal(mkdir(format_text("%s/new.123456", folder), S_IRWXU), 0);
    before_removal = start_the_copy;
    for (size_t i = 1; before_removal; i++)
        name_once(version(i));
    assert_int_equal(access(format_text("%s/new.123456/libnew.so", folder), F_OK), 0);
}

static void load_while_entries_vanish(void)
{
    for (size_t i = 0; i < 150; i++) {
        struct plugreg_library *library = open_ok(i % 3 ? BUILT("value_1") : version(i), COPY);
        assert_int_equal(call(library, "count_calls"), 1);
        assert_contains(loaded_name(library), folder);
        plugreg_library_close(library);
        /* Each entry then looks old to the next sweep. */
        if (i % 10 == 0)
            run_command("touch -c -d 2001-01-01 '%s'/*-*", folder);
    }
}

static void loads_succeed_while_other_processes_sweep(void)
{
    pid_t children[4];
    for (size_t i = 0; i < COUNT(children); i++)
        children[i] = child_start(load_while_entries_vanish);
    for (size_t i = 0; i < COUNT(children); i++)
        child_join(children[i]);
}

static void two_copies_of_plugreg_in_a_process_never_share_an_image(void)
{
    copy_over(BUILD_DIR "/lib/libplugreg.so.2", "libsecond.so");
    void *second =
        dlopen(replace_text("./libsecond.so", "libplugreg.so.2", "libplugreg.so.X"), RTLD_NOW);
    assert_non_null(second);
    __typeof__(&plugreg_library_open_from) open_from;
    *(void **)&open_from = dlsym(second, "plugreg_library_open_from");
    struct plugreg_library *theirs;
    assert_ok(open_from(NULL, BUILT("value_1"), COPY, &theirs, &last_why));
    for (int i = 0; i < 4; i++) {
        assert_ok(open_from(NULL, BUILT("value_2"), COPY, &theirs, &last_why));
        assert_int_equal(call(theirs, "count_calls"), 1);
        assert_int_equal(call(open_ok(BUILT("value_2"), COPY), "count_calls"), 1);
    }
}

static void *load_alone(void *unused)
{
    assert_eventually(strstr(read_bytes("/proc/self/status", NULL), "(zombie)"));
    assert_string_equal(plugreg_library_describe(open_ok(BUILT("value_2"), COPY)).path,
                        BUILT("value_2"));
    assert_contains(plugreg_library_describe(open_ok(PLUGREG_HOST_PROGRAM, 0)).path,
                    "loading.copy_folder");
    setenv("PLUGREG_COPY_DIR", "none", 1);
    load_value_2();
    _exit(0);
    return unused;
}

static void copies_are_made_after_the_main_thread_has_left(void)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, load_alone, NULL), 0);
    pthread_exit(NULL);
}

static void a_strict_umask_does_not_spoil_the_folder(void)
{
    assert_int_equal(run_command("rm -r '%s'", folder).status, 0);
    mode_t usual = umask(0177);
    const char *name = name_once(BUILT("value_2"));
    umask(usual);
    assert_string_equal(run_command("stat -c %%a '%s' \"$(dirname '%s')\"", folder, name).out,
                        "700\n700\n");
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(a_copy_is_a_read_only_file_with_its_name_that_outlasts_its_use),
        SCENARIO(processes_share_an_entry_and_images_do_not),
        SCENARIO(an_entry_that_is_damaged_or_being_removed_is_not_run),
        SCENARIO(a_folder_that_others_may_write_is_not_used),
        SCENARIO(a_link_in_place_of_the_folder_is_not_followed),
        SCENARIO(a_folder_under_one_that_others_may_write_is_used_only_if_that_is_sticky),
        SCENARIO(another_users_folder_is_not_used),
        SCENARIO(the_variables_are_tried_in_order),
        SCENARIO(a_folder_that_was_cleaned_away_is_made_again),
        SCENARIO(unused_entries_are_limited_in_number_and_the_oldest_go_first),
        SCENARIO(unused_entries_are_limited_in_bytes_and_age),
        SCENARIO(what_a_crash_left_half_written_is_removed),
        SCENARIO(an_entry_that_was_swept_before_its_lock_keeps_its_number),
        SCENARIO(a_sweep_spares_a_copy_that_is_started_under_its_eyes),
        SCENARIO(loads_succeed_while_other_processes_sweep),
        SCENARIO(two_copies_of_plugreg_in_a_process_never_share_an_image),
        SCENARIO(copies_are_made_after_the_main_thread_has_left),
        SCENARIO(a_strict_umask_does_not_spoil_the_folder),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

/* Watched settings files. */
#include "tests/watch/fixture.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static void settings_come_by_tar_and_with_no_event(void)
{
    kernel.is_deaf = true;
    watch_settings();
    await_look_after(STILL_MS); /* so that it is not the first look that finds it */
    shell("mkdir new && echo W_LOW=1 >new/user.conf && tar -C new -c . | tar -x");
    assert_eventually(low() == 1);
}

static void settings_that_changed_before_the_watch_apply_at_once(void)
{
    attach_settings();
    write_text("user.conf", "W_LOW=1\n");
    assert_ok(plugreg_params_watch(registry, &last_why));
    assert_int_equal(low(), 1);
}

static void the_same_settings_are_not_told_or_logged_again(void)
{
    write_text("user.conf", "W_LOW=1\nW_LOW=2\nW_HIHG=3\n");
    watch_settings();
    assert_int_equal(logged("\n"), 2);
    shell("touch user.conf && cp user.conf same && mv same user.conf");
    await_look_after(STILL_MS);
    assert_int_equal(raised(LISTENER), 0);
    write_text("system.conf", "W_HIGH=50\n");
    assert_eventually(raised(LISTENER) == 1);
    await_others_blocked();
    assert_int_equal(logged("\n"), 2);
}

static void refused_settings_are_logged_once(void)
{
    watch_settings();
    write_text("user.conf", "W_LOW=many\n");
    assert_eventually(logged("not reloaded"));
    shell("touch user.conf");
    await_look_after(2 * STILL_MS); /* by when the other file's watch has had its first turn */
    assert_int_equal(logged("\n"), 1);
    write_text("user.conf", "W_LOW=more\n");
    assert_eventually(logged("not reloaded") == 2);
}

static void half_a_file_is_not_applied_however_long_it_stays_open(void)
{
    write_text("user.conf", "W_LOW=1\nW_HIGH=2\n");
    watch_settings();
    int file = begin_writing("user.conf", "W_LOW=3\n", 8);
    assert_eventually(logged("once its writer has closed it"));
    assert_int_equal(raised(LISTENER), 0);
    assert_int_equal(write(file, "W_HIGH=4\n", 9), 9);
    close(file);
    assert_eventually(low() == 3 && high() == 4);
    assert_int_equal(logged("\n"), 1);
}

static void half_a_file_does_not_come_along_with_another_files_change(void)
{
    watch_settings();
    int file = begin_writing("user.conf", "W_HIGH=4", 8);
    write_text("system.conf", "W_LOW=3\n");
    await_look_after(STILL_MS);
    assert_int_equal(high(), 100);
    assert_int_equal(write(file, "0\n", 2), 2);
    close(file);
    assert_eventually(low() == 3 && high() == 40);
}

static void a_writer_that_is_not_heard_is_waited_for_while_it_goes_on(void)
{
    kernel.is_deaf = true;
    watch_settings();
    int file = begin_writing("user.conf", "W_HIGH=", 7);
    assert_int_equal(write(file, "4\n", 2), 2);
    for (int64_t end = now_ms() + 3 * STILL_MS; now_ms() < end; sleep_ms(50))
        assert_int_equal(write(file, "#\n", 2), 2);
    assert_int_equal(high(), 100);
    assert_int_equal(write(file, "W_LOW=3\n", 8), 8);
    assert_eventually(low() == 3 && high() == 4);
}

static void files_that_only_fit_together_are_applied_together(void)
{
    write_text("system.conf", "W_LOW=1\n");
    write_text("user.conf", "W_HIGH=2\n");
    watch_settings();
    write_text("system.conf", "W_LOW=3\n");
    assert_eventually(logged("not reloaded"));
    write_text("user.conf", "W_HIGH=4\n");
    assert_eventually(low() == 3 && high() == 4);
}

static void a_deleted_file_stops_counting_but_not_at_once(void)
{
    write_text("user.conf", "W_LOW=1\n");
    watch_settings();
    int64_t start = now_ms();
    unlink("user.conf");
    assert_eventually(low() == 0);
    assert_true(now_ms() - start >= STILL_MS);
}

static void a_deleted_named_file_is_logged_and_its_values_stay(void)
{
    write_text("named.conf", "W_LOW=1\n");
    watch_settings();
    unlink("named.conf");
    assert_eventually(logged("which W_CONF_FILE names, cannot be read"));
    assert_int_equal(low(), 1);
    write_text("named.conf", "W_LOW=2\n");
    assert_eventually(low() == 2);
}

static void settings_are_unreadable_until_a_chmod(void)
{
    obey_file_modes();
    watch_settings();
    write_text("next.conf", "W_LOW=1\n");
    assert_int_equal(chmod("next.conf", 0) || rename("next.conf", "user.conf"), 0);
    assert_eventually(logged("Permission denied"));
    assert_int_equal(chmod("user.conf", 0644), 0);
    assert_eventually(low() == 1);
}

static void a_time_that_is_set_after_the_close_is_no_open_writer(void)
{
    watch_settings();
    write_text("user.conf", "W_LOW=1\n");
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = 1}};
    assert_int_equal(utimensat(AT_FDCWD, "user.conf", times, 0), 0);
    assert_eventually(low() == 1);
}

/* inotify tells only the folder that was used, so this makes no event. */
static void write_through_another_link(void)
{
    write_text("elsewhere/user.conf", "W_LOW=3\n");
}

static void writes_of_the_same_size_in_the_same_tick_are_seen(void)
{
    kernel.has_one_time = true;
    shell("echo W_LOW=1 >user.conf && mkdir elsewhere && ln user.conf elsewhere");
    watch_settings();
    once_on(LISTENER, write_through_another_link);
    write_text("user.conf", "W_LOW=2\n");
    assert_eventually(low() == 3);
}

static void a_file_that_a_later_first_read_names_is_watched(void)
{
    watch_settings();
    write_text("later.conf", "W_LOW=1\n");
    setenv("W_CONF_FILE", "later.conf", 1);
    assert_int_equal(low(), 1);
    write_text("later.conf", "W_LOW=2\n");
    assert_eventually(low() == 2);
}

const struct scenario settings_scenarios[] = {
    SCENARIO(settings_come_by_tar_and_with_no_event),
    SCENARIO(settings_that_changed_before_the_watch_apply_at_once),
    SCENARIO(the_same_settings_are_not_told_or_logged_again),
    SCENARIO(refused_settings_are_logged_once),
    SCENARIO(half_a_file_is_not_applied_however_long_it_stays_open),
    SCENARIO(half_a_file_does_not_come_along_with_another_files_change),
    SCENARIO(a_writer_that_is_not_heard_is_waited_for_while_it_goes_on),
    SCENARIO(files_that_only_fit_together_are_applied_together),
    SCENARIO(a_deleted_file_stops_counting_but_not_at_once),
    SCENARIO(a_deleted_named_file_is_logged_and_its_values_stay),
    SCENARIO(settings_are_unreadable_until_a_chmod),
    SCENARIO(a_time_that_is_set_after_the_close_is_no_open_writer),
    SCENARIO(writes_of_the_same_size_in_the_same_tick_are_seen),
    SCENARIO(a_file_that_a_later_first_read_names_is_watched),
    {0},
};

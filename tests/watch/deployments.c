/* The ways in which a new build reaches a watched path. */
#include "tests/watch/fixture.h"

#include <errno.h>
#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

static void tar_restores_the_folders_time_after_the_file(void)
{
    watch_one("app/lib/codec.so");
    const char *builds[] = {ONE, TWO, THREE};
    for (int id = 2; id <= 3; id++) {
        shell("mkdir -p new/app/lib && cp %s new/app/lib/codec.so && tar -C new -c app | tar -x",
              builds[id - 1]);
        assert_comes(id);
    }
    assert_int_equal(logged("\n"), 0);
}

static void a_folder_far_above_is_renamed_and_then_made_again(void)
{
    watch_one("app/a/b/c/codec.so");
    shell("mkdir -p new/a/b/c && cp %s new/a/b/c/codec.so && mv app old && mv new app", TWO);
    assert_comes(2);
    shell("mv app/a gone && mkdir -p app/a/b/c && cp %s app/a/b/c/codec.so", THREE);
    assert_comes(3);
}

static bool tell_kernel(const char *path, const char *text)
{
    FILE *file = fopen(path, "we");
    if (file)
        fputs(text, file);
    return file && !fclose(file);
}

static bool enter_mount_namespace(void)
{
    const char *user = format_text("%u %u 1", getuid(), getuid());
    const char *group = format_text("%u %u 1", getgid(), getgid());
    return (!unshare(CLONE_NEWNS) ||
            (!unshare(CLONE_NEWUSER | CLONE_NEWNS) && tell_kernel("/proc/self/uid_map", user) &&
             tell_kernel("/proc/self/setgroups", "deny") &&
             tell_kernel("/proc/self/gid_map", group))) &&
           !mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL);
}

static void a_folder_is_mounted_over(void)
{
    if (!enter_mount_namespace())
        scenario_skip("there is no mount namespace");
    shell("mkdir new && cp %s new/codec.so", TWO);
    watch_one("app/codec.so");
    await_look_after(STILL_MS); /* so that it is not the first look that finds it */
    assert_int_equal(mount("new", "app", NULL, MS_BIND, NULL), 0);
    assert_comes(2);
    copy_over(THREE, "app/codec.so");
    assert_comes(3);
}

static void the_file_was_replaced_before_the_watch_began(void)
{
    make_live_slot();
    assert_loads(slot, copy_over(ONE, "./codec.so"));
    rename_over(TWO, "codec.so");
    assert_ok(plugreg_slot_watch(slot, &last_why));
    assert_comes(2);
}

static void replace_twice(void)
{
    watch_one("codec.so");
    rename_over(TWO, "codec.so");
    assert_comes(2);
    copy_over(THREE, "codec.so");
    assert_comes(3);
    assert_int_equal(logged("\n"), 0);
    assert_ok(plugreg_destroy(registry));
}

static void another_host_writes_so_that_no_event_comes(void)
{
    kernel.is_deaf = true;
    replace_twice();
}

static void there_is_neither_inotify_nor_statx(void)
{
    kernel.init_error = EMFILE;
    kernel.statx_error = EPERM;
    replace_twice();
}

static void inotify_has_no_watches_left(void)
{
    kernel.add_watch_error = ENOSPC;
    replace_twice();
}

static void a_link_is_switched_with_no_event(void)
{
    kernel.is_deaf = true;
    shell("mkdir v1 v2 && ln -s v1 now && cp %s v2/codec.so", TWO);
    watch_one("now/codec.so");
    await_look_after(STILL_MS);
    shell("ln -s v2 next && mv -T next now");
    assert_comes(2);
}

static void a_writer_that_never_closes_is_not_waited_for(void)
{
    watch_one("codec.so");
    size_t size;
    const char *bytes = read_bytes(TWO, &size);
    begin_writing("codec.so", bytes, size);
    assert_comes(2);
}

static void a_linker_that_stalls_is_waited_for(void)
{
    watch_one("codec.so");
    size_t size, rest = 1024;
    const char *bytes = read_bytes(TWO, &size);
    int file = begin_writing("codec.so", bytes, size - rest);
    assert_int_equal(ftruncate(file, (off_t)size), 0);
    await_look_after(IDLE_MS);
    assert_int_equal(serving(slot), 1);
    assert_int_equal(write(file, bytes + size - rest, rest), rest);
    close(file);
    assert_comes(2);
    assert_int_equal(logged("\n"), 0);
}

static void a_bare_name_is_watched_where_the_search_leads(void)
{
    shell("mkdir first second && cp %s second/libbare.so", ONE);
    make_live_slot();
    assert_loads(slot, "libbare.so");
    write_text("second/libbare.so", ""); /* so that the search fails as the watch begins */
    assert_ok(plugreg_slot_watch(slot, &last_why));
    copy_over(TWO, "second/libbare.so");
    assert_comes(2);

    copy_over(THREE, "first/libbare.so");
    copy_over(ONE, "second/libbare.so");
    assert_comes(3);
    copy_over(TWO, "first/libbare.so");
    assert_comes(2);
}

static void a_name_with_origin_is_watched(void)
{
    const char *path = copy_over(ONE, scratch("origin/codec.so"));
    make_live_slot();
    assert_loads(slot, format_text("$ORIGIN/..%s", path + strlen(BUILD_DIR "/tests")));
    assert_ok(plugreg_slot_watch(slot, &last_why));
    copy_over(TWO, path);
    assert_comes(2);
}

const struct scenario deployment_scenarios[] = {
    SCENARIO(tar_restores_the_folders_time_after_the_file),
    SCENARIO(a_folder_far_above_is_renamed_and_then_made_again),
    SCENARIO(a_folder_is_mounted_over),
    SCENARIO(the_file_was_replaced_before_the_watch_began),
    SCENARIO(another_host_writes_so_that_no_event_comes),
    SCENARIO(there_is_neither_inotify_nor_statx),
    SCENARIO(inotify_has_no_watches_left),
    SCENARIO(a_link_is_switched_with_no_event),
    SCENARIO(a_writer_that_never_closes_is_not_waited_for),
    SCENARIO(a_linker_that_stalls_is_waited_for),
    SCENARIO(a_bare_name_is_watched_where_the_search_leads),
    SCENARIO(a_name_with_origin_is_watched),
    {0},
};

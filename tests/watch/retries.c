/* Failures that pass with no further change of the watched file. */
#include "tests/support/shortage.h"
#include "tests/watch/fixture.h"

#include <sys/stat.h>

static void replace_while_short_of_descriptors(unsigned spare)
{
    watch_one("codec.so");
    copy_over(TWO, "next.so");
    run_short_of_descriptors(spare);
    assert_int_equal(rename("next.so", "codec.so"), 0);
    assert_eventually(logged("Too many open files"));
    end_shortage();
    assert_comes(2);
    assert_int_equal(logged("\n"), 1);
}

static void no_descriptor_is_left_to_read_the_file(void)
{
    replace_while_short_of_descriptors(0);
}

static void no_descriptor_is_left_to_copy_the_file(void)
{
    replace_while_short_of_descriptors(1);
}

static void no_descriptor_is_left_to_read_the_settings(void)
{
    watch_settings();
    write_text("next.conf", "W_LOW=1\n");
    run_short_of_descriptors(0);
    assert_int_equal(rename("next.conf", "user.conf"), 0);
    assert_eventually(logged("Too many open files"));
    end_shortage();
    assert_eventually(low() == 1);
    assert_int_equal(logged("\n"), 1);
}

static void retries_back_off_and_are_logged_once(void)
{
    watch_one("codec.so");
    make_inits_return(PLUGREG_NO_MEMORY);
    int64_t start = now_ms();
    rename_over(TWO, "codec.so");
    assert_eventually(raised(INIT_HOOK) >= 1 + 5);
    assert_true(now_ms() - start >= 100 + 200 + 400 + 800);
    make_inits_return(PLUGREG_OK);
    assert_comes(2);
    assert_int_equal(logged("\n"), 1);
}

static void the_file_is_unreadable_until_a_chmod(void)
{
    obey_file_modes();
    watch_one("codec.so");
    assert_int_equal(chmod(copy_over(TWO, "next.so"), 0), 0);
    assert_int_equal(rename("next.so", "codec.so"), 0);
    assert_eventually(logged("Permission denied"));
    assert_int_equal(chmod("codec.so", 0644), 0);
    assert_comes(2);
    assert_int_equal(logged("\n"), 1);
}

static void a_fifo_in_its_place_is_logged_and_not_waited_on(void)
{
    watch_one("codec.so");
    shell("mkfifo fifo && mv fifo codec.so");
    assert_eventually(logged("not a regular file"));
    rename_over(TWO, "codec.so");
    assert_comes(2);
}

static void a_dependency_arrives_after_its_plugin(void)
{
    watch_one("codec.so");
    rename_over(PLUGIN("watch-needy"), "codec.so");
    assert_eventually(logged("libwatch-needed.so"));
    rename_over(PLUGIN("watch-needed"), "libwatch-needed.so");
    assert_comes(6);
    assert_int_equal(logged("\n"), 1);
}

static void the_backlog_is_full_for_a_while(void)
{
    watch_one("codec.so");
    struct plugreg_plugin *pinned[PLUGREG_BACKLOG_MAX];
    for (size_t i = 0; i < COUNT(pinned); i++) {
        pinned[i] = plugreg_slot_pin(slot);
        assert_loads(slot, "./codec.so");
    }
    rename_over(TWO, "codec.so");
    assert_eventually(logged("which is the limit"));
    for (size_t i = 0; i < COUNT(pinned); i++)
        plugreg_plugin_unpin(pinned[i]);
    assert_comes(2);
}

const struct scenario retry_scenarios[] = {
    SCENARIO(no_descriptor_is_left_to_read_the_file),
    SCENARIO(no_descriptor_is_left_to_copy_the_file),
    SCENARIO(no_descriptor_is_left_to_read_the_settings),
    SCENARIO(retries_back_off_and_are_logged_once),
    SCENARIO(the_file_is_unreadable_until_a_chmod),
    SCENARIO(a_fifo_in_its_place_is_logged_and_not_waited_on),
    SCENARIO(a_dependency_arrives_after_its_plugin),
    SCENARIO(the_backlog_is_full_for_a_while),
    {0},
};

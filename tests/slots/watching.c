/* A live slot that follows its file. */
#include "tests/slots/fixture.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Long enough for a swap that should not happen to have happened. */
#define QUIET_MS 200

static struct plugreg_slot *watched(const char *path)
{
    struct plugreg_slot *slot = SLOT(.live = true);
    assert_loads(slot, path);
    assert_ok(plugreg_slot_watch(slot, &last_why));
    return slot;
}

static void relink(const char *target, const char *path)
{
    const char *temporary = format_text("%s.link", path);
    assert_int_equal(symlink(target, temporary), 0);
    assert_int_equal(rename(temporary, path), 0);
}

static void cp_rename_and_a_new_file_each_swap(void **state)
{
    (void)state;
    const char *path = copy_over(PLUGIN("codec-one"), scratch("plain/libcodec.so"));
    struct plugreg_slot *slot = watched(path);
    copy_over(PLUGIN("codec-two"), path);
    assert_eventually(serving(slot) == 2);
    rename_over(PLUGIN("codec-one"), path);
    assert_eventually(serving(slot) == 1);
    unlink(path);
    sleep_ms(QUIET_MS);
    assert_int_equal(serving(slot), 1);
    copy_over(PLUGIN("codec-two"), path);
    assert_eventually(serving(slot) == 2);
    assert_string_equal(log_take(), "");
}

static void a_watch_can_start_while_the_file_is_replaced(void **state)
{
    (void)state;
    const char *path = copy_over(PLUGIN("codec-one"), scratch("midway/libcodec.so"));
    struct plugreg_slot *slot = SLOT(.live = true);
    assert_loads(slot, path);
    write_text(path, "");
    assert_ok(plugreg_slot_watch(slot, &last_why));
    copy_over(PLUGIN("codec-two"), path);
    assert_eventually(serving(slot) == 2);
}

static void a_file_is_left_alone_while_it_is_written(void **state)
{
    (void)state;
    const char *path = copy_over(PLUGIN("codec-one"), scratch("slow/libcodec.so"));
    struct plugreg_slot *slot = watched(path);
    size_t size;
    const char *image = read_bytes(PLUGIN("codec-two"), &size);
    /* As a linker does it: the full size first, so that the file looks whole. */
    int file = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    assert_int_equal(ftruncate(file, (off_t)size), 0);
    assert_int_equal(write(file, image, 4096), 4096);
    sleep_ms(QUIET_MS);
    assert_int_equal(serving(slot), 1);
    assert_int_equal(write(file, image + 4096, size - 4096), size - 4096);
    close(file);
    assert_eventually(serving(slot) == 2);
    assert_string_equal(log_take(), "");
}

static void a_broken_file_is_logged_and_the_next_good_one_loads(void **state)
{
    (void)state;
    const char *path = copy_over(PLUGIN("codec-one"), scratch("broken/libcodec.so"));
    struct plugreg_slot *slot = watched(path);
    write_bytes(path, read_bytes(PLUGIN("codec-two"), NULL), 3000);
    bool logged = false;
    assert_eventually(logged |= strstr(log_take(), "truncated") != NULL);
    assert_int_equal(serving(slot), 1);
    copy_over(PLUGIN("codec-two"), path);
    assert_eventually(serving(slot) == 2);
}

static void links_on_the_way_are_followed(void **state)
{
    (void)state;
    const char *first = copy_over(PLUGIN("codec-one"), scratch("links/v1/libcodec.so"));
    const char *second = copy_over(PLUGIN("codec-two"), scratch("links/v2/libcodec.so"));
    relink("v1", scratch("links/..data"));
    relink("..data/libcodec.so", scratch("links/libcodec.so"));
    struct plugreg_slot *slot = watched(scratch("links/libcodec.so"));
    relink("v2", scratch("links/..data"));
    assert_eventually(serving(slot) == 2);
    copy_over(PLUGIN("codec-kept"), second);
    assert_eventually(serving(slot) == 3);
    relink(first, scratch("links/libcodec.so"));
    assert_eventually(serving(slot) == 1);
}

static void a_folder_may_be_removed_and_made_again(void **state)
{
    (void)state;
    const char *path = copy_over(PLUGIN("codec-one"), scratch("build/lib/libcodec.so"));
    struct plugreg_slot *slot = watched(path);
    assert_int_equal(run_command("rm -r '%s'", scratch("build")).status, 0);
    sleep_ms(QUIET_MS);
    copy_over(PLUGIN("codec-two"), scratch("build/lib/libcodec.so"));
    assert_eventually(serving(slot) == 2);
}

static void the_watch_follows_a_load_and_ends_with_unwatch(void **state)
{
    (void)state;
    const char *first = copy_over(PLUGIN("codec-one"), scratch("follow/libfirst.so"));
    const char *second = copy_over(PLUGIN("codec-two"), scratch("follow/libsecond.so"));
    struct plugreg_slot *slot = watched(first);
    assert_int_equal(chdir(scratch("follow")), 0);
    assert_loads(slot, "./libsecond.so");
    assert_int_equal(chdir("/"), 0);
    copy_over(PLUGIN("codec-kept"), first);
    sleep_ms(QUIET_MS);
    assert_int_equal(serving(slot), 2);
    copy_over(PLUGIN("codec-one"), second);
    assert_eventually(serving(slot) == 1);

    plugreg_slot_unwatch(slot);
    copy_over(PLUGIN("codec-two"), second);
    sleep_ms(QUIET_MS);
    assert_int_equal(serving(slot), 1);
}

static void a_fixed_slot_cannot_watch(void **state)
{
    (void)state;
    assert_fails(plugreg_slot_watch(SLOT(0), &last_why), PLUGREG_FIXED, "only a live slot");
}

static void destroy_leaves_no_descriptor(void **state)
{
    size_t descriptors = count_descriptors();
    watched(PLUGIN("codec-one"));
    registry_teardown(state);
    assert_eventually(count_descriptors() <= descriptors);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        registry_test(cp_rename_and_a_new_file_each_swap),
        registry_test(a_watch_can_start_while_the_file_is_replaced),
        registry_test(a_file_is_left_alone_while_it_is_written),
        registry_test(a_broken_file_is_logged_and_the_next_good_one_loads),
        registry_test(links_on_the_way_are_followed),
        registry_test(a_folder_may_be_removed_and_made_again),
        registry_test(the_watch_follows_a_load_and_ends_with_unwatch),
        registry_test(a_fixed_slot_cannot_watch),
        registry_test(destroy_leaves_no_descriptor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

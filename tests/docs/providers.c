/* The example of a vendor list does what its page shows. */
#include "tests/support/support.h"

#define PROVIDERS "'" BUILD_DIR "/examples/providers/providers'"

static void it_ranks_removes_and_rescans_as_the_manual_shows(void **state)
{
    (void)state;
    struct outcome outcome = run_command(PROVIDERS);
    assert_int_equal(outcome.status, 0);
    assert_string_equal(outcome.out, "found: verbs tcp (1 refused)\n"
                                     "after a remove: tcp (1 refused)\n"
                                     "still pinned: verbs, at 400 Gb/s\n"
                                     "after a rescan: verbs tcp (1 refused)\n");
    assert_contains(outcome.err, "libefa-net.so");
    assert_contains(outcome.err, "it found no device");
    assert_contains(read_bytes(SOURCE_DIR "/docs/vendor-lists.md", NULL), outcome.out);
}

static void the_user_can_filter_it_or_point_it_elsewhere(void **state)
{
    (void)state;
    assert_contains(run_command("NET_PROVIDER=^verbs " PROVIDERS).out, "found: tcp (2 refused)\n");
    struct outcome outcome = run_command("NET_PROVIDER_PATH='%s' " PROVIDERS, scratch("empty/"));
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.err, "there is no provider");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_ranks_removes_and_rescans_as_the_manual_shows),
        cmocka_unit_test(the_user_can_filter_it_or_point_it_elsewhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

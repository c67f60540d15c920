/* The example of an upgrade does what its page shows. */
#include "tests/support/support.h"

static void it_moves_open_connections_as_the_manual_shows(void **state)
{
    (void)state;
    static const char steps[] = "started              v1: 40  v2:  0  v3:  0  failing: 0\n"
                                "canary               v1: 36  v2:  4  v3:  0  failing: 0\n"
                                "handed over          v1:  0  v2: 40  v3:  0  failing: 0\n"
                                "canary               v1:  0  v2: 36  v3:  0  failing: 4\n"
                                "canary withdrawn     v1:  0  v2: 40  v3:  0  failing: 0\n"
                                "rolled back          v1: 40  v2:  0  v3:  0  failing: 0\n";
    struct outcome outcome = run_command(BUILD_DIR "/examples/upgrade/upgrade");
    assert_string_equal(outcome.err, "");
    assert_int_equal(outcome.status, 0);
    assert_contains(outcome.out, steps);
    assert_contains(outcome.out, " frames on 40 connections, 0 out of order or wrongly signed\n");
    assert_contains(read_bytes(SOURCE_DIR "/docs/upgrades.md", NULL), steps);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_moves_open_connections_as_the_manual_shows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

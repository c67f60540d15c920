/* The command in a build without adapters. */
#include "tests/support/support.h"

#define BARE BUILD_DIR "/tests/probe/plugreg_bare"

static void what_was_left_out_names_its_adapter(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"vendors", "OpenCL"},   {"help vendors", "OpenCL"}, {"check", "NCCL"},
        {"run -- true", "NCCL"}, {"agree libm.so.6", "MPI"}, {"probe --nccl net", "NCCL"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct outcome outcome = run_command(BARE " %s", cases[i][0]);
        assert_int_equal(outcome.status, 2);
        assert_contains(outcome.err, "was left out of this build");
        assert_contains(outcome.err, format_text("its %s adapter", cases[i][1]));
    }
    assert_contains(run_command(BARE " --help").out, "vendors   was left out");
    struct outcome launched =
        run_command("WORLD_SIZE=2 PLUGREG_CONTROL_DIR=%s " BARE " set all A=1", scratch(""));
    assert_int_equal(launched.status, 1);
    assert_contains(launched.err, "its MPI adapter");
    assert_int_equal(run_command(BARE " probe libm.so.6").status, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(what_was_left_out_names_its_adapter)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

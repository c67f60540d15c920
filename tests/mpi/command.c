/* plugreg agree. */
#include "tests/mpi/launch.h"

#define AGREE PLUGREG_COMMAND " agree "
#define V1 PLUGIN("transport_1")
#define ALONE \
    "env -i TSAN_OPTIONS=\"$TSAN_OPTIONS\" PLUGREG_MPI_LIBRARY=" PLUGIN("mock_mpi_mpich") " " AGREE

static void says_that_ranks_agree_under_both_launchers(void **state)
{
    (void)state;
    assert_string_equal(
        launch(true, OPEN_MPI, "-n 2 " AGREE V1 " : -n 1 env NET_DEVICE=1 " AGREE V1),
        "3 ranks agree\n");
    assert_contains(launch(true, HYDRA, "-n 2 " AGREE V1), "2 ranks agree\n");
}

static void prints_the_differences_once(void **state)
{
    (void)state;
    const char *out =
        launch(false, OPEN_MPI,
               "-n 2 " AGREE V1 " : -n 1 env NET_CHANNELS=8 " AGREE PLUGIN("transport_2"));
    assert_contains(out, "3 ranks differ:\nparameter NET_CHANNELS is \"4\" on ranks 0-1, \"8\" on "
                         "rank 2\nparameter NET_NOVELTY is absent on ranks 0-1, ");
    assert_contains(out, "\nplugin library is \"build ");
    assert_null(strstr(strstr(out, "ranks differ") + 1, "ranks differ"));
}

static void prints_json_and_leaves_out_names(void **state)
{
    (void)state;
#define OPTIONS "--json --per-host NET_CHANNELS "
    const char *out = launch(false, HYDRA,
                             "-n 1 " AGREE OPTIONS V1
                             " : -n 1 env NET_CHANNELS=8 'NET_TOPOLOGY=a\"\xff' " AGREE OPTIONS V1);
    write_text(scratch("out.json"), out);
    assert_contains(run_command("tr -d ' \\n' <%s", scratch("out.json")).out,
                    "{\"ok\":false,\"ranks\":2,\"differences\":[{\"kind\":\"parameter\",\"name\":"
                    "\"NET_TOPOLOGY\",\"values\":[{\"value\":null,\"absent\":false,\"count\":1,"
                    "\"ranks\":[[0,0]]},{\"value\":\"a\\\"\xef\xbf\xbd\",\"absent\":false,"
                    "\"count\":1,\"ranks\":[[1,1]]}]}],\"incomplete\":false}");
}

static void a_rank_that_cannot_load_the_library_hangs_no_other(void **state)
{
    (void)state;
    const char *out = launch(false, HYDRA, "-n 1 " AGREE V1 " : -n 1 " AGREE "/nowhere/lib.so");
    assert_contains(out, "plugreg: rank 1: ");
    assert_contains(out, "/nowhere/lib.so");
}

static void says_when_there_is_nothing_to_compare(void **state)
{
    (void)state;
    struct outcome outcome = run_command(ALONE V1);
    assert_int_equal(outcome.status, 0);
    assert_contains(outcome.out, "1 rank agrees; to compare several");
    outcome = run_command(ALONE "libm.so.6");
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.err, "parameters");
    outcome = run_command("PLUGREG_MPI_LIBRARY=/nowhere " AGREE "--json " V1);
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.out, "\"status\": \"PLUGREG_NOT_FOUND\"");
}

static void wrong_usage_gives_2_and_starts_no_mpi(void **state)
{
    (void)state;
    static const char *const wrong[] = {"", "a b", "--what a", "a --per-host"};
    for (size_t i = 0; i < COUNT(wrong); i++) {
        struct outcome outcome = run_command(ALONE "%s", wrong[i]);
        assert_int_equal(outcome.status, 2);
        assert_string_equal(outcome.out, "");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(says_that_ranks_agree_under_both_launchers),
        cmocka_unit_test(prints_the_differences_once),
        cmocka_unit_test(prints_json_and_leaves_out_names),
        cmocka_unit_test(a_rank_that_cannot_load_the_library_hangs_no_other),
        cmocka_unit_test(says_when_there_is_nothing_to_compare),
        cmocka_unit_test(wrong_usage_gives_2_and_starts_no_mpi),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

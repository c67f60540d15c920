/* plugreg agree for a stock library: under a launcher, and across saved reports. */
#include "tests/mpi/launch.h"
#include "tests/stock/fixture.h"

#define AGREE PLUGREG_COMMAND " agree --libnccl "
#define OLD PLUGIN("stock_2.30.7")
#define NEW PLUGIN("stock_2.32.3")

static void save(const char *release, const char *environment, const char *file)
{
    use_release(release);
    ask(0, environment, "check", format_text("--json >%s", file));
    use_release(NULL);
}

static const char *compare(int status, const char *arguments)
{
    return ask(status, "", "agree", format_text("--reports %s", arguments));
}

static void ranks_that_read_the_same_agree(void **state)
{
    (void)state;
    assert_contains(launch(true, HYDRA,
                           "-n 2 env NCCL_BUFFSIZE=16 NCCL_PROTO=simple " AGREE NEW
                           " : -n 1 env NCCL_BUFFSIZE=0x10 NCCL_PROTO=Simple NCCL_DEBUG=INFO "
                           "NCCL_SOCKET_IFNAME=lo OTHER=1 " AGREE NEW),
                    "3 ranks agree\n");
}

static void ranks_differ_in_build_plugin_and_setting(void **state)
{
    (void)state;
    const char *out =
        launch(false, HYDRA,
               "-n 1 " AGREE NEW " : -n 1 env NCCL_PROTO=LL NCCL_TUNER_PLUGIN=" PLUGIN(
                   "stock_TunerPlugin_v3") " " AGREE OLD " : -n 1 " AGREE NEW);
    assert_contains(out, "3 ranks differ:\nlibrary libnccl is \"NCCL 2.32.3, code ");
    assert_contains(out, "parameter NCCL_PROTO is unset on ranks 0,2, \"LL\" on rank 1\n");
    assert_contains(out, "plugin tuner is \"none\" on ranks 0,2, \"build ");
    assert_contains(launch(false, HYDRA, "-n 1 " AGREE NEW " : -n 1 " AGREE "/nowhere.so"),
                    "rank 1: /nowhere.so");
}

static void ranks_that_were_not_compared_do_not_agree(void **state)
{
    (void)state;
    static const char *const subjects[] = {"--libnccl " NEW, PLUGIN("stock_ported")};
    for (size_t i = 0; i < COUNT(subjects); i++) {
        const char *out = launch(
            false, HYDRA,
            format_text("-n 1 env RANK=1 WORLD_SIZE=2 " PLUGREG_COMMAND " agree %s", subjects[i]));
        assert_contains(out, "started 2 ranks, as WORLD_SIZE says, and only 1 could be compared");
    }
    assert_contains(launch(true, HYDRA, "-n 2 env WORLD_SIZE=2 " AGREE NEW), "2 ranks agree");
}

static void saved_reports_compare_in_the_same_way(void **state)
{
    (void)state;
    save("2.32.3", "NCCL_DEBUG=INFO", "a.json");
    save("2.32.3", "OTHER=1 NCCL_BUFFSIZE=", "b.json");
    save("2.30.7", "NCCL_PROTO=LL", "c.json");
    assert_string_equal(compare(0, "a.json b.json"), "2 ranks agree\n");
    const char *out = compare(1, "a.json b.json c.json");
    assert_contains(out, "parameter NCCL_PROTO is unset on ranks 0-1, \"LL\" on rank 2\n");
    assert_contains(out, "rank 2     c.json, from ");
    assert_contains(compare(1, "--json a.json c.json"), "\"kind\": \"library\"");
    save("2.32.3", "WORLD_SIZE=2 RANK=0", "first.json");
    assert_contains(compare(1, "first.json a.json"), "WORLD_SIZE");
    save("2.32.3", "NCCL_ALGO=Ring,Tree", "d.json");
    save("2.32.3", "NCCL_ALGO=tree,ring", "e.json");
    compare(0, "d.json e.json");
    compare(1, "--per-host NCCL_PROTO a.json c.json");
    compare(0, "--per-host NCCL_PROTO --per-host library a.json c.json");
}

static void a_patched_build_of_the_same_release_differs(void **state)
{
    (void)state;
    size_t size;
    char *bytes = (char *)read_bytes(NEW, &size);
    *(char *)memmem(bytes, size, "compiled with", strlen("compiled with")) = 'C';
    write_bytes(in_folder("patched.so"), bytes, size);
    save("2.32.3", "", "a.json");
    ask(0, "", "check", "--libnccl patched.so --json >b.json");
    assert_contains(compare(1, "a.json b.json"), "library libnccl is ");
}

static void reports_must_cover_the_ranks_that_were_started(void **state)
{
    (void)state;
    for (int rank = 0; rank < 3; rank++)
        save("2.32.3", format_text("WORLD_SIZE=3 RANK=%d", rank), format_text("%d.json", rank));
    compare(0, "2.json 0.json 1.json");
    assert_contains(compare(1, "0.json 1.json"), "started 3 ranks");
    assert_contains(compare(1, "0.json 1.json 1.json"), "only 2 could be compared");
    assert_contains(compare(1, "--json 0.json"), "\"ok\": false");
    save("2.32.3", "", "alone.json");
    assert_contains(compare(1, "alone.json"), "nothing to be compared with");
    assert_contains(compare(1, "alone.json ./alone.json"), "nothing to be compared with");
}

static void a_file_that_is_no_report_is_named(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "not one report"},
        {"{\"format\": 1", "not one report"},
        {"[]", "\"format\" is missing"},
        {"{\"format\": 1, \"launch\": null, \"compared\": {}}", "\"compared\" is missing"},
        {"{\"format\": 2}", "has format 2, and this plugreg reads format 1"},
        {"{\"format\": 1, \"error\": \"no library\"}", "a check that failed: no library"},
    };
    save("2.32.3", "", "a.json");
    for (size_t i = 0; i < COUNT(cases); i++) {
        write_text(in_folder("b.json"), cases[i][0]);
        const char *out = compare(1, "a.json b.json");
        assert_contains(out, "b.json");
        assert_contains(out, cases[i][1]);
    }
    write_text(in_folder("b.json"),
               format_text("\xef\xbb\xbf%s", read_bytes(in_folder("a.json"), NULL)));
    compare(0, "a.json b.json");
    assert_contains(compare(1, "a.json absent.json"), "absent.json cannot be read");
    compare(2, "");
    compare(2, "--libnccl x a.json");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STOCK_TEST(ranks_that_read_the_same_agree),
        STOCK_TEST(ranks_differ_in_build_plugin_and_setting),
        STOCK_TEST(ranks_that_were_not_compared_do_not_agree),
        STOCK_TEST(saved_reports_compare_in_the_same_way),
        STOCK_TEST(a_patched_build_of_the_same_release_differs),
        STOCK_TEST(reports_must_cover_the_ranks_that_were_started),
        STOCK_TEST(a_file_that_is_no_report_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

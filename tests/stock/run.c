/* plugreg run. */
#include "tests/stock/fixture.h"

#include <unistd.h>

/* What `env` prints under the command, with `text` as its --conf. */
static const char *run_env(int status, const char *environment, const char *text)
{
    write_text(in_folder("site.conf"), text);
    return ask(status, environment, "run", "--conf site.conf -- env");
}

static void it_exports_plain_values_for_any_release(void **state)
{
    (void)state;
    static const char *const releases[] = {"2.20.5", "2.32.3", "rccl"};
    for (size_t i = 0; i < COUNT(releases); i++) {
        use_release(releases[i]);
        const char *out =
            run_env(0, "NCCL_MAX_NCHANNELS=8 NCCL_IB_DISABLE=on",
                    "export NCCL_BUFFSIZE=8M # bytes\r\nNCCL_SHM_DISABLE = \"yes\"\n"
                    "NCCL_MAX_NCHANNELS=2\nNCCL_NVLS_ENABLE=auto\n"
                    "export FI_NOTE='8M; $(touch x)'\nNCCL_PROTO=LL\n"
                    "[host elsewhere]\nNCCL_ALGO=Tree\n[host *]\nNCCL_PROTO=Simple\n");
        static const char *const lines[] = {"NCCL_BUFFSIZE=8388608",  "NCCL_SHM_DISABLE=1",
                                            "NCCL_MAX_NCHANNELS=8",   "NCCL_NVLS_ENABLE=2",
                                            "FI_NOTE=8M; $(touch x)", "NCCL_PROTO=Simple",
                                            "NCCL_IB_DISABLE=1"};
        for (size_t j = 0; j < COUNT(lines); j++)
            assert_contains(out, format_text("\n%s\n", lines[j]));
        assert_lacks(out, "NCCL_ALGO");
    }
    assert_contains(run_env(0, "", "RCCL_MSCCL_ENABLE=off\n"), "\nRCCL_MSCCL_ENABLE=0\n");
}

static void it_passes_on_files_that_the_release_would_not_find(void **state)
{
    (void)state;
    write_text(in_folder(".nccl.conf"), "NCCL_BUFFSIZE=1M\nNCCL_PROTO=LL\n");
    write_text(in_folder("named.conf"), "NCCL_BUFFSIZE=2M\n");
    use_release("2.22.3");
    const char *out = run_env(0, "", "NCCL_PROTO=Simple\n");
    assert_contains(out, "\nNCCL_BUFFSIZE=1048576\n");
    assert_contains(out, "\nNCCL_PROTO=Simple\n");
    assert_contains(run_env(0, "NCCL_CONF_FILE=named.conf", ""), "\nNCCL_BUFFSIZE=2097152\n");
    use_release("2.32.3");
    assert_contains(run_env(0, "", "NCCL_CONF_FILE=named.conf"), "\nNCCL_BUFFSIZE=2097152\n");
}

static void lines_that_do_not_count_are_hidden_from_the_library(void **state)
{
    (void)state;
    write_text(in_folder(".nccl.conf"), "NCCL_IB_TIMEOUT=22\nNCCL_DEBUG=WARN\n");
    assert_contains(run_env(0, "", "NCCL_IB_TIMEOUT=@default\n"), "\nNCCL_IB_TIMEOUT=\n");
    write_text(in_folder(".nccl.conf"), "NCCL_DEBUG=WARN\n[host elsewhere]\nNCCL_PROTO=LL\n");
    const char *out = ask(0, "", "run", "-- " PLUGREG_COMMAND " check --libnccl nccl/libnccl.so.2");
    assert_contains(out, "NCCL_DEBUG=WARN, from environment");
    assert_lacks(out, "NCCL_PROTO");
}

static void a_bad_setting_starts_nothing(void **state)
{
    (void)state;
    static const char *const bad[] = {"NCCL_BUFFSIZE=lots",
                                      "NCCL_BUFSIZE=1",
                                      "FI_PATH=$HOME/x",
                                      "NCCL_PROTO: LL",
                                      "NCCL_NET_PLUGIN=absent",
                                      "setenv NCCL_IB_DISABLE 1",
                                      "NCCL_SOCKET_IFNAME=nowhere0"};
    for (size_t i = 0; i < COUNT(bad); i++) {
        write_text(in_folder("bad.conf"), bad[i]);
        assert_contains(ask(1, "", "run", "--conf bad.conf -- touch started"), "bad.conf:1: ");
    }
    assert_contains(ask(1, "", "run", "--conf absent.conf -- touch started"), "absent.conf");
    assert_int_not_equal(access(in_folder("started"), F_OK), 0);
    ask(0, "", "run", "--ignore NCCL_SOCKET_IFNAME --conf bad.conf -- touch started");
    assert_int_equal(access(in_folder("started"), F_OK), 0);
}

static void a_search_path_from_the_file_counts_for_the_check(void **state)
{
    (void)state;
    install("NetPlugin_v8", "site/libnccl-net-a.so");
    const char *text = format_text("LD_LIBRARY_PATH=%s\nNCCL_NET_PLUGIN=a\n", in_folder("site"));
    assert_contains(run_env(0, "env -u LD_LIBRARY_PATH", text), "\nNCCL_NET_PLUGIN=a\n");
    assert_contains(run_env(1, "", text), "would not load");
}

static void it_becomes_the_command(void **state)
{
    (void)state;
    assert_string_equal(ask(7, "", "run", "-- sh -c 'printf %s \"$1\"; exit 7' sh --help"),
                        "--help");
    assert_contains(ask(127, "", "run", "-- no-such-program"), "cannot run no-such-program");
    ask(126, "", "run", "-- /dev/null");
    ask(2, "", "run", "true");
    ask(2, "", "run", "--");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STOCK_TEST(it_exports_plain_values_for_any_release),
        STOCK_TEST(it_passes_on_files_that_the_release_would_not_find),
        STOCK_TEST(lines_that_do_not_count_are_hidden_from_the_library),
        STOCK_TEST(a_bad_setting_starts_nothing),
        STOCK_TEST(a_search_path_from_the_file_counts_for_the_check),
        STOCK_TEST(it_becomes_the_command),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

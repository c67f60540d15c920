/* plugreg check. */
#include "tests/stock/fixture.h"

static const char *check(int status, const char *environment)
{
    return ask(status, environment, "check", "");
}

static const char *check_file(int status, const char *text)
{
    write_text(in_folder(".nccl.conf"), text);
    return check(status, "");
}

static void add_port(const char *device, int port, const char *port_state)
{
    write_text(in_folder(format_text("sys/class/infiniband/%s/ports/%d/state", device, port)),
               port_state);
}

static void a_correct_set_up_is_fine(void **state)
{
    (void)state;
    install("NetPlugin_v8", "lib/libnccl-net-site.so");
    write_text(in_folder(".nccl.conf"),
               "# The site's: x=1\n\nNCCL_IB_TIMEOUT=22 # long\nNCCL_DEBUG=WARN\nFI_PROVIDER=efa\n"
               "NCCL_SOCKET_IFNAME==lo\nNCCL_ALGO=ring;allreduce:^Tree\nNCCL_TUNER_PLUGIN=none");
    const char *out = check(
        0, "NCCL_DEBUG=info NCCL_BUFFSIZE=0x400000 NCCL_NET_PLUGIN=absent,site NCCL_NET=Site "
           "NCCL_NET_GDR_LEVEL=PHB NCCL_NET_GDR_LABEL=site NCCL_MAX_NCHANNELS=-2 NCCL_CROSS_NIC= "
           "NCCL_ASYNC_ERROR_HANDLING=1 NCCL_VERSION=2.32.3-1 TORCH_NCCL_BLOCKING_WAIT=true "
           "NCCL_FASTRAK_IFNAME=eth1 OFI_NCCL_PROTOCOL=RDMA RCCL_DEBUG=1 CCL_WORKER_COUNT=2 "
           "NCCL_IB_HCA=mlx5 NCCL_SHM_DISABLE=01");
    assert_contains(out, "setting    NCCL_DEBUG=info, from environment\n overrides ");
    assert_contains(out, "/libnccl-net-site.so, ncclNetPlugin_v8, called site\n");
    assert_contains(out, "result     fine\n");
    assert_lacks(out, "is not a variable");
}

static void a_misread_value_comes_with_the_way_to_write_it(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"NCCL_BUFFSIZE=8M", "reads it as 8; write NCCL_BUFFSIZE=8388608"},
        {"NCCL_SHM_DISABLE=true", "reads it as 0; write NCCL_SHM_DISABLE=1"},
        {"NCCL_NVLS_ENABLE=auto", "write NCCL_NVLS_ENABLE=2"},
        {"NCCL_IB_TIMEOUT=020", "NCCL_IB_TIMEOUT=020"},
        {"NCCL_IB_TIMEOUT=20m", "is not a whole number"},
        {"NCCL_BUFFSIZE=99999999999999999999", "is not a number of bytes"},
        {"NCCL_MAX_NCHANNELS='\"4\"'", "write NCCL_MAX_NCHANNELS=4"},
        {"NCCL_NET_GDR_LEVEL=phb", "write NCCL_NET_GDR_LEVEL=PHB"},
        {"NCCL_PROTO='LL, Simple'", "write NCCL_PROTO=LL,Simple"},
        {"NCCL_ALGO=Rnig", "has 'Rnig', which is none of"},
        {"NCCL_ALGO=CollNet", "has 'CollNet', which is none of"},
        {"NCCL_ALGO='Ring;Tree'", "names no collective"},
        {"NCCL_PROTO=^LL,^LL128", "misplaced ^"},
        {"NCCL_IB_DISABLE=0xffffffffffffffff", "is not a whole number"},
        {"NCCL_IB_DISABLE=010", "leading zero"},
        {"NCCL_IB_ENABLE=1", "the opposite, NCCL_IB_DISABLE"},
        {"NCCL_DEBUG=verbose", "is none of VERSION"},
        {"NCCL_SOCKET_IFNAME='lo, eth0'", "write NCCL_SOCKET_IFNAME=lo,eth0"},
        {"NCCL_SOCKET_IFNAME=^a0,^b0", "misplaced ^"},
    };
    use_release("2.30.7");
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_contains(check(1, cases[i][0]), cases[i][1]);
    check(0, "NCCL_SHM_DISABLE=false");
    use_release("2.32.3");
    assert_contains(check(1, "NCCL_SHM_DISABLE=false"), "2.32.3 ignores it");
}

static void a_misread_line_is_named(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"export NCCL_BUFFSIZE=8M", "does not see this line; write NCCL_BUFFSIZE=8388608"},
        {"NCCL_DEBUG = INFO", "does not see this line"},
        {"NCCL_DEBUG=\"INFO\"", "reads '\"INFO\"'"},
        {"NCCL_PROTO=LL # fast", "reads 'LL # fast'"},
        {"export NCCL_PROTO=LL\nNCCL_PROTO=Simple", "takes the value from"},
        {"export FI_PROVIDER=efa", "FI_PROVIDER: NCCL 2.32.3 does not see"},
        {"NCCL_PROTO=$PROTO", "needs a shell"},
        {"NCCL_PROTO: LL", "not of the form NAME=value"},
        {"mpirun -n 2 -x NCCL_PROTO=LL", "does not set NCCL_PROTO"},
        {"NCCL_BUFFSIZE=@default", "leave the variable unset"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *out = check_file(1, format_text("# Ours.\n%s\n", cases[i][0]));
        assert_contains(out, ".nccl.conf:2: ");
        assert_contains(out, cases[i][1]);
    }
    assert_contains(check_file(1, "[host elsewhere]\nNCCL_PROTO=LL\n"), "knows no [host] sections");
    assert_contains(check_file(1, format_text("TOOL_PATHS=%01100d\n", 0)), "cuts a value");
    assert_contains(check_file(0, "NCCL_PROTO=LL\nNCCL_PROTO=Simple\n"), "using line 1");
    assert_contains(check(1, "NCCL_CONF_FILE=absent.conf"), "absent.conf");
    assert_contains(check(1, "NCCL_CONF_FILE=/dev/zero"), "/dev/zero");
    write_text(in_folder(".nccl.conf"), "NCCL_BUFFSIZE=8M\n");
    check(0, "NCCL_BUFFSIZE=8388608");
}

static void the_library_decides_which_names_are_typos(void **state)
{
    (void)state;
    assert_contains(check(1, "NCCL_BUFSIZE=1"), "did you mean NCCL_BUFFSIZE?");
    assert_contains(check(1, "CCL_SOCKET_IFNAME=lo"), "did you mean NCCL_SOCKET_IFNAME?");
    assert_contains(check(1, "NCCL_NET_GDR_LABEL=x"), "did you mean NCCL_NET_GDR_LEVEL?");
    ask(0, "NCCL_BUFSIZE=1", "check", "--ignore NCCL_BUFSIZE");
    assert_contains(check(0, "NCCL_CFT_ENABLE=0"), "setting    NCCL_CFT_ENABLE=0");
    assert_contains(check(0, "NCCL_OUR_OWN=1"), "NCCL_OUR_OWN is not a variable");
    install("NetPlugin_v8", "lib/libnccl-net.so");
    assert_contains(check(0, "OFI_NCCL_PROTOS=8M NCCL_NET_GDR_LABEL=x"),
                    "OFI_NCCL_PROTOS=8M, from");
    assert_contains(check(1, "NCCL_PROTOS=LL"), "did you mean NCCL_PROTO?");
    use_release("2.30.7");
    assert_contains(check(0, "NCCL_CFT_ENABLE=0"), "NCCL 2.30.7 ignores it");
    assert_contains(check_file(1, "NCCL_IB_TIMOUT=22\n"), ".nccl.conf:1: NCCL_IB_TIMOUT");
}

static void rccl_and_later_releases_have_names_and_words_of_their_own(void **state)
{
    (void)state;
    use_release("2.40.1");
    assert_contains(check(0, "NCCL_NOVEL_MODE=fast NCCL_ALGO=Novel"), "newer than plugreg knows");
    assert_contains(check(1, "NCCL_NOVEL_SIZE=8M"), "write NCCL_NOVEL_SIZE=8388608");
    use_release("rccl");
    check(0, "RCCL_MSCCL_ENABLE=1");
    assert_contains(check(1, "RCCL_MSCCL_ENABLE=yes"), "write RCCL_MSCCL_ENABLE=1");
    assert_contains(check(1, "RCCL_MSCL_ENABLE=1"), "did you mean RCCL_MSCCL_ENABLE?");
}

static void a_list_must_select_something(void **state)
{
    (void)state;
    assert_contains(check(1, "NCCL_SOCKET_IFNAME=nowhere0"), "this host has lo");
    assert_contains(check(0, "NCCL_SOCKET_IFNAME=lo,nowhere0"), "nowhere0 matches no interface");
    assert_contains(check(1, "NCCL_IB_HCA=mlx5"), "this host has none");
    check(1, "NCCL_NET=IB");
    check(0, "NCCL_IB_HCA=^mlx5_2");
    check(0, "NCCL_IB_HCA=mlx5 NCCL_IB_DISABLE=1");
    add_port("mlx5_1", 1, "4: ACTIVE\n");
    add_port("mlx5_10", 1, "4: ACTIVE\n");
    add_port("mlx5_2", 1, "1: DOWN\n");
    assert_contains(check(0, "NCCL_IB_HCA=mlx5_1 NCCL_NET=IB"), "also matches longer names");
    assert_contains(check(1, "NCCL_IB_HCA==mlx5_1:2"), "this host has mlx5_1:1, mlx5_10:1.");
    check(1, "NCCL_IB_HCA=mlx5_2");
    check(1, "NCCL_IB_HCA=^mlx5");
}

static void shadowed_and_neighbouring_plugins_are_shown(void **state)
{
    (void)state;
    install("NetPlugin_v8", "lib/libnccl-net.so");
    install("NetPlugin_v12", "lib2/libnccl-net.so");
    install("TunerPlugin_v3", "lib2/libnccl-tuner-ofi.so");
    install("EnvPlugin_v1", "lib/libnccl-env.so");
    const char *out = check(0, "");
    assert_contains(out, format_text("  shadowed %s\n", in_folder("lib2/libnccl-net.so")));
    assert_contains(out, format_text("  not used %s\n", in_folder("lib2/libnccl-tuner-ofi.so")));
    assert_contains(out, "/libnccl-env.so may override any setting");
}

static void a_named_plugin_must_load(void **state)
{
    (void)state;
    install("NetPlugin_v12", "lib/libnccl-net.so");
    install("all", "lib/libnccl-net-all.so");
    use_release("2.22.3");
    assert_contains(check(0, ""), "the default net plugin is there, and is not used");
    assert_contains(check(1, "NCCL_NET_PLUGIN=libnccl-net.so"), "no table that NCCL 2.22.3");
    assert_contains(check(1, "NCCL_NET_PLUGIN=all NCCL_TUNER_PLUGIN=x"), "libnccl-tuner-x.so was");
    assert_contains(check(1, "NCCL_NET_PLUGIN=all NCCL_TUNER_PLUGIN=none"), "does not turn");
    assert_contains(check(1, "NCCL_PROFILER_PLUGIN=x"), "has no such variable");
    assert_contains(check(1, "NCCL_NET_PLUGIN=all NCCL_NET=OFI"), "no communicator");
    check(1, "NCCL_NET=");
    check(0, "NCCL_NET_PLUGIN=none");
    check(0, "NCCL_NET_PLUGIN=all NCCL_NET=Socket");
    copy_over(PLUGIN("probe_rogue"), in_folder("lib/libnccl-net.so"));
    const char *out = check(1, "ROGUE='load abort'");
    assert_contains(out, "the net plugin: crashed with signal 6");
    assert_contains(out, "1 problem\n");
}

static void a_damaged_library_is_not_passed_over(void **state)
{
    (void)state;
    use_release(NULL);
    install("2.32.3", "lib2/libnccl.so.2");
    check(0, "");
    write_text(in_folder("lib/libnccl.so.2"), "");
    assert_contains(check(1, ""), "/lib/libnccl.so.2");
    assert_contains(ask(1, "", "check", "--libnccl ''"), "is empty");
}

static void a_report_holds_no_value_that_nccl_does_not_read(void **state)
{
    (void)state;
    write_text(in_folder(".nccl.conf"), "export TOKEN=secret\nKEY='secret'\nNCCL_KEY=secret\n");
    const char *out =
        ask(1, "PASSWORD=secret NCCL_TOKEN=secret NCCL_NET_GDR_LEVEL='a\"\377'", "check", "--json");
    assert_contains(out, "\"format\": 1,");
    assert_contains(out, "\"NCCL_NET_GDR_LEVEL\": \"a\\\"\xef\xbf\xbd\"");
    assert_lacks(out, "secret");
    ask(2, "", "check", "extra");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STOCK_TEST(a_correct_set_up_is_fine),
        STOCK_TEST(a_misread_value_comes_with_the_way_to_write_it),
        STOCK_TEST(a_misread_line_is_named),
        STOCK_TEST(the_library_decides_which_names_are_typos),
        STOCK_TEST(rccl_and_later_releases_have_names_and_words_of_their_own),
        STOCK_TEST(a_list_must_select_something),
        STOCK_TEST(shadowed_and_neighbouring_plugins_are_shown),
        STOCK_TEST(a_named_plugin_must_load),
        STOCK_TEST(a_damaged_library_is_not_passed_over),
        STOCK_TEST(a_report_holds_no_value_that_nccl_does_not_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

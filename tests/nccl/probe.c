/* plugreg probe --nccl KIND with no libnccl to go by. tests/stock has the rest. */
#include "tests/support/support.h"

static const char *folder;

static int setup(void **state)
{
    (void)state;
    static int serial;
    folder = scratch(format_text("%d/.", ++serial));
    return 0;
}

static const char *in_folder(const char *file)
{
    return format_text("%s/%s", folder, file);
}

static void install(const char *name, const char *file)
{
    copy_over(format_text(PLUGIN("nccl_%s"), name), in_folder(file));
}

/* Returns what it printed. */
static const char *probe(int status, const char *environment, const char *arguments)
{
    struct outcome outcome = run_command(
        "env -i TSAN_OPTIONS=\"$TSAN_OPTIONS\" HOME=%s LD_LIBRARY_PATH=%s %s " PLUGREG_COMMAND
        " probe --libnccl none %s",
        folder, folder, environment, arguments);
    if (outcome.status != status)
        fail_msg("status %d: %s%s", outcome.status, outcome.out, outcome.err);
    return status == 2 ? outcome.err : outcome.out;
}

static void prints_names_file_symbol_and_table_without_init(void **state)
{
    (void)state;
    install("beta", "libnccl-net-foo.so");
    const char *out = probe(0, "NCCL_NET_PLUGIN=foo", "--nccl NET");
    assert_contains(out, "NCCL_NET_PLUGIN=foo, from environment\n");
    assert_contains(out, "tried      for net: foo\n");
    assert_contains(out, "tried      for net: libnccl-net-foo.so -> /");
    assert_contains(out, "symbol     ncclNetPlugin_v10\n");
    assert_contains(out, "table name beta\n");
    assert_contains(out, "companion  ncclCollNetPlugin_v7");
    assert_null(strstr(out, "init was called"));
}

static void json_has_the_same(void **state)
{
    (void)state;
    install("beta", "libnccl-net.so");
    const char *out = probe(0, "", "--json --nccl net");
    const char *parts[] = {"\"ok\": true",
                           "\"kind\": \"net\"",
                           "/libnccl-net.so\"",
                           "\"version\": 10",
                           "\"symbol\": \"ncclNetPlugin_v10\"",
                           "\"table_name\": \"beta\""};
    for (size_t i = 0; i < COUNT(parts); i++)
        assert_contains(out, parts[i]);
}

static void no_external_plugin_exits_1(void **state)
{
    (void)state;
    const char *out = probe(1, "", "--nccl net");
    assert_contains(out, "librccl-net.so");
    assert_contains(out, "no external plugin is used");
    install("all", "libnccl-net.so");
    probe(1, "NCCL_NET_PLUGIN=none", "--nccl net");
    probe(1, "", "--nccl env");
}

static void version_mismatch_lists_what_the_file_has(void **state)
{
    (void)state;
    install("old", "libnccl-net.so");
    install("alpha", "libnccl-tuner.so");
    const char *out = probe(1, "", "--nccl net");
    assert_contains(out, "ncclNetPlugin_v4\n");
    assert_contains(out, "ncclNetPlugin_v5\n");
    assert_contains(probe(1, "", "--nccl tuner"), "it has   ncclNetPlugin_v12\n");
    assert_contains(probe(1, "", "--nccl net --json"), "PLUGREG_WRONG_VERSION");
}

static void missing_dependency_is_named(void **state)
{
    (void)state;
    install("needy", "libnccl-net-needy.so");
    const char *out = probe(1, "NCCL_NET_PLUGIN=needy", "--nccl net --json");
    assert_contains(out, "libnccl_needy_fabric.so");
    assert_contains(out, "PLUGREG_MISSING_DEPENDENCY");
}

static void tuner_is_borrowed_from_net(void **state)
{
    (void)state;
    install("all", "libnccl-net.so");
    const char *out = probe(0, "", "--nccl tuner");
    assert_contains(out, "for tuner: the net library -> /");
    assert_contains(out, "symbol     ncclTunerPlugin_v6\n");
    probe(0, "", "--nccl rma");
    probe(1, "NCCL_NET_PLUGIN=none", "--nccl tuner");
}

static void nccl_net_can_rule_a_plugin_out(void **state)
{
    (void)state;
    install("alpha", "libnccl-net.so");
    probe(0, "NCCL_NET=Alpha", "--nccl net");
    assert_contains(probe(1, "NCCL_NET=socket", "--nccl net"), "the built-in Socket");
    assert_contains(probe(1, "NCCL_NET=OFI", "--nccl net"), "no usable plugin is called 'OFI'");
}

static void settings_files_count_in_nccls_order(void **state)
{
    (void)state;
    install("alpha", "libnccl-net-a.so");
    install("beta", "libnccl-net-b.so");
    write_text(in_folder(".rccl.conf"), "NCCL_NET_PLUGIN=b\n");
    assert_contains(probe(0, "", "--nccl net"), ".rccl.conf:1");
    write_text(in_folder(".nccl.conf"),
               "# site\nNCCL_NET_PLUGIN=a\nNCCL_NET_PLUGIN=b\nNCCL_DEBUG=INFO");
    const char *out = probe(0, "", "--nccl net");
    assert_contains(out, ".nccl.conf:2");
    assert_contains(out, "table name alpha");
    assert_contains(probe(0, "NCCL_NET_PLUGIN=b", "--nccl net"), "table name beta");
    write_text(in_folder("other.conf"), "NCCL_DEBUG=INFO\n");
    probe(1, format_text("NCCL_CONF_FILE=%s", in_folder("other.conf")), "--nccl net");
}

static void notes_name_what_nccl_takes_literally(void **state)
{
    (void)state;
    install("alpha", "libnccl-net-static.so");
    install("alpha", "librccl-net.so");
    assert_contains(probe(1, "NCCL_NET_PLUGIN=static", "--nccl net"), "the start of STATIC_PLUGIN");
    assert_contains(probe(1, "NCCL_NET_PLUGIN='x, static'", "--nccl net"), "has blanks");
    assert_contains(probe(1, "NCCL_NET_PLUGIN='static\r'", "--nccl net"), "has blanks");
    assert_null(strstr(probe(1, "NCCL_NET_PLUGIN='/a b/c.so'", "--nccl net"), "has blanks"));
    assert_null(strstr(probe(1, "NCCL_NET='AWS Libfabric'", "--nccl net"), "has blanks"));
    assert_contains(probe(0, "", "--nccl net"), "RCCL tries by itself");
}

static void crash_in_a_constructor_names_the_candidate(void **state)
{
    (void)state;
    copy_over(PLUGIN("probe_rogue"), in_folder("libnccl-net-x.so"));
    const char *out = probe(1, "ROGUE='load crash' NCCL_NET_PLUGIN=absent,x", "--nccl net");
    assert_contains(out, "for net: librccl-net-absent.so");
    assert_contains(out,
                    "crashed with signal 11 (Segmentation fault) while loading libnccl-net-x.so");
}

static void unknown_kind_is_wrong_usage(void **state)
{
    (void)state;
    assert_contains(probe(2, "", "--nccl network"), "the kinds are net");
    probe(2, "", "--nccl net libx.so");
    probe(2, "", "--nccl net --symbol x");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(prints_names_file_symbol_and_table_without_init, setup),
        cmocka_unit_test_setup(json_has_the_same, setup),
        cmocka_unit_test_setup(no_external_plugin_exits_1, setup),
        cmocka_unit_test_setup(version_mismatch_lists_what_the_file_has, setup),
        cmocka_unit_test_setup(missing_dependency_is_named, setup),
        cmocka_unit_test_setup(tuner_is_borrowed_from_net, setup),
        cmocka_unit_test_setup(nccl_net_can_rule_a_plugin_out, setup),
        cmocka_unit_test_setup(settings_files_count_in_nccls_order, setup),
        cmocka_unit_test_setup(notes_name_what_nccl_takes_literally, setup),
        cmocka_unit_test_setup(crash_in_a_constructor_names_the_candidate, setup),
        cmocka_unit_test_setup(unknown_kind_is_wrong_usage, setup),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

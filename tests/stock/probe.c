/* plugreg probe --nccl KIND answers for the user's own library. */
#include "tests/stock/fixture.h"

static const char *probe(int status, const char *environment, const char *kind)
{
    return ask(status, environment, "probe", format_text("--nccl %s", kind));
}

static const char *probe_on(const char *release, int status, const char *environment,
                            const char *kind)
{
    use_release(release);
    return probe(status, environment, kind);
}

static void each_release_accepts_its_own_versions(void **state)
{
    (void)state;
    install("NetPlugin_v12", "lib/libnccl-net.so");
    install("Profiler_v7", "lib/libnccl-profiler.so");
    assert_contains(probe_on("2.27.3", 1, "", "net"),
                    "no table that NCCL 2.27.3 accepts, which is ncclNetPlugin_v6 to v8");
    assert_contains(probe_on("2.30.7", 0, "", "net"), "symbol     ncclNetPlugin_v12\n");
    probe_on("2.30.7", 1, "", "profiler");
    probe_on("2.32.3", 0, "", "profiler");
    assert_contains(probe_on("2.22.3", 1, "", "profiler"), "NCCL 2.22.3 has no profiler plugins");
}

static void each_release_has_its_own_forms_of_name(void **state)
{
    (void)state;
    static const char *const releases[] = {"2.20.5", "2.22.3", "2.27.3", "2.32.3"};
    static const struct {
        const char *kind, *setting, *statuses;
    } cases[] = {
        {"net", "NCCL_NET_PLUGIN=a", "0000"},
        {"net", "NCCL_NET_PLUGIN=libnccl-net-a.so", "1000"},
        {"net", "NCCL_NET_PLUGIN=$PWD/lib/libnccl-net-a.so", "1010"},
        {"net", "NCCL_NET_PLUGIN=absent,a", "1100"},
        {"net", "NCCL_NET_PLUGIN='absent, a'", "1111"},
        {"net", "NCCL_NET_PLUGIN=none", "0001"},
        {"net", "NCCL_NET_PLUGIN=", "0011"},
        {"net", "NCCL_NET_PLUGIN=stat", "0101"},
        {"tuner", "NCCL_TUNER_PLUGIN=a", "1000"},
        {"tuner", "NCCL_TUNER_PLUGIN=libnccl-tuner-a.so", "0000"},
    };
    install("NetPlugin_v8", "lib/libnccl-net.so");
    install("NetPlugin_v8", "lib/libnccl-net-a.so");
    install("NetPlugin_v8", "lib/libnccl-net-none.so");
    install("NetPlugin_v8", "lib/libnccl-net-stat.so");
    install("TunerPlugin_v3", "lib/libnccl-tuner-a.so");
    for (size_t i = 0; i < COUNT(cases); i++)
        for (size_t j = 0; j < COUNT(releases); j++)
            probe_on(releases[j], cases[i].statuses[j] - '0', cases[i].setting, cases[i].kind);
}

static void each_release_borrows_in_its_own_way(void **state)
{
    (void)state;
    install("all", "lib/libnccl-net.so");
    install("TunerPlugin_v3", "lib/libnccl-net-tuner.so");
    probe_on("2.20.5", 1, "", "tuner");
    probe_on("2.22.3", 0, "NCCL_NET_PLUGIN=tuner", "tuner");
    probe_on("2.27.3", 1, "NCCL_NET_PLUGIN=tuner", "tuner");
    probe_on("2.27.3", 0, "NCCL_TUNER_PLUGIN=none", "tuner");
    probe_on("2.27.3", 1, "", "profiler");
    probe_on("2.29.2", 1, "NCCL_TUNER_PLUGIN=none", "tuner");
    probe_on("2.29.2", 0, "", "profiler");
    probe_on("2.29.2", 0, "", "gin");
    assert_contains(probe(1, "NCCL_NET=other", "tuner"), "no communicator can be made");
}

static void a_line_is_split_at_its_first_equals_sign_and_no_more(void **state)
{
    (void)state;
    static const char *const broken[] = {"export NCCL_TUNER_PLUGIN=a", "NCCL_TUNER_PLUGIN=\"a\"",
                                         "NCCL_TUNER_PLUGIN=a # ours", "NCCL_TUNER_PLUGIN = a",
                                         "NCCL_TUNER_PLUGIN=a ",       " NCCL_TUNER_PLUGIN=a"};
    install("TunerPlugin_v3", "lib/libnccl-tuner-a.so");
    for (size_t i = 0; i < COUNT(broken); i++) {
        write_text(in_folder(".nccl.conf"), broken[i]);
        const char *out = probe(1, "", "tuner");
        assert_true(strstr(out, "does not set NCCL_TUNER_PLUGIN") ||
                    strstr(out, "as part of a name"));
    }
    write_text(in_folder(".nccl.conf"), "export NCCL_TUNER_PLUGIN=none\nNCCL_TUNER_PLUGIN=a\r\n");
    assert_contains(probe(0, "", "tuner"), ".nccl.conf:2");
    probe_on("2.29.2", 1, "NCCL_CONF_FILE=.nccl.conf", "tuner");
}

static void only_the_files_of_the_release_count(void **state)
{
    (void)state;
    install("TunerPlugin_v3", "lib/libnccl-tuner-a.so");
    write_text(in_folder(".rccl.conf"), "NCCL_TUNER_PLUGIN=a\n");
    probe(1, "", "tuner");
    write_text(in_folder(".nccl.conf"), "NCCL_TUNER_PLUGIN=a\n");
    assert_contains(probe_on("2.29.2", 1, "", "tuner"), "since it ignores $HOME");
    probe(0, "NCCL_CONF_FILE=.nccl.conf", "tuner");
    assert_contains(probe_on("2.22.3", 1, "NCCL_CONF_FILE=.nccl.conf", "tuner"),
                    "since it ignores NCCL_CONF_FILE");
}

static void a_plugin_sees_the_files_lines(void **state)
{
    (void)state;
    install("NetPlugin_v8", "lib/libnccl-net.so");
    write_text(in_folder(".nccl.conf"), "NCCL_NET=OFI\nNCCL_NET_GDR_LABEL=OFI\n");
    assert_contains(probe(0, "", "net"), "table name OFI\n");
    probe(1, "NCCL_NET_GDR_LABEL=other", "net");
}

static void the_librarys_rpath_comes_first(void **state)
{
    (void)state;
    install("NetPlugin_v8", "lib/libnccl-net.so");
    install("NetPlugin_v12", "nccl/libnccl-net.so");
    assert_contains(probe(0, "", "net"), "symbol     ncclNetPlugin_v12\n");
    probe_on("2.27.3", 1, "", "net");
}

static void rccl_has_one_prefix_for_each_kind(void **state)
{
    (void)state;
    install("NetPlugin_v8", "lib/libnccl-net.so");
    install("TunerPlugin_v3", "lib/librccl-tuner.so");
    probe(1, "", "tuner");
    assert_contains(probe_on("rccl", 1, "", "net"), "RCCL 2.21.5 in ");
    probe(1, "", "tuner");
    install("NetPlugin_v8", "lib/librccl-net.so");
    install("TunerPlugin_v3", "lib/libnccl-tuner.so");
    probe(0, "", "net");
    probe(0, "", "tuner");
}

static void without_the_option_it_takes_the_loaders_and_points_to_pythons(void **state)
{
    (void)state;
    install("2.22.3", "lib/libnccl.so.2");
    install("2.30.7", "lib2/libnccl.so.2");
    install("2.27.3", "venv[1]/lib/python3.12/site-packages/nvidia/nccl/lib/libnccl.so.2");
    install("NetPlugin_v12", "lib/libnccl-net.so");
    const char *out = probe_on(NULL, 1, "VIRTUAL_ENV=\"$PWD/venv[1]\"", "net");
    assert_contains(out, "library    NCCL 2.22.3 in ");
    assert_contains(out, "/lib/libnccl.so.2, the first on the loader's search path");
    assert_contains(out, "/lib2/libnccl.so.2 is shadowed");
    assert_contains(out, "/nvidia/nccl/lib/libnccl.so.2 belongs to the Python environment");
    assert_contains(ask(0, "", "probe", "--nccl net --libnccl none"), "NCCL 2.30.7 is assumed");
}

static void a_file_that_is_no_libnccl_is_refused(void **state)
{
    (void)state;
    size_t size;
    const char *bytes = read_bytes(PLUGIN("stock_2.32.3"), &size);
    write_bytes(in_folder("cut.so"), bytes, size / 8);
    write_text(in_folder("text.so"),
               "NCCL version 2.30.7 and more than a header's worth of text\n");
    use_release(NULL);
    assert_contains(ask(1, "", "probe", "--nccl net --libnccl libm.so.6"), "holds no version");
    assert_contains(ask(1, "", "probe", "--nccl net --libnccl cut.so"), "cut.so");
    assert_contains(ask(1, "", "check", "--libnccl text.so"), "text.so");
    assert_contains(ask(1, "", "check", "--json --libnccl /nowhere.so"), "PLUGREG_NOT_FOUND");
    ask(2, "", "probe", "--libnccl cut.so libm.so.6");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STOCK_TEST(each_release_accepts_its_own_versions),
        STOCK_TEST(each_release_has_its_own_forms_of_name),
        STOCK_TEST(each_release_borrows_in_its_own_way),
        STOCK_TEST(a_line_is_split_at_its_first_equals_sign_and_no_more),
        STOCK_TEST(only_the_files_of_the_release_count),
        STOCK_TEST(a_plugin_sees_the_files_lines),
        STOCK_TEST(the_librarys_rpath_comes_first),
        STOCK_TEST(rccl_has_one_prefix_for_each_kind),
        STOCK_TEST(without_the_option_it_takes_the_loaders_and_points_to_pythons),
        STOCK_TEST(a_file_that_is_no_libnccl_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

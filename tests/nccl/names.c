/* From a variable's value to a file and a symbol. */
#include "tests/nccl/host.h"

#include <plugreg/params.h>

PLUGREG_PARAMS(settings, "NCCL_", PLUGREG_NCCL_ORDER);

/* A plugin that is linked into the host. */
extern const struct table ncclEnvPlugin_v1;
const struct table ncclEnvPlugin_v1 = {.name = "linked in"};

static void each_kind_has_its_default_file_and_symbol(void **state)
{
    (void)state;
    static const char *const symbols[][2] = {
        {"net", "ncclNetPlugin_v12"},    {"gin", "ncclGinPlugin_v14"},
        {"rma", "ncclRmaPlugin_v13"},    {"tuner", "ncclTunerPlugin_v6"},
        {"profiler", "ncclProfiler_v1"}, {"env", "ncclEnvPlugin_v2"},
    };
    for (size_t i = 0; i < COUNT(symbols); i++) {
        const char *path = install("all", format_text("libnccl-%s.so", symbols[i][0]));
        struct plugreg_nccl_hold hold = acquire(symbols[i][0]);
        assert_string_equal(hold.plugin->path, path);
        assert_string_equal(hold.plugin->main.symbol, symbols[i][1]);
        release(&hold);
    }
}

static void name_as_given_comes_before_prefixes(void **state)
{
    (void)state;
    install("beta", "libnccl-net-foo.so");
    assert_string_equal(chosen("net", "foo"), "beta");
    assert_string_equal(tried(), "foo;libnccl-net-foo.so;");
    install("alpha", "foo");
    assert_string_equal(chosen("net", "foo"), "alpha");
    assert_string_equal(tried(), "foo;");
}

static void any_failure_to_open_leads_on_to_the_prefixes(void **state)
{
    (void)state;
    write_text("foo", "not a library");
    install("alpha", "libnccl-net-foo.so");
    assert_string_equal(chosen("net", "foo"), "alpha");
    assert_string_equal(log_take(), "");
}

static void file_that_opens_ends_the_search_for_its_name(void **state)
{
    (void)state;
    install("old", "foo");
    install("alpha", "libnccl-net-foo.so");
    assert_string_equal(chosen("net", "foo"), "IB");
}

static void only_lib_with_so_is_a_library_name(void **state)
{
    (void)state;
    chosen("net", "foo.so");
    assert_string_equal(tried(), "foo.so;libnccl-net-foo.so.so;librccl-net-foo.so.so;");
    chosen("net", "libfoo.so.1");
    assert_string_equal(tried(),
                        "libfoo.so.1;libnccl-net-libfoo.so.1.so;librccl-net-libfoo.so.1.so;");
    chosen("net", "libfoo.so");
    assert_string_equal(tried(), "libfoo.so;");
}

static void set_variable_never_falls_back_to_the_default_file(void **state)
{
    (void)state;
    install("alpha", "libnccl-net.so");
    assert_string_equal(chosen("net", "absent"), "IB");
}

static void none_is_the_whole_value_in_any_case(void **state)
{
    (void)state;
    install("alpha", "libnccl-net.so");
    install("beta", "libnccl-net-none.so");
    assert_string_equal(chosen("net", "NoNe"), "IB");
    assert_string_equal(chosen("net", " none "), "IB");
    assert_string_equal(tried(), "");
    assert_string_equal(log_take(), "");
    assert_string_equal(chosen("net", "none,other"), "beta");
}

static void empty_is_none_for_lists_and_unset_for_the_rest(void **state)
{
    (void)state;
    install("alpha", "libnccl-net.so");
    install("tuner", "libnccl-tuner.so");
    assert_string_equal(chosen("net", ""), "IB");
    assert_string_equal(chosen("net", " , "), "IB");
    assert_string_equal(chosen("tuner", ""), "tuner");
}

static void list_ignores_spaces_and_empty_items(void **state)
{
    (void)state;
    install("alpha", "liba.so");
    assert_string_equal(chosen("net", ",libx.so ,, liba.so\r"), "alpha");
    assert_string_equal(tried(), "libx.so;liba.so;");
}

static void single_name_keeps_its_commas(void **state)
{
    (void)state;
    install("tuner", "liba,b.so");
    assert_string_equal(chosen("tuner", "liba,b.so"), "tuner");
}

static void long_names_and_lists_are_not_cut(void **state)
{
    (void)state;
    const char *path =
        copy_over(PLUGIN("nccl_all"), scratch(format_text("%0200d/%0200d.so", 1, 2)));
    assert_string_equal(chosen("tuner", path), "all");
    const char *list = path;
    for (size_t i = 1; i < PLUGREG_NCCL_NAMES_MAX; i++)
        list = format_text("./x,%s", list);
    assert_string_equal(chosen("net", list), "all");

    restart();
    setenv("NCCL_NET_PLUGIN", format_text("./x,%s", list), 1);
    assert_fails(try_acquire("net", NULL), PLUGREG_LIMIT, "NCCL_NET_PLUGIN lists more than 256");
}

static void only_the_whole_word_means_the_host_program(void **state)
{
    (void)state;
    host_kind("env")->admit = NULL;
    host_kind("env")->dismiss = NULL;
    install("all", "libnccl-env-static.so");
    for (int live = 0; live < 2; live++) {
        host_kind("env")->live = live;
        assert_string_equal(chosen("env", "STATIC_PLUGIN"), "linked in");
        assert_string_equal(chosen("env", "static_plugin"), "linked in");
        assert_string_equal(chosen("env", "static"), "all");
        assert_string_equal(chosen("env", "s"), "");
    }
}

static void newest_accepted_version_wins_and_collnet_is_apart(void **state)
{
    (void)state;
    install("beta", "libnccl-net.so");
    struct plugreg_nccl_hold hold = acquire("net");
    assert_string_equal(hold.plugin->main.symbol, "ncclNetPlugin_v10");
    assert_int_equal(hold.plugin->main.version, 10);
    assert_string_equal(hold.plugin->companion.symbol, "ncclCollNetPlugin_v7");
    assert_int_equal(hold.plugin->companion.version, 7);
    release(&hold);

    restart();
    host_kind("net")->symbols.newest = 13;
    host_kind("net")->companion_symbols.oldest = 8;
    hold = acquire("net");
    assert_int_equal(hold.plugin->main.version, 13);
    assert_null(hold.plugin->companion.table);
    release(&hold);
}

static void rma_takes_an_old_gin_table(void **state)
{
    (void)state;
    install("gin", "libnccl-rma.so");
    struct plugreg_nccl_hold hold = acquire("rma");
    assert_string_equal(hold.plugin->main.symbol, "ncclGinPlugin_v13");
    release(&hold);
}

static void table_of_a_dependency_counts_unless_the_host_objects(void **state)
{
    (void)state;
    assert_string_equal(chosen("net", PLUGIN("nccl_wrapper")), "wrapped");
    host_kind("net")->own_symbols = true;
    assert_string_equal(chosen("net", PLUGIN("nccl_wrapper")), "IB");
}

static void variable_is_read_at_first_use_and_once(void **state)
{
    (void)state;
    adapter();
    setenv("NCCL_NET_PLUGIN", PLUGIN("nccl_alpha"), 1);
    for (int i = 0; i < 2; i++) {
        struct plugreg_nccl_hold hold = acquire("net");
        assert_string_equal(name_of(&hold), "alpha");
        release(&hold);
        setenv("NCCL_NET_PLUGIN", "none", 1);
    }
}

static void settings_file_names_a_plugin_below_the_environment(void **state)
{
    (void)state;
    install("alpha", "libnccl-net-a.so");
    install("beta", "libnccl-net-b.so");
    write_text("nccl.conf", "NCCL_NET_PLUGIN=a\r\nNCCL_NET_PLUGIN=b\r\n");
    setenv("NCCL_CONF_FILE", "nccl.conf", 1);
    assert_ok(plugreg_params_attach(host.registry, &settings_params, &last_why));
    assert_string_equal(chosen("net", NULL), "alpha");
    assert_string_equal(chosen("net", "b"), "beta");
}

static const char *ask_env_plugin(void *user, const char *name)
{
    return strstr(name, "_PLUGIN") && !strstr(name, "COUNT") ? user : NULL;
}

static void env_plugin_answers_for_every_kind_but_its_own(void **state)
{
    (void)state;
    host.options.get_variable = ask_env_plugin;
    host.options.user = PLUGIN("nccl_all");
    assert_string_equal(chosen("net", "none"), "all");
    assert_string_equal(chosen("env", NULL), "");
}

static void host_can_add_a_kind(void **state)
{
    (void)state;
    struct plugreg_nccl_kind extra = {
        .size = sizeof extra,
        .name = "extra",
        .prefixes = (const char *const[]){"libextra", NULL},
        .symbols = {"ncclNetPlugin", 4, 1},
    };
    host.options.kinds = (const struct plugreg_nccl_kind *const[]){&extra, NULL};
    install("old", "libextra.so");
    struct plugreg_nccl_hold hold = acquire("extra");
    assert_string_equal(hold.plugin->main.symbol, "ncclNetPlugin_v4");
    release(&hold);
    assert_fails(try_acquire("network", NULL), PLUGREG_INVALID, "the kinds are extra, net, gin");
}

static void assert_refused(const char *part)
{
    assert_fails(plugreg_nccl_create(host.registry, &host.options, &host.nccl, &last_why),
                 PLUGREG_INVALID, part);
    assert_null(host.nccl);
}

static void bad_kinds_are_refused(void **state)
{
    (void)state;
    struct plugreg_nccl_kind *net = host_kind("net"), good = *net;
    net->symbols.oldest = 13;
    assert_refused("give the newest first");
    net->symbols = (struct plugreg_nccl_symbols){"x", PLUGREG_NCCL_VERSIONS_MAX, 0};
    assert_refused("at most 256");
    net->symbols.stem = NULL;
    assert_refused("a symbol stem");
    *net = good;
    net->lenders = (const char *const[]){"nett", NULL};
    assert_refused("borrows from 'nett'");
    *net = good;
    net->name = "gin";
    assert_refused("given twice");
    *net = good;
    net->symbols.newest = net->symbols.oldest + PLUGREG_NCCL_VERSIONS_MAX - 1;
    assert_string_equal(chosen("net", PLUGIN("nccl_alpha")), "alpha");
    assert_false(plugreg_nccl_default_kind("collnet", &good));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        NCCL_TEST(each_kind_has_its_default_file_and_symbol),
        NCCL_TEST(name_as_given_comes_before_prefixes),
        NCCL_TEST(any_failure_to_open_leads_on_to_the_prefixes),
        NCCL_TEST(file_that_opens_ends_the_search_for_its_name),
        NCCL_TEST(only_lib_with_so_is_a_library_name),
        NCCL_TEST(set_variable_never_falls_back_to_the_default_file),
        NCCL_TEST(none_is_the_whole_value_in_any_case),
        NCCL_TEST(empty_is_none_for_lists_and_unset_for_the_rest),
        NCCL_TEST(list_ignores_spaces_and_empty_items),
        NCCL_TEST(single_name_keeps_its_commas),
        NCCL_TEST(long_names_and_lists_are_not_cut),
        NCCL_TEST(only_the_whole_word_means_the_host_program),
        NCCL_TEST(newest_accepted_version_wins_and_collnet_is_apart),
        NCCL_TEST(rma_takes_an_old_gin_table),
        NCCL_TEST(table_of_a_dependency_counts_unless_the_host_objects),
        NCCL_TEST(variable_is_read_at_first_use_and_once),
        NCCL_TEST(settings_file_names_a_plugin_below_the_environment),
        NCCL_TEST(env_plugin_answers_for_every_kind_but_its_own),
        NCCL_TEST(host_can_add_a_kind),
        NCCL_TEST(bad_kinds_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

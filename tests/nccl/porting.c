/* What docs/replacing-the-nccl-loader.md tells a porter to rely on. */
#include "tests/nccl/host.h"

static struct plugreg_library *borrow(const char *kind)
{
    struct plugreg_library *library;
    assert_ok(plugreg_nccl_borrow(adapter(), kind, &library, &last_why));
    return library;
}

static const char *tuner_in(const struct plugreg_library *library)
{
    assert_non_null(library);
    const struct table *tuner = plugreg_library_symbol(library, "ncclTunerPlugin_v6");
    assert_non_null(tuner);
    return tuner->name;
}

static void unported_borrower_outlasts_the_lenders_last_release(void **state)
{
    (void)state;
    install("all", "libnccl-net.so");
    struct plugreg_nccl_hold net = acquire("net");
    struct plugreg_library *library = borrow("net");
    assert_ptr_equal(library, net.plugin->library);
    release(&net);
    assert_string_equal(events(), "all loaded;all init;all finalize;all fini;");
    assert_string_equal(tuner_in(library), "all");
    plugreg_library_close(library);
    assert_string_equal(events(), "all unloaded;");
}

static void unported_borrower_gets_a_library_that_was_passed_over(void **state)
{
    (void)state;
    install("all", "libnccl-net.so");
    struct plugreg_nccl_hold net = acquire_named("net", "Socket");
    events();
    struct plugreg_library *library = borrow("net");
    assert_string_equal(tuner_in(library), "all");
    plugreg_library_close(library);
    assert_string_equal(events(), "all loaded;all unloaded;");

    assert_int_equal(remove("libnccl-net.so"), 0);
    assert_fails(plugreg_nccl_borrow(adapter(), "net", &library, &last_why), PLUGREG_NOT_FOUND,
                 "libnccl-net.so");
    assert_null(library);
    release(&net);
}

static void unused_kind_and_builtin_lend_nothing(void **state)
{
    (void)state;
    install("sick", "libnccl-net.so");
    assert_null(borrow("net"));
    assert_string_equal(tried(), "");
    struct plugreg_nccl_hold net = acquire("net");
    assert_string_equal(name_of(&net), "IB");
    assert_null(borrow("net"));
    release(&net);
    assert_contains(log_take(), "its init failed");
}

static void borrow_refuses_bad_arguments(void **state)
{
    (void)state;
    struct plugreg_library *library;
    assert_fails(plugreg_nccl_borrow(adapter(), "nett", &library, &last_why), PLUGREG_INVALID,
                 "there is no kind 'nett'");
    assert_fails(plugreg_nccl_borrow(NULL, "net", &library, &last_why), PLUGREG_INVALID, "NULL");
    assert_fails(plugreg_nccl_borrow(adapter(), "net", NULL, &last_why), PLUGREG_INVALID, "NULL");
}

static enum plugreg_status find_v8(void *user, struct plugreg_nccl_plugin *plugin, char **why)
{
    (void)user, (void)why;
    plugin->table = plugreg_library_symbol(plugin->library, "ncclNetPlugin_v8");
    return PLUGREG_OK;
}

static void init_hook_finds_further_symbols(void **state)
{
    (void)state;
    install("beta", "libnccl-net.so");
    host_kind("net")->init = find_v8;
    struct plugreg_nccl_hold net = acquire("net");
    assert_int_equal(net.plugin->main.version, 10);
    assert_ptr_not_equal(net.table, net.plugin->main.table);
    assert_string_equal(name_of(&net), "beta");
    release(&net);
}

static void tell_communicator(void *user, const struct plugreg_nccl_hold *hold)
{
    (void)user;
    plugin_event(hold->communicator, "dismissed");
    ((const struct table *)hold->table)->finalize(hold->context);
}

static void child_releases_its_copy_after_the_parent_is_gone(void **state)
{
    (void)state;
    install("alpha", "libnccl-net.so");
    host_kind("net")->dismiss = tell_communicator;
    struct plugreg_nccl_hold parent, child;
    char parent_name[] = "parent", child_name[] = "child";
    assert_ok(plugreg_nccl_acquire(adapter(), "net", NULL, parent_name, &parent, &last_why));
    child = parent;
    child.communicator = child_name;
    memset(&parent, 0xff, sizeof parent);
    events();
    release(&child);
    assert_string_equal(events(), "child dismissed;alpha finalize;alpha fini;alpha unloaded;");
}

static void host_with_one_prefix_ignores_the_others_files(void **state)
{
    (void)state;
    static const char *const prefixes[] = {"librccl-net", NULL};
    install("alpha", "libnccl-net.so");
    install("all", "librccl-net.so");
    assert_string_equal(chosen("net", NULL), "alpha");
    host_kind("net")->prefixes = prefixes;
    assert_string_equal(chosen("net", NULL), "all");
    assert_string_equal(tried(), "librccl-net.so;");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        NCCL_TEST(unported_borrower_outlasts_the_lenders_last_release),
        NCCL_TEST(unported_borrower_gets_a_library_that_was_passed_over),
        NCCL_TEST(unused_kind_and_builtin_lend_nothing),
        NCCL_TEST(borrow_refuses_bad_arguments),
        NCCL_TEST(init_hook_finds_further_symbols),
        NCCL_TEST(child_releases_its_copy_after_the_parent_is_gone),
        NCCL_TEST(host_with_one_prefix_ignores_the_others_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Kinds that take their table from another kind's library. */
#include "tests/nccl/host.h"

/* What `kind` gets with its variable set to `value`, while a communicator holds the net plugin. */
static const char *beside_net(const char *kind, const char *value)
{
    restart();
    setenv(host_kind(kind)->variable, value, 1);
    struct plugreg_nccl_hold net = acquire("net"), hold = acquire(kind);
    const char *name = format_text("%s", name_of(&hold));
    release(&hold);
    release(&net);
    return name;
}

static void tuner_and_profiler_borrow_only_if_their_own_does_not_open(void **state)
{
    (void)state;
    install("all", "libnccl-net.so");
    const char *kinds[] = {"tuner", "profiler"};
    for (size_t i = 0; i < COUNT(kinds); i++) {
        assert_string_equal(beside_net(kinds[i], ""), "all");
        assert_string_equal(log_take(), "");
        assert_string_equal(beside_net(kinds[i], "absent"), "all");
        assert_contains(log_take(), "names 'absent'");
        assert_string_equal(beside_net(kinds[i], PLUGIN("nccl_next")), "next");
        assert_string_equal(beside_net(kinds[i], "none"), "");
        assert_string_equal(beside_net(kinds[i], PLUGIN("nccl_alpha")), "");
        assert_contains(log_take(), "no accepted version");
    }
}

static void gin_and_rma_borrow_whatever_became_of_their_own(void **state)
{
    (void)state;
    install("all", "libnccl-net.so");
    const char *kinds[] = {"gin", "rma"};
    for (size_t i = 0; i < COUNT(kinds); i++) {
        assert_string_equal(beside_net(kinds[i], "none"), "all");
        assert_string_equal(beside_net(kinds[i], PLUGIN("nccl_alpha")), "all");
    }
}

static void rma_prefers_the_gin_library(void **state)
{
    (void)state;
    install("all", "libnccl-net.so");
    install("gin", "libnccl-gin.so");
    struct plugreg_nccl_hold holds[3];
    holds[0] = acquire("net");
    holds[1] = acquire("gin");
    holds[2] = acquire("rma");
    assert_string_equal(name_of(&holds[2]), "gin");
    for (size_t i = 0; i < COUNT(holds); i++)
        release(&holds[i]);
}

static void env_never_borrows(void **state)
{
    (void)state;
    install("all", "libnccl-net.so");
    assert_string_equal(beside_net("env", ""), "");
}

static void net_library_without_a_tuner_raises_no_alarm(void **state)
{
    (void)state;
    host.options.strict = true;
    install("alpha", "libnccl-net.so");
    assert_string_equal(beside_net("tuner", ""), "");
    assert_string_equal(log_take(), "");
}

static void net_plugin_that_failed_lends_nothing(void **state)
{
    (void)state;
    host_kind("net")->symbols.newest = 11;
    install("all", "libnccl-net.so");
    assert_string_equal(beside_net("tuner", ""), "");
}

static void net_library_lends_while_another_network_is_asked_for(void **state)
{
    (void)state;
    install("all", "libnccl-net.so");
    setenv("NCCL_NET", "Socket", 1);
    assert_string_equal(beside_net("tuner", ""), "all");
}

static void borrower_that_came_too_early_gets_a_later_chance(void **state)
{
    (void)state;
    install("all", "libnccl-net.so");
    struct plugreg_nccl_hold early = acquire("tuner"), net = acquire("net"),
                             late = acquire("tuner");
    assert_null(early.table);
    assert_ptr_equal(late.plugin->library, net.plugin->library);
    release(&late);
    release(&net);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        NCCL_TEST(tuner_and_profiler_borrow_only_if_their_own_does_not_open),
        NCCL_TEST(gin_and_rma_borrow_whatever_became_of_their_own),
        NCCL_TEST(rma_prefers_the_gin_library),
        NCCL_TEST(env_never_borrows),
        NCCL_TEST(net_library_without_a_tuner_raises_no_alarm),
        NCCL_TEST(net_plugin_that_failed_lends_nothing),
        NCCL_TEST(net_library_lends_while_another_network_is_asked_for),
        NCCL_TEST(borrower_that_came_too_early_gets_a_later_chance),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

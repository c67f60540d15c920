/* Which candidate a communicator gets, and how long it stays loaded. */
#include "tests/nccl/host.h"

#include <pthread.h>

static void list_goes_on_past_a_failed_init_and_remembers_it(void **state)
{
    (void)state;
    setenv("NCCL_NET_PLUGIN", PLUGIN("nccl_sick") "," PLUGIN("nccl_alpha"), 1);
    for (int i = 0; i < 2; i++) {
        struct plugreg_nccl_hold hold = acquire("net");
        assert_string_equal(name_of(&hold), "alpha");
        assert_int_equal(hold.warning, PLUGREG_INIT_FAILED);
        assert_contains(hold.warning_text, "libnccl_sick.so was not admitted: its init failed");
        release(&hold);
    }
    assert_int_equal(count_in(events(), "sick loaded"), 1);
    assert_int_equal(count_in(log_take(), "warning"), 1);
}

static enum plugreg_status refuse_alpha(void *user, struct plugreg_nccl_plugin *plugin, char **why)
{
    (void)user;
    return strcmp(plugin->main.name, "alpha") != 0
               ? PLUGREG_OK
               : plugreg_fail(why, PLUGREG_TIMEOUT, "no fabric");
}

static void failed_init_hook_gets_no_fini(void **state)
{
    (void)state;
    host_kind("net")->init = refuse_alpha;
    assert_string_equal(chosen("net", PLUGIN("nccl_alpha")), "IB");
    assert_string_equal(events(), "alpha loaded;alpha unloaded;IB fini;");
    assert_contains(log_take(), "no fabric");
}

static void builtins_are_tried_in_order_with_the_hosts_message(void **state)
{
    (void)state;
    host.ib_devices = 0;
    host_kind("net")->fallback_message = "Expect less bandwidth.";
    assert_string_equal(chosen("net", "absent"), "Socket");
    const char *log = log_take();
    assert_contains(log, "warning net: NCCL_NET_PLUGIN names 'absent'");
    assert_contains(log, "warning net: using the built-in Socket. Expect less bandwidth.");
    assert_int_equal(count_in(log, "warning"), 2);
}

static void strict_makes_a_named_failure_an_error_every_time(void **state)
{
    (void)state;
    host.options.strict = true;
    assert_string_equal(chosen("net", NULL), "IB");
    restart();
    setenv("NCCL_NET_PLUGIN", "absent," PLUGIN("nccl_alpha"), 1);
    assert_fails(try_acquire("net", NULL), PLUGREG_NOT_FOUND, "NCCL_NET_PLUGIN names 'absent'");
    assert_fails(try_acquire("net", NULL), PLUGREG_NOT_FOUND, "NCCL_NET_PLUGIN names 'absent'");
}

static void no_network_is_an_error_and_no_tuner_is_not(void **state)
{
    (void)state;
    host_kind("net")->builtins = NULL;
    assert_fails(try_acquire("net", NULL), PLUGREG_NOT_FOUND, "libnccl-net.so");
    assert_string_equal(chosen("tuner", NULL), "");
}

static void without_the_rule_communicators_hold_different_candidates(void **state)
{
    (void)state;
    host_kind("net")->rules &= ~(unsigned)PLUGREG_NCCL_ONE_EXTERNAL;
    setenv("NCCL_NET_PLUGIN", PLUGIN("nccl_alpha") "," PLUGIN("nccl_all"), 1);
    struct plugreg_nccl_hold holds[] = {acquire_named("net", "ALL"), acquire_named("net", "socket"),
                                        acquire("net")};
    assert_string_equal(
        events(),
        "alpha loaded;alpha unloaded;all loaded;all init;Socket init;alpha loaded;alpha init;");
    const char *expected[] = {"all", "Socket", "alpha"};
    assert_fails(try_acquire("net", "Sockets"), PLUGREG_NOT_FOUND,
                 "no usable plugin is called 'Sockets'; there is 'alpha'; there is 'all'; there is "
                 "'IB'; there is 'Socket'");
    for (size_t i = 0; i < COUNT(holds); i++) {
        assert_string_equal(name_of(&holds[i]), expected[i]);
        assert_int_equal(holds[i].warning, PLUGREG_OK);
        release(&holds[i]);
    }
}

static void nccl_net_outranks_the_hosts_name_and_is_read_each_time(void **state)
{
    (void)state;
    const char *values[][2] = {{" socket", "Socket"}, {"", "IB"}};
    for (size_t i = 0; i < COUNT(values); i++) {
        setenv("NCCL_NET", values[i][0], 1);
        struct plugreg_nccl_hold hold = acquire_named("net", "IB");
        assert_string_equal(name_of(&hold), values[i][1]);
        release(&hold);
    }
}

static enum plugreg_status admit_by_communicator(void *user, struct plugreg_nccl_hold *hold,
                                                 char **why)
{
    (void)user;
    if (hold->communicator && strcmp(hold->communicator, name_of(hold)) != 0)
        return plugreg_fail(why, PLUGREG_REFUSED, "wrong device type");
    return PLUGREG_OK;
}

static void refusal_concerns_one_communicator_only(void **state)
{
    (void)state;
    host.options.strict = true;
    host_kind("net")->admit = admit_by_communicator;
    install("alpha", "libnccl-net.so");
    struct plugreg_nccl_hold picky;
    assert_ok(plugreg_nccl_acquire(adapter(), "net", NULL, "Socket", &picky, &last_why));
    struct plugreg_nccl_hold other = acquire("net");
    assert_string_equal(name_of(&picky), "Socket");
    assert_string_equal(name_of(&other), "alpha");
    release(&picky);
    release(&other);
    assert_fails(plugreg_nccl_acquire(adapter(), "net", NULL, "?", &picky, &last_why),
                 PLUGREG_NOT_FOUND, "Socket was not admitted: wrong device type");
    assert_string_equal(log_take(), "");
}

static pthread_t main_thread;

static void note_other_thread(const char *name, const char *event)
{
    (void)name;
    if (!pthread_equal(pthread_self(), main_thread) && strcmp(event, "elsewhere") != 0)
        plugin_event(name, "elsewhere");
}

static void last_release_runs_fini_and_closes_on_its_thread(void **state)
{
    (void)state;
    main_thread = pthread_self();
    host.on_event = note_other_thread;
    const char *path = install("alpha", "libnccl-net.so");
    struct plugreg_nccl_hold first = acquire("net"), second = acquire("net");
    release(&first);
    release(&first); /* an empty hold */
    assert_string_equal(events(), "alpha loaded;alpha init;alpha finalize;");
    release(&second);
    assert_string_equal(events(), "alpha finalize;alpha fini;alpha unloaded;");
    assert_int_equal(count_mappings(path), 0);
}

static void ref_count_variable_keeps_a_plugin_until_the_end(void **state)
{
    (void)state;
    install("alpha", "libnccl-net.so");
    setenv("NCCL_NET_PLUGIN_REF_COUNT", "1", 1);
    assert_ok(try_acquire("net", NULL));
    assert_ok(try_acquire("net", NULL));
    assert_string_equal(events(), "alpha loaded;alpha init;alpha finalize;alpha finalize;");
    restart();
    assert_string_equal(events(), "alpha fini;alpha unloaded;");

    setenv("NCCL_NET_PLUGIN_REF_COUNT", "yes", 1);
    assert_ok(try_acquire("net", NULL));
    assert_contains(events(), "alpha unloaded");
    assert_contains(log_take(), "NCCL_NET_PLUGIN_REF_COUNT=yes is not a count");
}

static void hold_outlives_its_adapter(void **state)
{
    (void)state;
    install("alpha", "libnccl-net.so");
    struct plugreg_nccl_hold hold = acquire("net");
    plugreg_nccl_destroy(host.nccl);
    host.nccl = NULL;
    assert_true(((const struct table *)hold.table)->owns(hold.context));
    release(&hold);
    assert_contains(events(), "alpha finalize;alpha fini;alpha unloaded;");
}

static void second_adapter_needs_a_name_of_its_own(void **state)
{
    (void)state;
    struct plugreg_nccl_hold first = acquire("net"), second;
    struct plugreg_nccl *other;
    assert_ok(plugreg_nccl_create(host.registry, &host.options, &other, &last_why));
    assert_fails(plugreg_nccl_acquire(other, "net", NULL, NULL, &second, &last_why), PLUGREG_EXISTS,
                 "nccl.net.IB");
    plugreg_nccl_destroy(other);
    host.options.name = "rccl";
    assert_ok(plugreg_nccl_create(host.registry, &host.options, &other, &last_why));
    assert_ok(plugreg_nccl_acquire(other, "net", NULL, NULL, &second, &last_why));
    assert_ptr_equal(second.plugin->slot, plugreg_slot_find(host.registry, "rccl.net.IB"));
    release(&first);
    release(&second);
    plugreg_nccl_destroy(other);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        NCCL_TEST(list_goes_on_past_a_failed_init_and_remembers_it),
        NCCL_TEST(failed_init_hook_gets_no_fini),
        NCCL_TEST(builtins_are_tried_in_order_with_the_hosts_message),
        NCCL_TEST(strict_makes_a_named_failure_an_error_every_time),
        NCCL_TEST(no_network_is_an_error_and_no_tuner_is_not),
        NCCL_TEST(without_the_rule_communicators_hold_different_candidates),
        NCCL_TEST(nccl_net_outranks_the_hosts_name_and_is_read_each_time),
        NCCL_TEST(refusal_concerns_one_communicator_only),
        NCCL_TEST(last_release_runs_fini_and_closes_on_its_thread),
        NCCL_TEST(ref_count_variable_keeps_a_plugin_until_the_end),
        NCCL_TEST(hold_outlives_its_adapter),
        NCCL_TEST(second_adapter_needs_a_name_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

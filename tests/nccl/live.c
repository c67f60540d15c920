/* Swapping plugins while communicators hold them. */
#include "tests/nccl/host.h"
#include "tests/support/rendezvous.h"

#include <unistd.h>

static bool owns_its_context(const struct plugreg_nccl_hold *hold)
{
    return ((const struct table *)hold->table)->owns(hold->context);
}

static void slots_are_fixed_by_default(void **state)
{
    (void)state;
    install("alpha", "libnccl-net.so");
    struct plugreg_nccl_hold hold = acquire("net");
    assert_fails(plugreg_slot_load(first_slot("net"), PLUGIN("nccl_all"), &last_why), PLUGREG_FIXED,
                 "fixed");
    release(&hold);
}

static void communicator_keeps_the_plugin_that_made_its_context(void **state)
{
    (void)state;
    host_kind("tuner")->live = true;
    const char *path = install("all", "libnccl-tuner.so");
    struct plugreg_nccl_hold old = acquire("tuner");
    copy_over(PLUGIN("nccl_next"), path);
    assert_ok(plugreg_slot_load(first_slot("tuner"), path, &last_why));
    struct plugreg_nccl_hold new = acquire("tuner");
    assert_string_equal(name_of(&old), "all");
    assert_string_equal(name_of(&new), "next");
    assert_true(owns_its_context(&old) && owns_its_context(&new));
    events();
    release(&old);
    assert_string_equal(events(), "all finalize;all fini;all unloaded;");
    assert_true(owns_its_context(&new));
    release(&new);
}

static void swap_outlasts_the_last_release(void **state)
{
    (void)state;
    host_kind("net")->live = true;
    install("next", "libnccl-net-next.so");
    const char *values[] = {PLUGIN("nccl_alpha"), "none", "absent"};
    for (size_t i = 0; i < COUNT(values); i++) {
        chosen("net", values[i]);
        assert_ok(plugreg_slot_load(first_slot("net"), "next", &last_why));
        for (int round = 0; round < 2; round++) {
            struct plugreg_nccl_hold hold = acquire("net");
            assert_string_equal(name_of(&hold), "next");
            assert_int_equal(hold.warning, PLUGREG_OK);
            release(&hold);
            assert_contains(events(), "next unloaded");
        }
    }
}

static void borrower_follows_its_lender_and_shares_its_copy(void **state)
{
    (void)state;
    host_kind("net")->live = host_kind("tuner")->live = true;
    const char *plugins[][2] = {{PLUGIN("nccl_all"), "all"},
                                {PLUGIN("nccl_next"), "next"},
                                {PLUGIN("nccl_alpha"), ""},
                                {PLUGIN("nccl_all"), "all"}};
    struct plugreg_nccl_hold nets[COUNT(plugins)], tuners[COUNT(plugins)];
    for (size_t i = 0; i < COUNT(plugins); i++) {
        assert_ok(plugreg_slot_load(first_slot("net"), plugins[i][0], &last_why));
        nets[i] = acquire("net");
        tuners[i] = acquire("tuner");
        assert_string_equal(name_of(&tuners[i]), plugins[i][1]);
        assert_true(!tuners[i].table || tuners[i].context == nets[i].context);
    }
    for (size_t i = 0; i < COUNT(plugins); i++) {
        release(&nets[i]);
        release(&tuners[i]);
    }
    const char *diary = events();
    assert_int_equal(count_in(diary, " loaded"), COUNT(plugins));
    assert_int_equal(count_in(diary, " unloaded"), COUNT(plugins));
}

static void borrower_finds_a_lender_whose_successor_came_and_went(void **state)
{
    (void)state;
    host_kind("net")->live = host_kind("tuner")->live = true;
    install("all", "libnccl-net.so");
    struct plugreg_nccl_hold net = acquire("net");
    assert_ok(plugreg_slot_load(net.plugin->slot, PLUGIN("nccl_next"), &last_why));
    assert_ok(try_acquire("net", NULL));
    struct plugreg_nccl_hold tuner = acquire("tuner");
    assert_string_equal(name_of(&tuner), "next");
    release(&tuner);
    release(&net);
}

static enum plugreg_status adapt_old(void *user, struct plugreg_nccl_plugin *plugin, char **why)
{
    (void)user, (void)why;
    struct table *adapted = plugin->state;
    assert_null(adapted->name);
    *adapted = *(const struct table *)plugin->main.table;
    adapted->name = format_text("%s from v%d", plugin->main.name, plugin->main.version);
    plugin->table = adapted;
    return PLUGREG_OK;
}

static void version_adapter_has_state_for_each_plugin(void **state)
{
    (void)state;
    struct plugreg_nccl_kind *tuner = host_kind("tuner");
    tuner->live = true;
    tuner->state_size = sizeof(struct table);
    tuner->init = adapt_old;
    install("tuner", "libnccl-tuner.so");
    struct plugreg_nccl_hold old = acquire("tuner");
    assert_ok(plugreg_slot_load(old.plugin->slot, PLUGIN("nccl_next"), &last_why));
    struct plugreg_nccl_hold new = acquire("tuner");
    assert_string_equal(name_of(&old), "tuner from v2");
    assert_string_equal(name_of(&new), "next from v6");
    assert_true(owns_its_context(&old) && owns_its_context(&new));
    release(&old);
    release(&new);
}

static bool serves(const char *name)
{
    struct plugreg_plugin *plugin = plugreg_slot_pin(first_slot("net"));
    bool same = plugin && !strcmp(((const struct table *)plugreg_plugin_table(plugin))->name, name);
    plugreg_plugin_unpin(plugin);
    return same;
}

static void watch_lasts_through_a_last_release_and_logs_bad_files(void **state)
{
    (void)state;
    host_kind("net")->live = true;
    assert_int_equal(symlink(install("alpha", "libnccl-net.so.1"), "libnccl-net.so"), 0);
    struct plugreg_nccl_hold hold = acquire("net");
    assert_ok(plugreg_slot_watch(hold.plugin->slot, &last_why));
    release(&hold);
    hold = acquire("net");
    install("old", "libnccl-net.so");
    const char *log = "";
    assert_eventually(*log || *(log = log_take()));
    assert_contains(log, "no accepted version");
    install("next", "libnccl-net.so");
    assert_eventually(serves("next"));
    release(&hold);
}

static void destroy_waits_for_a_reload_that_is_under_way(void **state)
{
    (void)state;
    struct plugreg_nccl_hold hold = stall_a_reload("next init");
    release(&hold);
    struct crew *destroyer = crew_start_waiting(1, destroy_adapter);
    resume();
    crew_join(destroyer);
    assert_contains(events_until("next unloaded"), "next fini");
}

static void no_init_hook_follows_a_destroy_during_a_constructor(void **state)
{
    (void)state;
    struct plugreg_nccl_hold hold = stall_a_reload("next loaded");
    destroy_adapter();
    resume();
    assert_int_equal(count_in(events_until("next unloaded"), "next init"), 0);
    release(&hold);
}

static void kept_plugin_gives_way_to_its_successor(void **state)
{
    (void)state;
    host_kind("net")->live = true;
    host_kind("net")->rules |= PLUGREG_NCCL_KEEP;
    chosen("net", PLUGIN("nccl_alpha"));
    assert_ok(plugreg_slot_load(first_slot("net"), PLUGIN("nccl_next"), &last_why));
    events();
    assert_ok(try_acquire("net", NULL));
    assert_string_equal(events(), "alpha fini;alpha unloaded;next finalize;");
}

static bool stop;
static size_t faults, rounds;

static void communicate(void *user, size_t number)
{
    (void)user, (void)number;
    while (!__atomic_load_n(&stop, __ATOMIC_RELAXED)) {
        struct plugreg_nccl_hold net, tuner;
        bool fault = plugreg_nccl_acquire(host.nccl, "net", NULL, NULL, &net, NULL);
        fault |= plugreg_nccl_acquire(host.nccl, "tuner", NULL, NULL, &tuner, NULL) != PLUGREG_OK;
        fault = fault || !tuner.table || !owns_its_context(&net) || !owns_its_context(&tuner);
        plugreg_nccl_release(&net, NULL);
        plugreg_nccl_release(&tuner, NULL);
        __atomic_add_fetch(&faults, fault, __ATOMIC_RELAXED);
        __atomic_add_fetch(&rounds, 1, __ATOMIC_RELAXED);
        sleep_ms(1);
    }
}

static void communicators_come_and_go_during_swaps(void **state)
{
    (void)state;
    host_kind("net")->live = host_kind("tuner")->live = true;
    install("all", "libnccl-net.so");
    struct plugreg_slot *slot = first_slot("net");
    struct threads *threads = threads_start(4, communicate, NULL);
    enum plugreg_status status = PLUGREG_OK;
    for (size_t i = 0; !status && (i < 40 || __atomic_load_n(&rounds, __ATOMIC_RELAXED) < 200);
         i++) {
        status =
            plugreg_slot_load(slot, i % 2 ? PLUGIN("nccl_all") : PLUGIN("nccl_next"), &last_why);
        sleep_ms(2);
    }
    __atomic_store_n(&stop, true, __ATOMIC_RELAXED);
    threads_join(threads);
    assert_ok(status);
    assert_int_equal(faults, 0);
    restart();
    const char *diary = events();
    assert_int_equal(count_in(diary, " init"), count_in(diary, " fini"));
    assert_int_equal(count_in(diary, " loaded"), count_in(diary, " unloaded"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        NCCL_TEST(slots_are_fixed_by_default),
        NCCL_TEST(communicator_keeps_the_plugin_that_made_its_context),
        NCCL_TEST(swap_outlasts_the_last_release),
        NCCL_TEST(borrower_follows_its_lender_and_shares_its_copy),
        NCCL_TEST(borrower_finds_a_lender_whose_successor_came_and_went),
        NCCL_TEST(version_adapter_has_state_for_each_plugin),
        NCCL_TEST(watch_lasts_through_a_last_release_and_logs_bad_files),
        NCCL_TEST(destroy_waits_for_a_reload_that_is_under_way),
        NCCL_TEST(no_init_hook_follows_a_destroy_during_a_constructor),
        NCCL_TEST(kept_plugin_gives_way_to_its_successor),
        NCCL_TEST(communicators_come_and_go_during_swaps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

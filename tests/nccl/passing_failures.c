/* A failure that may pass fails one acquire. It never sends a rank to a built-in network. */
#include "tests/nccl/host.h"
#include "tests/support/scenario.h"
#include "tests/support/shortage.h"

void scenario_set_up(void)
{
    host_setup(NULL);
}

static void assert_gets(const char *kind, const char *name)
{
    struct plugreg_nccl_hold hold = acquire(kind);
    assert_string_equal(name_of(&hold), name);
    assert_int_equal(hold.warning, PLUGREG_OK);
    release(&hold);
}

static void restart_as(bool live)
{
    restart();
    host_kind("net")->live = live;
    adapter();
    events();
}

static void an_acquire_without_descriptors_fails_and_the_next_gets_the_plugin(void)
{
    install("alpha", "libnccl-net.so");
    for (int live = 0; live < 2; live++) {
        restart_as(live);
        enum plugreg_status status = PLUGREG_SYSTEM;
        for (unsigned spare = 0; status; spare++) {
            assert_in_range(spare, 0, 16);
            run_short_of_descriptors(spare);
            status = try_acquire("net", NULL);
            end_shortage();
            assert_fails(status, status || !spare ? PLUGREG_SYSTEM : PLUGREG_OK, "");
        }
        const char *diary = events();
        assert_int_equal(count_in(diary, "alpha init"), 1);
        assert_int_equal(count_in(diary, "IB"), 0);
    }
}

static void an_acquire_without_address_space_fails_and_the_next_gets_the_plugin(void)
{
    install("big", "libnccl-net.so");
    for (int live = 0; live < 2; live++) {
        restart_as(live);
        if (!run_short_of_address_space())
            scenario_skip("a limit on the address space has no effect here");
        enum plugreg_status status = try_acquire("net", NULL);
        end_shortage();
        assert_true(plugreg_status_may_pass(status));
        assert_fails(status, status, "libnccl-net.so");
        assert_string_equal(events(), "");
        assert_gets("net", "big");
    }
}

static void fail_during_each_upgrade(const char *kind, const char *path, const char *name)
{
    for (size_t i = 0; i < COUNT(upgrade_states); i++) {
        begin_upgrade(path, upgrade_states[i]);
        assert_fails(try_acquire(kind, NULL), upgrade_states[i], "it has served before");
        end_upgrade(path);
        assert_gets(kind, name);
    }
}

static void a_file_that_has_served_may_be_in_an_upgrade(void)
{
    const char *path = install("alpha", "libnccl-net.so");
    restart_as(true);
    assert_gets("net", "alpha");
    fail_during_each_upgrade("net", path, "alpha");
    assert_int_equal(count_in(events(), "IB"), 0);
}

static void an_optional_kind_does_not_go_without_during_an_upgrade(void)
{
    const char *path = install("tuner", "libnccl-tuner.so");
    host_kind("tuner")->live = true;
    assert_gets("tuner", "tuner");
    fail_during_each_upgrade("tuner", path, "tuner");
}

static void the_file_that_the_host_chose_may_be_in_an_upgrade(void)
{
    install("alpha", "libnccl-net.so");
    const char *path = install("next", "chosen.so");
    host_kind("net")->live = true;
    struct plugreg_slot *slot = first_slot("net");
    assert_ok(plugreg_slot_load(slot, path, &last_why));
    assert_gets("net", "next");
    fail_during_each_upgrade("net", path, "next");
}

static void a_file_that_never_served_leads_to_the_builtin(void)
{
    const char *path = install("alpha", "libnccl-net.so");
    for (size_t i = 0; i < COUNT(upgrade_states); i++) {
        begin_upgrade(path, upgrade_states[i]);
        assert_string_equal(chosen("net", path), "IB");
        end_upgrade(path);
    }
}

static enum plugreg_status next_failure;

static enum plugreg_status fail_once(void *user, struct plugreg_nccl_hold *hold, char **why)
{
    (void)user, (void)hold;
    enum plugreg_status status = next_failure;
    next_failure = PLUGREG_OK;
    return status ? plugreg_fail(why, status, "the hook says no") : PLUGREG_OK;
}

static void a_hooks_system_error_counts_against_its_plugin_and_its_lack_of_memory_does_not(void)
{
    install("alpha", "libnccl-net.so");
    host_kind("net")->admit = fail_once;
    next_failure = PLUGREG_NO_MEMORY;
    assert_fails(try_acquire("net", NULL), PLUGREG_NO_MEMORY, "the hook says no");
    assert_gets("net", "alpha");
    next_failure = PLUGREG_SYSTEM;
    for (int i = 0; i < 2; i++) {
        struct plugreg_nccl_hold hold = acquire("net");
        assert_string_equal(name_of(&hold), "IB");
        assert_int_equal(hold.warning, PLUGREG_INIT_FAILED);
        release(&hold);
    }
}

static void outlast_each_upgrade(unsigned flags)
{
    const char *path = install("alpha", "libnccl-net.so");
    host_kind("net")->library_flags = flags;
    assert_gets("net", "alpha");
    assert_int_equal(run_command("touch -d 2001-01-01 '%s'", path).status, 0);
    assert_gets("net", "alpha");
    assert_string_equal(log_take(), "");
    for (size_t i = 0; i < COUNT(upgrade_states); i++) {
        begin_upgrade(path, upgrade_states[i]);
        assert_gets("net", "alpha");
        end_upgrade(path);
    }
    install("next", "libnccl-net.so");
    assert_gets("net", "alpha");
    assert_int_equal(count_in(log_take(), "libnccl-net.so has changed since this process first"),
                     1);
    assert_int_equal(count_in(events(), "next"), 0);
    restart();
    assert_gets("net", "next");
}

static void a_fixed_kind_keeps_its_first_build_if_that_stays_mapped(void)
{
    outlast_each_upgrade(0);
}

static void a_fixed_kind_keeps_its_first_build_though_that_was_unloaded(void)
{
    outlast_each_upgrade(PLUGREG_LIBRARY_CLEANS_UP);
}

static void a_fixed_kind_whose_first_build_was_overwritten_takes_the_new_one(void)
{
    const char *path = install("alpha", "libnccl-net.so");
    assert_gets("net", "alpha");
    write_bytes(path, read_bytes(path, NULL), 1000);
    assert_fails(try_acquire("net", NULL), PLUGREG_TRUNCATED, "it has served before");
    copy_over(PLUGIN("nccl_next"), path);
    assert_gets("net", "next");
    assert_contains(log_take(), "it was written over");
}

static void a_fixed_kind_keeps_the_build_that_the_host_loaded_last(void)
{
    install("alpha", "libnccl-net.so");
    assert_gets("net", "alpha");
    struct plugreg_slot *slot = first_slot("net");
    assert_ok(plugreg_slot_load(slot, install("next", "libnccl-net.so"), &last_why));
    assert_gets("net", "next");
    install("all", "libnccl-net.so");
    assert_gets("net", "next");
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(an_acquire_without_descriptors_fails_and_the_next_gets_the_plugin),
        SCENARIO(an_acquire_without_address_space_fails_and_the_next_gets_the_plugin),
        SCENARIO(a_file_that_has_served_may_be_in_an_upgrade),
        SCENARIO(an_optional_kind_does_not_go_without_during_an_upgrade),
        SCENARIO(the_file_that_the_host_chose_may_be_in_an_upgrade),
        SCENARIO(a_file_that_never_served_leads_to_the_builtin),
        SCENARIO(a_hooks_system_error_counts_against_its_plugin_and_its_lack_of_memory_does_not),
        SCENARIO(a_fixed_kind_keeps_its_first_build_if_that_stays_mapped),
        SCENARIO(a_fixed_kind_keeps_its_first_build_though_that_was_unloaded),
        SCENARIO(a_fixed_kind_whose_first_build_was_overwritten_takes_the_new_one),
        SCENARIO(a_fixed_kind_keeps_the_build_that_the_host_loaded_last),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

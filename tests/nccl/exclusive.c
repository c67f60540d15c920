/* A net kind uses one external candidate at a time, since NCCL has room for one table. */
#include "tests/nccl/host.h"
#include "tests/support/rendezvous.h"
#include "tests/support/scenario.h"

#include <sched.h>
#include <unistd.h>

void scenario_set_up(void)
{
    host_setup(NULL);
    setenv("NCCL_NET_PLUGIN", PLUGIN("nccl_alpha") "," PLUGIN("nccl_all"), 1);
}

static void assert_kept_out(const char *name)
{
    assert_fails(try_acquire("net", name), PLUGREG_NOT_FOUND,
                 "one external plugin is used at a time");
}

static void another_is_not_even_loaded_while_one_is_held(void)
{
    struct plugreg_nccl_hold hold = acquire("net");
    events();
    assert_kept_out("all");
    assert_string_equal(events(), "");
    assert_ok(try_acquire("net", "alpha"));
    assert_ok(try_acquire("net", "Socket"));
    release(&hold);
    events();
    hold = acquire_named("net", "all");
    assert_string_equal(events(), "all loaded;all init;");
    release(&hold);
}

static void a_communicator_with_no_wish_gets_the_one_that_is_held(void)
{
    struct plugreg_nccl_hold first = acquire_named("net", "all"), second = acquire("net");
    assert_string_equal(name_of(&second), "all");
    assert_int_equal(second.warning, PLUGREG_OK);
    release(&first);
    assert_kept_out("alpha");
    release(&second);
    first = acquire("net");
    assert_string_equal(name_of(&first), "alpha");
    release(&first);
}

static void one_that_is_kept_counts_as_held(void)
{
    setenv("NCCL_NET_PLUGIN_REF_COUNT", "1", 1);
    assert_ok(try_acquire("net", NULL));
    assert_kept_out("all");
    assert_string_equal(events(), "alpha loaded;alpha init;alpha finalize;");
}

static struct plugreg_nccl_hold held;

static void acquire_alpha(void)
{
    held = acquire_named("net", "alpha");
}

static void be_kept_out(void)
{
    assert_kept_out("all");
}

static void one_that_is_still_in_its_init_keeps_out_a_racing_thread(void)
{
    adapter();
    stall_at("alpha init");
    struct crew *first = crew_start(1, acquire_alpha);
    await_stall();
    struct crew *second = crew_start_waiting(1, be_kept_out);
    resume();
    crew_join(first);
    crew_join(second);
    assert_string_equal(events(), "alpha loaded;alpha init;");
}

static void acquire_all(void)
{
    assert_ok(try_acquire("net", "all"));
}

static void release_held(void)
{
    release(&held);
}

static void start_the_next_behind_the_fini(void)
{
    await_stall();
    struct crew *next = crew_start_waiting(1, acquire_all);
    assert_int_equal(count_in(events(), "all init"), 0);
    resume();
    crew_join(next);
    assert_int_equal(count_in(events(), "all init"), 1);
}

static void the_next_waits_for_the_fini_of_a_last_release(void)
{
    acquire_alpha();
    stall_at("alpha fini");
    struct crew *releaser = crew_start(1, release_held);
    start_the_next_behind_the_fini();
    crew_join(releaser);
}

static void the_next_waits_for_the_fini_of_one_that_was_released_in_a_section(void)
{
    acquire_alpha();
    stall_at("alpha fini");
    release_in_a_section(&held);
    start_the_next_behind_the_fini();
}

static void the_next_cannot_start_inside_the_section_that_released_the_last(void)
{
    acquire_alpha();
    struct plugreg_guard guard = plugreg_read_begin();
    release_in_a_section(&held);
    assert_fails(try_acquire("net", "all"), PLUGREG_IN_USE, "has not been finalised");
    assert_int_equal(count_in(events(), "all init"), 0);
    plugreg_read_end(guard);
    acquire_all();
}

static void count_those_that_run(const char *name, const char *event)
{
    static int running;
    (void)name;
    int change = !strcmp(event, "init") - !strcmp(event, "fini");
    assert_in_range(__atomic_add_fetch(&running, change, __ATOMIC_RELAXED), 0, 1);
}

static void ask_for_one_until_it_is_given(void)
{
    static unsigned threads;
    const char *name = __atomic_add_fetch(&threads, 1, __ATOMIC_RELAXED) % 2 ? "alpha" : "all";
    for (int given = 0; given < 20; sched_yield()) {
        struct plugreg_nccl_hold hold;
        enum plugreg_status status =
            plugreg_nccl_acquire(host.nccl, "net", name, NULL, &hold, NULL);
        assert_true(!status || status == PLUGREG_NOT_FOUND || status == PLUGREG_IN_USE);
        assert_string_equal(name_of(&hold), status ? "" : name);
        given += !status;
        plugreg_nccl_release(&hold, NULL);
    }
}

static void threads_that_want_different_ones_never_have_both_initialised(void)
{
    host_kind("net")->builtins = NULL;
    host.on_event = count_those_that_run;
    adapter();
    crew_join(crew_start(4, ask_for_one_until_it_is_given));
    restart();
    const char *diary = events();
    assert_int_equal(count_in(diary, " init;"), count_in(diary, " fini;"));
}

static void swap_in(const char *path)
{
    struct plugreg_slot *slot = first_slot("net");
    assert_ok(plugreg_slot_load(slot, path, &last_why));
}

static void what_the_host_puts_into_a_live_slot_is_exempt(void)
{
    host_kind("net")->live = true;
    struct plugreg_nccl_hold old = acquire_named("net", "all");
    swap_in(PLUGIN("nccl_next"));
    for (int i = 0; i < 2; i++) { /* the second has to load it again */
        struct plugreg_nccl_hold hold = acquire("net");
        assert_string_equal(name_of(&hold), "next");
        release(&hold);
    }
    release(&old);
}

static void a_live_kind_swaps_under_its_old_communicators(void)
{
    host_kind("net")->live = true;
    struct plugreg_nccl_hold old = acquire("net");
    swap_in(PLUGIN("nccl_next"));
    struct plugreg_nccl_hold hold = acquire("net");
    assert_string_equal(name_of(&old), "alpha");
    assert_string_equal(name_of(&hold), "next");
    release(&hold);
    assert_kept_out("all"); /* by the old communicator */
    release(&old);
    acquire_all();
}

static void what_the_host_put_into_a_fixed_slot_is_not_loaded_again_beside_another(void)
{
    swap_in(PLUGIN("nccl_next"));
    assert_ok(try_acquire("net", "next"));
    struct plugreg_nccl_hold hold = acquire_named("net", "all");
    events();
    assert_kept_out("next");
    assert_string_equal(events(), "");
    release(&hold);
    assert_ok(try_acquire("net", "next"));
}

static void a_pin_on_another_kinds_plugin_does_not_hold_up_the_next(void)
{
    setenv("NCCL_TUNER_PLUGIN", PLUGIN("nccl_tuner"), 1);
    host_kind("tuner")->live = true;
    struct plugreg_nccl_hold tuner = acquire("tuner");
    plugreg_slot_unload(tuner.plugin->slot);
    the_next_waits_for_the_fini_of_one_that_was_released_in_a_section();
    release(&tuner);
}

/* What the parent's other thread had allocated is lost here, which a leak check would report. */
static void acquire_all_and_leave(void)
{
    acquire_all();
    _exit(0);
}

static void a_child_does_not_wait_for_an_init_in_its_parent(void)
{
#ifdef UNDER_TSAN
    scenario_skip("ThreadSanitizer does not follow a fork with threads");
#endif
    adapter();
    stall_at("alpha init");
    struct crew *first = crew_start(1, acquire_alpha);
    await_stall();
    in_child(acquire_all_and_leave);
    resume();
    crew_join(first);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(another_is_not_even_loaded_while_one_is_held),
        SCENARIO(a_communicator_with_no_wish_gets_the_one_that_is_held),
        SCENARIO(one_that_is_kept_counts_as_held),
        SCENARIO(one_that_is_still_in_its_init_keeps_out_a_racing_thread),
        SCENARIO(the_next_waits_for_the_fini_of_a_last_release),
        SCENARIO(the_next_waits_for_the_fini_of_one_that_was_released_in_a_section),
        SCENARIO(the_next_cannot_start_inside_the_section_that_released_the_last),
        SCENARIO(threads_that_want_different_ones_never_have_both_initialised),
        SCENARIO(what_the_host_puts_into_a_live_slot_is_exempt),
        SCENARIO(a_live_kind_swaps_under_its_old_communicators),
        SCENARIO(what_the_host_put_into_a_fixed_slot_is_not_loaded_again_beside_another),
        SCENARIO(a_pin_on_another_kinds_plugin_does_not_hold_up_the_next),
        SCENARIO(a_child_does_not_wait_for_an_init_in_its_parent),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

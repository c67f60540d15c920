/* What a watch costs, and whom it may hold up. */
#include "tests/watch/fixture.h"

#include <unistd.h>

static void a_quiet_watch_makes_two_stat_calls_every_few_seconds(void)
{
    shell("mkdir -p v1/a/b/c/d/e/f && ln -s v1 one && ln -s one two");
    watch_one("two/a/b/c/d/e/f/codec.so");
    await_look_after(STILL_MS);
    unsigned stats = stat_calls(), watches = raised(ADD_WATCH);
    int64_t start = now_ms();
    write_text("v1/a/b/c/d/e/f/neighbour", "");
    await_look_after(STILL_MS);
    assert_in_range(stat_calls() - stats, 2, 2 * ((now_ms() - start) / STILL_MS + 1));
    assert_int_equal(raised(ADD_WATCH), watches);
}

static int reports[2];

static void report_time_to_first_look(void)
{
    make_live_slot();
    assert_loads(slot, ONE);
    assert_ok(plugreg_slot_watch(slot, &last_why));
    int64_t start = now_ms();
    await_look_after(100);
    int64_t time = now_ms() - start;
    assert_int_equal(write(reports[1], &time, sizeof time), sizeof time);
}

static void ranks_that_start_together_do_not_look_together(void)
{
    assert_int_equal(pipe(reports), 0);
    pid_t ranks[12];
    for (size_t i = 0; i < COUNT(ranks); i++)
        ranks[i] = child_start(report_time_to_first_look);
    int64_t first = INT64_MAX, last = 0, time;
    for (size_t i = 0; i < COUNT(ranks); i++)
        child_join(ranks[i]);
    for (size_t i = 0; i < COUNT(ranks); i++) {
        assert_int_equal(read(reports[0], &time, sizeof time), sizeof time);
        first = time < first ? time : first;
        last = time > last ? time : last;
    }
    assert_true(last - first > 400); /* by chance it is less once in four million runs */
}

static void start_watching(void)
{
    assert_ok(plugreg_slot_watch(slot, &last_why));
}

static void put_two(void)
{
    rename_over(TWO, "codec.so");
}

static void a_slow_path_walk_holds_up_no_writer(void)
{
    make_live_slot();
    assert_loads(slot, copy_over(ONE, "./codec.so"));
    struct plugreg_slot *other = SLOT(.name = "other", .live = true);
    struct crew *starter = stall_in(ADD_WATCH, start_watching);
    assert_loads(other, ONE);
    resume();
    crew_join(starter);

    crew_join(stall_in(ADD_WATCH, put_two));
    assert_loads(other, TWO);
    plugreg_slot_unwatch(slot);
    resume();
    assert_ok(plugreg_destroy(registry));
}

static void assert_another_registry_is_served_during(enum event event, void (*cause)(void))
{
    struct plugreg *held_up = registry;
    registry_setup(NULL);
    struct plugreg_slot *other = SLOT(.live = true);
    assert_loads(other, copy_over(ONE, "./other.so"));
    assert_ok(plugreg_slot_watch(other, &last_why));
    crew_join(stall_in(event, cause));
    rename_over(TWO, "other.so");
    assert_eventually(serving(other) == 2);
    resume();
    assert_ok(plugreg_destroy(registry));
    registry = held_up;
}

static void a_slow_init_holds_up_no_other_registry(void)
{
    watch_one("codec.so");
    assert_another_registry_is_served_during(INIT_HOOK, put_two);
    rename_over(THREE, "codec.so");
    assert_comes(3);
}

static void write_settings(void)
{
    write_text("user.conf", "W_LOW=1\n");
}

static void a_slow_listener_holds_up_no_other_registry(void)
{
    watch_settings();
    assert_another_registry_is_served_during(LISTENER, write_settings);
}

static void a_watch_that_starts_during_a_slow_init_is_served(void)
{
    watch_one("codec.so");
    crew_join(stall_in(INIT_HOOK, put_two));
    struct plugreg *held_up = registry;
    registry_setup(NULL);
    watch_settings();
    write_settings();
    assert_eventually(low() == 1);
    resume();
    assert_ok(plugreg_destroy(held_up));
}

const struct scenario thread_scenarios[] = {
    SCENARIO(a_quiet_watch_makes_two_stat_calls_every_few_seconds),
    SCENARIO(ranks_that_start_together_do_not_look_together),
    SCENARIO(a_slow_path_walk_holds_up_no_writer),
    SCENARIO(a_slow_init_holds_up_no_other_registry),
    SCENARIO(a_slow_listener_holds_up_no_other_registry),
    SCENARIO(a_watch_that_starts_during_a_slow_init_is_served),
    {0},
};

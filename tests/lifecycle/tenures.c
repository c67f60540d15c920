/* The `published` and `retired` hooks tell of every change of a slot's plugin, in order. */
#include "tests/lifecycle/fixture.h"

#include <unistd.h>

static void make_told_slot(void)
{
    slot =
        SLOT(.published = fixture_hooks.published, .retired = fixture_hooks.retired, .live = true);
}

static void start_with_a(void)
{
    make_told_slot();
    ensure_slot();
    assert_string_equal(diary(), "init a;published a;");
}

/* A pin keeps the fini out of the diary. */
static struct plugreg_plugin *start_with_a_pinned(void)
{
    start_with_a();
    return plugreg_slot_pin(slot);
}

static void assert_diary_when_drained(const char *expected)
{
    drain_registry();
    assert_string_equal(diary(), expected);
}

static void load_b(void)
{
    assert_loads(slot, "./b.so");
}

static void load_c(void)
{
    assert_loads(slot, "./c.so");
}

static void remove_slot(void)
{
    assert_ok(plugreg_slot_remove(slot));
}

static void a_swap_tells_of_the_new_plugin_and_then_of_the_old(void)
{
    start_with_a_pinned();
    load_b();
    assert_string_equal(diary(), "init b;published b;b replaced a;");
}

static void only_the_commit_of_a_prepared_plugin_is_told(void)
{
    start_with_a_pinned();
    struct plugreg_plugin *b, *c;
    assert_ok(plugreg_slot_prepare(slot, "./b.so", &b, &last_why));
    assert_ok(plugreg_slot_prepare(slot, "./c.so", &c, &last_why));
    assert_ok(plugreg_slot_discard(c));
    assert_string_equal(diary(), "init b;init c;fini c;");
    assert_ok(plugreg_slot_commit(slot, b, &last_why));
    assert_string_equal(diary(), "published b;b replaced a;");
}

static void a_fill_is_told_only_if_it_fills(void)
{
    make_told_slot();
    struct plugreg_plugin *a, *b;
    assert_ok(plugreg_slot_prepare(slot, "./a.so", &a, &last_why));
    assert_ok(plugreg_slot_prepare(slot, "./b.so", &b, &last_why));
    assert_ok(plugreg_slot_fill(slot, a, &last_why));
    assert_ok(plugreg_slot_fill(slot, b, &last_why));
    assert_string_equal(diary(), "init a;init b;published a;fini b;");
}

static void a_rollback_is_told_with_no_init(void)
{
    struct plugreg_plugin *a = start_with_a_pinned();
    load_b();
    diary();
    assert_ok(plugreg_slot_commit(slot, a, &last_why));
    assert_diary_when_drained("published a;a replaced b;fini b;");
}

static void a_load_that_changes_nothing_is_not_told(void)
{
    make_told_slot();
    assert_loads(slot, "./kept.so");
    assert_loads(slot, "./kept.so");
    fail_next_start(PLUGREG_INIT_FAILED);
    assert_fails(plugreg_slot_load(slot, "./b.so", &last_why), PLUGREG_INIT_FAILED, "says no");
    assert_string_equal(diary(), "init kept;published kept;init b;");
}

static void a_watchs_swap_is_told(void)
{
    start_with_a();
    watch_slot();
    renew_watched_file();
    assert_eventually(raised(FINI_HOOK));
    assert_string_equal(diary(), "init a;published a;a replaced a;fini a;");
}

static void every_way_to_empty_a_slot_is_told_before_the_fini(void)
{
    start_with_a();
    unload_slot();
    assert_int_equal(raised(RETIRED_HOOK), 1);
    assert_diary_when_drained("retired a;fini a;");

    ensure_slot();
    assert_ok(plugreg_slot_close(slot, DRAIN_MS, &last_why));
    assert_string_equal(diary(), "init a;published a;retired a;fini a;");

    ensure_slot();
    assert_ok(plugreg_slot_release(plugreg_slot_hold(slot), &last_why));
    assert_string_equal(diary(), "init a;published a;retired a;fini a;");

    ensure_slot();
    remove_slot();
    assert_int_equal(raised(RETIRED_HOOK), 4);
    assert_diary_when_drained("init a;published a;retired a;fini a;");

    start_with_a();
    destroy_registry();
    assert_string_equal(diary(), "retired a;fini a;");
}

static void either_hook_serves_alone(void)
{
    struct plugreg_slot *first = SLOT(.name = "first", .published = fixture_hooks.published);
    struct plugreg_slot *second = SLOT(.name = "second", .retired = fixture_hooks.retired);
    assert_loads(first, "./a.so");
    assert_loads(second, "./b.so");
    destroy_registry();
    assert_string_equal(diary(), "init a;published a;init b;retired b;fini b;fini a;");
}

static void writers_that_overtake_a_hook_are_told_after_it_and_their_plugins_wait(void)
{
    start_with_a_pinned();
    struct crew *first = stall_in(PUBLISHED_HOOK, load_b);
    struct crew *second = crew_start_waiting(1, load_c);
    assert_serves(slot, "c");
    struct crew *third = crew_start_waiting(1, unload_slot);
    assert_fails(plugreg_drain(registry, 20, &last_why), PLUGREG_TIMEOUT, "b.so: it is still");
    assert_string_equal(diary(), "init b;published b;init c;");
    resume();
    crew_join(first);
    crew_join(second);
    crew_join(third);
    assert_eventually(raised(FINI_HOOK) == 2);
    const char *rest = diary();
    for (const char *const *entry =
             NAMES("b replaced a;", "published c;", "c replaced b;", "retired c;", "fini c;");
         *entry; entry++) {
        assert_contains(rest, *entry);
        rest = strstr(rest, *entry);
    }
}

static struct plugreg_plugin *pinned;

static void roll_back(void)
{
    assert_ok(plugreg_slot_commit(slot, pinned, &last_why));
    assert_serves(slot, "a");
    assert_int_equal(raised(PUBLISHED_HOOK), 2);
}

static void a_change_that_a_hook_makes_is_told_after_that_hook(void)
{
    pinned = start_with_a_pinned();
    once_on(PUBLISHED_HOOK, roll_back);
    load_b();
    assert_diary_when_drained("init b;published b;b replaced a;published a;a replaced b;fini b;");
}

static void close_in_vain(void)
{
    assert_fails(plugreg_slot_close(slot, DRAIN_MS, &last_why), PLUGREG_WOULD_DEADLOCK,
                 "inside the slot's published or retired hook");
}

static void remove_in_vain(void)
{
    assert_fails(plugreg_slot_remove(slot), PLUGREG_WOULD_DEADLOCK, "");
}

static void a_hook_cannot_wait_for_its_own_slots_close_or_remove(void)
{
    make_told_slot();
    once_on(PUBLISHED_HOOK, close_in_vain);
    load_b();
    assert_diary_when_drained("init b;published b;retired b;fini b;");
    once_on(PUBLISHED_HOOK, remove_in_vain);
    load_b();
    assert_diary_when_drained("init b;published b;retired b;fini b;");
    remove_slot();
}

static void destroy_in_vain(void)
{
    assert_fails(plugreg_destroy(registry), PLUGREG_WOULD_DEADLOCK, "");
}

static void no_hook_follows_a_destroy_that_a_hook_made(void)
{
    start_with_a();
    once_on(RETIRED_HOOK, destroy_in_vain);
    struct plugreg_plugin *b;
    assert_ok(plugreg_slot_prepare(slot, "./b.so", &b, &last_why));
    assert_ok(plugreg_slot_commit(slot, b, &last_why));
    await_reclaimer_at_rest();
    assert_string_equal(diary(), "init b;published b;b replaced a;");
}

static void wait_behind_a_hook(void (*teardown)(void))
{
    make_told_slot();
    load_b();
    struct crew *unloader = stall_in(RETIRED_HOOK, unload_slot);
    struct crew *waiter = crew_start_waiting(1, teardown);
    resume();
    crew_join(waiter);
    crew_join(unloader);
}

static void a_remove_waits_for_a_running_hook(void)
{
    wait_behind_a_hook(remove_slot);
}

static void a_destroy_waits_for_a_running_hook(void)
{
    wait_behind_a_hook(destroy_registry);
    assert_string_equal(diary(), "init b;published b;retired b;fini b;");
}

static void a_close_waits_for_another_threads_hook_no_longer_than_it_was_told(void)
{
    make_told_slot();
    struct crew *loader = stall_in(PUBLISHED_HOOK, load_b);
    assert_fails(plugreg_slot_close(slot, 20, &last_why), PLUGREG_TIMEOUT, "within 20 ms");
    resume();
    crew_join(loader);
    assert_diary_when_drained("init b;published b;retired b;fini b;");
}

static void make_the_slot_again_and_load(void)
{
    remove_in_vain();
    make_told_slot();
    load_c();
}

static void a_slot_that_is_made_again_is_told_after_the_one_before(void)
{
    make_told_slot();
    struct stuck_reader *reader = stuck_reader_start();
    once_on(PUBLISHED_HOOK, make_the_slot_again_and_load);
    load_b();
    assert_string_equal(diary(), "init b;published b;init c;retired b;published c;");
    stuck_reader_stop(reader);
}

static void commit_pinned(void)
{
    assert_ok(plugreg_slot_commit(slot, pinned, &last_why));
}

static void finish_in_the_child(void)
{
    destroy_registry();
    assert_string_equal(diary(), "init b;published b;b replaced a;retired b;fini b;fini a;");
    _exit(0); /* what the other thread had is lost, and no leak of ours */
}

static void a_forked_child_goes_on_after_the_hook_that_another_thread_was_in(void)
{
#ifdef NO_THREADS_AFTER_FORK
    scenario_skip(NO_THREADS_AFTER_FORK);
#endif
    start_with_a();
    assert_ok(plugreg_slot_prepare(slot, "./b.so", &pinned, &last_why));
    struct crew *committer = stall_in(PUBLISHED_HOOK, commit_pinned);
    in_child(finish_in_the_child);
    resume();
    crew_join(committer);
}

/* These need no lock of their own, if the hooks run one at a time. */
static struct plugreg_plugin *told_to_serve, *told_to_follow;
static unsigned changes;

static void check_published(void *user, struct plugreg_plugin *plugin)
{
    (void)user;
    assert_null(told_to_follow);
    *(told_to_serve ? &told_to_follow : &told_to_serve) = plugin;
    __atomic_add_fetch(&changes, 1, __ATOMIC_RELAXED);
}

static void check_retired(void *user, struct plugreg_plugin *plugin,
                          struct plugreg_plugin *successor)
{
    (void)user;
    assert_ptr_equal(plugin, told_to_serve);
    assert_ptr_equal(successor, told_to_follow);
    assert_int_equal(*((const struct life_table *)plugreg_plugin_table(plugin))->starts, 1);
    told_to_serve = successor;
    told_to_follow = NULL;
}

static void change_in_many_ways(void)
{
    struct plugreg_plugin *old = plugreg_slot_pin(slot);
    load_b();
    /* A rollback fails if another thread has got there first. */
    plugreg_slot_commit(slot, old, NULL);
    plugreg_plugin_unpin(old);
    unload_slot();
    assert_loads(slot, "./kept.so");
}

static void racing_writers_are_told_as_one_chain(void)
{
    slot =
        SLOT(.published = check_published, .retired = check_retired, .live = true, .quiet = true);
    struct crew *writers = crew_repeat(4, change_in_many_ways);
    assert_eventually(__atomic_load_n(&changes, __ATOMIC_RELAXED) > 500);
    crew_join(writers);
    struct plugreg_plugin *last = plugreg_slot_pin(slot);
    assert_ptr_equal(told_to_serve, last);
    plugreg_plugin_unpin(last);
    destroy_registry();
    assert_null(told_to_serve);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(a_swap_tells_of_the_new_plugin_and_then_of_the_old),
        SCENARIO(only_the_commit_of_a_prepared_plugin_is_told),
        SCENARIO(a_fill_is_told_only_if_it_fills),
        SCENARIO(a_rollback_is_told_with_no_init),
        SCENARIO(a_load_that_changes_nothing_is_not_told),
        SCENARIO(a_watchs_swap_is_told),
        SCENARIO(every_way_to_empty_a_slot_is_told_before_the_fini),
        SCENARIO(either_hook_serves_alone),
        SCENARIO(writers_that_overtake_a_hook_are_told_after_it_and_their_plugins_wait),
        SCENARIO(a_change_that_a_hook_makes_is_told_after_that_hook),
        SCENARIO(a_hook_cannot_wait_for_its_own_slots_close_or_remove),
        SCENARIO(no_hook_follows_a_destroy_that_a_hook_made),
        SCENARIO(a_remove_waits_for_a_running_hook),
        SCENARIO(a_destroy_waits_for_a_running_hook),
        SCENARIO(a_close_waits_for_another_threads_hook_no_longer_than_it_was_told),
        SCENARIO(a_slot_that_is_made_again_is_told_after_the_one_before),
        SCENARIO(a_forked_child_goes_on_after_the_hook_that_another_thread_was_in),
        SCENARIO(racing_writers_are_told_as_one_chain),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

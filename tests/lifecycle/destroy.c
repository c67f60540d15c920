/* A destroy runs the finis in order, and succeeds only if no hook is running or still to come. */
#include "tests/lifecycle/fixture.h"

#include <pthread.h>

static pthread_t destroyer;

static void assert_alone_on_the_destroyers_thread(void)
{
    static unsigned ended;
    assert_true(pthread_equal(pthread_self(), destroyer));
    await_others_blocked();
    assert_int_equal(raised(FINI_HOOK) + raised(RELEASE_HOOK), ++ended);
}

#define NEWEST_FIRST "fini d;release c;fini b;release a;"

/* The order of their starts is neither that of the slots, nor the slots apart from the vendors. */
static void start_four(void)
{
    slot = SLOT(.live = true);
    struct plugreg_slot *tuner = SLOT(.name = "tuner");
    list = make_list("./a.so", &fixture_hooks);
    ensure_list();
    assert_loads(tuner, "./b.so");
    assert_ok(plugreg_vendors_add(list, "./c.so", &last_why));
    assert_loads(slot, "./d.so");
    diary();
}

static void finis_and_releases_run_here_one_at_a_time_and_newest_first(void)
{
    start_four();
    destroyer = pthread_self();
    on(FINI_HOOK, assert_alone_on_the_destroyers_thread);
    on(RELEASE_HOOK, assert_alone_on_the_destroyers_thread);
    destroy_registry();
    assert_string_equal(diary(), NEWEST_FIRST);
}

static void older_plugins_wait_for_a_newest_that_is_briefly_pinned(void)
{
    start_four();
    struct plugreg_plugin *pinned = plugreg_slot_pin(slot);
    struct crew *crew = crew_start_waiting(1, destroy_registry);
    await_reclaimer_at_rest();
    assert_string_equal(diary(), "");
    plugreg_plugin_unpin(pinned);
    crew_join(crew);
    assert_string_equal(diary(), NEWEST_FIRST);
}

static void destroy_behind_the_stall(void)
{
    struct crew *crew = crew_start_waiting(1, destroy_registry);
    await_reclaimer_at_rest();
    assert_still_waiting(crew);
    assert_string_equal(diary(), "");
    resume();
    crew_join(crew);
}

static void unload_the_tuner(void)
{
    plugreg_slot_unload(plugreg_slot_find(registry, "tuner"));
}

static void no_fini_begins_beside_one_that_is_in_flight(void)
{
    start_four();
    crew_join(stall_in(FINI_HOOK, unload_the_tuner));
    assert_string_equal(diary(), "fini b;");
    destroy_behind_the_stall();
    assert_string_equal(diary(), "fini d;release c;release a;");
}

static void load_a_dependency(void)
{
    assert_loads(SLOT(.name = "dependency"), "./b.so");
}

static void a_plugin_is_finalised_before_what_its_init_loaded(void)
{
    slot = SLOT(0);
    once_on(INIT_HOOK, load_a_dependency);
    ensure_slot();
    destroy_registry();
    assert_string_equal(diary(), "init a;init b;fini a;fini b;");
}

static void a_destroy_waits_for_the_init_of_a_reload_and_finalises_it(void)
{
    slot = SLOT(.live = true);
    watch_slot();
    crew_join(stall_in(INIT_HOOK, renew_watched_file));
    diary();
    destroy_behind_the_stall();
    assert_string_equal(diary(), "fini a;fini a;");
}

static void no_hook_follows_a_destroy_during_a_reloads_constructor(void)
{
    slot = SLOT(.live = true);
    watch_slot();
    crew_join(stall_in(PLUGIN_CONSTRUCTOR, renew_watched_file));
    struct crew *crew = crew_start(1, destroy_registry);
    await_reclaimer_at_rest();
    resume();
    crew_join(crew);
    assert_eventually(raised(PLUGIN_DESTRUCTOR) == 2);
    assert_int_equal(raised(ADAPT_HOOK), 1);
    assert_string_equal(diary(), "init a;fini a;");
    assert_int_equal(raised(LOG_CALLBACK), 0);
}

static void spoil_watched_file(void)
{
    write_text("a.so", format_text("%200s", "no library"));
}

static void a_destroy_waits_for_a_log_callback(void)
{
    slot = SLOT(.live = true);
    watch_slot();
    crew_join(stall_in(LOG_CALLBACK, spoil_watched_file));
    struct crew *crew = crew_start(1, destroy_registry);
    assert_eventually(raised(PLUGIN_DESTRUCTOR) == 1);
    await_reclaimer_at_rest();
    assert_still_waiting(crew);
    resume();
    crew_join(crew);
    assert_int_equal(raised(LOG_CALLBACK), 1);
}

static void destroy_in_vain(void)
{
    assert_fails(plugreg_destroy(registry), PLUGREG_WOULD_DEADLOCK, "");
    assert_contains(log_take(), "will run no more fini hooks");
}

static void inside_a_section_it_would_deadlock_and_no_fini_follows(void)
{
    start_four();
    struct plugreg_guard guard = plugreg_read_begin();
    assert_ok(plugreg_destroy(make_registry())); /* which has nothing to wait for */
    destroy_in_vain();
    plugreg_read_end(guard);
    await_reclaimer_at_rest();
    assert_string_equal(diary(), "");
    assert_int_equal(raised(PLUGIN_DESTRUCTOR), 0);
}

static void destroy_in_vain_and_stall(void)
{
    destroy_in_vain();
    stall();
}

static void inside_a_fini_it_would_deadlock_and_no_hook_follows(void)
{
    start_four();
    once_on(FINI_HOOK, destroy_in_vain_and_stall);
    unload_slot();
    await_stall();
    diary();
    resume();
    await_reclaimer_at_rest();
    assert_string_equal(diary(), "");
}

static void inside_a_reloads_init_it_would_deadlock_and_no_hook_follows(void)
{
    slot = SLOT(.live = true);
    watch_slot();
    once_on(INIT_HOOK, destroy_in_vain_and_stall);
    renew_watched_file();
    await_stall();
    diary();
    resume();
    await_reclaimer_at_rest();
    assert_string_equal(diary(), "");
}

static struct plugreg *inner;

static void destroy_the_inner(void)
{
    assert_ok(plugreg_destroy(inner));
}

static void a_fini_may_destroy_another_registry(void)
{
    assert_loads(SLOT_IN(inner = make_registry(), 0), "./b.so");
    slot = SLOT(0);
    ensure_slot();
    once_on(FINI_HOOK, destroy_the_inner);
    destroy_registry();
    assert_string_equal(diary(), "init b;init a;fini a;fini b;");
}

static void a_destructor_may_destroy(void)
{
    start_four();
    in_destructor(destroy_registry);
    assert_string_equal(diary(), NEWEST_FIRST);
}

static void destroy_while_a_fini_ends(void)
{
    resume();
    destroy_registry();
}

static void a_destructor_may_destroy_while_plugregs_thread_waits_to_close_a_library(void)
{
    start_four();
    crew_join(stall_in(FINI_HOOK, unload_the_tuner));
    in_destructor(destroy_while_a_fini_ends);
    assert_string_equal(diary(), "fini b;fini d;release c;release a;");
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(finis_and_releases_run_here_one_at_a_time_and_newest_first),
        SCENARIO(older_plugins_wait_for_a_newest_that_is_briefly_pinned),
        SCENARIO(no_fini_begins_beside_one_that_is_in_flight),
        SCENARIO(a_plugin_is_finalised_before_what_its_init_loaded),
        SCENARIO(a_destroy_waits_for_the_init_of_a_reload_and_finalises_it),
        SCENARIO(no_hook_follows_a_destroy_during_a_reloads_constructor),
        SCENARIO(a_destroy_waits_for_a_log_callback),
        SCENARIO(inside_a_section_it_would_deadlock_and_no_fini_follows),
        SCENARIO(inside_a_fini_it_would_deadlock_and_no_hook_follows),
        SCENARIO(inside_a_reloads_init_it_would_deadlock_and_no_hook_follows),
        SCENARIO(a_fini_may_destroy_another_registry),
        SCENARIO(a_destructor_may_destroy),
        SCENARIO(a_destructor_may_destroy_while_plugregs_thread_waits_to_close_a_library),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

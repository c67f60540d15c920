/*
 * The scenarios that have to outlast PLUGREG_WAIT_MS or PLUGREG_HOOK_WAIT_MS. They run side by
 * side, so that all of them take as long as one.
 */
#include "tests/lifecycle/fixture.h"
#ifdef WITH_NCCL
#include "tests/nccl/patience.h"
#endif

#include <plugreg/turn.h>

PLUGREG_PARAMS(net, "PATIENT_");
PLUGREG_PARAM_INT(net, depth, "DEPTH", 1, "Queue depth.", PLUGREG_LIVE);

static enum plugreg_status work(void *user, char **why)
{
    (void)user, (void)why;
    raise_event(TURN_WORK);
    return PLUGREG_OK;
}

static enum plugreg_status try_turn(void)
{
    static char gate;
    return plugreg_take_turn(&gate, PLUGREG_TURN_LOAD, work, NULL, &last_why);
}

static void take_turn(void)
{
    assert_ok(try_turn());
}

static void hear(void *user, const struct plugreg_param_info *before,
                 const struct plugreg_param_info *after)
{
    (void)user, (void)before, (void)after;
    raise_event(PARAM_LISTENER);
}

static void listen_to_depth(void)
{
    assert_ok(plugreg_params_attach(registry, &net_params, &last_why));
    assert_ok(plugreg_params_listen(&net_params, hear, NULL, &last_why));
}

static void update_depth(void)
{
    static int depth = 1;
    const char *text = format_text("%d", __atomic_add_fetch(&depth, 1, __ATOMIC_RELAXED));
    assert_ok(plugreg_param_update(registry, "PATIENT_DEPTH", text, &last_why));
}

/* Ordinary threads wait as long as it takes. */

static void wait_long_behind(enum event event, void (*use)(void))
{
    struct crew *first = stall_in(event, use), *others = crew_start_waiting(3, use);
    outlast_and_resume(others, PLUGREG_HOOK_WAIT_MS);
    crew_join(first);
}

static void ordinary_threads_wait_for_a_slow_turn(void)
{
    wait_long_behind(TURN_WORK, take_turn);
    assert_int_equal(raised(TURN_WORK), 4);
}

static void ordinary_threads_wait_for_a_slow_init(void)
{
    slot = SLOT(0);
    wait_long_behind(INIT_HOOK, ensure_slot);
    destroy_registry();
    assert_string_equal(diary(), "init a;fini a;");
}

static void ordinary_threads_wait_for_a_slow_constructor(void)
{
    slot = SLOT(.live = true, .candidates = NAMES("./kept.so"));
    wait_long_behind(PLUGIN_CONSTRUCTOR, ensure_slot);
    assert_int_equal(raised(PLUGIN_CONSTRUCTOR), 1);
    assert_string_equal(diary(), "init kept;");
}

static void read_whole_list(void)
{
    assert_string_equal(listed(list), "a;b;");
}

static void ordinary_threads_wait_for_a_slow_vendor(void)
{
    list = make_list("./a.so:./b.so", &fixture_hooks);
    wait_long_behind(ADMIT_HOOK, read_whole_list);
    assert_string_equal(diary(), "admit a;admit b;");
}

static void ordinary_threads_wait_for_a_slow_fini(void)
{
    slot = SLOT(0);
    ensure_slot();
    crew_join(stall_in(FINI_HOOK, unload_slot));
    outlast_and_resume(crew_start_waiting(3, ensure_slot), PLUGREG_HOOK_WAIT_MS);
    assert_string_equal(diary(), "init a;fini a;init a;");
}

static void ordinary_threads_wait_for_a_slow_listener(void)
{
    listen_to_depth();
    wait_long_behind(PARAM_LISTENER, update_depth);
    assert_int_equal(raised(PARAM_LISTENER), 4);
}

/* A thread that holds the loader's lock gives up, and does none of the work. */

static enum plugreg_status (*attempt)(void);

static void time_out(void)
{
    assert_fails(attempt(), PLUGREG_TIMEOUT, "it may need the dynamic loader");
}

static void give_up_behind(enum event event, void (*use)(void), void (*place)(void (*body)(void)))
{
    struct crew *first = stall_in(event, use);
    place(time_out);
    assert_int_equal(raised(event), 1);
    resume();
    crew_join(first);
    assert_ok(attempt());
}

static void a_constructor_gives_up_on_a_turn(void)
{
    attempt = try_turn;
    give_up_behind(TURN_WORK, take_turn, in_constructor);
}

static void a_destructor_gives_up_on_a_turn(void)
{
    attempt = try_turn;
    give_up_behind(TURN_WORK, take_turn, in_destructor);
}

static enum plugreg_status try_slot(void)
{
    return plugreg_slot_ensure(slot, &last_why);
}

static void a_constructor_gives_up_on_an_init_and_does_not_fall_back(void)
{
    slot = SLOT(.live = true, .builtins = fallbacks);
    attempt = try_slot;
    give_up_behind(INIT_HOOK, ensure_slot, in_constructor);
    assert_string_equal(diary(), "init a;");
}

static enum plugreg_status try_list(void)
{
    return plugreg_vendors_ensure(list, &last_why);
}

static void a_constructor_gives_up_on_an_admit_and_lists_nothing(void)
{
    list = make_list("./a.so:./b.so", &fixture_hooks);
    attempt = try_list;
    give_up_behind(ADMIT_HOOK, ensure_list, in_constructor);
    read_whole_list();
    assert_string_equal(diary(), "admit a;admit b;");
}

static enum plugreg_status try_update(void)
{
    return plugreg_param_update(registry, "PATIENT_DEPTH", "100", &last_why);
}

static void a_constructor_gives_up_on_an_update(void)
{
    listen_to_depth();
    attempt = try_update;
    give_up_behind(PARAM_LISTENER, update_depth, in_constructor);
    assert_int_equal(raised(PARAM_LISTENER), 2);
}

/* A teardown gives up too, and says so. */

static void assert_gives_up(enum plugreg_status status, const char *on_what)
{
    assert_fails(status, PLUGREG_TIMEOUT, "");
    assert_contains(log_take(), on_what);
}

static void remove_slot(void)
{
    assert_ok(plugreg_slot_remove(slot));
}

static void a_remove_gives_up_on_an_init_and_a_second_waits_again(void)
{
    slot = SLOT(.live = true);
    watch_slot();
    crew_join(stall_in(INIT_HOOK, renew_watched_file));
    assert_gives_up(plugreg_slot_remove(slot), "an init or adapt hook");
    assert_null(plugreg_slot_find(registry, "net"));
    struct crew *again = crew_start_waiting(1, remove_slot);
    resume();
    crew_join(again);
    destroy_registry();
}

static void stall_a_watchs_published_hook(void)
{
    slot =
        SLOT(.published = fixture_hooks.published, .retired = fixture_hooks.retired, .live = true);
    watch_slot();
    crew_join(stall_in(PUBLISHED_HOOK, renew_watched_file));
}

static void a_remove_gives_up_on_a_published_hook_and_a_second_waits_again(void)
{
    stall_a_watchs_published_hook();
    assert_gives_up(plugreg_slot_remove(slot), "a published or retired hook");
    struct crew *again = crew_start_waiting(1, remove_slot);
    resume();
    crew_join(again);
    assert_int_equal(raised(RETIRED_HOOK), 2);
    destroy_registry();
}

static void a_destroy_gives_up_on_a_published_hook_and_no_other_starts(void)
{
    stall_a_watchs_published_hook();
    assert_gives_up(plugreg_destroy(registry), "a published or retired hook");
    resume();
    await_others_blocked();
    assert_int_equal(raised(RETIRED_HOOK) + raised(FINI_HOOK), 0);
}

static void unlisten(void)
{
    assert_ok(plugreg_params_unlisten(&net_params, hear, NULL));
}

static void an_unlisten_gives_up_on_a_listener_and_a_second_waits_again(void)
{
    listen_to_depth();
    struct crew *updater = stall_in(PARAM_LISTENER, update_depth);
    assert_gives_up(plugreg_params_unlisten(&net_params, hear, NULL), "one of its listeners");
    struct crew *again = crew_start_waiting(1, unlisten);
    resume();
    crew_join(again);
    crew_join(updater);
    update_depth();
    assert_int_equal(raised(PARAM_LISTENER), 1);
}

static void a_detach_gives_up_on_a_listener(void)
{
    listen_to_depth();
    struct crew *updater = stall_in(PARAM_LISTENER, update_depth);
    assert_gives_up(plugreg_params_detach(registry, &net_params), "one of its listeners");
    resume();
    crew_join(updater);
    assert_fails(try_update(), PLUGREG_NOT_FOUND, "PATIENT_DEPTH");
}

static void assert_no_hook_follows(void (*let_go)(void))
{
    diary();
    unsigned records = raised(LOG_CALLBACK);
    let_go();
    await_reclaimer_at_rest();
    assert_string_equal(diary(), "");
    assert_int_equal(raised(LOG_CALLBACK), records);
}

static void a_destroy_gives_up_on_an_init(void)
{
    slot = SLOT(.live = true);
    watch_slot();
    crew_join(stall_in(INIT_HOOK, renew_watched_file));
    assert_gives_up(plugreg_destroy(registry), "an init or adapt hook");
    assert_no_hook_follows(resume);
}

static void a_destroy_gives_up_on_a_fini_and_starts_no_other(void)
{
    assert_loads(SLOT(.name = "older"), "./b.so");
    slot = SLOT(0);
    ensure_slot();
    crew_join(stall_in(FINI_HOOK, unload_slot));
    assert_gives_up(plugreg_destroy(registry), "a fini hook");
    assert_string_equal(diary(), "init b;init a;fini a;");
    assert_no_hook_follows(resume);
}

static void write_settings(void)
{
    write_text("net.conf", "PATIENT_DEPTH=7\n");
}

static void a_destroy_gives_up_on_a_listener(void)
{
    write_text("net.conf", "");
    setenv("PATIENT_CONF_FILE", "net.conf", 1);
    listen_to_depth();
    assert_ok(plugreg_params_watch(registry, &last_why));
    crew_join(stall_in(PARAM_LISTENER, write_settings));
    assert_gives_up(plugreg_destroy(registry), "one of its listeners");
    assert_no_hook_follows(resume);
}

static void spoil_watched_file(void)
{
    write_text("a.so", format_text("%200s", "no library"));
}

static void a_destroy_gives_up_on_a_log_callback(void)
{
    slot = SLOT(.live = true);
    watch_slot();
    crew_join(stall_in(LOG_CALLBACK, spoil_watched_file));
    assert_gives_up(plugreg_destroy(registry), "a log callback");
    assert_no_hook_follows(resume);
}

static struct plugreg_plugin *pinned;

static void unpin(void)
{
    plugreg_plugin_unpin(pinned);
}

static void resume_and_unpin(void)
{
    resume();
    unpin();
}

static void a_destroy_gives_up_on_a_pin_and_no_reload_goes_on(void)
{
    slot = SLOT(.live = true);
    watch_slot();
    pinned = plugreg_slot_pin(slot);
    crew_join(stall_in(PLUGIN_CONSTRUCTOR, renew_watched_file));
    assert_gives_up(plugreg_destroy(registry), "it is still pinned");
    assert_no_hook_follows(resume_and_unpin);
    assert_int_equal(raised(ADAPT_HOOK), 1);
}

static void a_destroy_gives_up_on_a_prepared_plugin(void)
{
    assert_ok(plugreg_slot_prepare(SLOT(0), NULL, &pinned, &last_why));
    assert_fails(plugreg_destroy(registry), PLUGREG_IN_USE, "");
    assert_contains(log_take(), "prepared");
    assert_fails(plugreg_slot_discard(pinned), PLUGREG_UNAVAILABLE, "");
    assert_string_equal(diary(), "init a;");
}

/* The shorter limit. */

static void a_slow_fini_does_not_use_up_a_destroys_wait_for_pins(void)
{
    slot = SLOT(0);
    ensure_slot();
    pinned = plugreg_slot_pin(slot);
    assert_loads(SLOT(.name = "newer"), "./b.so");
    struct crew *destroyer = stall_in(FINI_HOOK, destroy_registry);
    sleep_ms(PLUGREG_WAIT_MS + 200);
    resume();
    assert_eventually(raised(PLUGIN_DESTRUCTOR) == 1);
    assert_still_waiting(destroyer);
    unpin();
    crew_join(destroyer);
    assert_string_equal(diary(), "init a;init b;fini b;fini a;");
}

static void a_destroy_finalises_a_plugin_that_an_older_one_had_pinned(void)
{
    slot = SLOT(0);
    ensure_slot();
    struct plugreg_slot *newer = SLOT(.name = "newer");
    assert_loads(newer, "./b.so");
    pinned = plugreg_slot_pin(newer);
    once_on(FINI_HOOK, unpin);
    destroy_registry();
    assert_string_equal(diary(), "init a;init b;fini a;fini b;");
}

static void a_full_backlog_fails_a_load_and_leads_to_no_fallback(void)
{
    slot = SLOT(.live = true, .builtins = fallbacks);
    ensure_slot();
    crew_join(stall_in(FINI_HOOK, unload_slot));
    for (int i = 1; i < PLUGREG_BACKLOG_MAX; i++) {
        ensure_slot();
        unload_slot();
    }
    assert_fails(try_slot(), PLUGREG_BACKLOG_FULL, "its fini hook or destructor is still running");
    assert_serves(slot, "");
    resume();
    drain_registry();
    ensure_slot();
    assert_serves(slot, "a");
}

static void close_in_vain(void)
{
    assert_fails(plugreg_slot_close(slot, DRAIN_MS, &last_why), PLUGREG_IN_USE, "serves again");
}

static void a_load_does_not_wait_for_ever_on_a_close_that_waits_for_its_pin(void)
{
    slot = SLOT(0);
    ensure_slot();
    pinned = plugreg_slot_pin(slot);
    struct crew *closer = crew_start_waiting(1, close_in_vain);
    ensure_slot();
    crew_join(closer);
    unpin();
    assert_string_equal(diary(), "init a;");
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(ordinary_threads_wait_for_a_slow_turn),
        SCENARIO(ordinary_threads_wait_for_a_slow_init),
        SCENARIO(ordinary_threads_wait_for_a_slow_constructor),
        SCENARIO(ordinary_threads_wait_for_a_slow_vendor),
        SCENARIO(ordinary_threads_wait_for_a_slow_fini),
        SCENARIO(ordinary_threads_wait_for_a_slow_listener),
        SCENARIO(a_constructor_gives_up_on_a_turn),
        SCENARIO(a_destructor_gives_up_on_a_turn),
        SCENARIO(a_constructor_gives_up_on_an_init_and_does_not_fall_back),
        SCENARIO(a_constructor_gives_up_on_an_admit_and_lists_nothing),
        SCENARIO(a_constructor_gives_up_on_an_update),
        SCENARIO(a_remove_gives_up_on_an_init_and_a_second_waits_again),
        SCENARIO(a_remove_gives_up_on_a_published_hook_and_a_second_waits_again),
        SCENARIO(a_destroy_gives_up_on_a_published_hook_and_no_other_starts),
        SCENARIO(an_unlisten_gives_up_on_a_listener_and_a_second_waits_again),
        SCENARIO(a_detach_gives_up_on_a_listener),
        SCENARIO(a_destroy_gives_up_on_an_init),
        SCENARIO(a_destroy_gives_up_on_a_fini_and_starts_no_other),
        SCENARIO(a_destroy_gives_up_on_a_listener),
        SCENARIO(a_destroy_gives_up_on_a_log_callback),
        SCENARIO(a_destroy_gives_up_on_a_pin_and_no_reload_goes_on),
        SCENARIO(a_destroy_gives_up_on_a_prepared_plugin),
        SCENARIO(a_slow_fini_does_not_use_up_a_destroys_wait_for_pins),
        SCENARIO(a_destroy_finalises_a_plugin_that_an_older_one_had_pinned),
        SCENARIO(a_full_backlog_fails_a_load_and_leads_to_no_fallback),
        SCENARIO(a_load_does_not_wait_for_ever_on_a_close_that_waits_for_its_pin),
#ifdef WITH_NCCL
        SCENARIO(nccl_serial_admits_wait_for_a_slow_one),
        SCENARIO(nccl_acquires_wait_for_a_slow_constructor),
        SCENARIO(nccl_constructor_gives_up_on_an_admit_and_holds_nothing_against_it),
        SCENARIO(nccl_release_that_gives_up_on_its_turn_keeps_its_hold),
        SCENARIO(nccl_adapter_outlives_an_init_hook_that_outlasts_its_destroy),
        SCENARIO(nccl_candidate_waits_for_the_slow_fini_of_another),
#endif
    };
    return scenarios_run_side_by_side(scenarios, COUNT(scenarios), argv);
}

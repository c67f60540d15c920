/* Acquires that meet each other, a constructor, a swap or a dlclose. */
#include "tests/nccl/host.h"
#include "tests/support/rendezvous.h"
#include "tests/support/scenario.h"

#include <dlfcn.h>

static void ignore(void *user, const struct plugreg_nccl_hold *hold)
{
    (void)user, (void)hold;
}

void scenario_set_up(void)
{
    host_setup(NULL);
    host_kind("net")->dismiss = ignore;
    install("alpha", "libnccl-net.so");
}

static void acquire_alpha(void)
{
    struct plugreg_nccl_hold hold = acquire("net");
    assert_string_equal(name_of(&hold), "alpha");
}

static struct crew *stall_a_thread(const char *event, void (*body)(void))
{
    adapter();
    stall_at(event);
    struct crew *crew = crew_start(1, body);
    await_stall();
    return crew;
}

static void crowd_behind(const char *event)
{
    struct crew *first = stall_a_thread(event, acquire_alpha);
    struct crew *others = crew_start_waiting(127, acquire_alpha);
    resume();
    crew_join(first);
    crew_join(others);
    assert_string_equal(events(), "alpha loaded;alpha init;");
}

static void all_that_arrive_during_the_constructor_get_the_plugin(void)
{
    crowd_behind("alpha loaded");
}

static void all_that_arrive_during_the_init_of_a_live_kind_get_the_plugin(void)
{
    host_kind("net")->live = true;
    crowd_behind("alpha init");
}

static enum plugreg_status admit(void *user, struct plugreg_nccl_hold *hold, char **why)
{
    (void)user, (void)why;
    plugin_event(name_of(hold), "admit");
    return PLUGREG_OK;
}

static void dismiss(void *user, const struct plugreg_nccl_hold *hold)
{
    (void)user;
    plugin_event(name_of(hold), "dismiss");
}

static struct plugreg_nccl_hold held;

static void release_held(void)
{
    release(&held);
}

static void acquire_socket(void)
{
    acquire_named("net", "Socket");
}

static void hold_alpha_with_hooks_that_tell(void)
{
    host_kind("net")->admit = admit;
    host_kind("net")->dismiss = dismiss;
    acquire_socket();
    held = acquire("net");
    events();
}

static void serial_hooks_run_one_at_a_time_and_in_order(void)
{
    hold_alpha_with_hooks_that_tell();
    struct crew *crews[4] = {stall_a_thread("alpha admit", acquire_alpha)};
    crews[1] = crew_start_waiting(1, release_held);
    crews[2] = crew_start_waiting(1, acquire_socket);
    crews[3] = crew_start_waiting(1, acquire_alpha);
    assert_string_equal(events(), "alpha admit;");
    resume();
    for (size_t i = 0; i < COUNT(crews); i++)
        crew_join(crews[i]);
    assert_string_equal(events(), "alpha dismiss;Socket admit;alpha admit;");
}

static void without_the_rule_hooks_run_side_by_side(void)
{
    host_kind("net")->rules &= ~(unsigned)PLUGREG_NCCL_SERIAL;
    hold_alpha_with_hooks_that_tell();
    struct crew *first = stall_a_thread("alpha admit", acquire_alpha);
    acquire_alpha();
    release_held();
    assert_string_equal(events(), "alpha admit;alpha admit;alpha dismiss;");
    resume();
    crew_join(first);
}

static struct crew *rival;

static void acquire_beside_a_rival_in_dlopen(void)
{
    rival = crew_start_waiting(1, acquire_alpha);
    acquire_alpha();
}

static void acquire_behind_a_rival_in_init(void)
{
    struct crew *resumer = resume_when_all_wait();
    acquire_alpha();
    crew_join(resumer);
}

static bool rival_is_in_init, is_live, has_a_second_candidate;

static void race_a_constructor(void)
{
    host_kind("net")->live = is_live;
    if (has_a_second_candidate)
        setenv("NCCL_NET_PLUGIN", PLUGIN("nccl_alpha") "," PLUGIN("nccl_all"), 1);
    adapter();
    if (rival_is_in_init)
        rival = stall_a_thread("alpha init", acquire_alpha);
    in_a_constructor(rival_is_in_init ? acquire_behind_a_rival_in_init
                                      : acquire_beside_a_rival_in_dlopen);
    crew_join(rival);
    const char *diary = events();
    assert_int_equal(count_in(diary, " init;"), 1);
    assert_int_equal(count_in(diary, " fini;"), 0);
}

static void race_in_each_kind(void)
{
    for (int variant = 0; variant < 4; variant++) {
        is_live = variant & 1;
        has_a_second_candidate = variant & 2;
        in_child(race_a_constructor);
    }
}

static void a_constructor_acquires_while_a_thread_is_in_dlopen(void)
{
    race_in_each_kind();
}

static void a_constructor_waits_for_another_threads_init(void)
{
    rival_is_in_init = true;
    race_in_each_kind();
}

static void tell_of_opens(void *user, const struct plugreg_nccl_step *step)
{
    (void)user;
    if (step->event == PLUGREG_NCCL_OPENED)
        plugin_event("file", "opened");
}

static void expect_the_hosts_choice(void)
{
    struct plugreg_nccl_hold hold = acquire("net");
    assert_string_equal(name_of(&hold), "next");
    release(&hold);
}

static void the_hosts_choice_survives_a_slow_lazy_load(void)
{
    host_kind("net")->live = true;
    host.options.trace = tell_of_opens;
    struct plugreg_slot *slot = first_slot("net");
    struct crew *lazy = stall_a_thread("file opened", expect_the_hosts_choice);
    assert_ok(plugreg_slot_load(slot, PLUGIN("nccl_next"), &last_why));
    expect_the_hosts_choice(); /* whose release leaves the slot empty, as the lazy load found it */
    resume();
    crew_join(lazy);
    expect_the_hosts_choice();
    assert_int_equal(count_in(events(), "alpha init"), 0);
}

static void *hooks_library;

static void use_hooks_of_a_library(void)
{
    hooks_library = dlopen(PLUGIN("nccl_hooks"), RTLD_NOW);
    assert_non_null(hooks_library);
    *(void **)&host_kind("net")->fini = dlsym(hooks_library, "hooks_fini");
    *(void **)&host_kind("net")->admit = dlsym(hooks_library, "hooks_admit");
    *(void **)&host_kind("net")->dismiss = dlsym(hooks_library, "hooks_dismiss");
    held = acquire("net");
}

static void close_the_library_during(const char *event, void (*cause)(void))
{
    use_hooks_of_a_library();
    struct crew *crew = stall_a_thread(event, cause);
    dlclose(hooks_library);
    assert_true(count_mappings("nccl_hooks"));
    resume();
    crew_join(crew);
    assert_eventually(!count_mappings("nccl_hooks"));
}

static void release_for_later_and_destroy(void)
{
    release_in_a_section(&held);
    destroy_adapter();
}

static void a_fini_hooks_library_stays_after_a_release_in_a_section(void)
{
    close_the_library_during("alpha fini", release_for_later_and_destroy);
}

static void release_and_destroy(void)
{
    release_held();
    destroy_adapter();
}

static void a_fini_hooks_library_stays_during_the_destroy_of_a_kept_plugin(void)
{
    host_kind("net")->rules |= PLUGREG_NCCL_KEEP;
    close_the_library_during("alpha fini", release_and_destroy);
}

static void acquire_again(void)
{
    acquire("net");
}

static void an_admit_hooks_library_stays_while_it_runs(void)
{
    close_the_library_during("alpha admit", acquire_again);
}

static void release_one_of_two(void)
{
    acquire_again();
    release_held();
}

static void a_dismiss_hooks_library_stays_while_it_runs(void)
{
    close_the_library_during("alpha dismiss", release_one_of_two);
}

static void no_hook_is_called_once_its_library_is_gone(void)
{
    use_hooks_of_a_library();
    static const struct plugreg_nccl_plugin *volatile unfinished;
    unfinished = held.plugin;
    dlclose(hooks_library);
    events();
    assert_fails(try_acquire("net", NULL), PLUGREG_UNAVAILABLE, "has been unloaded");
    assert_fails(plugreg_nccl_release(&held, &last_why), PLUGREG_UNAVAILABLE, "has been unloaded");
    assert_null(held.table);
    assert_string_equal(events(), "");
    assert_string_equal(unfinished->main.name, "alpha");
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(all_that_arrive_during_the_constructor_get_the_plugin),
        SCENARIO(all_that_arrive_during_the_init_of_a_live_kind_get_the_plugin),
        SCENARIO(serial_hooks_run_one_at_a_time_and_in_order),
        SCENARIO(without_the_rule_hooks_run_side_by_side),
        SCENARIO(a_constructor_acquires_while_a_thread_is_in_dlopen),
        SCENARIO(a_constructor_waits_for_another_threads_init),
        SCENARIO(the_hosts_choice_survives_a_slow_lazy_load),
        SCENARIO(a_fini_hooks_library_stays_after_a_release_in_a_section),
        SCENARIO(a_fini_hooks_library_stays_during_the_destroy_of_a_kept_plugin),
        SCENARIO(an_admit_hooks_library_stays_while_it_runs),
        SCENARIO(a_dismiss_hooks_library_stays_while_it_runs),
        SCENARIO(no_hook_is_called_once_its_library_is_gone),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

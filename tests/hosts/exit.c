/* A host exits at any time. The plugins abort if their fini follows their own destructors. */
#include "tests/hosts/host.h"

#include <dlfcn.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

static struct crew *crews[3]; /* never joined */

#ifdef UNDER_ASAN
/*
 * glibc runs a library's constructors again if a dlopen needs it after exit has finalised it, and
 * AddressSanitizer's runtime cannot bear that. So here the last exit handler ends the loads.
 */
static pthread_mutex_t loading = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static void end_loads(void)
{
    pthread_mutex_timedlock(&loading, &(struct timespec){.tv_sec = time(NULL) + 10});
}

#define LOADS_END_AT_EXIT() atexit(end_loads)
#define FIRST_USE_ENDS_AT_EXIT() atexit(read_net)
#define LOAD(call) (pthread_mutex_lock(&loading), expect_ok(call), pthread_mutex_unlock(&loading))
#else
#define LOADS_END_AT_EXIT() ((void)0)
#define FIRST_USE_ENDS_AT_EXIT() ((void)0)
#define LOAD(call) expect_ok(call)
#endif

static void write_and_drain(void)
{
    /* Once nothing is closed any more, the descriptors would run out. */
    static int rounds;
    if (rounds++ > 100)
        pause();
    LOAD(net->load(NET_PLUGIN(2), &why));
    LOAD(net->toggle_vendor(&why));
    net->update("NET_DEPTH", rounds % 2 ? "1" : "2", NULL); /* its destructor detaches the set */
    enum plugreg_status status = net->drain(DRAIN_MS, &why);
    expect_failure(status, status ? PLUGREG_UNAVAILABLE : PLUGREG_OK, status ? "exiting" : "");
}

static void stop_slowly(void)
{
    net->stop();
    sleep_ms(10);
}

static void exit_in_full_swing(void)
{
    LOADS_END_AT_EXIT();
    transport_run();
    on(TRANSPORT_DESTRUCTOR, stop_slowly);
    crews[0] = crew_repeat(3, read_and_pin);
    crews[1] = crew_repeat(1, write_and_drain);
    sleep_ms((unsigned)getpid() % 16);
}

static void exit_under_readers_and_writers_with_a_destructor_that_destroys(void)
{
    for (int i = 0; i < 25; i++)
        in_child(exit_in_full_swing);
}

static void exit_during_first_use(void)
{
    FIRST_USE_ENDS_AT_EXIT();
    transport_open();
    net->start();
    on(TRANSPORT_DESTRUCTOR, stop_slowly);
    crews[0] = crew_repeat(3, read_net);
    usleep((unsigned)getpid() % 16 * 100);
}

static void exit_races_the_first_use_of_slots_vendors_and_parameters(void)
{
    name_settings_file();
    for (int i = 0; i < 25; i++)
        in_child(exit_during_first_use);
}

static void exit_as_files_change(void)
{
    name_settings_file();
    transport_run();
    watch_own_files();
    on(TRANSPORT_DESTRUCTOR, stop_slowly);
    change_own_files();
    sleep_ms(35 + (unsigned)getpid() % 12); /* about when the watcher acts */
}

static void exit_races_the_watcher(void)
{
    for (int i = 0; i < 12; i++)
        in_child(exit_as_files_change);
}

static bool finished;

/* Goes on only once the main thread is waiting inside exit. */
static void finish_late(void)
{
    stall();
    await_others_blocked();
    __atomic_store_n(&finished, true, __ATOMIC_RELAXED);
}

static void assert_finished(void)
{
    assert_true(__atomic_load_n(&finished, __ATOMIC_RELAXED));
}

static void exit_waits_for_a_fini_hook_in_flight(void)
{
    transport_run();
    on(TRANSPORT_DESTRUCTOR, assert_finished);
    once_on(FINI_HOOK, finish_late);
    write_net();
    await_stall();
    resume();
}

static void exit_gives_up_on_a_stuck_fini_hook(void)
{
    transport_run();
    once_on(FINI_HOOK, stall);
    write_net();
    await_stall();
}

static void exit_does_not_wait_for_a_stuck_reader(void)
{
    transport_run();
    on(TRANSPORT_DESTRUCTOR, stop_net);
    crews[0] = stall_a_reader();
    write_net();
}

static void leave(void)
{
    exit(0);
}

static enum event place;

static void exit_from_a_place(void)
{
    LOADS_END_AT_EXIT();
    transport_run();
    on(TRANSPORT_DESTRUCTOR, stop_net);
    once_on(place, leave);
    for (;;)
        write_and_drain();
}

static void exit_from_a_section(void)
{
    transport_run();
    on(TRANSPORT_DESTRUCTOR, stop_net);
    write_net();
    net->in_section(leave);
}

static void hooks_and_read_sections_may_exit(void)
{
    for (place = INIT_HOOK; place < EVENT_COUNT; place++)
        in_child(exit_from_a_place);
    in_child(exit_from_a_section);
}

static void use_without_closing(void)
{
    unsigned finis = raised(FINI_HOOK);
    expect_ok(net->load(NET_PLUGIN(2), &why));
    write_net();
    net->send();
    expect_failure(net->drain(DRAIN_MS, &why), PLUGREG_UNAVAILABLE, "the process is exiting");
    assert_int_equal(raised(FINI_HOOK), finis);
}

static void exit_handlers_and_destructors_may_call(void)
{
    atexit(use_without_closing);
    transport_run();
    atexit(use_net_fully); /* this one runs before plugreg's own */
    on(TRANSPORT_DESTRUCTOR, read_and_pin);
}

static _Thread_local bool dawdle;

#if !defined(UNDER_TSAN) && !defined(UNDER_ASAN)
/* NOLINTBEGIN(bugprone-reserved-identifier) */
int __cxa_atexit(void (*hook)(void *), void *argument, void *owner);
int __cxa_atexit(void (*hook)(void *), void *argument, void *owner)
{
    if (dawdle)
        finish_late();
    __typeof__(&__cxa_atexit) real;
    *(void **)&real = dlsym(RTLD_NEXT, __func__);
    return real(hook, argument, owner);
}
/* NOLINTEND(bugprone-reserved-identifier) */
#endif

/* A retirement takes plugreg's exit hook off libc's list, and puts it back at the end. */
static void unload_slowly(void)
{
    dawdle = true;
    net->unload();
}

static void do_nothing(void)
{
}

static void exit_is_noticed_while_its_hook_is_being_moved(void)
{
#if defined(UNDER_TSAN) || defined(UNDER_ASAN)
    scenario_skip("the sanitizer has a __cxa_atexit of its own");
#endif
    atexit(use_without_closing);
    transport_run();
    for (int i = 0; i < 100; i++)
        atexit(do_nothing); /* so that exit frees blocks of the list meanwhile */
    use_net_fully();
    crews[0] = crew_start(1, unload_slowly);
    await_stall();
    resume();
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(exit_under_readers_and_writers_with_a_destructor_that_destroys),
        SCENARIO(exit_races_the_first_use_of_slots_vendors_and_parameters),
        SCENARIO(exit_races_the_watcher),
        SCENARIO(exit_waits_for_a_fini_hook_in_flight),
        SCENARIO(exit_gives_up_on_a_stuck_fini_hook),
        SCENARIO(exit_does_not_wait_for_a_stuck_reader),
        SCENARIO(hooks_and_read_sections_may_exit),
        SCENARIO(exit_handlers_and_destructors_may_call),
        SCENARIO(exit_is_noticed_while_its_hook_is_being_moved),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

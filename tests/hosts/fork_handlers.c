/* A host that uses liburcu-bp too, or has fork handlers of its own. */
#include "tests/hosts/forking.h"

#include <unistd.h>

/* Outlasts the second that a fork would wait by itself. The write needs the lock of a fork. */
static void swap_linger_and_write(void)
{
    write_net();
    stall();
    await_others_blocked();
    sleep_ms(1100);
    write_net();
}

static void be_a_slow_reader(void)
{
    net->in_section(swap_linger_and_write);
}

static void fork_in_all_states(void)
{
    struct crew *readers = crew_repeat(2, read_net);
    for (int i = 0; i < 10; i++) {
        write_net();
        fork_a_whole_child();
    }
    crew_join(readers);

    struct crew *reader = crew_start(1, be_a_slow_reader);
    await_stall();
    expect_failure(net->drain(100, &why), PLUGREG_TIMEOUT, "read section");
    resume();
    fork_and_retry(be_a_whole_child, false);
    crew_join(reader);
    use_net_fully();

    fork_inside_a_section();
    fork_behind_a_stuck_reader();
}

static void the_host_installs_liburcus_handlers_first(void)
{
    install_urcu_handlers();
    transport_run();
    fork_in_all_states();
}

static void the_host_installs_liburcus_handlers_later(void)
{
    transport_run();
    install_urcu_handlers();
    fork_in_all_states();
}

static void the_host_finds_liburcus_handlers_with_dlsym(void)
{
    library_open(URCU_ALONE);
    assert_int_equal(pthread_atfork(function_of(LIBURCU, "urcu_bp_before_fork"),
                                    function_of(LIBURCU, "urcu_bp_after_fork_parent"),
                                    function_of(LIBURCU, "urcu_bp_after_fork_child")),
                     0);
    transport_run();
    fork_a_whole_child();
    use_net_fully();
}

static void the_host_wraps_the_handlers_that_dlsym_found(void)
{
    function_of(URCU_WITH_WRAPPERS, "install_handlers")();
    transport_run();
    fork_a_whole_child();
    use_net_fully();
}

static void swap_and_install_handlers(void)
{
    write_net();
    crew_join(crew_start(1, find_the_section_open));
    install_urcu_handlers();
    fork_and_retry(leave_at_once, true);
}

static void the_host_installs_liburcus_handlers_during_a_grace_period(void)
{
    transport_run();
    net->in_section(swap_and_install_handlers);
    use_net_fully();
}

static void fork_twice_between_the_handlers(void)
{
    action *in_the_child = function_of(URCU_ALONE, "urcu_bp_after_fork_child");
    action *in_the_parent = function_of(URCU_ALONE, "urcu_bp_after_fork_parent");
    function_of(URCU_ALONE, "urcu_bp_before_fork")();
    pid_t child = fork();
    if (child) {
        in_the_parent();
        child_join(child);
    } else if ((child = fork())) {
        child_join(child);
        _exit(0);
    } else {
        in_the_child();
        be_a_whole_child();
    }
}

/* As a daemon does, here on a thread that has not read. */
static void the_host_calls_liburcus_handlers_around_two_forks(void)
{
    need_children_to_write();
    transport_run();
    crew_join(crew_start(1, fork_twice_between_the_handlers));
}

/* As lttng-ust does without its fork wrapper. The reader is in its section at the fork. */
static void a_library_imports_the_handlers_and_never_calls_them(void)
{
    library_open(URCU_WITH_HANDLERS);
    transport_run();
    fork_behind_a_stuck_reader();
    fork_inside_a_section();
}

static void use_liburcu_and_be_whole(void)
{
    if (children_may_write())
        crew_join(crew_start(2, function_of(URCU_ALONE, "use_liburcu")));
    be_a_whole_child();
}

static void a_child_is_whole_though_the_hosts_grace_period_is_stuck(void)
{
    transport_run();
    fork_while_the_hosts_grace_period_is_stuck(use_liburcu_and_be_whole);
}

static void so_is_the_first_if_the_host_used_liburcu_first(void)
{
    library_open(URCU_ALONE);
    struct crew *other = crew_start(1, stall);
    await_stall();
    transport_run();
    resume();
    crew_join(other);
    fork_while_the_hosts_grace_period_is_stuck(use_liburcu_and_be_whole);
}

static void only_a_first_fork_gives_up_on_it_if_the_load_met_one_too(void)
{
    run_during_a_grace_period_of_the_hosts();
    fork_while_the_hosts_grace_period_is_stuck(be_a_child_that_never_reclaims);
    fork_while_the_hosts_grace_period_is_stuck(use_liburcu_and_be_whole);
}

static void otherwise_that_fork_is_whole(void)
{
    run_during_a_grace_period_of_the_hosts();
    struct crew *reader = stall_a_reader();
    fork_a_whole_child();
    resume();
    crew_join(reader);
}

static void so_is_it_where_the_parent_can_start_no_thread(void)
{
    need_children_to_write();
    run_during_a_grace_period_of_the_hosts();
    make_a_pid_namespace();
    fork_a_whole_child();
}

/* The second word of a chunk counts its records. */
static void a_liburcu_with_unknown_chunks_is_not_mended(void)
{
    function_of(URCU_ALONE, "use_liburcu")();
    size_t *chunk = (size_t *)((uintptr_t)liburcus_own_record() / 4096 * 4096);
    chunk[1]++;
    transport_run();
    fork_behind_a_stuck_reader();
    fork_while_the_hosts_grace_period_is_stuck(be_a_child_that_never_reclaims);
}

static size_t threads_at_fork;

static void count_threads_at_fork(void)
{
    threads_at_fork = count_threads();
}

static void a_host_with_one_thread_and_liburcu_still_has_one_at_its_fork(void)
{
    if (count_threads() > 1)
        scenario_skip("the sanitizer has a thread of its own");
    library_open(URCU_ALONE);
    pthread_atfork(count_threads_at_fork, NULL, NULL);
    transport_open();
    in_child(leave_at_once);
    assert_int_equal(threads_at_fork, 1);
}

static void handlers_installed_after_ours_may_write(void)
{
    need_children_to_write();
    transport_run();
    pthread_atfork(write_net, write_net, write_net);
    fork_a_whole_child();
    use_net_fully();
}

static const struct transport *first;

static void swap_in_a_new_thread(void)
{
    swap_and_drain(first);
}

static void use_a_new_thread(void)
{
    crew_join(crew_start(1, swap_in_a_new_thread));
}

static void handlers_installed_between_two_copies_may_do_anything(void)
{
    need_children_to_write();
    first = transport_run_from(SHARED_TRANSPORT);
    pthread_atfork(use_a_new_thread, use_a_new_thread, use_a_new_thread);
    transport_run_from(STATIC_TRANSPORT);
    fork_a_whole_child();
}

static void find_cancellation_enabled(void)
{
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, &state);
    _exit(state != PTHREAD_CANCEL_ENABLE);
}

static void the_child_of_two_copies_can_be_cancelled(void)
{
    transport_run_from(SHARED_TRANSPORT);
    transport_run_from(STATIC_TRANSPORT);
    in_child(find_cancellation_enabled);
}

/* As in a wheel, which brings its libraries under names of their own. */
static const char *transport_with_own_liburcu(void)
{
    const char *liburcu = copy_over(LIBURCU, scratch("liburcu-bp-wheel.so"));
    const char *transport = copy_over(STATIC_TRANSPORT, scratch("wheel.so"));
    assert_int_equal(run_command("patchelf --set-soname liburcu-bp-wheel.so '%s' && patchelf "
                                 "--replace-needed \"$(patchelf --print-soname '%s')\" '%s' '%s'",
                                 liburcu, LIBURCU, liburcu, transport)
                         .status,
                     0);
    return transport;
}

static void swap_both_in_a_new_thread(void)
{
    use_a_new_thread();
    crew_join(crew_start(1, use_net_fully));
}

/* A new thread gets the stack of one of the parent's, where a copy may still have records. */
static void a_handler_between_copies_on_two_liburcus_finds_both_ready(void)
{
    need_children_to_write();
    first = transport_run_from(SHARED_TRANSPORT);
    pthread_atfork(NULL, NULL, swap_both_in_a_new_thread);
    transport_run_from(transport_with_own_liburcu());
    assert_int_not_equal(count_mappings("/liburcu-bp-wheel.so"), 0);
    fork_behind_a_stuck_reader();
    struct crew *writer = stall_in(INIT_HOOK, write_net);
    fork_a_whole_child();
    resume();
    crew_join(writer);
}

static void linger(void)
{
    sleep_ms(40);
}

static void fork_once(void)
{
    fork_and_retry(be_a_whole_child, false);
}

static void fork_thrice(void)
{
    for (int i = 0; i < 3; i++)
        fork_once();
}

static void forks_that_queue_for_long_all_give_whole_children(void)
{
    need_children_to_write();
    pthread_atfork(linger, NULL, NULL);
    transport_run();
    crew_join(crew_start(32, fork_thrice));
}

static bool is_forking;

static void note_fork(void)
{
    __atomic_store_n(&is_forking, true, __ATOMIC_RELEASE);
}

static void load_another_copy_during_the_fork(void)
{
    read_net();
    raise_event(EVENT_COUNT);
    assert_eventually(__atomic_load_n(&is_forking, __ATOMIC_ACQUIRE));
    sleep_ms(50);
    transport_run_from(STATIC_TRANSPORT);
    write_net();
    resume();
}

/* The new copy has a grace thread at work, which the child lacks. */
static void a_copy_that_is_loaded_while_a_fork_waits_takes_part(void)
{
    need_children_to_write();
    run_during_a_grace_period_of_the_hosts();
    struct crew *reader = stall_a_reader();
    struct crew *host = start_a_stuck_period_of_the_hosts();
    struct crew *loader = crew_start(1, load_another_copy_during_the_fork);
    assert_eventually(raised(EVENT_COUNT));
    pthread_atfork(note_fork, NULL, NULL);
    fork_once();
    crew_join(loader);
    crew_join(reader);
    crew_join(host);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(the_host_installs_liburcus_handlers_first),
        SCENARIO(the_host_installs_liburcus_handlers_later),
        SCENARIO(the_host_finds_liburcus_handlers_with_dlsym),
        SCENARIO(the_host_wraps_the_handlers_that_dlsym_found),
        SCENARIO(the_host_installs_liburcus_handlers_during_a_grace_period),
        SCENARIO(the_host_calls_liburcus_handlers_around_two_forks),
        SCENARIO(a_library_imports_the_handlers_and_never_calls_them),
        SCENARIO(a_child_is_whole_though_the_hosts_grace_period_is_stuck),
        SCENARIO(so_is_the_first_if_the_host_used_liburcu_first),
        SCENARIO(only_a_first_fork_gives_up_on_it_if_the_load_met_one_too),
        SCENARIO(otherwise_that_fork_is_whole),
        SCENARIO(so_is_it_where_the_parent_can_start_no_thread),
        SCENARIO(a_liburcu_with_unknown_chunks_is_not_mended),
        SCENARIO(a_host_with_one_thread_and_liburcu_still_has_one_at_its_fork),
        SCENARIO(handlers_installed_after_ours_may_write),
        SCENARIO(handlers_installed_between_two_copies_may_do_anything),
        SCENARIO(the_child_of_two_copies_can_be_cancelled),
        SCENARIO(a_handler_between_copies_on_two_liburcus_finds_both_ready),
        SCENARIO(forks_that_queue_for_long_all_give_whole_children),
        SCENARIO(a_copy_that_is_loaded_while_a_fork_waits_takes_part),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

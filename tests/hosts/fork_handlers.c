/* A host that uses liburcu-bp too, or has fork handlers of its own. */
#include "tests/hosts/forking.h"

#include <fcntl.h>
#include <unistd.h>

#define install_urcu_handlers() function_of(URCU_WITH_HANDLERS, "install_handlers")()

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

/* As lttng-ust does without its fork wrapper. The reader is in its section at the fork. */
static void a_library_imports_the_handlers_and_never_calls_them(void)
{
    library_open(URCU_WITH_HANDLERS);
    transport_run();
    fork_behind_a_stuck_reader();
    fork_inside_a_section();
}

static void be_a_child_that_never_reclaims(void)
{
    unsigned finis = raised(FINI_HOOK);
    read_and_pin();
    if (!children_may_write())
        _exit(0);
    crew_join(crew_start(2, read_and_pin));
    write_net();
    assert_int_equal(net->send(), net->depth());
    expect_failure(net->drain(DRAIN_MS, &why), PLUGREG_UNAVAILABLE, "so it never reclaims");
    net->stop();
    assert_int_equal(raised(FINI_HOOK), finis);

    transport_run_from(STATIC_TRANSPORT);
    write_net();
    expect_failure(net->drain(DRAIN_MS, &why), PLUGREG_UNAVAILABLE, "so it never reclaims");
    _exit(0);
}

/* A reader must be stalled already. */
static struct crew *start_a_stuck_period_of_the_hosts(void)
{
    return crew_start_waiting(1, function_of(URCU_ALONE, "use_liburcu"));
}

static void give_up_a_fork(void)
{
    struct crew *reader = stall_a_reader();
    struct crew *host = start_a_stuck_period_of_the_hosts();
    fork_and_retry(be_a_child_that_never_reclaims, false);
    resume();
    crew_join(reader);
    crew_join(host);
}

static void fork_while_the_hosts_grace_period_is_stuck(void)
{
    give_up_a_fork();
    use_net_fully();
    fork_a_whole_child();
}

static void a_fork_gives_up_on_a_stuck_grace_period_of_the_host(void)
{
    transport_run();
    fork_while_the_hosts_grace_period_is_stuck();
}

static bool is_forking;

static void note_fork(void)
{
    __atomic_store_n(&is_forking, true, __ATOMIC_RELEASE);
}

static void await_fork(void)
{
    assert_eventually(__atomic_load_n(&is_forking, __ATOMIC_ACQUIRE));
    sleep_ms(50);
}

static void resume_during_the_fork(void)
{
    await_fork();
    resume();
}

static void a_later_fork_has_all_its_patience_again(void)
{
    need_children_to_write();
    transport_run();
    drain_net();
    give_up_a_fork();
    /* After this, the next period has the phase of the stuck one. */
    function_of(URCU_ALONE, "use_liburcu")();
    struct crew *reader = stall_a_reader();
    struct crew *host = start_a_stuck_period_of_the_hosts();
    struct crew *helper = crew_start(1, resume_during_the_fork);
    pthread_atfork(note_fork, NULL, NULL);
    fork_a_whole_child();
    crew_join(helper);
    crew_join(reader);
    crew_join(host);
}

/* plugreg has then never had liburcu's locks, and does not know where they are. */
static void run_after_a_threaded_user_of_liburcu(void)
{
    library_open(URCU_ALONE);
    struct crew *other = crew_start(1, stall);
    await_stall();
    transport_run();
    resume();
    crew_join(other);
}

static void a_first_fork_gives_up_too_if_the_host_used_liburcu_first(void)
{
    run_after_a_threaded_user_of_liburcu();
    fork_while_the_hosts_grace_period_is_stuck();
}

static void a_first_fork_is_whole_if_the_host_used_liburcu_first(void)
{
    run_after_a_threaded_user_of_liburcu();
    struct crew *reader = stall_a_reader();
    fork_a_whole_child();
    resume();
    crew_join(reader);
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

static void stall_and_load(void)
{
    stall();
    await_others_blocked();
    write_net();
}

static void load_in_a_section(void)
{
    net->in_section(stall_and_load);
}

/*
 * Each of the load's calls into the loader would otherwise wait for the fork, which waits for it.
 */
static void a_section_that_the_hosts_grace_period_waits_for_may_load(void)
{
    transport_run();
    drain_net();
    await_reclaimer_at_rest();
    struct crew *reader = crew_start(1, load_in_a_section);
    await_stall();
    struct crew *host = start_a_stuck_period_of_the_hosts();
    resume();
    fork_a_whole_child();
    crew_join(reader);
    crew_join(host);
}

static struct crew *newcomer;

static void start_a_reader_that_meets_the_fork(void)
{
    newcomer = crew_start_waiting(1, read_net);
}

static void join_the_newcomer(void)
{
    crew_join(newcomer);
    be_a_whole_child();
}

static void a_thread_that_an_earlier_handler_started_reads_once_the_fork_is_over(void)
{
    need_children_to_write();
    pthread_atfork(NULL, NULL, start_a_reader_that_meets_the_fork);
    transport_run();
    fork_and_retry(join_the_newcomer, true);
}

static action *lock_liburcu, *unlock_liburcu;

static void find_liburcus_read_calls(void)
{
    lock_liburcu = function_of(LIBURCU, "urcu_bp_read_lock");
    unlock_liburcu = function_of(LIBURCU, "urcu_bp_read_unlock");
}

static void enter_the_hosts_section(void)
{
    lock_liburcu();
    stall();
    unlock_liburcu();
}

static void start_a_reader_of_the_hosts(void)
{
    newcomer = crew_start(1, enter_the_hosts_section);
    await_stall();
}

static void wait_for_the_newcomer(void)
{
    write_net();
    find_the_section_open();
    resume();
    join_the_newcomer();
}

static void run_with_an_early_reader(void)
{
    need_children_to_write();
    install_urcu_handlers();
    find_liburcus_read_calls();
    pthread_atfork(NULL, NULL, start_a_reader_of_the_hosts);
    transport_run();
}

static void a_reader_that_started_after_the_hosts_handlers_is_not_forgotten(void)
{
    run_with_an_early_reader();
    fork_and_retry(wait_for_the_newcomer, true);
}

static int real_root;

static void hide_proc(void)
{
    assert_int_equal(chroot(scratch(".")), 0);
}

static void show_proc(void)
{
    assert_true(!fchdir(real_root) && !chroot("."));
}

static void nor_is_it_where_there_is_no_proc(void)
{
    if (chroot("/"))
        scenario_skip("it needs chroot");
    real_root = open("/", O_PATH | O_CLOEXEC);
    pthread_atfork(NULL, NULL, hide_proc);
    run_with_an_early_reader();
    pthread_atfork(NULL, NULL, show_proc);
    fork_and_retry(wait_for_the_newcomer, true);
}

static void do_nothing(void)
{
    pause();
}

static void start_an_idle_thread(void)
{
    crew_start(1, do_nothing);
}

static void an_early_thread_does_not_keep_the_parents_sections_open(void)
{
    need_children_to_write();
    pthread_atfork(NULL, NULL, start_an_idle_thread);
    a_library_imports_the_handlers_and_never_calls_them();
}

static void read_on_a_thread_that_stays(void)
{
    lock_liburcu();
    unlock_liburcu();
    raise_event(EVENT_COUNT);
    pause();
}

static void start_a_reader_that_stays(void)
{
    unsigned before = raised(EVENT_COUNT);
    crew_start(1, read_on_a_thread_that_stays);
    assert_eventually(raised(EVENT_COUNT) > before);
}

static void and_nor_does_an_early_reader(void)
{
    need_children_to_write();
    library_open(URCU_WITH_HANDLERS);
    find_liburcus_read_calls();
    pthread_atfork(NULL, NULL, start_a_reader_that_stays);
    a_library_imports_the_handlers_and_never_calls_them();
}

static void let_the_stuck_reader_go(void)
{
    resume();
    sleep_ms(200);
}

static void a_fork_that_gave_up_does_not_guess_whose_the_readers_are(void)
{
    need_children_to_write();
    pthread_atfork(let_the_stuck_reader_go, NULL, start_an_idle_thread);
    transport_run();
    struct crew *reader = stall_a_reader();
    struct crew *host = start_a_stuck_period_of_the_hosts();
    fork_and_retry(be_a_child_that_never_reclaims, false);
    crew_join(reader);
    crew_join(host);
}

static void linger(void)
{
    sleep_ms(40);
}

static void fill_own_stack(void)
{
    volatile char junk[48 << 10];
    for (size_t i = 0; i < sizeof junk; i++)
        junk[i] = 1;
}

static void use_the_stacks_of_the_parents_threads(void)
{
    crew_join(crew_start(4, fill_own_stack));
}

static void a_handler_installed_before_ours_may_start_threads(void)
{
    need_children_to_write();
    pthread_atfork(NULL, NULL, use_the_stacks_of_the_parents_threads);
    transport_run();
    struct crew *writer = stall_in(INIT_HOOK, write_net);
    fork_a_whole_child();
    resume();
    crew_join(writer);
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

static void load_another_copy_during_the_fork(void)
{
    read_net();
    raise_event(EVENT_COUNT);
    await_fork();
    transport_run_from(STATIC_TRANSPORT);
    write_net();
    resume();
}

/* The new copy has a grace thread at work, which the child lacks. */
static void a_copy_that_is_loaded_while_a_fork_waits_takes_part(void)
{
    need_children_to_write();
    transport_run();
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

static void handlers_installed_before_ours_may_read(void)
{
    pthread_atfork(read_net, read_net, read_net);
    transport_run();
    write_net();
    fork_a_whole_child();
    use_net_fully();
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
        SCENARIO(a_library_imports_the_handlers_and_never_calls_them),
        SCENARIO(a_fork_gives_up_on_a_stuck_grace_period_of_the_host),
        SCENARIO(a_later_fork_has_all_its_patience_again),
        SCENARIO(a_first_fork_gives_up_too_if_the_host_used_liburcu_first),
        SCENARIO(a_first_fork_is_whole_if_the_host_used_liburcu_first),
        SCENARIO(a_host_with_one_thread_and_liburcu_still_has_one_at_its_fork),
        SCENARIO(handlers_installed_after_ours_may_write),
        SCENARIO(handlers_installed_between_two_copies_may_do_anything),
        SCENARIO(a_handler_between_copies_on_two_liburcus_finds_both_ready),
        SCENARIO(a_section_that_the_hosts_grace_period_waits_for_may_load),
        SCENARIO(a_handler_installed_before_ours_may_start_threads),
        SCENARIO(a_thread_that_an_earlier_handler_started_reads_once_the_fork_is_over),
        SCENARIO(a_reader_that_started_after_the_hosts_handlers_is_not_forgotten),
        SCENARIO(nor_is_it_where_there_is_no_proc),
        SCENARIO(an_early_thread_does_not_keep_the_parents_sections_open),
        SCENARIO(and_nor_does_an_early_reader),
        SCENARIO(a_fork_that_gave_up_does_not_guess_whose_the_readers_are),
        SCENARIO(forks_that_queue_for_long_all_give_whole_children),
        SCENARIO(a_copy_that_is_loaded_while_a_fork_waits_takes_part),
        SCENARIO(handlers_installed_before_ours_may_read),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

/* Fork handlers from before plugreg was loaded. They run after ours, but in a child before. */
#include "tests/hosts/forking.h"

#include <sched.h>
#include <unistd.h>

static action *lock_liburcu, *unlock_liburcu, *use_liburcu;
static struct crew *newcomer;

/* Installs the handlers, and then loads plugreg. */
static void run_after(action *before_fork, action *in_the_child)
{
    need_children_to_write();
    pthread_atfork(before_fork, NULL, in_the_child);
    transport_run();
    use_liburcu = function_of(URCU_ALONE, "use_liburcu");
    lock_liburcu = function_of(URCU_ALONE, "urcu_bp_read_lock");
    unlock_liburcu = function_of(URCU_ALONE, "urcu_bp_read_unlock");
}

static void one_may_read(void)
{
    pthread_atfork(read_net, read_net, read_net);
    transport_run();
    write_net();
    fork_a_whole_child();
    use_net_fully();
}

static struct crew *pool;

static void read_and_stall(void)
{
    read_and_pin();
    stall();
}

static void shut_the_pool_down(void)
{
    resume();
    crew_join(pool);
}

/* As those of OpenBLAS and gRPC do with their workers. */
static void one_may_join_a_thread_that_has_read(void)
{
    run_after(shut_the_pool_down, NULL);
    pool = crew_start(1, read_and_stall);
    await_stall();
    fork_and_retry(be_a_whole_child, false);
    use_net_fully();
}

static void read_in_new_threads(void)
{
    crew_join(crew_start(2, read_net));
    crew_join(crew_start(2, use_liburcu));
}

static void one_may_wait_for_first_reads_and_grace_periods(void)
{
    run_after(read_in_new_threads, NULL);
    fork_a_whole_child();
    use_net_fully();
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

static void one_may_start_threads(void)
{
    run_after(NULL, use_the_stacks_of_the_parents_threads);
    struct crew *writer = stall_in(INIT_HOOK, write_net);
    fork_a_whole_child();
    resume();
    crew_join(writer);
}

static void start_a_reader_of_the_hosts(void)
{
    newcomer = crew_start(1, stall_in_the_hosts_section);
    await_stall();
}

static void start_a_reader_of_ours(void)
{
    newcomer = stall_a_reader();
}

static void join_the_newcomer(void)
{
    crew_join(newcomer);
    be_a_whole_child();
}

static void wait_for_the_newcomer(void)
{
    write_net();
    find_the_section_open();
    resume();
    join_the_newcomer();
}

static void start_a_reader_that_meets_the_fork(void)
{
    newcomer = crew_start_waiting(1, read_net);
}

static void a_thread_that_one_starts_reads_once_the_fork_is_over(void)
{
    run_after(NULL, start_a_reader_that_meets_the_fork);
    fork_and_retry(join_the_newcomer, true);
}

static void a_reader_of_the_hosts_that_one_starts_is_not_forgotten(void)
{
    run_after(NULL, start_a_reader_of_the_hosts);
    fork_and_retry(wait_for_the_newcomer, true);
}

static void nor_is_it_after_liburcus_handlers(void)
{
    install_urcu_handlers();
    a_reader_of_the_hosts_that_one_starts_is_not_forgotten();
}

static void nor_is_it_where_there_is_no_proc(void)
{
    hide_proc_in_children();
    run_after(NULL, start_a_reader_of_the_hosts);
    pthread_atfork(NULL, NULL, show_proc);
    fork_and_retry(wait_for_the_newcomer, true);
}

static void an_early_thread_does_not_keep_the_parents_sections_open(void)
{
    run_after(NULL, start_an_idle_thread);
    fork_behind_a_stuck_reader();
    fork_inside_a_section();
}

static void read_liburcu(void)
{
    lock_liburcu();
    unlock_liburcu();
}

static void read_on_a_thread_that_stays(void)
{
    read_liburcu();
    raise_event(EVENT_COUNT);
    pause();
}

static void start_a_reader_that_stays(void)
{
    unsigned before = raised(EVENT_COUNT);
    crew_start(1, read_on_a_thread_that_stays);
    assert_eventually(raised(EVENT_COUNT) > before);
}

/* It gets the stack, and so the pthread_t, of the parent's reader. */
static void nor_does_an_early_reader(void)
{
    run_after(NULL, start_a_reader_that_stays);
    fork_behind_a_stuck_reader();
    fork_inside_a_section();
}

static void start_a_period_of_the_hosts(void)
{
    newcomer = crew_start(1, use_liburcu);
    sleep_ms(50);
}

static void an_early_grace_period_gets_past_the_parents_sections(void)
{
    run_after(NULL, start_a_period_of_the_hosts);
    struct crew *reader = crew_start(1, stall_in_the_hosts_section);
    await_stall();
    fork_and_retry(join_the_newcomer, true);
    resume();
    crew_join(reader);
}

static bool is_child;

static void fork_in_this_section(void)
{
    pid_t child = fork();
    if (child)
        child_join(child);
    else
        is_child = true;
}

/* It waits for the section of the thread that forked, so it keeps its lock. */
static void an_early_grace_period_needs_no_proc(void)
{
    hide_proc_in_children();
    run_after(NULL, start_a_period_of_the_hosts);
    pthread_atfork(NULL, NULL, show_proc);
    net->in_section(fork_in_this_section);
    if (is_child)
        join_the_newcomer();
}

static void fork_and_release_the_newcomer(void)
{
    fork_and_retry(be_a_whole_child, false);
    resume();
    crew_join(newcomer);
    use_net_fully();
}

static void a_section_that_began_during_the_fork_ends_in_the_child(void)
{
    run_after(start_a_reader_of_ours, start_a_reader_that_stays);
    fork_and_release_the_newcomer();
}

static void so_does_one_of_the_hosts(void)
{
    run_after(start_a_reader_of_the_hosts, start_a_reader_that_stays);
    fork_and_release_the_newcomer();
}

/* The handlers of liburcu's call_rcu start such a thread. */
static void so_does_it_under_an_early_grace_period(void)
{
    run_after(start_a_reader_of_the_hosts, start_a_period_of_the_hosts);
    fork_and_retry(join_the_newcomer, false);
    resume();
    crew_join(newcomer);
}

static void use_liburcu_here_and_in_a_thread(void)
{
    use_liburcu();
    crew_join(crew_start(1, use_liburcu));
}

static void one_may_use_liburcu_in_the_child(void)
{
    run_after(NULL, use_liburcu_here_and_in_a_thread);
    fork_while_the_hosts_grace_period_is_stuck(be_a_whole_child);
}

static void so_may_one_that_follows_liburcus_handlers(void)
{
    install_urcu_handlers();
    run_after(NULL, use_liburcu_here_and_in_a_thread);
    fork_behind_a_stuck_reader();
}

static void fork_and_leave(void)
{
    fork_and_retry(leave_at_once, false);
}

/* So may a malloc that is traced, when plugreg's handler first uses its TLS. */
static void one_may_make_a_first_read_under_liburcus_locks(void)
{
    run_after(read_liburcu, NULL);
    install_urcu_handlers();
    crew_join(crew_start(1, fork_and_leave));
}

static action *take_another_lock_of_liburcus;

static void set_up_a_worker(void)
{
    crew_join(crew_start(1, take_another_lock_of_liburcus));
}

static void one_from_before_those_may_join_a_thread_that_does_not_read(void)
{
    need_children_to_write();
    pthread_atfork(NULL, NULL, set_up_a_worker);
    install_urcu_handlers();
    transport_run();
    take_another_lock_of_liburcus = function_of(URCU_ALONE, "make_call_rcu_data");
    fork_a_whole_child();
}

/* The first process of a PID namespace has the id 1, in the parent's as in the child's. */
static void enter_a_pid_namespace(void)
{
    assert_int_equal(unshare(CLONE_NEWPID), 0);
}

static void fork_as_process_1(void)
{
    assert_int_equal(getpid(), 1);
    run_after(enter_a_pid_namespace, start_a_reader_of_the_hosts);
    fork_and_retry(wait_for_the_newcomer, false);
    _exit(0);
}

static void a_child_may_have_its_parents_process_id(void)
{
    need_children_to_write();
    make_a_pid_namespace();
    in_child(fork_as_process_1);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(one_may_read),
        SCENARIO(one_may_join_a_thread_that_has_read),
        SCENARIO(one_may_wait_for_first_reads_and_grace_periods),
        SCENARIO(one_may_start_threads),
        SCENARIO(a_thread_that_one_starts_reads_once_the_fork_is_over),
        SCENARIO(a_reader_of_the_hosts_that_one_starts_is_not_forgotten),
        SCENARIO(nor_is_it_after_liburcus_handlers),
        SCENARIO(nor_is_it_where_there_is_no_proc),
        SCENARIO(an_early_thread_does_not_keep_the_parents_sections_open),
        SCENARIO(nor_does_an_early_reader),
        SCENARIO(an_early_grace_period_gets_past_the_parents_sections),
        SCENARIO(an_early_grace_period_needs_no_proc),
        SCENARIO(a_section_that_began_during_the_fork_ends_in_the_child),
        SCENARIO(so_does_one_of_the_hosts),
        SCENARIO(so_does_it_under_an_early_grace_period),
        SCENARIO(one_may_use_liburcu_in_the_child),
        SCENARIO(so_may_one_that_follows_liburcus_handlers),
        SCENARIO(one_may_make_a_first_read_under_liburcus_locks),
        SCENARIO(one_from_before_those_may_join_a_thread_that_does_not_read),
        SCENARIO(a_child_may_have_its_parents_process_id),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

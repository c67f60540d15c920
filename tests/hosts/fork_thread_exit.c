/* A fork meets an exiting thread inside a lock of liburcu's, such as the one its handlers miss. */
#include "tests/hosts/forking.h"

#include <dlfcn.h>
#include <sched.h>
#include <unistd.h>

/* An exiting thread takes the lock of the readers' list, and then that of the count of users. */
static _Thread_local unsigned locks_until_stall;
static unsigned stalls_in_lock = 2;
static bool hides_owner;
static action *wait_in_lock = stall;
static pthread_mutex_t *stalled_lock;

/* Stands in for libc's. */
int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    static int (*libc_lock)(pthread_mutex_t * mutex);
    if (!libc_lock)
        *(void **)&libc_lock = dlsym(RTLD_NEXT, "pthread_mutex_lock");
    int error = libc_lock(mutex);
    if (locks_until_stall && is_in_liburcu(mutex) && !--locks_until_stall) {
        if (hides_owner) {
            mutex->__data.__owner = 0;
            mutex->__data.__nusers = 0;
        }
        stalled_lock = mutex;
        wait_in_lock();
        mutex->__data.__nusers = 1;
    }
    return error;
}

static void read_and_exit(void)
{
    read_net();
    locks_until_stall = stalls_in_lock;
}

static void use_liburcu_and_exit(void)
{
    function_of(URCU_ALONE, "use_liburcu")();
    locks_until_stall = stalls_in_lock;
}

static void read_in_a_new_thread_and_exit(void)
{
    crew_join(crew_start(1, read_net));
    use_net_fully();
}

static void fork_beside_a_leaver(void (*child)(void))
{
    transport_run();
    library_open(URCU_ALONE);
    struct crew *leaver = crew_start(1, read_and_exit);
    await_stall();
    in_child(child);
    resume();
    crew_join(leaver);
}

static void a_child_has_new_threads_and_exits(void)
{
    fork_beside_a_leaver(read_in_a_new_thread_and_exit);
}

/* glibc notes the owner a few instructions after it has taken a lock. */
static void so_does_one_whose_lock_names_no_owner_yet(void)
{
    hides_owner = true;
    a_child_has_new_threads_and_exits();
}

static void so_does_one_beside_the_hosts_handlers(void)
{
    /* With another thread about, plugreg first sees liburcu's locks at this fork. */
    library_open(URCU_ALONE);
    struct crew *other = crew_start(1, stall);
    await_stall();
    transport_open();
    resume();
    crew_join(other);
    install_urcu_handlers();
    a_child_has_new_threads_and_exits();
}

static struct crew *newcomer;

static void start_a_reader(void)
{
    newcomer = crew_start_waiting(1, function_of(URCU_ALONE, "use_liburcu"));
}

static void join_the_reader(void)
{
    crew_join(newcomer);
}

static void a_thread_that_already_waits_for_the_lock_is_woken(void)
{
    need_children_to_write();
    pthread_atfork(NULL, NULL, start_a_reader);
    transport_open();
    install_urcu_handlers();
    pthread_atfork(NULL, NULL, join_the_reader);
    a_child_has_new_threads_and_exits();
}

static void so_is_one_that_waits_for_the_list_with_no_owner_noted(void)
{
    need_children_to_write();
    stalls_in_lock = 1;
    hides_owner = true;
    pthread_atfork(NULL, NULL, start_a_reader);
    transport_open();
    pthread_atfork(NULL, NULL, join_the_reader);
    a_child_has_new_threads_and_exits();
}

static void start_a_grace_period(void)
{
    newcomer = crew_start_waiting(1, function_of(URCU_ALONE, "urcu_bp_synchronize_rcu"));
}

static void so_is_one_that_waits_for_it_in_a_grace_period(void)
{
    stalls_in_lock = 1;
    pthread_atfork(NULL, NULL, start_a_grace_period);
    transport_open();
    pthread_atfork(NULL, NULL, join_the_reader);
    a_child_has_new_threads_and_exits();
}

static void spin(void)
{
}

static void doze(void)
{
    sleep_ms(1);
}

static void start_restless_threads(void)
{
    crew_repeat(1, spin);
    crew_repeat(32, doze);
}

static void restless_threads_are_not_taken_for_its_holder(void)
{
    stalls_in_lock = 1;
    hides_owner = true;
    pthread_atfork(NULL, NULL, start_restless_threads);
    a_child_has_new_threads_and_exits();
}

/* Like a thread that has lost its core, one in vfork neither runs nor sleeps in the usual way. */
static void lose_the_core(void)
{
    raise_event(EVENT_COUNT);
    pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (!child) {
        usleep(300000); /* NOLINT(clang-analyzer-unix.Vfork) */
        _exit(0);
    }
    assert_int_not_equal(stalled_lock->__data.__lock, 0);
    assert_int_equal(stalled_lock->__data.__owner, 0);
}

static void start_a_leaver(void)
{
    newcomer = crew_start(1, use_liburcu_and_exit);
    assert_eventually(raised(EVENT_COUNT));
}

static void a_lock_that_a_thread_of_the_child_has_half_taken_stays_its(void)
{
    stalls_in_lock = 1;
    hides_owner = true;
    wait_in_lock = lose_the_core;
    pthread_atfork(NULL, NULL, start_a_leaver);
    transport_run();
    pthread_atfork(NULL, NULL, join_the_reader);
    in_child(read_in_a_new_thread_and_exit);
}

static void be_told(void)
{
    crew_join(crew_start(1, read_net));
    write_net();
    expect_failure(net->drain(DRAIN_MS, &why), PLUGREG_UNAVAILABLE, "so it never reclaims");
    _exit(0);
}

static void start_a_reader_of_ours(void)
{
    newcomer = crew_start(1, read_net);
    sleep_ms(50);
}

static void without_proc_a_child_cannot_tell_and_says_so(void)
{
    stalls_in_lock = 1;
    hides_owner = true;
    hide_proc_in_children();
    pthread_atfork(NULL, NULL, start_a_reader_of_ours);
    transport_open();
    pthread_atfork(NULL, NULL, show_proc);
    pthread_atfork(NULL, NULL, join_the_reader);
    fork_beside_a_leaver(be_told);
}

/* The first thread that starts in a new PID namespace has the id 2. */
static void stall_as_thread_2(void)
{
    stalled_lock->__data.__owner = 2;
    stall();
}

static void enter_a_pid_namespace(void)
{
    if (unshare(CLONE_NEWPID))
        scenario_skip("it needs a PID namespace");
}

static void nor_can_one_whose_thread_has_the_holders_id(void)
{
    stalls_in_lock = 1;
    wait_in_lock = stall_as_thread_2;
    pthread_atfork(enter_a_pid_namespace, NULL, start_an_idle_thread);
    fork_beside_a_leaver(be_told);
}

static void a_lock_that_was_half_taken_at_load_is_found_at_the_fork(void)
{
    struct crew *leaver = crew_start(1, use_liburcu_and_exit);
    await_stall();
    resume();
    crew_join(leaver);
    function_of(URCU_ALONE, "use_liburcu")();
    stalled_lock->__data.__lock = 1;
    transport_open();
    stalled_lock->__data.__lock = 0;
    in_child(leave_at_once);
    a_child_has_new_threads_and_exits();
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(a_child_has_new_threads_and_exits),
        SCENARIO(so_does_one_whose_lock_names_no_owner_yet),
        SCENARIO(so_does_one_beside_the_hosts_handlers),
        SCENARIO(a_thread_that_already_waits_for_the_lock_is_woken),
        SCENARIO(so_is_one_that_waits_for_the_list_with_no_owner_noted),
        SCENARIO(so_is_one_that_waits_for_it_in_a_grace_period),
        SCENARIO(restless_threads_are_not_taken_for_its_holder),
        SCENARIO(a_lock_that_a_thread_of_the_child_has_half_taken_stays_its),
        SCENARIO(without_proc_a_child_cannot_tell_and_says_so),
        SCENARIO(nor_can_one_whose_thread_has_the_holders_id),
        SCENARIO(a_lock_that_was_half_taken_at_load_is_found_at_the_fork),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

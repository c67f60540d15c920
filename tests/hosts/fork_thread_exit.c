/* A fork meets an exiting thread: in a key's destructor, or inside one of liburcu's locks. */
#include "tests/hosts/forking.h"

#include <dlfcn.h>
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

static void a_child_exits(void)
{
    fork_beside_a_leaver(read_and_pin);
}

static void a_child_has_new_threads_and_exits(void)
{
    need_children_to_write();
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
    run_during_a_grace_period_of_the_hosts();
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

static void an_early_thread_waits_only_for_the_hosts_handlers(void)
{
    pthread_atfork(NULL, NULL, start_a_reader);
    transport_open();
    install_urcu_handlers();
    pthread_atfork(NULL, NULL, join_the_reader);
    a_child_has_new_threads_and_exits();
}

static void start_a_grace_period(void)
{
    newcomer = crew_start(1, function_of(URCU_ALONE, "urcu_bp_synchronize_rcu"));
    sleep_ms(50);
}

static void an_early_grace_period_gets_a_half_taken_list_without_proc(void)
{
    stalls_in_lock = 1;
    hides_owner = true;
    hide_proc_in_children();
    pthread_atfork(NULL, NULL, start_a_grace_period);
    transport_open();
    pthread_atfork(NULL, NULL, show_proc);
    pthread_atfork(NULL, NULL, join_the_reader);
    a_child_has_new_threads_and_exits();
}

static void linger_in_the_lock(void)
{
    raise_event(EVENT_COUNT);
    sleep_ms(200);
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
    need_children_to_write();
    hides_owner = true;
    wait_in_lock = linger_in_the_lock;
    pthread_atfork(NULL, NULL, start_a_leaver);
    transport_run();
    pthread_atfork(NULL, NULL, join_the_reader);
    in_child(read_in_a_new_thread_and_exit);
}

static void so_does_the_lists(void)
{
    stalls_in_lock = 1;
    a_lock_that_a_thread_of_the_child_has_half_taken_stays_its();
}

/* The first thread that starts in a new PID namespace has the id 2. */
static void stall_as_thread_2(void)
{
    stalled_lock->__data.__owner = 2;
    stall();
}

static void a_thread_that_has_the_holders_id_is_not_taken_for_it(void)
{
    stalls_in_lock = 1;
    wait_in_lock = stall_as_thread_2;
    pthread_atfork(make_a_pid_namespace, NULL, start_an_idle_thread);
    a_child_has_new_threads_and_exits();
}

static pthread_key_t early_key, other_key;

static void stall_in_a_destructor(void *unused)
{
    (void)unused;
    stall();
}

static void read_and_stall_at_exit(void)
{
    read_net();
    pthread_setspecific(early_key, &early_key);
}

static void set_a_key_and_stall(void)
{
    pthread_setspecific(other_key, &other_key);
    stall();
}

static void stay(void)
{
    raise_event(EVENT_COUNT);
    pause();
}

static void read_for_ever(void)
{
    net->in_section(stay);
}

/* The first thread gets the stack. Its exit must not end the section of the second. */
static void exit_beside_a_reader(void)
{
    struct crew *heir = crew_start(1, set_a_key_and_stall);
    await_stall();
    crew_start(1, read_for_ever);
    assert_eventually(raised(EVENT_COUNT));
    resume();
    crew_join(heir);
    write_net();
    find_the_section_open();
    _exit(0);
}

static void make_keys(void)
{
    need_children_to_write();
    assert_int_equal(pthread_key_create(&early_key, stall_in_a_destructor), 0);
    assert_int_equal(pthread_key_create(&other_key, NULL), 0);
}

static void fork_beside_a_destructor(void)
{
    struct crew *leaver = crew_start(1, read_and_stall_at_exit);
    await_stall();
    in_child(exit_beside_a_reader);
    resume();
    crew_join(leaver);
}

/* glibc leaves the key values of a thread in its destructors to the next thread on that stack. */
static void a_thread_that_inherits_a_record_frees_no_other(void)
{
    make_keys();
    transport_run();
    fork_beside_a_destructor();
}

static void nor_does_it_after_liburcus_handlers(void)
{
    make_keys();
    install_urcu_handlers();
    transport_run();
    fork_beside_a_destructor();
}

static void nor_does_it_before_them(void)
{
    make_keys();
    transport_run();
    install_urcu_handlers();
    fork_beside_a_destructor();
}

static void nor_at_a_first_fork_under_them(void)
{
    make_keys();
    run_during_a_grace_period_of_the_hosts();
    install_urcu_handlers();
    assert_null(liburcus_own_record());
    fork_beside_a_destructor();
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(a_child_exits),
        SCENARIO(a_child_has_new_threads_and_exits),
        SCENARIO(so_does_one_whose_lock_names_no_owner_yet),
        SCENARIO(so_does_one_beside_the_hosts_handlers),
        SCENARIO(an_early_thread_waits_only_for_the_hosts_handlers),
        SCENARIO(an_early_grace_period_gets_a_half_taken_list_without_proc),
        SCENARIO(a_lock_that_a_thread_of_the_child_has_half_taken_stays_its),
        SCENARIO(so_does_the_lists),
        SCENARIO(a_thread_that_has_the_holders_id_is_not_taken_for_it),
        SCENARIO(a_thread_that_inherits_a_record_frees_no_other),
        SCENARIO(nor_does_it_after_liburcus_handlers),
        SCENARIO(nor_does_it_before_them),
        SCENARIO(nor_at_a_first_fork_under_them),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

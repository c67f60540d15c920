#include "tests/hosts/forking.h"

#include "registry/base/clock.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATIENCE_MS 750
#define TRY_AGAIN 3

bool children_may_write(void)
{
#ifdef NO_THREADS_AFTER_FORK
    static bool told;
    if (!__atomic_exchange_n(&told, true, __ATOMIC_RELAXED))
        fputs("skipped: a child's writes, since " NO_THREADS_AFTER_FORK "\n", stderr);
    return false;
#else
    return true;
#endif
}

void need_children_to_write(void)
{
#ifdef UNDER_ASAN
    scenario_skip("AddressSanitizer may leave its allocator locked in a child that must go on");
#endif
    if (!children_may_write())
        scenario_skip("this scenario is about them");
}

void be_a_whole_child(void)
{
    read_and_pin();
    if (children_may_write())
        use_net_fully();
    _exit(0);
}

void be_a_child_that_never_reclaims(void)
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

void leave_at_once(void)
{
    _exit(0);
}

/* A sanitizer's allocator is not locked for a fork, so a child may find it locked for ever. */
#if defined(UNDER_ASAN) || defined(UNDER_TSAN)
#define MAY_FIND_THE_ALLOCATOR_LOCKED true
#else
#define MAY_FIND_THE_ALLOCATOR_LOCKED false
#endif

static bool asks_for_another_try(int status)
{
    if (!MAY_FIND_THE_ALLOCATOR_LOCKED || !WIFSIGNALED(status) || WTERMSIG(status) != SIGALRM)
        return WIFEXITED(status) && WEXITSTATUS(status) == TRY_AGAIN;
    fputs("forking again: the sanitizer's allocator seems to be stuck\n", stderr);
    return true;
}

void fork_and_retry(void (*body)(void), bool needs_a_quick_fork)
{
    children_may_write(); /* said here, and not by each child */
    int status = -1, tries = 0;
    do {
        int64_t deadline = clock_after_ms(PATIENCE_MS);
        pid_t child = fork();
        if (!child) {
            if (needs_a_quick_fork && clock_now() > deadline)
                _exit(TRY_AGAIN);
            if (MAY_FIND_THE_ALLOCATOR_LOCKED)
                alarm(3U << tries);
            body();
        }
        assert_true(child > 0 && waitpid(child, &status, 0) == child);
    } while (asks_for_another_try(status) && ++tries < 5);
    assert_int_equal(status, 0);
}

static void do_nothing(void)
{
    pause();
}

void start_an_idle_thread(void)
{
    crew_start(1, do_nothing);
}

void make_a_pid_namespace(void)
{
    if (unshare(CLONE_NEWPID))
        scenario_skip("it needs a PID namespace");
}

static int real_root;

static void hide_proc(void)
{
    assert_int_equal(chroot(scratch(".")), 0);
}

void hide_proc_in_children(void)
{
    if (chroot("/"))
        scenario_skip("it needs chroot");
    real_root = open("/", O_PATH | O_CLOEXEC);
    pthread_atfork(NULL, NULL, hide_proc);
}

void show_proc(void)
{
    assert_true(!fchdir(real_root) && !chroot("."));
}

void find_the_section_open(void)
{
    expect_failure(net->drain(50, &why), PLUGREG_TIMEOUT, "read section");
}

static pid_t forked;

static void swap_and_fork(void)
{
    write_net();
    crew_join(crew_start(1, find_the_section_open));
    forked = fork();
    if (!forked && children_may_write())
        crew_join(crew_start(1, find_the_section_open));
}

void fork_inside_a_section(void)
{
    net->in_section(swap_and_fork);
    if (!forked)
        be_a_whole_child();
    child_join(forked);
    use_net_fully();
}

void fork_behind_a_stuck_reader(void)
{
    struct crew *reader = stall_a_reader();
    write_net();
    expect_failure(net->drain(200, &why), PLUGREG_TIMEOUT, "read section");
    fork_a_whole_child();
    resume();
    crew_join(reader);
    use_net_fully();
}

void fork_while_the_hosts_grace_period_is_stuck(action *child)
{
    struct crew *reader = stall_a_reader();
    struct crew *host = start_a_stuck_period_of_the_hosts();
    fork_and_retry(child, false);
    resume();
    crew_join(reader);
    crew_join(host);
    use_net_fully();
}

void stall_in_the_hosts_section(void)
{
    function_of(URCU_ALONE, "urcu_bp_read_lock")();
    stall();
    function_of(URCU_ALONE, "urcu_bp_read_unlock")();
}

static void load_and_start(void)
{
    transport_run();
}

void run_during_a_grace_period_of_the_hosts(void)
{
    library_open(URCU_ALONE);
    struct crew *reader = crew_start(1, stall_in_the_hosts_section);
    await_stall();
    struct crew *host = start_a_stuck_period_of_the_hosts();
    crew_join(crew_start(1, load_and_start));
    resume();
    crew_join(reader);
    crew_join(host);
}

/* What a host asks of the kernel: a seccomp filter, a core for a thread, its signals. */
#include "tests/hosts/host.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

static void without_membarrier_all_works_with_fences(void)
{
    deny_system_call(SYS_membarrier);
    transport_run();
    assert_non_null(net->slow_reason());
    struct crew *readers = crew_repeat(4, read_and_pin);
    for (int i = 0; i < 30; i++)
        use_net_fully();
    crew_join(readers);
}

static void membarrier_denied_after_load_stops_only_reclaiming(void)
{
    transport_run();
    drain_net();
    deny_system_call(SYS_membarrier);
    write_net();
    assert_int_equal(net->send(), 2);
    expect_failure(net->drain(DRAIN_MS, &why), PLUGREG_UNAVAILABLE,
                   "membarrier(2) has been denied");
    crew_join(crew_start(2, read_and_pin));
    net->stop();
    assert_int_equal(raised(FINI_HOOK), 0);
}

static cpu_set_t process_cores;

static void check_own_placement(void)
{
    cpu_set_t cores;
    sched_getaffinity(0, sizeof cores, &cores);
    assert_true(CPU_EQUAL(&cores, &process_cores));
    assert_int_equal(sched_getscheduler(0), SCHED_OTHER);
    stall();
}

static void write_as_a_progress_thread(void)
{
    cpu_set_t core;
    CPU_ZERO(&core);
    CPU_SET((size_t)sched_getcpu(), &core);
    assert_int_equal(sched_setaffinity(0, sizeof core, &core), 0);
    if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){1}))
        assert_int_equal(sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0}), 0);
    read_net();
    write_net();
}

/* They would otherwise take time from a polling thread's core, or never get any. */
static void our_threads_do_not_inherit_a_writers_core_or_priority(void)
{
    sched_getaffinity(0, sizeof process_cores, &process_cores);
    transport_open();
    once_on(FINI_HOOK, check_own_placement);
    size_t threads = count_threads();
    net->start();
    assert_eventually(count_threads() <= threads + 1);
    crew_join(crew_start(1, write_as_a_progress_thread));
    await_stall();
    resume();
    drain_net();
}

static void our_threads_take_none_of_the_hosts_signals(void)
{
    transport_run();
    watch_own_files();
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &wanted, NULL);
    kill(getpid(), SIGTERM);
    await_others_blocked(); /* a thread that could take it has done so by now */
    int got;
    assert_int_equal(sigwait(&wanted, &got), 0);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(without_membarrier_all_works_with_fences),
        SCENARIO(membarrier_denied_after_load_stops_only_reclaiming),
        SCENARIO(our_threads_do_not_inherit_a_writers_core_or_priority),
        SCENARIO(our_threads_take_none_of_the_hosts_signals),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

/*
 * A host runs one grace period after another, and takes liburcu's lock back before anyone else gets
 * it. That is luck in real life, so here every try of plugreg's fails.
 */
#include "tests/hosts/forking.h"

#include <errno.h>
#include <unistd.h>

static bool always_loses;

/* Stands in for libc's. plugreg needs it for the second of the two locks. */
int pthread_mutex_trylock(pthread_mutex_t *mutex)
{
    if (always_loses && is_in_liburcu(mutex))
        return EBUSY;
    return pthread_mutex_timedlock(mutex, &(struct timespec){0}) ? EBUSY : 0;
}

static void linger(void)
{
    sleep_ms(1);
}

static void read_slowly(void)
{
    net->in_section(linger);
}

static void start_losing(void)
{
    transport_run();
    always_loses = true;
    crew_repeat(1, read_slowly);
    crew_repeat(1, function_of(URCU_ALONE, "use_liburcu"));
}

static void the_hosts_grace_periods_serve_a_drain(void)
{
    start_losing();
    use_net_fully();
    struct crew *reader = stall_a_reader();
    write_net();
    expect_failure(net->drain(200, &why), PLUGREG_TIMEOUT, "read section");
    resume();
    crew_join(reader);
    drain_net();
}

static void be_told(void)
{
    write_net();
    expect_failure(net->drain(DRAIN_MS, &why), PLUGREG_UNAVAILABLE, "so it never reclaims");
    _exit(0);
}

static bool is_forking, has_forked;

static void note_fork(void)
{
    __atomic_store_n(&is_forking, true, __ATOMIC_RELEASE);
}

static void read_first_during_the_fork(void)
{
    assert_eventually(__atomic_load_n(&is_forking, __ATOMIC_ACQUIRE));
    sleep_ms(100);
    read_net();
    sleep_ms(100);
    assert_false(__atomic_load_n(&has_forked, __ATOMIC_ACQUIRE));
}

static void a_fork_gives_up_in_the_end_and_lets_first_reads_pass(void)
{
    start_losing();
    pthread_atfork(note_fork, NULL, NULL);
    struct crew *newcomer = crew_start(1, read_first_during_the_fork);
    pid_t child = child_start(be_told);
    __atomic_store_n(&has_forked, true, __ATOMIC_RELEASE);
    crew_join(newcomer);
    child_join(child);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(the_hosts_grace_periods_serve_a_drain),
        SCENARIO(a_fork_gives_up_in_the_end_and_lets_first_reads_pass),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

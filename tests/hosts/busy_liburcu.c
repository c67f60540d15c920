/*
 * A host runs one grace period after another, and takes liburcu's lock back before anyone else gets
 * it. That is luck in real life, so here every try of plugreg's fails.
 */
#include "tests/hosts/forking.h"

#include <errno.h>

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

static void stop_losing(void)
{
    always_loses = false;
}

static void a_fork_need_not_win_the_locks(void)
{
    pthread_atfork(NULL, NULL, stop_losing);
    start_losing();
    fork_a_whole_child();
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(the_hosts_grace_periods_serve_a_drain),
        SCENARIO(a_fork_need_not_win_the_locks),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

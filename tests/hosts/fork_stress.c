/*
 * Forks beside two copies of plugreg and another user of liburcu, while threads come and go and
 * write or fork from inside read sections. FORKS sets how many each scenario makes.
 */
#include "tests/hosts/forking.h"

#include <sched.h>
#include <unistd.h>

static const struct transport *first, *second;
static action *use_liburcu;
static int forks = 100;

static void read_both(void)
{
    assert_in_range(first->send(), 1, 2);
    assert_in_range(second->send(), 1, 2);
}

static void come_and_go(void)
{
    crew_join(crew_start(2, read_both));
}

/* So each copy's grace periods wait for a reader that wants the other's writer lock. */
static void update_both(void)
{
    static unsigned rounds;
    const char *route = rounds++ % 2 ? "via one" : "via two";
    expect_ok(first->update("NET_ROUTE", route, &why));
    expect_ok(second->update("NET_ROUTE", route, &why));
}

static void update_in_a_section(void)
{
    first->in_section(update_both);
    sleep_ms(1);
}

static void use_all_in_child(void)
{
    come_and_go();
    swap_and_drain(first);
    swap_and_drain(second);
    use_liburcu();
    _exit(0);
}

static pid_t forked;

static void just_fork(void)
{
    forked = fork();
}

static void fork_in_a_section(void)
{
    first->in_section(just_fork);
    if (!forked)
        use_all_in_child();
    child_join(forked);
}

static void stress(void)
{
    need_children_to_write();
    first = net;
    second = transport_run_from(STATIC_TRANSPORT);
    if (!use_liburcu)
        use_liburcu = function_of(URCU_ALONE, "use_liburcu");
    struct crew *churn = crew_repeat(1, come_and_go), *writer = crew_repeat(1, update_in_a_section);
    for (int i = 0; i < forks; i++) {
        if (i % 2)
            fork_in_a_section();
        else
            fork_and_retry(use_all_in_child, true);
    }
    crew_join(churn);
    crew_join(writer);
}

static void two_copies(void)
{
    transport_run();
    stress();
}

static void use_one_core(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
}

static void two_copies_on_one_core(void)
{
    use_one_core();
    two_copies();
}

static void two_copies_after_the_hosts_handlers(void)
{
    install_urcu_handlers();
    two_copies();
}

static void two_copies_around_the_hosts_handlers(void)
{
    transport_run();
    install_urcu_handlers();
    stress();
}

static void two_copies_after_the_hosts_handlers_on_one_core(void)
{
    install_urcu_handlers();
    two_copies_on_one_core();
}

static void come_and_go_with_a_grace_period(void)
{
    crew_join(crew_start(2, use_liburcu));
}

static void two_copies_beside_the_hosts_own_grace_periods(void)
{
    need_children_to_write();
    transport_run();
    use_liburcu = function_of(URCU_ALONE, "use_liburcu");
    struct crew *host = crew_repeat(1, use_liburcu),
                *churn = crew_repeat(1, come_and_go_with_a_grace_period);
    stress();
    crew_join(churn);
    crew_join(host);
}

static void start_a_grace_period(void)
{
    crew_start(1, use_liburcu);
    sched_yield();
}

static void the_same_with_a_handler_that_starts_one(void)
{
    pthread_atfork(NULL, NULL, start_a_grace_period);
    two_copies_beside_the_hosts_own_grace_periods();
}

static void the_same_on_one_core(void)
{
    use_one_core();
    the_same_with_a_handler_that_starts_one();
}

int main(int argc, char **argv)
{
    (void)argc;
    const char *wanted = getenv("FORKS");
    forks = wanted ? (int)strtol(wanted, NULL, 10) : forks;
    scenarios_allow_seconds((unsigned)forks / 10);
    const struct scenario scenarios[] = {
        SCENARIO(two_copies),
        SCENARIO(two_copies_on_one_core),
        SCENARIO(two_copies_after_the_hosts_handlers),
        SCENARIO(two_copies_around_the_hosts_handlers),
        SCENARIO(two_copies_after_the_hosts_handlers_on_one_core),
        SCENARIO(two_copies_beside_the_hosts_own_grace_periods),
        SCENARIO(the_same_with_a_handler_that_starts_one),
        SCENARIO(the_same_on_one_core),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

/* A host that uses liburcu-bp too, or has fork handlers of its own. */
#include "tests/hosts/forking.h"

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
    assert_int_equal(pthread_atfork(function_of(LIBURCU, "urcu_bp_before_fork"),
                                    function_of(LIBURCU, "urcu_bp_after_fork_parent"),
                                    function_of(LIBURCU, "urcu_bp_after_fork_child")),
                     0);
    transport_run();
    fork_a_whole_child();
    use_net_fully();
}

/* As lttng-ust does without its fork wrapper. The reader is in its section at the fork. */
static void a_library_imports_the_handlers_and_never_calls_them(void)
{
    library_open(URCU_WITH_HANDLERS);
    transport_run();
    drain_net();
    await_reclaimer_at_rest();
    struct crew *reader = stall_a_reader();
    fork_a_whole_child();
    resume();
    crew_join(reader);
}

static void handlers_installed_after_ours_may_write(void)
{
    need_children_to_write();
    transport_run();
    pthread_atfork(write_net, write_net, write_net);
    fork_a_whole_child();
    use_net_fully();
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
        SCENARIO(a_library_imports_the_handlers_and_never_calls_them),
        SCENARIO(handlers_installed_after_ours_may_write),
        SCENARIO(handlers_installed_before_ours_may_read),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

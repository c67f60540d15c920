/* A host that uses liburcu-bp too, and installs its fork handlers itself. */
#include "tests/hosts/forking.h"

#include <dlfcn.h>

static void install_urcu_handlers(void)
{
    void *urcu = dlopen("liburcu-bp.so.8", RTLD_NOW);
    assert_non_null(urcu);
    void (*before)(void), (*in_parent)(void), (*in_new_child)(void);
    *(void **)&before = dlsym(urcu, "urcu_bp_before_fork");
    *(void **)&in_parent = dlsym(urcu, "urcu_bp_after_fork_parent");
    *(void **)&in_new_child = dlsym(urcu, "urcu_bp_after_fork_child");
    assert_int_equal(pthread_atfork(before, in_parent, in_new_child), 0);
}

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
    net->leave_urcu_fork_to_host();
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
        SCENARIO(handlers_installed_after_ours_may_write),
        SCENARIO(handlers_installed_before_ours_may_read),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

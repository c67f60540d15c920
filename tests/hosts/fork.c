/* A host forks at any time. */
#include "tests/hosts/forking.h"

#include <unistd.h>

static void a_child_forked_under_readers_reads_writes_and_drains(void)
{
    transport_run();
    struct crew *readers = crew_repeat(4, read_net);
    for (int i = 0; i < 20; i++) {
        write_net(); /* so that a swap is pending */
        fork_a_whole_child();
    }
    crew_join(readers);
    use_net_fully();
}

/* On a busy machine, a grace period or a load may outlast the fork's patience. */
static void be_any_child(void)
{
    read_net();
    if (!children_may_write())
        _exit(0);
    enum plugreg_status status = net->load(NET_PLUGIN(2), &why);
    if (!status)
        status = net->drain(DRAIN_MS, &why);
    expect_failure(status, status ? PLUGREG_UNAVAILABLE : PLUGREG_OK, status ? "forked" : "");
    _exit(0);
}

static void fork_a_child(void)
{
    fork_and_retry(be_any_child, false);
}

static void write_in_section(void)
{
    net->in_section(write_net);
    drain_net();
}

static void forks_race_writers_and_each_other(void)
{
    transport_run();
    struct crew *readers = crew_repeat(2, read_net), *writer = crew_repeat(1, write_in_section);
    struct crew *forker = crew_repeat(1, fork_a_child);
    for (int i = 0; i < 40; i++)
        fork_a_child();
    crew_join(forker);
    crew_join(writer);
    crew_join(readers);
    use_net_fully();
}

static void watch_anew(void)
{
    assert_int_equal(net->send(), 1);
    expect_ok(net->watch(&why));
    change_own_files();
    assert_eventually(net->send() == 2 && net->depth() == 2);
    drain_net();
    _exit(0);
}

static void parent_and_child_each_have_their_own_watch(void)
{
    need_children_to_write();
    name_settings_file();
    transport_run();
    watch_own_files();
    in_child(watch_anew);
    assert_eventually(net->send() == 2 && net->depth() == 2);
}

static void a_child_forked_inside_a_section_is_whole(void)
{
    transport_run();
    fork_inside_a_section();
}

static void a_child_forked_behind_a_stuck_reader_is_whole(void)
{
    transport_run();
    fork_behind_a_stuck_reader();
}

static void a_child_is_whole_though_a_fini_hook_was_running(void)
{
    transport_run();
    once_on(FINI_HOOK, stall);
    write_net();
    await_stall();
    fork_a_whole_child();
    resume();
    use_net_fully();
}

static void be_a_child_without_a_loader(void)
{
    read_and_pin();
    expect_failure(net->load(NET_PLUGIN(2), &why), PLUGREG_UNAVAILABLE, "in the dynamic loader");
    _exit(0);
}

static void a_child_forked_during_a_stuck_constructor_reads_and_cannot_load(void)
{
    transport_run();
    once_on(PLUGIN_CONSTRUCTOR, stall);
    struct crew *writer = crew_start(1, write_net);
    await_stall();
    in_child(be_a_child_without_a_loader);
    resume();
    crew_join(writer);
    use_net_fully();
}

static void a_child_repeats_a_first_use_that_was_under_way(void)
{
    transport_open();
    net->start();
    once_on(INIT_HOOK, stall);
    struct crew *first = crew_start(1, read_net);
    await_stall();
    fork_a_whole_child();
    resume();
    crew_join(first);
}

static void race_first_uses(void)
{
    transport_open();
    net->start();
    struct crew *first = crew_repeat(2, read_net);
    for (int i = 0; i < 3; i++)
        fork_a_child();
    crew_join(first);
    assert_int_equal(net->count_vendors(), 1);
}

static void forks_race_the_first_use_of_slots_vendors_and_parameters(void)
{
    name_settings_file();
    children_may_write();
    for (int i = 0; i < 15; i++)
        in_child(race_first_uses);
}

static void be_a_helper(void)
{
    execlp("true", "true", NULL);
    _exit(1);
}

static void spawn_helper(void)
{
    in_child(be_a_helper);
}

static void constructors_and_hooks_may_fork(void)
{
    transport_run();
    drain_net();
    for (enum event event = PLUGIN_CONSTRUCTOR; event < EVENT_COUNT; event++) {
        unsigned before = raised(event);
        once_on(event, spawn_helper);
        use_net_fully();
        use_net_fully();
        assert_true(raised(event) > before);
    }
}

static void stop_and_exit(void)
{
    use_net_fully();
    on(TRANSPORT_DESTRUCTOR, stop_net);
}

static void fork_again(void)
{
    in_child(stop_and_exit);
}

static void a_grandchild_is_whole_and_exits(void)
{
    need_children_to_write();
    transport_run();
    use_net_fully();
    in_child(fork_again);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(a_child_forked_under_readers_reads_writes_and_drains),
        SCENARIO(forks_race_writers_and_each_other),
        SCENARIO(parent_and_child_each_have_their_own_watch),
        SCENARIO(a_child_forked_inside_a_section_is_whole),
        SCENARIO(a_child_forked_behind_a_stuck_reader_is_whole),
        SCENARIO(a_child_is_whole_though_a_fini_hook_was_running),
        SCENARIO(a_child_forked_during_a_stuck_constructor_reads_and_cannot_load),
        SCENARIO(a_child_repeats_a_first_use_that_was_under_way),
        SCENARIO(forks_race_the_first_use_of_slots_vendors_and_parameters),
        SCENARIO(constructors_and_hooks_may_fork),
        SCENARIO(a_grandchild_is_whole_and_exits),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

/* Several copies of plugreg in one process: archives linked into hosts, and renamed libraries. */
#include "tests/hosts/forking.h"

#include <dlfcn.h>
#include <unistd.h>

static const struct transport *all[3];

static void run_all(void)
{
    all[0] = transport_run_from(STATIC_TRANSPORT);
    all[1] = transport_run_from(SHARED_TRANSPORT);
    all[2] = transport_run_from(LARGE_STATIC_TRANSPORT);
}

static void read_all(void)
{
    for (size_t i = 0; i < COUNT(all); i++) {
        void *pinned = all[i]->pin();
        assert_in_range(all[i]->send(), 1, 2);
        assert_in_range(all[i]->call(pinned), 1, 2);
        all[i]->unpin(pinned);
    }
}

/* A pin that another thread has at a fork would stay taken in the child. */
static void send_through_all(void)
{
    for (size_t i = 0; i < COUNT(all); i++)
        assert_in_range(all[i]->send(), 1, 2);
}

static void swap_all(void)
{
    for (size_t i = 0; i < COUNT(all); i++)
        swap_and_drain(all[i]);
}

static void a_host_of_the_archive_exports_and_needs_nothing_of_plugreg(void)
{
    const char *symbols = run_command(NM " -D '" STATIC_TRANSPORT "'").out;
    assert_non_null(strstr(symbols, " writer_lock\n"));
    assert_null(strstr(symbols, " plugreg_"));
    transport_run_from(STATIC_TRANSPORT);
    use_net_fully();
    assert_int_equal(count_mappings("/libplugreg.so"), 0);
}

static void each_copy_has_its_own_image_and_pins(void)
{
    run_all();
    assert_int_equal(raised(PLUGIN_CONSTRUCTOR), COUNT(all) + 1); /* the vendor is shared */
    for (size_t i = 0; i < COUNT(all); i++) {
        const struct transport *holder = all[i];
        void *pinned = holder->pin();
        expect_ok(holder->load(NET_PLUGIN(2), &why));
        expect_failure(holder->drain(20, &why), PLUGREG_TIMEOUT, "net");
        swap_and_drain(all[(i + 1) % COUNT(all)]);
        assert_in_range(holder->call(pinned), 1, 2);
        holder->unpin(pinned);
        expect_ok(holder->drain(DRAIN_MS, &why));
    }
}

static void swap_all_in_child(void)
{
    read_all();
    if (children_may_write())
        swap_all();
    _exit(0);
}

static void all_copies_go_on_in_parent_and_child(void)
{
    run_all();
    struct crew *readers = crew_repeat(2, send_through_all);
    for (int i = 0; i < 5; i++) {
        fork_and_retry(swap_all_in_child, true);
        swap_all();
    }
    crew_join(readers);
}

static void read_and_stall(void)
{
    read_and_pin();
    stall();
}

static void a_thread_outlives_the_dlclose_of_a_host_of_the_archive(void)
{
    void *handle = library_open(LARGE_STATIC_TRANSPORT);
    net->start();
    struct crew *reader = crew_start(1, read_and_stall);
    await_stall();
    write_net();
    net->stop();
    assert_int_equal(dlclose(handle), 0);
    resume();
    crew_join(reader);
    fork_and_retry(leave_at_once, false);

    transport_run_from(LARGE_STATIC_TRANSPORT);
    use_net_fully();
}

static void read_and_update_all(void)
{
    read_all();
    for (size_t i = 0; i < COUNT(all); i++)
        all[i]->update("NET_DEPTH", "3", NULL);
}

static void exit_under_traffic(void)
{
    run_all();
    crew_repeat(2, read_and_update_all);
    swap_all();
}

static void all_copies_exit_under_traffic(void)
{
#ifdef UNDER_ASAN
    scenario_skip("the leak check would meet the threads that still run");
#endif
    for (int i = 0; i < 5; i++)
        in_child(exit_under_traffic);
}

static void update_last_copy(void)
{
    net->update("NET_DEPTH", "3", NULL);
}

static void update_and_leave(void)
{
    alarm(10);
    update_last_copy();
    _exit(0);
}

static void fork_children_that_update(void)
{
    for (int i = 0; i < 20; i++)
        in_child(update_and_leave);
}

/* libc drops a library's own fork handlers when its destructors have run. */
static void a_destructor_may_fork_after_those_of_the_first_copy(void)
{
    need_children_to_write();
    transport_run_from(STATIC_TRANSPORT);
    transport_run_from(LARGE_STATIC_TRANSPORT);
    crew_repeat(1, update_last_copy);
    on(TRANSPORT_DESTRUCTOR, fork_children_that_update);
}

/* The global one's symbols come first for all later libraries, the renamed one among them. */
static void a_renamed_copy_runs_and_forks_beside_a_global_one(void)
{
    const char *renamed = copy_over(BUILD_DIR "/lib/libplugreg.so", scratch("libplugreg-wheel.so"));
    assert_non_null(dlopen(BUILD_DIR "/lib/libplugreg.so", RTLD_NOW | RTLD_GLOBAL));
    function_of(renamed, "plugreg_thread_warm_up")();
    transport_run();
    use_net_fully();
    fork_a_whole_child();
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(a_host_of_the_archive_exports_and_needs_nothing_of_plugreg),
        SCENARIO(each_copy_has_its_own_image_and_pins),
        SCENARIO(all_copies_go_on_in_parent_and_child),
        SCENARIO(a_thread_outlives_the_dlclose_of_a_host_of_the_archive),
        SCENARIO(all_copies_exit_under_traffic),
        SCENARIO(a_destructor_may_fork_after_those_of_the_first_copy),
        SCENARIO(a_renamed_copy_runs_and_forks_beside_a_global_one),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

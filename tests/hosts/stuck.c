/*
 * A reader that does not leave, and a pin that is never dropped. STUCK_SECONDS lengthens the first.
 */
#include "tests/hosts/host.h"

#include <dlfcn.h>
#include <time.h>

static unsigned stuck_seconds;

static void a_stuck_reader_bounds_plugins_and_all_recovers(void)
{
    transport_run();
    size_t copies = count_copies();
    struct crew *reader = stall_a_reader();
    for (int i = 0; i < PLUGREG_BACKLOG_MAX; i++)
        expect_ok(net->load(NET_PLUGIN(2), &why));

    size_t memory = count_heap_bytes();
    time_t end = time(NULL) + stuck_seconds;
    do {
        expect_failure(net->load(NET_PLUGIN(1), &why), PLUGREG_BACKLOG_FULL, "a read section");
        assert_int_equal(net->send(), 2);
        assert_int_equal(count_copies(), copies + PLUGREG_BACKLOG_MAX);
        assert_in_range(count_heap_bytes(), 0, memory + (64 << 10));
    } while (time(NULL) < end);
    assert_int_equal(raised(FINI_HOOK), 0);

    resume();
    crew_join(reader);
    assert_eventually(raised(FINI_HOOK) == PLUGREG_BACKLOG_MAX);
    assert_eventually(count_copies() == copies);
    use_net_fully();
}

static void a_stuck_reader_bounds_old_values_and_all_recovers(void)
{
    static char route[60000];
    memset(route, 'v', sizeof route - 1);
    transport_run();
    struct crew *reader = stall_a_reader();
    enum plugreg_status status = PLUGREG_OK;
    for (size_t total = 0; !status; total += sizeof route) {
        assert_in_range(total, 0, 65 << 20);
        route[1] ^= 1;
        status = net->update("NET_ROUTE", route, &why);
    }
    expect_failure(status, PLUGREG_BACKLOG_FULL, "has not left its read section");
    read_net();
    resume();
    crew_join(reader);
    use_net_fully();
    assert_in_range(count_heap_bytes(), 0, 4 << 20);
}

static void a_leaked_pin_is_reported_and_never_freed(void)
{
    transport_run();
    void *pinned = net->pin();
    for (int i = 0; i < 2 * PLUGREG_BACKLOG_MAX; i++)
        expect_ok(net->load(NET_PLUGIN(2), &why));
    assert_eventually(raised(FINI_HOOK) == 2 * PLUGREG_BACKLOG_MAX - 1);
    expect_failure(net->drain(50, &why), PLUGREG_TIMEOUT, NET_PLUGIN(1) ": it is still pinned");
    unsigned records = raised(LOG_CALLBACK);
    net->stop();
    assert_true(raised(LOG_CALLBACK) > records);
    assert_int_equal(net->call(pinned), 1);
}

static void a_reader_that_outlasts_its_transport_runs_no_hook_of_it(void)
{
    void *transport = transport_run();
    const struct transport *gone = net;
    assert_non_null(dlopen(PLUGIN("hosts-other-transport"), RTLD_NOW));
    net->start();
    struct crew *reader = stall_a_reader();
    gone->stop();
    dlclose(transport);
    assert_int_equal(count_mappings("hosts-transport"), 0);
    resume();
    crew_join(reader);
    use_net_fully();
    net->stop();
    assert_int_equal(raised(FINI_HOOK), raised(INIT_HOOK) - 1);
}

int main(int argc, char **argv)
{
    (void)argc;
    const char *seconds = getenv("STUCK_SECONDS");
    stuck_seconds = seconds ? (unsigned)strtoul(seconds, NULL, 10) : 0;
    scenarios_allow_seconds(stuck_seconds);
    const struct scenario scenarios[] = {
        SCENARIO(a_stuck_reader_bounds_plugins_and_all_recovers),
        SCENARIO(a_stuck_reader_bounds_old_values_and_all_recovers),
        SCENARIO(a_leaked_pin_is_reported_and_never_freed),
        SCENARIO(a_reader_that_outlasts_its_transport_runs_no_hook_of_it),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

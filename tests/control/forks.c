/* Workers and daemons that were forked after the registry was made. */
#include "tests/control/fixture.h"

/* To a leak checker, a child has lost what its parent's other threads had in hand. */
static struct child *start_parent(const char *settings)
{
#ifdef UNDER_TSAN
    skip(); /* which lets no child of a threaded process start a thread */
#endif
    return job_start_with(format_text("env ASAN_OPTIONS=detect_leaks=0 %s", settings), TRANSPORT);
}

static json_int_t count_unreached(void)
{
    return json_integer_value(
        json_object_get(parse_json(plugreg(0, "ps --json")), "unreached_forks"));
}

static void the_command_names_the_forks_that_it_cannot_reach(void **state)
{
    (void)state;
    struct child *job = start_parent("");
    int child = ask(job, "0 fork"), grandchild = ask(job, "0 fork");
    tell(job, "0 replace_files");
    const char *both = format_text("2 forked processes do not answer (%d, %d)",
                                   child < grandchild ? child : grandchild,
                                   child < grandchild ? grandchild : child);
    assert_contains(plugreg(0, "ps"), both);
    assert_contains(plugreg(0, "swap all codec " TWO), both);
    assert_contains(plugreg(0, "set --json all TT_DEPTH=9"), "\"unreached_forks\": 2");
    assert_int_equal(ask(job, "0 value"), 101);
    assert_contains(plugreg(1, "show %d", child), "start the job with PLUGREG_CONTROL_FORKS=1");
    assert_null(strstr(plugreg(0, "show %d", job->pid), "forked"));
}

static void a_fork_is_named_only_while_it_has_a_registry_and_is_closed(void **state)
{
    (void)state;
    struct child *job = start_parent("");
    static const char *const ends[] = {"0 exec", "0 destroy", "0 open"};
    for (size_t i = 0; i < COUNT(ends); i++) {
        ask(job, "0 fork");
        assert_int_equal(count_unreached(), 1);
        ask(job, "%s", ends[i]);
        assert_int_equal(count_unreached(), 0);
        tell(job, "0 exit");
    }
    ask(job, "0 fork");
    tell(job, "0 exit");
    assert_int_equal(count_unreached(), 0);
}

static void forks_answer_on_request_and_keep_the_history(void **state)
{
    (void)state;
    struct child *job = start_parent("PLUGREG_CONTROL_FORKS=1");
    plugreg(0, "swap all codec " TWO);
    assert_int_equal(ask(job, "0 started"), 1);
    for (int forks = 0; forks < 2; forks++) {
        ask(job, "0 fork");
        assert_eventually(!count_unreached());
    }
    assert_int_equal(count_sockets(), 3);
    plugreg(0, "rollback all");
    plugreg(0, "set all TT_DEPTH=9");
    for (size_t left = 3; left; left--) {
        assert_int_equal(ask(job, "0 value") + ask(job, "0 depth"), 101 + 9);
        assert_int_equal(count_sockets(), left);
        if (left > 1)
            tell(job, "0 exit");
    }
}

/* It gets the stack of one of the parent's threads, which the core's handler still reads. */
static void a_childs_thread_starts_after_the_cores_fork_handler(void **state)
{
    (void)state;
    struct child *job = start_parent("PLUGREG_CONTROL=0 PLUGREG_CONTROL_FORKS=1");
    tell(job, "0 watch_forks");
    tell(job, "0 open");
    ask(job, "0 fork");
    assert_int_equal(ask(job, "0 threads_at_fork"), 1);
    assert_eventually(count_sockets() == 2);
}

static void the_forks_of_a_closed_process_leave_nothing(void **state)
{
    (void)state;
    struct child *job = start_parent("PLUGREG_CONTROL=0 PLUGREG_CONTROL_FORKS=1");
    ask(job, "0 fork");
    assert_int_not_equal(run_command("test -e %s", socket_folder()).status, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_command_names_the_forks_that_it_cannot_reach),
        TEST(a_fork_is_named_only_while_it_has_a_registry_and_is_closed),
        TEST(forks_answer_on_request_and_keep_the_history),
        TEST(a_childs_thread_starts_after_the_cores_fork_handler),
        TEST(the_forks_of_a_closed_process_leave_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

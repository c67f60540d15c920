/* set and swap, in one process and in all. */
#include "tests/control/fixture.h"

#include <plugreg/control.h>

#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>

static void swap_replaces_a_plugin_and_none_finalises_it(void **state)
{
    (void)state;
    struct child *job = job_start(), *other = job_start();
    const char *build = run_command("readelf -n " TWO " | sed -n 's/.*Build ID: //p'").out;
    assert_string_equal(plugreg(0, "swap %d codec " TWO, job->pid),
                        format_text("%d: codec serves " TWO ", build %s", job->pid, build));
    assert_int_equal(ask(job, "0 value"), 201);
    assert_int_equal(ask(other, "0 value"), 101);
    assert_contains(plugreg(0, "swap %d codec none", job->pid), "codec is empty");
    tell(job, "0 ensure");
    assert_int_equal(ask(job, "0 value"), 0);
    assert_int_equal(ask(job, "0 started"), 0);
}

static void a_relative_file_is_the_operators(void **state)
{
    (void)state;
    copy_over(TWO, scratch("operator/next.so"));
    copy_over(THREE, scratch("process/next.so"));
    struct child *job = job_start_with(format_text("env -C %s", scratch("process")), TRANSPORT);
    static const char *const names[] = {"next.so", "./next.so", "../operator/next.so"};
    for (size_t i = 0; i < COUNT(names); i++) {
        plugreg(0, "swap all codec plain");
        assert_int_equal(ask(job, "0 value"), 7);
        assert_int_equal(run_command("cd %s && " PLUGREG_COMMAND " swap all codec %s",
                                     scratch("operator"), names[i])
                             .status,
                         0);
        assert_int_equal(ask(job, "0 value"), 201);
    }
}

static void set_changes_all_values_or_none(void **state)
{
    (void)state;
    struct child *job = job_start();
    assert_contains(plugreg(0, "set %d TT_QUEUE=0x10 TT_LABEL=a=b", job->pid),
                    format_text("%d: TT_DEPTH=16\n%d: TT_LABEL=a=b\n", job->pid, job->pid));
    assert_contains(plugreg(1, "set all TT_LABEL=c TT_DEPTH=65"), "is outside 1..64");
    assert_contains(plugreg(1, "set all TT_LABEL=c TT_DEPHT=8"), "did you mean TT_DEPTH?");
    assert_contains(plugreg(1, "set all TT_RAILS=17"), "each rail needs a place in the queue");
    assert_int_equal(ask(job, "0 depth"), 16);
    assert_true(shows(job, "TT_LABEL=a=b (update)"));
}

static void what_is_fixed_refuses_in_the_hosts_words(void **state)
{
    (void)state;
    struct child *job = job_start();
    assert_int_equal(ask(job, "0 rails"), 1);
    assert_contains(plugreg(1, "set all TT_RAILS=2"), "the parameter is fixed, and was read as 1");
    assert_contains(plugreg(1, "swap all fixed " TWO), "fixed: the slot is fixed and serves plain");
    assert_contains(plugreg(1, "swap all fixed none"), "fixed: the slot is fixed and serves plain");
    assert_true(shows(job, "serving   fixed: plain"));
}

static void one_refusal_leaves_every_process_as_it_was(void **state)
{
    (void)state;
    struct child *jobs[] = {job_start(), job_start(), job_start()};
    tell(jobs[1], "0 refuse");
    const char *said = plugreg(1, "swap all codec " TWO);
    assert_contains(said, format_text("nothing was changed: process %d: ", jobs[1]->pid));
    assert_contains(said, "the fabric is down");
    for (size_t i = 0; i < COUNT(jobs); i++) {
        assert_int_equal(ask(jobs[i], "0 value"), 101);
        assert_int_equal(ask(jobs[i], "0 started"), 1);
    }
    json_t *document = parse_json(plugreg(1, "swap --json all codec " TWO));
    const char *status, *outcome;
    assert_int_equal(json_unpack(document, "{s:s, s:[{s:s}]}", "status", &status, "processes",
                                 "outcome", &outcome),
                     0);
    assert_string_equal(status, "PLUGREG_INIT_FAILED");
    assert_string_equal(outcome, jobs[1]->pid < jobs[0]->pid ? "failed" : "unchanged");
}

static void all_skips_a_process_without_the_name_only_on_request(void **state)
{
    (void)state;
    struct child *job = job_start(), *other = job_start_with("", OTHER_TRANSPORT);
    assert_contains(plugreg(1, "swap all codec " TWO),
                    format_text("nothing was changed: process %d: there is no slot named codec; "
                                "--skip-missing",
                                other->pid));
    plugreg(1, "set all TT_DEPTH=9");
    assert_int_equal(ask(job, "0 value") + ask(job, "0 depth"), 101 + 4);
    assert_contains(plugreg(0, "swap --skip-missing all codec " TWO),
                    format_text("%d: skipped: there is no slot named codec", other->pid));
    assert_contains(plugreg(0, "set --skip-missing --json all TT_DEPTH=9"), "\"skipped\": 1,");
    plugreg(1, "swap --skip-missing all kodec " TWO);
    plugreg(1, "rollback all");
    assert_int_equal(ask(job, "0 value") + ask(job, "0 depth"), 201 + 9);
    assert_int_equal(ask(other, "0 value"), 101);
    plugreg(0, "rollback --skip-missing all");
    assert_int_equal(ask(job, "0 depth"), 4);
}

static void a_slots_variable_must_give_every_process_the_same_build(void **state)
{
    (void)state;
    copy_over(TWO, scratch("first/next.so"));
    copy_over(THREE, scratch("second/next.so"));
    struct child *jobs[] = {job_start_with(format_text("env -C %s", scratch("first")), TRANSPORT),
                            job_start_with(format_text("env -C %s", scratch("second")), TRANSPORT)};
    assert_contains(plugreg(1, "set all TT_DEPTH=9 TT_PLUGIN=./next.so"), "would serve build ");
    for (size_t i = 0; i < COUNT(jobs); i++) {
        assert_int_equal(ask(jobs[i], "0 value") + ask(jobs[i], "0 depth"), 101 + 4);
        assert_int_equal(ask(jobs[i], "0 started"), 1);
    }
    /* A slot that is not in use yet has no build to compare. */
    struct child *unused = job_start_bare("");
    tell(unused, "0 dlopen " TRANSPORT);
    tell(unused, "0 create");
    assert_contains(plugreg(0, "set all TT_PLUGIN=" TWO), "codec serves " TWO ", build ");
    tell(unused, "0 ensure");
    assert_int_equal(ask(jobs[1], "0 value") + ask(unused, "0 value"), 2 * 201);
}

static void a_ctrl_c_cannot_come_between_two_commits(void **state)
{
    (void)state;
    struct child *jobs[] = {job_start(), job_start()};
    assert_int_not_equal(
        run_command("ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=" PLUGIN(
                        "control-interrupter") " " PLUGREG_COMMAND " set all TT_DEPTH=9")
            .status,
        0);
    assert_eventually(ask(jobs[0], "0 depth") == 9 && ask(jobs[1], "0 depth") == 9);
}

static void no_matching_process_is_a_failure(void **state)
{
    (void)state;
    assert_contains(plugreg(1, "swap all codec " TWO), "no process answers in");
    struct child *job = job_start();
    assert_contains(plugreg(1, "set %d TT_DEPTH=2", job->pid + 1), "start the job with");
    assert_contains(plugreg(1, "swap all kodec " TWO), "there is no slot named kodec");
    assert_contains(plugreg(1, "set all NOTHING=1"), "NOTHING is not a parameter");
}

static void a_change_reaches_every_registry_and_every_copy_of_plugreg(void **state)
{
    (void)state;
    struct child *job = job_start();
    job_add(job, 1, TWIN_TRANSPORT);
    job_add(job, 2, ARCHIVE_TRANSPORT);
    job_add(job, 3, OTHER_TRANSPORT);
    assert_int_equal(count_sockets(), 2);
    assert_contains(plugreg(0, "ps"), format_text("\n%-10d 4 ", job->pid));
    assert_true(shows(job, "registry 4, made by "));
    plugreg(0, "swap %d codec " TWO, job->pid);
    plugreg(0, "set %d TT_DEPTH=9 OT_DEPTH=8", job->pid);
    tell(job, "1 refuse");
    plugreg(1, "swap %d codec " THREE, job->pid);
    for (int i = 0; i < 4; i++) {
        assert_int_equal(ask(job, "%d value", i), i < 3 ? 201 : 101);
        assert_int_equal(ask(job, "%d depth", i), i < 3 ? 9 : 8);
        assert_int_equal(ask(job, "%d started", i), 1);
    }
}

static void a_stopped_process_is_an_error(void **state)
{
    (void)state;
    struct child *job = job_start(), *stopped = job_start();
    assert_int_equal(kill(stopped->pid, SIGSTOP), 0);
    assert_int_equal(waitpid(stopped->pid, &(int){0}, WUNTRACED), stopped->pid);
    assert_contains(plugreg(1, "swap all codec " TWO),
                    format_text("process %d: the process is stopped", stopped->pid));
    assert_contains(plugreg(1, "ps"), "the process is stopped");
    assert_int_equal(ask(job, "0 inits"), 1);
    plugreg(0, "swap %d codec " TWO, job->pid);
    assert_int_equal(kill(stopped->pid, SIGCONT), 0);
    plugreg(0, "ps");
    assert_int_equal(ask(stopped, "0 value"), 101);
}

static void a_slow_init_holds_up_no_other_request(void **state)
{
    (void)state;
    struct child *slow = job_start(), *quick = job_start();
    struct child *command = start_slow_swap(slow, quick);
    plugreg(0, "ps");
    assert_true(shows(slow, "serving   codec: " ONE));
    plugreg(0, "set all TT_DEPTH=5");
    /* The other process must not take the waiting command for a silent one. */
    sleep_ms(PLUGREG_CONTROL_SILENCE_MS + 500);
    tell(slow, "0 resume");
    assert_int_equal(child_finish(command).status, 0);
    assert_int_equal(ask(slow, "0 value") + ask(quick, "0 value"), 2 * 201);
}

static void a_slow_constructor_holds_up_neither_ps_nor_show(void **state)
{
    (void)state;
    const char *fifo = scratch("fifo");
    assert_int_equal(mkfifo(fifo, S_IRUSR | S_IWUSR), 0);
    struct child *job = job_start_with(format_text("env TEST_FIFO=%s", fifo), TRANSPORT);
    struct child *command = command_start("swap all codec " PLUGIN("control-waiting"));
    FILE *constructor = fopen(fifo, "we");
    struct outcome outcome = run_command(PLUGREG_COMMAND " ps && " PLUGREG_COMMAND " show all");
    fclose(constructor);
    assert_contains(outcome.out, "serving   codec: " ONE);
    assert_int_equal(child_finish(command).status, 0);
    assert_int_equal(ask(job, "0 value"), 401);
}

static void a_hook_that_outlasts_the_timeout_changes_nothing(void **state)
{
    (void)state;
    struct child *job = job_start();
    tell(job, "0 stall");
    assert_contains(plugreg(1, "swap --timeout 0.1 all codec " TWO), "did not answer within 0.1 s");
    assert_eventually(ask(job, "0 stalled"));
    tell(job, "0 resume");
    assert_eventually(ask(job, "0 inits") == 2 && ask(job, "0 started") == 1);
    assert_int_equal(ask(job, "0 value"), 101);
}

static void a_killed_command_leaves_nothing_prepared(void **state)
{
    (void)state;
    struct child *slow = job_start(), *quick = job_start();
    child_kill(start_slow_swap(slow, quick));
    assert_eventually(ask(quick, "0 started") == 1);
    tell(slow, "0 resume");
    assert_eventually(ask(slow, "0 inits") == 2 && ask(slow, "0 started") == 1);
    assert_int_equal(ask(slow, "0 value") + ask(quick, "0 value"), 2 * 101);
    assert_true(shows(quick, "a prepared change was discarded, since its client has gone"));
}

static void a_stopped_command_holds_up_nobody_and_is_dropped(void **state)
{
    (void)state;
    struct child *slow = job_start(), *quick = job_start();
    struct child *command = start_slow_swap(slow, quick);
    assert_int_equal(kill(command->pid, SIGSTOP), 0);
    tell(slow, "0 resume");
    plugreg(0, "swap all codec " THREE);
    assert_eventually(ask(slow, "0 started") == 1 && ask(quick, "0 started") == 1);
    assert_true(shows(quick, "since its client was silent"));
    assert_int_equal(kill(command->pid, SIGCONT), 0);
    assert_contains(child_finish(command).out, "nothing was changed");
    assert_int_equal(ask(slow, "0 value") + ask(quick, "0 value"), 2 * 301);
}

static void what_happens_during_a_slow_prepare_is_seen_before_any_commit(void **state)
{
    (void)state;
    struct child *slow = job_start();
    static const char *const events[][2] = {
        {"0 remove", "the slot has been removed"},
        {"0 destroy", "the process has ended, or has closed its socket"},
    };
    for (size_t i = 0; i < COUNT(events); i++) {
        struct child *quick = job_start(), *command = start_slow_swap(slow, quick);
        tell(quick, "%s", events[i][0]);
        tell(slow, "0 resume");
        assert_contains(child_finish(command).out, events[i][1]);
        assert_int_equal(ask(slow, "0 value"), 101);
        assert_eventually(ask(quick, "0 started") == 0);
        assert_int_equal(child_finish(quick).status, 0);
    }
}

static void a_commit_that_fails_after_another_is_reported_as_such(void **state)
{
    (void)state;
    struct child *slow = job_start(), *quick = job_start();
    tell(slow, "0 stall");
    struct child *command = command_start("set all TT_RAILS=2");
    assert_eventually(ask(slow, "0 stalled"));
    assert_eventually(shows(quick, "TT_RAILS=1") && ask(quick, "0 checks") > 1);
    assert_int_equal(ask(quick, "0 rails"), 1);
    tell(slow, "0 resume");
    struct outcome outcome = child_finish(command);
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.out, format_text("%d: TT_RAILS=2\n", slow->pid));
    assert_contains(outcome.out, format_text("%d: failed: ", quick->pid));
    assert_contains(outcome.out, "so they may differ now");
}

static void rival_commands_leave_all_processes_alike(void **state)
{
    (void)state;
    struct child *jobs[] = {job_start(), job_start(), job_start(), job_start()};
    for (int round = 0; round < 20; round++) {
        assert_int_equal(run_command("for n in 1 2 3 4; do " PLUGREG_COMMAND
                                     " set all TT_DEPTH=$n >/dev/null || echo $n & done; wait")
                             .out[0],
                         '\0');
        for (size_t i = 1; i < COUNT(jobs); i++)
            assert_int_equal(ask(jobs[i], "0 depth"), ask(jobs[0], "0 depth"));
    }
}

static void wrong_usage_is_2(void **state)
{
    (void)state;
    static const char *const lines[] = {"ps 1",
                                        "ps --local",
                                        "show --skip-missing all",
                                        "show",
                                        "show me",
                                        "show 0",
                                        "show 1@",
                                        "set all",
                                        "set all NAME",
                                        "set all =1",
                                        "swap all codec",
                                        "swap all '' x",
                                        "swap all codec a b",
                                        "rollback",
                                        "rollback all a b",
                                        "rollback --timeout=0 all",
                                        "rollback --timeout=nan all",
                                        "set all A=$(printf %070000d 0)"};
    for (size_t i = 0; i < COUNT(lines); i++)
        assert_contains(plugreg(2, "%s", lines[i]), "--help");
    static const char *const commands[] = {"ps", "show", "set", "swap", "rollback"};
    for (size_t i = 0; i < COUNT(commands); i++)
        assert_contains(plugreg(0, "%s --help", commands[i]),
                        format_text("usage: plugreg %s ", commands[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(swap_replaces_a_plugin_and_none_finalises_it),
        TEST(a_relative_file_is_the_operators),
        TEST(set_changes_all_values_or_none),
        TEST(what_is_fixed_refuses_in_the_hosts_words),
        TEST(one_refusal_leaves_every_process_as_it_was),
        TEST(all_skips_a_process_without_the_name_only_on_request),
        TEST(a_slots_variable_must_give_every_process_the_same_build),
        TEST(a_ctrl_c_cannot_come_between_two_commits),
        TEST(no_matching_process_is_a_failure),
        TEST(a_change_reaches_every_registry_and_every_copy_of_plugreg),
        TEST(a_stopped_process_is_an_error),
        TEST(a_slow_init_holds_up_no_other_request),
        TEST(a_slow_constructor_holds_up_neither_ps_nor_show),
        TEST(a_hook_that_outlasts_the_timeout_changes_nothing),
        TEST(a_killed_command_leaves_nothing_prepared),
        TEST(a_stopped_command_holds_up_nobody_and_is_dropped),
        TEST(what_happens_during_a_slow_prepare_is_seen_before_any_commit),
        TEST(a_commit_that_fails_after_another_is_reported_as_such),
        TEST(rival_commands_leave_all_processes_alike),
        TEST(wrong_usage_is_2),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

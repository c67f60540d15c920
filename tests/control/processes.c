/* When a process is open, where its socket is, and what happens around it. */
#include "tests/control/fixture.h"

#include <sys/stat.h>
#include <unistd.h>

static int count_entries(const struct child *job, const char *folder)
{
    return (int)strtol(run_command("ls /proc/%d/%s | wc -l", job->pid, folder).out, NULL, 10);
}

static bool has_control_thread(const struct child *job)
{
    return strstr(run_command("cat /proc/%d/task/*/comm", job->pid).out, "plugreg-control");
}

static void need(const char *command)
{
    if (run_command("%s", command).status) {
        print_message("skipped: this fails here: %s\n", command);
        skip();
    }
}

static void off_means_no_thread_no_descriptor_and_no_folder(void **state)
{
    (void)state;
    static const char *const settings[] = {
        "-u PLUGREG_CONTROL", "PLUGREG_CONTROL=", "PLUGREG_CONTROL=0", "PLUGREG_CONTROL=perhaps"};
    for (size_t i = 0; i < COUNT(settings); i++) {
        struct child *job = job_start_bare(format_text("env %s", settings[i]));
        int descriptors = count_entries(job, "fd");
        tell(job, "0 dlopen " TRANSPORT);
        tell(job, "0 create");
        assert_false(has_control_thread(job));
        assert_int_equal(count_entries(job, "fd"), descriptors);
    }
    assert_int_not_equal(access(socket_folder(), F_OK), 0);
}

static void the_host_opens_and_closes(void **state)
{
    (void)state;
    struct child *job = job_start_with("env -u PLUGREG_CONTROL", TRANSPORT);
    assert_int_equal(ask(job, "0 close"), PLUGREG_INVALID);
    tell(job, "0 open");
    tell(job, "0 open");
    tell(job, "0 close");
    plugreg(0, "swap %d codec " TWO, job->pid);
    plugreg(0, "rollback %d", job->pid);
    tell(job, "0 close");
    assert_int_equal(count_sockets(), 0);
    assert_eventually(!has_control_thread(job));
    tell(job, "0 open");
    assert_true(shows(job, "serving   codec: " ONE));
}

static void the_variable_holds_while_there_is_a_registry(void **state)
{
    (void)state;
    struct child *job = job_start_with("", ARCHIVE_TRANSPORT);
    tell(job, "0 open");
    tell(job, "0 close");
    assert_int_equal(count_sockets(), 1);
    tell(job, "0 destroy");
    assert_int_equal(count_sockets(), 0);
    assert_eventually(!has_control_thread(job));
    tell(job, "0 create");
    assert_true(shows(job, "empty     codec"));
}

static void a_close_or_a_destroy_finalises_what_is_prepared(void **state)
{
    (void)state;
    struct child *slow = job_start(), *quick = job_start_with("env -u PLUGREG_CONTROL", TRANSPORT);
    static const char *const ends[] = {"0 close", "0 destroy"};
    for (int i = 0; i < 2; i++) {
        tell(quick, "0 open");
        struct child *command = start_slow_swap(slow, quick);
        tell(quick, "%s", ends[i]);
        assert_int_equal(ask(quick, "0 started"), 1 - i);
        tell(slow, "0 resume");
        assert_contains(child_finish(command).out, "nothing was changed");
    }
}

static void a_host_library_may_be_closed_during_a_request(void **state)
{
    (void)state;
    struct child *slow = job_start(), *quick = job_start();
    job_add(quick, 1, OTHER_TRANSPORT);
    struct child *command = start_slow_swap(slow, quick);
    tell(quick, "0 dlclose");
    assert_eventually(!shows(quick, "codec: " TWO));
    tell(slow, "0 resume");
    assert_contains(child_finish(command).out, "the registry has been destroyed");

    /* While its hook runs, the library stays. Its destructor then runs on the request's thread. */
    const char *fifo = scratch("fifo");
    assert_int_equal(mkfifo(fifo, S_IRUSR | S_IWUSR), 0);
    job_add(slow, 1, OTHER_TRANSPORT);
    tell(slow, "0 stall_on %s", fifo);
    command = command_start(format_text("swap %d codec " TWO, slow->pid));
    FILE *hook = fopen(fifo, "we");
    tell(slow, "0 dlclose");
    fclose(hook);
    assert_contains(child_finish(command).out, "the registry has been destroyed");
    assert_false(shows(slow, "made by " TRANSPORT));
}

static void requests_race_with_registries_that_come_and_go(void **state)
{
    (void)state;
    struct child *job = job_start_with("", OTHER_TRANSPORT);
    static const char *const requests[] = {"swap all codec " TWO, "set all TT_DEPTH=9", "show all",
                                           "rollback all"};
    for (int round = 0; round < 6; round++) {
        struct child *commands[COUNT(requests)];
        job_add(job, 1, TRANSPORT);
        for (size_t i = 0; i < COUNT(requests); i++)
            commands[i] = command_start(requests[i]);
        for (int lives = 0; lives < 20; lives++) {
            if (lives % 2) {
                tell(job, "1 destroy");
                assert_int_equal(ask(job, "1 started"), 0);
            }
            tell(job, "1 dlclose");
            tell(job, "1 dlopen " TRANSPORT);
            tell(job, "1 destroy");
            tell(job, "1 create");
        }
        for (size_t i = 0; i < COUNT(requests); i++)
            assert_in_range(child_finish(commands[i]).status, 0, 1);
        tell(job, "1 destroy");
        tell(job, "1 dlclose");
    }
}

static void a_process_may_exit_during_a_request(void **state)
{
    (void)state;
    struct child *slow = job_start(), *quick = job_start(), *command = start_slow_swap(slow, quick);
    assert_int_equal(child_finish(quick).status, 0);
    assert_int_equal(child_finish(slow).status, 0);
    assert_contains(child_finish(command).out, "the process has ended");
    assert_int_equal(count_sockets(), 0);
}

static void a_process_ends_with_its_hosts_last_thread(void **state)
{
    (void)state;
#ifdef UNDER_TSAN
    skip(); /* which has a thread of its own */
#endif
    /* A leak checker cannot look into a process whose main thread has ended. */
    struct child *job = job_start_with("env ASAN_OPTIONS=detect_leaks=0", TRANSPORT);
    assert_int_equal(ask(job, "0 end_main_thread"), job->pid);
    /* The socket comes back only after the thread has looked whether it is the last. */
    assert_int_equal(run_command("rm -r %s", socket_folder()).status, 0);
    assert_eventually(count_sockets() == 1);
    plugreg(0, "swap all codec " TWO);
    assert_int_equal(child_finish(job).status, 0);
    assert_int_equal(count_sockets(), 0);
}

static void a_forked_child_leaves_its_parents_socket_and_clients_alone(void **state)
{
    (void)state;
#ifdef UNDER_TSAN
    skip(); /* which lets no child of a threaded process start a thread */
#endif
    /* To a leak checker, the child has lost what its parent's other threads had in hand. */
    struct child *slow = job_start(),
                 *job = job_start_with("env ASAN_OPTIONS=detect_leaks=0", TRANSPORT);
    struct child *command = start_slow_swap(slow, job);
    int child = ask(job, "0 fork");
    assert_int_equal(run_command("ls -l /proc/%d/fd | grep socket:", child).status, 1);
    plugreg(1, "show %d", child);
    tell(job, "0 open");
    plugreg(0, "set %d TT_DEPTH=9", child);
    assert_int_equal(ask(job, "0 depth"), 9);
    tell(job, "0 destroy");
    tell(job, "0 exit");
    assert_int_equal(count_sockets(), 2);
    tell(slow, "0 resume");
    assert_int_equal(child_finish(command).status, 0);
    assert_int_equal(ask(job, "0 value") + ask(job, "0 depth"), 201 + 4);
}

static void the_socket_of_a_dead_or_replaced_program_is_removed(void **state)
{
    (void)state;
    child_kill(job_start());
    assert_int_equal(count_sockets(), 1);
    const char *name = run_command("printf %%s $(ls %s)", socket_folder()).out;
    const char *unready = format_text("%s/.%s", socket_folder(), name);
    write_text(unready, "");
    struct child *job = job_start();
    assert_int_not_equal(access(unready, F_OK), 0);
    assert_int_equal(count_sockets(), 1);
    /* After an exec, its PID is that of another program, as when a PID is used again. */
    assert_int_equal(ask(job, "0 exec"), job->pid);
    job_add(job, 0, TRANSPORT);
    assert_int_equal(count_sockets(), 2);
    plugreg(0, "swap %d codec " TWO, job->pid);
    assert_int_equal(count_sockets(), 1);
}

static void a_daemon_that_closes_all_descriptors_keeps_its_files_and_its_socket(void **state)
{
    (void)state;
#ifdef UNDER_TSAN
    skip(); /* to which closing another thread's descriptor is a race */
#endif
    struct child *job = job_start();
    plugreg(0, "swap all codec " TWO);
    assert_int_equal(ask(job, "0 started"), 1);
    tell(job, "0 replace_files");
    int files = ask(job, "0 own_files");
    assert_eventually(!run_command(PLUGREG_COMMAND " set all TT_DEPTH=9").status);
    assert_int_equal(count_sockets(), 1);
    tell(job, "0 destroy");
    assert_int_equal(ask(job, "0 own_files"), files);
}

static void a_socket_that_a_cleaner_removes_comes_back(void **state)
{
    (void)state;
    struct child *job = job_start();
    assert_int_equal(run_command("rm -r %s", socket_folder()).status, 0);
    assert_eventually(count_sockets() == 1);
    assert_true(shows(job, "codec"));
}

static void a_closed_stderr_does_not_become_the_socket(void **state)
{
    (void)state;
    struct child *job = job_start_with("2>&-", TRANSPORT);
    assert_true(shows(job, "codec"));
    assert_null(strstr(run_command("readlink /proc/%d/fd/2", job->pid).out, "socket"));
}

static void other_files_in_the_folder_are_left_alone(void **state)
{
    (void)state;
    plugreg(0, "ps");
    const char *names[] = {
        "notes", "7", "7.1", "7.1.txt", "9999999999.1.0", format_text("7.1.%070d", 0)};
    for (size_t i = 0; i < COUNT(names); i++)
        write_text(format_text("%s/%s", socket_folder(), names[i]), "");
    job_start();
    plugreg(0, "set all TT_DEPTH=9");
    assert_int_equal(count_sockets(), COUNT(names) + 1);
}

static void the_folder_may_be_deep_and_ignores_a_batch_systems_variables(void **state)
{
    (void)state;
    use_folder(format_text("%0200d", 0));
    const char *elsewhere = scratch("batch/");
    struct child *job = job_start_with(
        format_text("env TMPDIR=%s XDG_RUNTIME_DIR=%s", elsewhere, elsewhere), TRANSPORT);
    assert_true(shows(job, "codec"));
}

static void a_folder_that_others_could_enter_is_refused_by_both(void **state)
{
    (void)state;
    struct child *job = job_start_with("env -u PLUGREG_CONTROL", TRANSPORT);
    assert_int_equal(mkdir(socket_folder(), S_IRWXU) | chmod(socket_folder(), 0750), 0);
    assert_int_equal(ask(job, "0 open"), PLUGREG_SYSTEM);
    assert_contains(plugreg(1, "ps"), "it is not this user's own, with mode 700");
    assert_int_equal(rmdir(socket_folder()) | symlink(".", socket_folder()), 0);
    assert_int_equal(ask(job, "0 open"), PLUGREG_SYSTEM);
    assert_int_equal(unlink(socket_folder()), 0);
    tell(job, "0 open");
    assert_string_equal(run_command("stat -c %%a %s", socket_folder()).out, "700\n");
}

static void a_process_with_anothers_rights_does_not_answer(void **state)
{
    (void)state;
    need("setpriv --reuid=65534 true");
    struct child *job = job_start();
    tell(job, "0 seteuid 65534");
    assert_int_equal(ask(job, "0 open"), PLUGREG_REFUSED);
    assert_contains(plugreg(1, "set all TT_DEPTH=9"), "the process answers only its owner");
    tell(job, "0 seteuid 0");
    assert_int_equal(ask(job, "0 depth"), 4);
}

#define NEW_NAMESPACE "unshare --pid --fork --mount-proc"

static void processes_with_one_pid_in_two_namespaces_are_told_apart(void **state)
{
    (void)state;
    need(NEW_NAMESPACE " true");
    struct child *jobs[] = {job_start_with(NEW_NAMESPACE, TRANSPORT),
                            job_start_with(NEW_NAMESPACE, TRANSPORT), job_start()};
    assert_int_equal(count_sockets(), 3);
    long inner = strtol(run_command("pgrep -P %d", jobs[1]->pid).out, NULL, 10);
    plugreg(0, "set %ld TT_DEPTH=9", inner);
    assert_int_equal(ask(jobs[0], "0 depth") * 100 + ask(jobs[1], "0 depth"), 409);

    /* From a third namespace none of them has a PID. */
    const char *space = run_command("stat -Lc %%i /proc/%ld/ns/pid", inner).out;
    assert_int_equal(run_command(NEW_NAMESPACE " " PLUGREG_COMMAND
                                               " set 1@%ld TT_DEPTH=8 && " NEW_NAMESPACE
                                               " " PLUGREG_COMMAND " swap all codec " TWO,
                                 strtol(space, NULL, 10))
                         .status,
                     0);
    for (size_t i = 0; i < COUNT(jobs); i++) {
        assert_int_equal(ask(jobs[i], "0 value"), 201);
        assert_int_equal(ask(jobs[i], "0 depth"), i == 1 ? 8 : 4);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(off_means_no_thread_no_descriptor_and_no_folder),
        TEST(the_host_opens_and_closes),
        TEST(the_variable_holds_while_there_is_a_registry),
        TEST(a_close_or_a_destroy_finalises_what_is_prepared),
        TEST(a_host_library_may_be_closed_during_a_request),
        TEST(requests_race_with_registries_that_come_and_go),
        TEST(a_process_may_exit_during_a_request),
        TEST(a_process_ends_with_its_hosts_last_thread),
        TEST(a_forked_child_leaves_its_parents_socket_and_clients_alone),
        TEST(the_socket_of_a_dead_or_replaced_program_is_removed),
        TEST(a_daemon_that_closes_all_descriptors_keeps_its_files_and_its_socket),
        TEST(a_socket_that_a_cleaner_removes_comes_back),
        TEST(a_closed_stderr_does_not_become_the_socket),
        TEST(other_files_in_the_folder_are_left_alone),
        TEST(the_folder_may_be_deep_and_ignores_a_batch_systems_variables),
        TEST(a_folder_that_others_could_enter_is_refused_by_both),
        TEST(a_process_with_anothers_rights_does_not_answer),
        TEST(processes_with_one_pid_in_two_namespaces_are_told_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

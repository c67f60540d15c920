/* One command for each node, under a real launcher. A node is a folder of sockets here. */
#include "tests/control/fixture.h"
#include "tests/mpi/launch.h"

#include <sys/stat.h>

static struct child *jobs[3];
static const char *folders[2];

/* Ranks 0 and 1 share the first node, which has two jobs. */
static void start_nodes(void)
{
    folders[0] = use_folder("first");
    jobs[0] = job_start();
    jobs[1] = job_start();
    folders[1] = use_folder("second");
    jobs[2] = job_start();
}

static const char *on_all(bool succeeds, const char *launcher, const char *arguments)
{
    const char *line = "";
    for (int node = 0; node < 2; node++)
        line = format_text("%s%s -n %d env -C %s PLUGREG_CONTROL_DIR=. " PLUGREG_COMMAND " %s",
                           line, node ? " :" : "", 2 - node, folders[node], arguments);
    return launch(succeeds, launcher, line);
}

static void assert_all(const char *order, int expected)
{
    for (size_t i = 0; i < COUNT(jobs); i++)
        assert_int_equal(ask(jobs[i], "0 %s", order), expected);
}

static void change_all_or_none(const char *launcher)
{
    start_nodes();
    assert_contains(on_all(true, launcher, "swap all codec " TWO),
                    "3 commands changed 3 processes");
    assert_all("value", 201);
    assert_all("inits", 2);
    on_all(true, launcher, "rollback all");
    assert_all("value", 101);

    tell(jobs[2], "0 refuse");
    const char *said = on_all(false, launcher, "swap all codec " THREE);
    assert_contains(said, "nothing was changed: rank 2");
    assert_contains(said, "the fabric is down");
    assert_all("value", 101);
    assert_all("started", 1);
}

static void open_mpi_changes_all_nodes_or_none(void **state)
{
    (void)state;
    change_all_or_none(OPEN_MPI);
}

static void mpich_changes_all_nodes_or_none(void **state)
{
    (void)state;
    change_all_or_none(HYDRA);
}

static void nodes_with_different_files_or_no_job_change_nothing(void **state)
{
    (void)state;
    start_nodes();
    copy_over(TWO, format_text("%s/next.so", folders[0]));
    copy_over(THREE, format_text("%s/next.so", folders[1]));
    assert_contains(on_all(false, HYDRA, "swap all codec next.so"), "the nodes differ: ");
    assert_all("value", 101);
    folders[1] = use_folder("empty");
    assert_contains(on_all(false, HYDRA, "set all TT_DEPTH=9"), "no process answers");
    assert_all("depth", 4);
}

static void a_jobs_world_size_does_not_count_the_commands(void **state)
{
    (void)state;
    start_nodes();
    job_start_with("", OTHER_TRANSPORT);
    static const char *const sizes[] = {"1", "16"};
    for (size_t i = 0; i < COUNT(sizes); i++)
        assert_contains(on_all(true, format_text(HYDRA " -genv WORLD_SIZE %s", sizes[i]),
                               "set --skip-missing all TT_DEPTH=9"),
                        "3 commands changed 3 processes, and skipped 1");
}

static void a_command_whose_fellows_never_come_gives_up(void **state)
{
    (void)state;
    const char *folder = use_folder("lonely"), *done = scratch("done");
    assert_int_equal(mkfifo(done, S_IRUSR | S_IWUSR), 0);
    struct child *job = job_start();
    assert_contains(
        launch(false, HYDRA,
               format_text("-n 1 sh -c 'PLUGREG_CONTROL_DIR=%s " PLUGREG_COMMAND
                           " set --timeout 1 all TT_DEPTH=9; : >%s; exit 1' : -n 1 cat %s",
                           folder, done, done)),
        "they did not meet within 1 s");
    assert_int_equal(ask(job, "0 depth"), 4);
}

static void a_command_inside_a_rank_does_not_take_its_place(void **state)
{
    (void)state;
    struct child *job = job_start_with("env PMI_SIZE=2 PLUGREG_MPI_LIBRARY=/absent.so", TRANSPORT);
    assert_int_not_equal(
        ask(job, "0 system " PLUGREG_COMMAND " set all TT_DEPTH=9 2>%s", scratch("said")), 0);
    assert_contains(run_command("cat %s", scratch("said")).out,
                    format_text("runs inside process %d", job->pid));
    tell(job, "0 system " PLUGREG_COMMAND " set --local all TT_DEPTH=9 >/dev/null");
    assert_int_equal(ask(job, "0 depth"), 9);
}

static void a_launcher_without_mpi_is_not_taken_for_one_node(void **state)
{
    (void)state;
    struct child *job = job_start();
    const char *line = "WORLD_SIZE=2 PLUGREG_MPI_LIBRARY=/absent.so " PLUGREG_COMMAND;
    assert_contains(run_command("%s set all TT_DEPTH=9", line).err, "--local changes this node");
    assert_int_equal(ask(job, "0 depth"), 4);
    assert_int_equal(run_command("%s set --local all TT_DEPTH=9", line).status, 0);
    assert_int_equal(ask(job, "0 depth"), 9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(open_mpi_changes_all_nodes_or_none),
        TEST(mpich_changes_all_nodes_or_none),
        TEST(nodes_with_different_files_or_no_job_change_nothing),
        TEST(a_jobs_world_size_does_not_count_the_commands),
        TEST(a_command_whose_fellows_never_come_gives_up),
        TEST(a_command_inside_a_rank_does_not_take_its_place),
        TEST(a_launcher_without_mpi_is_not_taken_for_one_node),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* One command for each node, under a real launcher. A node is a folder of sockets here. */
#include "tests/control/fixture.h"
#include "tests/mpi/launch.h"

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
        TEST(a_launcher_without_mpi_is_not_taken_for_one_node),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

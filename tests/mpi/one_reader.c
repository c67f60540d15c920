/* Under real launchers, strace shows which ranks touch the plugin of a collective swap. */
#include "tests/mpi/launch.h"

#include <plugreg/agree.h>

#include <unistd.h>

#define RANK BUILD_DIR "/tests/mpi/mpi_receiving_rank"
#define FOLDER "only-on-rank-1"

/* It is large enough to go in several pieces, and for its copies to be known by their time. */
static const char *make_plugin(void)
{
    const char *path = copy_over(PLUGIN("transport_2"), scratch(FOLDER "/libnet.so"));
    assert_int_equal(truncate(path, 2 * PLUGREG_GROUP_PIECE_MAX), 0);
    return path;
}

struct sighting {
    long inode;
    bool touches;
};

static struct sighting sight(const char *out, int rank)
{
    const char *start = format_text("rank %d: version 2, inode ", rank);
    assert_contains(out, start);
    char *rest;
    long inode = strtol(strstr(out, start) + strlen(start), &rest, 10);
    long process = strtol(rest + strlen(", process "), NULL, 10);
    const char *trace = read_bytes(scratch(format_text("trace.%ld", process)), NULL);
    /* Its first line is the execve, which has the path among its arguments. */
    assert_contains(trace, "/libnet.so\", O_RDONLY");
    return (struct sighting){inode, strstr(strchr(trace, '\n'), FOLDER)};
}

/* Each rank's threads go into one file, and strace becomes a grandchild to keep the rank's PID. */
static const char *launch_traced(const char *launcher, const char *way)
{
    write_text(scratch("traced.sh"),
               format_text("exec strace -D -f -s 4096 -e trace=%%file -o %s.$$ \"$@\"\n",
                           scratch("trace")));
    return launch(
        true, launcher,
        format_text("-n 3 sh %s " RANK " %s %s", scratch("traced.sh"), way, make_plugin()));
}

static void check_who_touches_the_file(const char *launcher)
{
    need_program("strace");
    if (run_command("strace -o /dev/null true").status) {
        print_message("skipped: strace may not trace here\n");
        skip();
    }
    const char *out = launch_traced(launcher, "broadcast");
    for (int rank = 0; rank < 3; rank++) {
        assert_int_equal(sight(out, rank).touches, rank == 1);
        assert_int_equal(sight(out, rank).inode, sight(out, 0).inode);
    }
    /* The same look finds them all when each reads for itself. */
    out = launch_traced(launcher, "each");
    for (int rank = 0; rank < 3; rank++)
        assert_true(sight(out, rank).touches);
}

static void check_a_rank_without_room(const char *launcher)
{
    const char *out = launch(true, launcher, format_text("-n 3 " RANK " short %s", make_plugin()));
    for (int rank = 0; rank < 3; rank++)
        assert_contains(out, format_text("rank %d: PLUGREG_SYSTEM: no rank swapped: rank 2: the "
                                         "plugin that is broadcast cannot be copied",
                                         rank));
}

static void only_the_reader_touches_the_file_under_open_mpi(void **state)
{
    (void)state;
    check_who_touches_the_file(OPEN_MPI);
}

static void only_the_reader_touches_the_file_under_mpich(void **state)
{
    (void)state;
    check_who_touches_the_file(HYDRA);
}

static void a_rank_without_room_still_takes_part_under_both(void **state)
{
    (void)state;
    check_a_rank_without_room(OPEN_MPI);
    check_a_rank_without_room(HYDRA);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_reader_touches_the_file_under_open_mpi),
        cmocka_unit_test(only_the_reader_touches_the_file_under_mpich),
        cmocka_unit_test(a_rank_without_room_still_takes_part_under_both),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Threads that start and end MPI together. A process binds once, so each scenario has its own. */
#include "tests/mpi/mock_mpi.h"
#include "tests/support/rendezvous.h"
#include "tests/support/scenario.h"

#include <plugreg/mpi.h>

#include <pthread.h>

#define THREADS 8

static const struct plugreg_mpi_options options = {.size = sizeof options, .ignore_launcher = true};

void scenario_set_up(void)
{
    setenv("PLUGREG_MPI_LIBRARY", PLUGIN("mock_mpi_open"), 1);
}

void mock_event(enum mock_event event)
{
    raise_event(event);
}

static pthread_barrier_t all_have_a_handle;

static void init_and_finalize_with_the_others(void)
{
    struct plugreg_mpi *mpi;
    assert_ok(plugreg_mpi_init(&options, &mpi, &last_why));
    pthread_barrier_wait(&all_have_a_handle);
    assert_ok(plugreg_mpi_barrier(mpi, &last_why));
    assert_ok(plugreg_mpi_finalize(mpi, &last_why));
}

static void threads_that_init_and_finalize_together_call_mpi_once_for_each(void)
{
    pthread_barrier_init(&all_have_a_handle, NULL, THREADS);
    struct crew *first = stall_in(MOCK_INIT, init_and_finalize_with_the_others);
    struct crew *others = crew_start_waiting(THREADS - 1, init_and_finalize_with_the_others);
    resume();
    crew_join(first);
    crew_join(others);
    assert_int_equal(raised(MOCK_INIT), 1);
    assert_int_equal(raised(MOCK_FINALIZE), 1);
}

enum plugreg_status archive_host_init(const struct plugreg_mpi_options *options, char **why);
enum plugreg_status archive_host_finalize(char **why);

static struct plugreg_mpi *own_handle;

static void init_here(void)
{
    assert_ok(plugreg_mpi_init(&options, &own_handle, &last_why));
}

static void init_in_the_other_copy(void)
{
    assert_ok(archive_host_init(&options, &last_why));
}

static void two_copies_of_plugreg_init_once_and_the_last_finalizes(void)
{
    struct crew *first = stall_in(MOCK_INIT, init_here);
    struct crew *second = crew_start_waiting(1, init_in_the_other_copy);
    resume();
    crew_join(first);
    crew_join(second);
    assert_int_equal(raised(MOCK_INIT), 1);
    assert_ok(plugreg_mpi_finalize(own_handle, &last_why));
    assert_int_equal(raised(MOCK_FINALIZE), 0);
    assert_ok(archive_host_finalize(&last_why));
    assert_int_equal(raised(MOCK_FINALIZE), 1);
}

static void init_and_finalize(void)
{
    struct plugreg_mpi *mpi;
    assert_ok(plugreg_mpi_init(&options, &mpi, &last_why));
    assert_ok(plugreg_mpi_finalize(mpi, &last_why));
}

static void come_too_late(void)
{
    struct plugreg_mpi *mpi;
    assert_fails(plugreg_mpi_init(&options, &mpi, &last_why), PLUGREG_UNAVAILABLE,
                 "cannot start again");
}

static void come_too_late_behind(enum mock_event event, void (*body)(void))
{
    struct crew *first = stall_in(event, body), *others = crew_start_waiting(3, come_too_late);
    resume();
    crew_join(first);
    crew_join(others);
    assert_int_equal(raised(MOCK_INIT), 1);
}

static void an_init_during_the_finalize_waits_for_it_and_fails(void)
{
    come_too_late_behind(MOCK_FINALIZE, init_and_finalize);
    assert_int_equal(raised(MOCK_FINALIZE), 1);
}

static void fail_to_init(void)
{
    struct plugreg_mpi *mpi;
    assert_fails(plugreg_mpi_init(&options, &mpi, &last_why), PLUGREG_INIT_FAILED,
                 "MPI_Init_thread");
}

static void threads_behind_an_init_that_fails_do_not_call_it_again(void)
{
    setenv("MOCK_FAIL", "init", 1);
    come_too_late_behind(MOCK_INIT, fail_to_init);
    assert_int_equal(raised(MOCK_FINALIZE), 0);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(threads_that_init_and_finalize_together_call_mpi_once_for_each),
        SCENARIO(two_copies_of_plugreg_init_once_and_the_last_finalizes),
        SCENARIO(an_init_during_the_finalize_waits_for_it_and_fails),
        SCENARIO(threads_behind_an_init_that_fails_do_not_call_it_again),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

/* The Nth allocation or system call fails, for every N: on one rank of a job, and in init. */
#include "tests/faults/inject.h"
#include "tests/mpi/job.h"

#include <plugreg/mpi.h>

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

struct trial {
    struct job *job;
    job_step *step;
    int nth;
    bool lasting;
    const char *failed;
};

static void fail_on_last_actor(struct actor *actor, void *user)
{
    struct trial *trial = user;
    struct member *member = &trial->job->members[actor->number];
    bool is_last = actor->number == actor->simulation->actor_count - 1;
    if (is_last)
        faults_arm(trial->nth, trial->lasting);
    member->status = trial->step(actor, member);
    if (is_last)
        trial->failed = faults_disarm();
}

static void check_each_fault(struct job *job, job_step *step, enum plugreg_status usual)
{
    const struct member *members = job->members;
    int last = job->simulation->actor_count - 1;
    for (int lasting = 0; lasting < 2; lasting++) {
        struct trial trial = {job, step, 0, lasting, NULL};
        do {
            trial.nth++;
            simulation_run(job->simulation, fail_on_last_actor, &trial);
            assert_int_equal(members[0].status, members[last].status);
            enum plugreg_status status = members[0].status;
            if (status != usual && status != PLUGREG_NO_MEMORY && status != PLUGREG_SYSTEM)
                fail_msg("%s failed: %s: %s", trial.failed, plugreg_status_name(status),
                         members[0].why);
            if (status != usual && last > 0)
                assert_contains(members[0].why, format_text("rank %d: ", last));
            job_forget(job);
        } while (trial.failed);
        assert_true(trial.nth > 3);
    }
}

static void ranks_that_differ_get_one_verdict_and_change_nothing(void **state)
{
    (void)state;
    struct job *job = job_start(2, 2);
    job_set(job, 1, "NET_PROTOCOL", "2");
    job_set(job, 1, "NET_TOPOLOGY", "ring");
    check_each_fault(job, job_agree, PLUGREG_DISAGREE);
    job->members[0].assignment = (struct plugreg_assignment){"NET_CHANNELS", "8"};
    job->members[1].assignment = (struct plugreg_assignment){"NET_CHANNELS", "9"};
    check_each_fault(job, job_update, PLUGREG_DISAGREE);
    job->members[1].plugin = PLUGIN("transport_1_no_id");
    check_each_fault(job, job_swap, PLUGREG_DISAGREE);
    assert_int_equal(transport_in(job->members[0].slot)->version(), 1);
    assert_int_equal(transport_in(job->members[0].slot)->channels(), 4);
    job_end(job);
}

/* These change something each time, and fail unless the verdict tells truly whether they did. */

static enum plugreg_status swap_with(job_step *step, struct actor *actor, struct member *member)
{
    int before = transport_in(member->slot)->version();
    member->plugin = before == 1 ? PLUGIN("transport_2") : PLUGIN("transport_1");
    enum plugreg_status status = step(actor, member);
    return (transport_in(member->slot)->version() != before) == !status ? status : PLUGREG_DIVERGED;
}

static enum plugreg_status swap_back_and_forth(struct actor *actor, struct member *member)
{
    return swap_with(job_swap, actor, member);
}

static enum plugreg_status broadcast_back_and_forth(struct actor *actor, struct member *member)
{
    return swap_with(job_broadcast_swap, actor, member);
}

static enum plugreg_status update_back_and_forth(struct actor *actor, struct member *member)
{
    int64_t before = transport_in(member->slot)->channels();
    member->assignment = (struct plugreg_assignment){"NET_CHANNELS", before == 4 ? "8" : "4"};
    enum plugreg_status status = job_update(actor, member);
    return (transport_in(member->slot)->channels() != before) == !status ? status
                                                                         : PLUGREG_DIVERGED;
}

static void ranks_that_agree_all_commit_or_none_does(void **state)
{
    (void)state;
    struct job *job = job_start(2, 2);
    check_each_fault(job, swap_back_and_forth, PLUGREG_OK);
    job_end(job);
    /* Alone: another actor's commit in this process would make ours plan, and allocate, again. */
    job = job_start(1, 1);
    transport_in(job->members[0].slot)->channels();
    check_each_fault(job, update_back_and_forth, PLUGREG_OK);
    job_end(job);
}

static void a_reader_or_a_receiver_that_fails_still_takes_part(void **state)
{
    (void)state;
    for (int reader = 0; reader < 2; reader++) {
        struct job *job = job_start(2, 2);
        job->members[reader].reads = true;
        check_each_fault(job, broadcast_back_and_forth, PLUGREG_OK);
        job_end(job);
    }
}

enum {
    RECOVERED = 10,
    NO_FAULT
};

/* A process binds MPI once, so each trial is a child. */
static int init_with_fault(int nth, bool lasting, const char *loaded)
{
    if (!freopen("/dev/null", "w", stdout) || (loaded && !dlopen(loaded, RTLD_NOW)))
        return 1;
    struct plugreg_mpi *mpi;
    struct plugreg_mpi_options options = {.size = sizeof options, .global = true};
    char *why = NULL;
    faults_arm(nth, lasting);
    enum plugreg_status status = plugreg_mpi_init(&options, &mpi, &why);
    const char *failed = faults_disarm();
    bool is_clear =
        !status || ((status == PLUGREG_NO_MEMORY || status == PLUGREG_SYSTEM) && (why || lasting));
    if (!is_clear)
        fprintf(stderr, "call %d (%s): %s: %s\n", nth, failed, plugreg_status_name(status), why);
    free(why);
    if (!is_clear || (status && plugreg_mpi_init(&options, &mpi, NULL)) ||
        plugreg_mpi_barrier(mpi, NULL) || plugreg_mpi_finalize(mpi, NULL))
        return 1;
    /* A failure in the search must not lead to the system's MPI. */
    const struct plugreg_mpi_library *library;
    if (plugreg_mpi_load(false, &library, NULL) || !strstr(library->version, "mock"))
        return 1;
    return failed ? RECOVERED : NO_FAULT;
}

static void check_each_fault_of_init(const char *loaded)
{
    for (int lasting = 0; lasting < 2; lasting++) {
        int nth = 0, status;
        do {
            nth++;
            fflush(NULL);
            pid_t child = fork();
            if (!child)
                exit(init_with_fault(nth, lasting, loaded));
            assert_int_equal(waitpid(child, &status, 0), child);
            assert_true(WIFEXITED(status));
            assert_in_range(WEXITSTATUS(status), RECOVERED, NO_FAULT);
        } while (WEXITSTATUS(status) == RECOVERED);
        assert_true(nth > 5);
    }
}

static void a_failed_init_can_be_tried_again(void **state)
{
    (void)state;
    /* The innermost launcher, whatever has started the tests. */
    setenv("TORCHELASTIC_RUN_ID", "faults", 1);
    setenv("PLUGREG_MPI_LIBRARY", PLUGIN("mock_mpi_open"), 1);
    check_each_fault_of_init(NULL);
    check_each_fault_of_init(copy_over(PLUGIN("mock_mpi_mpich"), scratch("libmpi.so.12")));
    unsetenv("PLUGREG_MPI_LIBRARY");
    check_each_fault_of_init(NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_init_can_be_tried_again), /* first, while there is one thread */
        cmocka_unit_test(ranks_that_differ_get_one_verdict_and_change_nothing),
        cmocka_unit_test(ranks_that_agree_all_commit_or_none_does),
        cmocka_unit_test(a_reader_or_a_receiver_that_fails_still_takes_part),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

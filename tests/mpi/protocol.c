/* The protocol from inside: against a plain comparison, at its limits, and short of memory. */
#include "adapters/mpi/ranks/report.h"
#include "adapters/mpi/ranks/verdict.h"
#include "tests/mpi/job.h"

/* On this thread, the allocation that brings it to zero fails, and with `stays_out` all later. */
static _Thread_local long allocations_left;
static bool stays_out;
static long failing_allocation;
static bool failed;

static bool runs_out(void)
{
    if (!allocations_left || --allocations_left)
        return false;
    allocations_left = stays_out;
    return failed = true;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): the linker's names */
#define WRAP(type, name, parameters, arguments)                \
    type *__real_##name parameters, *__wrap_##name parameters; \
    type *__wrap_##name parameters                             \
    {                                                          \
        return runs_out() ? NULL : __real_##name arguments;    \
    }
WRAP(void, malloc, (size_t size), (size))
WRAP(void, calloc, (size_t count, size_t size), (count, size))
WRAP(void, reallocarray, (void *old, size_t count, size_t size), (old, count, size))
WRAP(char, strdup, (const char *text), (text))
WRAP(FILE, open_memstream, (char **text, size_t *size), (text, size))
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */

static job_step *starved_step;

static void run_starved(struct actor *actor, void *user)
{
    struct member *member = &((struct job *)user)->members[actor->number];
    allocations_left = actor->number == 1 ? failing_allocation : 0;
    member->status = starved_step(actor, member);
    allocations_left = 0;
}

static void check_each_allocation(struct job *job, job_step *step, enum plugreg_status usual)
{
    struct member *members = job->members;
    starved_step = step;
    for (int mode = 0; mode < 2; mode++) {
        stays_out = mode;
        failed = true;
        for (failing_allocation = 1; failed; failing_allocation++) {
            failed = false;
            simulation_run(job->simulation, run_starved, job);
            assert_int_equal(members[0].status, members[1].status);
            if (members[0].status != usual)
                assert_contains(members[0].why, "rank 1: out of memory");
            assert_non_null(members[1].why);
            job_forget(job);
        }
        assert_true(failing_allocation > 10);
    }
}

static void a_rank_that_is_out_of_memory_gets_the_same_verdict(void **state)
{
    (void)state;
    struct job *job = job_start(2, 2);
    job_set(job, 1, "NET_PROTOCOL", "2");
    job_set(job, 1, "NET_TOPOLOGY", "ring");
    check_each_allocation(job, job_agree, PLUGREG_DISAGREE);
    job->members[0].assignment = (struct plugreg_assignment){"NET_CHANNELS", "8"};
    job->members[1].assignment = (struct plugreg_assignment){"NET_CHANNELS", "9"};
    check_each_allocation(job, job_update, PLUGREG_DISAGREE);
    job->members[1].plugin = PLUGIN("transport_1");
    check_each_allocation(job, job_swap, PLUGREG_DISAGREE);
    assert_int_equal(transport_in(job->members[0].slot)->version(), 1);
    assert_int_equal(transport_in(job->members[0].slot)->channels(), 4);
    job_end(job);
}

enum {
    NAMES = 400,
    ABSENT = 0
};
static unsigned char values[3][NAMES];

static enum plugreg_status agree_on_values(struct actor *actor, struct member *member)
{
    struct facts facts = {0};
    for (int i = 0; i < NAMES; i++) {
        char name[16], value[16];
        snprintf(name, sizeof name, "%03d", i);
        snprintf(value, sizeof value, "%d", values[actor->number][i]);
        if (values[actor->number][i] != ABSENT)
            facts_add(&facts, "parameter", "set", name, value);
    }
    return verdict_reach(actor->group, MOTION_AGREE, &facts, &member->report, &member->why);
}

static void assert_holds_values(const struct plugreg_difference *difference, int name)
{
    assert_int_equal(strtol(difference->name, NULL, 10), name);
    int ranks = 0;
    for (size_t i = 0; i < difference->holding_count; i++) {
        const struct plugreg_holding *holding = &difference->holdings[i];
        for (size_t j = 0; j < holding->range_count; j++)
            for (int rank = holding->ranges[j].first; rank <= holding->ranges[j].last;
                 rank++, ranks++)
                assert_int_equal(values[rank][name],
                                 holding->absent ? ABSENT : strtol(holding->text, NULL, 10));
    }
    assert_int_equal(ranks, 3);
}

static void finds_exactly_the_differences_of_random_ranks(void **state)
{
    (void)state;
    struct job *job = job_start(3, 3);
    unsigned seed = 1;
    for (int trial = 0; trial < 40; trial++) {
        int names = trial % 2 ? NAMES : 1 + trial / 4;
        memset(values, ABSENT, sizeof values);
        for (int i = 0; i < names; i++)
            values[0][i] = values[1][i] = values[2][i] = (unsigned char)(rand_r(&seed) % 3);
        for (int i = rand_r(&seed) % 12; i; i--)
            values[rand_r(&seed) % 3][rand_r(&seed) % names] = (unsigned char)(rand_r(&seed) % 3);
        values[trial % 3][rand_r(&seed) % names] = 9;
        job_verdict(job, agree_on_values, PLUGREG_DISAGREE);
        const struct plugreg_report *report = job->members[trial % 3].report;
        size_t found = 0;
        for (int i = 0; i < NAMES; i++) {
            if (values[0][i] != values[1][i] || values[1][i] != values[2][i]) {
                assert_true(found < report->count);
                assert_holds_values(&report->differences[found++], i);
            }
        }
        assert_int_equal(found, report->count);
    }
    job_end(job);
}

static void a_report_ends_at_its_limit_and_says_so(void **state)
{
    (void)state;
    memset(values[0], 1, NAMES);
    memset(values[1], 2, NAMES);
    struct job *job = job_start(2, 2);
    assert_contains(job_verdict(job, agree_on_values, PLUGREG_DISAGREE), "; and 384 more");
    assert_false(job->members[0].report->incomplete);
    job_end(job);
#ifdef UNDER_TSAN
    print_message("skipped: copying 256 MiB in small parts is too slow under ThreadSanitizer\n");
    skip();
#endif
    job = job_start(100000, 2);
    assert_contains(job_verdict(job, agree_on_values, PLUGREG_DISAGREE), "; and at least ");
    assert_true(job->members[0].report->incomplete);
    assert_in_range(job->members[0].report->count, 16, 32);
    job_end(job);
}

/* Gives each rank its own text, the rank in decimal, and in the first round a label to match. */
static enum plugreg_status gather_host_names(void *round, const void *mine, void *all, size_t size,
                                             char **why)
{
    (void)why;
    bool is_label = !(*(int *)round)++;
    for (unsigned rank = 0; rank < 100000; rank++) {
        char part[PLUGREG_GROUP_PART_MAX];
        uint64_t hash = rank * 0x9e3779b97f4a7c15;
        memcpy(part, mine, size);
        if (is_label)
            memcpy(part, &hash, sizeof hash);
        else
            snprintf(part, sizeof part, "node%05u", rank);
        all = mempcpy(all, part, size);
    }
    return PLUGREG_OK;
}

static void keeps_100000_distinct_values_and_prints_a_few(void **state)
{
    (void)state;
    int round = 0;
    struct plugreg_group_spec spec = {sizeof spec, 100000, gather_host_names, &round};
    struct plugreg_group *group;
    struct tally tally;
    assert_ok(plugreg_group_create(&spec, &group, &last_why));
    assert_ok(tally_take(group, "node00000", false, &tally, &last_why));
    assert_int_equal(tally.count, 100000);
    assert_string_equal(tally.holdings[99999].text, "node99999");
    char *text = report_messages(tally);
    assert_contains(text, "rank 7: node00007, and 99992 more messages on 99992 ranks");
    free(text);
    free(tally.holdings);
    plugreg_group_destroy(group);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rank_that_is_out_of_memory_gets_the_same_verdict),
        cmocka_unit_test(finds_exactly_the_differences_of_random_ranks),
        cmocka_unit_test(a_report_ends_at_its_limit_and_says_so),
        cmocka_unit_test(keeps_100000_distinct_values_and_prints_a_few),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

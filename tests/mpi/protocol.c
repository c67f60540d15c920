/* The protocol from inside: against a plain comparison, and at its limits. */
#include "adapters/mpi/ranks/report.h"
#include "adapters/mpi/ranks/verdict.h"
#include "tests/mpi/job.h"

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
    struct plugreg_group_spec spec = {sizeof spec, 100000, gather_host_names, &round, NULL};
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
        cmocka_unit_test(finds_exactly_the_differences_of_random_ranks),
        cmocka_unit_test(a_report_ends_at_its_limit_and_says_so),
        cmocka_unit_test(keeps_100000_distinct_values_and_prints_a_few),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

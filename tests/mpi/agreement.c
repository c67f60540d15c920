/* Agreement over a host's allgather. */
#include "tests/mpi/job.h"

#define DIFFER "the ranks differ: "

static void agreeing_ranks_send_sixteen_bytes_once_and_load_no_mpi(void **state)
{
    (void)state;
    struct job *job = job_start(100000, 2);
    job_set(job, 0, "NET_BUFFER", "1M");
    job_set(job, 1, "NET_BUFFER", "1024 KiB");
    job_set(job, 1, "NET_DEVICE", "3");
    job_verdict(job, job_agree, PLUGREG_OK);
    assert_null(job->members[0].report);
    assert_int_equal(job->simulation->actors[0].gathers, 1);
    assert_int_equal(job->simulation->actors[0].bytes_sent, 16);
    assert_int_equal(count_mappings("/libmpi"), 0);
    job_end(job);
}

static void a_remembered_agreement_sees_each_later_difference(void **state)
{
    (void)state;
    static const char *const per_host[] = {"NET_CHANNELS", NULL};
    struct job *job = job_start(2, 2);
    for (int i = 0; i < 3; i++)
        job_verdict(job, job_agree, PLUGREG_OK);
    job_set(job, 1, "NET_CHANNELS", "8");
    for (int i = 0; i < 3; i++)
        assert_contains(job_verdict(job, job_agree, PLUGREG_DISAGREE), "\"8\" on rank 1");
    job->members[0].per_host = job->members[1].per_host = per_host;
    for (int i = 0; i < 3; i++)
        job_verdict(job, job_agree, PLUGREG_OK);
    plugreg_slot_unload(job->members[0].slot);
    assert_contains(job_verdict(job, job_agree, PLUGREG_DISAGREE), "plugin net is");
    job_end(job);
}

static void names_each_parameter_its_values_and_their_ranks(void **state)
{
    (void)state;
    struct job *job = job_start(6, 6);
    job_set(job, 0, "NET_CHANNELS", "2");
    job_set(job, 3, "NET_CHANNELS", "8");
    job_set(job, 4, "NET_TOPOLOGY", "");
    job_set(job, 5, "NET_TOPOLOGY", "a\nb\xc2\x9b");
    assert_string_equal(
        job_verdict(job, job_agree, PLUGREG_DISAGREE), DIFFER
        "parameter NET_CHANNELS is \"4\" on ranks 1-2,4-5, \"2\" on rank 0, \"8\" on rank 3; "
        "parameter NET_TOPOLOGY is unset on ranks 0-3, \"\" on rank 4, \"a\\x0ab\\xc2\\x9b\" on "
        "rank 5");
    const struct plugreg_report *report = job->members[2].report;
    assert_int_equal(report->count, 2);
    assert_false(report->incomplete);
    const struct plugreg_holding *common = report->differences[0].holdings;
    assert_int_equal(common->rank_count, 4);
    assert_int_equal(common->range_count, 2);
    assert_int_equal(common->ranges[1].first, 4);
    assert_int_equal(common->ranges[1].last, 5);
    assert_string_equal(report->differences[1].holdings[2].text, "a\nb\xc2\x9b");
    job_end(job);
}

static void names_other_builds_and_what_is_absent(void **state)
{
    (void)state;
    struct job *job = job_start(3, 3);
    assert_ok(plugreg_slot_load(job->members[2].slot, PLUGIN("transport_2"), &last_why));
    const char *why = job_verdict(job, job_agree, PLUGREG_DISAGREE);
    assert_contains(why, DIFFER "parameter NET_NOVELTY is absent on ranks 0-1, \"");
    struct plugreg_plugin *plugin = plugreg_slot_pin(job->members[2].slot);
    assert_contains(why, "; plugin net is \"build ");
    assert_contains(why, format_text("\"build %s\" on rank 2", plugreg_plugin_build_id(plugin)));
    plugreg_plugin_unpin(plugin);
    job_end(job);
}

static void leaves_out_the_names_that_a_host_lists(void **state)
{
    (void)state;
    static const char *const per_host[] = {"net", "NET_NOVELTY", NULL};
    struct job *job = job_start(2, 2);
    assert_ok(plugreg_slot_load(job->members[1].slot, PLUGIN("transport_2"), &last_why));
    job->members[0].per_host = job->members[1].per_host = per_host;
    job_verdict(job, job_agree, PLUGREG_OK);
    job_end(job);
}

static void ignores_the_parameters_of_retired_and_prepared_plugins(void **state)
{
    (void)state;
    struct job *job = job_start(2, 2);
    struct plugreg_slot *slot = job->members[1].slot;
    struct plugreg_plugin *prepared;
    assert_ok(plugreg_slot_load(slot, PLUGIN("transport_2"), &last_why));
    struct plugreg_plugin *retired = plugreg_slot_pin(slot);
    assert_ok(plugreg_slot_load(slot, PLUGIN("transport_1"), &last_why));
    assert_ok(plugreg_slot_prepare(slot, PLUGIN("transport_2"), &prepared, &last_why));
    job_verdict(job, job_agree, PLUGREG_OK);
    plugreg_slot_discard(prepared);
    plugreg_plugin_unpin(retired);
    job_end(job);
}

static void compares_with_a_rank_that_has_nothing(void **state)
{
    (void)state;
    struct job *job = job_start(2, 2);
    assert_ok(plugreg_slot_close(job->members[0].slot, 30000, &last_why));
    assert_contains(job_verdict(job, job_agree, PLUGREG_DISAGREE),
                    "plugin net is absent on rank 0");
    assert_int_equal(job->members[0].report->count, 5);
    job_end(job);
}

static void stays_readable_at_100000_ranks(void **state)
{
    (void)state;
    struct job *job = job_start(100000, 3);
    for (int rank = 0; rank < 100000; rank++)
        job->simulation->actor_of[rank] = rank % 8 == 7;
    job->simulation->actor_of[77000] = 2;
    job_set(job, 1, "NET_CHANNELS", "2");
    job_set(job, 2, "NET_CHANNELS", "2");
    job_set(job, 2, "NET_PROTOCOL", "3");
    assert_string_equal(job_verdict(job, job_agree, PLUGREG_DISAGREE), DIFFER
                        "parameter NET_CHANNELS is \"4\" on ranks 0-6,8-14,...,76992-76998,"
                        "77001-77006,77008-77014,77016-77022,...,99992-99998, \"2\" on ranks "
                        "7,15,...,76991,76999-77000,77007,77015,...,99999; parameter NET_PROTOCOL "
                        "is \"1\" on ranks 0-76999,77001-99999, \"3\" on rank 77000");
    assert_in_range(job->simulation->actors[0].bytes_sent, 16, 400);
    job_end(job);
}

static void counts_the_values_and_ranks_that_a_line_leaves_out(void **state)
{
    (void)state;
    struct job *job = job_start(1000, 10);
    memset(job->simulation->actor_of, 0, 1000);
    for (int i = 1; i < 30; i++)
        job->simulation->actor_of[i * i] = (unsigned char)(i < 10 ? i : 1);
    for (int i = 0; i < 10; i++)
        job_set(job, i, "NET_CHANNELS", format_text("%d", i + 1));
    const char *why = job_verdict(job, job_agree, PLUGREG_DISAGREE);
    assert_contains(why,
                    "\"2\" on ranks 1,100,121,144,169,196,225,256,289,324,361,400 and 9 more,");
    assert_contains(why, "on rank 49, and 2 more values on 2 ranks");
    assert_int_equal(job->members[0].report->differences->holding_count, 10);
    job_end(job);
}

static void compares_a_long_value_to_its_end(void **state)
{
    (void)state;
    struct job *job = job_start(3, 3);
    for (int i = 0; i < 3; i++)
        job_set(job, i, "NET_TOPOLOGY", format_text("%0*d", PLUGREG_REPORT_TEXT_MAX + !!i, i));
    job_verdict(job, job_agree, PLUGREG_DISAGREE);
    const struct plugreg_difference *difference = job->members[1].report->differences;
    assert_int_equal(difference->holding_count, 3);
    const char *zeros = format_text("%0*d", PLUGREG_REPORT_TEXT_MAX, 0);
    assert_string_equal(difference->holdings[0].text, zeros);
    assert_string_equal(difference->holdings[2].text, format_text("%s...", zeros));
    job_end(job);
}

static enum plugreg_status vote(struct actor *actor, struct member *member)
{
    static const enum plugreg_status statuses[] = {PLUGREG_OK, PLUGREG_TIMEOUT, PLUGREG_NOT_FOUND};
    return plugreg_group_vote(actor->group, statuses[actor->number],
                              actor->number < 2 ? "no link" : NULL, &member->why);
}

static void a_vote_gives_all_the_failure_of_the_lowest_rank(void **state)
{
    (void)state;
    struct job *job = job_start(5, 3);
    assert_string_equal(job_verdict(job, vote, PLUGREG_TIMEOUT),
                        "ranks 1,4: no link; rank 2: not found");
    job_end(job);
}

static enum plugreg_status agree_or_swap(struct actor *actor, struct member *member)
{
    return (actor->number ? job_swap : job_agree)(actor, member);
}

static void ranks_in_different_calls_are_told_so(void **state)
{
    (void)state;
    struct job *job = job_start(3, 2);
    assert_string_equal(job_verdict(job, agree_or_swap, PLUGREG_INVALID),
                        "the ranks are in different calls: ranks 0,2: plugreg_group_agree; "
                        "rank 1: plugreg_group_swap");
    assert_int_equal(transport_in(job->members[1].slot)->version(), 1);
    job_end(job);
}

static void an_allgather_may_fail_at_any_point(void **state)
{
    (void)state;
    struct job *job = job_start(2, 2);
    job_set(job, 1, "NET_CHANNELS", "2");
    job_set(job, 1, "NET_PROTOCOL", "2");
    job_verdict(job, job_agree, PLUGREG_DISAGREE);
    for (size_t n = job->simulation->actors[0].gathers; n; n--) {
        job->simulation->failing_gather = n;
        assert_contains(job_verdict(job, job_agree, PLUGREG_COMMUNICATION), "the network is down");
        assert_null(job->members[0].report);
    }
    job_end(job);
}

static enum plugreg_status gather_only_ours(void *user, const void *mine, void *all, size_t size,
                                            char **why)
{
    (void)user, (void)why;
    memset(mempcpy(all, mine, size), 0, size);
    return PLUGREG_OK;
}

static void refuses_a_bad_spec_and_a_broken_allgather(void **state)
{
    (void)state;
    struct plugreg_group *group;
    struct plugreg_group_spec spec = {.size = sizeof spec, .allgather = gather_only_ours};
    assert_fails(plugreg_group_create(&spec, &group, &last_why), PLUGREG_INVALID, "one rank");
    spec.ranks = 2;
    assert_ok(plugreg_group_create(&spec, &group, &last_why));
    assert_fails(plugreg_group_vote(group, PLUGREG_OK, NULL, &last_why), PLUGREG_COMMUNICATION,
                 "from rank 1 is not a vote");
    plugreg_group_destroy(group);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agreeing_ranks_send_sixteen_bytes_once_and_load_no_mpi),
        cmocka_unit_test(a_remembered_agreement_sees_each_later_difference),
        cmocka_unit_test(names_each_parameter_its_values_and_their_ranks),
        cmocka_unit_test(names_other_builds_and_what_is_absent),
        cmocka_unit_test(leaves_out_the_names_that_a_host_lists),
        cmocka_unit_test(ignores_the_parameters_of_retired_and_prepared_plugins),
        cmocka_unit_test(compares_with_a_rank_that_has_nothing),
        cmocka_unit_test(stays_readable_at_100000_ranks),
        cmocka_unit_test(counts_the_values_and_ranks_that_a_line_leaves_out),
        cmocka_unit_test(compares_a_long_value_to_its_end),
        cmocka_unit_test(a_vote_gives_all_the_failure_of_the_lowest_rank),
        cmocka_unit_test(ranks_in_different_calls_are_told_so),
        cmocka_unit_test(an_allgather_may_fail_at_any_point),
        cmocka_unit_test(refuses_a_bad_spec_and_a_broken_allgather),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

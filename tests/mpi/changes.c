/* The collective swap and update. */
#include "tests/mpi/job.h"

static void assert_all_have(const struct job *job, int version, int channels)
{
    for (int i = 0; i < job->simulation->actor_count; i++) {
        assert_int_equal(transport_in(job->members[i].slot)->version(), version);
        assert_int_equal(transport_in(job->members[i].slot)->channels(), channels);
    }
}

static void assign(struct job *job, const char *name, const char *first, const char *others)
{
    for (int i = 0; i < job->simulation->actor_count; i++)
        job->members[i].assignment = (struct plugreg_assignment){name, i ? others : first};
}

static void all_swap_to_one_build_wherever_it_lies(void **state)
{
    (void)state;
    struct job *job = job_start(3, 3);
    job->members[1].plugin = copy_over(PLUGIN("transport_2"), scratch("elsewhere.so"));
    job_verdict(job, job_swap, PLUGREG_OK);
    assert_all_have(job, 2, 4);
    assert_int_equal(job->simulation->actors[0].bytes_sent, 32);
    job_verdict(job, job_agree, PLUGREG_OK);
    job_end(job);
}

static void none_swaps_if_some_cannot_prepare(void **state)
{
    (void)state;
    struct job *job = job_start(7, 3);
    write_text(job->members[1].plugin = scratch("empty.so"), "");
    job->members[2].plugin = "/nowhere/lib.so";
    const char *why = job_verdict(job, job_swap, PLUGREG_EMPTY_FILE);
    assert_contains(why, "no rank swapped: ranks 1,4: ");
    assert_contains(why, "; ranks 2,5: ");
    assert_contains(why, "/nowhere/lib.so");
    assert_all_have(job, 1, 4);
    job_verdict(job, job_agree, PLUGREG_OK);
    job_end(job);
}

static void none_swaps_to_different_builds(void **state)
{
    (void)state;
    struct job *job = job_start(3, 3);
    job->members[1].plugin = PLUGIN("transport_1");
    assert_contains(job_verdict(job, job_swap, PLUGREG_DISAGREE),
                    "no rank swapped: the ranks differ: plugin net is \"build ");
    assert_all_have(job, 1, 4);
    job_end(job);
}

static void files_without_a_build_id_are_compared_by_content(void **state)
{
    (void)state;
    struct job *job = job_start(2, 2);
    job->members[0].plugin = PLUGIN("transport_2_no_id");
    job->members[1].plugin = copy_over(PLUGIN("transport_1_no_id"), scratch("no_id.so"));
    assert_contains(job_verdict(job, job_swap, PLUGREG_DISAGREE), "plugin net is \"content ");
    copy_over(PLUGIN("transport_2_no_id"), job->members[1].plugin);
    job_verdict(job, job_swap, PLUGREG_OK);
    assert_all_have(job, 2, 4);
    /* What counts is what runs, not what the file holds now. */
    copy_over(PLUGIN("transport_1_no_id"), job->members[1].plugin);
    job_verdict(job, job_agree, PLUGREG_OK);
    job_end(job);
}

static void a_file_in_place_has_the_identity_of_its_copy_until_it_is_replaced(void **state)
{
    (void)state;
    const char *path = copy_over(PLUGIN("transport_1_no_id"), scratch("in_place.so"));
    struct plugreg_library *copy, *in_place;
    char *first, *second;
    assert_ok(plugreg_library_open(path, PLUGREG_LIBRARY_PRIVATE_COPY, &copy, &last_why));
    assert_ok(plugreg_library_open(path, 0, &in_place, &last_why));
    assert_ok(plugreg_library_identify(copy, &first, &last_why));
    assert_ok(plugreg_library_identify(in_place, &second, &last_why));
    assert_string_equal(first, second);
    free(first);
    free(second);
    rename_over(PLUGIN("transport_2_no_id"), path);
    assert_fails(plugreg_library_identify(in_place, &first, &last_why), PLUGREG_UNAVAILABLE,
                 "has changed since it was loaded");
    plugreg_library_close(copy);
    plugreg_library_close(in_place);
}

static void a_rank_with_no_slot_or_registry_still_takes_part(void **state)
{
    (void)state;
    struct job *job = job_start(2, 2);
    struct member kept = job->members[1];
    job->members[1] = (struct member){0};
    assign(job, "NET_CHANNELS", "8", "8");
    assert_contains(job_verdict(job, job_swap, PLUGREG_INVALID), "rank 1: the slot is NULL");
    assert_contains(job_verdict(job, job_update, PLUGREG_INVALID), "rank 1: the registry is NULL");
    assert_contains(job_verdict(job, job_agree, PLUGREG_INVALID), "rank 1: the registry is NULL");
    job->members[1].registry = kept.registry;
    job->members[1].slot = kept.slot;
    assert_all_have(job, 1, 4);
    job_end(job);
}

/* On each rank, the name `next` finds a file of its own. */
static struct job *start_following(const char *variable)
{
    struct job *job = job_start(2, 2);
    struct plugreg_slot_spec spec = transport_spec;
    spec.variable = variable;
    for (struct member *member = job->members; member->registry; member++) {
        spec.prefixes = (const char *[]){scratch(member == job->members ? "0-" : "1-"), NULL};
        assert_ok(plugreg_slot_remove(member->slot));
        assert_ok(plugreg_slot_create(member->registry, &spec, &member->slot, &last_why));
        assert_ok(plugreg_slot_load(member->slot, PLUGIN("transport_1"), &last_why));
    }
    copy_over(PLUGIN("transport_2"), scratch("0-next.so"));
    copy_over(PLUGIN("transport_1"), scratch("1-next.so"));
    return job;
}

static void an_update_of_a_slots_variable_swaps_all_or_none(void **state)
{
    (void)state;
    struct job *job = start_following("JOB_PLUGIN");
    assign(job, "JOB_PLUGIN", PLUGIN("transport_2"), "/nowhere/lib.so");
    assert_contains(job_verdict(job, job_update, PLUGREG_NOT_FOUND), "no rank updated: rank 1: ");
    assign(job, "JOB_PLUGIN", PLUGIN("transport_2"), PLUGIN("transport_1"));
    assert_contains(job_verdict(job, job_update, PLUGREG_DISAGREE), "parameter JOB_PLUGIN is ");
    assert_all_have(job, 1, 4);
    assign(job, "JOB_PLUGIN", PLUGIN("transport_2"), PLUGIN("transport_2"));
    job_verdict(job, job_update, PLUGREG_OK);
    assert_all_have(job, 2, 4);
    job_end(job);
}

static void none_updates_if_one_value_leads_to_different_builds(void **state)
{
    (void)state;
    struct job *job = start_following("JOB_PLUGIN");
    assign(job, "JOB_PLUGIN", "next", "next");
    assert_contains(job_verdict(job, job_update, PLUGREG_DISAGREE),
                    "no rank updated: the ranks differ: plugin net is \"build ");
    assert_all_have(job, 1, 4);

    /* A rank that has nothing to load counts with what it serves. */
    job_set(job, 1, "JOB_PLUGIN", "next");
    copy_over(PLUGIN("transport_2"), scratch("1-next.so"));
    job_verdict(job, job_update, PLUGREG_DISAGREE);
    job_set(job, 1, "JOB_PLUGIN", PLUGIN("transport_1"));
    job_set(job, 0, "JOB_PLUGIN", "next");
    job_verdict(job, job_update, PLUGREG_OK);
    assert_all_have(job, 2, 4);

    plugreg_slot_unload(job->members[0].slot);
    assert_contains(job_verdict(job, job_update, PLUGREG_DISAGREE), "absent on rank 0");
    plugreg_slot_unload(job->members[1].slot);
    job_verdict(job, job_update, PLUGREG_OK);
    job_end(job);
}

PLUGREG_PARAMS(own, "OWN_");
PLUGREG_PARAM_LIVE_STRING(own, plugin, "PLUGIN", NULL, "This host's plugin.", PLUGREG_PER_HOST);

static void a_per_host_variable_may_lead_to_different_builds(void **state)
{
    (void)state;
    struct job *job = start_following("OWN_PLUGIN");
    for (struct member *member = job->members; member->registry; member++)
        assert_ok(plugreg_params_attach(member->registry, &own_params, &last_why));
    assign(job, "OWN_PLUGIN", "next", "next");
    job_verdict(job, job_update, PLUGREG_OK);
    assert_int_equal(transport_in(job->members[0].slot)->version(), 2);
    assert_int_equal(transport_in(job->members[1].slot)->version(), 1);
    job_end(job);
}

static void all_update_to_one_value_however_it_is_spelt(void **state)
{
    (void)state;
    struct job *job = job_start(3, 3);
    assign(job, "NET_CHANNELS", "16", "0x10");
    job_verdict(job, job_update, PLUGREG_OK);
    assert_all_have(job, 1, 16);
    assign(job, "NET_DEVICE", "1", "2");
    job_verdict(job, job_update, PLUGREG_OK);
    assign(job, "NET_CHANNELS", NULL, NULL);
    job_verdict(job, job_update, PLUGREG_OK);
    assert_all_have(job, 1, 4);
    job_end(job);
}

static void none_updates_if_one_refuses_or_the_values_differ(void **state)
{
    (void)state;
    struct job *job = job_start(3, 3);
    assign(job, "NET_CHANNELS", "99", "8");
    assert_contains(job_verdict(job, job_update, PLUGREG_BAD_VALUE), "no rank updated: rank 0: ");
    assign(job, "NET_CHANNELS", "4", "8");
    assert_contains(job_verdict(job, job_update, PLUGREG_DISAGREE),
                    "NET_CHANNELS is \"8\" on ranks 1-2, \"4\" on rank 0");
    assert_all_have(job, 1, 4);
    transport_in(job->members[2].slot)->protocol();
    assign(job, "NET_PROTOCOL", "2", "2");
    assert_contains(job_verdict(job, job_update, PLUGREG_FIXED), "no rank updated: rank 2: ");
    assert_int_equal(transport_in(job->members[0].slot)->protocol(), 1);
    job_end(job);
}

static struct job *start_with_two_updates(void)
{
    struct job *job = job_start(2, 2);
    for (int i = 0; i < 2; i++) {
        job_set(job, i, "NET_CHANNELS", "8");
        job_set(job, i, "NET_BUFFER", "8");
    }
    return job;
}

static void load_on_all(struct job *job, const char *name)
{
    for (int i = 0; i < job->simulation->actor_count; i++) {
        plugreg_slot_unload(job->members[i].slot);
        if (name)
            assert_ok(plugreg_slot_load(job->members[i].slot, name, &last_why));
    }
}

static void none_resets_if_the_names_differ_whether_or_not_their_set_is_attached(void **state)
{
    (void)state;
    struct job *job = start_with_two_updates();
    assign(job, "NET_CHANNELS", NULL, NULL);
    job->members[1].assignment.name = "NET_BUFFER";
    assert_contains(job_verdict(job, job_update, PLUGREG_DISAGREE), "NET_BUFFER");
    load_on_all(job, NULL);
    assert_contains(job_verdict(job, job_update, PLUGREG_DISAGREE), "NET_BUFFER");
    load_on_all(job, PLUGIN("transport_1"));
    assert_all_have(job, 1, 8);
    job_verdict(job, job_agree, PLUGREG_OK);
    job_end(job);
}

static void all_reset_one_name_while_its_set_is_away(void **state)
{
    (void)state;
    struct job *job = start_with_two_updates();
    load_on_all(job, NULL);
    assign(job, "NET_CHANNELS", NULL, NULL);
    job_verdict(job, job_update, PLUGREG_OK);
    load_on_all(job, PLUGIN("transport_1"));
    assert_all_have(job, 1, 4);
    job_end(job);
}

static void a_reset_differs_from_an_update_to_the_same_value(void **state)
{
    (void)state;
    struct job *job = start_with_two_updates();
    assign(job, "NET_CHANNELS", NULL, "4");
    assert_contains(job_verdict(job, job_update, PLUGREG_DISAGREE), "\"reset to 4\" on rank 0");
    assert_all_have(job, 1, 8);
    job_end(job);
}

static void nothing_is_committed_when_the_vote_is_lost(void **state)
{
    (void)state;
    struct job *job = job_start(2, 2);
    job->simulation->failing_gather = 1;
    assign(job, "NET_CHANNELS", "8", "8");
    job_verdict(job, job_swap, PLUGREG_COMMUNICATION);
    job_verdict(job, job_update, PLUGREG_COMMUNICATION);
    assert_all_have(job, 1, 4);
    job_end(job);
}

static enum plugreg_status remove_slot_meanwhile(void *slot, const void *mine, void *all,
                                                 size_t size, char **why)
{
    (void)why;
    plugreg_slot_remove(slot);
    memcpy(all, mine, size);
    return PLUGREG_OK;
}

static void a_commit_that_another_write_spoils_is_reported(void **state)
{
    (void)state;
    struct job *job = job_start(1, 1);
    struct plugreg_slot *slot = job->members[0].slot;
    struct plugreg_group_spec spec = {sizeof spec, 1, remove_slot_meanwhile, slot, NULL};
    struct plugreg_group *group;
    assert_ok(plugreg_group_create(&spec, &group, &last_why));
    assert_fails(plugreg_group_swap(group, slot, PLUGIN("transport_2"), &last_why),
                 PLUGREG_DIVERGED, "these did not commit: rank 0: ");
    plugreg_group_destroy(group);
    job_end(job);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_swap_to_one_build_wherever_it_lies),
        cmocka_unit_test(none_swaps_if_some_cannot_prepare),
        cmocka_unit_test(none_swaps_to_different_builds),
        cmocka_unit_test(files_without_a_build_id_are_compared_by_content),
        cmocka_unit_test(a_file_in_place_has_the_identity_of_its_copy_until_it_is_replaced),
        cmocka_unit_test(a_rank_with_no_slot_or_registry_still_takes_part),
        cmocka_unit_test(an_update_of_a_slots_variable_swaps_all_or_none),
        cmocka_unit_test(none_updates_if_one_value_leads_to_different_builds),
        cmocka_unit_test(a_per_host_variable_may_lead_to_different_builds),
        cmocka_unit_test(all_update_to_one_value_however_it_is_spelt),
        cmocka_unit_test(none_updates_if_one_refuses_or_the_values_differ),
        cmocka_unit_test(none_resets_if_the_names_differ_whether_or_not_their_set_is_attached),
        cmocka_unit_test(all_reset_one_name_while_its_set_is_away),
        cmocka_unit_test(a_reset_differs_from_an_update_to_the_same_value),
        cmocka_unit_test(nothing_is_committed_when_the_vote_is_lost),
        cmocka_unit_test(a_commit_that_another_write_spoils_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

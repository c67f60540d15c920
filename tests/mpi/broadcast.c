/* The collective swap in which one rank reads the file. */
#include "tests/mpi/job.h"

#include <plugreg/plugreg.h>

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static void assert_all_have(const struct job *job, int version)
{
    for (int i = 0; i < job->simulation->actor_count; i++)
        assert_int_equal(transport_in(job->members[i].slot)->version(), version);
}

/* Only for a thread that is also the slot's one writer. */
static const struct plugreg_plugin *plugin_on(const struct job *job, int actor)
{
    struct plugreg_plugin *plugin = plugreg_slot_pin(job->members[actor].slot);
    plugreg_plugin_unpin(plugin);
    return plugin;
}

static void replace_slots(struct job *job, struct plugreg_slot_spec spec)
{
    for (struct member *member = job->members; member->registry; member++) {
        assert_ok(plugreg_slot_remove(member->slot));
        assert_ok(plugreg_slot_create(member->registry, &spec, &member->slot, &last_why));
    }
}

static void ten_thousand_ranks_run_what_one_has_read(void **state)
{
    (void)state;
    struct job *job = job_start_with_reader(10000, 4, 7777);
    size_t size, descriptors = count_descriptors();
    read_bytes(PLUGIN("transport_2"), &size);
    job_verdict(job, job_broadcast_swap, PLUGREG_OK);
    assert_all_have(job, 2);
    assert_int_equal(count_descriptors(), descriptors);
    const struct actor *other = &job->simulation->actors[1];
    assert_int_equal(other->bytes_sent, 72);
    assert_int_equal(other->broadcasts, 1);
    assert_in_range(other->bytes_broadcast, size, size + 9000);
    job_verdict(job, job_agree, PLUGREG_OK);
    job_end(job);
}

static void a_large_file_goes_in_pieces_and_is_known_by_its_content(void **state)
{
    (void)state;
    struct job *job = job_start_with_reader(3, 3, 0);
    const char *path = job->members[0].plugin =
        copy_over(PLUGIN("transport_2_no_id"), scratch("large.so"));
    assert_int_equal(truncate(path, 3 * PLUGREG_GROUP_PIECE_MAX - 100), 0);
    job_verdict(job, job_broadcast_swap, PLUGREG_OK);
    assert_int_equal(job->simulation->actors[1].broadcasts, 4);
    assert_ok(plugreg_slot_load(job->members[1].slot, path, &last_why));
    job_verdict(job, job_agree, PLUGREG_OK);
    assert_all_have(job, 2);
    job_end(job);
}

static void the_reader_makes_the_slots_choice_and_all_show_its_path(void **state)
{
    (void)state;
    struct job *job = job_start_with_reader(3, 3, 2);
    const char *real = copy_over(PLUGIN("transport_2"), scratch("builds/libnet-2.so"));
    assert_int_equal(symlink(real, scratch("libnet-current.so")), 0);
    struct plugreg_slot_spec spec = transport_spec;
    spec.live = false;
    spec.prefixes = (const char *[]){scratch("libnet-"), NULL};
    spec.candidates = (const char *[]){"absent", "current", NULL};
    replace_slots(job, spec);
    job->members[0].plugin = NULL;
    job_verdict(job, job_broadcast_swap, PLUGREG_OK);
    assert_all_have(job, 2);
    assert_contains(plugreg_plugin_path(plugin_on(job, 1)), "/builds/libnet-2.so");
    assert_string_equal(plugreg_plugin_name(plugin_on(job, 1)),
                        plugreg_plugin_path(plugin_on(job, 0)));
    assert_contains(job_verdict(job, job_broadcast_swap, PLUGREG_FIXED), "rank 2: net: the slot");
    job_end(job);
}

static int version_nine(void)
{
    return 9;
}

static void a_built_in_goes_by_name_and_finding_nothing_changes_nothing(void **state)
{
    (void)state;
    static const struct transport plain = {.version = version_nine};
    struct job *job = job_start_with_reader(2, 2, 0);
    struct plugreg_slot_spec spec = transport_spec;
    spec.optional = true;
    replace_slots(job, spec);
    job->members[0].plugin = NULL;
    job_verdict(job, job_broadcast_swap, PLUGREG_OK);
    assert_null(plugin_on(job, 1));
    spec.builtins = (const struct plugreg_builtin[]){{"plain", &plain}, {0}};
    replace_slots(job, spec);
    job_verdict(job, job_broadcast_swap, PLUGREG_OK);
    assert_all_have(job, 9);
    job_end(job);
}

static void a_bad_file_is_refused_before_anything_is_sent(void **state)
{
    (void)state;
    struct job *job = job_start_with_reader(5, 2, 3);
    job->members[0].plugin = "/nowhere/lib.so";
    assert_string_equal(job_verdict(job, job_broadcast_swap, PLUGREG_NOT_FOUND),
                        "no rank swapped: rank 3: net: /nowhere/lib.so was not found");
    const char *path = job->members[0].plugin = copy_over(PLUGIN("transport_2"), scratch("bad.so"));
    assert_int_equal(truncate(path, ((off_t)4 << 30) + 1), 0);
    assert_contains(job_verdict(job, job_broadcast_swap, PLUGREG_LIMIT), "larger than 4 GiB");
    assert_int_equal(truncate(path, 2000), 0);
    job_verdict(job, job_broadcast_swap, PLUGREG_TRUNCATED);
    assert_int_equal(job->simulation->actors[1].broadcasts, 0);
    assert_all_have(job, 1);
    job_end(job);
}

static void a_wrong_interface_is_refused_by_all(void **state)
{
    (void)state;
    struct job *job = job_start_with_reader(3, 2, 0);
    job->members[0].plugin = PLUGIN("codec-one");
    assert_contains(job_verdict(job, job_broadcast_swap, PLUGREG_MISSING_SYMBOL), "ranks 0-2: net");
    assert_all_have(job, 1);
    job_end(job);
}

static void origin_is_the_readers_folder_and_dependencies_are_not_sent(void **state)
{
    (void)state;
    struct job *job = job_start_with_reader(2, 2, 0);
    job->members[0].plugin = copy_over(PLUGIN("transport_origin"), scratch("origin/libnet.so"));
    assert_contains(job_verdict(job, job_broadcast_swap, PLUGREG_MISSING_DEPENDENCY),
                    "/origin/libnet.so was found, but needs libtransport_beside.so");
    assert_all_have(job, 1);
    copy_over(PLUGIN("transport_beside"), scratch("origin/libtransport_beside.so"));
    job_verdict(job, job_broadcast_swap, PLUGREG_OK);
    assert_all_have(job, 2);
    job_end(job);
}

static void the_same_content_again_takes_no_new_copy_if_it_stays_mapped(void **state)
{
    (void)state;
    struct job *job = job_start_with_reader(2, 2, 0);
    struct plugreg_slot_spec spec = transport_spec;
    spec.library_flags = PLUGREG_LIBRARY_RESIDENT;
    replace_slots(job, spec);
    const char *path = job->members[0].plugin =
        copy_over(PLUGIN("transport_2"), scratch("kept.so"));
    job_verdict(job, job_broadcast_swap, PLUGREG_OK);
    const struct plugreg_library *first = plugreg_plugin_library(plugin_on(job, 1));
    job_verdict(job, job_broadcast_swap, PLUGREG_OK);
    assert_ptr_equal(plugreg_plugin_library(plugin_on(job, 1)), first);
    copy_over(PLUGIN("transport_1"), path);
    job_verdict(job, job_broadcast_swap, PLUGREG_OK);
    assert_all_have(job, 1);
    job_end(job);
}

static int version_of(struct plugreg_slot *slot)
{
    struct plugreg_plugin *plugin = plugreg_slot_pin(slot);
    int version = ((const struct transport *)plugreg_plugin_table(plugin))->version();
    plugreg_plugin_unpin(plugin);
    return version;
}

static void a_watch_rests_until_a_file_is_loaded_again(void **state)
{
    (void)state;
    struct job *job = job_start_with_reader(2, 2, 0);
    const char *path = job->members[0].plugin =
        copy_over(PLUGIN("transport_2"), scratch("watched.so"));
    for (int i = 0; i < 2; i++)
        assert_ok(plugreg_slot_watch(job->members[i].slot, &last_why));
    job_verdict(job, job_broadcast_swap, PLUGREG_OK);
    /* The last watch's descriptors go with it. */
    assert_eventually(!strstr(run_command("ls -l /proc/%d/fd", getpid()).out, "inotify"));
    assert_ok(plugreg_slot_load(job->members[1].slot, path, &last_why));
    rename_over(PLUGIN("transport_1"), path);
    assert_eventually(version_of(job->members[1].slot) == 1);
    assert_int_equal(version_of(job->members[0].slot), 2);
    job_end(job);
}

static void one_rank_must_read(void **state)
{
    (void)state;
    struct job *job = job_start_with_reader(4, 2, 0);
    job->members[1].plugin = PLUGIN("transport_2");
    job->members[1].reads = true;
    assert_contains(job_verdict(job, job_broadcast_swap, PLUGREG_INVALID), "but 4 do");
    job->members[0].reads = job->members[1].reads = false;
    assert_contains(job_verdict(job, job_broadcast_swap, PLUGREG_INVALID), "but 0 do");
    assert_all_have(job, 1);
    job_end(job);
}

static enum plugreg_status swap_in_two_ways(struct actor *actor, struct member *member)
{
    return (actor->number ? job_swap : job_broadcast_swap)(actor, member);
}

static void ranks_that_cannot_take_part_say_so_to_all(void **state)
{
    (void)state;
    struct job *job = job_start_with_reader(2, 2, 0);
    assert_contains(job_verdict(job, swap_in_two_ways, PLUGREG_INVALID),
                    "different calls: rank 0: plugreg_group_broadcast_swap; rank 1: ");
    struct plugreg_slot *slot = job->members[1].slot;
    job->members[1].slot = NULL;
    assert_contains(job_verdict(job, job_broadcast_swap, PLUGREG_INVALID), "rank 1: the slot is");
    job->members[1].slot = slot;
    simulation_drop_broadcast(job->simulation, 1);
    assert_contains(job_verdict(job, job_broadcast_swap, PLUGREG_INVALID),
                    "rank 1: the group has no broadcast");
    assert_all_have(job, 1);
    job_end(job);
}

static enum plugreg_status refuse_to_run(void *user, const struct plugreg_plugin *plugin,
                                         void **context, char **why)
{
    (void)user, (void)plugin, (void)context;
    return plugreg_fail(why, PLUGREG_INIT_FAILED, "it was run");
}

static void bytes_that_a_broadcast_has_spoilt_are_never_run(void **state)
{
    (void)state;
    struct job *job = job_start_with_reader(3, 3, 0);
    struct plugreg_slot_spec spec = transport_spec;
    spec.init = refuse_to_run;
    replace_slots(job, spec);
    job->simulation->actors[2].spoils_broadcasts = true;
    assert_contains(job_verdict(job, job_broadcast_swap, PLUGREG_DISAGREE),
                    "no rank swapped: the ranks differ: broadcast net is \"content ");
    job->simulation->broadcasts_fail = true;
    assert_contains(job_verdict(job, job_broadcast_swap, PLUGREG_COMMUNICATION),
                    "the broadcast failed, so the other ranks' outcome is unknown: the network");
    job_end(job);
}

static void a_limit_on_file_sizes_is_an_error_and_no_signal(void **state)
{
    (void)state;
    struct job *job = job_start_with_reader(2, 2, 0);
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, before.rlim_max});
    const char *why = job_verdict(job, job_broadcast_swap, PLUGREG_SYSTEM);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_contains(why, "raise ulimit -f");
    job_end(job);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ten_thousand_ranks_run_what_one_has_read),
        cmocka_unit_test(a_large_file_goes_in_pieces_and_is_known_by_its_content),
        cmocka_unit_test(the_reader_makes_the_slots_choice_and_all_show_its_path),
        cmocka_unit_test(a_built_in_goes_by_name_and_finding_nothing_changes_nothing),
        cmocka_unit_test(a_bad_file_is_refused_before_anything_is_sent),
        cmocka_unit_test(a_wrong_interface_is_refused_by_all),
        cmocka_unit_test(origin_is_the_readers_folder_and_dependencies_are_not_sent),
        cmocka_unit_test(the_same_content_again_takes_no_new_copy_if_it_stays_mapped),
        cmocka_unit_test(a_watch_rests_until_a_file_is_loaded_again),
        cmocka_unit_test(one_rank_must_read),
        cmocka_unit_test(ranks_that_cannot_take_part_say_so_to_all),
        cmocka_unit_test(bytes_that_a_broadcast_has_spoilt_are_never_run),
        cmocka_unit_test(a_limit_on_file_sizes_is_an_error_and_no_signal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

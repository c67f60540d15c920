#include "tests/mpi/job.h"

enum plugreg_status job_agree(struct actor *actor, struct member *member)
{
    return plugreg_group_agree(actor->group, member->registry, member->per_host, &member->report,
                               &member->why);
}

enum plugreg_status job_swap(struct actor *actor, struct member *member)
{
    return plugreg_group_swap(actor->group, member->slot, member->plugin, &member->why);
}

enum plugreg_status job_broadcast_swap(struct actor *actor, struct member *member)
{
    return plugreg_group_broadcast_swap(actor->group, member->slot, member->plugin, member->reads,
                                        &member->why);
}

enum plugreg_status job_update(struct actor *actor, struct member *member)
{
    return plugreg_group_update(actor->group, member->registry, &member->assignment, 1,
                                &member->why);
}

static void ignore(void *user, enum plugreg_log_level level, const char *name, const char *message)
{
    (void)user, (void)level, (void)name, (void)message;
}

struct job *job_start(int ranks, int actor_count)
{
    struct job *job = test_calloc(1, sizeof *job);
    job->simulation = simulation_create(ranks, actor_count);
    for (int i = 0; i < actor_count; i++) {
        struct member *member = &job->members[i];
        struct plugreg_options options = {.size = sizeof options, .logger = {.write = ignore}};
        assert_ok(plugreg_create(&options, &member->registry, &last_why));
        assert_ok(plugreg_slot_create(member->registry, &transport_spec, &member->slot, &last_why));
        assert_ok(plugreg_slot_load(member->slot, PLUGIN("transport_1"), &last_why));
        member->plugin = PLUGIN("transport_2");
    }
    return job;
}

struct job *job_start_with_reader(int ranks, int actor_count, int reader)
{
    struct job *job = job_start(ranks, actor_count);
    simulation_single_out(job->simulation, reader);
    job->members[0].reads = true;
    for (int i = 1; i < actor_count; i++)
        job->members[i].plugin = "/nowhere/lib.so";
    return job;
}

void job_forget(struct job *job)
{
    for (struct member *member = job->members; member < job->members + ACTORS_MAX; member++) {
        free(member->why);
        plugreg_report_free(member->report);
        member->why = NULL;
        member->report = NULL;
    }
}

void job_end(struct job *job)
{
    job_forget(job);
    for (int i = 0; i < job->simulation->actor_count; i++)
        plugreg_destroy(job->members[i].registry);
    simulation_destroy(job->simulation);
    test_free(job);
}

void job_set(struct job *job, int actor, const char *name, const char *text)
{
    assert_ok(plugreg_param_update(job->members[actor].registry, name, text, &last_why));
}

struct turn {
    struct job *job;
    job_step *step;
};

static void take_step(struct actor *actor, void *user)
{
    const struct turn *turn = user;
    struct member *member = &turn->job->members[actor->number];
    member->status = turn->step(actor, member);
}

const char *job_run(struct job *job, job_step *step, enum plugreg_status expected)
{
    job_forget(job);
    simulation_run(job->simulation, take_step, &(struct turn){job, step});
    for (int i = 0; i < job->simulation->actor_count; i++)
        if (job->members[i].status != expected)
            fail_msg("actor %d: %s: %s", i, plugreg_status_name(job->members[i].status),
                     job->members[i].why ? job->members[i].why : "");
    return job->members[0].why;
}

const char *job_verdict(struct job *job, job_step *step, enum plugreg_status expected)
{
    const char *why = job_run(job, step, expected);
    for (int i = 1; expected && i < job->simulation->actor_count; i++)
        assert_string_equal(job->members[i].why, why);
    return why;
}

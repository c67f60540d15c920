#include "tests/mpi/simulation.h"

#include <stdlib.h>

#define REQUIRE(condition) ((condition) ? (void)0 : (fputs(#condition "\n", stderr), abort()))

static enum plugreg_status allgather(void *user, const void *mine, void *all, size_t size,
                                     char **why)
{
    struct actor *actor = user;
    struct simulation *simulation = actor->simulation;
    REQUIRE(size > 0 && size <= PLUGREG_GROUP_PART_MAX);
    if (++actor->gathers == simulation->failing_gather)
        return plugreg_fail(why, PLUGREG_TIMEOUT, "the network is down");
    actor->bytes_sent += size;
    actor->part = mine;
    actor->part_size = size;
    pthread_barrier_wait(&simulation->barrier);
    for (int rank = 0; rank < simulation->ranks; rank++) {
        const struct actor *sender = &simulation->actors[simulation->actor_of[rank]];
        REQUIRE(sender->part_size == size);
        all = mempcpy(all, sender->part, size);
    }
    pthread_barrier_wait(&simulation->barrier);
    return PLUGREG_OK;
}

struct simulation *simulation_create(int ranks, int actor_count)
{
    struct simulation *simulation = malloc(sizeof *simulation);
    unsigned char *actor_of = malloc((size_t)ranks);
    REQUIRE(simulation && actor_of && actor_count > 0 && actor_count <= ACTORS_MAX);
    *simulation =
        (struct simulation){.ranks = ranks, .actor_count = actor_count, .actor_of = actor_of};
    for (int rank = 0; rank < ranks; rank++)
        actor_of[rank] = (unsigned char)(rank % actor_count);
    pthread_barrier_init(&simulation->barrier, NULL, (unsigned)actor_count);
    for (int i = 0; i < actor_count; i++) {
        struct actor *actor = &simulation->actors[i];
        *actor = (struct actor){.simulation = simulation, .number = i};
        struct plugreg_group_spec spec = {sizeof spec, ranks, allgather, actor};
        REQUIRE(plugreg_group_create(&spec, &actor->group, NULL) == PLUGREG_OK);
    }
    return simulation;
}

static void *act(void *user)
{
    struct actor *actor = user;
    actor->gathers = actor->bytes_sent = 0;
    actor->simulation->body(actor, actor->simulation->user);
    return NULL;
}

void simulation_run(struct simulation *simulation, void (*body)(struct actor *actor, void *user),
                    void *user)
{
    pthread_t threads[ACTORS_MAX];
    int count = simulation->actor_count;
    simulation->body = body;
    simulation->user = user;
    for (int i = 1; i < count; i++)
        REQUIRE(!pthread_create(&threads[i], NULL, act, &simulation->actors[i]));
    act(&simulation->actors[0]);
    for (int i = 1; i < count; i++)
        pthread_join(threads[i], NULL);
}

void simulation_destroy(struct simulation *simulation)
{
    for (int i = 0; i < simulation->actor_count; i++)
        plugreg_group_destroy(simulation->actors[i].group);
    pthread_barrier_destroy(&simulation->barrier);
    free(simulation->actor_of);
    free(simulation);
}

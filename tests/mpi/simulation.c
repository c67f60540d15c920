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

static enum plugreg_status broadcast(void *user, void *data, size_t size, int root, char **why)
{
    struct actor *actor = user;
    struct simulation *simulation = actor->simulation;
    REQUIRE(size > 0 && size <= PLUGREG_GROUP_PIECE_MAX && root >= 0 && root < simulation->ranks);
    if (simulation->broadcasts_fail)
        return plugreg_fail(why, PLUGREG_TIMEOUT, "the network is down");
    actor->broadcasts++;
    actor->bytes_broadcast += size;
    actor->part = data;
    actor->part_size = size;
    pthread_barrier_wait(&simulation->barrier);
    const struct actor *sender = &simulation->actors[simulation->actor_of[root]];
    REQUIRE(sender->part_size == size);
    if (sender != actor)
        memcpy(data, sender->part, size);
    pthread_barrier_wait(&simulation->barrier);
    if (actor->spoils_broadcasts)
        ((unsigned char *)data)[size / 2] ^= 1;
    return PLUGREG_OK;
}

static void make_group(struct actor *actor, bool broadcasts)
{
    struct plugreg_group_spec spec = {sizeof spec, actor->simulation->ranks, allgather, actor,
                                      broadcasts ? broadcast : NULL};
    plugreg_group_destroy(actor->group);
    REQUIRE(plugreg_group_create(&spec, &actor->group, NULL) == PLUGREG_OK);
}

void simulation_drop_broadcast(struct simulation *simulation, int actor)
{
    make_group(&simulation->actors[actor], false);
}

void simulation_single_out(struct simulation *simulation, int rank)
{
    int others = simulation->actor_count - 1;
    for (int i = 0, next = 0; i < simulation->ranks; i++)
        simulation->actor_of[i] = (unsigned char)(i == rank ? 0 : 1 + next++ % others);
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
        make_group(actor, true);
    }
    return simulation;
}

static void *act(void *user)
{
    struct actor *actor = user;
    actor->gathers = actor->bytes_sent = actor->broadcasts = actor->bytes_broadcast = 0;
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

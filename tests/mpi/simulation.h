/*
 * A job of any size on a few threads. Each thread is an actor, which really makes the collective
 * calls, and stands for all the ranks that are mapped to it.
 */
#ifndef TESTS_MPI_SIMULATION_H
#define TESTS_MPI_SIMULATION_H

#include <plugreg/agree.h>

#include <pthread.h>

#define ACTORS_MAX 12

struct actor {
    struct simulation *simulation;
    int number;
    struct plugreg_group *group;
    size_t gathers, bytes_sent, broadcasts, bytes_broadcast; /* in the last run */
    bool spoils_broadcasts;                                  /* a bit of what it gets is wrong */
    const void *part;
    size_t part_size;
};

struct simulation {
    int ranks, actor_count;
    unsigned char *actor_of; /* at first, rank modulo actor_count */
    size_t failing_gather;   /* counted from 1; 0 for none */
    bool broadcasts_fail;
    struct actor actors[ACTORS_MAX];
    pthread_barrier_t barrier;
    void (*body)(struct actor *actor, void *user);
    void *user;
};

/* These abort on failure, as does an allgather to which the actors give different sizes. */
struct simulation *simulation_create(int ranks, int actor_count);
void simulation_run(struct simulation *simulation, void (*body)(struct actor *actor, void *user),
                    void *user);
/* Makes actor 0 stand for that rank alone, as a broadcast's root must. */
void simulation_single_out(struct simulation *simulation, int rank);
/* Gives that actor a group without one. */
void simulation_drop_broadcast(struct simulation *simulation, int actor);
void simulation_destroy(struct simulation *simulation);

#endif

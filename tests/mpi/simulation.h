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
    size_t gathers, bytes_sent; /* in the last run */
    const void *part;
    size_t part_size;
};

struct simulation {
    int ranks, actor_count;
    unsigned char *actor_of; /* at first, rank modulo actor_count */
    size_t failing_gather;   /* counted from 1; 0 for none */
    struct actor actors[ACTORS_MAX];
    pthread_barrier_t barrier;
    void (*body)(struct actor *actor, void *user);
    void *user;
};

/* These abort on failure, as does an allgather to which the actors give different sizes. */
struct simulation *simulation_create(int ranks, int actor_count);
void simulation_run(struct simulation *simulation, void (*body)(struct actor *actor, void *user),
                    void *user);
void simulation_destroy(struct simulation *simulation);

#endif

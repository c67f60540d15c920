/* A simulated job, whose actors each have a registry with version 1 of the transport in a slot. */
#ifndef TESTS_MPI_JOB_H
#define TESTS_MPI_JOB_H

#include "tests/mpi/simulation.h"
#include "tests/mpi/transport.h"
#include "tests/support/support.h"

struct member {
    struct plugreg *registry;
    struct plugreg_slot *slot;
    const char *plugin;                   /* what job_swap loads: at first, version 2 */
    bool reads;                           /* in job_broadcast_swap */
    struct plugreg_assignment assignment; /* what job_update sets */
    const char *const *per_host;
    /* The outcome of the last step. */
    enum plugreg_status status;
    char *why;
    struct plugreg_report *report;
};

struct job {
    struct simulation *simulation;
    struct member members[ACTORS_MAX];
};

typedef enum plugreg_status job_step(struct actor *actor, struct member *member);
job_step job_agree, job_swap, job_broadcast_swap, job_update;

struct job *job_start(int ranks, int actor_count);
/* Actor 0 is the rank `reader` alone. The others name a file that is not there. */
struct job *job_start_with_reader(int ranks, int actor_count, int reader);
void job_end(struct job *job);
/* Frees the outcome of the last step. */
void job_forget(struct job *job);

/* Sets a parameter on one actor alone. */
void job_set(struct job *job, int actor, const char *name, const char *text);

/* Requires `expected` of every actor, and gives actor 0's message. */
const char *job_run(struct job *job, job_step *step, enum plugreg_status expected);

/* The same, and requires that all got one message. */
const char *job_verdict(struct job *job, job_step *step, enum plugreg_status expected);

#endif

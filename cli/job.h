/* The parts of the commands that reach into running processes. */
#ifndef CLI_JOB_H
#define CLI_JOB_H

#include "cli/cli.h"
#include "control/address.h"
#include "control/wire.h"

/* How long a process may take over a request that runs none of its hooks. */
#define JOB_ANSWER_SECONDS 15

/* For each item of the array at `key`, which may be absent. */
#define RECORDS_EACH(item, object, key)                                                 \
    for (const json_t *array_ = json_object_get(object, key), *(item) = array_; (item); \
         (item) = NULL)                                                                 \
        for (size_t index_ = 0; ((item) = json_array_get(array_, index_)); index_++)

/* job_peers.c */

/* One socket. A process has one for each copy of plugreg in it. */
struct peer {
    const char *name; /* the socket's */
    struct process_id own;
    pid_t pid;         /* in our PID namespace; 0 if it has none there */
    const char *label; /* what the operator calls it */
    int socket;        /* -1 once the talk has ended */
    bool is_asked;     /* and has not answered */

    /* Of the last request. */
    enum plugreg_status status;
    const char *error;
    json_t *reply;    /* an array of records for each kind */
    bool is_answered; /* otherwise the failure is ours, and what the process did is unknown */

    json_t *about; /* its "process" record; NULL if it gave none */
};

struct peers {
    struct peer *at; /* by process */
    size_t count;
    const char *folder;
    json_t *forks; /* the labels of the target's forked children that do not answer */
};

/* A process's state, as ps(1) gives it, and its parent. Both are 0 if they cannot be read. */
struct process_stat {
    char state;
    pid_t parent;
};
struct process_stat process_stat_of(pid_t pid);

/* Whether `text` is a PID, a PID@NAMESPACE or "all". */
bool peers_is_target(const char *text);

/* A text that is the same for two commands just if they reach the same processes. */
const char *peers_place(void);

/* Whether this process has a socket. */
bool peers_include(pid_t pid);

/*
 * Connects to the target's sockets, and asks each who it is. Finding none is no failure. Until
 * peers_close, a thread keeps the processes from taking this command for silent.
 */
enum plugreg_status peers_find(struct peers *peers, const char *target, char **why);
/* The failure for having found none. */
enum plugreg_status peers_fail_for_none(const struct peers *peers, const char *target, char **why);

/* Asks all of these whose talk goes on, at once, and waits for their answers. */
void peers_ask(struct peer *peers, size_t count, const struct message *request, double seconds);
void peers_ask_word(struct peer *peers, size_t count, const char *verb, double seconds);

/* Says on stderr that so many forked children do not answer, unless there are none. */
void peers_warn_of_forks(const struct peers *peers, uint64_t count);

void peer_hang_up(struct peer *peer);
void peers_close(struct peers *peers);

/* How many from `first` on are the same process's. */
size_t peers_of_process(const struct peers *peers, size_t first);
/* The start of a process's object in a document. */
json_t *peer_json(const struct peer *peer);

/* job_show.c */

enum answer job_ps(bool json);
enum answer job_show(const char *target, bool json);

/* job_change.c */

struct order {
    const char *target;
    struct message request;
    double seconds; /* for the hooks */
    bool json;
    bool is_local;      /* whatever launcher started this command */
    bool skips_missing; /* the processes that lack what the change names */
};

enum answer job_change(const struct order *order);

/* job_nodes.c: the commands that a launcher started together, or this one alone. */

struct nodes {
    struct plugreg_mpi *mpi; /* NULL if it is alone */
    int rank, size;
};

/*
 * MPI cannot give up, so this ends the command if the others do not come within the order's time.
 */
enum plugreg_status nodes_join(struct nodes *nodes, const struct order *order, char **why);
void nodes_leave(struct nodes *nodes);

/* Collective. Of the commands that pass the same `place`, the first gets *is_first. */
enum plugreg_status nodes_elect(const struct nodes *nodes, const char *place, bool *is_first,
                                char **why);

/* Collective, as plugreg_group_vote. It replaces *why, which holds this command's own failure. */
enum plugreg_status nodes_vote(const struct nodes *nodes, enum plugreg_status status, char **why);

/* Collective. Fails unless all that have a `text` have the same. */
enum plugreg_status nodes_compare(const struct nodes *nodes, const char *text, char **why);

/* Collective. Replaces *count by the sum. */
enum plugreg_status nodes_add_up(const struct nodes *nodes, uint64_t *count, char **why);

#endif

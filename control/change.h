/* A client's change of this process, which may span registries: prepared, confirmed, committed. */
#ifndef CONTROL_CHANGE_H
#define CONTROL_CHANGE_H

#include "control/request.h"
#include "registry/process/gate.h"

/* It belongs to one thread. All zero is none. */
struct client_change {
    struct step *steps;
    struct message request; /* whose texts the steps use */
    bool is_confirmed;
    struct visit turn; /* from the confirm on */
};

/*
 * Takes over the message that `request` was parsed from. If this process has nothing that it names,
 * the failure comes with an "unconcerned" record. A failure leaves nothing prepared.
 */
enum plugreg_status client_change_prepare(struct client_change *change,
                                          const struct request *request, struct message *message,
                                          struct message *reply, char **why);

/*
 * Waits for this client's turn to commit, and checks that it still can. A command confirms in all
 * processes before it commits in any, so two commands commit in the same order everywhere.
 */
enum plugreg_status client_change_confirm(struct client_change *change, char **why);

/* PLUGREG_DIVERGED if only some registries took it. Both end the change. */
enum plugreg_status client_change_commit(struct client_change *change, char **why);
void client_change_discard(struct client_change *change);

#endif

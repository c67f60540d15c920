/* The clients that are connected. Each has a thread, which never waits long for it. */
#ifndef CONTROL_CONNECTIONS_H
#define CONTROL_CONNECTIONS_H

#include "control/wire.h"
#include "registry/base/descriptor.h"
#include "registry/process/gate.h"

/* One more drops the oldest that has no change under way. Half of them may have one. */
#define CONNECTIONS_MAX 64

/* Threads other than its own use it only under the writer lock. */
struct connection {
    struct cds_list_head link;
    struct visit visit;
    pthread_t thread;
    struct descriptor socket;
    bool is_dropped, is_changing;
};

/* Takes over the socket. If memory has run out, it closes that and returns NULL. */
struct connection *connection_begin_locked(struct descriptor socket);
void connection_end_locked(struct connection *connection);

/* False if too many others are changing. */
bool connection_set_changing(struct connection *connection, bool is_changing);

/* As in wire.h, but they wait, and give ETIMEDOUT after PLUGREG_CONTROL_SILENCE_MS in all. */
int connection_receive(const struct connection *connection, struct message *message);
int connection_send(const struct connection *connection, struct message *message);

/* Each thread then discards what it has prepared, and ends. The second waits for that. */
void connections_drop_locked(void);
enum plugreg_status connections_wait_locked(char **why);

void connections_reset_after_fork_locked(void);

#endif

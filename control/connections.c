#include "control/connections.h"

#include <plugreg/control.h>

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>

/* Oldest first, under the writer lock. Its address is the gate that their threads are in. */
static CDS_LIST_HEAD(connections);

static void drop_locked(struct connection *connection)
{
    connection->is_dropped = true;
    shutdown(descriptor_number(&connection->socket), SHUT_RDWR);
}

struct connection *connection_begin_locked(struct descriptor socket)
{
    struct connection *connection = malloc(sizeof *connection);
    if (!connection) {
        descriptor_close(&socket);
        return NULL;
    }
    struct connection *other, *oldest = NULL;
    size_t count = 0;
    cds_list_for_each_entry_reverse (other, &connections, link) {
        count += !other->is_dropped;
        oldest = other->is_dropped || other->is_changing ? oldest : other;
    }
    if (count >= CONNECTIONS_MAX && oldest)
        drop_locked(oldest);
    *connection = (struct connection){.thread = pthread_self(), .socket = socket};
    cds_list_add_tail(&connection->link, &connections);
    gate_join_locked(&connection->visit, &connections);
    return connection;
}

void connection_end_locked(struct connection *connection)
{
    descriptor_close(&connection->socket);
    cds_list_del(&connection->link);
    gate_leave_locked(&connection->visit);
    free(connection);
}

bool connection_set_changing(struct connection *connection, bool is_changing)
{
    const struct connection *other;
    size_t count = 0;
    writer_lock();
    cds_list_for_each_entry (other, &connections, link)
        count += other != connection && other->is_changing;
    connection->is_changing = is_changing && count < CONNECTIONS_MAX / 2;
    writer_unlock();
    return connection->is_changing == is_changing;
}

static int transfer(const struct connection *connection, struct message *message, short direction)
{
    int64_t deadline = clock_after_ms(PLUGREG_CONTROL_SILENCE_MS);
    for (;;) {
        int socket = descriptor_number(&connection->socket);
        int error = direction == POLLIN
                        ? message_receive(message, socket, PLUGREG_CONTROL_REQUEST_MAX)
                        : message_send(message, socket);
        int64_t left_ms = (deadline - clock_now()) / NS_PER_MS;
        if (error != EAGAIN || left_ms <= 0)
            return error == EAGAIN ? ETIMEDOUT : error;
        poll(&(struct pollfd){.fd = socket, .events = direction}, 1, (int)left_ms);
    }
}

/* What a client sent before it was dropped can still be read, and must not be acted on. */
int connection_receive(const struct connection *connection, struct message *message)
{
    int error = transfer(connection, message, POLLIN);
    writer_lock();
    bool is_dropped = connection->is_dropped;
    writer_unlock();
    return is_dropped ? ECONNRESET : error;
}

int connection_send(const struct connection *connection, struct message *message)
{
    return transfer(connection, message, POLLOUT);
}

void connections_drop_locked(void)
{
    struct connection *connection;
    cds_list_for_each_entry (connection, &connections, link)
        drop_locked(connection);
}

enum plugreg_status connections_wait_locked(char **why)
{
    return gate_pass_locked(&connections, PLUGREG_GATE_NESTS | PLUGREG_GATE_GIVES_UP,
                            "a request of the plugreg command", why);
}

/* No shutdown, which would end the parent's connection too. */
void connections_reset_after_fork_locked(void)
{
    struct connection *connection, *next;
    cds_list_for_each_entry_safe (connection, next, &connections, link) {
        descriptor_close(&connection->socket);
        cds_list_del_init(&connection->link);
        if (!pthread_equal(connection->thread, pthread_self())) /* a hook may have forked */
            free(connection);
    }
}

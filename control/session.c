#include "control/session.h"

#include "control/change.h"
#include "control/show.h"
#include "registry/base/failure.h"
#include "registry/process/environment.h"
#include "registry/process/observer.h"

#include <plugreg/control.h>

#include <errno.h>
#include <stdlib.h>

static void add_outcome(struct message *reply, enum plugreg_status status, const char *reason)
{
    record_start(reply, "outcome");
    record_number(reply, "status", status);
    record_text(reply, "error", status ? message_or_text(reason, status) : NULL);
    record_end(reply);
}

/* Clears the reply. False if the talk cannot go on. */
static bool send_reply(const struct connection *connection, struct message *reply,
                       enum plugreg_status status, const char *reason)
{
    add_outcome(reply, status, reason);
    bool is_sent = !reply->incomplete && !connection_send(connection, reply);
    message_clear(reply);
    return is_sent;
}

void session_refuse(const struct connection *connection, enum plugreg_status status,
                    const char *reason)
{
    send_reply(connection, &(struct message){0}, status, reason);
}

static enum plugreg_status perform(struct connection *connection, struct client_change *change,
                                   const struct request *request, struct message *message,
                                   struct message *reply, char **why)
{
    switch (request->verb) {
    case VERB_PS:
        show_summary(reply);
        return PLUGREG_OK;
    case VERB_SHOW:
        return show_all(reply, why);
    case VERB_CONFIRM:
        return client_change_confirm(change, why);
    case VERB_COMMIT:
        return client_change_commit(change, why);
    case VERB_DISCARD:
        client_change_discard(change);
        return PLUGREG_OK;
    default:
        if (!connection_set_changing(connection, true))
            return plugreg_fail(why, PLUGREG_LIMIT, "%d other changes are under way",
                                CONNECTIONS_MAX / 2);
        return client_change_prepare(change, request, message, reply, why);
    }
}

static bool answer(struct connection *connection, struct client_change *change,
                   struct message *message)
{
    struct request request;
    struct message reply = {0};
    char *why = NULL;
    enum plugreg_status status = request_parse(message, &request, &why);
    if (!status && request.verb == VERB_WAIT)
        return true;
    /* This thread may have waited for its client since long before the host's last setenv. */
    writer_lock();
    environment_borrow_locked();
    writer_unlock();
    if (!status)
        status = perform(connection, change, &request, message, &reply, &why);
    connection_set_changing(connection, change->steps);
    bool goes_on = send_reply(connection, &reply, status, why);
    free(request.assignments);
    free(why);
    return goes_on;
}

#define TEXT_OF(number) #number
#define TOO_LARGE(limit) "a request may have at most " TEXT_OF(limit) " bytes"

void session_run(struct connection *connection)
{
    struct client_change change = {0};
    int error = 0;
    for (bool goes_on = true; goes_on;) {
        struct message message = {0};
        error = connection_receive(connection, &message);
        goes_on = !error && answer(connection, &change, &message);
        message_clear(&message);
    }
    if (change.steps)
        observer_note(NULL, true, NULL, "a prepared change was discarded, since its client %s",
                      error == ETIMEDOUT ? "was silent" : "has gone");
    client_change_discard(&change);
    if (error == EMSGSIZE)
        session_refuse(connection, PLUGREG_LIMIT, TOO_LARGE(PLUGREG_CONTROL_REQUEST_MAX));
    else if (error == EPROTO)
        session_refuse(connection, PLUGREG_WRONG_VERSION,
                       "this is no request of plugreg " PLUGREG_VERSION);
}

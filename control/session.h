/* The talk with one client. */
#ifndef CONTROL_SESSION_H
#define CONTROL_SESSION_H

#include "control/connections.h"

#include <plugreg/status.h>

/* Answers requests until the client goes, is silent or is dropped. It leaves nothing prepared. */
void session_run(struct connection *connection);

/* Gives the client this in place of any answer. */
void session_refuse(const struct connection *connection, enum plugreg_status status,
                    const char *reason);

#endif

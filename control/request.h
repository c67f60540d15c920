/*
 * What a client may ask. A change takes three requests on one connection, so that the command can
 * make it in many processes or in none: one of the four that prepare, a confirm, and a commit.
 */
#ifndef CONTROL_REQUEST_H
#define CONTROL_REQUEST_H

#include "control/wire.h"

#include <plugreg/params.h>

enum verb {
    VERB_PS,
    VERB_SHOW,
    VERB_SET,      /* NAME VALUE... */
    VERB_SWAP,     /* SLOT PLUGIN */
    VERB_EMPTY,    /* SLOT */
    VERB_ROLLBACK, /* [NAME] */
    VERB_CONFIRM,
    VERB_COMMIT,
    VERB_DISCARD,
    VERB_WAIT, /* the client is still there; this alone has no reply */
};

/* Its texts are the message's. */
struct request {
    enum verb verb;
    const char *name, *plugin;              /* NULL unless the verb has them */
    struct plugreg_assignment *assignments; /* for the caller to free */
    size_t count;
};

enum plugreg_status request_parse(const struct message *message, struct request *request,
                                  char **why);

#endif

/* Loopback connections, a thread that sends on all of them, and peers that check each frame. */
#ifndef EXAMPLES_UPGRADE_TRAFFIC_H
#define EXAMPLES_UPGRADE_TRAFFIC_H

#include "framer.h"

#include <plugreg/plugreg.h>

#include <pthread.h>

#define CONNECTIONS 40
#define VERSIONS 3

struct connection {
    int socket;

    /* The lock keeps a move out of the middle of a send. */
    pthread_mutex_t lock;
    struct plugreg_plugin *plugin; /* pinned, since only it understands the stream; may be NULL */
    struct stream *stream;
};

extern struct connection connections[CONNECTIONS];

/* Opens the connections, with no plugin yet, and starts the thread. False if that failed. */
bool traffic_start(void);

struct observation {
    int on_version[VERSIONS + 1]; /* connections, by the frame that their peer got */
    int failing;                  /* those on which the send failed */
};

/* Lets some rounds of traffic pass, and says how the last went. */
struct observation traffic_observe(void);

/* Returns how many frames came out of order or with another key, and how many came at all. */
uint64_t traffic_stop(uint64_t *frames);

#endif

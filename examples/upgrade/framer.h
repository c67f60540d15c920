/* The plugin's interface. A framer numbers and signs the messages of each connection. */
#ifndef EXAMPLES_UPGRADE_FRAMER_H
#define EXAMPLES_UPGRADE_FRAMER_H

#include <stdbool.h>
#include <stdint.h>

/* What is on the wire. The peer knows the session's key, and expects the numbers in order. */
struct frame {
    uint64_t number, signature, version;
};

/* Only the build that made one of these understands it. State crosses builds as plain numbers. */
struct session;
struct stream;

struct framer {
    int version;

    /* With the key of the session before, or 0 to make a new one. */
    struct session *(*start)(uint64_t key);
    uint64_t (*key)(const struct session *session);
    void (*stop)(struct session *session);

    struct stream *(*attach)(struct session *session, int socket, uint64_t next_number);
    uint64_t (*next_number)(const struct stream *stream);
    bool (*send)(struct stream *stream);
    void (*detach)(struct stream *stream);
};

#endif

/* The plugin, built once for each VERSION. Version 3 has a fault that only traffic shows. */
#include "framer.h"

#include <stdlib.h>
#include <sys/random.h>
#include <sys/socket.h>

struct session {
    uint64_t key;
};

struct stream {
    const struct session *session;
    int socket;
    uint64_t next_number, sent;
};

static struct session *start(uint64_t key)
{
    if (!key && getrandom(&key, sizeof key, 0) != (ssize_t)sizeof key)
        return NULL;
    struct session *session = malloc(sizeof *session);
    if (session)
        session->key = key | 1;
    return session;
}

static uint64_t key(const struct session *session)
{
    return session->key;
}

static void stop(struct session *session)
{
    free(session);
}

static struct stream *attach(struct session *session, int socket, uint64_t next_number)
{
    struct stream *stream = malloc(sizeof *stream);
    if (stream)
        *stream = (struct stream){session, socket, next_number, 0};
    return stream;
}

static uint64_t next_number(const struct stream *stream)
{
    return stream->next_number;
}

static bool send_frame(struct stream *stream)
{
    if (VERSION == 3 && stream->sent == 5)
        return false;
    struct frame frame = {stream->next_number, stream->next_number ^ stream->session->key, VERSION};
    if (send(stream->socket, &frame, sizeof frame, MSG_NOSIGNAL) != (ssize_t)sizeof frame)
        return false;
    stream->next_number++;
    stream->sent++;
    return true;
}

static void detach(struct stream *stream)
{
    free(stream);
}

__attribute__((visibility("default"))) const struct framer framer_v1 = {
    VERSION, start, key, stop, attach, next_number, send_frame, detach};

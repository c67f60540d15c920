#include "control/request.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define LIMIT 2048

static void require(bool condition)
{
    if (!condition)
        abort();
}

/* What was accepted is written again from its parts, and must be the same bytes. */
static void parse(const struct message *message)
{
    struct request request;
    char *why = NULL;
    if (request_parse(message, &request, &why)) {
        require(why && !request.assignments);
        free(why);
        return;
    }
    struct message again = {0};
    message_add_word(&again, message->words);
    if (request.name)
        message_add_word(&again, request.name);
    if (request.plugin)
        message_add_word(&again, request.plugin);
    for (size_t i = 0; i < request.count; i++) {
        require(*request.assignments[i].name);
        message_add_word(&again, request.assignments[i].name);
        message_add_word(&again, request.assignments[i].text);
    }
    require((request.verb == VERB_SET) == (request.count > 0));
    require((request.verb == VERB_SWAP) == (request.plugin != NULL));
    require(again.header.size == message->header.size &&
            !memcmp(again.words, message->words, again.header.size));
    message_clear(&again);
    free(request.assignments);
}

/* The bytes as a client sends them, in pieces. Returns how many whole messages they held. */
static size_t receive(const void *bytes, size_t size, size_t piece)
{
    int ends[2], error = EAGAIN;
    require(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    struct message message = {0};
    size_t count = 0;
    for (size_t sent = 0; sent < size && error == EAGAIN; sent += piece) {
        require(write(ends[0], (const char *)bytes + sent,
                      size - sent < piece ? size - sent : piece) > 0);
        for (; !(error = message_receive(&message, ends[1], LIMIT)); count++) {
            require(message.header.size <= LIMIT);
            parse(&message);
            message_clear(&message);
        }
    }
    message_clear(&message);
    close(ends[0]);
    close(ends[1]);
    return count;
}

/* The input serves as one request's words, and as a stream whose pieces must not matter. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    parse(&(struct message){.header = {WIRE_MARK, (uint32_t)size}, .words = (char *)data});
    size = size < 2 * LIMIT ? size : 2 * LIMIT;
    require(receive(data, size, size) == receive(data, size, 1 + size / 7));
    return 0;
}

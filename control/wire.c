#include "control/wire.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

void message_clear(struct message *message)
{
    free(message->words);
    *message = (struct message){0};
}

static void add_bytes(struct message *message, const void *bytes, size_t size)
{
    size_t needed = message->header.size + size;
    if (!message->incomplete && needed > message->capacity) {
        char *larger = needed <= UINT32_MAX ? realloc(message->words, 2 * needed) : NULL;
        message->incomplete = !larger;
        message->words = larger ? larger : message->words;
        message->capacity = 2 * needed;
    }
    if (message->incomplete)
        return;
    memcpy(message->words + message->header.size, bytes, size);
    message->header = (struct wire_header){WIRE_MARK, (uint32_t)needed};
}

void message_add_word(struct message *message, const char *word)
{
    add_bytes(message, word, strlen(word) + 1);
}

static void add_field(struct message *message, char type, const char *key, const char *value)
{
    add_bytes(message, &type, 1);
    message_add_word(message, key);
    message_add_word(message, value);
}

void record_start(struct message *message, const char *kind)
{
    message_add_word(message, kind);
}

void record_text(struct message *message, const char *key, const char *text)
{
    if (text)
        add_field(message, WIRE_TEXT, key, text);
}

void record_number(struct message *message, const char *key, uint64_t number)
{
    char digits[sizeof "18446744073709551615"];
    snprintf(digits, sizeof digits, "%" PRIu64, number);
    add_field(message, WIRE_NUMBER, key, digits);
}

void record_flag(struct message *message, const char *key, bool flag)
{
    add_field(message, WIRE_FLAG, key, flag ? "1" : "0");
}

void record_end(struct message *message)
{
    message_add_word(message, "");
}

const char *message_next_word(const struct message *message, const char *word)
{
    size_t size = message->header.size;
    size_t start = word ? (size_t)(word - message->words) + strlen(word) + 1 : 0;
    return start < size && memchr(message->words + start, '\0', size - start)
               ? message->words + start
               : NULL;
}

/* What is left of the header, or else of the words. */
static char *rest_of(struct message *message, size_t *size)
{
    size_t head = sizeof message->header;
    bool is_in_header = message->moved < head;
    *size = head + (is_in_header ? 0 : message->header.size) - message->moved;
    return is_in_header ? (char *)&message->header + message->moved
           : *size      ? message->words + (message->moved - head)
                        : NULL;
}

int message_send(struct message *message, int socket)
{
    size_t size;
    for (const char *rest; (rest = rest_of(message, &size));) {
        ssize_t sent = send(socket, rest, size, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent < 0)
            return errno == EPIPE ? ECONNRESET : errno;
        message->moved += (size_t)sent;
    }
    return 0;
}

static int take_header(struct message *message, size_t limit)
{
    if (message->header.mark != WIRE_MARK)
        return EPROTO;
    if (message->header.size > limit)
        return EMSGSIZE;
    return (message->words = malloc((size_t)message->header.size + 1)) ? 0 : ENOMEM;
}

int message_receive(struct message *message, int socket, size_t limit)
{
    size_t size;
    for (char *rest; (rest = rest_of(message, &size));) {
        ssize_t got = recv(socket, rest, size, MSG_DONTWAIT);
        if (got <= 0)
            return got ? errno : ECONNRESET;
        message->moved += (size_t)got;
        int error = message->moved == sizeof message->header ? take_header(message, limit) : 0;
        if (error)
            return error;
    }
    return 0;
}

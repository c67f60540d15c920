/*
 * What the command and a process send each other. A message is a mark, a size, and that many bytes
 * of words, each of which ends with a NUL.
 *
 * A request is a verb and its arguments. A reply is a row of records: a kind, then pairs of a key
 * and a value, then an empty word. A key starts with its value's type. The last record is the
 * "outcome", with a status and perhaps an error.
 */
#ifndef CONTROL_WIRE_H
#define CONTROL_WIRE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Change it when a word changes its meaning. New kinds and keys may be added without. */
#define WIRE_MARK UINT32_C(0x31726c70)

enum wire_type {
    WIRE_TEXT = 's',
    WIRE_NUMBER = 'n',
    WIRE_FLAG = 'b',
};

struct wire_header {
    uint32_t mark, size;
};

/* One that is being built, sent or received. All zero is empty. */
struct message {
    struct wire_header header;
    char *words;
    size_t capacity;
    size_t moved;    /* the bytes that have been sent or received, with the header's */
    bool incomplete; /* memory ran out while it was built */
};

void message_clear(struct message *message);

void message_add_word(struct message *message, const char *word);

/* Fields follow the start of their record. A NULL text is left out. */
void record_start(struct message *message, const char *kind);
void record_text(struct message *message, const char *key, const char *text);
void record_number(struct message *message, const char *key, uint64_t number);
void record_flag(struct message *message, const char *key, bool flag);
void record_end(struct message *message);

/* The word after `word`, or the first after NULL. NULL if no whole one is left. */
const char *message_next_word(const struct message *message, const char *word);

/*
 * These never block or raise SIGPIPE. They return 0 once the message is through, EAGAIN if they are
 * to be called again, or another errno: ECONNRESET if the peer has gone, EPROTO for a wrong mark,
 * and EMSGSIZE for more than `limit` bytes.
 */
int message_send(struct message *message, int socket);
int message_receive(struct message *message, int socket, size_t limit);

#endif

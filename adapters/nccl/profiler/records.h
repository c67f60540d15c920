/*
 * What the forwarder keeps of each event: the handle that each profiler gave it.
 *
 * NCCL names a parent long after it has stopped it, stops some events again, and never stops
 * others. So nothing tells when a record may be freed. Records lie in rings instead, where a
 * stopped one lasts until the ring has come round. NCCL's handle is a record's index with the lap
 * in which it was taken, so a stale handle matches nothing, and none is ever followed as a pointer.
 *
 * A record is also a claim, in the sense of atomics/claim.h, on its communicator and on the
 * attachments that the event goes to. That costs the event nothing further; whoever wants to
 * finalize one looks through the records.
 */
#ifndef ADAPTERS_NCCL_PROFILER_RECORDS_H
#define ADAPTERS_NCCL_PROFILER_RECORDS_H

#include "adapters/nccl/profiler/forwarder.h"

#pragma GCC visibility push(hidden)

#define RING_SIZE 32768U
#define RECORDS ((size_t)RINGS * RING_SIZE)
/* A communicator takes this many places at once, so that threads seldom write to one cache line. */
#define RING_BLOCK 32U

/* A record's state is one word, whose high half is the lap. With no BUSY bit it may be taken. */
#define STATE_STARTING ((uint64_t)1 << 0) /* its cells are being filled */
#define STATE_OPEN ((uint64_t)1 << 1)
#define STATE_CALLER ((uint64_t)1 << 2) /* counts the threads that pass on a state or the stop */
#define STATE_CALLERS (511 * STATE_CALLER)
#define STATE_BUSY (STATE_STARTING | STATE_OPEN | STATE_CALLERS)
#define STATE_ALONE ((uint64_t)1 << 11) /* it is no parent and no child */
#define STATE_SLOTS_SHIFT 12            /* a bit for each cell that is filled */
#define STATE_COMMUNICATOR_SHIFT 20

_Static_assert(1 << (STATE_COMMUNICATOR_SHIFT - STATE_SLOTS_SHIFT) == 1 << SLOTS &&
                   1 << (32 - STATE_COMMUNICATOR_SHIFT) == COMMUNICATORS_MAX,
               "the low half of a state is full");

/* One profiler's part of a record. A thread that looks for a parent may read it as it changes. */
struct cell {
    struct profiler *profiler;
    void *handle;
    uint32_t term;   /* of the attachment */
    unsigned wanted; /* what the profiler wanted then, which holds for the event's children */
};

/* Apart, so that only the cells of slots that are in use take memory. */
extern uint64_t record_states[RECORDS];
extern struct cell record_cells[SLOTS][RECORDS];

struct ring_head {
    _Alignas(64) uint64_t taken; /* places that were handed out, in all laps */
    bool is_full;
};
extern struct ring_head ring_heads[RINGS];

enum loss {
    LOSS_NO_ROOM,
    LOSS_OF_PARENT,
    LOSSES,
};

/* NCCL's threads do not log. They note a loss, and the keeper reports the first of each kind. */
__attribute__((cold)) void records_note_loss(enum loss loss);
void records_report_losses(void);

/* A handle has the lap in its high half too. Its low half has a mark, and the index. */
#define HANDLE_MARK 0xe7e00000U

static inline uint64_t handle_of(size_t index, uint64_t state)
{
    return state >> 32 << 32 | HANDLE_MARK | index;
}

/* RECORDS or more if it is no handle of ours. */
static inline size_t index_of(uint64_t handle)
{
    return (uint32_t)handle - HANDLE_MARK;
}

static inline bool is_same_lap(uint64_t one, uint64_t other)
{
    return (one ^ other) >> 32 == 0;
}

static inline unsigned slots_in(uint64_t state)
{
    return (state >> STATE_SLOTS_SHIFT) % (1U << SLOTS);
}

static inline struct communicator *communicator_in(uint64_t state)
{
    return &communicators[(uint32_t)state >> STATE_COMMUNICATOR_SHIFT];
}

struct record {
    size_t index;   /* RECORDS if there is none */
    uint64_t state; /* as it was last seen or written */
};

/*
 * Tries the communicator's next place. Threads may race for the cursor, since the claim decides. A
 * block that the ring has left far behind is given up: a record there would not last.
 */
PLUGREG_INLINE struct record record_try(struct communicator *communicator, enum ring ring,
                                        uint64_t token)
{
    uint64_t place = FOLLOW(communicator->cursors[ring].next);
    if (place % RING_BLOCK == 0 || CLAIM_READ(ring_heads[ring].taken) - place > RING_SIZE / 4)
        place = CLAIM_ADD(ring_heads[ring].taken, RING_BLOCK);
    PUBLISH(communicator->cursors[ring].next, place + 1);

    size_t index = (size_t)ring * RING_SIZE + place % RING_SIZE;
    uint64_t seen = FOLLOW(record_states[index]);
    uint64_t state = ((seen >> 32) + 1) << 32 |
                     token % COMMUNICATORS_MAX << STATE_COMMUNICATOR_SHIFT | STATE_STARTING;
    bool is_taken = !(seen & STATE_BUSY) && CLAIM(record_states[index], seen, state);
    return (struct record){is_taken ? index : RECORDS, state};
}

/* After a try has failed: goes round the ring. */
__attribute__((cold)) struct record record_search(struct communicator *communicator, enum ring ring,
                                                  uint64_t token);

/* For a communicator whose token is withdrawn: waits for its calls, and closes its open records. */
void records_abandon(const struct communicator *communicator);

/*
 * For a profiler that is withdrawn from all lanes: marks each communicator whose context it still
 * needs. False if that may be all, since the events of a group point across communicators.
 */
bool records_find_open(const struct profiler *profiler, bool is_needed[COMMUNICATORS_MAX]);

#pragma GCC visibility pop

#endif

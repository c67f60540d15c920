/*
 * What the forwarder keeps of each event: the handle that each profiler gave it.
 *
 * NCCL names a parent long after it has stopped it, stops some events again, and never stops
 * others. So nothing tells when a record may be freed. Records lie in a communicator's rings
 * instead, where a stopped one lasts until its ring has come round. NCCL's handle says where a
 * record is and in which lap it was taken, so a stale one matches nothing, and none is followed as
 * a pointer. The rings stay with their place in the table of communicators, and are never freed.
 *
 * A record is also a claim, in the sense of atomics/claim.h, on its communicator and on the
 * attachments that the event goes to. That costs the event nothing further; whoever wants to
 * finalize one looks through the records.
 */
#ifndef ADAPTERS_NCCL_PROFILER_RECORDS_H
#define ADAPTERS_NCCL_PROFILER_RECORDS_H

#include "adapters/nccl/profiler/forwarder.h"

#pragma GCC visibility push(hidden)

#define RING_SIZE 16384U
/* A power of two, so that any handle gives a valid index. Pages past the rings stay untouched. */
#define RECORDS (8 * RING_SIZE)
#define RECORDS_IN_RINGS ((size_t)RINGS * RING_SIZE)
_Static_assert(RECORDS >= RECORDS_IN_RINGS, "the rings fit");

/* A record's state is one word, whose high half is the lap. With no BUSY bit it may be taken. */
#define STATE_SLOTS (((uint64_t)1 << SLOTS) - 1) /* a bit for each cell that is filled */
#define STATE_STARTING ((uint64_t)1 << SLOTS)    /* its cells are being filled */
#define STATE_OPEN (STATE_STARTING << 1)
#define STATE_CALLER (STATE_STARTING << 2) /* counts the threads that pass on a state or a stop */
#define STATE_CALLERS (LAP - STATE_CALLER)
#define STATE_BUSY (STATE_STARTING | STATE_OPEN | STATE_CALLERS)
#define LAP ((uint64_t)1 << 32)

/*
 * One profiler's part of a record. A thread that looks for a parent may read it as it is used
 * again. So `ours` is written first, and read last.
 */
struct cell {
    uint64_t ours; /* the handle that NCCL got */
    void *theirs;
    struct profiler *profiler;
    uint32_t term;   /* of the attachment */
    unsigned wanted; /* what the profiler wanted then, which holds for the event's children */
};

/* A handle has the lap in its high half too, then the communicator's place, then the index. */
static inline uint64_t handle_of(uint64_t state, uint64_t token, size_t index)
{
    return state / LAP * LAP + token % COMMUNICATORS_MAX * RECORDS + index;
}

static inline size_t index_of(uint64_t handle)
{
    return handle % RECORDS;
}

static inline struct communicator *communicator_of(uint64_t handle)
{
    return communicator_at(handle / RECORDS);
}

struct record {
    size_t index;
    uint64_t state; /* as it was last seen or written; 0 if there is no record */
};

/* Tries to take the ring's next record. Threads may race for the cursor: the claim decides. */
PLUGREG_INLINE struct record record_try(struct communicator *communicator, uint64_t *states,
                                        enum ring ring)
{
    unsigned next = FOLLOW(communicator->rings[ring].next);
    PUBLISH(communicator->rings[ring].next, next + 1);
    size_t index = ring * RING_SIZE + next % RING_SIZE;
    uint64_t seen = FOLLOW(states[index]), state = seen / LAP * LAP + LAP + STATE_STARTING;
    bool is_taken = !(seen & STATE_BUSY) && CLAIM(states[index], seen, state);
    return (struct record){index, is_taken ? state : 0};
}

/* After a try has failed: goes round the ring. */
__attribute__((cold)) struct record record_search(struct communicator *communicator,
                                                  uint64_t *states, enum ring ring);

enum loss {
    LOSS_NO_ROOM,
    LOSS_OF_PARENT,
    LOSSES,
};

/* NCCL's threads do not log. They note a loss, and the keeper reports the first of each kind. */
void records_note_loss(enum loss loss);

/* The rest is for the gate. */

void records_report_losses(void);

/* Maps what a profiler in that slot needs. False if memory ran out. */
bool records_provide(struct communicator *communicator, unsigned slot);

/* For a communicator whose token is withdrawn: waits for its calls, and closes its open records. */
void records_abandon(struct communicator *communicator);

/*
 * For an attachment that has left its lane: whether no record needs it any more. With `gives_up`,
 * it is taken out of each open record in which no call is under way.
 */
bool records_release(struct communicator *communicator, struct attachment *attachment,
                     bool gives_up);

#pragma GCC visibility pop

#endif

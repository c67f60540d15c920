#include "adapters/nccl/profiler/events.h"

#include "adapters/nccl/profiler/masks.h"
#include "adapters/nccl/profiler/records.h"

/*
 * NCCL's handle for an event that has no record. It is not NULL, so that the event's children can
 * be told from those to which NCCL itself gives no parent.
 */
#define UNRECORDED ((void *)1)

#define API_CALLS (EVENT_COLL_API | EVENT_P2P_API)
#define TASKS (EVENT_COLL | EVENT_P2P)
#define PROXY_WORK (EVENT_PROXY_OP | EVENT_PROXY_STEP | EVENT_NET)

static inline unsigned lowest_of(unsigned slots)
{
    return (unsigned)__builtin_ctz(slots);
}

static inline enum ring ring_of(const struct description *given)
{
    if (given->type & TASKS)
        return RING_TASKS;
    if (!(given->type & (EVENT_GROUP_API | API_CALLS)))
        return given->type == EVENT_PROXY_OP ? RING_PROXY : RING_BRIEF;
    bool is_captured = given->type == EVENT_GROUP_API  ? given->group_api.is_captured
                       : given->type == EVENT_COLL_API ? given->coll_api.is_captured
                                                       : given->p2p_api.is_captured;
    return is_captured ? RING_CAPTURED : RING_CALLS;
}

/*
 * Turns NCCL's handle of an earlier event into the profiler's, and adds what that wanted then.
 * False if the profiler was not given that event, or has been finalized or swapped out since.
 */
PLUGREG_INLINE bool translate(void **handle, const struct profiler *profiler, unsigned slot,
                              unsigned *wanted)
{
    uint64_t ours = (uintptr_t)*handle;
    size_t index = index_of(ours);
    if (index >= RECORDS)
        return !ours;
    /* The cell is written after its record has moved to a new lap, so the state is read last. */
    const struct cell *cell = &record_cells[slot][index];
    bool is_its_own = FOLLOW(cell->profiler) == profiler;
    uint32_t term = FOLLOW(cell->term);
    *handle = FOLLOW(cell->handle);
    *wanted |= FOLLOW(cell->wanted);
    uint64_t state = FOLLOW(record_states[index]);
    if (!PLUGREG_LIKELY_(is_same_lap(state, ours))) {
        records_note_loss(LOSS_OF_PARENT);
        return false;
    }
    return is_its_own && slots_in(state) >> slot & 1 &&
           FOLLOW(communicator_in(state)->lanes[slot].term) == term;
}

/* An older profiler reads the start of a newer description. A newer one needs zeros at the end. */
PLUGREG_INLINE void describe(struct description *copy, const struct description *given,
                             int nccl_version)
{
    if (nccl_version >= 7) {
        *copy = *given;
        return;
    }
    memcpy(copy, given, DESCRIPTION_SIZE_BEFORE_7);
    memset(&copy->coll.kernel, 0, sizeof *copy - DESCRIPTION_SIZE_BEFORE_7);
    if (given->type == EVENT_COLL_API)
        copy->coll_api.tag = 0;
    else if (given->type == EVENT_P2P_API)
        copy->p2p_api.tag = 0;
    else if (given->type == EVENT_P2P)
        copy->p2p.tag = 0;
}

/*
 * NCCL reads its mask at an API call, and goes by that for all that follows from the call. So a
 * child inherits what its parent wanted. A Group has no parent, and takes it from the attachment.
 */
PLUGREG_INLINE bool start_in(struct attachment *attachment, unsigned slot, size_t index,
                             const struct communicator *communicator,
                             const struct description *given, bool has_foreign_parent)
{
    struct profiler *profiler = attachment->profiler;
    uint64_t type = given->type;
    unsigned wanted = masks_wanted(profiler, communicator), inherited = 0;
    void *parent = given->parent;
    if (!has_foreign_parent && !translate(&parent, profiler, slot, &inherited))
        return false;
    if (type == EVENT_GROUP) {
        inherited = FOLLOW(attachment->group_wants);
        PUBLISH(attachment->group_wants, 0);
    }
    wanted |= inherited;
    if (!(wanted & type))
        return false;

    struct description copy;
    describe(&copy, given, communicator->nccl.version);
    copy.parent = parent;
    if (type & API_CALLS)
        PUBLISH(attachment->group_wants, wanted);
    else if (type & TASKS && !translate(type == EVENT_COLL ? &copy.coll.group : &copy.p2p.group,
                                        profiler, slot, &inherited))
        return false;

    struct cell *cell = &record_cells[slot][index];
    PUBLISH(cell->profiler, profiler);
    PUBLISH(cell->term, FOLLOW(attachment->term));
    PUBLISH(cell->wanted, wanted);
    void *handle = NULL;
    profiler->table.start(attachment->context, &handle, &copy);
    PUBLISH(cell->handle, handle);
    masks_wanted(profiler, communicator);
    return true;
}

int event_start(void *context, void **handle, struct description *given)
{
    *handle = UNRECORDED;
    uint64_t token = (uintptr_t)context;
    bool is_foreign = FOLLOW(communicator_at(token)->token) != token;
    if (!PLUGREG_LIKELY_(!is_foreign))
        token = given->type & PROXY_WORK ? communicators_find_twin(token) : 0;
    if (!token)
        return 0;

    struct communicator *communicator = communicator_at(token);
    enum ring ring = ring_of(given);
    struct record record = record_try(communicator, ring, token);
    if (!PLUGREG_LIKELY_(record.index < RECORDS) &&
        (record = record_search(communicator, ring, token)).index == RECORDS)
        return 0;

    uint64_t state = record.state & ~STATE_STARTING;
    if (PLUGREG_LIKELY_(CLAIM_READ(communicator->token) == token)) {
        /*
         * With PXN a profiler gets the parent as it came, and knows by the pid not to follow it. If
         * two containers have the same pid, it would follow it, and so is not given the event.
         */
        bool is_op = given->type == EVENT_PROXY_OP;
        bool has_foreign_parent = is_op && given->proxy_op.pid != communicator->pid;
        unsigned slots =
            is_op && is_foreign && !has_foreign_parent ? 0 : FOLLOW(communicator->slots_served);
        for (; slots; slots &= slots - 1) {
            unsigned slot = lowest_of(slots);
            struct attachment *attachment = CLAIM_READ(communicator->lanes[slot].attachment);
            if (attachment &&
                start_in(attachment, slot, record.index, communicator, given, has_foreign_parent))
                state |= STATE_OPEN | (uint64_t)1 << (STATE_SLOTS_SHIFT + slot);
        }
    }
    PUBLISH(record_states[record.index],
            given->type == EVENT_PROXY_CTRL ? state | STATE_ALONE : state);
    if (state & STATE_OPEN)
        *handle = (void *)(uintptr_t)handle_of(record.index, state);
    return 0;
}

/* Counts this thread among the callers of an open event, and takes the bits `closing` away. */
PLUGREG_INLINE bool enter(const void *handle, uint64_t closing, struct record *record)
{
    record->index = index_of((uintptr_t)handle);
    if (record->index >= RECORDS)
        return false;
    uint64_t seen = FOLLOW(record_states[record->index]);
    do {
        if (!is_same_lap(seen, (uintptr_t)handle) || !(seen & STATE_OPEN))
            return false;
        record->state = (seen & ~closing) + STATE_CALLER;
    } while (!CLAIM(record_states[record->index], seen, record->state));
    return true;
}

int event_record(void *handle, int state, void *details)
{
    struct record record;
    if (!enter(handle, 0, &record))
        return 0;
    for (unsigned slots = slots_in(record.state); slots; slots &= slots - 1) {
        const struct cell *cell = &record_cells[lowest_of(slots)][record.index];
        if (cell->handle)
            cell->profiler->table.record(cell->handle, state, details);
        masks_wanted(cell->profiler, communicator_in(record.state));
    }
    CLAIM_SUBTRACT(record_states[record.index], STATE_CALLER);
    return 0;
}

int event_stop(void *handle)
{
    struct record record;
    if (!enter(handle, STATE_OPEN, &record))
        return 0;
    for (unsigned slots = slots_in(record.state); slots; slots &= slots - 1) {
        const struct cell *cell = &record_cells[lowest_of(slots)][record.index];
        if (cell->handle)
            cell->profiler->table.stop(cell->handle);
        masks_wanted(cell->profiler, communicator_in(record.state));
    }
    /* Nobody can join the only caller of a closed event, so a plain store will do. */
    if (PLUGREG_LIKELY_((record.state & STATE_CALLERS) == STATE_CALLER))
        PUBLISH(record_states[record.index], record.state - STATE_CALLER);
    else
        CLAIM_SUBTRACT(record_states[record.index], STATE_CALLER);
    return 0;
}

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
#define ON_THE_PROXY (EVENT_PROXY_CTRL | EVENT_PROXY_STEP | EVENT_NET)
#define IN_THE_KERNEL (EVENT_KERNEL_CH | EVENT_KERNEL_PHASE)

static inline enum ring ring_of(const struct description *given)
{
    if (given->type & TASKS)
        return RING_TASKS;
    if (given->type & (ON_THE_PROXY | IN_THE_KERNEL))
        return RING_PROGRESS;
    if (given->type == EVENT_PROXY_OP)
        return RING_OPS;
    bool is_captured = (given->type == EVENT_GROUP_API && given->group_api.is_captured) ||
                       (given->type == EVENT_COLL_API && given->coll_api.is_captured) ||
                       (given->type == EVENT_P2P_API && given->p2p_api.is_captured);
    return is_captured ? RING_CAPTURED : RING_CALLS;
}

/* An earlier event as one profiler knows it. It is small enough to come back in registers. */
struct parent {
    void *handle;
    unsigned wanted;
    bool is_known;
};

/* For a parent of another communicator, and for all that is no parent. */
__attribute__((cold, noinline)) static struct parent
find_distant_parent(const struct profiler *profiler, uint64_t ours)
{
    const struct lane *lane = &communicator_of(ours)->lanes[profiler->slot];
    const struct cell *cells = FOLLOW(lane->cells);
    if (!cells || ours < LAP)
        return (struct parent){NULL, 0, false};
    const struct cell *cell = &cells[index_of(ours)];
    struct parent parent = {FOLLOW(cell->theirs), FOLLOW(cell->wanted),
                            FOLLOW(cell->profiler) == profiler &&
                                FOLLOW(cell->term) == FOLLOW(lane->term)};
    uint64_t found = FOLLOW(cell->ours);
    if (found > ours)
        records_note_loss(LOSS_OF_PARENT);
    parent.is_known &= found == ours;
    return parent;
}

/* It is not known if the profiler was not given it, or has been swapped out or finalized since. */
PLUGREG_INLINE struct parent find_parent(const struct attachment *attachment,
                                         const struct cell *cells, uint32_t term, void *handle)
{
    uint64_t ours = (uintptr_t)handle;
    if (!ours)
        return (struct parent){NULL, 0, true};
    const struct cell *cell = &cells[index_of(ours)];
    struct parent parent = {FOLLOW(cell->theirs), FOLLOW(cell->wanted), true};
    return PLUGREG_LIKELY_(FOLLOW(cell->term) == term && FOLLOW(cell->ours) == ours)
               ? parent
               : find_distant_parent(attachment->profiler, ours);
}

/*
 * Starts the event in one profiler, if that wants it. It puts the profiler's own parents into the
 * description for the time of the call.
 *
 * NCCL reads its mask at an API call, and goes by that for all that follows from the call. So a
 * child inherits what its parent wanted. A Group has no parent, and takes it from the attachment.
 */
PLUGREG_INLINE bool start_in(const struct communicator *communicator, struct cell *cells,
                             struct attachment *attachment, uint64_t ours,
                             struct description *description)
{
    struct profiler *profiler = attachment->profiler;
    uint32_t term = FOLLOW(attachment->term);
    uint64_t type = description->type;
    void *our_parent = description->parent;

    /* With PXN, a profiler gets the parent as it came, and knows by the pid not to follow it. */
    struct parent parent =
        type == EVENT_PROXY_OP && description->proxy_op.pid != FOLLOW(communicators_pid)
            ? (struct parent){our_parent, 0, true}
            : find_parent(attachment, cells, term, our_parent);
    unsigned wanted = masks_wanted(profiler, communicator) | parent.wanted;
    if (type == EVENT_GROUP) {
        wanted |= FOLLOW(attachment->group_wants);
        PUBLISH(attachment->group_wants, 0);
    }
    if (!PLUGREG_LIKELY_(parent.is_known && wanted & type))
        return false;

    void **group_member = &description->parent, *our_group = our_parent;
    if (type & TASKS) {
        group_member = type == EVENT_COLL ? &description->coll.group : &description->p2p.group;
        our_group = *group_member;
        struct parent group = find_parent(attachment, cells, term, our_group);
        if (!PLUGREG_LIKELY_(group.is_known))
            return false;
        *group_member = group.handle;
    } else if (type & API_CALLS) {
        PUBLISH(attachment->group_wants, wanted);
    }
    description->parent = parent.handle;

    struct cell *cell = &cells[index_of(ours)];
    PUBLISH(cell->ours, ours);
    PUBLISH(cell->profiler, profiler);
    PUBLISH(cell->term, term);
    PUBLISH(cell->wanted, wanted);
    void *theirs = NULL;
    profiler->table.start(attachment->context, &theirs, description);
    PUBLISH(cell->theirs, theirs);
    description->parent = our_parent;
    *group_member = our_group;
    return true;
}

/* An older profiler reads the start of a newer description. A newer one needs zeros at the end. */
static void describe(struct description *copy, const struct description *given, int nccl_version)
{
    if (nccl_version >= 7) {
        *copy = *given;
        return;
    }
    memcpy(copy, given, DESCRIPTION_SIZE_BEFORE_7);
    copy->coll.kernel = NULL;
    copy->coll.is_symmetric = 0;
    copy->coll.tag = 0;
    if (given->type == EVENT_COLL_API)
        copy->coll_api.tag = 0;
    else if (given->type == EVENT_P2P_API)
        copy->p2p_api.tag = 0;
    else if (given->type == EVENT_P2P)
        copy->p2p.tag = 0;
}

/* Each gets a description that it may write to. Returns the slots of those that took the event. */
__attribute__((noinline)) static uint64_t start_in_each(const struct communicator *communicator,
                                                        uint64_t ours,
                                                        const struct description *given)
{
    uint64_t taken = 0;
    for (unsigned slots = FOLLOW(communicator->slots_served); slots; slots &= slots - 1) {
        const struct lane *lane = &communicator->lanes[__builtin_ctz(slots)];
        struct attachment *attachment = CLAIM_READ(lane->attachment);
        struct description copy;
        describe(&copy, given, communicator->nccl.version);
        if (attachment && start_in(communicator, lane->cells, attachment, ours, &copy))
            taken |= slots & -slots;
    }
    return taken;
}

static inline bool is_one_bit(uint64_t bits)
{
    return (bits ^ (bits - 1)) > bits - 1;
}

/* The usual case, a profiler that is alone, needs no loop and no copy. */
PLUGREG_INLINE uint64_t start_in_all(const struct communicator *communicator, unsigned slots,
                                     uint64_t ours, struct description *given)
{
    if (!PLUGREG_LIKELY_(is_one_bit(slots)))
        return start_in_each(communicator, ours, given);
    const struct lane *lane = &communicator->lanes[__builtin_ctz(slots)];
    struct attachment *attachment = CLAIM_READ(lane->attachment);
    if (!PLUGREG_LIKELY_(attachment && !attachment->needs_copy))
        return start_in_each(communicator, ours, given);
    return start_in(communicator, lane->cells, attachment, ours, given) ? slots : 0;
}

/*
 * With PXN, this process's proxy works for others, under their contexts. If such a process has our
 * pid, as in another container, a profiler would follow its parent, and so is not given the event.
 */
__attribute__((cold, noinline)) static int start_foreign(uint64_t token, void **handle,
                                                         struct description *given)
{
    if (!token || !(given->type & PROXY_WORK) ||
        (given->type == EVENT_PROXY_OP && given->proxy_op.pid == FOLLOW(communicators_pid)))
        return 0;
    return event_start((void *)(uintptr_t)communicators_find_twin(token), handle, given);
}

/*
 * Counts this thread among the callers of an open event, and takes the bits `closing` away. Returns
 * the word of its state, which now holds *state; or NULL if there is no such event.
 */
PLUGREG_INLINE uint64_t *enter(uint64_t ours, uint64_t closing, uint64_t *state)
{
    uint64_t *states = FOLLOW(communicator_of(ours)->states);
    if (!states)
        return NULL;
    uint64_t *word = &states[index_of(ours)], seen = FOLLOW(*word);
    do {
        if (seen / LAP != ours / LAP || !(seen & STATE_OPEN))
            return NULL;
        *state = seen - closing + STATE_CALLER;
    } while (!PLUGREG_LIKELY_(CLAIM(*word, seen, *state)));
    return word;
}

/* Ends a call that entered with STATE_OPEN. */
PLUGREG_INLINE void leave_closed(uint64_t *word, uint64_t state)
{
    /* Nobody can join the only caller of a closed event, so a plain store will do. */
    if (PLUGREG_LIKELY_((state & STATE_CALLERS) == STATE_CALLER))
        PUBLISH(*word, state - STATE_CALLER);
    else
        CLAIM_SUBTRACT(*word, STATE_CALLER);
}

/*
 * NCCL writes the handle of a ProxyOp or a ProxyStep into a place that it clears at the stop. So if
 * an open event's handle is still there, NCCL is about to lose it, and can never stop that event.
 * It does so at each retry of a receive, and for each ProxyOp of CollNet, which would soon fill a
 * ring. The profilers get no stop, as they would get none from NCCL.
 */
__attribute__((cold, noinline)) static void forget(void *handle)
{
    uint64_t state, *word = enter((uintptr_t)handle, STATE_OPEN, &state);
    if (word)
        leave_closed(word, state);
}

int event_start(void *context, void **handle, struct description *given)
{
    if (given->type & (EVENT_PROXY_OP | EVENT_PROXY_STEP) && (uintptr_t)*handle >= LAP)
        forget(*handle);
    *handle = UNRECORDED;
    uint64_t token = (uintptr_t)context;
    struct communicator *communicator = communicator_at(token);
    if (!PLUGREG_LIKELY_(FOLLOW(communicator->token) == token))
        return start_foreign(token, handle, given);
    uint64_t *states = FOLLOW(communicator->states);
    if (!PLUGREG_LIKELY_(token) || !PLUGREG_LIKELY_(states))
        return 0;

    unsigned served = FOLLOW(communicator->slots_served);
    struct record record = record_try(communicator, states, ring_of(given));
    if (!PLUGREG_LIKELY_(record.state)) {
        record = record_search(communicator, states, ring_of(given));
        if (!record.state)
            return 0;
    }
    uint64_t ours = handle_of(record.state, token, record.index);
    uint64_t state = record.state - STATE_STARTING;
    uint64_t slots = PLUGREG_LIKELY_(CLAIM_READ(communicator->token) == token)
                         ? start_in_all(communicator, served, ours, given)
                         : 0;
    PUBLISH(states[record.index], slots ? state | STATE_OPEN | slots : state);
    if (slots)
        *handle = (void *)(uintptr_t)ours;
    return 0;
}

/* The cell of the lowest of those slots. */
static inline const struct cell *cell_of(uint64_t ours, uint64_t slots)
{
    return &communicator_of(ours)->lanes[__builtin_ctzll(slots)].cells[index_of(ours)];
}

int event_record(void *handle, int new_state, void *details)
{
    uint64_t ours = (uintptr_t)handle, state, *word = enter(ours, 0, &state);
    if (!word)
        return 0;
    for (uint64_t slots = state & STATE_SLOTS; slots; slots &= slots - 1) {
        const struct cell *cell = cell_of(ours, slots);
        if (cell->theirs)
            cell->profiler->table.record(cell->theirs, new_state, details);
    }
    CLAIM_SUBTRACT(*word, STATE_CALLER);
    return 0;
}

/* A mask that the profiler wrote in any call for the event reaches NCCL here. */
PLUGREG_INLINE void stop_in(uint64_t ours, uint64_t slots)
{
    const struct cell *cell = cell_of(ours, slots);
    struct profiler *profiler = cell->profiler;
    if (PLUGREG_LIKELY_(cell->theirs))
        profiler->table.stop(cell->theirs);
    masks_wanted(profiler, communicator_of(ours));
}

__attribute__((noinline)) static void stop_in_each(uint64_t ours, uint64_t slots)
{
    for (; slots; slots &= slots - 1)
        stop_in(ours, slots);
}

int event_stop(void *handle)
{
    uint64_t ours = (uintptr_t)handle, state, *word = enter(ours, STATE_OPEN, &state);
    if (!word)
        return 0;
    if (PLUGREG_LIKELY_(is_one_bit(state & STATE_SLOTS)))
        stop_in(ours, state);
    else
        stop_in_each(ours, state & STATE_SLOTS);
    leave_closed(word, state);
    return 0;
}

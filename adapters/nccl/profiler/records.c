#include "adapters/nccl/profiler/records.h"

#include <sys/mman.h>
#include <time.h>

/* A ring that was found full is only glanced at, so that the job does not pay a lap an event. */
#define GLANCE 16

static bool losses[LOSSES];

void records_note_loss(enum loss loss)
{
    if (!FOLLOW(losses[loss]))
        PUBLISH(losses[loss], true);
}

void records_report_losses(void)
{
    static const char *const causes[LOSSES] = {
        [LOSS_NO_ROOM] = "NCCL has too many of their kind open",
        [LOSS_OF_PARENT] = "they came too long after their parents",
    };
    static bool is_reported[LOSSES];
    for (size_t loss = 0; loss < LOSSES; loss++)
        if (FOLLOW(losses[loss]) && !is_reported[loss]) {
            is_reported[loss] = true;
            plugreg_log(forwarder_registry, PLUGREG_LOG_WARNING, FIRST_SLOT,
                        "some events reach no profiler, since %s", causes[loss]);
        }
}

struct record record_search(struct communicator *communicator, uint64_t *states, enum ring ring)
{
    struct record record = {0, 0};
    unsigned tries = FOLLOW(communicator->rings[ring].is_full) ? GLANCE : RING_SIZE;
    while (tries-- && !record.state)
        record = record_try(communicator, states, ring);
    PUBLISH(communicator->rings[ring].is_full, !record.state);
    if (!record.state)
        records_note_loss(LOSS_NO_ROOM);
    return record;
}

/* A page takes memory only once an event has been written to it. */
static void *map(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

bool records_provide(struct communicator *communicator, unsigned slot)
{
    if (!communicator->states)
        PUBLISH(communicator->states, map(sizeof(uint64_t[RECORDS])));
    if (!communicator->lanes[slot].cells)
        PUBLISH(communicator->lanes[slot].cells, map(sizeof(struct cell[RECORDS])));
    return communicator->states && communicator->lanes[slot].cells;
}

void records_abandon(struct communicator *communicator)
{
    uint64_t *states = communicator->states;
    for (size_t index = 0; states && index < RECORDS_IN_RINGS; index++)
        for (uint64_t state; (state = CLAIM_READ(states[index])) & STATE_BUSY;) {
            if (state & (STATE_STARTING | STATE_CALLERS))
                nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
            else
                CLAIM(states[index], state, state & ~STATE_OPEN);
        }
    for (size_t ring = 0; ring < RINGS; ring++)
        PUBLISH(communicator->rings[ring].is_full, false);
}

/* A cell that is used again as we read it shows another profiler, and ours was done with it. */
static bool release(uint64_t *word, const struct cell *cell, struct profiler *profiler,
                    bool gives_up)
{
    uint64_t own = (uint64_t)1 << profiler->slot, state = CLAIM_READ(*word), rest;
    do {
        if (state & STATE_STARTING)
            return false;
        if (!(state & STATE_BUSY) || !(state & own) || FOLLOW(cell->profiler) != profiler)
            return true;
        if (!gives_up || state & STATE_CALLERS)
            return false;
        rest = (state & STATE_SLOTS) == own ? state - own - STATE_OPEN : state - own;
    } while (!CLAIM(*word, state, rest));
    profiler->events_given_up += FOLLOW(cell->theirs) != NULL;
    return true;
}

/*
 * A record that is taken from now on cannot reach the attachment. So each needs to be found clear
 * only once, and the next call goes on where this one stops. It goes against the direction of the
 * rings, or it could trail a thread that is nearly always inside another profiler's start.
 */
bool records_release(struct communicator *communicator, struct attachment *attachment,
                     bool gives_up)
{
    const struct cell *cells = communicator->lanes[attachment->profiler->slot].cells;
    for (; attachment->records_left; attachment->records_left--) {
        size_t index = attachment->records_left - 1;
        if (!release(&communicator->states[index], &cells[index], attachment->profiler, gives_up))
            return false;
    }
    return true;
}

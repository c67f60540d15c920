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
    for (size_t index = 0; states && index < RINGS * RING_SIZE; index++)
        for (uint64_t state; (state = CLAIM_READ(states[index])) & STATE_BUSY;) {
            if (state & (STATE_STARTING | STATE_CALLERS))
                nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
            else
                CLAIM(states[index], state, state & ~STATE_OPEN);
        }
    for (size_t ring = 0; ring < RINGS; ring++)
        PUBLISH(communicator->rings[ring].is_full, false);
}

/* A cell that is used again under our eyes shows another profiler, and was done with by then. */
enum need records_need(const struct communicator *communicator, const struct profiler *profiler)
{
    const struct cell *cells = communicator->lanes[profiler->slot].cells;
    enum need need = NEEDS_NOTHING;
    for (size_t index = 0; index < RINGS * RING_SIZE; index++) {
        uint64_t state = CLAIM_READ(communicator->states[index]);
        if (!(state & STATE_BUSY))
            continue;
        if (state & STATE_STARTING)
            return NEEDS_ALL_CONTEXTS;
        if (!(state >> profiler->slot & 1) || FOLLOW(cells[index].profiler) != profiler)
            continue;
        if (!(state & STATE_ALONE))
            return NEEDS_ALL_CONTEXTS;
        need = NEEDS_THIS_CONTEXT;
    }
    return need;
}

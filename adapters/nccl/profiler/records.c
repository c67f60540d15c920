#include "adapters/nccl/profiler/records.h"

#include <time.h>

_Alignas(64) uint64_t record_states[RECORDS];
_Alignas(64) struct cell record_cells[SLOTS][RECORDS];
struct ring_head ring_heads[RINGS];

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

/* A ring that was found full is only glanced at, so that the job does not pay a lap an event. */
struct record record_search(struct communicator *communicator, enum ring ring, uint64_t token)
{
    struct record record = {RECORDS, 0};
    unsigned tries = FOLLOW(ring_heads[ring].is_full) ? RING_BLOCK : RING_SIZE;
    while (tries-- && record.index == RECORDS)
        record = record_try(communicator, ring, token);
    PUBLISH(ring_heads[ring].is_full, record.index == RECORDS);
    if (record.index == RECORDS)
        records_note_loss(LOSS_NO_ROOM);
    return record;
}

/* The first record from `index` on that is busy. It leaves the pages that no event has touched. */
static struct record next_busy(size_t index)
{
    while (index < RECORDS) {
        size_t ring = index / RING_SIZE, first = ring * RING_SIZE;
        uint64_t taken = CLAIM_READ(ring_heads[ring].taken);
        for (size_t end = first + (taken < RING_SIZE ? taken : RING_SIZE); index < end; index++) {
            uint64_t state = CLAIM_READ(record_states[index]);
            if (state & STATE_BUSY)
                return (struct record){index, state};
        }
        index = first + RING_SIZE;
    }
    return (struct record){RECORDS, 0};
}

void records_abandon(const struct communicator *communicator)
{
    for (struct record each = next_busy(0); each.index < RECORDS; each = next_busy(each.index)) {
        if (communicator_in(each.state) != communicator)
            each.index++;
        else if (each.state & (STATE_STARTING | STATE_CALLERS))
            nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
        else
            CLAIM(record_states[each.index], each.state, each.state & ~STATE_OPEN);
    }
}

/* A record that is taken again under our eyes shows another profiler, and was over by then. */
static bool may_belong_to(struct record record, const struct profiler *profiler)
{
    if (communicator_in(record.state)->is_inherited)
        return false;
    return record.state & STATE_STARTING ||
           (slots_in(record.state) >> profiler->slot & 1 &&
            FOLLOW(record_cells[profiler->slot][record.index].profiler) == profiler);
}

bool records_find_open(const struct profiler *profiler, bool is_needed[COMMUNICATORS_MAX])
{
    for (struct record each = next_busy(0); each.index < RECORDS;
         each = next_busy(each.index + 1)) {
        if (!may_belong_to(each, profiler))
            continue;
        if (!(each.state & STATE_ALONE))
            return false;
        is_needed[communicator_in(each.state) - communicators] = true;
    }
    return true;
}

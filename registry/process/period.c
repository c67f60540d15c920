/*
 * liburcu's own wait keeps a lock that its fork handlers need, so a fork that a section waits for,
 * or makes, would hang. This wait follows the same protocol, and lets go between its looks.
 * atomics/periods.c says why that is enough.
 */
#include "registry/process/period.h"

#include "atomics/periods.h"
#include "registry/process/liburcu_parts.h"

#include <time.h>

#define FIRST_PAUSE_NS 250000
#define LAST_PAUSE_NS 8000000

/* A host that runs one period after another may never leave us the locks. Then those serve us. */
struct turns {
    bool phase;
    unsigned seen;
};

static bool others_have_done_it(struct turns *turns)
{
    bool phase = periods_phase();
    turns->seen += phase != turns->phase;
    turns->phase = phase;
    return turns->seen >= PERIODS_ENOUGH_TURNS;
}

static void wait_for_other_phase(struct turns *turns, bool then_turn)
{
    struct timespec pause = {0, FIRST_PAUSE_NS};
    for (size_t first = 0; !others_have_done_it(turns); first ^= 1) {
        if (!liburcu_take_locks(LIBURCU_LOCK_WAIT_MS, first))
            continue;
        bool is_empty = periods_look(liburcu_parts()->records.readers, then_turn);
        liburcu_drop_locks();
        if (is_empty)
            return;
        nanosleep(&pause, NULL);
        if (pause.tv_nsec < LAST_PAUSE_NS)
            pause.tv_nsec *= 2;
    }
}

static void wait_for_both_phases(void)
{
    struct turns turns = {periods_phase(), 0};
    wait_for_other_phase(&turns, true);
    wait_for_other_phase(&turns, false);
}

bool period_wait(void)
{
    const struct liburcu_parts *parts = liburcu_parts_seek();
    if (!periods_begin())
        return false;
    if (parts->records.readers && parts->locks[0])
        wait_for_both_phases();
    else
        periods_leave_to_liburcu();
    return periods_end();
}

/*
 * A section keeps the phase in which it began, A or B. The phase is turned only under liburcu's
 * locks, and only to one that no section is in. Say it is A. A period waits until no section is in
 * B, and turns to B. Then it waits until none is in the phase that is not current. That is A, or
 * else someone has turned back to A, and so saw it empty.
 *
 * Three turns by others do as well. The look before the first may be older than our period, but the
 * next two saw each phase empty. tests/model/periods.pml checks both ways.
 */
#include "atomics/periods.h"

#include "atomics/liburcu.h"
#include "atomics/records.h"
#include "atomics/sections.h"

#include <plugreg/read.h>

#include <ck_pr.h>
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A running reader leaves within the spins. One that has lost its core needs ours. */
#define SPINS 100

/* Acts as a full fence in every running thread. Without membarrier, readers have their own. */
static bool fence_all_threads(void)
{
    if (!urcu_bp_has_sys_membarrier) {
        cmm_smp_mb();
        return true;
    }
    return !syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);
}

static bool is_in_other_phase(const struct cds_list_head *link, unsigned long global)
{
    unsigned long own = __atomic_load_n(records_counter_of(link), __ATOMIC_RELAXED);
    return own & PLUGREG_DEPTH_MASK_ && (own ^ global) & URCU_BP_GP_CTR_PHASE;
}

bool periods_look(const struct cds_list_head *readers, bool then_turn)
{
    unsigned long global = __atomic_load_n(&urcu_bp_gp.ctr, __ATOMIC_RELAXED);
    const struct cds_list_head *link = readers->next;
    for (unsigned spins = SPINS; link != readers && spins;) {
        if (is_in_other_phase(link, global)) {
            spins--;
            ck_pr_stall();
        } else {
            link = link->next;
        }
    }
    if (link == readers && then_turn) {
        /* The fences order the turn after this look and before the next, for periods_phase. */
        cmm_smp_mb();
        __atomic_store_n(&urcu_bp_gp.ctr, global ^ URCU_BP_GP_CTR_PHASE, __ATOMIC_RELAXED);
        cmm_smp_mb();
    }
    return link == readers;
}

void periods_leave_to_liburcu(void)
{
    urcu_bp_synchronize_rcu();
}

bool periods_begin(void)
{
    /* gVisor forgets the registration in a forked child. A failure shows in the fence. */
    if (urcu_bp_has_sys_membarrier)
        syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0);
    /* After this we see a section's counter, or the section sees all that has been published. */
    return fence_all_threads();
}

bool periods_end(void)
{
    sections_acquire_ends();
#ifdef __x86_64__
    /*
     * x86 lets no store pass an earlier load or store, so a section that we saw end is over.
     * Leaving this fence out halves the interrupts that readers get.
     */
    return true;
#else
    /* After this, the loads of the sections that we saw end are over too. */
    return fence_all_threads();
#endif
}

bool periods_phase(void)
{
    return __atomic_load_n(&urcu_bp_gp.ctr, __ATOMIC_ACQUIRE) & URCU_BP_GP_CTR_PHASE;
}

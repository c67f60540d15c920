/*
 * liburcu's own wait keeps a lock that its fork handlers need, so a fork that a section waits for,
 * or makes, would hang. This wait follows the same protocol, and lets go between its looks.
 *
 * A section keeps the phase in which it began. The phase is turned only under liburcu's locks, and
 * only once no section has the other one. We see the other phase empty, turn, and see the other
 * phase empty again. That is the phase that we turned from, or else someone has turned since, and
 * saw it empty first. tests/model/periods.pml checks this.
 */
#include "atomics/periods.h"

#include "atomics/liburcu.h"
#include "atomics/sections.h"

#include <plugreg/read.h>

#include <ck_pr.h>
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* A running reader leaves within the spins. One that has lost its core needs ours. */
#define SPINS 100
#define FIRST_PAUSE_NS 250000
#define LAST_PAUSE_NS 8000000

/* Acts as a full fence in every running thread. Where that cannot be had, readers have their own.
 */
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
    /* Not through the struct, since some releases do not align their records as it says. */
    const void *counter = (const char *)link - offsetof(struct urcu_bp_reader, node);
    unsigned long own = __atomic_load_n((const unsigned long *)counter, __ATOMIC_RELAXED);
    return own & PLUGREG_DEPTH_MASK_ && (own ^ global) & URCU_BP_GP_CTR_PHASE;
}

static bool other_phase_is_empty(const struct cds_list_head *readers, bool then_turn)
{
    sections_lock_liburcu();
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
    if (link == readers && then_turn)
        __atomic_store_n(&urcu_bp_gp.ctr, global ^ URCU_BP_GP_CTR_PHASE, __ATOMIC_SEQ_CST);
    sections_unlock_liburcu(false);
    return link == readers;
}

static void wait_for_other_phase(const struct cds_list_head *readers, bool then_turn)
{
    struct timespec pause = {0, FIRST_PAUSE_NS};
    while (!other_phase_is_empty(readers, then_turn)) {
        nanosleep(&pause, NULL);
        if (pause.tv_nsec < LAST_PAUSE_NS)
            pause.tv_nsec *= 2;
    }
}

static void wait_for_both_phases(const struct cds_list_head *readers)
{
    if (!readers) {
        urcu_bp_synchronize_rcu();
        return;
    }
    wait_for_other_phase(readers, true);
    wait_for_other_phase(readers, false);
}

bool periods_wait(const struct cds_list_head *readers)
{
    /* gVisor forgets the registration in a forked child. A failure shows in the fence. */
    if (urcu_bp_has_sys_membarrier)
        syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0);
    /* After this we see a section's counter, or the section sees all that has been published. */
    if (!fence_all_threads())
        return false;
    wait_for_both_phases(readers);
    sections_acquire_ends();
    /* After this, the loads of the sections that we saw end are over too. */
    return fence_all_threads();
}

const struct cds_list_head *periods_own_link(void)
{
    const char *record = (const char *)URCU_TLS(urcu_bp_reader);
    const void *thread = record + offsetof(struct urcu_bp_reader, tid);
    if (!sections_know_counters() || !pthread_equal(*(const pthread_t *)thread, pthread_self()))
        return NULL;
    return (const void *)(record + offsetof(struct urcu_bp_reader, node));
}

bool periods_phase(void)
{
    return __atomic_load_n(&urcu_bp_gp.ctr, __ATOMIC_RELAXED) & URCU_BP_GP_CTR_PHASE;
}

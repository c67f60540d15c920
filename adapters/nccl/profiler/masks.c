#include "adapters/nccl/profiler/masks.h"

#define KERNEL_EVENTS ((unsigned)(EVENT_KERNEL_CH | EVENT_KERNEL_PHASE))

/* NCCL starts the parents of each type that is asked for. A child comes before its parents here. */
static const struct {
    unsigned children, parents;
} family[] = {
    {EVENT_KERNEL_PHASE, EVENT_KERNEL_CH},
    {EVENT_NET, EVENT_PROXY_STEP},
    {EVENT_PROXY_STEP, EVENT_PROXY_OP},
    {EVENT_PROXY_OP | EVENT_KERNEL_CH, EVENT_COLL | EVENT_P2P},
    {EVENT_CE_SYNC | EVENT_CE_BATCH, EVENT_CE_COLL},
    {EVENT_COLL | EVENT_P2P, EVENT_GROUP},
    {EVENT_COLL | EVENT_CE_COLL, EVENT_COLL_API},
    {EVENT_P2P, EVENT_P2P_API},
    {EVENT_GROUP | EVENT_COLL_API | EVENT_P2P_API | EVENT_KERNEL_LAUNCH, EVENT_GROUP_API},
};

static bool kernels_are_decided, kernels_are_on;

void masks_decide_kernels(bool are_on)
{
    kernels_are_decided = true;
    PUBLISH(kernels_are_on, are_on);
}

static unsigned known_of(const struct profiler *profiler, unsigned mask)
{
    return mask & events_of_version(FOLLOW(profiler->version));
}

static unsigned granted_of(const struct profiler *profiler, unsigned mask)
{
    return known_of(profiler, mask) & (FOLLOW(kernels_are_on) ? ~0U : ~KERNEL_EVENTS);
}

static unsigned read_mask(struct profiler *profiler)
{
    unsigned mask = (unsigned)FOLLOW(profiler->mask), wanted = granted_of(profiler, mask);
    for (size_t i = 0; i < sizeof family / sizeof *family; i++)
        if (wanted & family[i].children)
            wanted |= family[i].parents;
    uint64_t reading = (uint64_t)mask << 32 | wanted;
    if (FOLLOW(profiler->reading) != reading)
        PUBLISH(profiler->reading, reading);
    return wanted;
}

static unsigned union_of_masks(void)
{
    unsigned all = FOLLOW(kernels_are_on) ? EVENT_KERNEL_CH : 0;
    for (size_t slot = 0; slot < SLOTS; slot++) {
        const struct profiler *profiler = FOLLOW(serving_profilers[slot]);
        if (profiler)
            all |= granted_of(profiler, (unsigned)FOLLOW(profiler->mask));
    }
    return all;
}

/* Of two threads that write different values, the one with the older may be last. So it checks. */
void masks_update(const struct communicator *communicator)
{
    unsigned known = events_of_version(communicator->nccl.version);
    for (int all; (all = (int)(union_of_masks() & known)) != CLAIM_READ(*communicator->nccl.mask);)
        WITHDRAW(*communicator->nccl.mask, all);
}

unsigned masks_read_again(struct profiler *profiler, const struct communicator *communicator)
{
    masks_update(communicator);
    return read_mask(profiler);
}

static bool asks_for_kernels(const struct profiler *profiler)
{
    return profiler && known_of(profiler, (unsigned)FOLLOW(profiler->mask)) & KERNEL_EVENTS;
}

static void tell_of_kernels(struct profiler *profiler)
{
    if (kernels_are_on || profiler->was_told_of_kernels || !asks_for_kernels(profiler))
        return;
    profiler->was_told_of_kernels = true;
    plugreg_log(forwarder_registry, PLUGREG_LOG_WARNING,
                plugreg_slot_name(forwarder_slots[profiler->slot]),
                "%s asks for KernelCh events and gets none, since all ranks must have them from "
                "the start; start the job with PLUGREG_NCCL_KERNEL_EVENTS=1",
                plugreg_plugin_path(profiler->plugin));
}

void masks_update_all(void)
{
    /* Until there is a communicator, no profiler has had its say. */
    if (!communicators_next(communicators))
        return;
    if (!kernels_are_decided) {
        bool are_asked_for = false;
        for (size_t slot = 0; slot < SLOTS; slot++)
            are_asked_for |= asks_for_kernels(serving_profilers[slot]);
        masks_decide_kernels(are_asked_for);
    }
    for (size_t slot = 0; slot < SLOTS; slot++)
        if (serving_profilers[slot]) {
            read_mask(serving_profilers[slot]);
            tell_of_kernels(serving_profilers[slot]);
        }
    const int *done = NULL;
    COMMUNICATORS_EACH (communicator)
        if (communicator->nccl.mask != done) {
            masks_update(communicator);
            done = communicator->nccl.mask;
        }
}

/* A profiler's init and finalize for each communicator, and the lanes by which events reach it. */
#include "adapters/nccl/profiler/records.h"
#include "registry/base/failure.h"

#include <inttypes.h>
#include <stdlib.h>

/* The link to the profiler's attachment, which is NULL if it has none. */
static struct attachment **find(struct communicator *communicator, const struct profiler *profiler)
{
    struct attachment **link = &communicator->attachments;
    while (*link && (*link)->profiler != profiler)
        link = &(*link)->next;
    return link;
}

enum plugreg_status attach(struct profiler *profiler, struct communicator *communicator, char **why)
{
    struct attachment *attachment =
        records_provide(communicator, profiler->slot) ? calloc(1, sizeof *attachment) : NULL;
    if (!attachment)
        return fail_no_memory(why);
    const struct introduction *nccl = &communicator->nccl;
    int result = profiler->table.init(&attachment->context, nccl->id, &profiler->mask, nccl->name,
                                      nccl->nodes, nccl->ranks, nccl->rank, nccl->logger);
    attachment->profiler = profiler;
    attachment->needs_copy = profiler->version >= 7 && nccl->version < 7;
    attachment->has_refused = result;
    attachment->next = communicator->attachments;
    communicator->attachments = attachment;
    profiler->attachments++;
    return result ? plugreg_fail(why, PLUGREG_INIT_FAILED,
                                 "the profiler's init returned %d for rank %d of communicator "
                                 "%#" PRIx64,
                                 result, nccl->rank, nccl->id)
                  : PLUGREG_OK;
}

/* Like NCCL, it does not finalize a context that is NULL. */
static void detach(struct attachment **link)
{
    struct attachment *attachment = *link;
    struct profiler *profiler = attachment->profiler;
    *link = attachment->next;
    if (!attachment->has_refused && attachment->context && profiler->state != PROFILER_UNUSED)
        profiler->table.finalize(attachment->context);
    profiler->attachments--;
    free(attachment);
}

static void set_lane(struct communicator *communicator, unsigned slot,
                     struct attachment *attachment)
{
    static uint32_t last_term;
    if (communicator->lanes[slot].attachment == attachment)
        return;
    last_term = last_term % UINT32_MAX + 1;
    if (attachment) {
        PUBLISH(attachment->term, last_term);
        attachment->records_left = RECORDS_IN_RINGS;
    }
    PUBLISH(communicator->lanes[slot].term, attachment ? last_term : 0);
    WITHDRAW(communicator->lanes[slot].attachment, attachment);
    unsigned others = communicator->slots_served & ~(1U << slot);
    PUBLISH(communicator->slots_served, attachment ? others | 1U << slot : others);
}

/* NULL if it has refused, or memory ran out; then the keeper tries again. */
static struct attachment *attachment_for(struct profiler *profiler,
                                         struct communicator *communicator)
{
    if (!*find(communicator, profiler)) {
        char *why = NULL;
        if (attach(profiler, communicator, &why) == PLUGREG_INIT_FAILED)
            plugreg_log(forwarder_registry, PLUGREG_LOG_WARNING,
                        plugreg_slot_name(forwarder_slots[profiler->slot]),
                        "%s: %s; that communicator goes without it",
                        plugreg_plugin_path(profiler->plugin),
                        message_or_text(why, PLUGREG_INIT_FAILED));
        free(why);
    }
    struct attachment *attachment = *find(communicator, profiler);
    return attachment && !attachment->has_refused ? attachment : NULL;
}

void attachments_route(struct communicator *communicator)
{
    for (unsigned slot = 0; slot < SLOTS; slot++) {
        struct profiler *profiler = serving_profilers[slot];
        set_lane(communicator, slot, profiler ? attachment_for(profiler, communicator) : NULL);
    }
}

void attachments_end_communicator(struct communicator *communicator)
{
    for (unsigned slot = 0; slot < SLOTS; slot++)
        set_lane(communicator, slot, NULL);
    records_abandon(communicator);
    while (communicator->attachments)
        detach(&communicator->attachments);
}

/* All of its contexts go together, since an event's parent may be of another communicator. */
void attachments_end_profiler(struct profiler *profiler, bool gives_up)
{
    bool is_released = true;
    COMMUNICATORS_EACH (communicator) {
        struct attachment *attachment = *find(communicator, profiler);
        is_released &= !attachment || records_release(communicator, attachment, gives_up);
    }
    if (!is_released)
        return;
    COMMUNICATORS_EACH (communicator) {
        struct attachment **link = find(communicator, profiler);
        if (*link)
            detach(link);
    }
    if (profiler->events_given_up)
        plugreg_log(forwarder_registry, PLUGREG_LOG_WARNING,
                    plugreg_slot_name(forwarder_slots[profiler->slot]),
                    "%s was finalized, though NCCL had not stopped %zu of its events",
                    plugreg_plugin_path(profiler->plugin), profiler->events_given_up);
    profiler->events_given_up = 0;
}

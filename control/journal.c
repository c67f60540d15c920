#include "control/journal.h"

#include "registry/base/pack.h"
#include "registry/process/registry_state.h"

struct event {
    struct cds_list_head link;
    uint64_t registry; /* its serial, or 0 */
    bool is_failure;
    const char *name, *message;
    uint64_t count; /* of equal ones in a row */
    time_t time;    /* of the last of them */
};

static CDS_LIST_HEAD(events); /* oldest first, under the writer lock */

static void pack_texts(struct packer *packer, void *record)
{
    const struct event *event = record;
    pack_text(packer, &event->name);
    pack_text(packer, &event->message);
}

static bool repeats(const struct event *a, const struct event *b)
{
    return a->registry == b->registry && a->is_failure == b->is_failure &&
           !strcmp(a->name, b->name) && !strcmp(a->message, b->message);
}

static void drop(struct event *event)
{
    cds_list_del(&event->link);
    free(event);
}

void journal_add_locked(const struct plugreg *registry, bool is_failure, const char *name,
                        const char *message)
{
    struct event given = {.registry = registry ? registry->serial : 0,
                          .is_failure = is_failure,
                          .name = name,
                          .message = message,
                          .count = 1,
                          .time = time(NULL)};
    struct event *event, *oldest = NULL;
    size_t count = 0;
    cds_list_for_each_entry_reverse (event, &events, link) {
        if (&event->link == events.prev && repeats(event, &given)) {
            event->count++;
            event->time = given.time;
            return;
        }
        if (event->is_failure == is_failure && ++count == JOURNAL_MAX)
            oldest = event;
    }
    if (!(event = pack(&given, sizeof given, pack_texts)))
        return;
    cds_list_add_tail(&event->link, &events);
    if (oldest)
        drop(oldest);
}

void journal_clear_locked(void)
{
    struct event *event, *next;
    cds_list_for_each_entry_safe (event, next, &events, link)
        drop(event);
}

void journal_report_locked(struct message *reply)
{
    const struct event *event;
    cds_list_for_each_entry (event, &events, link) {
        record_start(reply, "events");
        record_number(reply, "time", (uint64_t)event->time);
        record_flag(reply, "failure", event->is_failure);
        if (event->registry)
            record_number(reply, "registry", event->registry);
        record_text(reply, "name", event->name);
        record_text(reply, "message", event->message);
        record_number(reply, "count", event->count);
        record_end(reply);
    }
}

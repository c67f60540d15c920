#include "control/registries.h"

#include "registry/process/writer_lock.h"

static CDS_LIST_HEAD(registries); /* under the writer lock */

void registries_add_locked(struct plugreg *registry)
{
    cds_list_add_tail(&registry->in_observer, &registries);
}

void registries_remove_locked(struct plugreg *registry)
{
    cds_list_del_init(&registry->in_observer);
}

bool registries_include_locked(const struct plugreg *registry)
{
    return registry->in_observer.next != &registry->in_observer;
}

size_t registries_count_locked(void)
{
    size_t count = 0;
    const struct cds_list_head *link;
    for (link = registries.next; link != &registries; link = link->next)
        count++;
    return count;
}

static struct plugreg *first_after_locked(uint64_t serial)
{
    /* By links, since the list's head is not aligned as a registry is. */
    struct plugreg *first = NULL;
    for (struct cds_list_head *link = registries.next; link != &registries; link = link->next) {
        struct plugreg *registry = cds_list_entry(link, struct plugreg, in_observer);
        if (registry->serial > serial && (!first || registry->serial < first->serial))
            first = registry;
    }
    return first;
}

enum plugreg_status registries_visit(enum plugreg_status (*visit)(struct plugreg *registry,
                                                                  void *user, char **why),
                                     void *user, char **why)
{
    enum plugreg_status status = PLUGREG_OK;
    uint64_t serial = 0;
    writer_lock();
    for (struct plugreg *registry; !status && (registry = first_after_locked(serial));) {
        serial = registry->serial;
        registry_retain_locked(registry);
        writer_unlock();
        status = visit(registry, user, why);
        writer_lock();
        registry_release_locked(registry);
    }
    writer_unlock();
    return status;
}

#include "control/registries.h"

#include "registry/process/writer_lock.h"

static CDS_LIST_HEAD(registries); /* by serial, under the writer lock */

/* NULL for the list's head, which is not aligned as a registry is. */
static struct plugreg *registry_at(struct cds_list_head *link)
{
    return link == &registries ? NULL : cds_list_entry(link, struct plugreg, in_observer);
}

void registries_add_locked(struct plugreg *registry)
{
    struct cds_list_head *older = registries.prev;
    while (older != &registries && registry_at(older)->serial > registry->serial)
        older = older->prev;
    cds_list_add(&registry->in_observer, older);
}

void registries_remove_locked(struct plugreg *registry)
{
    cds_list_del_init(&registry->in_observer);
}

bool registries_include_locked(const struct plugreg *registry)
{
    return registry->in_observer.next != &registry->in_observer;
}

bool registries_are_none_locked(void)
{
    return cds_list_empty(&registries);
}

size_t registries_count_locked(void)
{
    size_t count = 0;
    const struct cds_list_head *link;
    for (link = registries.next; link != &registries; link = link->next)
        count++;
    return count;
}

/* It may have left the list. */
static struct plugreg *next_after_locked(const struct plugreg *registry)
{
    struct cds_list_head *link =
        registries_include_locked(registry) ? registry->in_observer.next : registries.next;
    while (registry_at(link) && registry_at(link)->serial <= registry->serial)
        link = link->next;
    return registry_at(link);
}

enum plugreg_status registries_visit(enum plugreg_status (*visit)(struct plugreg *registry,
                                                                  void *user, char **why),
                                     void *user, char **why)
{
    enum plugreg_status status = PLUGREG_OK;
    writer_lock();
    for (struct plugreg *registry = registry_at(registries.next), *next; !status && registry;
         registry = next) {
        registry_retain_locked(registry);
        writer_unlock();
        status = visit(registry, user, why);
        writer_lock();
        next = next_after_locked(registry);
        registry_release_locked(registry);
    }
    writer_unlock();
    return status;
}

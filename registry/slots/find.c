/*
 * Finding a slot by its name. Each class of length has a function that makes no call, so that the
 * name stays in registers. The section is for the table's cells: a slot lasts as long as its
 * registry.
 */
#include "atomics/name_medium.h"
#include "atomics/publish.h"
#include "registry/slots/slot.h"

static struct plugreg_slot *unless_removed(struct name *name)
{
    return name && PLUGREG_LIKELY_(!FOLLOW(name->is_hidden)) ? slot_of(name) : NULL;
}

__attribute__((noinline)) static struct plugreg_slot *find_any(const struct plugreg *registry,
                                                               const char *text, size_t length)
{
    struct plugreg_guard guard = plugreg_read_begin();
    struct name *found = name_table_find(&registry->slots, text, length);
    plugreg_read_end(guard);
    return unless_removed(found);
}

PLUGREG_INLINE struct plugreg_slot *find(const struct plugreg *registry, const char *text,
                                         size_t length, bool is_short)
{
    unsigned long *counter = plugreg_read_counter_();
    if (!PLUGREG_LIKELY_(counter))
        return find_any(registry, text, length);
    unsigned long before = plugreg_read_enter_(counter);
    struct name *found = is_short ? name_table_find_short(&registry->slots, text, length)
                                  : name_table_find_medium(&registry->slots, text, length);
    plugreg_read_leave_(counter, before);
    return unless_removed(found);
}

__attribute__((noinline)) static struct plugreg_slot *find_longer(const struct plugreg *registry,
                                                                  const char *text, size_t length)
{
    return length <= NAME_MEDIUM_MAX ? find(registry, text, length, false)
                                     : find_any(registry, text, length);
}

struct plugreg_slot *plugreg_slot_find_n(const struct plugreg *registry, const char *name,
                                         size_t length)
{
    if (!PLUGREG_LIKELY_(registry))
        return NULL;
    return PLUGREG_LIKELY_(length <= NAME_SHORT_MAX) ? find(registry, name, length, true)
                                                     : find_longer(registry, name, length);
}

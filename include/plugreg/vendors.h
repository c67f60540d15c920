/*
 * Vendor lists: all the libraries of one family that are installed, in a stable order. Reads take
 * no lock once the list is filled. Writes may come from any thread, also inside a read section;
 * they do not wait for readers, and one that fails leaves the entries as they were.
 */
#ifndef PLUGREG_VENDORS_H
#define PLUGREG_VENDORS_H

#include <plugreg/registry.h>
#include <plugreg/vendors_spec.h>

PLUGREG_BEGIN_DECLS

/* A list never moves, and its pointer is valid until its registry is destroyed. */
struct plugreg_vendors;

/* A candidate that is not listed. No string is NULL. */
struct plugreg_vendor_refusal {
    const char *origin;  /* the manifest, folder, variable or file that led to it */
    const char *library; /* as it was named there; "" if no library was named */
    enum plugreg_status status;
    const char *reason;
};

/* The list at one moment. It never changes, and is valid until the section that gave it ends. */
struct plugreg_vendor_view {
    size_t count;
    void *const *data; /* entries[i]->data, repeated here to save a load on every step */
    const struct plugreg_vendor *const *entries;
    size_t refusal_count;
    const struct plugreg_vendor_refusal *refusals;
};

struct plugreg_vendors_head_ {
    const struct plugreg_vendor_view *view; /* NULL until the list is filled */
    uint64_t serial;
};

PLUGREG_API PLUGREG_COLD_ const struct plugreg_vendor_view *
plugreg_vendors_read_slow_(struct plugreg_vendors *list);

/* Reading. */

/*
 * Never NULL. The first read fills the list, as plugreg_vendors_ensure does, and gives an empty
 * view where that fails. The acquire pairs with the release in view_publish_locked.
 */
PLUGREG_INLINE const struct plugreg_vendor_view *plugreg_vendors_read(struct plugreg_vendors *list,
                                                                      struct plugreg_guard guard)
{
    (void)guard;
    const struct plugreg_vendor_view *view = __atomic_load_n(
        &PLUGREG_CAST_(struct plugreg_vendors_head_ *, list)->view, __ATOMIC_ACQUIRE);
    return PLUGREG_LIKELY_(view) ? view : plugreg_vendors_read_slow_(list);
}

/*
 * Grows with each view that is published, from 0 before the fill, and needs no read section. A host
 * that derives something from a view reads this first, and derives it again when this has changed.
 */
PLUGREG_INLINE uint64_t plugreg_vendors_serial(const struct plugreg_vendors *list)
{
    return __atomic_load_n(&PLUGREG_CAST_(const struct plugreg_vendors_head_ *, list)->serial,
                           __ATOMIC_ACQUIRE);
}

/* The first entry with this name, or NULL. Takes no lock. */
PLUGREG_API const struct plugreg_vendor *plugreg_vendor_find(const struct plugreg_vendor_view *view,
                                                             const char *name);

/*
 * Keeps an entry, its library and that library's other entries valid until the unpin. The entry is
 * pinned already, or an open read section gave it.
 */
PLUGREG_INLINE void plugreg_vendor_pin(const struct plugreg_vendor *entry)
{
    plugreg_pins_take_(entry->pins_);
}

/* Any thread may unpin. It never blocks and never closes anything itself. NULL is ignored. */
PLUGREG_INLINE void plugreg_vendor_unpin(const struct plugreg_vendor *entry)
{
    if (PLUGREG_LIKELY_(entry))
        plugreg_pins_drop_(entry->pins_);
}

/* Making and changing. All but create may load libraries, and wait for a thread that does. */

PLUGREG_API enum plugreg_status plugreg_vendors_create_from(const void *caller,
                                                            struct plugreg *registry,
                                                            const struct plugreg_vendors_spec *spec,
                                                            struct plugreg_vendors **list,
                                                            char **why);

/* Reads and loads nothing yet. Bare names are searched as this caller's own dlopen would search. */
PLUGREG_INLINE enum plugreg_status plugreg_vendors_create(struct plugreg *registry,
                                                          const struct plugreg_vendors_spec *spec,
                                                          struct plugreg_vendors **list, char **why)
{
    return plugreg_vendors_create_from(plugreg_here(), registry, spec, list, why);
}

/*
 * First use: fills the list unless it is filled, which it tells without a lock. Threads that arrive
 * together wait for the first, as long as it takes. A refused candidate is not a failure; a failure
 * that may pass is, and leaves the list unfilled. The thread that is filling, should a vendor or a
 * hook call back, gets PLUGREG_WOULD_DEADLOCK.
 */
PLUGREG_API enum plugreg_status plugreg_vendors_ensure(struct plugreg_vendors *list, char **why);

/*
 * Reads the sources again: lists what is new, and removes what they no longer name unless it was
 * added. Entries that stay keep their addresses. The refusals are replaced.
 */
PLUGREG_API enum plugreg_status plugreg_vendors_rescan(struct plugreg_vendors *list, char **why);

/*
 * Lists a library, after those of the sources, until it is removed. `name` is as for
 * plugreg_library_open. A refusal is returned, and also kept; PLUGREG_EXISTS if it is listed.
 */
PLUGREG_API enum plugreg_status plugreg_vendors_add(struct plugreg_vendors *list, const char *name,
                                                    char **why);

/*
 * Unlists a library with all its entries. `name` is an entry's name or path, or the name that the
 * library was loaded by. It is released and closed later, after its last reader and pin. A rescan
 * lists it again if a source still names it.
 */
PLUGREG_API enum plugreg_status plugreg_vendors_remove(struct plugreg_vendors *list,
                                                       const char *name, char **why);

PLUGREG_END_DECLS

#endif

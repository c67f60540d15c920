/**
 * @file
 * Vendor lists: all the installed libraries of one family, in a stable order.
 *
 * Make a list with plugreg_vendors_create(3), and walk it with plugreg_vendors_read(3). Once it is
 * filled, reads take no lock. A write that fails leaves the entries as they were.
 */
#ifndef PLUGREG_VENDORS_H
#define PLUGREG_VENDORS_H

#include <plugreg/registry.h>
#include <plugreg/vendors_spec.h>

PLUGREG_BEGIN_DECLS

/* A list never moves, and its pointer is valid until its registry is destroyed. */
struct plugreg_vendors;

/**
 * A candidate that a vendor list left out, and why.
 *
 * No string is NULL.
 */
struct plugreg_vendor_refusal {
    const char *origin;         /**< The manifest, folder, variable or file that led to it. */
    const char *library;        /**< The library as it was named there; empty if none was. */
    enum plugreg_status status; /**< The kind of failure. */
    const char *reason;         /**< The message of the failure. */
};

/**
 * A vendor list at one moment.
 *
 * It never changes, and is valid until the read section that gave it ends.
 */
struct plugreg_vendor_view {
    /** How many entries there are. */
    size_t count;
    /** Each entry's `data`, repeated here to save a load on every step of a walk. */
    void *const *data;
    /** The entries, in the list's order; see plugreg_vendor(3). */
    const struct plugreg_vendor *const *entries;
    /** How many refusals there are. */
    size_t refusal_count;
    /** The candidates that were left out; see plugreg_vendor_refusal(3). */
    const struct plugreg_vendor_refusal *refusals;
};

struct plugreg_vendors_head_ {
    const struct plugreg_vendor_view *view; /* NULL until the list is filled */
    uint64_t serial;
};

PLUGREG_API PLUGREG_COLD_ const struct plugreg_vendor_view *
plugreg_vendors_read_slow_(struct plugreg_vendors *list);

/* Reading. */

/**
 * Gives the present entries of a vendor list.
 *
 * The first read fills the list inside the caller's section, and gives an empty view if that fails.
 * Call plugreg_vendors_ensure(3) first to get a status, and to keep the section short.
 *
 * @return A plugreg_vendor_view(3) that is valid until the section ends; never NULL.
 * @threads Any thread, inside a read section. Never blocks once the list is filled.
 */
PLUGREG_INLINE const struct plugreg_vendor_view *plugreg_vendors_read(struct plugreg_vendors *list,
                                                                      struct plugreg_guard guard)
{
    (void)guard;
    /* The acquire pairs with the release in view_publish_locked. */
    const struct plugreg_vendor_view *view = __atomic_load_n(
        &PLUGREG_CAST_(struct plugreg_vendors_head_ *, list)->view, __ATOMIC_ACQUIRE);
    return PLUGREG_LIKELY_(view) ? view : plugreg_vendors_read_slow_(list);
}

/**
 * Gives a number that grows whenever a vendor list changes.
 *
 * A host that derives something from a view reads this first, and derives it again when the number
 * has changed. It needs no read section.
 *
 * @return The number, which is 0 before the list is filled.
 * @threads Any thread. Never blocks.
 */
PLUGREG_INLINE uint64_t plugreg_vendors_serial(const struct plugreg_vendors *list)
{
    return __atomic_load_n(&PLUGREG_CAST_(const struct plugreg_vendors_head_ *, list)->serial,
                           __ATOMIC_ACQUIRE);
}

/**
 * Finds an entry in a view of a vendor list by its name.
 *
 * @return The first entry with that name, which is valid as long as the view; NULL if there is
 * none.
 * @threads Any thread, inside a read section. Never blocks.
 */
PLUGREG_API const struct plugreg_vendor *plugreg_vendor_find(const struct plugreg_vendor_view *view,
                                                             const char *name);

/**
 * Keeps an entry of a vendor list valid until a matching unpin.
 *
 * The pin also covers its library, and that library's other entries. The entry must be pinned
 * already, or come from a read section that is still open.
 *
 * @threads Any thread. Never blocks.
 */
PLUGREG_INLINE void plugreg_vendor_pin(const struct plugreg_vendor *entry)
{
    plugreg_pins_take_(entry->pins_);
}

/**
 * Drops the pin of an entry of a vendor list.
 *
 * It never closes anything itself: plugreg notices later that an unlisted library's last pin has
 * gone. NULL is ignored.
 *
 * @threads Any thread, not only the one that pinned. Never blocks.
 */
PLUGREG_INLINE void plugreg_vendor_unpin(const struct plugreg_vendor *entry)
{
    if (PLUGREG_LIKELY_(entry))
        plugreg_pins_drop_(entry->pins_);
}

/* Making and changing. */

/**
 * Makes a vendor list on behalf of another library.
 *
 * This is plugreg_vendors_create(3) for a wrapper.
 *
 * @param caller what plugreg_here() gave in the library whose search path the list is to use
 * @threads Any thread. May wait for the dynamic loader's lock.
 */
PLUGREG_API enum plugreg_status plugreg_vendors_create_from(const void *caller,
                                                            struct plugreg *registry,
                                                            const struct plugreg_vendors_spec *spec,
                                                            struct plugreg_vendors **list,
                                                            char **why);

/**
 * Makes a vendor list, which is filled at its first use.
 *
 * It reads and loads nothing yet. Bare names will be searched as this caller's own dlopen would
 * search them.
 *
 * @param spec is copied; see plugreg_vendors_spec(3)
 * @param list gets the list, which is valid until the registry is destroyed
 * @return PLUGREG_INVALID for a mistake in the spec, or PLUGREG_LIMIT if its name is too long.
 * @threads Any thread. May wait for the dynamic loader's lock.
 */
PLUGREG_INLINE enum plugreg_status plugreg_vendors_create(struct plugreg *registry,
                                                          const struct plugreg_vendors_spec *spec,
                                                          struct plugreg_vendors **list, char **why)
{
    return plugreg_vendors_create_from(plugreg_here(), registry, spec, list, why);
}

/**
 * Fills a vendor list, unless it is filled already.
 *
 * A candidate that is refused is no failure: it goes among the view's refusals.
 *
 * @return A failure that may pass, which leaves the list unfilled. PLUGREG_WOULD_DEADLOCK if a
 * vendor or a hook calls this on the thread that is filling the list.
 * @threads Any thread. Takes no lock if the list is filled. Threads that arrive together wait for
 * the first, as long as it takes.
 */
PLUGREG_API enum plugreg_status plugreg_vendors_ensure(struct plugreg_vendors *list, char **why);

/**
 * Reads the sources of a vendor list again.
 *
 * It lists what is new. It removes what the sources no longer name, unless that came from
 * plugreg_vendors_add(3). Entries that stay keep their addresses, and the refusals are replaced.
 *
 * @return A failure that may pass, such as a listed library whose file is incomplete just now. A
 * candidate that is refused is no failure.
 * @threads Any thread. Waits for the dynamic loader and for hooks, but not for readers.
 */
PLUGREG_API enum plugreg_status plugreg_vendors_rescan(struct plugreg_vendors *list, char **why);

/**
 * Adds a library to a vendor list, after those of the sources.
 *
 * It stays through rescans, until it is removed. The list is filled first if need be.
 *
 * @param name as for plugreg_library_open(3)
 * @return PLUGREG_EXISTS if it is listed already. If the library is refused, the status of that
 * refusal, which is also kept in the view.
 * @threads Any thread. Waits for the dynamic loader and for hooks, but not for readers.
 */
PLUGREG_API enum plugreg_status plugreg_vendors_add(struct plugreg_vendors *list, const char *name,
                                                    char **why);

/**
 * Takes a library with all its entries out of a vendor list.
 *
 * It is released and closed later, after its last reader and pin. A rescan lists it again if a
 * source still names it. The list is filled first if need be.
 *
 * @param name an entry's name or path, or the name that the library was loaded by
 * @return PLUGREG_NOT_FOUND if nothing of that name is listed.
 * @threads Any thread. Waits for the dynamic loader and for hooks, but not for readers.
 */
PLUGREG_API enum plugreg_status plugreg_vendors_remove(struct plugreg_vendors *list,
                                                       const char *name, char **why);

PLUGREG_END_DECLS

#endif

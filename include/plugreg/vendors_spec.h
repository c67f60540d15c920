/**
 * @file
 * How a host describes a vendor list, and admits its libraries.
 *
 * plugreg_vendors_create(3) copies the spec, its sources and their strings.
 */
#ifndef PLUGREG_VENDORS_SPEC_H
#define PLUGREG_VENDORS_SPEC_H

#include <plugreg/detail/pins.h>
#include <plugreg/library.h>

PLUGREG_BEGIN_DECLS

/**
 * The limit on each count in a vendor list.
 *
 * It applies to the candidates in one folder or colon list, the libraries in a list, and the
 * entries of one library.
 */
#define PLUGREG_VENDORS_MAX 4096

/** The largest manifest of a vendor, in bytes. */
#define PLUGREG_MANIFEST_MAX 65536

/** The source of an entry that came from plugreg_vendors_add. */
#define PLUGREG_VENDOR_ADDED SIZE_MAX

/**
 * An entry of a vendor list.
 *
 * It never moves or changes. It is valid while it is pinned, during the hooks, and until the end of
 * the read section that gave it.
 */
struct plugreg_vendor {
    /** The name that the admit hook gave, or the library's short name. */
    const char *name;
    /** What the admit hook gave for it. */
    void *data;
    /** The library that it belongs to. */
    struct plugreg_library *library;
    /** The library's real path. */
    const char *path;
    /** The manifest, variable or file that first led to the library. */
    const char *origin;
    /** The index of its source in the spec, or PLUGREG_VENDOR_ADDED. */
    size_t source;
    struct plugreg_pins_ *pins_;
};

/** What the items of a vendor list's source are. */
enum plugreg_vendor_source_kind {
    PLUGREG_VENDOR_SOURCES_END, /**< Ends the array of sources. */
    PLUGREG_VENDOR_MANIFESTS,   /**< Manifests, which each name a library, or folders of them. */
    PLUGREG_VENDOR_FOLDERS,     /**< Folders of libraries. */
    PLUGREG_VENDOR_NAMES,       /**< Libraries, by path or by file name. */
};

/** One place where a vendor list looks for libraries. */
struct plugreg_vendor_source {
    /** What its items are; see plugreg_vendor_source_kind(3). */
    enum plugreg_vendor_source_kind kind;
    /** The items, separated by colons; may be NULL. */
    const char *list;
    /** A variable that replaces `list` if it is set and not empty; may be NULL. */
    const char *variable;
};

/* A library that is being admitted. It is valid during the admit hook, and only on its thread. */
struct plugreg_admission;

/**
 * Adds an entry for the library that is being admitted to a vendor list.
 *
 * Call it once for each entry, such as each platform of a driver.
 *
 * @param name is copied; NULL means the short name of the library or its manifest
 * @param data becomes the entry's `data`
 * @return PLUGREG_LIMIT past PLUGREG_VENDORS_MAX entries, or if the name is too long.
 * @threads Only the admit hook, on its own thread. Allocates, and takes no lock of plugreg's.
 */
PLUGREG_API enum plugreg_status plugreg_admission_yield(struct plugreg_admission *admission,
                                                        const char *name, void *data, char **why);

/**
 * Records why a part of the library that is being admitted gives no entry.
 *
 * The reason goes among the list's refusals, and the admission goes on.
 *
 * @param reason is copied; NULL means the text of `status`
 * @threads Only the admit hook, on its own thread. May run the logger.
 */
PLUGREG_API void plugreg_admission_skip(struct plugreg_admission *admission,
                                        enum plugreg_status status, const char *reason);

/**
 * A vendor list's name, where its libraries come from, and its hooks.
 *
 * It needs `size` and `name`. A file's short name is its name without the prefix and the suffix.
 */
struct plugreg_vendors_spec {
    /** sizeof this struct. */
    size_t size;
    /** The list's name, for messages. */
    const char *name;

    /** Where to look, in order. The array ends with a zeroed source, and may be NULL. */
    const struct plugreg_vendor_source *sources;
    /** What a manifest's name ends in, such as `.icd`. A source of manifests needs it. */
    const char *manifest_suffix;
    /** What a library's name in a folder starts with; `lib` by default. */
    const char *library_prefix;
    /** What a library's name in a folder ends in; `.so` by default. */
    const char *library_suffix;

    /** A comma list of the short names, file names or globs to load; after a `^`, not to load. */
    const char *filter;
    /** A variable that replaces `filter` if it is set and not empty. */
    const char *filter_variable;

    /**
     * Gives a library's entries with plugreg_admission_yield(3), or fails in order to refuse it. It
     * is not called again for that library before its release. Without this hook, each library is
     * one entry with NULL data.
     */
    enum plugreg_status (*admit)(void *user, struct plugreg_library *library,
                                 struct plugreg_admission *admission, char **why);
    /**
     * Ranks an entry; higher comes first. It is asked once for each entry, and only when there are
     * several to order.
     */
    int64_t (*priority)(void *user, const struct plugreg_vendor *entry);
    /**
     * Gets all that one admit yielded, on any thread: after their last reader and pin, or at once
     * if that admit failed. The library is closed next.
     */
    void (*release)(void *user, const struct plugreg_vendor *entries, size_t count);
    /** Passed to each hook. */
    void *user;

    /** How to open libraries: any of plugreg_library_flag(3) but the private copy. */
    unsigned library_flags;
    /** Refuses b/libx.so when a/libx.so is listed. */
    bool unique_base_names;
    unsigned : 24; /* callers leave these bits unset, so a new member must come after them */
};

PLUGREG_END_DECLS

#endif

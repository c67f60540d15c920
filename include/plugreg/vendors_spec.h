/* How a host describes a vendor list. The spec, its sources and their strings are copied. */
#ifndef PLUGREG_VENDORS_SPEC_H
#define PLUGREG_VENDORS_SPEC_H

#include <plugreg/detail/pins.h>
#include <plugreg/library.h>

PLUGREG_BEGIN_DECLS

/* How many candidates in one folder or list of names, libraries in a list, entries in a library. */
#define PLUGREG_VENDORS_MAX 4096
/* The largest manifest, in bytes. */
#define PLUGREG_MANIFEST_MAX 65536
/* The `source` of an entry that came from plugreg_vendors_add. */
#define PLUGREG_VENDOR_ADDED SIZE_MAX

/*
 * An entry. It never moves or changes, and is valid while it is pinned, during the hooks, and until
 * the end of the read section that gave it.
 */
struct plugreg_vendor {
    const char *name;
    void *data; /* the admit hook's */
    struct plugreg_library *library;
    const char *path;   /* the library's real path */
    const char *origin; /* the manifest, variable or file that first led to the library */
    size_t source;      /* its place among the spec's sources */
    struct plugreg_pins_ *pins_;
};

enum plugreg_vendor_source_kind {
    PLUGREG_VENDOR_SOURCES_END,
    PLUGREG_VENDOR_MANIFESTS, /* folders of files that each name a library, or such files */
    PLUGREG_VENDOR_FOLDERS,   /* folders of libraries */
    PLUGREG_VENDOR_NAMES,     /* libraries, by path or by file name */
};

/* Both strings may be NULL. */
struct plugreg_vendor_source {
    enum plugreg_vendor_source_kind kind;
    const char *list;     /* separated by colons */
    const char *variable; /* a variable that replaces `list` unless it is empty */
};

/* A library that is being admitted. Valid during the admit hook, and only on its thread. */
struct plugreg_admission;

/* Adds an entry. `name` is copied; NULL means the short name of the library or its manifest. */
PLUGREG_API enum plugreg_status plugreg_admission_yield(struct plugreg_admission *admission,
                                                        const char *name, void *data, char **why);

/* Keeps the reason why a part of the library gives no entry, among the list's refusals. */
PLUGREG_API void plugreg_admission_skip(struct plugreg_admission *admission,
                                        enum plugreg_status status, const char *reason);

/*
 * A zero field means the safe default. Hooks run with no lock of ours held and may call plugreg;
 * one that fails says why with plugreg_fail.
 */
struct plugreg_vendors_spec {
    size_t size; /* sizeof this struct */
    const char *name;

    const struct plugreg_vendor_source *sources; /* ends with a zeroed one; may be NULL */
    /* Which files of a folder count. What is left of a file's name is its short name. */
    const char *manifest_suffix; /* such as ".icd"; needed for manifests */
    const char *library_prefix;  /* "lib" by default */
    const char *library_suffix;  /* ".so" by default */

    /* A comma list of short names, file names or globs to load; after a `^`, not to load. */
    const char *filter;
    const char *filter_variable; /* replaces `filter` unless it is empty */

    /*
     * Yields a library's entries, or fails to refuse it. It is not called again for that library
     * before its release. Without it, each library is one entry with NULL data.
     */
    enum plugreg_status (*admit)(void *user, struct plugreg_library *library,
                                 struct plugreg_admission *admission, char **why);
    /* Higher comes first. Asked once for each entry, and only when there are several to order. */
    int64_t (*priority)(void *user, const struct plugreg_vendor *entry);
    /*
     * Gets all that one admit yielded, on any thread: after their last reader and pin, or at once
     * if that admit failed. The library is closed next.
     */
    void (*release)(void *user, const struct plugreg_vendor *entries, size_t count);
    void *user;

    unsigned library_flags; /* enum plugreg_library_flag, but no private copy */
    bool unique_base_names; /* refuse b/libx.so when a/libx.so is listed */
    unsigned : 24; /* callers leave these bits unset, so a new member must come after them */
};

PLUGREG_END_DECLS

#endif

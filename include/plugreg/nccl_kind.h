/**
 * @file
 * The kinds of plugin that NCCL and RCCL load, as data that a host can change.
 *
 * Get a kind with plugreg_nccl_default_kind(3), add the host's hooks and built-ins, and pass it to
 * plugreg_nccl_create(3).
 */
#ifndef PLUGREG_NCCL_KIND_H
#define PLUGREG_NCCL_KIND_H

#include <plugreg/slot.h>

PLUGREG_BEGIN_DECLS

/** How many versions one stem of symbols may span. */
#define PLUGREG_NCCL_VERSIONS_MAX 256

/**
 * The data symbols that a kind accepts, from STEM_vNEWEST down to STEM_vOLDEST.
 *
 * Each is a table whose first member is its name.
 */
struct plugreg_nccl_symbols {
    const char *stem; /**< The part before the version, such as `ncclNetPlugin`; NULL for none. */
    int newest,       /**< The version to try first. */
        oldest;       /**< The version to try last. */
};

/** A table that an NCCL plugin exports. */
struct plugreg_nccl_table {
    const void *table;  /**< The table as it is exported; NULL if there is none. */
    const char *name;   /**< Its first member; empty where that is NULL. */
    const char *symbol; /**< The symbol that it was found under; empty for a built-in. */
    int version;        /**< That symbol's version; for a built-in, the newest that is accepted. */
};

/**
 * One load of one NCCL plugin.
 *
 * It is valid during its hooks, and while a communicator holds it.
 */
struct plugreg_nccl_plugin {
    /** What communicators call. It is that of `main`, unless the init hook replaces it. */
    const void *table;
    /** The kind's `state_size` bytes for the hooks, zeroed at first; NULL if that is 0. */
    void *state;
    /** The kind's own table; see plugreg_nccl_table(3). */
    struct plugreg_nccl_table main;
    /** The table that may come with it, such as CollNet's. */
    struct plugreg_nccl_table companion;
    /** The file's real path, or a built-in's name. */
    const char *path;
    /** The library; NULL for a built-in. */
    struct plugreg_library *library;
    /** The slot that it was loaded in, which is valid until the adapter is destroyed. */
    struct plugreg_slot *slot;
};

struct plugreg_nccl_hold;

/** The ways in which NCCL's kinds of plugin differ. */
enum plugreg_nccl_rule {
    /** The variable is a comma list, and an empty one means `none`, not unset. */
    PLUGREG_NCCL_LIST = 1 << 0,
    /** Borrows even after `none`, or after its own library opened and was of no use. */
    PLUGREG_NCCL_ALWAYS_BORROW = 1 << 1,
    /** Finding nothing is an error. */
    PLUGREG_NCCL_REQUIRED = 1 << 2,
    /** Runs one admit or dismiss hook at a time. */
    PLUGREG_NCCL_SERIAL = 1 << 3,
    /** Does not read the variable through the host's `get_variable` hook. */
    PLUGREG_NCCL_PLAIN_VARIABLE = 1 << 4,
    /** Keeps a plugin loaded after its last release, until the adapter is destroyed. */
    PLUGREG_NCCL_KEEP = 1 << 5,
    /** While one external candidate is held, loads no other. A live kind still swaps. */
    PLUGREG_NCCL_ONE_EXTERNAL = 1 << 6,
};

/**
 * One kind of NCCL plugin: how it is found, and the host's hooks for it.
 *
 * plugreg_nccl_default_kind(3) fills the members up to `rules`, and the rest are the host's. Lists
 * end with NULL. The struct is copied, but what it points to must outlive the adapter. A hook that
 * fails must undo its own work.
 */
struct plugreg_nccl_kind {
    /** sizeof this struct. */
    size_t size;
    /** The kind's name, such as `net`. */
    const char *name;
    /** The variable that names the plugin, such as NCCL_NET_PLUGIN. */
    const char *variable;
    /** The variable that names the table that communicators must get, such as NCCL_NET. */
    const char *choice_variable;
    /** A variable in which a number above 0 acts as PLUGREG_NCCL_KEEP. */
    const char *keep_variable;
    /** The files' names: `libnccl-net` stands for libnccl-net.so and libnccl-net-NAME.so. */
    const char *const *prefixes;
    /** The tables to look for; see plugreg_nccl_symbols(3). */
    struct plugreg_nccl_symbols symbols;
    /** The tables to try if the library has none of `symbols`. */
    struct plugreg_nccl_symbols other_symbols;
    /** The tables of an optional companion, which are looked up on their own. */
    struct plugreg_nccl_symbols companion_symbols;
    /** The kinds whose library it may borrow. */
    const char *const *lenders;
    /** Any of plugreg_nccl_rule(3). */
    unsigned rules;

    /** The host's own tables, in the order to fall back to them. */
    const void *const *builtins;
    /** Logged when no external plugin is used. */
    const char *fallback_message;
    /** How to open plugins: any of plugreg_library_flag(3). */
    unsigned library_flags;
    /** Ignores tables that only a plugin's dependencies define. */
    bool own_symbols;
    /** Its slots can be swapped, and run private copies. */
    bool live;
    /** How many bytes of `state` each loaded plugin gets. */
    size_t state_size;

    /** Starts a plugin, once for each load. It may replace the plugin's `table`. */
    enum plugreg_status (*init)(void *user, struct plugreg_nccl_plugin *plugin, char **why);
    /** Ends a plugin whose init succeeded, before it is closed. */
    void (*fini)(void *user, const struct plugreg_nccl_plugin *plugin);
    /**
     * Accepts one communicator, and may set the hold's `context`. PLUGREG_REFUSED sends this
     * communicator on to the next candidate. Any other failure counts against the plugin.
     */
    enum plugreg_status (*admit)(void *user, struct plugreg_nccl_hold *hold, char **why);
    /** Undoes one admit, when the communicator releases its hold. */
    void (*dismiss)(void *user, const struct plugreg_nccl_hold *hold);
    /** Passed to each hook. */
    void *user;
};

/**
 * Fills a kind of a given size with NCCL's rules.
 *
 * This is plugreg_nccl_default_kind(3) for a binding in another language.
 *
 * @param size the size of the caller's struct plugreg_nccl_kind
 * @return False if there is no default kind of that name.
 * @threads Any thread. Never blocks.
 */
PLUGREG_API bool plugreg_nccl_default_kind_n(const char *name, struct plugreg_nccl_kind *kind,
                                             size_t size);

/**
 * Fills a kind with the rules of NCCL 2.30, for the host to add to.
 *
 * @param name one of `net`, `gin`, `rma`, `tuner`, `profiler` and `env`
 * @param kind gets a plugreg_nccl_kind(3), whose strings and lists are static
 * @return False for any other name, which leaves `kind` alone.
 * @threads Any thread. Never blocks.
 */
PLUGREG_INLINE bool plugreg_nccl_default_kind(const char *name, struct plugreg_nccl_kind *kind)
{
    return plugreg_nccl_default_kind_n(name, kind, sizeof *kind);
}

/**
 * Lists the names of the default kinds.
 *
 * @return The static name of the kind at `index`, counted from 0; NULL past the last.
 * @threads Any thread. Never blocks.
 */
PLUGREG_API const char *plugreg_nccl_default_kind_name(size_t index);

PLUGREG_END_DECLS

#endif

/**
 * @file
 * How a host describes a slot.
 *
 * plugreg_slot_create(3) copies the spec, its lists and their strings.
 */
#ifndef PLUGREG_SLOT_SPEC_H
#define PLUGREG_SLOT_SPEC_H

#include <plugreg/plugin.h>

PLUGREG_BEGIN_DECLS

/**
 * One pointer member of a slot's table, and the symbol that fills it.
 *
 * The member may point to a function or to data. Write these with PLUGREG_SYMBOL(3).
 */
struct plugreg_symbol {
    const char *name; /**< The symbol's name. */
    size_t offset;    /**< Where the member is in the table. */
    bool optional;    /**< The member is left NULL if the plugin lacks the symbol. */
};

/* clang-format off */

/**
 * Initialises a struct plugreg_symbol for a symbol that every plugin must have.
 *
 * A load of a plugin that lacks it fails with PLUGREG_MISSING_SYMBOL.
 *
 * @param type the table's type
 * @param member the member to fill
 * @param name the symbol's name, as a string
 */
#define PLUGREG_SYMBOL(type, member, name) {(name), offsetof(type, member), false}

/**
 * Initialises a struct plugreg_symbol for a symbol that a plugin may lack.
 *
 * The member is then NULL. The arguments are those of PLUGREG_SYMBOL(3).
 */
#define PLUGREG_OPTIONAL_SYMBOL(type, member, name) {(name), offsetof(type, member), true}

/** Ends an array of struct plugreg_symbol. */
#define PLUGREG_SYMBOLS_END {PLUGREG_NULL_, 0, false}

/* clang-format on */

/** One version of an interface whose plugins export a whole table. */
struct plugreg_version {
    const char *symbol; /**< The table's data symbol, such as ncclNetPlugin_v12. */
    int number;         /**< What plugreg_plugin_version(3) and the adapt hook are to report. */
};

/** A plugin that is compiled into the host. */
struct plugreg_builtin {
    const char *name;  /**< The name to load it by, in any letter case. */
    const void *table; /**< Its table, which must outlive the slot. */
};

/**
 * A slot's name, its interface, where its plugins come from, and its hooks.
 *
 * It needs `size`, `name`, and either `symbols` or `versions` but not both. Each list ends with an
 * entry whose string is NULL.
 *
 * The `published` and `retired` hooks run one at a time and in the order of the changes, on the
 * thread of some writer of the slot. They run before the call that made the change returns; but if
 * one of them makes a change, they run for that after it has returned. Their plugins are valid
 * meanwhile, and may be pinned.
 */
struct plugreg_slot_spec {
    /** sizeof this struct. */
    size_t size;
    /** The slot's name, which is unique in its registry. */
    const char *name;

    /** The interface, for plugins that export each member by itself. */
    const struct plugreg_symbol *symbols;
    /** The interface, for plugins that export a whole table; newest first. */
    const struct plugreg_version *versions;
    /** sizeof the table, up to 1 MiB. It is needed with `symbols` and with `adapt`. */
    size_t table_size;
    /**
     * Fills the zeroed `table` from the `exported` table of any version but the first. Without this
     * hook, and for the first version, the plugin's own table is published.
     */
    enum plugreg_status (*adapt)(void *user, int version, const void *exported, void *table,
                                 char **why);

    /** What a short name may stand for: with `libcodec-`, `fast` finds `libcodec-fast.so`. */
    const char *const *prefixes;
    /**
     * A variable that replaces `candidates` with a comma list of names, or with `none`. A live slot
     * that is in use swaps when an update or a reload changes it.
     */
    const char *variable;
    /** The default plugins, tried in order. One that is absent is passed over quietly. */
    const char *const *candidates;
    /** The fallbacks, tried in order. They can also be loaded by name. */
    const struct plugreg_builtin *builtins;

    /**
     * Starts a plugin before it is published, and may store its state in `*context`. A slot's inits
     * run one at a time. If it fails, the plugin is not loaded and gets no fini.
     */
    enum plugreg_status (*init)(void *user, const struct plugreg_plugin *plugin, void **context,
                                char **why);
    /** Ends a plugin, on any thread: after its last reader and pin, and before it is closed. */
    void (*fini)(void *user, const struct plugreg_plugin *plugin);
    /** Passed to each hook. */
    void *user;

    /** How to open plugins: any of plugreg_library_flag(3). */
    unsigned library_flags;
    /** The slot may be swapped while it is occupied. It runs private copies of the files. */
    bool live;
    /** Finding no default is not an error. */
    bool optional;
    /** Ignores symbols that only the plugin's dependencies define. */
    bool own_symbols;
    /** Logs the failures that a caller gets only at debug level, since the host reports them. */
    bool quiet;

    /** Called when a plugin has begun to serve. In a swap, it comes before `retired`. */
    void (*published)(void *user, struct plugreg_plugin *plugin);
    /**
     * Called when a plugin has ceased to serve. `successor` is NULL if the slot was emptied. The
     * plugin may still have readers and pins, and its fini comes after them and after this hook.
     */
    void (*retired)(void *user, struct plugreg_plugin *plugin, struct plugreg_plugin *successor);
};

PLUGREG_END_DECLS

#endif

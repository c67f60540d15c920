/* How a host describes a slot. The spec, its lists and their strings are copied. */
#ifndef PLUGREG_SLOT_SPEC_H
#define PLUGREG_SLOT_SPEC_H

#include <plugreg/plugin.h>

PLUGREG_BEGIN_DECLS

/* One pointer member of the table, to a function or to data, and the symbol that fills it. */
struct plugreg_symbol {
    const char *name;
    size_t offset;
    bool optional; /* left NULL when the plugin lacks it */
};

/* clang-format off */
#define PLUGREG_SYMBOL(type, member, name) {(name), offsetof(type, member), false}
#define PLUGREG_OPTIONAL_SYMBOL(type, member, name) {(name), offsetof(type, member), true}
#define PLUGREG_SYMBOLS_END {PLUGREG_NULL_, 0, false}
/* clang-format on */

/* A data symbol that is a whole table, such as {"ncclNetPlugin_v12", 12}. */
struct plugreg_version {
    const char *symbol;
    int number;
};

/* A table inside the host, which must outlive the slot. */
struct plugreg_builtin {
    const char *name;
    const void *table;
};

/*
 * A zero field means the safe default. Each list ends with an entry whose string is NULL. Hooks
 * run with no lock of ours held and may call plugreg; one that fails says why with plugreg_fail.
 */
struct plugreg_slot_spec {
    size_t size; /* sizeof this struct */
    const char *name;

    /* The interface: `symbols` or `versions`, not both. */
    const struct plugreg_symbol *symbols;
    const struct plugreg_version *versions; /* newest first */
    size_t table_size;
    /*
     * Fills the zeroed `table` from the `exported` table of any version but the first. Without
     * this hook, and for the first version, the plugin's own table is published.
     */
    enum plugreg_status (*adapt)(void *user, int version, const void *exported, void *table,
                                 char **why);

    /* The choice. A live slot that is in use makes it again when its variable changes. */
    const char *const *prefixes;   /* with "libcodec-", the name `fast` finds libcodec-fast.so */
    const char *variable;          /* a comma list of names, or `none`; it replaces `candidates` */
    const char *const *candidates; /* the defaults, tried in order; an absent one is quiet */
    const struct plugreg_builtin *builtins; /* the fallbacks, tried in order; loadable by name */

    /* Init runs before publishing. Fini follows the last reader and pin, on any thread. */
    enum plugreg_status (*init)(void *user, const struct plugreg_plugin *plugin, void **context,
                                char **why);
    void (*fini)(void *user, const struct plugreg_plugin *plugin);
    void *user;

    unsigned library_flags; /* enum plugreg_library_flag */
    bool live;              /* may be swapped while occupied; runs a private copy of the file */
    bool optional;          /* finding no default is not an error */
    bool own_symbols;       /* ignore symbols that only the plugin's dependencies define */
    bool quiet;             /* log at debug level the failures that a caller gets and reports */

    /*
     * A plugin has begun to serve, or has ceased to. A swap calls `published` for the new one, and
     * then `retired` for the old with the new as its successor, which is NULL if the slot was
     * emptied. They run one at a time and in the order of the changes, on the thread of some writer
     * of the slot, and before the call that made the change returns; for a change that one of them
     * makes, after that hook. The plugins are valid meanwhile, and may be pinned. Readers and pins
     * of the old one may be left, and its fini comes after them and after `retired`.
     */
    void (*published)(void *user, struct plugreg_plugin *plugin);
    void (*retired)(void *user, struct plugreg_plugin *plugin, struct plugreg_plugin *successor);
};

PLUGREG_END_DECLS

#endif

/* The kinds of plugin that NCCL and RCCL load, as data that a host can change. */
#ifndef PLUGREG_NCCL_KIND_H
#define PLUGREG_NCCL_KIND_H

#include <plugreg/slot.h>

PLUGREG_BEGIN_DECLS

/* How many versions one stem may span. */
#define PLUGREG_NCCL_VERSIONS_MAX 256

/* The data symbols STEM_vNEWEST down to STEM_vOLDEST. Each is a table that starts with its name. */
struct plugreg_nccl_symbols {
    const char *stem; /* NULL for none */
    int newest, oldest;
};

struct plugreg_nccl_table {
    const void *table;  /* as exported; NULL if there is none */
    const char *name;   /* its first member; "" where that is NULL */
    const char *symbol; /* "" for a built-in */
    int version;        /* the newest accepted one for a built-in */
};

/* One load of one plugin. It is valid during its hooks and while a communicator holds it. */
struct plugreg_nccl_plugin {
    const void *table; /* what communicators call: main.table, unless the init hook replaces it */
    void *state;       /* the kind's state_size bytes, zeroed; NULL if that is 0 */
    struct plugreg_nccl_table main;
    struct plugreg_nccl_table companion; /* such as CollNet's */
    const char *path;                    /* the file's real path, or a built-in's name */
    struct plugreg_library *library;     /* NULL for a built-in */
    struct plugreg_slot *slot;           /* valid until the adapter is destroyed */
};

struct plugreg_nccl_hold;

enum plugreg_nccl_rule {
    /* The variable is a comma list, and an empty one means `none`, not unset. */
    PLUGREG_NCCL_LIST = 1 << 0,
    /* Borrow after `none`, and after a library of its own that opened and was then of no use. */
    PLUGREG_NCCL_ALWAYS_BORROW = 1 << 1,
    /* Finding nothing is an error. */
    PLUGREG_NCCL_REQUIRED = 1 << 2,
    /* Run one admit or dismiss hook at a time. */
    PLUGREG_NCCL_SERIAL = 1 << 3,
    /* Do not read the variable through the host's get_variable hook. */
    PLUGREG_NCCL_PLAIN_VARIABLE = 1 << 4,
    /* Keep a plugin loaded after its last release, until the adapter is destroyed. */
    PLUGREG_NCCL_KEEP = 1 << 5,
    /* While one external candidate is held, load no other. A live kind still swaps. */
    PLUGREG_NCCL_ONE_EXTERNAL = 1 << 6,
};

/* Lists end with NULL. The struct is copied; what it points to must outlive the adapter. */
struct plugreg_nccl_kind {
    size_t size; /* sizeof this struct */
    const char *name;
    const char *variable;        /* names the plugin */
    const char *choice_variable; /* names the table that communicators must get, as NCCL_NET does */
    const char *keep_variable;   /* a number above 0 there acts as PLUGREG_NCCL_KEEP */
    const char *const *prefixes; /* with "libnccl-net": libnccl-net.so and libnccl-net-NAME.so */
    struct plugreg_nccl_symbols symbols;
    struct plugreg_nccl_symbols other_symbols;     /* tried when there is none of the above */
    struct plugreg_nccl_symbols companion_symbols; /* optional, and looked up on their own */
    const char *const *lenders;                    /* the kinds whose library it may borrow */
    unsigned rules;                                /* enum plugreg_nccl_rule */

    /* The rest is the host's to fill. */
    const void *const *builtins;  /* its own tables, in the order to fall back to them */
    const char *fallback_message; /* logged when no external plugin is used */
    unsigned library_flags;       /* enum plugreg_library_flag */
    bool own_symbols;             /* ignore tables that only a plugin's dependencies define */
    bool live;                    /* its slots can be swapped, and run private copies */
    size_t state_size;

    /*
     * Hooks run with no lock of ours held and may call plugreg. One that fails undoes its own work
     * and says why with plugreg_fail. Init and fini run once for each load.
     */
    enum plugreg_status (*init)(void *user, struct plugreg_nccl_plugin *plugin, char **why);
    void (*fini)(void *user, const struct plugreg_nccl_plugin *plugin);
    /*
     * These run once for each communicator. Admit may set hold->context. PLUGREG_REFUSED sends
     * this communicator on to the next candidate; any other failure counts against the plugin.
     */
    enum plugreg_status (*admit)(void *user, struct plugreg_nccl_hold *hold, char **why);
    void (*dismiss)(void *user, const struct plugreg_nccl_hold *hold);
    void *user;
};

PLUGREG_API bool plugreg_nccl_default_kind_n(const char *name, struct plugreg_nccl_kind *kind,
                                             size_t size);

/* Fills *kind with NCCL 2.30's rules for net, gin, rma, tuner, profiler or env; else false. */
PLUGREG_INLINE bool plugreg_nccl_default_kind(const char *name, struct plugreg_nccl_kind *kind)
{
    return plugreg_nccl_default_kind_n(name, kind, sizeof *kind);
}

/* The static name of each default kind in turn, then NULL. */
PLUGREG_API const char *plugreg_nccl_default_kind_name(size_t index);

PLUGREG_END_DECLS

#endif

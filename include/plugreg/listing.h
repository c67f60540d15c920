/**
 * @file
 * A snapshot of what a registry has loaded, for diagnostics.
 */
#ifndef PLUGREG_LISTING_H
#define PLUGREG_LISTING_H

#include <plugreg/registry.h>

#include <stdio.h>

PLUGREG_BEGIN_DECLS

/** What an item of a listing stands for. */
enum plugreg_state {
    PLUGREG_STATE_EMPTY,    /**< A slot with no plugin. */
    PLUGREG_STATE_SERVING,  /**< A slot's published plugin. */
    PLUGREG_STATE_PREPARED, /**< A plugin that is not committed yet. */
    PLUGREG_STATE_RETIRED,  /**< A plugin that was replaced or unloaded, and is not closed yet. */
    PLUGREG_STATE_KEPT,     /**< A library that is closed but still mapped. It is in no slot. */
};

/**
 * One plugin, empty slot or kept library in a listing.
 *
 * No string is NULL: one that does not apply is empty.
 */
struct plugreg_item {
    /** The next item; NULL at the end. */
    const struct plugreg_item *next;
    /** What the item stands for. */
    enum plugreg_state state;
    /** The slot's name. */
    const char *slot;
    /** The file's real path, or a built-in's name. */
    const char *path;
    /** The file's build id, in hex. */
    const char *build_id;
    /** What plugreg_plugin_version(3) gives. */
    int version;
    /** How many pins the plugin has. */
    unsigned long pins;
    /** What a retired plugin waits for; why an empty slot stays so; or why a file stays mapped. */
    const char *reason;
};

/**
 * Lists a registry's slots and plugins.
 *
 * The slots come in order of creation, each with its plugins. Then come the libraries that stay
 * mapped in the process.
 *
 * @param items gets the first item, or NULL if there is none. The items are copies, which are valid
 * until plugreg_list_free(3).
 * @threads Any thread. May wait for the dynamic loader's lock.
 */
PLUGREG_API enum plugreg_status plugreg_list(struct plugreg *registry,
                                             const struct plugreg_item **items, char **why);

/**
 * Frees a listing.
 *
 * Pass the first item, as plugreg_list(3) gave it. NULL is ignored.
 *
 * @threads Any thread. Takes no lock of plugreg's.
 */
PLUGREG_API void plugreg_list_free(const struct plugreg_item *items);

/**
 * Prints a line for each item of a listing.
 *
 * NULL prints nothing.
 *
 * @threads Any thread. Blocks only as `stream` does.
 */
PLUGREG_API void plugreg_list_print(const struct plugreg_item *items, FILE *stream);

PLUGREG_END_DECLS

#endif

/**
 * @file
 * A plugin: one table of functions, with the library and the context that belong to it.
 *
 * A plugin is valid while it is pinned, held or prepared, during its hooks, and until the end of
 * the read section that gave it.
 */
#ifndef PLUGREG_PLUGIN_H
#define PLUGREG_PLUGIN_H

#include <plugreg/detail/pins.h>
#include <plugreg/library.h>

PLUGREG_BEGIN_DECLS

/* One load of a library, or one built-in, in one slot. */
struct plugreg_plugin;

struct plugreg_plugin_head_ {
    struct plugreg_pins_ pins; /* first, so that a pin needs no register for its address */
    const void *table;
    void *context;
};

#define PLUGREG_PLUGIN_HEAD_(plugin) PLUGREG_CAST_(const struct plugreg_plugin_head_ *, plugin)
#define PLUGREG_PLUGIN_PINS_(plugin) PLUGREG_CAST_(struct plugreg_pins_ *, plugin)

/**
 * Gives a plugin's table of functions.
 *
 * @return The table, which is valid as long as the plugin.
 * @threads Any thread. Never blocks.
 */
PLUGREG_INLINE const void *plugreg_plugin_table(const struct plugreg_plugin *plugin)
{
    return PLUGREG_PLUGIN_HEAD_(plugin)->table;
}

/**
 * Gives the state that the slot's init hook stored for a plugin.
 *
 * @return That pointer; NULL if none was stored.
 * @threads Any thread. Never blocks.
 */
PLUGREG_INLINE void *plugreg_plugin_context(const struct plugreg_plugin *plugin)
{
    return PLUGREG_PLUGIN_HEAD_(plugin)->context;
}

/**
 * Keeps a plugin open until a matching unpin.
 *
 * The plugin must be pinned or prepared already, or come from a read section that is still open.
 * Each pin needs its own plugreg_plugin_unpin(3).
 *
 * @threads Any thread. Never blocks.
 */
PLUGREG_INLINE void plugreg_plugin_pin(struct plugreg_plugin *plugin)
{
    plugreg_pins_take_(PLUGREG_PLUGIN_PINS_(plugin));
}

/**
 * Drops a pin.
 *
 * It never closes anything itself: plugreg notices later that a retired plugin's last pin has gone.
 * NULL is ignored.
 *
 * @threads Any thread, not only the one that pinned. Never blocks.
 */
PLUGREG_INLINE void plugreg_plugin_unpin(struct plugreg_plugin *plugin)
{
    if (PLUGREG_LIKELY_(plugin))
        plugreg_pins_drop_(PLUGREG_PLUGIN_PINS_(plugin));
}

/**
 * Gives an init hook the plugin that is about to be replaced, to take state from it.
 *
 * That plugin goes on serving, so copy or share its state here, and move things only in the
 * `retired` hook.
 *
 * @param plugin the new plugin, which the init or adapt hook is running for
 * @return The plugin that the slot serves. It is valid until the hook returns, even if another
 * thread replaces it, and may be pinned for longer. NULL if the slot is empty, and outside those
 * hooks.
 * @threads Call it from the hook. Locks briefly.
 */
PLUGREG_API struct plugreg_plugin *plugreg_plugin_outgoing(const struct plugreg_plugin *plugin);

/**
 * Gives the real path of a plugin's file, or a built-in's name.
 *
 * @return A string that is valid as long as the plugin.
 * @threads Any thread. Never blocks.
 */
PLUGREG_API const char *plugreg_plugin_path(const struct plugreg_plugin *plugin);

/**
 * Gives the name to load in order to get a plugin's file again.
 *
 * Unlike plugreg_plugin_path(3), it keeps a live plugin's symbolic links.
 *
 * @return A string that is valid as long as the plugin.
 * @threads Any thread. Never blocks.
 */
PLUGREG_API const char *plugreg_plugin_name(const struct plugreg_plugin *plugin);

/**
 * Gives the build id of a plugin's file, in hex.
 *
 * @return A string that is valid as long as the plugin. It is empty for a built-in, and for a file
 * that has no build id.
 * @threads Any thread. Never blocks.
 */
PLUGREG_API const char *plugreg_plugin_build_id(const struct plugreg_plugin *plugin);

/**
 * Gives the version of the interface that a plugin exports.
 *
 * @return The number of the struct plugreg_version that was found; 0 for a built-in, and in a slot
 * that lists symbols.
 * @threads Any thread. Never blocks.
 */
PLUGREG_API int plugreg_plugin_version(const struct plugreg_plugin *plugin);

/**
 * Gives the library that a plugin was loaded from.
 *
 * @return The library, which is valid as long as the plugin unless the caller retains it; NULL for
 * a built-in.
 * @threads Any thread. Never blocks.
 */
PLUGREG_API struct plugreg_library *plugreg_plugin_library(const struct plugreg_plugin *plugin);

/**
 * Finds a further symbol in a plugin, outside its table.
 *
 * It also searches the plugin's dependencies, unless the slot has `own_symbols`.
 *
 * @return An address that is valid as long as the plugin; NULL if there is none, and for a
 * built-in.
 * @threads Any thread. May wait for the dynamic loader's lock.
 */
PLUGREG_API void *plugreg_plugin_symbol(const struct plugreg_plugin *plugin, const char *name);

PLUGREG_END_DECLS

#endif

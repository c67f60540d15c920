/* A plugin: one table of functions, with the library and the context that belong to it. */
#ifndef PLUGREG_PLUGIN_H
#define PLUGREG_PLUGIN_H

#include <plugreg/detail/pins.h>
#include <plugreg/library.h>

PLUGREG_BEGIN_DECLS

/*
 * A plugin is valid while it is pinned or prepared, during its hooks, and until the end of the
 * read section that gave it. So is all that these functions return.
 */
struct plugreg_plugin;

struct plugreg_plugin_head_ {
    struct plugreg_pins_ pins; /* first, so that a pin needs no register for its address */
    const void *table;
    void *context;
};

#define PLUGREG_PLUGIN_HEAD_(plugin) PLUGREG_CAST_(const struct plugreg_plugin_head_ *, plugin)
#define PLUGREG_PLUGIN_PINS_(plugin) PLUGREG_CAST_(struct plugreg_pins_ *, plugin)

PLUGREG_INLINE const void *plugreg_plugin_table(const struct plugreg_plugin *plugin)
{
    return PLUGREG_PLUGIN_HEAD_(plugin)->table;
}

/* What the slot's init hook stored for this plugin. */
PLUGREG_INLINE void *plugreg_plugin_context(const struct plugreg_plugin *plugin)
{
    return PLUGREG_PLUGIN_HEAD_(plugin)->context;
}

/* Pins a plugin that is pinned or prepared already, or that an open read section gave. */
PLUGREG_INLINE void plugreg_plugin_pin(struct plugreg_plugin *plugin)
{
    plugreg_pins_take_(PLUGREG_PLUGIN_PINS_(plugin));
}

/* Any thread may unpin. It never blocks and never closes anything itself. NULL is ignored. */
PLUGREG_INLINE void plugreg_plugin_unpin(struct plugreg_plugin *plugin)
{
    if (PLUGREG_LIKELY_(plugin))
        plugreg_pins_drop_(PLUGREG_PLUGIN_PINS_(plugin));
}

/*
 * For an init hook that takes over state: the plugin that the slot serves, which stays valid until
 * the hook returns even if another thread replaces it, and may be pinned for longer. It goes on
 * serving, so copy or share its state, and move things in the `retired` hook. NULL if the slot is
 * empty, and outside the init and adapt hooks of `plugin`.
 */
PLUGREG_API struct plugreg_plugin *plugreg_plugin_outgoing(const struct plugreg_plugin *plugin);

/* The file's real path, or a built-in's name. */
PLUGREG_API const char *plugreg_plugin_path(const struct plugreg_plugin *plugin);

/* What to load to get its file again. Unlike the path, it keeps a live plugin's symbolic links. */
PLUGREG_API const char *plugreg_plugin_name(const struct plugreg_plugin *plugin);

/* In hex; "" for a built-in and for a file that has none. */
PLUGREG_API const char *plugreg_plugin_build_id(const struct plugreg_plugin *plugin);

/* The interface version that was found; 0 for a list of symbols and for a built-in. */
PLUGREG_API int plugreg_plugin_version(const struct plugreg_plugin *plugin);

/* NULL for a built-in. */
PLUGREG_API struct plugreg_library *plugreg_plugin_library(const struct plugreg_plugin *plugin);

/* A further symbol, or NULL. It may wait for the dynamic loader's lock. */
PLUGREG_API void *plugreg_plugin_symbol(const struct plugreg_plugin *plugin, const char *name);

PLUGREG_END_DECLS

#endif

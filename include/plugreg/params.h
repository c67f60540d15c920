/*
 * Parameters. A set can be read with none of these calls; attaching it to a registry checks it,
 * and lets it be found, listed and changed by name. Any thread may call these. They may read
 * files, and wait up to a second for another thread's change.
 */
#ifndef PLUGREG_PARAMS_H
#define PLUGREG_PARAMS_H

#include <plugreg/library.h>
#include <plugreg/params_change.h>
#include <plugreg/params_declare.h>
#include <plugreg/params_filter.h>
#include <plugreg/params_info.h>
#include <plugreg/params_scope.h>

PLUGREG_BEGIN_DECLS

/* The most that one settings file may hold: bytes, and lines that set something. */
#define PLUGREG_SETTINGS_BYTES_MAX (16 << 20)
#define PLUGREG_SETTINGS_MAX 250000

/*
 * Attaches the set, applies the registry's updates to it, checks every setting and warns of likely
 * typos. It is not a first read. PLUGREG_BAD_VALUE names every refused setting, unreadable file
 * and failed check; the set is attached all the same. Attaching it again only checks it again.
 * It stays until it is detached, the registry is destroyed or its library is unloaded.
 */
PLUGREG_API enum plugreg_status plugreg_params_attach(struct plugreg *registry,
                                                      struct plugreg_params *set, char **why);

/* The same for every set that the library's own file declares; PLUGREG_NOT_FOUND if it has none. */
PLUGREG_API enum plugreg_status plugreg_params_attach_library(struct plugreg *registry,
                                                              const struct plugreg_library *library,
                                                              char **why);

/* The set keeps its values. */
PLUGREG_API void plugreg_params_detach(struct plugreg *registry, struct plugreg_params *set);

/* Looks again at the parameters that have not been read, and fails as an attach does. */
PLUGREG_API enum plugreg_status plugreg_params_check(struct plugreg *registry, char **why);

/*
 * Reads every parameter now, and fails as an attach does. From then on, no read, change or reload
 * of them looks at the environment.
 */
PLUGREG_API enum plugreg_status plugreg_params_freeze(struct plugreg_params *set, char **why);

/* Sets a platform default, or with NULL takes it back. PLUGREG_FIXED after the first read. */
PLUGREG_API enum plugreg_status plugreg_param_set_default(struct plugreg_param *param,
                                                          const char *text, char **why);

/* Where a set looks. A zero field means what the set declares. The strings are copied. */
struct plugreg_sources {
    size_t size; /* sizeof this struct */
    /*
     * Replaces getenv. Called on any thread, inside a read section and with no lock held; its
     * result is copied at once. It must not read the set's parameters.
     */
    const char *(*environment)(void *user, const char *name);
    void *user;
    const char *system_file, *user_file; /* "" for none */
};

/* Applies to the first reads and reloads that follow. NULL restores what the set declares. */
PLUGREG_API enum plugreg_status plugreg_params_set_sources(struct plugreg_params *set,
                                                           const struct plugreg_sources *sources,
                                                           char **why);

PLUGREG_END_DECLS

#endif

/**
 * @file
 * Shared libraries, opened with a diagnosis of every failure and closed only when that is safe.
 *
 * Slots and vendor lists load through these calls. Constructors and destructors may make them too.
 */
#ifndef PLUGREG_LIBRARY_H
#define PLUGREG_LIBRARY_H

#include <plugreg/status.h>

PLUGREG_BEGIN_DECLS

/** In place of a library's name: the program itself, as dlopen(NULL) gives it. */
#define PLUGREG_HOST_PROGRAM "(host program)"

/**
 * The most private copies that may stay mapped in a process.
 *
 * A load that would pass it fails with PLUGREG_LIMIT. Large copies meet a limit on bytes first.
 */
#define PLUGREG_KEPT_MAX 2048

/**
 * How to open a library.
 *
 * With no flags, a library is loaded in place and bound at once, and its symbols stay local.
 */
enum plugreg_library_flag {
    /** Opens it with RTLD_GLOBAL. */
    PLUGREG_LIBRARY_GLOBAL = 1 << 0,
    /** Opens it with RTLD_DEEPBIND. */
    PLUGREG_LIBRARY_DEEP_BIND = 1 << 1,
    /** Opens it with RTLD_LAZY. */
    PLUGREG_LIBRARY_LAZY = 1 << 2,
    /** Never unmaps it. */
    PLUGREG_LIBRARY_RESIDENT = 1 << 3,
    /** The host vouches that it leaves no pointer into itself behind, so it may be unmapped. */
    PLUGREG_LIBRARY_CLEANS_UP = 1 << 4,
    /** Runs a read-only copy of the file as it is now, so overwriting the file is harmless. */
    PLUGREG_LIBRARY_PRIVATE_COPY = 1 << 5,
    /** Loads nothing: the open gives PLUGREG_NOT_FOUND unless the process has it already. */
    PLUGREG_LIBRARY_IF_LOADED = 1 << 6,
};

/* An open library. It is valid until each open and retain has had its close. */
struct plugreg_library;

/**
 * What plugreg_library_describe tells of a library.
 *
 * It is returned by value, so it never grows.
 */
struct plugreg_library_info {
    /** The file, absolute and with links resolved. It is never a private copy's name. */
    const char *path;
    /** In hex; empty if the file has none. */
    const char *build_id;
    /** Why it will stay mapped after its last close; NULL if it will not. */
    const char *stays;
};

/**
 * Opens a shared library on behalf of another library.
 *
 * This is plugreg_library_open(3) for a wrapper.
 *
 * @param caller what plugreg_here() gave in the library whose search path is to be used
 * @threads Any thread. May wait for the dynamic loader's lock.
 */
PLUGREG_API enum plugreg_status plugreg_library_open_from(const void *caller, const char *name,
                                                          unsigned flags,
                                                          struct plugreg_library **library,
                                                          char **why);

/**
 * Opens a shared library, or says exactly why it cannot.
 *
 * All opens of one mapped image give the same pointer. A file that was replaced gives a new image.
 * So does a private copy, unless one with the same content stays mapped and no slot is using it.
 *
 * @param name a path, PLUGREG_HOST_PROGRAM, or a bare name, which is searched as the caller's own
 * dlopen would search it
 * @param flags any of plugreg_library_flag(3)
 * @param library gets the library; each open needs its own plugreg_library_close(3)
 * @return PLUGREG_NOT_FOUND only if nothing is there. For a bad file, PLUGREG_UNREADABLE,
 * PLUGREG_NOT_A_FILE, PLUGREG_EMPTY_FILE, PLUGREG_TRUNCATED, PLUGREG_NOT_ELF or
 * PLUGREG_WRONG_ARCHITECTURE. For one that the loader refuses, PLUGREG_MISSING_DEPENDENCY,
 * PLUGREG_UNDEFINED_SYMBOL or PLUGREG_LOAD_FAILED. PLUGREG_LIMIT or PLUGREG_SYSTEM if something is
 * used up. PLUGREG_UNAVAILABLE in a child that was forked during a load.
 * @threads Any thread. May wait for the dynamic loader's lock.
 */
PLUGREG_INLINE enum plugreg_status
plugreg_library_open(const char *name, unsigned flags, struct plugreg_library **library, char **why)
{
    return plugreg_library_open_from(plugreg_here(), name, flags, library, why);
}

/**
 * Finds the file that an open would load, without loading it.
 *
 * @param caller what plugreg_here() gave in the library whose search path is to be used
 * @param path gets an absolute path that keeps its symbolic links, for the caller to free
 * @return PLUGREG_NOT_FOUND, or another status of plugreg_library_open(3) for a bad file.
 * @threads Any thread. May wait for the dynamic loader's lock.
 */
PLUGREG_API enum plugreg_status plugreg_library_locate_from(const void *caller, const char *name,
                                                            char **path, char **why);

/**
 * Adds a use of an open library, which needs its own close.
 *
 * @threads Any thread. Locks briefly, and does not call the dynamic loader.
 */
PLUGREG_API void plugreg_library_retain(struct plugreg_library *library);

/**
 * Ends one use of a library.
 *
 * The last close unmaps it at once, without waiting for threads that call it. But a library that
 * may have left pointers into itself stays mapped, and plugreg_library_describe(3) says why. NULL
 * is ignored.
 *
 * @threads Any thread. May wait for the dynamic loader's lock.
 */
PLUGREG_API void plugreg_library_close(struct plugreg_library *library);

/**
 * Finds a symbol in a library or its dependencies, as dlsym does.
 *
 * @return An address that is valid while the library is open; NULL if there is none.
 * @threads Any thread. May wait for the dynamic loader's lock.
 */
PLUGREG_API void *plugreg_library_symbol(const struct plugreg_library *library, const char *name);

/**
 * Finds a symbol that the library's own file defines, and not one of its dependencies.
 *
 * @return An address that is valid while the library is open; NULL if there is none.
 * @threads Any thread. May wait for the dynamic loader's lock.
 */
PLUGREG_API void *plugreg_library_own_symbol(const struct plugreg_library *library,
                                             const char *name);

/**
 * Calls a function with each name that the library's own file exports.
 *
 * @param prefix what the names must start with; NULL for all
 * @param visit gets `user`, and a name that is valid while the library is open
 * @threads Any thread. Takes no lock.
 */
PLUGREG_API void plugreg_library_visit_symbols(const struct plugreg_library *library,
                                               const char *prefix,
                                               void (*visit)(void *user, const char *name),
                                               void *user);

/**
 * Gives a library's path, its build id, and why it will stay mapped.
 *
 * @return A plugreg_library_info(3), whose strings are valid while the library is open.
 * @threads Any thread. Never blocks.
 */
PLUGREG_API struct plugreg_library_info
plugreg_library_describe(const struct plugreg_library *library);

/**
 * Gives a text that is the same wherever the same build of a library is loaded.
 *
 * That is its build id, or else a hash of the file that was loaded.
 *
 * @param identity gets the text, for the caller to free
 * @return PLUGREG_UNAVAILABLE if the file has no build id and has changed since it was loaded, or
 * the status of a failure to read it.
 * @threads Any thread. May read the whole file.
 */
PLUGREG_API enum plugreg_status plugreg_library_identify(const struct plugreg_library *library,
                                                         char **identity, char **why);

PLUGREG_END_DECLS

#endif

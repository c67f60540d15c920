/*
 * Shared libraries, opened with a diagnosis of every failure and closed only when that is safe.
 * Any thread may call these, constructors and destructors included. Unless noted, they may wait
 * for the dynamic loader's lock.
 */
#ifndef PLUGREG_LIBRARY_H
#define PLUGREG_LIBRARY_H

#include <plugreg/status.h>

PLUGREG_BEGIN_DECLS

/* In place of a name: the program itself, as dlopen(NULL) gives it. */
#define PLUGREG_HOST_PROGRAM "(host program)"
/* The most private copies that may stay mapped in a process. Large ones meet other limits first. */
#define PLUGREG_KEPT_MAX 2048

/* With no flags, a library is loaded in place, bound at once, and its symbols stay local. */
enum plugreg_library_flag {
    PLUGREG_LIBRARY_GLOBAL = 1 << 0,       /* RTLD_GLOBAL */
    PLUGREG_LIBRARY_DEEP_BIND = 1 << 1,    /* RTLD_DEEPBIND */
    PLUGREG_LIBRARY_LAZY = 1 << 2,         /* RTLD_LAZY */
    PLUGREG_LIBRARY_RESIDENT = 1 << 3,     /* never unmap it */
    PLUGREG_LIBRARY_CLEANS_UP = 1 << 4,    /* it leaves no pointer into itself behind */
    PLUGREG_LIBRARY_PRIVATE_COPY = 1 << 5, /* run a read-only copy of the file as it is now */
    PLUGREG_LIBRARY_IF_LOADED = 1 << 6,    /* PLUGREG_NOT_FOUND unless the process has it already */
};

struct plugreg_library;

/* It is returned by value, so it never grows. */
struct plugreg_library_info {
    const char *path;     /* the file, absolute and with links resolved; never the copy's name */
    const char *build_id; /* in hex; "" if the file has none */
    const char *stays;    /* why it will stay mapped after its last close; NULL if it will not */
};

PLUGREG_API enum plugreg_status plugreg_library_open_from(const void *caller, const char *name,
                                                          unsigned flags,
                                                          struct plugreg_library **library,
                                                          char **why);

/*
 * Opens a path, a bare name (searched as the caller's own dlopen would) or PLUGREG_HOST_PROGRAM.
 * All opens of one mapped image give the same pointer, and each needs its own close. A file that
 * was replaced gives a new image. So does a private copy, unless one with the same content stays
 * mapped and no slot is using it.
 */
PLUGREG_INLINE enum plugreg_status
plugreg_library_open(const char *name, unsigned flags, struct plugreg_library **library, char **why)
{
    return plugreg_library_open_from(plugreg_here(), name, flags, library, why);
}

/*
 * Finds the file that an open would load, without loading it. The caller frees *path, which is
 * absolute and keeps its symbolic links.
 */
PLUGREG_API enum plugreg_status plugreg_library_locate_from(const void *caller, const char *name,
                                                            char **path, char **why);

/* One more use of an open library, which needs its own close. Does not call the loader. */
PLUGREG_API void plugreg_library_retain(struct plugreg_library *library);

/* Ends one use. The last unmaps the library at once, unless it stays. NULL is ignored. */
PLUGREG_API void plugreg_library_close(struct plugreg_library *library);

/* As dlsym: it also finds the symbols of the library's dependencies. NULL if there is none. */
PLUGREG_API void *plugreg_library_symbol(const struct plugreg_library *library, const char *name);

/* The same, but only a symbol that the file itself defines. */
PLUGREG_API void *plugreg_library_own_symbol(const struct plugreg_library *library,
                                             const char *name);

/* Calls `visit` with each name that the file itself exports and that starts with `prefix`. */
PLUGREG_API void plugreg_library_visit_symbols(const struct plugreg_library *library,
                                               const char *prefix,
                                               void (*visit)(void *user, const char *name),
                                               void *user);

/* The strings last while the library is open. Takes no lock. */
PLUGREG_API struct plugreg_library_info
plugreg_library_describe(const struct plugreg_library *library);

/*
 * A text, for the caller to free, that is the same wherever the same build is loaded: its build id,
 * or else a hash of the file that was loaded, which this may have to read.
 */
PLUGREG_API enum plugreg_status plugreg_library_identify(const struct plugreg_library *library,
                                                         char **identity, char **why);

PLUGREG_END_DECLS

#endif

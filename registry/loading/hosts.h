/*
 * Keeps a host's library mapped while plugreg runs a hook in it. That is called holding it, and has
 * nothing to do with a plugin's holds. Holding may wait for the loader's lock, so hold before
 * entering a gate: a destructor may be about to wait at that gate.
 */
#ifndef REGISTRY_LOADING_HOSTS_H
#define REGISTRY_LOADING_HOSTS_H

#include "registry/loading/loader.h"
#include "registry/process/registry_state.h"

/*
 * The library that contains `address`. All zero if that is NULL, in no library, in one that cannot
 * be unloaded, or in one of `besides`, which may be NULL. Call it without the lock.
 */
struct host host_of(const void *address, const struct plugreg_hosts *besides);

/* The same for several. Each library is there once. */
struct plugreg_hosts hosts_of(const void *const addresses[PLUGREG_HOSTS_MAX],
                              const struct plugreg_hosts *besides);

bool hosts_include(const struct plugreg_hosts *hosts, struct host host);

struct hold {
    struct host host;
    void *handle;                    /* the loader's; or, for a library that we opened, */
    struct plugreg_library *library; /* a use, which needs no loader */
};

/* False if the library is gone. Release it either way; that may run its destructors. */
bool host_hold(struct hold *hold, struct host host);
void host_release(const struct hold *hold);

struct holds {
    struct hold at[2 * PLUGREG_HOSTS_MAX];
    size_t count;
};

/* The same for two groups, which may be NULL. These release the lock only if there is work. */
bool hosts_hold_unlocking(struct holds *holds, const struct plugreg_hosts *hosts,
                          const struct plugreg_hosts *more);
void hosts_release_unlocking(const struct holds *holds);

#endif

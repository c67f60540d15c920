/**
 * @file
 * The registry, which holds slots, vendor lists and parameters.
 *
 * Most hosts make one. Several in a process do not hold up each other's hooks or changes.
 */
#ifndef PLUGREG_REGISTRY_H
#define PLUGREG_REGISTRY_H

#include <plugreg/log.h>
#include <plugreg/status.h>

PLUGREG_BEGIN_DECLS

/** The longest name of a slot, list or parameter, in bytes. */
#define PLUGREG_NAME_MAX 4096

/**
 * How many retired plugins a registry may have before a load has to wait.
 *
 * A pinned plugin counts only against its own slot.
 */
#define PLUGREG_BACKLOG_MAX 128

/** How long a write waits for room in the backlog, and a teardown for readers and pins. */
#define PLUGREG_WAIT_MS 2000

/** How long a constructor, a destructor or a teardown waits for a hook on another thread. */
#define PLUGREG_HOOK_WAIT_MS 10000

/* A registry. It is valid from plugreg_create until plugreg_destroy. */
struct plugreg;

/** The options of a new registry. */
struct plugreg_options {
    size_t size;                  /**< sizeof this struct. */
    struct plugreg_logger logger; /**< Where its records go; zero for the process's logger. */
};

/**
 * Makes a registry on behalf of another library.
 *
 * This is plugreg_create(3) for a wrapper.
 *
 * @param caller what plugreg_here() gave in the library that the registry belongs to
 * @threads Any thread. Locks briefly.
 */
PLUGREG_API enum plugreg_status plugreg_create_from(const void *caller,
                                                    const struct plugreg_options *options,
                                                    struct plugreg **registry, char **why);

/**
 * Makes an empty registry.
 *
 * A library that makes a registry must destroy it before that library is unloaded.
 *
 * @param options may be NULL
 * @param registry gets the registry, which is valid until plugreg_destroy(3)
 * @threads Any thread. Locks briefly.
 */
PLUGREG_INLINE enum plugreg_status plugreg_create(const struct plugreg_options *options,
                                                  struct plugreg **registry, char **why)
{
    return plugreg_create_from(plugreg_here(), options, registry, why);
}

/**
 * Waits until all that was retired before the call is closed.
 *
 * It may run fini hooks on this thread. A library that is not safe to unmap counts as closed,
 * though it stays mapped.
 *
 * @return PLUGREG_TIMEOUT, with a message that says what is still held. PLUGREG_WOULD_DEADLOCK
 * inside a read section or one of this registry's fini hooks. PLUGREG_UNAVAILABLE once the process
 * is exiting, since nothing is closed then.
 * @threads Any thread. Waits up to `timeout_ms` for readers and pins.
 */
PLUGREG_API enum plugreg_status plugreg_drain(struct plugreg *registry, unsigned timeout_ms,
                                              char **why);

/**
 * Unloads everything in a registry, and frees it with its slots and lists.
 *
 * The fini hooks run on this thread, one at a time and newest first. No call on the registry, its
 * slots or its lists may be under way or follow, whatever this returns. Open sections and pins stay
 * valid. NULL is ignored.
 *
 * @return PLUGREG_OK if every fini has run, and no hook or log callback is running or will start.
 * Otherwise a plugin that got no fini stays mapped, and the log says what held it: PLUGREG_TIMEOUT
 * if a wait ran out, PLUGREG_WOULD_DEADLOCK inside a read section or a fini, or PLUGREG_IN_USE if a
 * plugin is still prepared. At exit it returns PLUGREG_UNAVAILABLE, and leaves all as it is for the
 * threads that still read.
 * @threads Any thread, also in a library's destructor. Waits up to PLUGREG_WAIT_MS for readers and
 * pins, and up to PLUGREG_HOOK_WAIT_MS for a running hook.
 */
PLUGREG_API enum plugreg_status plugreg_destroy(struct plugreg *registry);

PLUGREG_END_DECLS

#endif

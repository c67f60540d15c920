/* The registry, which holds slots, vendor lists and parameters. */
#ifndef PLUGREG_REGISTRY_H
#define PLUGREG_REGISTRY_H

#include <plugreg/log.h>
#include <plugreg/status.h>

PLUGREG_BEGIN_DECLS

/* The longest name of a slot, list or parameter, in bytes. */
#define PLUGREG_NAME_MAX 4096
/* How many retired plugins a registry may have. A pinned one counts only against its own slot. */
#define PLUGREG_BACKLOG_MAX 128
/* How long a write waits for room in the backlog, and plugreg_destroy for what is still held. */
#define PLUGREG_WAIT_MS 2000
/* How long a constructor, a destructor or a teardown waits for a hook on another thread. */
#define PLUGREG_HOOK_WAIT_MS 10000

struct plugreg;

struct plugreg_options {
    size_t size; /* sizeof this struct */
    struct plugreg_logger logger;
};

PLUGREG_API enum plugreg_status plugreg_create_from(const void *caller,
                                                    const struct plugreg_options *options,
                                                    struct plugreg **registry, char **why);

/* `options` may be NULL. A library that makes a registry destroys it before it is unloaded. */
PLUGREG_INLINE enum plugreg_status plugreg_create(const struct plugreg_options *options,
                                                  struct plugreg **registry, char **why)
{
    return plugreg_create_from(plugreg_here(), options, registry, why);
}

/*
 * Waits until all that was retired before the call is closed, or kept on purpose; it may run fini
 * hooks on this thread. PLUGREG_TIMEOUT says what is still held. Inside a read section, or one of
 * this registry's fini hooks, it returns PLUGREG_WOULD_DEADLOCK. Once the process is exiting
 * nothing is closed, which is PLUGREG_UNAVAILABLE.
 */
PLUGREG_API enum plugreg_status plugreg_drain(struct plugreg *registry, unsigned timeout_ms,
                                              char **why);

/*
 * Unloads everything, runs the finis on this thread, one at a time and newest first, and frees the
 * registry with its slots and lists. No call on them may be under way or follow, whatever this
 * returns, but open sections and pins stay valid. Safe in a library's destructor. NULL is ignored.
 *
 * After PLUGREG_OK every fini has run, and no hook or log callback is running or will start.
 * Otherwise it gave up, and logged on what: PLUGREG_TIMEOUT after PLUGREG_WAIT_MS for readers and
 * pins, or PLUGREG_HOOK_WAIT_MS for a running hook; PLUGREG_WOULD_DEADLOCK inside a read section or
 * a fini. A plugin that got no fini then stays mapped. At exit it returns PLUGREG_UNAVAILABLE, and
 * all stays as it is for the threads that still read.
 */
PLUGREG_API enum plugreg_status plugreg_destroy(struct plugreg *registry);

PLUGREG_END_DECLS

#endif

/* The registry, which holds slots, vendor lists and parameters. */
#ifndef PLUGREG_REGISTRY_H
#define PLUGREG_REGISTRY_H

#include <plugreg/log.h>
#include <plugreg/status.h>

PLUGREG_BEGIN_DECLS

/* The longest name of a slot, list or parameter, in bytes. */
#define PLUGREG_NAME_MAX 4096
/* How many retired plugins may await readers or pins, in the whole process. */
#define PLUGREG_BACKLOG_MAX 128
/* How long a write waits for room in the backlog, and plugreg_destroy for what is still held. */
#define PLUGREG_WAIT_MS 2000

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
 * this registry's fini hooks, it returns PLUGREG_WOULD_DEADLOCK.
 */
PLUGREG_API enum plugreg_status plugreg_drain(struct plugreg *registry, unsigned timeout_ms,
                                              char **why);

/*
 * Unloads everything, drains for up to PLUGREG_WAIT_MS, and frees the registry with its slots and
 * lists. No call on them may be under way or follow, but open sections and pins stay valid. No
 * hook or log callback starts after it returns, so a plugin that is still held then and has a fini
 * hook stays mapped; a warning names it. Safe in a library's destructor: when that runs at exit,
 * all stays as it is, for the threads that still read. NULL is ignored.
 */
PLUGREG_API void plugreg_destroy(struct plugreg *registry);

PLUGREG_END_DECLS

#endif

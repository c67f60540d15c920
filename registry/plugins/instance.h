/*
 * An instance is a library that is started once for an owner, shared, and finished once. A slot's
 * plugin (and so an NCCL candidate), a vendor (and so an OpenCL driver) and the bound MPI each
 * embed one. All of it is under the writer lock.
 *
 * A use keeps it from being retired, and a get is a request for one. A reference keeps only its
 * memory.
 *
 *   state     means                         a get            next
 *   STARTING  its start hook is running     waits            READY, or gone if the hook fails
 *   READY     it has uses                   shares it        RETIRED, by whoever ends the last use
 *   RETIRED   readers and pins may be left  revives it       READY, by a get or a rollback; or
 *                                                            CLOSING, once nothing can reach it
 *   CLOSING   its finish hook is running    waits, and then  gone, by the same thread
 *                                           starts a new one
 *
 * The thread that runs either hook is in the instance's gate, and that is where a get waits.
 */
#ifndef REGISTRY_PLUGINS_INSTANCE_H
#define REGISTRY_PLUGINS_INSTANCE_H

#include "registry/loading/hosts.h"

enum instance_state {
    INSTANCE_STARTING,
    INSTANCE_READY,
    INSTANCE_RETIRED,
    INSTANCE_CLOSING,
};

struct instance;

/* What differs between plugins, vendors and MPI. The first three run without the lock. */
struct instance_kind {
    enum plugreg_status (*start)(struct instance *instance, const void *user, char **why);
    enum plugreg_status (*finish)(struct instance *instance, char **why);
    void (*library_closed)(void); /* may be NULL */
    void (*free_locked)(struct instance *instance);
    bool restarts_after_fork; /* a child may repeat a start that another thread had begun */
    /* Before the finish: false if some other call into it may still come. May be NULL. */
    bool (*let_go_unlocking)(struct instance *instance);
};

/* A slot, a vendor list, or the MPI adapter. */
struct owner {
    struct plugreg *registry; /* NULL if its instances are never published */
    void *spec; /* what its hooks come from; NULL once no hook but a finish may start */
    struct cds_list_head instances;
};

struct instance {
    /* Fill these before the get, and the name and the path in `retired`. */
    const struct instance_kind *kind;
    struct owner *owner;
    void *spec;                        /* the owner's, when the load began */
    uintptr_t key;                     /* the same for the same code and data; 0 is never shared */
    struct plugreg_library *library;   /* closed after the finish; may be NULL */
    const struct plugreg_hosts *hosts; /* where its hooks are; may be NULL */
    bool needs_finish;                 /* it has a finish hook, and that has not run */
    struct retired retired;

    enum instance_state state;
    bool was_published; /* its owner sets this, and then it needs a grace period */
    bool is_gone;
    size_t uses;
    size_t references; /* to its memory: its own until it is gone, and one for each who waits */
    uint64_t age;      /* grows with each start, and again when that ends */
    struct cds_list_head in_owner, in_process;
};

#define OWNER_EACH(instance, owner) \
    cds_list_for_each_entry (instance, &(owner)->instances, in_owner)

/* Every instance, oldest first. */
extern struct cds_list_head all_instances;

/*
 * Takes a use of the owner's instance with the key of `fresh`. If there is none, that is `fresh`,
 * which it starts with `user`. Unless *result is `fresh`, that stays the caller's to free.
 */
enum plugreg_status instance_get_unlocking(struct instance *fresh, const void *user,
                                           struct instance **result, char **why);

/* Whether `instance` is still listed. It is not dereferenced, so it may have been freed. */
bool instance_exists_locked(const struct instance *instance);

/* One more use of an instance that is ready or retired. */
void instance_use_locked(struct instance *instance);

/* Ends one use. True if that was the last, and it is now retired. */
bool instance_drop_locked(struct instance *instance);

void instance_unreference_locked(struct instance *instance);

/*
 * Finishes a retired instance that nothing can reach, and closes its library. The caller is in the
 * gate of its `retired`. If a finish hook cannot be called, the library stays mapped.
 */
enum plugreg_status instance_finish_unlocking(struct instance *instance, bool hosts_present,
                                              char **why);

/* Whether this thread is in the finish of one of the registry's. */
bool instance_is_finishing_here(const struct plugreg *registry);

/* closing.c: who finishes an instance, and when. */

/* For the reclaimer's thread. */
void instance_reclaim_unlocking(struct retired *retired);

/* Waits for the readers and pins of an instance that has no use, and finishes it on this thread. */
enum plugreg_status instance_close_unlocking(struct instance *instance, unsigned timeout_ms,
                                             char **why);

/* Waits for all that the registry has retired so far, and finishes on this thread what it can. */
enum plugreg_status instances_drain_unlocking(struct plugreg *registry, unsigned timeout_ms,
                                              char **why);

/* Fails if more finis have been left out than *known, which it brings up to date. */
enum plugreg_status instances_check_finished_locked(const struct plugreg *registry, size_t *known,
                                                    char **why);

/* Which instances a teardown finishes, and how long it waits for them. */
struct closing {
    struct plugreg *registry;
    bool (*includes_locked)(const struct instance *instance, const void *user); /* NULL for all */
    const void *user;
    unsigned gate_rules; /* for a fini that is running on another thread */
    int64_t deadline;    /* for readers and pins; the time that finis take is added to it */
    bool has_closed;     /* at least one, in the present pass */
};

/* Finishes those instances on this thread, newest first. One that is held stops no other. */
enum plugreg_status instances_close_unlocking(struct closing *closing, char **why);

#endif

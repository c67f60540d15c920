/*
 * The forwarder: a profiler that NCCL loads, and that passes its calls on to those in plugreg's
 * slots. NCCL's threads run events.c, which takes no lock. All else happens in one gate, on the
 * thread that makes a communicator or a swap, or on the keeper's.
 */
#ifndef ADAPTERS_NCCL_PROFILER_FORWARDER_H
#define ADAPTERS_NCCL_PROFILER_FORWARDER_H

#include "adapters/nccl/profiler/abi.h"
#include "atomics/claim.h"
#include "atomics/publish.h"

#include <plugreg/adapter.h>

#define FORWARDER_NAME "plugreg forwarder"
#define FIRST_SLOT "nccl.profiler"

#define SLOTS 8
#define COMMUNICATORS_MAX 4096

#pragma GCC visibility push(hidden)

/*
 * One loaded profiler. The memory is used again but never freed, so any thread may read the mask
 * at any time. A library that stays mapped keeps its own, since it may keep the mask's address.
 *
 *   state     means                                  next
 *   PREPARED  attached, and given no events          SERVING by a commit; UNUSED by a discard
 *   SERVING   in its slot                            RETIRED
 *   RETIRED   gets the rest of its open events only  SERVING by a rollback; UNUSED by its fini,
 *                                                    which its pin delays until it is detached
 *   UNUSED    its slot's fini has run                PREPARED
 */
struct profiler {
    struct profiler_table table;
    int version;
    int mask;         /* the profiler writes this whenever it likes */
    uint64_t reading; /* of the mask: see masks.h */

    enum {
        PROFILER_UNUSED,
        PROFILER_PREPARED,
        PROFILER_SERVING,
        PROFILER_RETIRED
    } state;
    unsigned slot;
    const struct plugreg_plugin *plugin;
    struct plugreg_plugin *pin;
    const void *kept_table; /* its own table, if its library stays mapped */
    size_t attachments;
    int64_t retired_at;
    size_t events_given_up; /* and not yet reported */
    bool was_told_of_kernels, has_told_of_wait;
    struct profiler *next;
};

/* A profiler's init for one communicator. */
struct attachment {
    struct profiler *profiler;
    void *context;
    uint32_t term;        /* a new one each time that it begins to serve; never 0 */
    unsigned group_wants; /* what it wanted at its latest API event, until the group that follows */
    bool needs_copy;      /* of each description, since it reads more than NCCL gives */
    bool has_refused;
    size_t records_left; /* to look through after it has served: see records_release */
    struct attachment *next;
};

/*
 * Events that come on the same thread, and whose records are of use for about as long, share a
 * ring. So threads share no cache line, and a flood of one kind ousts no parent of another.
 */
enum ring {
    RING_CALLS,    /* parents until their group is launched */
    RING_CAPTURED, /* parents at each replay of a CUDA graph */
    RING_TASKS,    /* parents until the proxy and the kernel have got to them */
    RING_OPS,      /* some transports never stop theirs */
    RING_PROGRESS, /* parents only while they are open */
    RINGS,
};

/* What NCCL's init says of a communicator. */
struct introduction {
    int version; /* that NCCL speaks */
    int *mask;   /* NCCL's, which all of its communicators share */
    uint64_t id;
    const char *name;
    int nodes, ranks, rank;
    nccl_logger *logger;
};

/*
 * NCCL's context is a token and no pointer: it goes on using one after its finalize, when
 * communicators share a proxy thread, and with PXN it hands us those of other processes.
 */
struct communicator {
    struct {
        _Alignas(64) unsigned next;
        bool is_full;
    } rings[RINGS];
    uint64_t token;           /* 0 once NCCL has finalized it */
    struct introduction nccl; /* with a copy of the name */
    unsigned slots_served;    /* a bit for each lane that is in use */
    uint64_t *states;         /* see records.h; NULL until a profiler is attached */
    struct lane {
        struct attachment *attachment;
        struct cell *cells;
        uint32_t term; /* the attachment's, for a thread that has no claim on it; or 0 */
    } lanes[SLOTS];

    bool is_taken;
    bool is_inherited; /* it belongs to the process that this one was forked from */
    struct attachment *attachments;
};

/* start.c */

extern struct plugreg *forwarder_registry;
extern struct plugreg_slot *forwarder_slots[SLOTS];

/* Makes the slots and loads the profilers to start with, unless that has been done. */
enum plugreg_status forwarder_start(char **why);

/* Logs a failure that has no caller to go to, and frees `why`. */
void forwarder_report(const char *what, enum plugreg_status status, char *why);

/* communicators.c */

extern struct communicator communicators[COMMUNICATORS_MAX];
extern pid_t communicators_pid; /* this process's */

/* In the gate: the first from there on that is taken, and this process's own. */
struct communicator *communicators_next(struct communicator *from);

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define COMMUNICATORS_EACH(each)                                              \
    for (struct communicator *each = communicators_next(communicators); each; \
         each = communicators_next(each + 1))
/* NOLINTEND(bugprone-macro-parentheses) */

/* Both in the gate. */
enum plugreg_status communicator_add(const struct introduction *given, uint64_t *token, char **why);
void communicator_remove(struct communicator *communicator);

/* Where the communicator of that token is, if it is anywhere. */
static inline struct communicator *communicator_at(uint64_t token)
{
    struct communicator *communicator = &communicators[token % COMMUNICATORS_MAX];
    __asm__("" : "+r"(communicator)); /* or gcc works the address out again for each member */
    return communicator;
}

/* The token of this process's rank in the communicator of another process's token, or 0. */
uint64_t communicators_find_twin(uint64_t token);

void communicators_disown_after_fork(void);

/* profilers.c: the slots' hooks. `slot` points into forwarder_slots. */

enum plugreg_status profiler_prepare(void *slot, const struct plugreg_plugin *plugin,
                                     void **context, char **why);
void profiler_published(void *slot, struct plugreg_plugin *plugin);
void profiler_retired(void *slot, struct plugreg_plugin *plugin, struct plugreg_plugin *successor);
void profiler_close(void *slot, const struct plugreg_plugin *plugin);

extern struct profiler *all_profilers;
extern struct profiler *serving_profilers[SLOTS];

/* In the gate: brings each profiler's state in line with its slot. At exit it retires all. */
void profilers_follow_slots(void);

/* attachments.c, all in the gate. */

/* Calls the profiler's init. A refusal is remembered, so that it is not asked again. */
enum plugreg_status attach(struct profiler *profiler, struct communicator *communicator,
                           char **why);

/* Sends the communicator's new events to the profilers that serve, and to no others. */
void attachments_route(struct communicator *communicator);

/* Finalizes all of a communicator that NCCL is done with. Its open events are given up. */
void attachments_end_communicator(struct communicator *communicator);

/*
 * Finalizes a profiler that does not serve, unless a call to it is under way or it has open events.
 * With `gives_up` those events do not count, and it hears no more of them.
 */
void attachments_end_profiler(struct profiler *profiler, bool gives_up);

/* keeper.c */

/* Runs `work`, which may be NULL, in the gate. Then it does all that has become due. */
enum plugreg_status keeper_run(enum plugreg_status (*work)(void *user, char **why), void *user,
                               char **why);

extern struct plugreg_exit_hook keeper_exit_hook;

/* In the gate. */
bool keeper_is_exiting(void);

void keeper_reset_after_fork(void);

#pragma GCC visibility pop

#endif

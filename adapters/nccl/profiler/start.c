/* The registry, the slots and the variables. They last for the life of the process. */
#include "adapters/nccl/profiler/masks.h"
#include "adapters/nccl/profiler/settings.h"
#include "registry/base/failure.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

struct plugreg *forwarder_registry;
struct plugreg_slot *forwarder_slots[SLOTS];

void forwarder_report(const char *what, enum plugreg_status status, char *why)
{
    if (status)
        plugreg_log(forwarder_registry, PLUGREG_LOG_ERROR, FIRST_SLOT, "%s: %s", what,
                    message_or_text(why, status));
    free(why);
}

static enum plugreg_status create_slot(unsigned slot, char **why)
{
    static const struct plugreg_version versions[] = {
        {"ncclProfiler_v7", 7}, {"ncclProfiler_v6", 6}, {"ncclProfiler_v5", 5}, {NULL, 0}};
    static const char *const prefixes[] = {"libnccl-profiler-", "librccl-profiler-", NULL};
    char name[sizeof FIRST_SLOT ".4294967295"];
    snprintf(name, sizeof name, FIRST_SLOT ".%u", slot + 1);
    struct plugreg_slot_spec spec = {
        .size = sizeof spec,
        .name = slot ? name : FIRST_SLOT,
        .versions = versions,
        .table_size = sizeof(struct profiler_table),
        .prefixes = prefixes,
        .init = profiler_prepare,
        .fini = profiler_close,
        .user = &forwarder_slots[slot],
        .live = true,
        .optional = true,
        .published = profiler_published,
        .retired = profiler_retired,
    };
    /* A swap may come as soon as one slot is there, and its hook looks at them all. */
    struct plugreg_slot *created = NULL;
    enum plugreg_status status = plugreg_slot_create(forwarder_registry, &spec, &created, why);
    PUBLISH(forwarder_slots[slot], created);
    return status;
}

/* A value that is refused is logged, and the job goes on with the default. */
static enum plugreg_status read_settings(char **why)
{
    enum plugreg_status status =
        plugreg_params_attach(forwarder_registry, &nccl_profiler_params, why);
    if (status && status != PLUGREG_BAD_VALUE)
        return status;
    free(*why);
    *why = NULL;
    if (nccl_profiler_kernel_events() != PLUGREG_AUTO)
        masks_decide_kernels(nccl_profiler_kernel_events() == PLUGREG_ON);
    return PLUGREG_OK;
}

/* A profiler that fails is logged by its slot, and the job goes on without it. */
static void load_profilers(char *list)
{
    unsigned slot = 0;
    for (const char *name; (name = plugreg_text_next(&list, ',')); slot++) {
        if (slot == SLOTS) {
            plugreg_log(
                forwarder_registry, PLUGREG_LOG_ERROR, FIRST_SLOT,
                "PLUGREG_NCCL_PROFILERS has more than %d names; those from %s on are left out",
                SLOTS, name);
            return;
        }
        if (!plugreg_text_alike(name, "none"))
            plugreg_slot_load(forwarder_slots[slot], name, NULL);
    }
}

static void after_fork(void)
{
    communicators_disown_after_fork();
    keeper_reset_after_fork();
}

/* After a failure, the next communicator goes on from where this got to. */
static enum plugreg_status start_in_turn(void *unused, char **why)
{
    (void)unused;
    static bool has_hooks, has_started;
    if (has_started)
        return PLUGREG_OK;
    enum plugreg_status status =
        forwarder_registry ? PLUGREG_OK : plugreg_create(NULL, &forwarder_registry, why);
    if (!status && !has_hooks) {
        if (pthread_atfork(NULL, NULL, after_fork))
            return fail_no_memory(why);
        plugreg_at_exit(&keeper_exit_hook);
        has_hooks = true;
    }
    if (!status)
        status = read_settings(why);
    for (unsigned slot = 0; slot < SLOTS && !status; slot++)
        if (!forwarder_slots[slot])
            status = create_slot(slot, why);
    const char *names = status ? NULL : nccl_profiler_profilers();
    char *list = names ? strdup(names) : NULL;
    if (names && !list)
        return fail_no_memory(why);
    if (list)
        load_profilers(list);
    free(list);
    has_started = !status;
    return status;
}

enum plugreg_status forwarder_start(char **why)
{
    return plugreg_gate_run(&forwarder_registry, 0, "starting the forwarder", start_in_turn, NULL,
                            why);
}

/* A profiler's life in its slot. */
#include "adapters/nccl/profiler/forwarder.h"
#include "registry/base/clock.h"
#include "registry/base/failure.h"

#include <stdlib.h>

struct profiler *all_profilers;
struct profiler *serving_profilers[SLOTS];

static enum plugreg_status check_table(const struct profiler_table *table, char **why)
{
    if (table->name && !strcmp(table->name, FORWARDER_NAME))
        return plugreg_fail(why, PLUGREG_INIT_FAILED,
                            "that is the forwarder itself; name a profiler for it to call");
    const char *lacking = !table->init       ? "init"
                          : !table->start    ? "startEvent"
                          : !table->stop     ? "stopEvent"
                          : !table->record   ? "recordEventState"
                          : !table->finalize ? "finalize"
                                             : NULL;
    return lacking ? plugreg_fail(why, PLUGREG_INIT_FAILED, "the profiler has no %s", lacking)
                   : PLUGREG_OK;
}

static struct profiler *find_unused(const void *kept_table)
{
    struct profiler *profiler = all_profilers;
    while (profiler && (profiler->state != PROFILER_UNUSED || profiler->attachments ||
                        profiler->kept_table != kept_table))
        profiler = profiler->next;
    return profiler;
}

/* A library that comes back finds its mask as it left it, as it would find NCCL's. */
static struct profiler *take_profiler(const void *kept_table)
{
    struct profiler *profiler = kept_table ? find_unused(kept_table) : NULL;
    if (profiler)
        return profiler;
    profiler = find_unused(NULL);
    if (!profiler && (profiler = calloc(1, sizeof *profiler))) {
        profiler->next = all_profilers;
        PUBLISH(all_profilers, profiler);
    }
    if (profiler) {
        profiler->kept_table = kept_table;
        PUBLISH(profiler->mask, 0);
        PUBLISH(profiler->reading, 0);
    }
    return profiler;
}

static enum plugreg_status end_profiler(void *user, char **why)
{
    (void)why;
    struct profiler *profiler = user;
    attachments_end_profiler(profiler, false);
    profiler->state = PROFILER_UNUSED;
    return PLUGREG_OK;
}

struct preparation {
    unsigned slot;
    const struct plugreg_plugin *plugin;
    struct profiler *profiler;
};

static enum plugreg_status prepare_in_gate(void *user, char **why)
{
    if (keeper_is_exiting())
        return plugreg_fail(why, PLUGREG_UNAVAILABLE, "the process is exiting");
    struct preparation *preparation = user;
    const struct plugreg_plugin *plugin = preparation->plugin;
    const struct profiler_table *table = plugreg_plugin_table(plugin);
    bool stays = plugreg_library_describe(plugreg_plugin_library(plugin)).stays;
    struct profiler *profiler = take_profiler(stays ? table : NULL);
    if (!profiler)
        return fail_no_memory(why);
    profiler->table = *table;
    PUBLISH(profiler->version, plugreg_plugin_version(plugin));
    profiler->state = PROFILER_PREPARED;
    profiler->slot = preparation->slot;
    profiler->plugin = plugin;
    profiler->was_told_of_kernels = false;
    profiler->events_given_up = 0;

    enum plugreg_status status = PLUGREG_OK;
    COMMUNICATORS_EACH (communicator)
        if (!status && FOLLOW(communicator->token))
            status = attach(profiler, communicator, why);
    if (status)
        end_profiler(profiler, NULL);
    preparation->profiler = profiler;
    return status;
}

enum plugreg_status profiler_prepare(void *slot, const struct plugreg_plugin *plugin,
                                     void **context, char **why)
{
    struct preparation preparation = {(unsigned)((struct plugreg_slot **)slot - forwarder_slots),
                                      plugin, NULL};
    enum plugreg_status status = check_table(plugreg_plugin_table(plugin), why);
    if (!status)
        status = keeper_run(prepare_in_gate, &preparation, why);
    *context = preparation.profiler;
    return status;
}

void profilers_follow_slots(void)
{
    for (unsigned slot = 0; slot < SLOTS; slot++) {
        const struct plugreg_slot *source =
            keeper_is_exiting() ? NULL : FOLLOW(forwarder_slots[slot]);
        struct plugreg_plugin *plugin = source ? plugreg_slot_pin(source) : NULL;
        struct profiler *now = plugin ? plugreg_plugin_context(plugin) : NULL;
        struct profiler *before = serving_profilers[slot];
        if (before && before != now) {
            before->state = PROFILER_RETIRED;
            before->retired_at = clock_now();
            before->has_told_of_wait = false;
        }
        if (now) {
            now->state = PROFILER_SERVING;
            plugreg_plugin_unpin(now->pin);
            now->pin = plugin;
        }
        if (before != now)
            WITHDRAW(serving_profilers[slot], now);
    }
}

void profiler_published(void *slot, struct plugreg_plugin *plugin)
{
    (void)slot, (void)plugin;
    char *why = NULL;
    enum plugreg_status status = keeper_run(NULL, NULL, &why);
    forwarder_report("the change cannot take effect yet", status, why);
}

void profiler_retired(void *slot, struct plugreg_plugin *plugin, struct plugreg_plugin *successor)
{
    if (!successor)
        profiler_published(slot, plugin);
}

/* One that has served is detached by now. One that was only prepared is detached here. */
void profiler_close(void *slot, const struct plugreg_plugin *plugin)
{
    (void)slot;
    struct profiler *profiler = plugreg_plugin_context(plugin);
    char *why = NULL;
    enum plugreg_status status = keeper_run(end_profiler, profiler, &why);
    /* Only a thread that the gate's holder is waiting for is turned away, so this is no race. */
    if (status)
        profiler->state = PROFILER_UNUSED;
    forwarder_report("a profiler is closed without its finalize", status, why);
}

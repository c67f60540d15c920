/*
 * A host's tuner loader on plugreg: nccl-loader [NEXT]. It makes a communicator with the tuner
 * that NCCL_TUNER_PLUGIN names, swaps to NEXT if that is given, and makes a second one.
 */
#include "examples/nccl/tuner.h"

#include <plugreg/nccl.h>
#include <plugreg/params.h>

#include <stdio.h>
#include <stdlib.h>

/* Attaching this lets nccl.conf name a plugin. The host's parameters would follow it. */
PLUGREG_PARAMS(host, "NCCL_", PLUGREG_SYSTEM_FILE("/etc/nccl.conf"),
               PLUGREG_USER_FILE(".nccl.conf"), PLUGREG_NCCL_ORDER);

struct communicator {
    uint64_t id;
    size_t ranks, nodes;
    struct plugreg_nccl_hold tuner;
};

static void ignore_log(int level, unsigned long flags, const char *file, int line,
                       const char *format, ...)
{
    (void)level, (void)flags, (void)file, (void)line, (void)format;
}

/* Once for each load. The converted table lives in that plugin's own state, not in a static. */
static enum plugreg_status convert(void *user, struct plugreg_nccl_plugin *plugin, char **why)
{
    (void)user, (void)why;
    if (plugin->main.version == 4) {
        const struct tuner_v4 *old = plugin->main.table;
        struct tuner_v5 *converted = plugin->state;
        *converted = (struct tuner_v5){old->name, NULL, old->get_info, old->destroy};
        plugin->table = converted;
    }
    return PLUGREG_OK;
}

/* Once for each communicator. The hold says which plugin this is, so old inits need no shim. */
static enum plugreg_status admit(void *user, struct plugreg_nccl_hold *hold, char **why)
{
    (void)user;
    const struct communicator *communicator = hold->communicator;
    int result;
    if (hold->plugin->main.version == 4) {
        const struct tuner_v4 *old = hold->plugin->main.table;
        result = old->init(communicator->ranks, communicator->nodes, ignore_log, &hold->context);
    } else {
        const struct tuner_v5 *tuner = hold->table;
        int domains[3] = {0};
        double constants[144] = {0};
        result = tuner->init(&hold->context, communicator->id, communicator->ranks,
                             communicator->nodes, ignore_log, domains, constants);
    }
    return result ? plugreg_fail(why, PLUGREG_INIT_FAILED, "init returned %d", result) : PLUGREG_OK;
}

static void dismiss(void *user, const struct plugreg_nccl_hold *hold)
{
    (void)user;
    const struct tuner_v5 *tuner = hold->table;
    tuner->finalize(hold->context);
}

/* The hot path: a plain call through the communicator's own pointer. */
static void all_reduce(const struct communicator *communicator)
{
    const struct tuner_v5 *tuner = communicator->tuner.table;
    float costs[7][3] = {{0}};
    int channels = 1;
    if (tuner)
        tuner->get_info(communicator->tuner.context, 4, 1 << 20, 1, (float **)costs, 7, 3, 0,
                        &channels);
    printf("communicator %d: tuner %s, channels %d\n", (int)communicator->id,
           tuner ? tuner->name : "none", channels);
}

static enum plugreg_status start(struct plugreg **registry, struct plugreg_nccl **nccl, char **why)
{
    struct plugreg_nccl_kind tuner;
    plugreg_nccl_default_kind("tuner", &tuner);
    tuner.symbols.oldest = 4;
    tuner.live = true;
    tuner.state_size = sizeof(struct tuner_v5);
    tuner.init = convert;
    tuner.admit = admit;
    tuner.dismiss = dismiss;
    const struct plugreg_nccl_kind *kinds[] = {&tuner, NULL};
    struct plugreg_nccl_options options = {.size = sizeof options, .kinds = kinds};

    enum plugreg_status status = plugreg_create(NULL, registry, why);
    if (!status)
        status = plugreg_params_attach(*registry, &host_params, why);
    return status ? status : plugreg_nccl_create(*registry, &options, nccl, why);
}

int main(int argc, char **argv)
{
    struct plugreg *registry = NULL;
    struct plugreg_nccl *nccl = NULL;
    struct plugreg_slot *slot;
    struct communicator first = {.id = 1, .ranks = 16, .nodes = 2}, second = first;
    second.id = 2;
    char *why = NULL;
    bool failed = start(&registry, &nccl, &why) ||
                  plugreg_nccl_acquire(nccl, "tuner", NULL, &first, &first.tuner, &why);
    if (!failed && argc > 1)
        failed =
            plugreg_nccl_slot(nccl, "tuner", &slot, &why) || plugreg_slot_load(slot, argv[1], &why);
    failed = failed || plugreg_nccl_acquire(nccl, "tuner", NULL, &second, &second.tuner, &why);
    if (failed) {
        fprintf(stderr, "%s\n", why ? why : "out of memory");
    } else {
        all_reduce(&first);
        all_reduce(&second);
    }
    free(why);
    plugreg_nccl_release(&first.tuner, NULL);
    plugreg_nccl_release(&second.tuner, NULL);
    plugreg_nccl_destroy(nccl);
    plugreg_destroy(registry);
    return failed;
}

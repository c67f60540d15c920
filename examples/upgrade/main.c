/*
 * Upgrades a transport's plugin under traffic, and no connection is closed: a canary on a tenth of
 * them, a handover of the rest, a canary that fails, and a rollback. See docs/upgrades.md.
 */
#include "traffic.h"

#include <stdio.h>
#include <stdlib.h>

#define CANARIES (CONNECTIONS / 10)

static struct plugreg_slot *slot;

static const struct framer *framer_of(const struct plugreg_plugin *plugin)
{
    return plugreg_plugin_table(plugin);
}

/* Moves a connection that is on `from`. Either may be NULL. It stays if `to` cannot take it. */
static void move(struct connection *connection, struct plugreg_plugin *from,
                 struct plugreg_plugin *to)
{
    pthread_mutex_lock(&connection->lock);
    bool moves = connection->plugin == from;
    struct stream *stream = NULL;
    if (moves && to) {
        uint64_t next = from ? framer_of(from)->next_number(connection->stream) : 0;
        stream = framer_of(to)->attach(plugreg_plugin_context(to), connection->socket, next);
        moves = stream;
    }
    if (moves) {
        if (to)
            plugreg_plugin_pin(to);
        if (from)
            framer_of(from)->detach(connection->stream);
        plugreg_plugin_unpin(from);
        connection->plugin = to;
        connection->stream = stream;
    }
    pthread_mutex_unlock(&connection->lock);
}

static void move_first(int count, struct plugreg_plugin *from, struct plugreg_plugin *to)
{
    for (int i = 0; i < count; i++)
        move(&connections[i], from, to);
}

/* The outgoing plugin still serves, and the prepare may be discarded. So this only copies. */
static enum plugreg_status init(void *user, const struct plugreg_plugin *plugin, void **context,
                                char **why)
{
    (void)user;
    const struct plugreg_plugin *outgoing = plugreg_plugin_outgoing(plugin);
    uint64_t key = outgoing ? framer_of(outgoing)->key(plugreg_plugin_context(outgoing)) : 0;
    *context = framer_of(plugin)->start(key);
    return *context ? PLUGREG_OK : plugreg_fail(why, PLUGREG_INIT_FAILED, "there is no session");
}

static void fini(void *user, const struct plugreg_plugin *plugin)
{
    (void)user;
    framer_of(plugin)->stop(plugreg_plugin_context(plugin));
}

/* Connections that have no plugin get this one. */
static void published(void *user, struct plugreg_plugin *plugin)
{
    (void)user;
    move_first(CONNECTIONS, NULL, plugin);
}

/* One hook serves an upgrade, a rollback and the end, whoever asks for them. */
static void retired(void *user, struct plugreg_plugin *plugin, struct plugreg_plugin *successor)
{
    (void)user;
    move_first(CONNECTIONS, plugin, successor);
}

/* Returns whether all connections work. */
static bool show(const char *step)
{
    struct observation seen = traffic_observe();
    printf("%-20s v1: %2d  v2: %2d  v3: %2d  failing: %d\n", step, seen.on_version[1],
           seen.on_version[2], seen.on_version[3], seen.failing);
    return !seen.failing;
}

/* A prepared plugin is initialised but does not serve, so it gets only what it is given. */
static enum plugreg_status upgrade_with_canary(const char *file)
{
    struct plugreg_plugin *canary;
    enum plugreg_status status = plugreg_slot_prepare(slot, file, &canary, NULL);
    if (status)
        return status;
    struct plugreg_plugin *serving = plugreg_slot_pin(slot);
    move_first(CANARIES, serving, canary);
    bool works = show("canary");
    if (!works)
        move_first(CANARIES, canary, serving);
    plugreg_plugin_unpin(serving);
    status = works ? plugreg_slot_commit(slot, canary, NULL) : plugreg_slot_discard(canary);
    show(works ? "handed over" : "canary withdrawn");
    return status;
}

static enum plugreg_status tell_the_story(void)
{
    enum plugreg_status status = plugreg_slot_load(slot, FRAMER_1, NULL);
    if (status)
        return status;
    show("started");
    struct plugreg_plugin *first = plugreg_slot_pin(slot); /* the way back */
    if (!(status = upgrade_with_canary(FRAMER_2)) && !(status = upgrade_with_canary(FRAMER_3)) &&
        !(status = plugreg_slot_commit(slot, first, NULL)))
        show("rolled back");
    plugreg_plugin_unpin(first);
    return status;
}

int main(void)
{
    struct plugreg_slot_spec spec = {
        .size = sizeof spec,
        .name = "framer",
        .versions = (const struct plugreg_version[]){{"framer_v1", 1}, {0}},
        .live = true,
        .init = init,
        .fini = fini,
        .published = published,
        .retired = retired,
    };
    struct plugreg *registry;
    if (plugreg_create(NULL, &registry, NULL) ||
        plugreg_slot_create(registry, &spec, &slot, NULL) || !traffic_start()) {
        perror("upgrade: cannot start");
        return EXIT_FAILURE;
    }
    enum plugreg_status status = tell_the_story(); /* a failure has been logged */
    uint64_t frames, wrong = traffic_stop(&frames);
    printf("%llu frames on %d connections, %llu out of order or wrongly signed\n",
           (unsigned long long)frames, CONNECTIONS, (unsigned long long)wrong);
    return plugreg_destroy(registry) || status || wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* A host library with one registry, which does what the job's lines say. */
#include <plugreg/plugreg.h>

#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>

PLUGREG_PARAMS(tt, PREFIX);
PLUGREG_PARAM_INT(tt, depth, "DEPTH", 4, "", PLUGREG_RANGE(1, 64), PLUGREG_LIVE,
                  PLUGREG_ALIAS("QUEUE"));
PLUGREG_PARAM_LIVE_STRING(tt, label, "LABEL", NULL, "");
PLUGREG_PARAM_INT(tt, rails, "RAILS", 1, "");

struct codec {
    int (*start)(void);
    int (*value)(void);
};

static struct plugreg *registry;
static struct plugreg_slot *slot;
static struct plugreg_plugin *pinned;
static atomic_int inits, finis, checks, stalls, stalled, refuses;
static sem_t resumed;
static char
    fifo[4096]; /* ends a stall in place of a resume, for a library that is closed meanwhile */

static void stall_if_told(void)
{
    if (!atomic_exchange(&stalls, 0))
        return;
    stalled = 1;
    FILE *test = *fifo ? fopen(fifo, "re") : NULL;
    if (test && fgetc(test) == EOF)
        fclose(test);
    else
        sem_wait(&resumed);
    stalled = 0;
}

static const char *check(const struct plugreg_scope *values)
{
    stall_if_told();
    checks++;
    return tt_rails_in(values) > tt_depth_in(values) ? "each rail needs a place in the queue"
                                                     : NULL;
}
PLUGREG_PARAMS_CHECK(tt, check);

static enum plugreg_status init(void *user, const struct plugreg_plugin *plugin, void **context,
                                char **why)
{
    (void)user;
    (void)context;
    stall_if_told();
    if (refuses)
        return plugreg_fail(why, PLUGREG_REFUSED, "the fabric is down");
    inits++;
    ((const struct codec *)plugreg_plugin_table(plugin))->start();
    return PLUGREG_OK;
}

static void fini(void *user, const struct plugreg_plugin *plugin)
{
    (void)user;
    (void)plugin;
    finis++;
}

static int plain_value(void)
{
    return 7;
}

static void ignore(void *user, enum plugreg_log_level level, const char *name, const char *message)
{
    (void)user;
    (void)level;
    (void)name;
    (void)message;
}

static int create(void)
{
    static const struct plugreg_symbol symbols[] = {
        PLUGREG_SYMBOL(struct codec, start, "codec_start"),
        PLUGREG_SYMBOL(struct codec, value, "codec_value"), PLUGREG_SYMBOLS_END};
    static const struct codec plain = {plain_value, plain_value};
    struct plugreg_slot_spec spec = {.size = sizeof spec,
                                     .name = "fixed",
                                     .symbols = symbols,
                                     .table_size = sizeof(struct codec),
                                     .builtins = (struct plugreg_builtin[]){{"plain", &plain}, {0}},
                                     .quiet = true};
    struct plugreg_options options = {sizeof options,
                                      {.write = ignore, .level = PLUGREG_LOG_ERROR}};
    if (sem_init(&resumed, 0, 0) || plugreg_create(&options, &registry, NULL) ||
        plugreg_slot_create(registry, &spec, &slot, NULL) || plugreg_slot_load(slot, "plain", NULL))
        return -1;
    plugreg_params_attach(registry, &tt_params, NULL);
    spec.name = SLOT;
    spec.variable = PREFIX "PLUGIN";
    spec.live = spec.optional = true;
    spec.init = init;
    spec.fini = fini;
    return (int)plugreg_slot_create(registry, &spec, &slot, NULL);
}

static int destroy(void)
{
    struct plugreg *old = registry;
    registry = NULL;
    return (int)plugreg_destroy(old);
}

__attribute__((destructor)) static void destroy_at_unload(void)
{
    destroy();
}

static int value(void)
{
    struct plugreg_guard guard = plugreg_read_begin();
    const struct codec *codec = plugreg_slot_table(slot, guard);
    int result = codec ? codec->value() : 0;
    plugreg_read_end(guard);
    return result;
}

static int list_vendors(const char *names)
{
    const struct plugreg_vendor_source sources[] = {{PLUGREG_VENDOR_NAMES, names, NULL}, {0}};
    struct plugreg_vendors_spec spec = {.size = sizeof spec, .name = "unread", .sources = sources};
    struct plugreg_vendors *list;
    if (plugreg_vendors_create(registry, &spec, &list, NULL))
        return -1;
    spec.name = "drivers";
    return plugreg_vendors_create(registry, &spec, &list, NULL) ||
           plugreg_vendors_rescan(list, NULL);
}

/* The plugins that have had an init and no fini, once nothing is left to close. */
static int count_started(void)
{
    return registry && plugreg_drain(registry, 30000, NULL) ? -1 : inits - finis;
}

/* clang-format off */
#define ORDERS(X)                                                               \
    X(create, create())                                                         \
    X(destroy, destroy())                                                       \
    X(open, plugreg_control_open(NULL))                                         \
    X(close, plugreg_control_close(NULL))                                       \
    X(value, value())                                                           \
    X(load, plugreg_slot_load(slot, argument, NULL))                            \
    X(ensure, plugreg_slot_ensure(slot, NULL))                                  \
    X(unload, (plugreg_slot_unload(slot), 0))                                   \
    X(remove, plugreg_slot_remove(slot))                                        \
    X(watch, plugreg_slot_watch(slot, NULL))                                    \
    X(pin, !(pinned = plugreg_slot_pin(slot)))                                  \
    X(unpin, (plugreg_plugin_unpin(pinned), 0))                                 \
    X(inits, inits)                                                             \
    X(checks, checks)                                                           \
    X(started, count_started())                                                 \
    X(depth, tt_depth())                                                        \
    X(rails, tt_rails())                                                        \
    X(update, plugreg_param_update(registry, PREFIX "DEPTH", argument, NULL))   \
    X(vendors, list_vendors(argument))                                          \
    X(refuse, !++refuses)                                                       \
    X(stall, !++stalls)                                                         \
    X(stall_on, (snprintf(fifo, sizeof fifo, "%s", argument), !++stalls))       \
    X(stalled, stalled)                                                         \
    X(resume, sem_post(&resumed))
/* clang-format on */

int transport_obey(const char *order, const char *argument)
{
#define OBEY(name, result)     \
    if (!strcmp(order, #name)) \
        return (int)(result);
    ORDERS(OBEY)
    abort();
}

/* A transport in the small: a library that a host dlopens, and that alone links plugreg. */
#include "tests/hosts/transport.h"

#include <plugreg/plugreg.h>

#include <stdlib.h>

#define PLUGIN(id) PLUGIN_DIR "/libhosts-plugin-" #id ".so"

PLUGREG_PARAMS(net, "NET_");
PLUGREG_PARAM_INT(net, depth, "DEPTH", 4, "Queue depth.", PLUGREG_LIVE);
PLUGREG_PARAM_STRING(net, device, "DEVICE", "eth0", "The device.");
PLUGREG_PARAM_LIVE_STRING(net, route, "ROUTE", "via", "Starts with v.");

#ifdef LARGE_TLS
__thread char scratch_of_thread[64 << 10];
#endif

/* These are also names inside plugreg, which a host that links the archive must be free to use. */
int images = 1, writer_lock = 1, diagnose = 1;

static struct plugreg *registry;
static struct plugreg_slot *slot;
static struct plugreg_vendors *vendors;

static void require(bool condition)
{
    if (!condition)
        abort();
}

static const struct table *table_of(const struct plugreg_plugin *plugin)
{
    return plugreg_plugin_table(plugin);
}

static enum plugreg_status init(void *user, const struct plugreg_plugin *plugin, void **context,
                                char **why)
{
    (void)user, (void)context, (void)why;
    table_of(plugin)->init();
    host_event(INIT_HOOK);
    return PLUGREG_OK;
}

static void fini(void *user, const struct plugreg_plugin *plugin)
{
    (void)user;
    host_event(FINI_HOOK);
    table_of(plugin)->fini();
}

static enum plugreg_status admit(void *user, struct plugreg_library *library,
                                 struct plugreg_admission *admission, char **why)
{
    (void)user;
    struct table *(*net_table)(void);
    *(void **)&net_table = plugreg_library_symbol(library, "net_table");
    struct table *table = net_table();
    table->init();
    host_event(ADMIT_HOOK);
    return plugreg_admission_yield(admission, NULL, table, why);
}

static void release(void *user, const struct plugreg_vendor *entries, size_t count)
{
    (void)user, (void)count;
    host_event(RELEASE_HOOK);
    ((struct table *)entries->data)->fini();
}

static void write_log(void *user, enum plugreg_log_level level, const char *name, const char *text)
{
    (void)user, (void)level, (void)name, (void)text;
    host_event(LOG_CALLBACK);
}

static void hear(void *user, const struct plugreg_param_info *before,
                 const struct plugreg_param_info *after)
{
    (void)user, (void)before, (void)after;
    host_event(PARAM_LISTENER);
}

static void start(void)
{
    static const struct plugreg_symbol symbols[] = {
        PLUGREG_SYMBOL(struct table, call, "net_call"),
        PLUGREG_SYMBOL(struct table, init, "net_init"),
        PLUGREG_SYMBOL(struct table, fini, "net_fini"),
        PLUGREG_SYMBOLS_END,
    };
    struct plugreg_slot_spec slot_spec = {
        .size = sizeof slot_spec,
        .name = "net",
        .table_size = sizeof(struct table),
        .symbols = symbols,
        .candidates = (const char *[]){PLUGIN(1), NULL},
        .init = init,
        .fini = fini,
        .library_flags = PLUGREG_LIBRARY_CLEANS_UP,
        .live = true,
    };
    struct plugreg_vendors_spec vendors_spec = {
        .size = sizeof vendors_spec,
        .name = "vendors",
        .sources = (struct plugreg_vendor_source[]){{PLUGREG_VENDOR_NAMES, PLUGIN(3), NULL}, {0}},
        .admit = admit,
        .release = release,
        .library_flags = PLUGREG_LIBRARY_CLEANS_UP,
    };
    struct plugreg_options options = {sizeof options, {write_log, NULL, PLUGREG_LOG_INFO}};
    require(!plugreg_create(&options, &registry, NULL));
    require(!plugreg_slot_create(registry, &slot_spec, &slot, NULL));
    require(!plugreg_vendors_create(registry, &vendors_spec, &vendors, NULL));
    require(!plugreg_params_attach(registry, &net_params, NULL));
    require(!plugreg_params_listen(&net_params, hear, NULL, NULL));
}

static void stop(void)
{
    plugreg_destroy(registry);
}

static size_t count_vendors(void)
{
    struct plugreg_guard guard = plugreg_read_begin();
    const struct plugreg_vendor_view *view = plugreg_vendors_read(vendors, guard);
    size_t count = view->count;
    for (size_t i = 0; i < count; i++)
        require(((const struct table *)view->data[i])->call() >= 3);
    plugreg_read_end(guard);
    return count;
}

static int64_t depth(void)
{
    struct plugreg_guard guard = plugreg_read_begin();
    int64_t value = net_depth_in(plugreg_params_view(&net_params, guard));
    plugreg_read_end(guard);
    return value;
}

static const char *device(void)
{
    return net_device();
}

static int send(void)
{
    plugreg_slot_ensure(slot, NULL);
    count_vendors();
    struct plugreg_guard guard = plugreg_read_begin();
    require(net_depth() > 0 && *net_device() == 'e' && *net_route(guard) == 'v');
    const struct plugreg_slot *found = plugreg_slot_find(registry, "net");
    const struct table *table = found ? plugreg_slot_table(found, guard) : NULL;
    int id = table ? table->call() : 0;
    plugreg_read_end(guard);
    return id;
}

static void in_section(void (*body)(void))
{
    struct plugreg_guard guard = plugreg_read_begin();
    const struct table *table = plugreg_slot_table(slot, guard);
    body();
    require(!table || table->call());
    plugreg_read_end(guard);
}

static void *pin(void)
{
    return plugreg_slot_pin(slot);
}

static int call(void *pinned)
{
    return pinned ? table_of(pinned)->call() : 0;
}

static void unpin(void *pinned)
{
    plugreg_plugin_unpin(pinned);
}

static enum plugreg_status load(const char *path, char **why)
{
    return plugreg_slot_load(slot, path, why);
}

static void unload(void)
{
    plugreg_slot_unload(slot);
}

static enum plugreg_status update(const char *name, const char *text, char **why)
{
    return plugreg_param_update(registry, name, text, why);
}

static enum plugreg_status toggle_vendor(char **why)
{
    if (!plugreg_vendors_remove(vendors, PLUGIN(4), NULL))
        return PLUGREG_OK;
    return plugreg_vendors_add(vendors, PLUGIN(4), why);
}

static enum plugreg_status watch(char **why)
{
    enum plugreg_status status = plugreg_slot_watch(slot, why);
    return status ? status : plugreg_params_watch(registry, why);
}

static enum plugreg_status drain(unsigned timeout_ms, char **why)
{
    return plugreg_drain(registry, timeout_ms, why);
}

static double sum(double a, double b, double c, double d)
{
    struct plugreg_guard guard = plugreg_read_begin();
    struct plugreg_plugin *plugin = plugreg_slot_pin(slot);
    double result = a + b * c + d;
    plugreg_plugin_unpin(plugin);
    plugreg_read_end(guard);
    return result;
}

/* The earliest that a host may run. plugreg must be ready, also where it is linked in. */
__attribute__((constructor(101))) static void read_early(void)
{
    const char *reason = plugreg_read_slow_reason();
    require(!reason || !strstr(reason, "constructor"));
}

__attribute__((constructor)) static void construct(void)
{
    static const struct transport transport = {
        .start = start,
        .stop = stop,
        .send = send,
        .count_vendors = count_vendors,
        .depth = depth,
        .device = device,
        .in_section = in_section,
        .pin = pin,
        .call = call,
        .unpin = unpin,
        .load = load,
        .unload = unload,
        .update = update,
        .toggle_vendor = toggle_vendor,
        .watch = watch,
        .drain = drain,
        .sum = sum,
        .slow_reason = plugreg_read_slow_reason,
    };
    host_welcome(&transport);
    host_event(TRANSPORT_CONSTRUCTOR);
}

__attribute__((destructor)) static void destruct(void)
{
    host_event(TRANSPORT_DESTRUCTOR);
}

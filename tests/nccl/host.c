#include "tests/nccl/host.h"
#include "tests/support/rendezvous.h"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

struct host host;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static char *event_diary, *tried_diary;

static void record(char **diary, const char *first, const char *second)
{
    pthread_mutex_lock(&mutex);
    plugreg_why_append(diary, "%s%s%s;", first, *second ? " " : "", second);
    pthread_mutex_unlock(&mutex);
}

static const char *take(char **diary)
{
    pthread_mutex_lock(&mutex);
    const char *text = format_text("%s", *diary ? *diary : "");
    free(*diary);
    *diary = NULL;
    pthread_mutex_unlock(&mutex);
    return text;
}

const char *events(void)
{
    return take(&event_diary);
}

const char *tried(void)
{
    return take(&tried_diary);
}

size_t count_in(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

const char *events_until(const char *last)
{
    const char *diary = "";
    assert_eventually(strstr(diary = format_text("%s%s", diary, events()), last));
    return diary;
}

static const char *stall_point;

void stall_at(const char *event)
{
    __atomic_store_n(&stall_point, event, __ATOMIC_RELEASE);
}

static void stall_if_asked(const char *name, const char *event)
{
    const char *point = __atomic_load_n(&stall_point, __ATOMIC_ACQUIRE);
    if (point && !strcmp(point, format_text("%s %s", name, event)) &&
        __atomic_exchange_n(&stall_point, NULL, __ATOMIC_RELAXED))
        stall();
}

static void (*constructor_body)(void);

void hooks_library_loaded(void)
{
    if (constructor_body)
        constructor_body();
}

void in_a_constructor(void (*body)(void))
{
    constructor_body = body;
    void *library = dlopen(PLUGIN("nccl_hooks"), RTLD_NOW);
    constructor_body = NULL;
    assert_non_null(library);
    dlclose(library);
}

void plugin_event(const char *name, const char *event)
{
    /* Read first: a test that sees the event may go on to change it. */
    void (*on_event)(const char *, const char *) = host.on_event;
    record(&event_diary, name, event);
    if (on_event)
        on_event(name, event);
    stall_if_asked(name, event);
}

static void trace(void *user, const struct plugreg_nccl_step *step)
{
    (void)user;
    if (step->event == PLUGREG_NCCL_TRYING)
        record(&tried_diary, step->name, "");
}

static int builtin_init(void **context)
{
    *context = NULL;
    return 0;
}

static int ib_devices(void)
{
    return host.ib_devices;
}

static int socket_devices(void)
{
    return 1;
}

static void builtin_finalize(void *context)
{
    (void)context;
}

static const struct table ib = {"IB", builtin_init, ib_devices, NULL, builtin_finalize};
static const struct table sockets = {"Socket", builtin_init, socket_devices, NULL,
                                     builtin_finalize};

static enum plugreg_status init(void *user, struct plugreg_nccl_plugin *plugin, char **why)
{
    (void)user, (void)why;
    plugin_event(plugin->main.name, "init");
    return PLUGREG_OK;
}

static void fini(void *user, const struct plugreg_nccl_plugin *plugin)
{
    (void)user;
    plugin_event(plugin->main.name, "fini");
}

static enum plugreg_status admit(void *user, struct plugreg_nccl_hold *hold, char **why)
{
    (void)user;
    const struct table *table = hold->table;
    if (table->init(&hold->context))
        return plugreg_fail(why, PLUGREG_SYSTEM, "its init failed");
    if (table->devices() > 0)
        return PLUGREG_OK;
    table->finalize(hold->context);
    return plugreg_fail(why, PLUGREG_NOT_FOUND, "it has no devices");
}

static void dismiss(void *user, const struct plugreg_nccl_hold *hold)
{
    (void)user;
    ((const struct table *)hold->table)->finalize(hold->context);
}

int host_setup(void **state)
{
    (void)state;
    static int serial;
    static const void *const networks[] = {&ib, &sockets, NULL};
    static const struct plugreg_nccl_kind *kinds[COUNT(host.kinds) + 1];
    host = (struct host){.options = {.size = sizeof host.options, .kinds = kinds, .trace = trace},
                         .ib_devices = 1};
    for (size_t i = 0; i < COUNT(host.kinds); i++) {
        struct plugreg_nccl_kind *kind = &host.kinds[i];
        assert_true(plugreg_nccl_default_kind(plugreg_nccl_default_kind_name(i), kind));
        kind->init = init;
        kind->fini = fini;
        kind->admit = admit;
        kind->dismiss = dismiss;
        kind->library_flags = PLUGREG_LIBRARY_CLEANS_UP; /* the plugins only report their events */
        kinds[i] = kind;
        unsetenv(kind->variable);
        if (kind->keep_variable)
            unsetenv(kind->keep_variable);
    }
    host_kind("net")->builtins = networks;
    unsetenv("NCCL_NET");
    unsetenv("NCCL_CONF_FILE");

    assert_int_equal(chdir(scratch(format_text("%d-%d/.", getpid(), ++serial))), 0);
    struct plugreg_options options = {.size = sizeof options,
                                      .logger = log_capture(PLUGREG_LOG_WARNING)};
    assert_ok(plugreg_create(&options, &host.registry, &last_why));
    events();
    tried();
    return 0;
}

int host_teardown(void **state)
{
    (void)state;
    host.on_event = NULL;
    restart();
    plugreg_destroy(host.registry);
    return chdir("/");
}

struct plugreg_nccl_kind *host_kind(const char *name)
{
    struct plugreg_nccl_kind *kind = host.kinds;
    while (strcmp(kind->name, name) != 0)
        kind++;
    return kind;
}

struct plugreg_nccl *adapter(void)
{
    if (!host.nccl)
        assert_ok(plugreg_nccl_create(host.registry, &host.options, &host.nccl, &last_why));
    return host.nccl;
}

void restart(void)
{
    plugreg_nccl_destroy(host.nccl);
    host.nccl = NULL;
    assert_ok(plugreg_drain(host.registry, 30000, &last_why));
}

void destroy_adapter(void)
{
    assert_ok(plugreg_nccl_destroy(host.nccl));
    host.nccl = NULL;
}

const char *install(const char *name, const char *file)
{
    char folder[4096];
    assert_non_null(getcwd(folder, sizeof folder));
    return rename_over(format_text(PLUGIN("nccl_%s"), name), format_text("%s/%s", folder, file));
}

struct plugreg_nccl_hold acquire_named(const char *kind, const char *name)
{
    struct plugreg_nccl_hold hold;
    assert_ok(plugreg_nccl_acquire(adapter(), kind, name, NULL, &hold, &last_why));
    return hold;
}

struct plugreg_nccl_hold acquire(const char *kind)
{
    return acquire_named(kind, NULL);
}

void release(struct plugreg_nccl_hold *hold)
{
    assert_ok(plugreg_nccl_release(hold, &last_why));
}

void release_in_a_section(struct plugreg_nccl_hold *hold)
{
    struct plugreg_guard guard = plugreg_read_begin();
    assert_fails(plugreg_nccl_release(hold, &last_why), PLUGREG_WOULD_DEADLOCK, "read section");
    plugreg_read_end(guard);
}

enum plugreg_status try_acquire(const char *kind, const char *name)
{
    struct plugreg_nccl_hold hold;
    enum plugreg_status status =
        plugreg_nccl_acquire(adapter(), kind, name, NULL, &hold, &last_why);
    assert_true(!status || (!hold.table && !hold.plugin));
    assert_int_equal(plugreg_nccl_release(&hold, NULL), PLUGREG_OK);
    return status;
}

struct plugreg_slot *first_slot(const char *kind)
{
    struct plugreg_slot *slot;
    assert_ok(plugreg_nccl_slot(adapter(), kind, &slot, &last_why));
    return slot;
}

const char *name_of(const struct plugreg_nccl_hold *hold)
{
    return hold->table ? ((const struct table *)hold->table)->name : "";
}

const char *chosen(const char *kind, const char *value)
{
    restart();
    tried();
    if (value)
        setenv(host_kind(kind)->variable, value, 1);
    else
        unsetenv(host_kind(kind)->variable);
    struct plugreg_nccl_hold hold = acquire(kind);
    const char *name = format_text("%s", name_of(&hold));
    release(&hold);
    return name;
}

struct plugreg_nccl_hold stall_a_reload(const char *event)
{
    host_kind("net")->live = true;
    install("alpha", "libnccl-net.so");
    struct plugreg_nccl_hold hold = acquire("net");
    assert_ok(plugreg_slot_watch(hold.plugin->slot, &last_why));
    stall_at(event);
    install("next", "libnccl-net.so");
    await_stall();
    return hold;
}

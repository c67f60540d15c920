#include "tests/lifecycle/fixture.h"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

struct plugreg *registry;
struct plugreg_slot *slot;
struct plugreg_vendors *list;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static const char *entries = "";
static int running;
static enum plugreg_status next_failure;

void library_event(enum event event)
{
    raise_event(event);
}

static const char *short_name(const char *path)
{
    return format_text("%.*s", (int)strcspn(basename(path), "."), basename(path));
}

static void record(const char *hook, const char *path)
{
    pthread_mutex_lock(&mutex);
    entries = format_text("%s%s %s;", entries, hook, short_name(path));
    pthread_mutex_unlock(&mutex);
}

const char *diary(void)
{
    pthread_mutex_lock(&mutex);
    const char *taken = entries;
    entries = "";
    pthread_mutex_unlock(&mutex);
    return taken;
}

void fail_next_start(enum plugreg_status status)
{
    __atomic_store_n(&next_failure, status, __ATOMIC_RELAXED);
}

static void count_start(const struct life_table *table, int change)
{
    assert_int_equal(__atomic_add_fetch(table->starts, change, __ATOMIC_RELAXED), change > 0);
    __atomic_add_fetch(&running, change, __ATOMIC_RELAXED);
}

static enum plugreg_status start(const struct life_table *table, enum event event, char **why)
{
    count_start(table, 1);
    raise_event(event);
    enum plugreg_status status = __atomic_exchange_n(&next_failure, PLUGREG_OK, __ATOMIC_RELAXED);
    if (!status)
        return PLUGREG_OK;
    count_start(table, -1);
    return plugreg_fail(why, status, "the hook says no");
}

static enum plugreg_status adapt(void *user, int version, const void *exported, void *table,
                                 char **why)
{
    (void)user, (void)version, (void)why;
    raise_event(ADAPT_HOOK);
    memcpy(table, exported, sizeof(struct life_table));
    return PLUGREG_OK;
}

static enum plugreg_status init(void *user, const struct plugreg_plugin *plugin, void **context,
                                char **why)
{
    (void)user, (void)context;
    record("init", plugreg_plugin_path(plugin));
    return start(plugreg_plugin_table(plugin), INIT_HOOK, why);
}

static void fini(void *user, const struct plugreg_plugin *plugin)
{
    (void)user;
    record("fini", plugreg_plugin_path(plugin));
    raise_event(FINI_HOOK);
    count_start(plugreg_plugin_table(plugin), -1);
}

static enum plugreg_status admit(void *user, struct plugreg_library *library,
                                 struct plugreg_admission *admission, char **why)
{
    (void)user;
    struct life_table *table = plugreg_library_symbol(library, "table_v1");
    const char *path = plugreg_library_describe(library).path;
    record("admit", path);
    enum plugreg_status status = start(table, ADMIT_HOOK, why);
    return status ? status : plugreg_admission_yield(admission, short_name(path), table, why);
}

static void release(void *user, const struct plugreg_vendor *vendor, size_t count)
{
    (void)user, (void)count;
    record("release", vendor->path);
    raise_event(RELEASE_HOOK);
    count_start(vendor->data, -1);
}

static void assert_started(const struct life_table *table)
{
    assert_int_equal(__atomic_load_n(table->starts, __ATOMIC_RELAXED), 1);
}

static void published(void *user, struct plugreg_plugin *plugin)
{
    (void)user;
    record("published", plugreg_plugin_path(plugin));
    raise_event(PUBLISHED_HOOK);
    assert_started(plugreg_plugin_table(plugin));
}

static void retired(void *user, struct plugreg_plugin *plugin, struct plugreg_plugin *successor)
{
    (void)user;
    record(successor ? format_text("%s replaced", short_name(plugreg_plugin_path(successor)))
                     : "retired",
           plugreg_plugin_path(plugin));
    raise_event(RETIRED_HOOK);
    assert_started(plugreg_plugin_table(plugin));
    assert_started(plugreg_plugin_table(successor ? successor : plugin));
}

const struct hooks fixture_hooks = {init, fini, admit, release, published, retired};

static int builtin_starts;
const struct plugreg_builtin fallbacks[] = {{"builtin", &(struct life_table){&builtin_starts}},
                                            {0}};

static struct plugreg_logger capture;

static void write_log(void *user, enum plugreg_log_level level, const char *name, const char *text)
{
    capture.write(user, level, name, text);
    raise_event(LOG_CALLBACK);
}

struct plugreg *make_registry(void)
{
    struct plugreg_options options = {.size = sizeof options, .logger.write = write_log};
    struct plugreg *made;
    assert_ok(plugreg_create(&options, &made, &last_why));
    return made;
}

void scenario_set_up(void)
{
    assert_int_equal(chdir(scratch(format_text("%d/.", getpid()))), 0);
    for (const char *name = "abcd"; *name; name++)
        copy_over(PLUGIN("life-plain"), format_text("%c.so", *name));
    copy_over(PLUGIN("life-kept"), "kept.so");
    capture = log_capture(PLUGREG_LOG_WARNING);
    plugreg_set_process_logger(&capture);
    registry = make_registry();
}

struct plugreg_slot *make_slot(struct plugreg *owner, struct plugreg_slot_spec spec)
{
    static const struct plugreg_version versions[] = {{"table_v2", 2}, {"table_v1", 1}, {0}};
    static const char *const candidates[] = {"./a.so", NULL};
    spec.size = sizeof spec;
    spec.name = spec.name ? spec.name : "net";
    spec.versions = versions;
    spec.table_size = sizeof(struct life_table);
    spec.candidates = spec.candidates ? spec.candidates : candidates;
    spec.adapt = adapt;
    spec.library_flags = PLUGREG_LIBRARY_CLEANS_UP; /* the plugins only report their events */
    spec.init = spec.init ? spec.init : init;
    spec.fini = spec.fini ? spec.fini : fini;
    struct plugreg_slot *made;
    assert_ok(plugreg_slot_create(owner, &spec, &made, &last_why));
    return made;
}

struct plugreg_vendors *make_list(const char *files, const struct hooks *hooks)
{
    const struct plugreg_vendor_source sources[] = {{PLUGREG_VENDOR_NAMES, files, NULL}, {0}};
    struct plugreg_vendors_spec spec = {.size = sizeof spec,
                                        .name = "drivers",
                                        .sources = sources,
                                        .admit = hooks->admit,
                                        .release = hooks->release,
                                        .library_flags = PLUGREG_LIBRARY_CLEANS_UP};
    struct plugreg_vendors *made;
    assert_ok(plugreg_vendors_create(registry, &spec, &made, &last_why));
    return made;
}

const char *serving(struct plugreg_slot *of)
{
    struct plugreg_plugin *plugin = plugreg_slot_pin(of);
    if (!plugin)
        return "";
    assert_started(plugreg_plugin_table(plugin));
    const char *name = short_name(plugreg_plugin_path(plugin));
    plugreg_plugin_unpin(plugin);
    return name;
}

const char *listed(struct plugreg_vendors *of)
{
    const char *names = "";
    struct plugreg_guard guard = plugreg_read_begin();
    const struct plugreg_vendor_view *view = plugreg_vendors_read(of, guard);
    for (size_t i = 0; i < view->count; i++) {
        assert_started(view->data[i]);
        names = format_text("%s%s;", names, view->entries[i]->name);
    }
    plugreg_read_end(guard);
    return names;
}

void ensure_slot(void)
{
    assert_ok(plugreg_slot_ensure(slot, &last_why));
    assert_string_not_equal(serving(slot), "");
}

void ensure_list(void)
{
    assert_ok(plugreg_vendors_ensure(list, &last_why));
}

void unload_slot(void)
{
    plugreg_slot_unload(slot);
}

void drain_registry(void)
{
    assert_ok(plugreg_drain(registry, DRAIN_MS, &last_why));
}

void destroy_registry(void)
{
    assert_ok(plugreg_destroy(registry));
    assert_int_equal(__atomic_load_n(&running, __ATOMIC_RELAXED), 0);
}

void watch_slot(void)
{
    ensure_slot();
    assert_ok(plugreg_slot_watch(slot, &last_why));
}

void renew_watched_file(void)
{
    /* With a byte more, since the same content would not be loaded. */
    size_t size;
    const char *bytes = read_bytes("a.so", &size);
    write_bytes("a.new", bytes, size + 1);
    assert_int_equal(rename("a.new", "a.so"), 0);
}

static void *hooks_library;

const struct hooks *open_hooks(void)
{
    hooks_library = dlopen(PLUGIN("life-hooks"), RTLD_NOW);
    assert_non_null(hooks_library);
    return dlsym(hooks_library, "library_hooks");
}

void close_hooks(void)
{
    assert_int_equal(dlclose(hooks_library), 0);
}

static void in_library(enum event event, void (*body)(void))
{
    unsigned before = raised(event);
    once_on(event, body);
    open_hooks();
    close_hooks();
    assert_int_equal(raised(event), before + 1);
}

void in_constructor(void (*body)(void))
{
    in_library(LIBRARY_CONSTRUCTOR, body);
}

void in_destructor(void (*body)(void))
{
    in_library(LIBRARY_DESTRUCTOR, body);
}

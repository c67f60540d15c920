#include "tests/reads/every_read.h"

#include "tests/reads/confine.h"
#include "tests/support/support.h"

#include <plugreg/params.h>
#include <plugreg/plugreg.h>
#include <plugreg/vendors.h>

PLUGREG_PARAMS(own, "READ_ONLY_");
PLUGREG_PARAM_INT(own, integer, "INT", -1, "An int.", PLUGREG_LIVE);
PLUGREG_PARAM_UINT(own, natural, "UINT", 2, "A uint.");
PLUGREG_PARAM_SIZE(own, size, "SIZE", 3, "A size.");
PLUGREG_PARAM_DURATION(own, duration, "DURATION", 4, "A duration.");
PLUGREG_PARAM_BOOL(own, flag, "BOOL", true, "A bool.");
PLUGREG_PARAM_BOOL_OR_AUTO(own, automatic, "AUTO", PLUGREG_AUTO, "A bool or auto.");
PLUGREG_PARAM_ENUM(own, choice, "ENUM", 5, "An enum.", PLUGREG_CHOICE("five", 5));
PLUGREG_PARAM_DOUBLE(own, real, "DOUBLE", 0.5, "A double.");
PLUGREG_PARAM_STRING(own, string, "STRING", "s", "A string.");
PLUGREG_PARAM_LIST(own, list, "LIST", "eth", "A list.");
PLUGREG_PARAM_LIVE_STRING(own, live_string, "LIVE_STRING", "s", "A live string.");
PLUGREG_PARAM_LIVE_LIST(own, live_list, "LIVE_LIST", "eth", "A live list.");

struct codec {
    int (*encode)(int);
};

static struct plugreg *registry;
static struct plugreg_slot *slot;
static struct plugreg_vendors *vendors;
static struct plugreg_scope *scope;

static void expect(bool condition)
{
    if (!condition)
        abort();
}

static void call(const struct codec *codec)
{
    expect(codec->encode(10) > 10);
}

static void guarded_call(void)
{
    struct plugreg_guard outer = plugreg_read_begin(), inner = plugreg_read_begin();
    call(plugreg_slot_table(slot, inner));
    plugreg_read_end(inner);
    call(plugreg_plugin_table(plugreg_slot_plugin(slot, outer)));
    plugreg_read_end(outer);
}

static void refresh(void)
{
    struct plugreg_guard guard = plugreg_read_begin();
    plugreg_read_refresh(guard);
    call(plugreg_slot_table(slot, guard));
    plugreg_read_end(guard);
}

static void pin_and_unpin(void)
{
    struct plugreg_plugin *plugin = plugreg_slot_pin(slot);
    plugreg_plugin_pin(plugin);
    plugreg_plugin_unpin(plugin);
    call(plugreg_plugin_table(plugin));
    plugreg_plugin_unpin(plugin);
}

static void ensure_when_loaded(void)
{
    expect(!plugreg_slot_ensure(slot, NULL) && !plugreg_vendors_ensure(vendors, NULL));
}

static void slot_lookup(void)
{
    expect(plugreg_slot_find(registry, "codec") == slot);
    expect(!plugreg_slot_find(registry, "absent"));
}

static void vendor_walk_find_and_pin(void)
{
    struct plugreg_guard guard = plugreg_read_begin();
    const struct plugreg_vendor_view *view = plugreg_vendors_read(vendors, guard);
    expect(plugreg_vendors_serial(vendors) > 0 && view->count > 0);
    expect(!plugreg_vendor_find(view, "absent"));
    for (size_t i = 0; i < view->count; i++) {
        const struct plugreg_vendor *entry = view->entries[i];
        expect(plugreg_vendor_find(view, entry->name) == entry && entry->data == view->data[i]);
        plugreg_vendor_pin(entry);
        plugreg_vendor_unpin(entry);
    }
    plugreg_read_end(guard);
}

static bool lets_eth_through(const struct plugreg_filter *list)
{
    return plugreg_filter_match(list, "eth0", 1) && !plugreg_filter_match(list, "ib0", 1);
}

static void each_parameter_type(void)
{
    expect(own_integer() < 0 && own_natural() == 2 && own_size() == 3 && own_duration() == 4);
    expect(own_flag() && own_automatic() == PLUGREG_AUTO && own_choice() == 5 && own_real() == 0.5);
    expect(*own_string() == 's' && lets_eth_through(own_list()));
    struct plugreg_guard guard = plugreg_read_begin();
    expect(*own_live_string(guard) == 's' && lets_eth_through(own_live_list(guard)));
    plugreg_read_end(guard);
}

static void read_in(const struct plugreg_scope *in, uint64_t natural, struct plugreg_guard guard)
{
    expect(own_integer_in(in) < 0 && own_natural_in(in) == natural && own_size_in(in) == 3);
    expect(own_duration_in(in) == 4 && own_flag_in(in) && own_automatic_in(in) == PLUGREG_AUTO);
    expect(own_choice_in(in) == 5 && own_real_in(in) == 0.5);
    expect(*own_string_in(in) == 's' && lets_eth_through(own_list_in(in)));
    expect(*own_live_string_in(in, guard) == 's' && lets_eth_through(own_live_list_in(in, guard)));
}

static void scopes_and_views(void)
{
    struct plugreg_guard guard = plugreg_read_begin();
    read_in(scope, 20, guard);
    read_in(plugreg_scope_view(scope, guard), 20, guard);
    read_in(plugreg_params_view(&own_params, guard), 2, guard);
    plugreg_read_end(guard);
}

static void parameter_lookup(void)
{
    struct plugreg_guard guard = plugreg_read_begin();
    expect(plugreg_param_find(registry, "READ_ONLY_SIZE", guard)->value.natural == 3);
    expect(!plugreg_param_find(registry, "READ_ONLY_ABSENT", guard));
    expect(plugreg_param_describe(&own_size_param, NULL, guard)->value.natural == 3);
    expect(!plugreg_param_is_set(&own_size_param));
    plugreg_read_end(guard);
}

/* clang-format off */
#define NAMED(function) {#function, function}
/* clang-format on */

const struct named_function every_read[] = {
    NAMED(guarded_call),        NAMED(refresh),
    NAMED(pin_and_unpin),       NAMED(ensure_when_loaded),
    NAMED(slot_lookup),         NAMED(vendor_walk_find_and_pin),
    NAMED(each_parameter_type), NAMED(scopes_and_views),
    NAMED(parameter_lookup),    {NULL, NULL},
};

/* Up and down again, as a reference count goes. */
static void count_at(const void *address)
{
    __atomic_fetch_add((volatile char *)address, 1, __ATOMIC_RELAXED);
    __atomic_fetch_sub((volatile char *)address, 1, __ATOMIC_RELAXED);
}

static void counter_in_plugin(void)
{
    count_at(plugreg_slot_pin(slot));
}

static void counter_in_registry(void)
{
    count_at(registry);
}

static void counter_in_parameter(void)
{
    count_at(&own_integer_param);
}

static void counter_in_liburcu(void)
{
    count_at(plugreg_places_.grace);
}

static void counter_of_next_reader(void)
{
    *(volatile char *)((uintptr_t)plugreg_read_counter_() ^ 128) ^= 1;
}

static void lock_in_libplugreg(void)
{
    plugreg_slot_unwatch(slot);
}

static void allocation(void)
{
    void *volatile memory = malloc(1);
    free(memory);
}

const struct named_function shared_writes[] = {
    NAMED(counter_in_plugin),
    NAMED(counter_in_registry),
    NAMED(counter_in_parameter),
    NAMED(counter_in_liburcu),
    NAMED(counter_of_next_reader),
    NAMED(lock_in_libplugreg),
    NAMED(allocation),
    {NULL, NULL},
};

void every_read_prepare(void)
{
    static const struct plugreg_symbol symbols[] = {
        PLUGREG_SYMBOL(struct codec, encode, "codec_encode"), PLUGREG_SYMBOLS_END};
    struct plugreg_slot_spec spec = {.size = sizeof spec,
                                     .name = "codec",
                                     .symbols = symbols,
                                     .table_size = sizeof(struct codec),
                                     .live = true};
    struct plugreg_vendors_spec vendors_spec = {.size = sizeof vendors_spec, .name = "codecs"};
    struct plugreg_assignment override = {"READ_ONLY_UINT", "20"};
    assert_ok(plugreg_create(NULL, &registry, &last_why));
    assert_ok(plugreg_slot_create(registry, &spec, &slot, &last_why));
    assert_ok(plugreg_slot_load(slot, PLUGIN("codec-one"), &last_why));
    assert_ok(plugreg_vendors_create(registry, &vendors_spec, &vendors, &last_why));
    assert_ok(plugreg_vendors_add(vendors, PLUGIN("codec-one"), &last_why));
    assert_ok(plugreg_params_attach(registry, &own_params, &last_why));
    assert_ok(plugreg_scope_create(&own_params, &override, 1, &scope, &last_why));

    for (const struct named_function *read = every_read; read->name; read++)
        read->run();

    struct plugreg_assignment updates[] = {{"READ_ONLY_INT", "-2"},
                                           {"READ_ONLY_LIVE_STRING", "second"},
                                           {"READ_ONLY_LIVE_LIST", "eth,lo"}};
    assert_ok(plugreg_slot_load(slot, PLUGIN("codec-two"), &last_why));
    assert_ok(plugreg_vendors_add(vendors, PLUGIN("codec-two"), &last_why));
    assert_ok(plugreg_params_update(registry, updates, COUNT(updates), &last_why));
    assert_ok(plugreg_drain(registry, 60000, &last_why));

    struct plugreg_plugin *plugin = plugreg_slot_pin(slot);
    sample_pins = *PLUGREG_PLUGIN_PINS_(plugin);
    plugreg_plugin_unpin(plugin);
}

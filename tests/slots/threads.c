/* Swaps under many readers. ./dev test also runs this under both sanitizers. */
#include "tests/slots/fixture.h"

#include <sched.h>

enum {
    READERS = 64,
    WRITERS = 2,
    SWAPS_EACH = 200
};

struct traffic {
    struct plugreg_slot *slot;
    int writers_done, errors, open_plugins;
    unsigned long calls;
    struct plugreg_plugin *handed_over; /* a pin that another thread will drop */
};

static enum plugreg_status init(void *user, const struct plugreg_plugin *plugin, void **context,
                                char **why)
{
    (void)why;
    const struct codec *codec = plugreg_plugin_table(plugin);
    *context = memcpy(malloc(sizeof(int)), codec->id, sizeof(int));
    __atomic_fetch_add(&((struct traffic *)user)->open_plugins, 1, __ATOMIC_RELAXED);
    return PLUGREG_OK;
}

static void fini(void *user, const struct plugreg_plugin *plugin)
{
    free(plugreg_plugin_context(plugin));
    __atomic_fetch_sub(&((struct traffic *)user)->open_plugins, 1, __ATOMIC_RELAXED);
}

static void check(struct traffic *traffic, const struct plugreg_plugin *plugin)
{
    const struct codec *codec = plugreg_plugin_table(plugin);
    if (codec->encode(100) != 100 + *(const int *)plugreg_plugin_context(plugin))
        __atomic_fetch_add(&traffic->errors, 1, __ATOMIC_RELAXED);
    __atomic_fetch_add(&traffic->calls, 1, __ATOMIC_RELAXED);
}

static bool is_running(const struct traffic *traffic)
{
    return __atomic_load_n(&traffic->writers_done, __ATOMIC_RELAXED) < WRITERS;
}

/* Each reader yields while it holds a plugin, so that swaps land in the middle. */
static void read_guarded(struct traffic *traffic)
{
    while (is_running(traffic)) {
        struct plugreg_guard guard = plugreg_read_begin();
        const struct plugreg_plugin *plugin = plugreg_slot_plugin(traffic->slot, guard);
        const struct codec *codec = plugreg_slot_table(traffic->slot, guard);
        sched_yield();
        check(traffic, plugin);
        if (codec->encode(0) != *codec->id)
            __atomic_fetch_add(&traffic->errors, 1, __ATOMIC_RELAXED);
        plugreg_read_end(guard);
    }
}

static void read_refreshed(struct traffic *traffic)
{
    struct plugreg_guard guard = plugreg_read_begin();
    for (; is_running(traffic); plugreg_read_refresh(guard)) {
        const struct plugreg_plugin *plugin = plugreg_slot_plugin(traffic->slot, guard);
        sched_yield();
        check(traffic, plugin);
    }
    plugreg_read_end(guard);
}

static void read_pinned(struct traffic *traffic)
{
    while (is_running(traffic)) {
        struct plugreg_plugin *plugin = __atomic_exchange_n(
            &traffic->handed_over, plugreg_slot_pin(traffic->slot), __ATOMIC_ACQ_REL);
        sleep_ms(5);
        check(traffic, plugin);
        plugreg_plugin_unpin(plugin);
    }
}

static void swap(struct traffic *traffic)
{
    static const char *const names[] = {PLUGIN("codec-one"), PLUGIN("codec-two"),
                                        PLUGIN("codec-kept"), "plain"};
    for (size_t swaps = 0; swaps < SWAPS_EACH;) {
        enum plugreg_status status =
            plugreg_slot_load(traffic->slot, names[swaps % COUNT(names)], NULL);
        /* On a loaded machine the readers may well be slower than the wait for them. */
        if (status == PLUGREG_BACKLOG_FULL || status == PLUGREG_TIMEOUT)
            continue;
        __atomic_fetch_add(&traffic->errors, status != PLUGREG_OK, __ATOMIC_RELAXED);
        swaps++;
        sleep_ms(1);
    }
    __atomic_fetch_add(&traffic->writers_done, 1, __ATOMIC_RELAXED);
}

static void run(void *traffic, size_t number)
{
    static void (*const readers[])(struct traffic *) = {read_guarded, read_refreshed, read_pinned};
    (number < WRITERS ? swap : readers[number % COUNT(readers)])(traffic);
}

static void swaps_never_disturb_readers(void **state)
{
    (void)state;
    static struct traffic traffic;
    traffic.slot = SLOT(.live = true, .builtins = codec_builtins, .init = init, .fini = fini,
                        .user = &traffic);
    assert_loads(traffic.slot, NULL);
    traffic.handed_over = plugreg_slot_pin(traffic.slot);
    threads_join(threads_start(WRITERS + READERS, run, &traffic));
    plugreg_plugin_unpin(traffic.handed_over);
    assert_drains();
    assert_int_equal(traffic.errors, 0);
    assert_true(traffic.calls > READERS);
    assert_int_equal(traffic.open_plugins, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {registry_test(swaps_never_disturb_readers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

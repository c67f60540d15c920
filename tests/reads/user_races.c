/*
 * What plugreg tells ThreadSanitizer must be enough to keep a correct host clean, and not so much
 * that it hides the host's real races. Each case runs as a program of its own.
 */
#include "tests/support/support.h"

#include <plugreg/plugreg.h>

static struct plugreg *registry;
static struct plugreg_slot *slot;
/* ThreadSanitizer remembers four accesses to each 8 bytes, so a neighbour would push ours out. */
static _Alignas(8) volatile int context;
static const char *program;

/* Orders the threads in time, in a way that ThreadSanitizer does not count as ordering. */
static _Alignas(8) int stage;

static void advance(void)
{
    __atomic_fetch_add(&stage, 1, __ATOMIC_RELAXED);
}

static void await(int wanted)
{
    while (__atomic_load_n(&stage, __ATOMIC_RELAXED) < wanted)
        sleep_ms(1);
}

static enum plugreg_status init(void *user, const struct plugreg_plugin *plugin, void **result,
                                char **why)
{
    (void)user, (void)plugin, (void)why;
    context = 1;
    *result = (void *)&context;
    return PLUGREG_OK;
}

static void fini(void *user, const struct plugreg_plugin *plugin)
{
    (void)user, (void)plugin;
    context = 0;
}

static void use(const volatile int *given)
{
    if (!*given)
        abort();
}

static void use_in_section(void)
{
    struct plugreg_guard guard = plugreg_read_begin();
    use(plugreg_plugin_context(plugreg_slot_plugin(slot, guard)));
    plugreg_read_end(guard);
}

static void use_while_pinned(void)
{
    struct plugreg_plugin *plugin = plugreg_slot_pin(slot);
    use(plugreg_plugin_context(plugin));
    plugreg_plugin_unpin(plugin);
}

static void write_in_section(void)
{
    struct plugreg_guard guard = plugreg_read_begin();
    *(volatile int *)plugreg_plugin_context(plugreg_slot_plugin(slot, guard)) = 2;
    plugreg_read_end(guard);
}

static void use_after_section(void)
{
    struct plugreg_guard guard = plugreg_read_begin();
    const int *given = plugreg_plugin_context(plugreg_slot_plugin(slot, guard));
    plugreg_read_end(guard);
    use(given);
}

static void use_after_unpin(void)
{
    struct plugreg_plugin *plugin = plugreg_slot_pin(slot);
    const int *given = plugreg_plugin_context(plugin);
    plugreg_plugin_unpin(plugin);
    use(given);
}

static const struct host {
    const char *name;
    void (*readers[2])(void);
} hosts[] = {
    {"correct", {use_in_section, use_while_pinned}},
    {"racing-readers", {write_in_section, use_in_section}},
    {"late-use", {use_in_section, use_after_section}},
    {"unpinned-use", {use_in_section, use_after_unpin}},
};

/* A thread's first read and its exit take liburcu's lock, so they come before and after it all. */
static void read_in_turn(void *host, size_t number)
{
    plugreg_thread_warm_up();
    advance();
    await(3 + (int)number);
    ((const struct host *)host)->readers[number]();
    advance();
    await(6);
}

static void run_host(const struct host *host)
{
    static const int table;
    static const struct plugreg_version versions[] = {{"table", 1}, {NULL, 0}};
    static const struct plugreg_builtin builtins[] = {{"own", &table}, {NULL, NULL}};
    struct plugreg_slot_spec spec = {.size = sizeof spec,
                                     .name = "slot",
                                     .table_size = sizeof table,
                                     .versions = versions,
                                     .builtins = builtins,
                                     .init = init,
                                     .fini = fini};
    assert_ok(plugreg_create(NULL, &registry, &last_why));
    assert_ok(plugreg_slot_create(registry, &spec, &slot, &last_why));
    struct threads *readers = threads_start(2, read_in_turn, (void *)host);
    await(2);
    assert_ok(plugreg_slot_load(slot, "own", &last_why));
    advance();
    await(5);
    assert_ok(plugreg_slot_close(slot, 60000, &last_why));
    advance();
    threads_join(readers);
    plugreg_destroy(registry);
}

static void a_correct_host_is_clean(void **state)
{
    (void)state;
    struct outcome outcome = run_command("'%s' correct", program);
    assert_string_equal(outcome.err, "");
    assert_int_equal(outcome.status, 0);
}

static void assert_race(const char *host)
{
    struct outcome outcome = run_command("TSAN_OPTIONS=halt_on_error=1 '%s' %s", program, host);
    assert_contains(outcome.err, "ThreadSanitizer: data race");
    assert_contains(outcome.err, "global 'context'");
}

static void a_race_between_readers_is_reported(void **state)
{
    (void)state;
    assert_race("racing-readers");
}

static void a_use_after_the_section_is_reported(void **state)
{
    (void)state;
    assert_race("late-use");
}

static void a_use_after_the_unpin_is_reported(void **state)
{
    (void)state;
    assert_race("unpinned-use");
}

int main(int argc, char **argv)
{
    program = argv[0];
    for (size_t i = 0; argc > 1 && i < COUNT(hosts); i++) {
        if (!strcmp(argv[1], hosts[i].name)) {
            run_host(&hosts[i]);
            return 0;
        }
    }
#ifndef UNDER_TSAN
    puts("skipped: this needs a ThreadSanitizer build; see ./dev sanitize");
    return EXIT_SKIPPED;
#endif
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_correct_host_is_clean),
        cmocka_unit_test(a_race_between_readers_is_reported),
        cmocka_unit_test(a_use_after_the_section_is_reported),
        cmocka_unit_test(a_use_after_the_unpin_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

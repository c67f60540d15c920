/* Failures that users of NCCL, RCCL and their like have reported, each with its report. */
#include "tests/nccl/host.h"

#include <pthread.h>

#define THREADS 16

/* NVIDIA/nccl#1978 */
static void second_communicator_gets_the_same_plugin(void **state)
{
    (void)state;
    install("all", "libnccl-net.so");
    install("alpha", "libnccl-net-foo.so");
    setenv("NCCL_NET_PLUGIN", "foo", 1);
    for (int i = 0; i < 2; i++) {
        assert_ok(try_acquire("net", NULL));
        assert_string_equal(events(),
                            "alpha loaded;alpha init;alpha finalize;alpha fini;alpha unloaded;");
    }
}

/* aws/aws-ofi-nccl#932 */
static void borrowed_library_stays_until_its_last_user_goes(void **state)
{
    (void)state;
    const char *path = install("all", "libnccl-net.so");
    for (int first = 0; first < 2; first++) {
        struct plugreg_nccl_hold holds[2];
        holds[0] = acquire("net");
        holds[1] = acquire("tuner");
        release(&holds[first]);
        assert_true(((const struct table *)holds[!first].table)->owns(holds[!first].context));
        assert_int_equal(count_in(events(), "unloaded"), 0);
        release(&holds[!first]);
        assert_int_equal(count_in(events(), "unloaded"), 1);
        assert_int_equal(count_mappings(path), 0);
    }
}

static struct plugreg_nccl_hold holds[THREADS];

static void acquire_one(void *kind, size_t number)
{
    plugreg_nccl_acquire(host.nccl, kind, NULL, NULL, &holds[number], NULL);
}

static void release_one(void *user, size_t number)
{
    (void)user;
    plugreg_nccl_release(&holds[number], NULL);
}

static void acquire_together(const char *kind, const char *expected)
{
    adapter();
    threads_join(threads_start(THREADS, acquire_one, (void *)kind));
    for (size_t i = 0; i < THREADS; i++)
        assert_string_equal(name_of(&holds[i]), expected);
}

/* NVIDIA/nccl#2261 */
static void tuner_unloads_whoever_releases_last(void **state)
{
    (void)state;
    const char *path = install("tuner", "libnccl-tuner.so");
    acquire_together("tuner", "tuner");
    threads_join(threads_start(THREADS, release_one, NULL));
    assert_ok(plugreg_drain(host.registry, 30000, &last_why));
    assert_int_equal(count_mappings(path), 0);
    assert_int_equal(count_in(events(), "tuner fini"), 1);
}

/* NVIDIA/nccl#1732 */
static void paths_are_used_as_given(void **state)
{
    (void)state;
    const char *values[] = {"./x.so", install("alpha", "x.so"), "libx.so", "x"};
    install("alpha", "libx.so");
    install("alpha", "libnccl-net-x.so");
    for (size_t i = 0; i < COUNT(values); i++)
        assert_string_equal(chosen("net", values[i]), "alpha");

    chosen("net", "./y.so");
    assert_string_equal(tried(), "./y.so;");
    assert_null(strstr(log_take(), "libnccl-net"));
    chosen("net", "y");
    assert_string_equal(tried(), "y;libnccl-net-y.so;librccl-net-y.so;");
    const char *log = log_take();
    assert_contains(log, "libnccl-net-y.so");
    assert_contains(log, "librccl-net-y.so");
}

/* awslabs/awsome-distributed-ai#292 */
static void missing_dependency_is_not_a_missing_plugin(void **state)
{
    (void)state;
    install("needy", "libnccl-net-needy.so");
    install("needy", "libnccl-net.so");
    for (int named = 0; named < 2; named++) {
        host.options.strict = false;
        assert_string_equal(chosen("net", named ? "needy" : NULL), "IB");
        assert_contains(log_take(), "libnccl_needy_fabric.so");
        restart();
        host.options.strict = true;
        assert_fails(try_acquire("net", NULL), PLUGREG_MISSING_DEPENDENCY,
                     "libnccl_needy_fabric.so");
    }
}

/* ROCm/rccl#1768 */
static void prefixes_are_tried_in_the_declared_order(void **state)
{
    (void)state;
    const char *path = install("all", "librccl-net.so");
    struct plugreg_nccl_hold hold = acquire("net");
    assert_string_equal(hold.plugin->path, path);
    release(&hold);
    install("alpha", "libnccl-net.so");
    assert_string_equal(chosen("net", NULL), "alpha");
    host_kind("net")->prefixes = (const char *const[]){"librccl-net", "libnccl-net", NULL};
    assert_string_equal(chosen("net", NULL), "all");
    assert_int_equal(remove(path), 0);
    assert_string_equal(chosen("net", NULL), "alpha");
}

/* NVIDIA/nccl#513 and #1292; NVIDIA/nvshmem#32 */
static void version_mismatch_names_both_sides_and_the_file(void **state)
{
    (void)state;
    const char *path = install("old", "libnccl-net.so");
    struct plugreg_nccl_hold hold = acquire("net");
    assert_int_equal(hold.warning, PLUGREG_WRONG_VERSION);
    const char *log = log_take(),
               *parts[] = {path, "ncclNetPlugin_v4", "ncclNetPlugin_v12", "ncclNetPlugin_v6"};
    for (size_t i = 0; i < COUNT(parts); i++) {
        assert_contains(hold.warning_text, parts[i]);
        assert_contains(log, parts[i]);
    }
    release(&hold);
    assert_string_equal(chosen("net", PLUGIN("nccl_beta")), "beta");
    assert_string_equal(log_take(), "");
}

/* NVIDIA/nccl#162 */
static void absent_default_is_quiet_and_absent_name_is_not(void **state)
{
    (void)state;
    struct plugreg_nccl_hold hold = acquire("net");
    assert_int_equal(hold.warning, PLUGREG_OK);
    assert_string_equal(log_take(), "");
    release(&hold);
    restart();
    setenv("NCCL_NET_PLUGIN", "libnccl-net.so", 1);
    hold = acquire("net");
    assert_int_equal(hold.warning, PLUGREG_NOT_FOUND);
    assert_contains(log_take(), "warning net: NCCL_NET_PLUGIN names 'libnccl-net.so'");
    release(&hold);
}

/* NVIDIA/nccl#1881 */
static void plugin_without_devices_is_finalised_once_and_not_used(void **state)
{
    (void)state;
    setenv("NCCL_NET_PLUGIN", PLUGIN("nccl_bare") "," PLUGIN("nccl_alpha"), 1);
    struct plugreg_nccl_hold hold = acquire("net");
    assert_string_equal(name_of(&hold), "alpha");
    assert_string_equal(
        events(),
        "bare loaded;bare init;bare finalize;bare fini;bare unloaded;alpha loaded;alpha init;");
    release(&hold);
}

/* ofiwg/libfabric#3282 */
static void putenv_string_outlives_the_release(void **state)
{
    (void)state;
    host_kind("net")->library_flags = 0;
    assert_string_equal(chosen("net", PLUGIN("nccl_putenv")), "untidy");
    assert_string_equal(getenv("UNTIDY_PLUGIN"), "was here");
}

static void use_and_release(void *user, size_t number)
{
    acquire_one("net", number);
    release_one(user, number);
}

/* open-mpi/ompi#10215 */
static void key_destructor_outlives_the_release(void **state)
{
    (void)state;
    host_kind("net")->library_flags = 0;
    setenv("NCCL_NET_PLUGIN", PLUGIN("nccl_key"), 1);
    adapter();
    threads_join(threads_start(1, use_and_release, NULL));
    assert_string_equal(events(), "untidy init;untidy fini;untidy thread exit;");
}

static size_t calls_back;

static void call_back(const char *name, const char *event)
{
    if (strcmp(name, "tuner") != 0 && strcmp(event, "finalize") != 0) {
        struct plugreg_nccl_hold hold;
        if (!plugreg_nccl_acquire(host.nccl, "tuner", NULL, NULL, &hold, NULL) && hold.table &&
            !plugreg_nccl_release(&hold, NULL))
            __atomic_add_fetch(&calls_back, 1, __ATOMIC_RELAXED);
    }
}

/* openucx/ucx#9532 and #3517 */
static void plugin_code_and_hooks_may_call_the_adapter(void **state)
{
    (void)state;
    install("tuner", "libnccl-tuner.so");
    host.on_event = call_back;
    assert_string_equal(chosen("net", PLUGIN("nccl_alpha")), "alpha");
    assert_int_equal(calls_back, 4); /* constructor, init, fini, destructor */

    events();
    assert_string_equal(chosen("net", PLUGIN("nccl_threaded")), "threaded");
    assert_int_equal(calls_back, 8); /* init, the helper thread, fini, destructor */
    const char *diary = events();
    assert_contains(strstr(diary, "threaded helper ends"), "threaded fini");
    assert_contains(strstr(diary, "threaded fini"), "threaded unloaded");
}

static enum plugreg_status inner_status;

static void acquire_own_kind(const char *name, const char *event)
{
    (void)name;
    struct plugreg_nccl_hold hold;
    if (!strcmp(event, "loaded"))
        inner_status = plugreg_nccl_acquire(host.nccl, "net", NULL, NULL, &hold, NULL);
}

static void constructor_that_acquires_its_own_kind_gets_an_error(void **state)
{
    (void)state;
    host.on_event = acquire_own_kind;
    assert_string_equal(chosen("net", PLUGIN("nccl_alpha")), "alpha");
    assert_int_equal(inner_status, PLUGREG_WOULD_DEADLOCK);
}

static void unload(void *slot, size_t number)
{
    (void)number;
    plugreg_slot_unload(slot);
}

/* open-mpi/ompi#5094 */
static void cached_table_lives_until_its_release(void **state)
{
    (void)state;
    const char *path = install("tuner", "libnccl-tuner.so");
    struct plugreg_nccl_hold hold = acquire("tuner");
    struct plugreg_slot *slot = hold.plugin->slot;
    threads_join(threads_start(1, unload, slot));
    assert_fails(plugreg_drain(host.registry, 50, &last_why), PLUGREG_TIMEOUT, path);
    assert_null(plugreg_slot_pin(slot));
    assert_true(((const struct table *)hold.table)->owns(hold.context));
    release(&hold);
    assert_int_equal(count_mappings(path), 0);
}

/* aws/aws-ofi-nccl#244 */
static void versioned_file_can_be_listed_after_the_plain_one(void **state)
{
    (void)state;
    install("alpha", "libx.so.12");
    assert_string_equal(chosen("net", "libx.so,libx.so.12"), "alpha");
}

static int inside, overlaps;

static enum plugreg_status slow_admit(void *user, struct plugreg_nccl_hold *hold, char **why)
{
    (void)user, (void)hold, (void)why;
    if (__atomic_fetch_add(&inside, 1, __ATOMIC_RELAXED))
        __atomic_add_fetch(&overlaps, 1, __ATOMIC_RELAXED);
    sleep_ms(2);
    __atomic_sub_fetch(&inside, 1, __ATOMIC_RELAXED);
    return PLUGREG_OK;
}

static void slow_dismiss(void *user, const struct plugreg_nccl_hold *hold)
{
    (void)hold;
    slow_admit(user, NULL, NULL);
}

/* ROCm/rocm-systems#6836 */
static void first_use_together_loads_once_and_inits_in_turn(void **state)
{
    (void)state;
    struct plugreg_nccl_kind *tuner = host_kind("tuner");
    tuner->rules |= PLUGREG_NCCL_SERIAL;
    tuner->admit = slow_admit;
    tuner->dismiss = slow_dismiss;
    install("tuner", "libnccl-tuner.so");
    for (int live = 0; live < 2; live++) {
        tuner->live = live;
        acquire_together("tuner", "tuner");
        assert_string_equal(events(), "tuner loaded;tuner init;");
        assert_string_equal(tried(), "libnccl-tuner.so;");
        threads_join(threads_start(THREADS, release_one, NULL));
        restart();
        events();
    }
    assert_int_equal(overlaps, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        NCCL_TEST(second_communicator_gets_the_same_plugin),
        NCCL_TEST(borrowed_library_stays_until_its_last_user_goes),
        NCCL_TEST(tuner_unloads_whoever_releases_last),
        NCCL_TEST(paths_are_used_as_given),
        NCCL_TEST(missing_dependency_is_not_a_missing_plugin),
        NCCL_TEST(prefixes_are_tried_in_the_declared_order),
        NCCL_TEST(version_mismatch_names_both_sides_and_the_file),
        NCCL_TEST(absent_default_is_quiet_and_absent_name_is_not),
        NCCL_TEST(plugin_without_devices_is_finalised_once_and_not_used),
        NCCL_TEST(putenv_string_outlives_the_release),
        NCCL_TEST(key_destructor_outlives_the_release),
        NCCL_TEST(plugin_code_and_hooks_may_call_the_adapter),
        NCCL_TEST(constructor_that_acquires_its_own_kind_gets_an_error),
        NCCL_TEST(cached_table_lives_until_its_release),
        NCCL_TEST(versioned_file_can_be_listed_after_the_plain_one),
        NCCL_TEST(first_use_together_loads_once_and_inits_in_turn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

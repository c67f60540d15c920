/* A host loads and unloads transports, which make and destroy their registries meanwhile. */
#include "tests/hosts/host.h"

#include "atomics/thread_sanitizer.h"

#include <dlfcn.h>

#define ROUNDS 200

/*
 * plugreg's thread may hold the last reference for a moment, and then runs the destructor. The
 * loader's lock puts that after our dlclose, but ThreadSanitizer cannot see that lock.
 */
static void transport_close(void *handle)
{
    unsigned destructors = raised(TRANSPORT_DESTRUCTOR);
    TSAN_RELEASE(&net);
    assert_int_equal(dlclose(handle), 0);
    assert_eventually(raised(TRANSPORT_DESTRUCTOR) > destructors);
}

static void assert_all_closed(void)
{
    assert_eventually(!count_mappings("hosts-transport") && !count_mappings("hosts-plugin") &&
                      !count_copies());
    assert_int_equal(raised(FINI_HOOK), raised(INIT_HOOK));
    assert_int_equal(raised(RELEASE_HOOK), raised(ADMIT_HOOK));
}

static void start_and_read(void)
{
    net->start();
    assert_int_equal(net->send(), 1);
}

static void live_in_constructor_and_destructor(void)
{
    on(TRANSPORT_CONSTRUCTOR, start_and_read);
    on(TRANSPORT_DESTRUCTOR, stop_net);
}

static void load_use_and_unload(int rounds)
{
    for (int i = 0; i < rounds; i++) {
        void *handle = transport_open();
        read_and_pin();
        write_net();
        sleep_ms((unsigned)i % 4); /* so that the reclaimer is met in each of its states */
        transport_close(handle);
    }
}

static void do_nothing(void)
{
}

static void hundreds_of_loads_leave_no_descriptor_thread_or_memory(void)
{
    crew_join(crew_start(1, do_nothing)); /* a sanitizer starts a thread with the first */
    size_t descriptors = count_descriptors(), threads = count_threads();
    live_in_constructor_and_destructor();
    load_use_and_unload(ROUNDS / 4);
    assert_eventually(count_threads() <= threads);
    size_t memory = count_heap_bytes();
    load_use_and_unload(ROUNDS);
    assert_all_closed();
    assert_eventually(count_descriptors() == descriptors);
    assert_eventually(count_threads() <= threads);
    /* libc's list of exit handlers keeps the holes that any library's destructors leave. */
    assert_in_range(count_heap_bytes(), 0, memory + ROUNDS * 100);
}

static pthread_barrier_t turn;

static void read_in_each_round(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        pthread_barrier_wait(&turn);
        read_and_pin();
        pthread_barrier_wait(&turn);
    }
    pthread_barrier_wait(&turn);
}

static void threads_that_read_outlive_hundreds_of_transports(void)
{
    pthread_barrier_init(&turn, NULL, 4);
    struct crew *readers = crew_start(3, read_in_each_round);
    for (int i = 0; i < ROUNDS; i++) {
        void *handle = transport_open();
        net->start();
        pthread_barrier_wait(&turn); /* they race for every first use */
        pthread_barrier_wait(&turn);
        net->stop();
        transport_close(handle);
    }
    assert_all_closed();
    assert_int_equal(raised(INIT_HOOK), ROUNDS);
    pthread_barrier_wait(&turn);
    crew_join(readers);
}

static void unloading_races_the_watcher(void)
{
    size_t descriptors = count_descriptors();
    live_in_constructor_and_destructor();
    for (unsigned i = 0; i < 15; i++) {
        name_settings_file();
        void *handle = transport_open();
        watch_own_files();
        change_own_files();
        sleep_ms(35 + i); /* about when the watcher acts */
        transport_close(handle);
    }
    assert_all_closed();
    assert_eventually(count_descriptors() == descriptors);
}

static void unload_during(enum event hook, void (*cause)(void))
{
    live_in_constructor_and_destructor();
    void *handle = transport_open();
    watch_own_files();
    drain_net();
    once_on(hook, stall);
    cause();
    await_stall();
    dlclose(handle);
    assert_int_equal(raised(TRANSPORT_DESTRUCTOR), 0);
    resume();
    assert_all_closed();
    assert_int_equal(raised(TRANSPORT_DESTRUCTOR), 1);
}

static void a_transport_stays_until_the_reclaimer_leaves_its_hook(void)
{
    unload_during(FINI_HOOK, write_net);
}

static void a_transport_stays_until_the_watcher_leaves_its_hook(void)
{
    unload_during(INIT_HOOK, change_own_files);
}

static void write_wait_and_stop(void)
{
    write_net();
    await_reclaimer_at_rest(); /* it waits for the loader's lock, which we hold */
    drain_net();
    net->stop();
}

static void a_destructor_drains_while_the_reclaimer_waits_for_the_loader(void)
{
    on(TRANSPORT_CONSTRUCTOR, start_and_read);
    on(TRANSPORT_DESTRUCTOR, write_wait_and_stop);
    transport_close(transport_open());
    assert_all_closed();
}

static void start_and_use(void)
{
    net->start();
    use_net_fully();
}

static void a_constructor_reads_writes_and_drains(void)
{
    on(TRANSPORT_CONSTRUCTOR, start_and_use);
    transport_open();
    use_net_fully();
}

static const struct transport *first;

static void use_the_first(void)
{
    assert_in_range(first->send(), 1, 2);
    expect_ok(first->load(NET_PLUGIN(2), &why));
    expect_ok(first->drain(DRAIN_MS, &why));
}

static void two_transports_share_the_process_and_nothing_else(void)
{
    transport_run();
    first = net;
    void *pinned = first->pin();
    expect_ok(first->load(NET_PLUGIN(2), &why));
    void *other = dlopen(PLUGIN("hosts-other-transport"), RTLD_NOW);
    assert_true(other && net != first);
    net->start();
    assert_int_equal(net->send(), 1);
    use_net_fully(); /* its drain does not wait for the first one's pin */
    assert_int_equal(first->depth(), 4);
    assert_int_equal(first->count_vendors(), 1);
    first->unpin(pinned);

    struct crew *users = crew_repeat(2, use_the_first);
    for (int i = 0; i < 10; i++)
        use_net_fully();
    net->stop();
    transport_close(other);
    crew_join(users);
    assert_int_equal(first->send(), 2);
    first->stop();
    assert_int_equal(raised(FINI_HOOK), raised(INIT_HOOK));
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(hundreds_of_loads_leave_no_descriptor_thread_or_memory),
        SCENARIO(threads_that_read_outlive_hundreds_of_transports),
        SCENARIO(unloading_races_the_watcher),
        SCENARIO(a_transport_stays_until_the_reclaimer_leaves_its_hook),
        SCENARIO(a_transport_stays_until_the_watcher_leaves_its_hook),
        SCENARIO(a_destructor_drains_while_the_reclaimer_waits_for_the_loader),
        SCENARIO(a_constructor_reads_writes_and_drains),
        SCENARIO(two_transports_share_the_process_and_nothing_else),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

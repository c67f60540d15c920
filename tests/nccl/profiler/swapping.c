/* Attaching, replacing and detaching profilers, and the ends of communicators and processes. */
#include "tests/nccl/profiler/stand_in.h"
#include "tests/support/shortage.h"

#include <plugreg/params.h>

#include <semaphore.h>
#include <unistd.h>

#define a spy('a')
#define b spy('b')

static void await_threads(size_t count)
{
#ifdef UNDER_TSAN /* which has a thread of its own */
    (void)count;
#else
    assert_eventually(count_threads() <= count);
#endif
}

static void starts_empty_with_no_events_and_no_thread(void)
{
    size_t threads = count_threads();
    void *communicator = communicator_create(1);
    assert_non_null(communicator);
    assert_int_equal(nccl_mask(), 0);
    await_threads(threads);
    assert_non_null(slot(8));
    assert_null(slot(9));
    communicator_destroy(communicator);
    assert_string_equal(log_take(), "");
}

static void attaches_replaces_and_detaches(void)
{
    void *one = communicator_create(1), *two = communicator_create(2);
    a->asks = EVENT_COLL;
    b->asks = EVENT_GROUP_API;
    assert_ok(swap(1, SPY("a")));
    assert_int_equal(a->inits, 2);
    assert_int_equal(nccl_mask(), EVENT_COLL);
    all_reduce(one);
    all_reduce(two);
    assert_int_equal(a->stops, 8);

    assert_ok(swap(1, SPY("b")));
    assert_int_equal(a->finalizes, 2);
    assert_int_equal(nccl_mask(), EVENT_GROUP_API);
    void *three = communicator_create(3);
    all_reduce(three);
    assert_true(a->inits == 2 && b->inits == 3 && b->stops == 1);
    communicator_destroy(one);
    assert_int_equal(b->finalizes, 1);

    assert_ok(plugreg_slot_close(slot(1), 30000, &last_why));
    assert_int_equal(b->finalizes, 3);
    assert_int_equal(nccl_mask(), 0);
    communicator_destroy(two);
    communicator_destroy(three);
    assert_true(a->finalizes == 2 && b->finalizes == 3);
    assert_string_equal(log_take(), "");
}

static void finalizes_only_after_open_events_have_stopped(void)
{
    size_t threads = count_threads();
    void *one = communicator_create(1);
    communicator_create(2);
    a->asks = EVENT_PROXY_STEP;
    assert_ok(swap(1, SPY("a")));
    struct operation operation = enqueue(one);
    void *op = start(one, EVENT_PROXY_OP, operation.task);
    long starts = a->starts;

    plugreg_slot_unload(slot(1));
    assert_fails(plugreg_drain(registry(), 50, &last_why), PLUGREG_TIMEOUT, "pinned");
    assert_int_equal(a->finalizes, 0);
    stop(start(one, EVENT_PROXY_STEP, op));
    forwarder->record(op, 8, &(size_t){4096});
    assert_true(a->starts == starts && a->records == 1);

    stop(op);
    assert_ok(plugreg_drain(registry(), 30000, &last_why));
    assert_true(a->finalizes == 2 && a->open_at_finalize == 0);
    await_threads(threads);
}

static void set_finalize_wait(const char *text)
{
    struct plugreg_assignment wait = {"PLUGREG_NCCL_FINALIZE_WAIT", text};
    assert_ok(plugreg_params_update(registry(), &wait, 1, &last_why));
}

/* An idle proxy thread has such an event, and so has a job that hangs. */
static void events_that_stay_open_are_given_up_only_on_request(void)
{
    void *idle = communicator_create(1), *hung = communicator_create(2);
    a->asks = b->asks = EVENT_PROXY_CTRL | EVENT_PROXY_OP;
    assert_ok(swap(1, SPY("a")));
    void *sleep = start(idle, EVENT_PROXY_CTRL, NULL);
    assert_ok(swap(2, SPY("b")));
    void *op = start(hung, EVENT_PROXY_OP, enqueue(hung).task);
    plugreg_slot_unload(slot(1));
    assert_eventually(strstr(log_take(), "plugreg set all PLUGREG_NCCL_FINALIZE_WAIT="));
    assert_int_equal(a->finalizes, 0);
    set_finalize_wait("20ms");
    assert_ok(plugreg_drain(registry(), 30000, &last_why));
    assert_true(a->finalizes == 2 && a->open_at_finalize == 2);
    assert_contains(log_take(), "NCCL had not stopped 2 of its events");

    assert_ok(swap(1, SPY("c")));
    forwarder->record(op, 8, &(size_t){4096});
    stop(op);
    stop(sleep);
    assert_true(a->records == 0 && b->records == 1 && b->stops == b->starts);
}

static void an_event_that_never_stops_ends_with_its_communicator(void)
{
    void *one = communicator_create(1), *two = communicator_create(2);
    a->asks = EVENT_PROXY_OP;
    assert_ok(swap(1, SPY("a")));
    void *op = start(one, EVENT_PROXY_OP, enqueue(one).task);
    assert_ok(swap(1, SPY("b")));
    assert_int_equal(a->finalizes, 0);
    communicator_destroy(one);
    assert_true(a->finalizes == 2 && a->open_at_finalize == 1);
    stop(op);
    all_reduce(two);
}

static void a_refusal_leaves_the_old_profiler_serving(void)
{
    void *one = communicator_create(1);
    communicator_create(2);
    communicator_create(3);
    a->asks = EVENT_GROUP_API;
    b->asks = EVENT_COLL;
    b->refuses = 2;
    assert_ok(swap(1, SPY("a")));
    assert_fails(swap(1, SPY("b")), PLUGREG_INIT_FAILED,
                 "init returned 5 for rank 3 of communicator 0x2");
    assert_true(b->inits == 1 && b->finalizes == 1);
    assert_int_equal(nccl_mask(), EVENT_GROUP_API);
    all_reduce(one);
    assert_true(a->stops == 1 && a->finalizes == 0 && b->starts == 0);
}

static void a_later_refusal_costs_only_that_communicator(void)
{
    void *one = communicator_create(1);
    a->asks = EVENT_GROUP_API;
    a->refuses = 2;
    assert_ok(swap(1, SPY("a")));
    void *two = communicator_create(2);
    assert_contains(log_take(), "that communicator goes without it");
    all_reduce(one);
    all_reduce(two);
    communicator_destroy(two);
    assert_true(a->starts == 1 && a->finalizes == 0);
    assert_string_equal(log_take(), "");
}

static void a_swap_without_memory_for_its_records_fails(void)
{
#if defined(UNDER_ASAN) || defined(UNDER_TSAN)
    scenario_skip("the sanitizer needs address space of its own");
#endif
    for (uint64_t id = 1; id <= 400; id++)
        communicator_create(id);
    if (!run_short_of_address_space())
        scenario_skip("the limit on address space has no effect");
    assert_fails(swap(1, SPY("a")), PLUGREG_NO_MEMORY, "out of memory");
    assert_true(a->inits < 400 && a->finalizes == a->inits);
    end_shortage();
    assert_ok(swap(1, SPY("a")));
    assert_int_equal(a->inits, a->finalizes + 400);
}

static void refuses_what_it_cannot_call(void)
{
    communicator_create(1);
    assert_fails(swap(1, SPY("older")), PLUGREG_WRONG_VERSION, "ncclProfiler_v4");
    assert_contains(last_failure(), "ncclProfiler_v5");
    assert_fails(swap(1, SPY("newer")), PLUGREG_WRONG_VERSION, "ncclProfiler_v8");
    assert_fails(swap(1, SPY("holed")), PLUGREG_INIT_FAILED, "has no stopEvent");
    assert_fails(swap(1, FORWARDER), PLUGREG_INIT_FAILED, "the forwarder itself");
    assert_fails(swap(1, "plugreg"), PLUGREG_INIT_FAILED, "the forwarder itself");
    assert_null(plugreg_slot_pin(slot(1)));
}

static void communicators_come_and_go_between_prepare_and_commit(void)
{
    void *one = communicator_create(1);
    struct plugreg_plugin *plugin;
    a->asks = EVENT_GROUP_API;
    assert_ok(plugreg_slot_prepare(slot(1), SPY("a"), &plugin, &last_why));
    assert_int_equal(nccl_mask(), 0);
    stop(start(one, EVENT_GROUP_API, NULL));
    void *two = communicator_create(2);
    communicator_destroy(one);
    assert_true(a->starts == 0 && a->finalizes == 1);
    assert_ok(plugreg_slot_commit(slot(1), plugin, &last_why));
    all_reduce(two);
    assert_true(a->inits == 2 && a->stops == 1);

    assert_ok(plugreg_slot_prepare(slot(1), SPY("b"), &plugin, &last_why));
    assert_int_equal(plugreg_slot_discard(plugin), PLUGREG_OK);
    assert_true(b->inits == 1 && b->finalizes == 1 && a->finalizes == 1);
}

static void a_pin_does_not_put_off_finalize_and_a_rollback_attaches_again(void)
{
    void *one = communicator_create(1);
    a->asks = EVENT_GROUP_API;
    assert_ok(swap(1, SPY("a")));
    struct plugreg_plugin *old = plugreg_slot_pin(slot(1));
    assert_ok(swap(1, SPY("b")));
    assert_int_equal(a->finalizes, 1);
    assert_ok(plugreg_slot_commit(slot(1), old, &last_why));
    void *open = start(one, EVENT_GROUP_API, NULL);
    assert_true(a->inits == 2 && a->starts == 1 && b->finalizes == 1);

    /* With an event open it is not finalized, and so goes on in the same context. */
    plugreg_slot_unload(slot(1));
    assert_ok(plugreg_slot_commit(slot(1), old, &last_why));
    stop(open);
    all_reduce(one);
    assert_true(a->inits == 2 && a->finalizes == 1 && a->stops == 2);
    plugreg_plugin_unpin(old);
}

static void a_library_that_stays_mapped_keeps_its_mask(void)
{
    communicator_create(1);
    struct spy *kept = spy('k');
    kept->asks = EVENT_COLL;
    assert_ok(swap(1, SPY("kept")));
    assert_ok(plugreg_slot_close(slot(1), 30000, &last_why));
    assert_ok(swap(1, SPY("a")));
    spy_write_mask(kept, EVENT_GROUP); /* from a thread that it has left behind */
    assert_int_equal(*a->mask, 0);
    kept->asks = 0;
    assert_ok(swap(2, SPY("kept")));
    assert_int_equal(nccl_mask(), EVENT_GROUP);
}

static void a_profiler_that_was_finalized_is_unmapped(void)
{
#if defined(UNDER_ASAN) || defined(UNDER_TSAN)
    scenario_skip("a library that calls a sanitizer stays mapped");
#endif
    communicator_create(1);
    assert_ok(swap(1, SPY("a")));
    assert_int_equal(count_copies(), 1);
    assert_ok(plugreg_slot_close(slot(1), 30000, &last_why));
    assert_int_equal(count_copies(), 0);
}

static void starts_with_the_profilers_that_a_variable_names(void)
{
    setenv("PLUGREG_NCCL_PROFILERS", "a, none,absent," SPY("b") ",none,none,none,none,c", 1);
    a->asks = EVENT_COLL;
    b->asks = EVENT_KERNEL_LAUNCH;
    communicator_create(1);
    assert_int_equal(nccl_mask(), EVENT_COLL | EVENT_KERNEL_LAUNCH);
    assert_null(plugreg_slot_pin(slot(2)));
    assert_contains(plugreg_plugin_path(plugreg_slot_pin(slot(4))), "profiler-b.so");
    const char *log = log_take();
    assert_contains(log, "error nccl.profiler.3: ");
    assert_contains(log, "more than 8 names; those from c on are left out");
}

static void slots_outlast_the_last_communicator(void)
{
    a->asks = EVENT_GROUP_API;
    void *first = communicator_create(1);
    assert_ok(swap(1, SPY("a")));
    communicator_destroy(first);
    assert_ok(swap(2, SPY("b")));
    assert_true(a->finalizes == 1 && b->inits == 0);

    void *second = communicator_create(1);
    all_reduce(first); /* as a proxy thread does that has outlived its first communicator */
    assert_int_equal(a->starts, 0);
    all_reduce(second);
    assert_true(a->inits == 2 && b->inits == 1 && a->stops == 1);
    forwarder->finalize(first);
    assert_int_equal(a->finalizes, 1);
}

static void a_communicator_past_the_limit_goes_unprofiled(void)
{
    void *first = communicator_create(1);
    for (uint64_t id = 2; id <= 4096; id++)
        assert_non_null(communicator_create(id));
    assert_null(communicator_create(4097));
    assert_contains(log_take(), "4096 communicators already");
    stop(start(NULL, EVENT_PROXY_OP, NULL));
    communicator_destroy(first);
    assert_non_null(communicator_create(4098));
}

static sem_t inside, may_leave;

static void linger(struct spy *own)
{
    (void)own;
    sem_post(&inside);
    sem_wait(&may_leave);
}

static void stop_on_thread(void *handle, size_t number)
{
    (void)number;
    stop(handle);
}

static atomic_bool is_destroying;

static void destroy_on_thread(void *communicator, size_t number)
{
    (void)number;
    is_destroying = true;
    communicator_destroy(communicator);
}

/* Returns a thread that stays inside a's stop until may_leave is posted. */
static struct threads *stall_in_a_stop(void *one)
{
    a->asks = EVENT_PROXY_CTRL;
    a->at_stop = linger;
    assert_ok(swap(1, SPY("a")));
    sem_init(&inside, 0, 0);
    sem_init(&may_leave, 0, 0);
    struct threads *proxy = threads_start(1, stop_on_thread, start(one, EVENT_PROXY_CTRL, NULL));
    sem_wait(&inside);
    return proxy;
}

static void a_destroy_waits_for_a_call_in_flight(void)
{
    void *one = communicator_create(1);
    struct threads *proxy = stall_in_a_stop(one);
    struct threads *owner = threads_start(1, destroy_on_thread, one);
    assert_eventually(is_destroying);
    await_others_blocked();
    assert_int_equal(a->finalizes, 0);
    sem_post(&may_leave);
    threads_join(proxy);
    threads_join(owner);
    assert_true(a->finalizes == 1 && a->open_at_finalize == 0);
}

static void a_call_in_flight_is_never_given_up(void)
{
    void *one = communicator_create(1);
    set_finalize_wait("0");
    struct threads *proxy = stall_in_a_stop(one);
    plugreg_slot_unload(slot(1));
    assert_int_equal(a->finalizes, 0);
    sem_post(&may_leave);
    threads_join(proxy);
    assert_eventually(a->finalizes == 1);
    assert_string_equal(log_take(), "");
}

static void linger_in_start(struct spy *own, const struct description *given)
{
    (void)given;
    linger(own);
}

static void start_until_finalized(void *communicator, size_t number)
{
    (void)number;
    while (!a->finalizes)
        stop(start(communicator, EVENT_PROXY_CTRL, NULL));
    sem_post(&inside);
}

/* Each swap in the third slot makes the forwarder look, and each time a start is under way. */
static void a_slow_profiler_does_not_hold_up_anothers_finalize(void)
{
    void *one = communicator_create(1);
    b->asks = EVENT_PROXY_CTRL;
    b->at_start = linger_in_start;
    assert_ok(swap(1, SPY("a")));
    assert_ok(swap(2, SPY("b")));
    sem_init(&inside, 0, 0);
    sem_init(&may_leave, 0, 0);
    struct threads *proxy = threads_start(1, start_until_finalized, one);
    sem_wait(&inside);
    plugreg_slot_unload(slot(1));
    sem_post(&may_leave);
    sem_wait(&inside);
    assert_ok(swap(3, SPY("c")));
    assert_int_equal(a->finalizes, 1);
    sem_post(&may_leave);
    threads_join(proxy);
}

static void *inherited;

static void use_a_communicator_of_its_own(void)
{
    all_reduce(inherited);
    communicator_destroy(inherited);
    assert_true(a->starts == 1 && a->finalizes == 0);

    void *own = communicator_create(2);
    all_reduce(own);
    assert_int_equal(a->stops, 1);
    spy_write_mask(a, EVENT_COLL);
    assert_eventually(nccl_mask() == EVENT_COLL);
    assert_ok(swap(1, SPY("b")));
    assert_int_equal(a->finalizes, 1);
}

static void a_child_leaves_its_parents_communicators_alone(void)
{
#ifdef UNDER_TSAN
    scenario_skip("ThreadSanitizer starts no thread after a fork");
#endif
    inherited = communicator_create(1);
    a->asks = EVENT_GROUP_API;
    assert_ok(swap(1, SPY("a")));
    start(inherited, EVENT_GROUP_API, NULL);
    in_child(use_a_communicator_of_its_own);
}

static void *left_over;
static const char *late_profiler;

static void clean_up_after_the_profiler(void)
{
    assert_int_equal(spy(*late_profiler)->finalizes, 1);
    all_reduce(left_over);
    communicator_destroy(left_over);
}

static void exit_with_a_late_profiler(void)
{
    left_over = communicator_create(1);
    assert_int_equal(atexit(clean_up_after_the_profiler), 0);
    spy(*late_profiler)->asks = EVENT_COLL | EVENT_PROXY_CTRL;
    assert_ok(swap(1, late_profiler));
    all_reduce(left_over);
    start(left_over, EVENT_PROXY_CTRL, NULL); /* the proxy sleeps */
}

static void exit_finalizes_a_profiler_before_its_own_handlers(void)
{
    late_profiler = "kept";
    in_child(exit_with_a_late_profiler);
    late_profiler = "exiting";
    in_child(exit_with_a_late_profiler);
}

static void leave(struct spy *own)
{
    (void)own;
    exit(0);
}

static void a_profiler_may_exit(void)
{
    void *one = communicator_create(1);
    a->asks = EVENT_GROUP_API;
    a->at_stop = leave;
    assert_ok(swap(1, SPY("a")));
    all_reduce(one);
    fail();
}

int main(int count, char **arguments)
{
    (void)count;
    static const struct scenario scenarios[] = {
        SCENARIO(starts_empty_with_no_events_and_no_thread),
        SCENARIO(attaches_replaces_and_detaches),
        SCENARIO(finalizes_only_after_open_events_have_stopped),
        SCENARIO(events_that_stay_open_are_given_up_only_on_request),
        SCENARIO(an_event_that_never_stops_ends_with_its_communicator),
        SCENARIO(a_refusal_leaves_the_old_profiler_serving),
        SCENARIO(a_later_refusal_costs_only_that_communicator),
        SCENARIO(a_swap_without_memory_for_its_records_fails),
        SCENARIO(refuses_what_it_cannot_call),
        SCENARIO(communicators_come_and_go_between_prepare_and_commit),
        SCENARIO(a_pin_does_not_put_off_finalize_and_a_rollback_attaches_again),
        SCENARIO(a_library_that_stays_mapped_keeps_its_mask),
        SCENARIO(a_profiler_that_was_finalized_is_unmapped),
        SCENARIO(starts_with_the_profilers_that_a_variable_names),
        SCENARIO(slots_outlast_the_last_communicator),
        SCENARIO(a_communicator_past_the_limit_goes_unprofiled),
        SCENARIO(a_destroy_waits_for_a_call_in_flight),
        SCENARIO(a_call_in_flight_is_never_given_up),
        SCENARIO(a_slow_profiler_does_not_hold_up_anothers_finalize),
        SCENARIO(a_child_leaves_its_parents_communicators_alone),
        SCENARIO(exit_finalizes_a_profiler_before_its_own_handlers),
        SCENARIO(a_profiler_may_exit),
    };
    return scenarios_run(scenarios, COUNT(scenarios), arguments);
}

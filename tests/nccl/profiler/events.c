/* What each profiler is given: masks, handles, parents and versions. */
#include "tests/nccl/profiler/stand_in.h"

#include <sys/mman.h>
#include <unistd.h>

#define a spy('a')
#define b spy('b')
#define c spy('c')

/* More events than a ring has records. */
#define A_LAP 17000

#define OF_COLL (EVENT_GROUP_API | EVENT_COLL_API | EVENT_GROUP | EVENT_COLL)

static void *attach_a(int mask)
{
    void *communicator = communicator_create(1);
    a->asks = mask;
    a->remembers = true;
    assert_ok(swap(1, SPY("a")));
    return communicator;
}

/* The stand-in has NCCL's rules, so a profiler that is alone shows what its mask should bring. */
static void each_profiler_gets_what_it_would_get_alone(void)
{
    void *communicator = communicator_create(1);
    assert_ok(swap(1, SPY("a")));
    assert_ok(swap(2, SPY("b")));
    for (int bit = 1; bit <= EVENT_CE_BATCH; bit *= 2) {
        if (bit == EVENT_KERNEL_CH)
            continue;
        unsigned types[2];
        for (int beside = 0; beside < 2; beside++) {
            spy_write_mask(a, bit);
            spy_write_mask(b, beside ? ALL_BUT_KERNELS : 0);
            assert_eventually(nccl_mask() == (bit | *b->mask % EVENT_KERNEL_PHASE));
            a->types = 0;
            long before = sent;
            long given = a->starts;
            all_reduce(communicator);
            types[beside] = a->types;
            if (!beside)
                assert_int_equal(a->starts - given, sent - before);
        }
        assert_int_equal(types[0], types[1]);
    }
    assert_int_equal(a->starts, a->stops);
    assert_int_equal(b->starts, b->stops);
}

static void each_has_its_own_parents_and_groups(void)
{
    void *communicator = attach_a(EVENT_P2P);
    b->asks = EVENT_P2P;
    b->remembers = true;
    assert_ok(swap(8, SPY("b")));
    void *call = start(communicator, EVENT_P2P_API, start(communicator, EVENT_GROUP_API, NULL));
    void *calls[] = {a->last_handle, b->last_handle};
    stop(call);
    void *group = start(communicator, EVENT_GROUP, NULL);
    void *groups[] = {a->last_handle, b->last_handle};
    start_described(communicator,
                    (struct description){EVENT_P2P, call, 3, .p2p = {{1, 2, 3, 4, 5}, group, 6}});
    assert_true(a->last.parent == calls[0] && a->last.p2p.group == groups[0]);
    assert_true(b->last.parent == calls[1] && b->last.p2p.group == groups[1]);
    assert_true(b->last.rank == 3 && b->last.p2p.passed_on[4] == 5 && b->last.p2p.tag == 6);
}

static void one_file_in_two_slots_is_two_profilers(void)
{
    void *communicator = attach_a(EVENT_COLL);
    int *first = a->mask;
    a->asks = EVENT_GROUP_API;
    assert_ok(swap(2, SPY("a")));
    assert_ptr_not_equal(a->mask, first);
    all_reduce(communicator);
    assert_int_equal(a->stops, 4 + 1);
    plugreg_slot_unload(slot(1));
    all_reduce(communicator);
    assert_true(a->stops == 4 + 1 + 1 && a->finalizes == 1);
}

static void a_profiler_gets_no_child_of_what_it_has_not_seen(void)
{
    void *communicator = attach_a(EVENT_NET);
    struct operation of_a = enqueue(communicator);
    b->asks = c->asks = EVENT_NET;
    assert_ok(swap(2, SPY("c")));
    assert_ok(swap(1, SPY("b")));
    progress(of_a);
    assert_true(b->starts == 0 && c->starts == 0);

    /* Nor of what it saw before it was finalized. */
    struct operation earlier = enqueue(communicator);
    struct plugreg_plugin *plugin = plugreg_slot_pin(slot(1));
    plugreg_slot_unload(slot(1));
    assert_ok(plugreg_slot_commit(slot(1), plugin, &last_why));
    progress(earlier);
    assert_true(b->starts == 4 && c->starts == 7 && c->records == 1);
    assert_string_equal(log_take(), "");
}

static void a_parent_may_be_of_another_communicator_while_that_lasts(void)
{
    void *one = attach_a(EVENT_COLL_API), *two = communicator_create(2);
    void *calls = start(one, EVENT_GROUP_API, NULL);
    stop(start(two, EVENT_COLL_API, calls));
    assert_int_equal(a->stops, 1);
    communicator_destroy(one);
    communicator_create(3);
    stop(start(two, EVENT_COLL_API, calls));
    stop(calls);
    assert_true(a->starts == 2 && a->stops == 1);
}

static void an_event_without_a_handle_is_a_null_parent(void)
{
    a->passes_over = EVENT_COLL_API;
    enqueue(attach_a(EVENT_COLL));
    assert_true(a->last.type == EVENT_COLL && !a->last.parent && a->last.coll.group);
    assert_true(a->starts == 4 && a->stops == 3);
}

static void stale_and_wild_handles_reach_nobody(void)
{
    void *communicator = attach_a(EVENT_GROUP_API | EVENT_COLL_API);
    void *stale = start(communicator, EVENT_GROUP_API, NULL);
    stop(stale);
    for (int i = 0; i < A_LAP; i++) {
        void *fresh = start(communicator, EVENT_GROUP_API, NULL);
        stop(stale);
        forwarder->record(stale, 8, &(size_t){4096});
        assert_int_equal(a->stops, 1 + i);
        stop(fresh);
    }
    void *wild[] = {(void *)8, &stale, (void *)UINTPTR_MAX};
    for (size_t i = 0; i < COUNT(wild); i++) {
        stop(wild[i]);
        stop(start(communicator, EVENT_COLL_API, wild[i]));
        stop(start(wild[i], EVENT_GROUP_API, NULL));
    }
    forwarder->stop(NULL);
    forwarder->record(NULL, 8, NULL);
    assert_true(a->starts == 1 + A_LAP && a->stops == a->starts && a->records == 0);
}

static void a_stopped_parent_outlasts_events_of_other_kinds(void)
{
    void *communicator = attach_a(ALL_BUT_KERNELS);
    void *captured = start_described(
        communicator, (struct description){EVENT_COLL_API, .coll_api = {.is_captured = true}});
    void *own = a->last_handle;
    stop(captured);
    void *sleep = start(communicator, EVENT_PROXY_CTRL, NULL);
    struct operation first = enqueue(communicator);
    for (int i = 0; i < 16000; i++)
        all_reduce(communicator);
    long starts = a->starts;
    progress(first);
    assert_int_equal(a->starts, starts + 4);

    for (int i = 0; i < A_LAP; i++)
        all_reduce(communicator);
    stop(start(communicator, EVENT_COLL, captured));
    assert_ptr_equal(a->last.parent, own);
    stop(sleep);
    assert_int_equal(a->starts, a->stops);
    assert_string_equal(log_take(), "");

    starts = a->starts;
    stop(start(communicator, EVENT_PROXY_OP, first.task));
    assert_int_equal(a->starts, starts);
    communicator_destroy(communicator);
    assert_contains(log_take(), "too long after their parents");
}

static void events_that_never_stop_crowd_out_only_their_own_kind(void)
{
    void *one = attach_a(EVENT_PROXY_OP), *two = communicator_create(2);
    for (int i = 0; i < A_LAP; i++)
        start(one, EVENT_PROXY_OP, NULL);
    assert_int_equal(a->starts, 16384);
    all_reduce(one);
    assert_int_equal(a->stops, 4);
    all_reduce(two);
    assert_int_equal(a->stops, 4 + 5);
    communicator_destroy(one);
    assert_contains(log_take(), "too many of their kind open");
    all_reduce(communicator_create(3));
    assert_int_equal(a->stops, 4 + 5 + 5);
}

static void an_event_whose_handle_nccl_overwrites_is_over(void)
{
    void *communicator = attach_a(EVENT_PROXY_STEP), *op = NULL, *step = NULL;
    struct description of_op = {EVENT_PROXY_OP, .proxy_op = {getpid()}};
    for (int i = 0; i < A_LAP; i++) {
        forwarder->start(communicator, &op, (struct description[]){of_op});
        forwarder->start(communicator, &step,
                         &(struct description){EVENT_PROXY_STEP, op, .rank = 3});
    }
    stop(step);
    stop(op);
    assert_true(a->starts == 2L * A_LAP && a->stops == 2);
    plugreg_slot_unload(slot(1));
    assert_int_equal(a->finalizes, 1);
    assert_string_equal(log_take(), "");
}

static uint64_t *shared_tokens;

static void enqueue_in_another_process(void)
{
    a->asks = EVENT_PROXY_STEP;
    assert_ok(swap(1, SPY("a")));
    void *communicator = communicator_create(2);
    shared_tokens[0] = (uintptr_t)communicator;
    shared_tokens[1] = (uintptr_t)enqueue(communicator).task;
    shared_tokens[2] = (uintptr_t)communicator_create(9);
}

/* The other process's handle is, bit for bit, that of an event of this one. */
static void pxn_work_goes_to_this_rank_with_its_parent_untouched(void)
{
    shared_tokens = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    in_child(enqueue_in_another_process);
    void *foreign = (void *)shared_tokens[0], *parent = (void *)shared_tokens[1];
    void *one = attach_a(EVENT_PROXY_STEP);
    communicator_create(2);
    assert_ptr_equal(enqueue(one).task, parent);

    struct description of_peer = {EVENT_PROXY_OP, parent, .proxy_op = {-1}};
    void *op = start_described(foreign, of_peer), *own = a->last_handle;
    assert_true(a->last.parent == parent && a->last_communicator == 2);
    stop(start(foreign, EVENT_PROXY_STEP, op));
    assert_true(a->last.parent == own && a->last_communicator == 2);
    stop(op);
    stop(start_described(one, of_peer));
    assert_true(a->last.parent == parent && a->last_communicator == 1);

    long starts = a->starts;
    stop(start_described((void *)shared_tokens[2], of_peer));
    stop(start(foreign, EVENT_PROXY_OP, parent)); /* from a container where it has our pid */
    assert_true(a->starts == starts && a->stops == starts);
}

static void a_mask_that_is_written_later_reaches_nccl(void)
{
    void *communicator = attach_a(0);
    assert_int_equal(nccl_mask(), 0);
    spy_write_mask(a, EVENT_COLL);
    assert_eventually(nccl_mask() == EVENT_COLL);
    all_reduce(communicator);
    assert_int_equal(a->types, OF_COLL);
    spy_write_mask(a, 0);
    assert_eventually(nccl_mask() == 0);
}

static void fall_silent(struct spy *own, const struct description *given)
{
    if (given->type == EVENT_COLL_API)
        spy_write_mask(own, 0);
}

static void ask_for_launches(struct spy *own)
{
    spy_write_mask(own, EVENT_KERNEL_LAUNCH);
}

static void a_mask_that_is_written_in_a_call_counts_from_the_next_operation(void)
{
    void *communicator = attach_a(EVENT_PROXY_OP);
    a->at_start = fall_silent;
    struct operation operation = enqueue(communicator);
    assert_int_equal(nccl_mask(), 0);
    a->at_stop = ask_for_launches;
    progress(operation);
    assert_int_equal(a->types, OF_COLL | EVENT_PROXY_OP);
    assert_int_equal(nccl_mask(), EVENT_KERNEL_LAUNCH);
}

static void kernel_events_are_masked_out_of_a_late_profiler(void)
{
    void *communicator = attach_a(EVENT_KERNEL_CH | EVENT_KERNEL_PHASE | EVENT_KERNEL_LAUNCH);
    assert_int_equal(nccl_mask(), EVENT_KERNEL_LAUNCH);
    assert_contains(log_take(), "start the job with PLUGREG_NCCL_KERNEL_EVENTS=1");
    stop(start(communicator, EVENT_KERNEL_CH, NULL));
    assert_int_equal(a->starts, 0);
}

static void kernel_events_from_the_start_stay_on_for_good(void)
{
    setenv("PLUGREG_NCCL_PROFILERS", "b", 1);
    b->asks = EVENT_KERNEL_CH;
    void *communicator = communicator_create(1);
    all_reduce(communicator);
    assert_int_equal(b->types, OF_COLL | EVENT_KERNEL_CH);
    plugreg_slot_unload(slot(1));
    assert_int_equal(nccl_mask(), EVENT_KERNEL_CH);
    attach_a(EVENT_COLL);
    all_reduce(communicator);
    assert_int_equal(a->types, OF_COLL);
}

static void a_variable_keeps_kernel_events_ready(void)
{
    setenv("PLUGREG_NCCL_KERNEL_EVENTS", "1", 1);
    communicator_create(2);
    assert_int_equal(nccl_mask(), EVENT_KERNEL_CH);
    void *communicator = attach_a(EVENT_KERNEL_PHASE);
    assert_int_equal(nccl_mask(), EVENT_KERNEL_CH | EVENT_KERNEL_PHASE);
    start(communicator, EVENT_KERNEL_PHASE,
          start(communicator, EVENT_KERNEL_CH, enqueue(communicator).task));
    assert_int_equal(a->types, OF_COLL | EVENT_KERNEL_CH | EVENT_KERNEL_PHASE);
}

static void a_variable_keeps_kernel_events_off(void)
{
    setenv("PLUGREG_NCCL_KERNEL_EVENTS", "0", 1);
    setenv("PLUGREG_NCCL_PROFILERS", "a", 1);
    a->asks = EVENT_COLL | EVENT_KERNEL_CH;
    communicator_create(1);
    assert_int_equal(nccl_mask(), EVENT_COLL);
}

static void a_wrong_variable_is_reported(void)
{
    setenv("PLUGREG_NCCL_KERNEL_EVENTS", "some", 1);
    setenv("PLUGREG_NCCL_PROFILER", "a", 1);
    assert_non_null(communicator_create(1));
    const char *log = log_take();
    assert_contains(log, "PLUGREG_NCCL_KERNEL_EVENTS=some");
    assert_contains(log, "did you mean PLUGREG_NCCL_PROFILERS");
    assert_int_equal(nccl_mask(), 0);
}

static void an_older_profiler_gets_no_newer_events(void)
{
    setenv("PLUGREG_NCCL_KERNEL_EVENTS", "1", 1);
    void *communicator = communicator_create(1);
    a->asks = b->asks = c->asks = -1;
    assert_ok(swap(3, SPY("c")));
    assert_int_equal(nccl_mask(), 0xfff);
    assert_ok(swap(2, SPY("b")));
    assert_int_equal(nccl_mask(), 0x7fff);
    assert_ok(swap(1, SPY("a")));
    assert_int_equal(nccl_mask(), 0xffff);
    stop(start(communicator, EVENT_CE_COLL, NULL));
    stop(start(communicator, EVENT_KERNEL_PHASE, NULL));
    assert_true(a->stops == 2 && b->stops == 1 && c->starts == 0);
}

/* The description ends where a page does, so that a longer read would crash. */
static void a_newer_profiler_finds_zeros_where_nccl_has_no_members(void)
{
    nccl_version = 5;
    void *communicator = attach_a(ALL_BUT_KERNELS), *handle;
    assert_int_equal(nccl_mask(), ALL_BUT_KERNELS & 0xfff);
    size_t page = (size_t)getpagesize();
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(pages + page, page, PROT_NONE), 0);

    /* NCCL's own offsets: where version 7 adds members, and where the group is. */
    static const struct {
        uint64_t type;
        size_t tag, group;
    } layouts[] = {{EVENT_COLL_API, 72, 8},
                   {EVENT_P2P_API, 64, 8},
                   {EVENT_P2P, 72, 64},
                   {EVENT_COLL, 128, 104}};
    for (size_t i = 0; i < COUNT(layouts); i++) {
        uint64_t *words = memset(pages + page - 112, 0x11, 112), seen[17];
        words[0] = layouts[i].type;
        words[1] = words[layouts[i].group / 8] = 0;
        forwarder->start(communicator, &handle, (void *)words);
        memcpy(seen, &a->last, sizeof seen);
        for (size_t at = 0; at < COUNT(seen); at++)
            assert_int_equal(seen[at], at >= 14 || at == layouts[i].tag / 8 ? 0 : words[at]);
    }
}

int main(int count, char **arguments)
{
    (void)count;
    static const struct scenario scenarios[] = {
        SCENARIO(each_profiler_gets_what_it_would_get_alone),
        SCENARIO(each_has_its_own_parents_and_groups),
        SCENARIO(one_file_in_two_slots_is_two_profilers),
        SCENARIO(a_profiler_gets_no_child_of_what_it_has_not_seen),
        SCENARIO(a_parent_may_be_of_another_communicator_while_that_lasts),
        SCENARIO(an_event_without_a_handle_is_a_null_parent),
        SCENARIO(stale_and_wild_handles_reach_nobody),
        SCENARIO(a_stopped_parent_outlasts_events_of_other_kinds),
        SCENARIO(events_that_never_stop_crowd_out_only_their_own_kind),
        SCENARIO(an_event_whose_handle_nccl_overwrites_is_over),
        SCENARIO(pxn_work_goes_to_this_rank_with_its_parent_untouched),
        SCENARIO(a_mask_that_is_written_later_reaches_nccl),
        SCENARIO(a_mask_that_is_written_in_a_call_counts_from_the_next_operation),
        SCENARIO(kernel_events_are_masked_out_of_a_late_profiler),
        SCENARIO(kernel_events_from_the_start_stay_on_for_good),
        SCENARIO(a_variable_keeps_kernel_events_ready),
        SCENARIO(a_variable_keeps_kernel_events_off),
        SCENARIO(a_wrong_variable_is_reported),
        SCENARIO(an_older_profiler_gets_no_newer_events),
        SCENARIO(a_newer_profiler_finds_zeros_where_nccl_has_no_members),
    };
    return scenarios_run(scenarios, COUNT(scenarios), arguments);
}

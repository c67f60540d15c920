/* The gate, through plugreg_take_turn. The waits that last are in patience.c. */
#include "registry/base/clock.h"
#include "tests/lifecycle/fixture.h"

#include <plugreg/turn.h>

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

static char gates[3];

static enum plugreg_status call(void *body, char **why)
{
    (void)why;
    (*(void (**)(void))body)();
    return PLUGREG_OK;
}

static enum plugreg_status take(size_t gate, void (*body)(void))
{
    return plugreg_take_turn(&gates[gate], PLUGREG_TURN_LOAD, call, (void *)&body, &last_why);
}

static void must_not_run(void)
{
    fail_msg("the work ran without its turn");
}

static void hold_the_gate(void)
{
    assert_ok(take(0, stall));
}

static struct crew *start_holder(void)
{
    struct crew *holder = crew_start(1, hold_the_gate);
    await_stall();
    return holder;
}

/* Only the gate guards these. */
static unsigned total;
static const char *order = "";

static void count_slowly(void)
{
    unsigned before = total;
    sched_yield();
    total = before + 1;
}

static void count_in_turns(void)
{
    for (int i = 0; i < 50; i++)
        assert_ok(take(0, count_slowly));
}

static void threads_work_one_at_a_time(void)
{
    struct crew *holder = start_holder(), *counters = crew_start_waiting(8, count_in_turns);
    resume();
    crew_join(holder);
    crew_join(counters);
    assert_int_equal(total, 8 * 50);
}

static enum plugreg_status refuse(void *reason, char **why)
{
    return plugreg_fail(why, PLUGREG_REFUSED, "%s", (const char *)reason);
}

static void a_turn_returns_what_its_work_returns_and_is_then_free(void)
{
    for (int i = 0; i < 2; i++)
        assert_fails(plugreg_take_turn(gates, PLUGREG_TURN_HOOK, refuse, "not now", &last_why),
                     PLUGREG_REFUSED, "not now");
    assert_fails(plugreg_take_turn(gates, PLUGREG_TURN_HOOK, NULL, NULL, &last_why),
                 PLUGREG_INVALID, "NULL");
}

static _Thread_local unsigned own_number;

static void sign_in(void)
{
    order = format_text("%s%u", order, own_number);
}

static void arrive(void)
{
    static unsigned arrivals;
    own_number = __atomic_add_fetch(&arrivals, 1, __ATOMIC_RELAXED);
    assert_ok(take(0, sign_in));
}

static void hold_and_come_back(void)
{
    hold_the_gate();
    arrive();
}

static void threads_enter_in_order_of_arrival_and_none_slips_in(void)
{
    struct crew *crews[7] = {crew_start(1, hold_and_come_back)};
    await_stall();
    for (size_t i = 1; i < COUNT(crews); i++)
        crews[i] = crew_start_waiting(1, arrive);
    resume();
    for (size_t i = 0; i < COUNT(crews); i++)
        crew_join(crews[i]);
    assert_string_equal(order, "1234567");
}

static void assert_refused_at_once(size_t gate, const char *reason)
{
    int64_t deadline = clock_after_ms(PLUGREG_WAIT_MS);
    assert_fails(take(gate, must_not_run), PLUGREG_WOULD_DEADLOCK, reason);
    assert_true(clock_now() < deadline);
}

static void take_own_and_another(void)
{
    assert_refused_at_once(0, "this thread is in the middle of that load");
    assert_ok(take(1, count_slowly));
}

static void own_turn_would_deadlock_and_another_is_free(void)
{
    assert_ok(take(0, take_own_and_another));
    assert_int_equal(total, 1);
}

/* Each link holds one gate and waits at the one before it, down to the main thread's gate 0. */
static size_t chain_length;
static struct crew *links[COUNT(gates)];
static _Thread_local size_t own_gate;

static void wait_for_the_previous(void)
{
    assert_ok(take(own_gate - 1, count_slowly));
}

static void be_a_link(void)
{
    static size_t made;
    own_gate = __atomic_add_fetch(&made, 1, __ATOMIC_RELAXED);
    assert_ok(take(own_gate, wait_for_the_previous));
}

static void close_the_circle(void)
{
    for (size_t i = 1; i < chain_length; i++)
        links[i] = crew_start_waiting(1, be_a_link);
    assert_refused_at_once(chain_length - 1, "waits for this one");
}

static void break_a_circle_of(size_t threads)
{
    chain_length = threads;
    assert_ok(take(0, close_the_circle));
    for (size_t i = 1; i < threads; i++)
        crew_join(links[i]);
    assert_int_equal(total, threads - 1);
}

static void a_circle_of_two_fails_only_the_thread_that_closes_it(void)
{
    break_a_circle_of(2);
}

static void a_circle_of_three_fails_only_the_thread_that_closes_it(void)
{
    break_a_circle_of(3);
}

static void arrive_and_let_the_holder_go(void)
{
    struct crew *resumer = resume_when_all_wait();
    arrive();
    crew_join(resumer);
}

static void overtake(void (*place)(void (*body)(void)))
{
    struct crew *holder = start_holder(), *first = crew_start_waiting(1, arrive);
    struct crew *second = crew_start_waiting(1, arrive);
    place(arrive_and_let_the_holder_go);
    crew_join(holder);
    crew_join(first);
    crew_join(second);
    assert_string_equal(order, "312");
}

static void a_constructor_goes_to_the_front(void)
{
    overtake(in_constructor);
}

static void a_destructor_goes_to_the_front(void)
{
    overtake(in_destructor);
}

static void join_a_waiter(void)
{
    struct crew *waiter = crew_start_waiting(1, arrive);
    resume();
    crew_join(waiter);
}

/* It must not touch the loader's lock to learn that it does not hold it. */
static void a_thread_that_a_constructor_joins_can_wait_at_a_gate(void)
{
    struct crew *holder = start_holder();
    in_constructor(join_a_waiter);
    crew_join(holder);
    assert_string_equal(order, "1");
}

static void be_a_child_with_gate_1(void)
{
    assert_refused_at_once(1, "this thread");
    for (int i = 0; i < 2; i++) /* the first must not hand it to the parent's waiter */
        assert_ok(take(0, count_slowly));
    _exit(0);
}

static void fork_a_child(void)
{
    in_child(be_a_child_with_gate_1);
}

static void a_fork_frees_the_gates_of_other_threads_only(void)
{
    struct crew *holder = start_holder(), *waiter = crew_start_waiting(1, arrive);
    assert_ok(take(1, fork_a_child));
    assert_still_waiting(waiter);
    resume();
    crew_join(holder);
    crew_join(waiter);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(threads_work_one_at_a_time),
        SCENARIO(a_turn_returns_what_its_work_returns_and_is_then_free),
        SCENARIO(threads_enter_in_order_of_arrival_and_none_slips_in),
        SCENARIO(own_turn_would_deadlock_and_another_is_free),
        SCENARIO(a_circle_of_two_fails_only_the_thread_that_closes_it),
        SCENARIO(a_circle_of_three_fails_only_the_thread_that_closes_it),
        SCENARIO(a_constructor_goes_to_the_front),
        SCENARIO(a_destructor_goes_to_the_front),
        SCENARIO(a_thread_that_a_constructor_joins_can_wait_at_a_gate),
        SCENARIO(a_fork_frees_the_gates_of_other_threads_only),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

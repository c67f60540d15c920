/* A fibre that moves to another thread while it holds a pin. */
#include "tests/slots/fixture.h"

#include <ucontext.h>

static struct plugreg_slot *slot;
static ucontext_t fibre, scheduler;
static uint64_t unpins[2];
static unsigned long *counters[2];

/* All in one function, where a compiler would be glad to keep the first thread's pointer. */
static void pin_yield_and_unpin(void)
{
    struct plugreg_plugin *plugin = plugreg_slot_pin(slot);
    uint64_t where = PLUGREG_PLUGIN_PINS_(plugin)->where;
    counters[0] = plugreg_read_counter_();
    const struct plugreg_shard_ *first = plugreg_shard_in_(plugreg_shards_(where), where);
    swapcontext(&fibre, &scheduler);
    plugreg_plugin_unpin(plugin);
    counters[1] = plugreg_read_counter_();
    /* Now, since a thread's counters are moved once it has ended. */
    unpins[0] = first->unpins;
    unpins[1] = plugreg_shard_in_(plugreg_shards_(where), where)->unpins;
}

static void run_fibre(void *user, size_t number)
{
    (void)user, (void)number;
    plugreg_thread_warm_up();
    swapcontext(&scheduler, &fibre);
}

static void each_half_of_a_pin_counts_on_the_thread_that_runs_it(void **state)
{
    (void)state;
#if defined(UNDER_ASAN) || defined(UNDER_TSAN)
    skip(); /* they must be told of each switch */
#endif
    static char stack[256 << 10];
    slot = SLOT(.live = true);
    assert_loads(slot, PLUGIN("codec-one"));
    assert_int_equal(getcontext(&fibre), 0);
    fibre.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    fibre.uc_link = &scheduler;
    makecontext(&fibre, pin_yield_and_unpin, 0);

    run_fibre(NULL, 0);
    assert_loads(slot, PLUGIN("codec-two"));
    assert_fails(plugreg_drain(registry, 20, &last_why), PLUGREG_TIMEOUT, "pin");
    threads_join(threads_start(1, run_fibre, NULL));

    assert_true(counters[0] && counters[1] && counters[0] != counters[1]);
    assert_int_equal(unpins[0], 0);
    assert_int_equal(unpins[1], 1);
    assert_drains();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        registry_test(each_half_of_a_pin_counts_on_the_thread_that_runs_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

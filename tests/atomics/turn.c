#include "tests/support/support.h"

#include <plugreg/turn.h>

static size_t count; /* not atomic: the turns must order it */
static char object, other_object;

static enum plugreg_status count_slowly(void *user, char **why)
{
    (void)user, (void)why;
    size_t before = count;
    sleep_ms(1);
    count = before + 1;
    return PLUGREG_OK;
}

static void take_turn(void *user, size_t number)
{
    (void)user, (void)number;
    plugreg_take_turn(&object, PLUGREG_TURN_HOOK, count_slowly, NULL, NULL);
}

static void threads_work_one_at_a_time(void **state)
{
    (void)state;
    threads_join(threads_start(16, take_turn, NULL));
    assert_int_equal(count, 16);
}

static enum plugreg_status nest(void *inner, char **why)
{
    return plugreg_take_turn(inner, PLUGREG_TURN_LOAD, count_slowly, NULL, why);
}

static void own_turn_is_an_error_and_another_is_not(void **state)
{
    (void)state;
    assert_fails(plugreg_take_turn(&object, PLUGREG_TURN_LOAD, nest, &object, &last_why),
                 PLUGREG_WOULD_DEADLOCK, "this thread");
    assert_ok(plugreg_take_turn(&object, PLUGREG_TURN_LOAD, nest, &other_object, &last_why));
}

static enum plugreg_status wait_for_a_waiter(void *user, char **why)
{
    (void)why;
    threads_join(threads_start(1, take_turn, user));
    return PLUGREG_OK;
}

static void waiter_goes_ahead_of_a_load_that_waits_for_it(void **state)
{
    (void)state;
    count = 0;
    assert_ok(plugreg_take_turn(&object, PLUGREG_TURN_LOAD, wait_for_a_waiter, NULL, &last_why));
    assert_int_equal(count, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_work_one_at_a_time),
        cmocka_unit_test(own_turn_is_an_error_and_another_is_not),
        cmocka_unit_test(waiter_goes_ahead_of_a_load_that_waits_for_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

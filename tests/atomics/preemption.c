/* A thread may lose the processor between any two looks at the clock. --wrap makes it do so. */
#include "tests/support/support.h"

#include <plugreg/plugreg.h>

#include <time.h>

static _Thread_local unsigned preemptions;

/* NOLINTBEGIN(bugprone-reserved-identifier) */
int __real_clock_gettime(clockid_t clock, struct timespec *now);
int __wrap_clock_gettime(clockid_t clock, struct timespec *now);

int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
    if (preemptions) {
        preemptions--;
        sleep_ms(2);
    }
    return __real_clock_gettime(clock, now);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void a_preempted_close_does_not_time_out_early(void **state)
{
    (void)state;
    static const struct plugreg_symbol symbols[] = {{"codec_encode", 0, false}, {0}};
    struct plugreg_slot_spec spec = {
        .size = sizeof spec, .name = "codec", .symbols = symbols, .table_size = sizeof(void *)};
    struct plugreg *registry;
    struct plugreg_slot *slot;
    assert_ok(plugreg_create(NULL, &registry, &last_why));
    assert_ok(plugreg_slot_create(registry, &spec, &slot, &last_why));
    assert_ok(plugreg_slot_load(slot, PLUGIN("codec-one"), &last_why));
    preemptions = 10;
    assert_ok(plugreg_slot_close(slot, 30000, &last_why));
    assert_int_equal(preemptions, 0);
    plugreg_destroy(registry);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_preempted_close_does_not_time_out_early),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "atomics/pins.h"
#include "registry/process/writer_lock.h"
#include "tests/support/support.h"

static void take(void *pins, size_t number)
{
    (void)number;
    plugreg_pins_take_(pins);
}

static void drop(void *pins, size_t number)
{
    (void)number;
    plugreg_pins_drop_(pins);
}

static unsigned long count(const struct plugreg_pins_ *pins)
{
    writer_lock();
    unsigned long result = pins_count(pins);
    writer_unlock();
    return result;
}

static void assert_counts_across_threads(struct plugreg_pins_ *pins)
{
    threads_join(threads_start(20, take, pins));
    assert_int_equal(count(pins), 20);
    threads_join(threads_start(19, drop, pins));
    assert_int_equal(count(pins), 1);
    drop(pins, 0);
    assert_int_equal(count(pins), 0);
}

static void counts_outlive_their_threads_with_or_without_a_shard(void **state)
{
    (void)state;
    static struct plugreg_pins_ objects[PINS_SHARDED_MAX + 1];
    writer_lock();
    for (size_t i = 0; i < COUNT(objects); i++)
        pins_init_locked(&objects[i]);
    writer_unlock();

    assert_counts_across_threads(&objects[0]);
    assert_int_equal(objects[0].shared.pins, 0);
    assert_counts_across_threads(&objects[PINS_SHARDED_MAX]);
    assert_int_equal(objects[PINS_SHARDED_MAX].shared.pins, 20);

    writer_lock();
    for (size_t i = COUNT(objects); i--;)
        pins_release_locked(&objects[i]);
    writer_unlock();
}

static void a_reused_shard_starts_unpinned(void **state)
{
    (void)state;
    struct plugreg_pins_ first, second;
    writer_lock();
    pins_init_locked(&first);
    writer_unlock();
    assert_counts_across_threads(&first);
    writer_lock();
    pins_release_locked(&first);
    pins_init_locked(&second);
    writer_unlock();
    assert_int_equal(second.where, first.where);
    assert_counts_across_threads(&second);
}

static void an_unbalanced_shard_is_not_reused(void **state)
{
    (void)state;
    struct plugreg_pins_ first, second;
    writer_lock();
    pins_init_locked(&first);
    first.shared.pins++; /* as by a thread that got no shards */
    writer_unlock();
    drop(&first, 0);
    assert_int_equal(count(&first), 0);
    writer_lock();
    pins_release_locked(&first);
    pins_init_locked(&second);
    writer_unlock();
    assert_counts_across_threads(&second);
}

static struct plugreg_pins_ passed_on;

/* Each takes a pin from the one that it was given, so there is always at least one. */
static void pin_and_unpin(void *unused, size_t number)
{
    (void)unused;
    take(&passed_on, number);
    threads_join(threads_start(1, drop, &passed_on));
}

static void pass_on(void *is_done, size_t number)
{
    (void)number;
    for (int i = 0; i < 200; i++)
        threads_join(threads_start(2, pin_and_unpin, NULL));
    __atomic_store_n((bool *)is_done, true, __ATOMIC_RELEASE);
}

static void no_pin_is_lost_while_threads_come_and_go(void **state)
{
    (void)state;
    bool is_done = false, was_lost = false;
    writer_lock();
    pins_init_locked(&passed_on);
    writer_unlock();
    take(&passed_on, 0);
    struct threads *passer = threads_start(1, pass_on, &is_done);
    while (!__atomic_load_n(&is_done, __ATOMIC_ACQUIRE))
        was_lost |= (long)count(&passed_on) < 1;
    threads_join(passer);
    assert_false(was_lost);
    assert_int_equal(count(&passed_on), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_outlive_their_threads_with_or_without_a_shard),
        cmocka_unit_test(a_reused_shard_starts_unpinned),
        cmocka_unit_test(an_unbalanced_shard_is_not_reused),
        cmocka_unit_test(no_pin_is_lost_while_threads_come_and_go),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

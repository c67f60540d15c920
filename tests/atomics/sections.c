#include "atomics/sections.h"
#include "registry/process/grace.h"
#include "tests/support/support.h"

#include <plugreg/read.h>

#include <urcu/urcu-bp.h>

static uint64_t request(void)
{
    writer_lock();
    uint64_t ticket = grace_request_locked();
    writer_unlock();
    return ticket;
}

static bool passed(uint64_t ticket)
{
    writer_lock();
    bool result = grace_passed_locked(ticket);
    writer_unlock();
    return result;
}

static void assert_held_up(uint64_t ticket)
{
    sleep_ms(60);
    assert_false(passed(ticket));
}

static void sections_overlap_in_any_order(void **state)
{
    (void)state;
    struct plugreg_guard first = plugreg_read_begin(), second = plugreg_read_begin();
    uint64_t ticket = request();
    plugreg_read_end(first);
    assert_held_up(ticket);
    plugreg_read_end(second);
    assert_eventually(passed(ticket));
}

static void sections_nest_with_those_of_liburcu(void **state)
{
    (void)state;
    urcu_bp_read_lock();
    struct plugreg_guard guard = plugreg_read_begin();
    urcu_bp_read_unlock();
    assert_int_equal(urcu_bp_read_ongoing(), 1);
    plugreg_read_end(guard);
    assert_int_equal(urcu_bp_read_ongoing(), 0);
}

static void refresh_acts_only_on_a_lone_section(void **state)
{
    (void)state;
    struct plugreg_guard outer = plugreg_read_begin(), inner = plugreg_read_begin();
    uint64_t ticket = request();
    for (int i = 0; i < 60; i++) {
        plugreg_read_refresh(inner);
        sleep_ms(1);
    }
    assert_false(passed(ticket));
    plugreg_read_end(inner);
    assert_eventually((plugreg_read_refresh(outer), passed(ticket)));
    assert_true(sections_inside());
    plugreg_read_end(outer);
}

static pthread_key_t late_key;
static int late_stage;

static void read_late(void *unused)
{
    (void)unused;
    struct plugreg_guard guard = plugreg_read_begin();
    __atomic_store_n(&late_stage, 1, __ATOMIC_RELEASE);
    while (__atomic_load_n(&late_stage, __ATOMIC_ACQUIRE) != 2)
        sleep_ms(1);
    plugreg_read_end(guard);
}

static void read_then_exit(void *user, size_t number)
{
    (void)user, (void)number;
    plugreg_read_end(plugreg_read_begin());
    pthread_setspecific(late_key, &late_key);
}

static void a_section_after_liburcus_thread_destructor_still_counts(void **state)
{
    (void)state;
    pthread_key_create(&late_key, read_late);
    struct threads *thread = threads_start(1, read_then_exit, NULL);
    assert_eventually(__atomic_load_n(&late_stage, __ATOMIC_ACQUIRE));
    uint64_t ticket = request();
    assert_held_up(ticket);
    __atomic_store_n(&late_stage, 2, __ATOMIC_RELEASE);
    threads_join(thread);
    assert_eventually(passed(ticket));
}

static void the_checked_end_ignores_a_second_end(void **state)
{
    (void)state;
    plugreg_read_end(plugreg_read_begin());
    plugreg_read_end_slow_();
    assert_int_equal(urcu_bp_read_ongoing(), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sections_overlap_in_any_order),
        cmocka_unit_test(sections_nest_with_those_of_liburcu),
        cmocka_unit_test(refresh_acts_only_on_a_lone_section),
        cmocka_unit_test(a_section_after_liburcus_thread_destructor_still_counts),
        cmocka_unit_test(the_checked_end_ignores_a_second_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

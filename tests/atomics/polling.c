/* When the reclaimer looks at what is retired and pinned. */
#include "registry/process/reclaimer.h"
#include "tests/support/support.h"

#include <sys/wait.h>
#include <unistd.h>

#define LINKS 8

static struct backlog backlog = {.retired = CDS_LIST_HEAD_INIT(backlog.retired)};
static struct retired chain[LINKS];
static struct plugreg_pins_ pins[LINKS];

static void close_and_unpin_the_one_before(struct retired *retired)
{
    backlog_remove_locked(retired);
    if (retired > chain)
        plugreg_pins_drop_(retired[-1].pins);
}

static bool is_backlog_empty(void)
{
    writer_lock();
    bool is_empty = !backlog.count;
    writer_unlock();
    return is_empty;
}

static void what_a_fini_unpins_does_not_wait_for_its_next_poll(void **state)
{
    (void)state;
    writer_lock();
    for (size_t i = 0; i < LINKS; i++) {
        pins_init_locked(&pins[i]);
        chain[i] = (struct retired){.backlog = &backlog,
                                    .pins = &pins[i],
                                    .reclaim_unlocking = close_and_unpin_the_one_before};
        backlog_add_locked(&chain[i], false, i);
    }
    for (size_t i = 0; i + 1 < LINKS; i++) {
        plugreg_pins_take_(&pins[i]);
        chain[i].poll_at = clock_after_ms(3600 * 1000);
    }
    writer_unlock();
    assert_eventually(is_backlog_empty());
}

static void close_in_a_child(void)
{
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    writer_lock();
    bool goes_on = retired_wait_locked(chain, 0);
    writer_unlock();
    assert_false(goes_on);
    plugreg_pins_drop_(pins);
    assert_eventually(is_backlog_empty());
    _exit(0);
}

static void a_forked_child_closes_later_what_its_drain_gave_up_on(void **state)
{
    (void)state;
#ifdef NO_THREADS_AFTER_FORK
    skip();
#endif
    writer_lock();
    pins_init_locked(pins);
    plugreg_pins_take_(pins);
    *chain = (struct retired){
        .backlog = &backlog, .pins = pins, .reclaim_unlocking = close_and_unpin_the_one_before};
    backlog_add_locked(chain, false, 0);
    writer_unlock();
    pid_t child = fork();
    if (!child)
        close_in_a_child();
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    plugreg_pins_drop_(pins);
    assert_eventually(is_backlog_empty());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_a_fini_unpins_does_not_wait_for_its_next_poll),
        cmocka_unit_test(a_forked_child_closes_later_what_its_drain_gave_up_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

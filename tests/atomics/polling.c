/* When the reclaimer looks at what is retired and pinned. */
#include "registry/process/reclaimer.h"
#include "tests/support/support.h"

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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_a_fini_unpins_does_not_wait_for_its_next_poll),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

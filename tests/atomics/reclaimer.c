#include "registry/process/reclaimer.h"
#include "tests/support/support.h"

enum {
    OPEN,
    CLOSED_WITH_HOSTS,
    CLOSED_WITHOUT_HOSTS
};

static struct retired earlier, later;
static int outcome;
static bool reloaded;

static void note_close(struct retired *retired, bool hosts_present)
{
    if (retired == &later)
        __atomic_store_n(&outcome, hosts_present ? CLOSED_WITH_HOSTS : CLOSED_WITHOUT_HOSTS,
                         __ATOMIC_RELEASE);
}

static void forget_nothing(struct retired *retired)
{
    (void)retired;
}

/* The first hold finds the host gone. Before it returns, the host is back and retires another. */
static bool hold_too_late(const struct hosts *hosts, void *handles[HOSTS_MAX])
{
    (void)hosts, (void)handles;
    if (reloaded)
        return true;
    reloaded = true;
    writer_lock();
    reclaimer_drain_locked(earlier.owner, 0);
    reclaimer_retire_locked(&later, false);
    writer_unlock();
    return false;
}

static void release_nothing(void *handles[HOSTS_MAX])
{
    (void)handles;
}

static void a_host_loaded_again_is_not_taken_for_gone(void **state)
{
    (void)state;
    static struct reclaim_owner owner = {.hold = hold_too_late, .release = release_nothing};
    earlier = later =
        (struct retired){.owner = &owner, .close = note_close, .forget_locked = forget_nothing};
    writer_lock();
    reclaimer_retire_locked(&earlier, false);
    writer_unlock();
    assert_eventually(__atomic_load_n(&outcome, __ATOMIC_ACQUIRE) != OPEN);
    assert_int_equal(outcome, CLOSED_WITH_HOSTS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_host_loaded_again_is_not_taken_for_gone)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

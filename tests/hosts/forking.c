#include "tests/hosts/forking.h"

#include "atomics/clock.h"

#include <sys/wait.h>
#include <unistd.h>

#define PATIENCE_MS 750
#define TOO_SLOW 3

bool children_may_write(void)
{
#ifdef UNDER_TSAN
    static bool told;
    if (!__atomic_exchange_n(&told, true, __ATOMIC_RELAXED))
        fputs("skipped: a child's writes, which ThreadSanitizer does not allow\n", stderr);
    return false;
#else
    return true;
#endif
}

void need_children_to_write(void)
{
    if (!children_may_write())
        scenario_skip("this scenario is about them");
}

void be_a_whole_child(void)
{
    read_and_pin();
    if (children_may_write())
        use_net_fully();
    _exit(0);
}

static int64_t deadline;

static void be_whole_if_in_time(void)
{
    if (clock_now() > deadline)
        _exit(TOO_SLOW);
    be_a_whole_child();
}

void fork_a_whole_child(void)
{
    children_may_write();
    int status, tries = 0;
    do {
        deadline = clock_after_ms(PATIENCE_MS);
        assert_true(waitpid(child_start(be_whole_if_in_time), &status, 0) > 0);
    } while (WIFEXITED(status) && WEXITSTATUS(status) == TOO_SLOW && ++tries < 5);
    assert_int_equal(status, 0);
}

/* Why reads scale: they write nothing that another thread reads, and stay out of the kernel. */
#include "tests/reads/confine.h"
#include "tests/reads/every_read.h"
#include "tests/support/support.h"

#include <plugreg/read.h>

#include <sys/syscall.h>
#include <unistd.h>

static void assert_verdicts(const struct named_function *function, enum confinement confinement,
                            enum verdict expected)
{
    static const char *const verdicts[] = {"returned", "wrote shared memory", "made a system call",
                                           "could not be confined", "died"};
    for (; function->name; function++) {
        enum verdict verdict = run_confined(confinement, function->run);
        if (verdict == CANNOT_CONFINE) {
            print_message("skipped: seccomp filters are not available\n");
            skip();
        }
        if (verdict != expected)
            fail_msg("%s %s", function->name, verdicts[verdict < DIED ? verdict : DIED]);
    }
}

/* The heap is read-only too, so this also shows that they do not allocate. */
static void reads_write_no_shared_memory(void **state)
{
    (void)state;
    assert_verdicts(every_read, OWN_MEMORY_ONLY, RETURNED);
}

static void a_shared_counter_a_lock_or_an_allocation_would_be_seen(void **state)
{
    (void)state;
    assert_verdicts(shared_writes, OWN_MEMORY_ONLY, WROTE_SHARED_MEMORY);
}

static void reads_make_no_system_call(void **state)
{
    (void)state;
    assert_verdicts(every_read, NO_SYSTEM_CALLS, RETURNED);
}

static void ask_the_kernel(void)
{
    syscall(SYS_getpid);
}

static void a_system_call_would_be_seen(void **state)
{
    (void)state;
    static const struct named_function calls[] = {{"getpid", ask_the_kernel}, {NULL, NULL}};
    assert_verdicts(calls, NO_SYSTEM_CALLS, MADE_SYSTEM_CALL);
}

static int prepare(void **state)
{
    (void)state;
    every_read_prepare();
    return 0;
}

static const char *obstacle(void)
{
#ifdef INSTRUMENTED
    return "this build's instrumentation writes shared memory";
#else
    return plugreg_read_slow_reason();
#endif
}

int main(void)
{
    if (obstacle()) {
        printf("skipped: %s\n", obstacle());
        return EXIT_SKIPPED;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_write_no_shared_memory),
        cmocka_unit_test(a_shared_counter_a_lock_or_an_allocation_would_be_seen),
        cmocka_unit_test(reads_make_no_system_call),
        cmocka_unit_test(a_system_call_would_be_seen),
    };
    return cmocka_run_group_tests(tests, prepare, NULL);
}

#include "tests/support/scenario.h"

#include <fnmatch.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#if defined(UNDER_TSAN) || defined(UNDER_ASAN)
static unsigned patience_s = 240;
#else
static unsigned patience_s = 60;
#endif

/* cmocka catches these, and would go on with the next test in the child. */
static const int faults[] = {SIGFPE, SIGILL, SIGSEGV, SIGBUS, SIGSYS};
static struct sigaction first_actions[COUNT(faults)];

#ifdef UNDER_ASAN
/*
 * Its guess at the size of a dlopened library's TLS is sometimes wild, and crashes the leak check.
 */
const char *__asan_default_options(void); /* NOLINT(bugprone-reserved-identifier) */
const char *__asan_default_options(void)
{
    return "intercept_tls_get_addr=0";
}
#endif

void scenarios_allow_seconds(unsigned seconds)
{
    patience_s += seconds;
}

void scenario_skip(const char *reason)
{
    fprintf(stderr, "skipped: %s\n", reason);
    _exit(EXIT_SKIPPED);
}

pid_t child_start(void (*body)(void))
{
    pid_t child = fork();
    assert_true(child >= 0);
    if (child)
        return child;
    body();
    exit(0);
}

void child_join(pid_t child)
{
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

#define SCENARIOS_MAX 64

static struct run {
    const struct scenario *scenario;
    pid_t child; /* 0 until it has started */
} runs[SCENARIOS_MAX], *current;

static void be_scenario(void)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (size_t i = 0; i < COUNT(faults); i++)
        sigaction(faults[i], &first_actions[i], NULL);
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    scenario_set_up();
    current->scenario->run();
}

static pid_t start_once(struct run *run)
{
    current = run;
    fflush(NULL);
    if (!run->child)
        run->child = child_start(be_scenario);
    return run->child;
}

/* Only SIGKILL will do: liburcu blocks every other signal while it waits. */
static void supervise(void **state)
{
    pid_t child = start_once(*state);
    int status = 0;
    bool ended = false;
    for (unsigned ms = 0; ms < patience_s * 1000 && !ended; ms += 5) {
        sleep_ms(5);
        ended = waitpid(child, &status, WNOHANG) == child;
    }
    kill(-child, SIGKILL);
    if (!ended) {
        waitpid(child, NULL, 0);
        fail_msg("it hung for %u s", patience_s);
    }
    if (WIFSIGNALED(status))
        fail_msg("it died: %s", strsignal(WTERMSIG(status)));
    if (WEXITSTATUS(status) == EXIT_SKIPPED)
        skip();
    assert_int_equal(WEXITSTATUS(status), 0);
}

static int run_all(const struct scenario *scenarios, size_t count, char **argv, bool side_by_side)
{
    static struct CMUnitTest tests[SCENARIOS_MAX];
    assert_in_range(count, 1, COUNT(tests));
    for (size_t i = 0; i < COUNT(faults); i++)
        sigaction(faults[i], NULL, &first_actions[i]);
    scratch("."); /* made here, so that this process removes it */
    size_t chosen = 0;
    for (const struct scenario *next = scenarios; next < scenarios + count; next++) {
        if (argv[1] && fnmatch(argv[1], next->name, 0) != 0)
            continue;
        runs[chosen].scenario = next;
        tests[chosen] = (struct CMUnitTest){
            .name = next->name, .test_func = supervise, .initial_state = &runs[chosen]};
        if (side_by_side)
            start_once(&runs[chosen]);
        chosen++;
    }
    return _cmocka_run_group_tests(argv[0], tests, chosen, NULL, NULL);
}

int scenarios_run(const struct scenario *scenarios, size_t count, char **argv)
{
    return run_all(scenarios, count, argv, false);
}

int scenarios_run_side_by_side(const struct scenario *scenarios, size_t count, char **argv)
{
    return run_all(scenarios, count, argv, true);
}

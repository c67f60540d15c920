/* The host's threads: many, short-lived, exiting, cancelled and interrupted. */
#include "tests/hosts/host.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <sys/time.h>

#define MANY 4096

static pthread_barrier_t barrier;

static void hold_a_pin_across_a_swap(void)
{
    read_net();
    void *pinned = net->pin();
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    assert_int_equal(net->call(pinned), 1);
    assert_int_equal(net->send(), 2);
    net->unpin(pinned);
}

static void four_thousand_threads_read_and_pin(void)
{
    transport_run();
    pthread_barrier_init(&barrier, NULL, MANY + 1);
    struct crew *crew = crew_start(MANY, hold_a_pin_across_a_swap);
    pthread_barrier_wait(&barrier);
    write_net();
    expect_failure(net->drain(10, &why), PLUGREG_TIMEOUT, "(4096 pins)");
    pthread_barrier_wait(&barrier);
    crew_join(crew);
    drain_net();
    assert_int_equal(raised(FINI_HOOK), 1);
}

static void *handed_over;

static void pin_for_the_next_thread(void)
{
    read_net();
    void *pinned = __atomic_exchange_n(&handed_over, net->pin(), __ATOMIC_ACQ_REL);
    net->call(pinned);
    net->unpin(pinned);
}

static void threads_come_and_go_and_pass_their_pins_on(void)
{
    transport_run();
    for (int i = 0; i < 200; i++) {
        struct crew *crew = crew_start(8, pin_for_the_next_thread);
        write_net();
        crew_join(crew);
    }
    net->unpin(handed_over);
    drain_net();
    assert_int_equal(raised(FINI_HOOK), raised(INIT_HOOK) - 1);
}

static pthread_key_t late_key;

/* Its key is newer than liburcu's and plugreg's, so each round finds the thread signed off. */
static void read_late(void *rounds_left)
{
    read_and_pin();
    if ((uintptr_t)rounds_left > 1)
        pthread_setspecific(late_key, (void *)((uintptr_t)rounds_left - 1));
    else
        net->in_section(stall);
}

static void read_and_leave(void)
{
    read_and_pin();
#ifdef UNDER_TSAN
    uintptr_t rounds = PTHREAD_DESTRUCTOR_ITERATIONS - 2; /* it must have the last to itself */
#else
    uintptr_t rounds = PTHREAD_DESTRUCTOR_ITERATIONS;
#endif
    pthread_setspecific(late_key, (void *)rounds);
}

static void a_late_thread_exit_destructor_is_a_reader_like_any(void)
{
    transport_run();
    pthread_key_create(&late_key, read_late);
    for (unsigned finis = 0; finis < 2; finis++) {
        struct crew *leaver = crew_start(1, read_and_leave);
        await_stall();
        write_net();
        expect_failure(net->drain(50, &why), PLUGREG_TIMEOUT, "read section");
        assert_int_equal(raised(FINI_HOOK), finis);
        resume();
        crew_join(leaver);
        drain_net();
    }
}

static void end_thread(void)
{
    pthread_exit(NULL);
}

static void end_thread_in_section(void)
{
    net->in_section(end_thread);
}

static void a_thread_that_exits_inside_a_section_holds_nothing_up(void)
{
    transport_run();
    crew_join(crew_start(1, end_thread_in_section));
    use_net_fully();
}

static bool finished;

/* The request is pending, so the first cancellation point would act on it. */
static void work_though_cancelled(void)
{
    pthread_cancel(pthread_self());
    assert_string_equal(net->device(), "eth0");
    net->start();
    use_net_fully();
    expect_ok(net->watch(&why));
    net->stop();
    finished = true;
    pthread_testcancel();
    finished = false;
}

static void no_call_is_a_cancellation_point(void)
{
    name_settings_file();
    transport_open();
    crew_join(crew_start(1, work_though_cancelled));
    assert_true(finished);
}

static void read_with_errno(void)
{
    errno = EDOM;
    net->count_vendors();
    net->depth();
    net->unpin(net->pin());
    assert_int_equal(errno, EDOM);
    pthread_barrier_wait(&barrier);
}

/* Enough threads that liburcu must find room for more, which fails before it succeeds. */
static void first_reads_keep_errno(void)
{
    transport_open();
    net->start();
    setenv("NET_CONF_FILE", scratch("absent.conf"), 1);
    pthread_barrier_init(&barrier, NULL, 200);
    crew_join(crew_start(200, read_with_errno));
}

static unsigned handled;

static void read_in_handler(int signal)
{
    (void)signal;
    if (!net->send())
        abort();
    __atomic_add_fetch(&handled, 1, __ATOMIC_RELAXED);
}

/* The handler lands inside sections, inside their first and last steps, and under our lock. */
static void a_signal_handler_reads_on_a_thread_that_has_read(void)
{
    transport_run();
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = read_in_handler, .sa_flags = SA_RESTART},
              NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    while (__atomic_load_n(&handled, __ATOMIC_RELAXED) < 2000) {
        write_net();
        for (int i = 0; i < 5000; i++)
            read_and_pin();
    }
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    drain_net();
    assert_int_equal(raised(FINI_HOOK), raised(INIT_HOOK) - 1);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(four_thousand_threads_read_and_pin),
        SCENARIO(threads_come_and_go_and_pass_their_pins_on),
        SCENARIO(a_late_thread_exit_destructor_is_a_reader_like_any),
        SCENARIO(a_thread_that_exits_inside_a_section_holds_nothing_up),
        SCENARIO(no_call_is_a_cancellation_point),
        SCENARIO(first_reads_keep_errno),
        SCENARIO(a_signal_handler_reads_on_a_thread_that_has_read),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

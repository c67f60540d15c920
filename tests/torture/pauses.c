/*
 * Slow hooks, a stopped thread and a stopped process. A long pause soon holds up every writer, so
 * each kind comes by the clock: a faster machine gets no more of them, and a slower one no fewer.
 */
#include "tests/torture/torture.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define LONG_PAUSE_MS 30
#define PERIOD_MS 300

static struct operation operations[] = {
    [SLOW_INIT] = OCCURRENCE("slow_init"),
    [SLOW_FINI] = OCCURRENCE("slow_fini"),
    [SLOW_ADMIT] = OCCURRENCE("slow_admit"),
    [SLOW_RELEASE] = OCCURRENCE("slow_release"),
    [SLOW_LISTENER] = OCCURRENCE("slow_listener"),
    [STOPPED_THREAD] = OCCURRENCE("stopped_thread"),
    [STOPPED_PROCESS] = OCCURRENCE("stopped_process"),
    OPERATIONS_END,
};
static pid_t stopper;
static int to_stopper;

/* True for one caller in each period. The periods of the kinds begin at different moments. */
static bool is_due(enum pause kind)
{
    static uint64_t last[COUNT(operations)];
    uint64_t shift = kind * PERIOD_MS / COUNT(operations);
    uint64_t period = ((uint64_t)(seconds_now() * 1000) + shift) / PERIOD_MS;
    uint64_t seen = PEEK(last[kind]);
    return seen < period && REPLACE(last[kind], seen, period);
}

void linger(enum pause kind)
{
    if (is_due(kind)) {
        sleep_ms(LONG_PAUSE_MS);
        operation_count(&operations[kind], true);
    } else if (ONE_IN(16)) {
        nap(1000);
    }
}

/* The thread stops wherever it is: in a gate, in the loader, or with the writer lock. */
static void stand_still(int signal)
{
    (void)signal;
    int saved_errno = errno;
    sleep_ms(LONG_PAUSE_MS);
    operation_count(&operations[STOPPED_THREAD], true);
    errno = saved_errno;
}

void allow_stops(bool allowed)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    pthread_sigmask(allowed ? SIG_UNBLOCK : SIG_BLOCK, &signals, NULL);
}

void stop_now_and_then(pthread_t thread)
{
    if (is_due(STOPPED_THREAD))
        pthread_kill(thread, SIGUSR1);
    if (stopper && is_due(STOPPED_PROCESS)) {
        char byte = 0;
        REQUIRE(send(to_stopper, &byte, 1, MSG_NOSIGNAL) == 1 &&
                    TEMP_FAILURE_RETRY(read(to_stopper, &byte, 1)) == 1,
                "the child that stops this process has gone");
        operation_count(&operations[STOPPED_PROCESS], true);
    }
}

/* The child ends when its parent does, and never leaves it stopped. */
static _Noreturn void stop_on_request(pid_t parent, int socket)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    for (char byte; read(socket, &byte, 1) == 1 && getppid() == parent;) {
        kill(parent, SIGSTOP);
        sleep_ms(LONG_PAUSE_MS);
        if (getppid() != parent || kill(parent, SIGCONT) || write(socket, &byte, 1) != 1)
            break;
    }
    _exit(0);
}

static void start(void)
{
    allow_stops(false);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = stand_still, .sa_flags = SA_RESTART},
              NULL);

    /* An interactive shell or a debugger would take the terminal back at the first stop. */
    pid_t self = getpid();
    if (getpgrp() == self) {
        printf("torture: this process leads its group, so it is not stopped as a whole\n");
        operations[STOPPED_PROCESS].name = NULL;
        return;
    }
    int ends[2];
    REQUIRE(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), "cannot make a socket");
    stopper = fork();
    REQUIRE(stopper >= 0, "cannot fork");
    close(ends[!stopper]);
    if (!stopper)
        stop_on_request(self, ends[0]);
    to_stopper = ends[1];
}

static void finish(void)
{
    if (!stopper)
        return;
    close(to_stopper);
    waitpid(stopper, NULL, 0);
}

const struct subject pauses = {operations, start, finish};

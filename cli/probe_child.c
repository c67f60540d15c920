/* Runs a probe in a child, which may crash, exit, hang, fork or print. */
#include "cli/probe.h"

#include <plugreg/log.h>

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define REPORT_MAX (32 << 20)
#define OUTPUT_MAX (64 << 10)
#define POLL_MS 5

/* Memory and not a pipe, since a library may close descriptors that are not its own. */
static struct mailbox {
    int latest;    /* which copy is whole: the child can die while it writes the other */
    bool finished; /* only exit is left to do */
    size_t sizes[2];
    char copies[2][REPORT_MAX];
} * mailbox;

static pid_t prober;
static int real_stderr;

void probe_save(json_t *report, const char *doing, const char *object)
{
    if (getpid() != prober) /* a constructor forked, and both halves came back */
        _exit(0);
    json_object_set_new(report, "last_step",
                        json_pack("{s:s, s:o}", "doing", doing, "name", cli_json_text(object)));
    int next = !mailbox->latest;
    mailbox->sizes[next] = json_dumpb(report, mailbox->copies[next], REPORT_MAX, JSON_COMPACT);
    __atomic_store_n(&mailbox->latest, next, __ATOMIC_RELEASE);
}

/* The report says it all, so the log is only for those who ask for it. */
static void write_log(void *user, enum plugreg_log_level level, const char *name,
                      const char *message)
{
    (void)level;
    if (user)
        dprintf(real_stderr, "plugreg: %s: %s\n", name, message);
}

static _Noreturn void be_child(probe_work *work, const struct probe_request *request,
                               json_t *report, int output)
{
    prober = getpid();
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    real_stderr = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    setvbuf(stdout, NULL, _IONBF, 0);
    plugreg_set_process_logger(
        &(struct plugreg_logger){.write = write_log, .user = getenv("PLUGREG_LOG")});

    work(request, report);
    probe_save(report, "exiting after", request->name);
    mailbox->finished = true;
    exit(0); /* runs the destructors of what stayed mapped */
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

struct output {
    size_t total;
    char text[OUTPUT_MAX + 1];
};

/* False if nothing came. The end of the pipe proves nothing, so it is only polled no more. */
static bool read_output(struct pollfd *source, int wait_ms, struct output *output)
{
    char chunk[4096];
    if (poll(source, 1, wait_ms) <= 0)
        return false;
    ssize_t length = read(source->fd, chunk, sizeof chunk);
    if (length == 0)
        source->fd = -1;
    for (ssize_t i = 0; i < length; i++, output->total++)
        if (output->total < OUTPUT_MAX)
            output->text[output->total] = (char)(chunk[i] ? chunk[i] : ' ');
    return length > 0;
}

/* Collects the output until the child ends; false if the time ran out. Leaves no process behind. */
static bool supervise(pid_t child, int pipe, double timeout, struct output *output, int *status)
{
    struct pollfd source = {pipe, POLLIN, 0};
    siginfo_t ended = {0};
    double deadline = now() + timeout;
    while (!waitid(P_PID, (id_t)child, &ended, WEXITED | WNOHANG | WNOWAIT) && !ended.si_pid &&
           now() < deadline)
        read_output(&source, POLL_MS, output);
    kill(-child, SIGKILL);
    kill(child, SIGKILL);
    waitpid(child, status, 0);
    for (deadline = now() + 1; now() < deadline && read_output(&source, 0, output);)
        continue;
    return ended.si_pid != 0;
}

static void report_accident(json_t *report, bool ended, int status, double timeout)
{
    const json_t *step = json_object_get(report, "last_step");
    const char *doing = json_string_value(json_object_get(step, "doing"));
    const char *name = json_string_value(json_object_get(step, "name"));
    char *why = NULL;
    if (!ended)
        plugreg_why_append(&why, "no answer within %g s (see --timeout)", timeout);
    else if (WIFSIGNALED(status))
        plugreg_why_append(&why, "crashed with signal %d (%s)", WTERMSIG(status),
                           strsignal(WTERMSIG(status)));
    else
        plugreg_why_append(&why, "the process was ended with exit status %d", WEXITSTATUS(status));
    if (doing && name)
        plugreg_why_append(&why, " while %s %s", doing, name);
    probe_set_failure(report, ended ? PLUGREG_LOAD_FAILED : PLUGREG_TIMEOUT, why);
    if (ended && WIFSIGNALED(status))
        json_object_set_new(report, "signal", json_integer(WTERMSIG(status)));
    free(why);
}

static void collect(pid_t child, int pipe, double timeout, json_t *report)
{
    static struct output output;
    int status = 0;
    bool ended = supervise(child, pipe, timeout, &output, &status);
    int latest = !!mailbox->latest;
    size_t size = mailbox->sizes[latest];
    json_t *saved = json_loadb(mailbox->copies[latest], size <= REPORT_MAX ? size : 0, 0, NULL);
    json_object_update(report, saved);
    if (!ended || status || !mailbox->finished)
        report_accident(report, ended, status, timeout);
    else if (!saved)
        probe_set_failure(report, PLUGREG_LIMIT, "the report has more than 32 MiB");
    json_decref(saved);
    json_object_del(report, "last_step");
    if (output.total) {
        probe_set_text(report, "output", output.text);
        json_object_set_new(report, "output_omitted",
                            json_integer((json_int_t)(output.total - strlen(output.text))));
    }
}

void probe_in_child(probe_work *work, const struct probe_request *request, json_t *report)
{
    int ends[2];
    pid_t child;
    signal(SIGCHLD, SIG_DFL); /* if it was inherited as ignored, there would be no exit status */
    mailbox = mmap(NULL, sizeof *mailbox, PROT_READ | PROT_WRITE,
                   MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mailbox == MAP_FAILED || pipe2(ends, O_CLOEXEC) || (child = fork()) < 0) {
        char *why = NULL;
        plugreg_why_append(&why, "cannot start a child process: %s", strerror(errno));
        probe_set_failure(report, PLUGREG_SYSTEM, why);
        free(why);
        return;
    }
    if (child == 0)
        be_child(work, request, report, ends[1]);
    close(ends[1]);
    collect(child, ends[0], request->timeout, report);
    close(ends[0]);
}

#include "cli/child.h"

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
#define RELAYED_MAX (16 << 20)
#define POLL_MS 5
#define TIMEOUT_MAX 86400

/* Memory and not a pipe, since a library may close descriptors that are not its own. */
static struct mailbox {
    int latest;    /* which copy is whole: the child can die while it writes the other */
    bool finished; /* only exit is left to do */
    struct copy {
        size_t report_size, text_size;
        char bytes[REPORT_MAX]; /* the report, and then the text */
    } copies[2];
} * mailbox;

/* The child's own state. */
static pid_t own_pid;
static int real_stderr;
static struct {
    FILE *stream;
    char *bytes;
    size_t size;
} answer;

bool child_parse_timeout(const char *text, double *seconds)
{
    char *end;
    *seconds = strtod(text, &end);
    return !*end && *seconds > 0 && *seconds <= TIMEOUT_MAX;
}

FILE *child_text(void)
{
    return answer.stream;
}

static bool fits(size_t report_size, size_t text_size)
{
    return report_size <= REPORT_MAX && text_size <= REPORT_MAX - report_size;
}

void child_save(json_t *report, const char *doing, const char *object)
{
    if (getpid() != own_pid) /* a constructor forked, and both halves came back */
        _exit(0);
    json_object_set_new(report, "last_step",
                        json_pack("{s:s, s:o}", "doing", doing, "name", cli_json_text(object)));
    int next = !mailbox->latest;
    struct copy *copy = &mailbox->copies[next];
    copy->report_size = json_dumpb(report, copy->bytes, REPORT_MAX, JSON_COMPACT);
    copy->text_size = fflush(answer.stream) || ferror(answer.stream) ? SIZE_MAX : answer.size;
    if (fits(copy->report_size, copy->text_size))
        memcpy(copy->bytes + copy->report_size, answer.bytes, copy->text_size);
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

static _Noreturn void be_child(const struct child *child, json_t *report, int output)
{
    own_pid = getpid();
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    if (child->reports_output) {
        real_stderr = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3);
        plugreg_set_process_logger(
            &(struct plugreg_logger){.write = write_log, .user = getenv("PLUGREG_LOG")});
    }
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    setvbuf(stdout, NULL, _IONBF, 0);
    if (!(answer.stream = open_memstream(&answer.bytes, &answer.size)))
        _exit(EXIT_FAILURE);

    child->work(child->request, report);
    child_save(report, "exiting after", child->name);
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
    bool is_relayed;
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
    if (output->is_relayed && length > 0 && output->total < RELAYED_MAX)
        fwrite(chunk, 1, (size_t)length, stderr);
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
    /* One that hangs inside a kernel driver cannot be killed, and must not hold us too. */
    for (deadline = now() + 1; !waitpid(child, status, WNOHANG) && now() < deadline;)
        read_output(&source, POLL_MS, output);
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
    cli_set_failure(report, ended ? PLUGREG_LOAD_FAILED : PLUGREG_TIMEOUT, why);
    if (ended && WIFSIGNALED(status))
        json_object_set_new(report, "signal", json_integer(WTERMSIG(status)));
    free(why);
}

/* False if the child saved nothing, or too much. */
static bool take_saved(struct child *child, json_t *report)
{
    const struct copy *copy = &mailbox->copies[!!mailbox->latest];
    size_t report_size = copy->report_size, text_size = copy->text_size;
    json_t *saved =
        fits(report_size, text_size) ? json_loadb(copy->bytes, report_size, 0, NULL) : NULL;
    if (!saved)
        return false;
    cli_json_merge(report, saved);
    if (!(child->text = calloc(1, text_size + 1)))
        return false;
    memcpy(child->text, copy->bytes + report_size, text_size);
    child->text_size = text_size;
    return true;
}

static void collect(struct child *child, pid_t pid, int pipe, json_t *report)
{
    struct output output = {.is_relayed = !child->reports_output};
    int status = 0;
    double start = now();
    bool ended = supervise(pid, pipe, child->timeout, &output, &status);
    child->seconds = now() - start;
    bool saved = take_saved(child, report);
    child->had_accident = !ended || status || !mailbox->finished;
    if (child->had_accident)
        report_accident(report, ended, status, child->timeout);
    else if (!saved)
        cli_set_failure(report, PLUGREG_LIMIT, "the report does not fit in memory, or in 32 MiB");
    json_object_del(report, "last_step");
    if (output.is_relayed && output.total > RELAYED_MAX)
        cli_complain("what was printed after the first 16 MiB is left out");
    if (!output.is_relayed && output.total) {
        cli_set_text(report, "output", output.text);
        json_object_set_new(report, "output_omitted",
                            json_integer((json_int_t)(output.total - strlen(output.text))));
    }
}

void child_run(struct child *child, json_t *report)
{
    int ends[2] = {-1, -1};
    pid_t pid = -1;
    child_clear(child);
    signal(SIGCHLD, SIG_DFL); /* if it was inherited as ignored, there would be no exit status */
    mailbox = mmap(NULL, sizeof *mailbox, PROT_READ | PROT_WRITE,
                   MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mailbox == MAP_FAILED || pipe2(ends, O_CLOEXEC) || (pid = fork()) < 0) {
        char *why = NULL;
        plugreg_why_append(&why, "cannot start a child process: %s", strerror(errno));
        cli_set_failure(report, PLUGREG_SYSTEM, why);
        free(why);
    }
    if (pid == 0)
        be_child(child, report, ends[1]);
    close(ends[1]);
    if (pid > 0)
        collect(child, pid, ends[0], report);
    close(ends[0]);
    if (mailbox != MAP_FAILED)
        munmap(mailbox, sizeof *mailbox);
}

enum answer child_print(const struct child *child, json_t *report, bool json)
{
    const char *error = json_string_value(json_object_get(report, "error"));
    if (json)
        cli_json_print(json_incref(report));
    else if (child->text)
        fwrite(child->text, 1, child->text_size, stdout);
    if (!json && error)
        cli_complain(error);
    return json_is_true(json_object_get(report, "ok")) ? ANSWER_YES : ANSWER_NO;
}

void child_clear(struct child *child)
{
    free(child->text);
    child->text = NULL;
    child->text_size = 0;
    child->had_accident = false;
}

#include "tests/control/fixture.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static struct child children[32];
static size_t child_count;
static json_t *documents;
static const char *root;

const char *use_folder(const char *name)
{
    static unsigned folders;
    root = scratch(format_text("%u/%s", folders++, name));
    assert_int_equal(mkdir(root, S_IRWXU), 0);
    setenv("PLUGREG_CONTROL_DIR", root, 1);
    return root;
}

const char *socket_folder(void)
{
    return format_text("%s/plugreg-control-%u", root, geteuid());
}

size_t count_sockets(void)
{
    size_t count = 0;
    DIR *folder = opendir(socket_folder());
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    if (folder)
        closedir(folder);
    return count;
}

int fixture_set_up(void **state)
{
    (void)state;
    use_folder("node");
    documents = json_array();
    return setenv("PLUGREG_CONTROL", "1", 1);
}

/* A job that does not exit cleanly fails its test: that is how a sanitizer's report counts. */
int fixture_tear_down(void **state)
{
    (void)state;
    int failures = 0;
    for (struct child *child = children; child < children + child_count; child++)
        if (child->pid && !kill(child->pid, SIGCONT))
            failures += child_finish(child).status != 0;
    child_count = 0;
    json_decref(documents);
    return failures;
}

static struct child *child_start(const char *line)
{
    int input[2], output[2];
    assert_true(child_count < COUNT(children));
    assert_int_equal(pipe2(input, O_CLOEXEC) | pipe2(output, O_CLOEXEC), 0);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input[0], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output[1], STDOUT_FILENO);
    struct child *child = &children[child_count++];
    char *argv[] = {"sh", "-c", (char *)format_text("exec %s", line), NULL};
    assert_int_equal(posix_spawn(&child->pid, "/bin/sh", &actions, NULL, argv, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    close(input[0]);
    close(output[1]);
    child->input = fdopen(input[1], "w");
    child->output = fdopen(output[0], "r");
    return child;
}

struct outcome child_finish(struct child *child)
{
    char text[8192];
    int status;
    fclose(child->input);
    text[fread(text, 1, sizeof text - 1, child->output)] = '\0';
    fclose(child->output);
    assert_int_equal(waitpid(child->pid, &status, 0), child->pid);
    child->pid = 0;
    return (struct outcome){WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                            format_text("%s", text), ""};
}

void child_kill(struct child *child)
{
    assert_int_equal(kill(child->pid, SIGKILL), 0);
    assert_int_equal(child_finish(child).status, 128 + SIGKILL);
}

void job_send(struct child *job, const char *line)
{
    fprintf(job->input, "%s\n", line);
    assert_int_equal(fflush(job->input), 0);
}

int job_answer(struct child *job)
{
    char line[32];
    assert_non_null(fgets(line, sizeof line, job->output));
    return (int)strtol(line, NULL, 10);
}

int ask(struct child *job, const char *format, ...)
{
    char line[4000];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    job_send(job, line);
    return job_answer(job);
}

struct child *job_start_bare(const char *wrapper)
{
    struct child *job =
        child_start(format_text("%s " BUILD_DIR "/tests/control/control_job", wrapper));
    assert_true(job_answer(job) > 0);
    return job;
}

void job_add(struct child *job, int number, const char *transport)
{
    tell(job, "%d dlopen %s", number, transport);
    tell(job, "%d create", number);
    tell(job, "%d load " ONE, number);
}

struct child *job_start_with(const char *wrapper, const char *transport)
{
    struct child *job = job_start_bare(wrapper);
    job_add(job, 0, transport);
    return job;
}

struct child *job_start(void)
{
    return job_start_with("", TRANSPORT);
}

struct child *command_start(const char *arguments)
{
    return child_start(format_text(PLUGREG_COMMAND " %s 2>&1", arguments));
}

const char *check_command(int status, const char *arguments, const char *file, int line)
{
    struct outcome outcome = run_command(PLUGREG_COMMAND " %s 2>&1", arguments);
    if (outcome.status != status || strstr(outcome.out, "Sanitizer"))
        fail_msg("%s:%d: plugreg %s gave %d: %s", file, line, arguments, outcome.status,
                 outcome.out);
    return outcome.out;
}

json_t *parse_json(const char *text)
{
    json_t *document = json_loads(text, 0, NULL);
    if (json_array_append_new(documents, document))
        fail_msg("this is not JSON: %s", text);
    return document;
}

bool shows(const struct child *job, const char *part)
{
    return strstr(plugreg(0, "show %d", job->pid), part);
}

struct child *start_slow_swap(struct child *slow, struct child *quick)
{
    tell(slow, "0 stall");
    struct child *command = command_start("swap all codec " TWO);
    assert_eventually(ask(slow, "0 stalled") && shows(quick, "prepared  codec: " TWO));
    return command;
}

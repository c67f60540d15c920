/* Jobs for the command to reach. Each test has a folder of sockets that no other process uses. */
#ifndef TESTS_CONTROL_FIXTURE_H
#define TESTS_CONTROL_FIXTURE_H

#include "tests/support/support.h"

#include <jansson.h>
#include <sys/types.h>

/* Their values are 101, 201 and 301 when they have been started once. */
#define ONE PLUGIN("control-1")
#define TWO PLUGIN("control-2")
#define THREE PLUGIN("control-3")

/*
 * Each has a fixed slot. The last has the live slot "tuner" and OT_*; the others "codec" and TT_*.
 */
#define TRANSPORT PLUGIN("control-transport")
#define TWIN_TRANSPORT PLUGIN("control-twin")
#define ARCHIVE_TRANSPORT PLUGIN("control-archive")
#define OTHER_TRANSPORT PLUGIN("control-other")

#define TEST(name) cmocka_unit_test_setup_teardown(name, fixture_set_up, fixture_tear_down)
int fixture_set_up(void **state);
int fixture_tear_down(void **state);

/* Sets PLUGREG_CONTROL_DIR to a new folder under this name, for what is started from now on. */
const char *use_folder(const char *name);
const char *socket_folder(void);
size_t count_sockets(void);

struct child {
    pid_t pid;
    FILE *input, *output;
};

/* A job with no transport. `wrapper` is a command in front of it, such as "env A=1". */
struct child *job_start_bare(const char *wrapper);
/* Its transport 0 is this one, and serves ONE. */
struct child *job_start_with(const char *wrapper, const char *transport);
struct child *job_start(void);
void job_add(struct child *job, int number, const char *transport);
/* Sends a line of job.c's, and returns the answer. The second requires that to be 0. */
int ask(struct child *job, const char *format, ...) PLUGREG_PRINTF(2, 3);
#define tell(...) assert_int_equal(ask(__VA_ARGS__), 0)
/* The two halves of an ask. */
void job_send(struct child *job, const char *line);
int job_answer(struct child *job);

/* Starts the command, and does not wait for it. */
struct child *command_start(const char *arguments);
/* Closes its input and waits. `out` has its stdout, and a command's stderr too. */
struct outcome child_finish(struct child *child);
void child_kill(struct child *child);

/* Runs the command, requires that exit status, and returns its stdout and stderr. */
#define plugreg(status, ...) check_command(status, format_text(__VA_ARGS__), __FILE__, __LINE__)
const char *check_command(int status, const char *arguments, const char *file, int line);
/* The document lasts until the test ends. */
json_t *parse_json(const char *text);

bool shows(const struct child *job, const char *part);

/* Starts `swap all codec TWO`, and returns once `quick` has prepared and `slow` is in its init. */
struct child *start_slow_swap(struct child *slow, struct child *quick);

#endif

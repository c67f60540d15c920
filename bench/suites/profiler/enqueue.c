/*
 * A real NCCL's own time to enqueue an all-reduce, on mock GPUs where a launch costs nothing. The
 * job times it in turns with a profiler and without. The peer is a profiler that asks for no events
 * and is loaded directly.
 */
#include "bench/bench.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

/* The job answers each line on its socket, and ends when this process does. */
static FILE *start_job(char *profiler)
{
    char *libnccl = getenv("BENCH_LIBNCCL");
    if (!libnccl || access(libnccl, R_OK))
        return bench_skip("no NCCL is installed");
    int ends[2];
    pid_t job;
    posix_spawn_file_actions_t actions;
    BENCH_CHECK(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends));
    BENCH_CHECK(!posix_spawn_file_actions_init(&actions) &&
                !posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO) &&
                !posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO));
    BENCH_CHECK(!posix_spawn(&job, JOB, &actions, NULL,
                             (char *[]){JOB, "-n2", "-a100", "-t", libnccl, NULL},
                             (char *[]){profiler, "NCCL_CONF_FILE=/dev/null", NULL}));
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    FILE *answers = fdopen(ends[0], "r");
    BENCH_CHECK(answers);
    return answers;
}

static void *empty_forwarder(int64_t size)
{
    (void)size;
    return start_job("NCCL_PROFILER_PLUGIN=" FORWARDER);
}

static void *idle_profiler(int64_t size)
{
    (void)size;
    return start_job("NCCL_PROFILER_PLUGIN=" BENCH_PLUGIN("idle_profiler"));
}

static void ask_job(struct bench_run *run)
{
    BENCH_REPEAT (run) {
        char line[64], *rest;
        BENCH_CHECK(write(fileno(run->fixture), "\n", 1) == 1 &&
                    fgets(line, sizeof line, run->fixture));
        bench_counter(run, "loaded_ns", strtod(line, &rest));
        bench_counter(run, "none_ns", strtod(rest, NULL));
    }
}

BENCH("nccl_enqueue/empty_forwarder", .setup = empty_forwarder)
{
    ask_job(run);
}

BENCH("nccl_enqueue/idle_profiler", .setup = idle_profiler)
{
    ask_job(run);
}

BENCH_AT_MOST("nccl_enqueue/empty_forwarder loaded_ns", "nccl_enqueue/empty_forwarder none_ns",
              1.01);
BENCH_AT_MOST("nccl_enqueue/idle_profiler loaded_ns", "nccl_enqueue/idle_profiler none_ns", 0);

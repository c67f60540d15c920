#include "registry/base/threads.h"

#include "registry/base/array.h"
#include "registry/base/whole_file.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TASKS "/proc/self/task"
#define TEXT_MAX 4096
#define FIELDS_BEFORE_TIMES 11 /* from the state on */
#define NUMBER_MAX sizeof "-9223372036854775808"

/* The folder has a link for each thread, and two more. */
unsigned threads_count(void)
{
    struct stat folder;
    return stat(TASKS, &folder) ? 0 : (unsigned)folder.st_nlink - 2;
}

/* The text starts with "TID (NAME) STATE". */
static bool parse_state(const char *text, struct thread_state *thread)
{
    const char *name = strchr(text, '(');
    char *field = name ? strrchr(name, ')') : NULL;
    if (!field || !field[1])
        return false;
    snprintf(thread->name, sizeof thread->name, "%.*s", (int)(field - name - 1), name + 1);
    thread->letter = field[2];
    for (int i = 0; field && i <= FIELDS_BEFORE_TIMES; i++)
        field = strchr(field + 1, ' ');
    for (int i = 0; field && i < 2; i++)
        thread->ticks += strtoull(field, &field, 10);
    return field;
}

static int read_file(long id, const char *name, char **text)
{
    char path[sizeof TASKS "//syscall" + NUMBER_MAX];
    snprintf(path, sizeof path, TASKS "/%ld/%s", id, name);
    return whole_file_read(path, TEXT_MAX, text, &(size_t){0});
}

/* The text starts with the call's number and its first argument. */
bool threads_waits_on(long id, const int *futex)
{
    char *text, *rest;
    bool waits = !read_file(id, "syscall", &text) && strtol(text, &rest, 10) == SYS_futex &&
                 strtoull(rest, NULL, 16) == (uintptr_t)futex;
    free(text);
    return waits;
}

static bool read_state(long id, struct thread_state *thread)
{
    char *text;
    int error = read_file(id, "stat", &text);
    *thread = (struct thread_state){.id = id};
    bool is_read = error ? error == ENOENT || error == ESRCH : parse_state(text, thread);
    free(text);
    return is_read;
}

bool threads_all(bool (*test)(const struct thread_state *thread, void *user), void *user)
{
    DIR *threads = opendir(TASKS);
    bool holds = threads;
    struct thread_state thread;
    for (const struct dirent *entry; holds && (entry = readdir(threads));)
        holds = *entry->d_name == '.' ||
                (read_state(strtol(entry->d_name, NULL, 10), &thread) && test(&thread, user));
    if (threads)
        closedir(threads);
    return holds;
}

struct runners {
    long main_thread;
    struct thread_state *at;
    size_t count;
};

static bool rests(const struct thread_state *thread)
{
    return !thread->letter || thread->letter == 'Z' || thread->letter == 'S';
}

static bool note_runner(const struct thread_state *thread, void *user)
{
    struct runners *runners = user;
    if (thread->id == runners->main_thread || rests(thread))
        return true;
    struct thread_state *room = array_with_room(runners->at, runners->count, sizeof *room);
    if (room)
        (runners->at = room)[runners->count++] = *thread;
    return room;
}

/* Its two times are rounded down apart, so it takes three ticks to be sure of one. */
static bool has_moved_on(const struct thread_state *then)
{
    struct thread_state now;
    return read_state(then->id, &now) && (rests(&now) || now.ticks >= then->ticks + 3);
}

bool threads_await_progress(bool (*pause_once)(void *user), void *user)
{
    /* Not getpid, since /proc may be that of another PID namespace. */
    char process[NUMBER_MAX] = "";
    if (readlink("/proc/self", process, sizeof process - 1) < 0)
        return false;
    struct runners runners = {strtol(process, NULL, 10), NULL, 0};
    bool goes_on = threads_all(note_runner, &runners);
    for (size_t i = 0; i < runners.count; i++)
        while (goes_on && !has_moved_on(&runners.at[i]))
            goes_on = pause_once(user);
    free(runners.at);
    return goes_on;
}

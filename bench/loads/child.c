/*
 * usage: child cpu|memory dlopen|place|copy NAME. Prints the processor time that a first load
 * takes, in nanoseconds; or the bytes that 8 processes gain, in all, by loading and using it.
 */
#include <plugreg/library.h>

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PROCESSES 8

static void *load_and_find(const char *way, const char *name, const char *symbol)
{
    struct plugreg_library *library = NULL;
    void *handle = strcmp(way, "dlopen") ? NULL : dlopen(name, RTLD_NOW);
    unsigned flags = strcmp(way, "copy") ? 0 : PLUGREG_LIBRARY_PRIVATE_COPY;
    if (!handle && (!strcmp(way, "dlopen") || plugreg_library_open(name, flags, &library, NULL)))
        exit(1);
    return !symbol  ? NULL
           : handle ? dlsym(handle, symbol)
                    : plugreg_library_symbol(library, symbol);
}

/* Of this thread alone, since OpenBLAS may start others that spin. */
static double cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* Each page counts once, however many of the processes map it. */
static double proportional_bytes(const pid_t *processes)
{
    double sum = 0;
    for (int i = 0; i < PROCESSES; i++) {
        char text[256];
        snprintf(text, sizeof text, "/proc/%d/smaps_rollup", processes[i]);
        FILE *file = fopen(text, "re");
        while (file && fgets(text, sizeof text, file))
            sum += strncmp(text, "Pss:", 4) ? 0 : 1024 * strtod(text + 4, NULL);
        if (!file || fclose(file))
            exit(1);
    }
    return sum;
}

static void await_stops(const pid_t *processes)
{
    for (int i = 0, status; i < PROCESSES; i++)
        if (waitpid(processes[i], &status, WUNTRACED) < 0 || !WIFSTOPPED(status))
            exit(1);
}

static double memory_of_ranks(const char *way, const char *name)
{
    pid_t processes[PROCESSES];
    for (int i = 0; i < PROCESSES; i++) {
        if ((processes[i] = fork()) < 0)
            exit(1);
        if (processes[i])
            continue;
        raise(SIGSTOP);
        int (*use_all)(void);
        *(void **)&use_all = load_and_find(way, name, "use_all");
        _exit(use_all() && raise(SIGSTOP));
    }
    await_stops(processes);
    double before = proportional_bytes(processes);
    for (int i = 0; i < PROCESSES; i++)
        kill(processes[i], SIGCONT);
    await_stops(processes);
    double after = proportional_bytes(processes);
    for (int i = 0; i < PROCESSES; i++)
        kill(processes[i], SIGKILL);
    return after - before;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    if (!strcmp(argv[1], "memory"))
        return printf("%f\n", memory_of_ranks(argv[2], argv[3])) < 0;
    double before = cpu_ns();
    load_and_find(argv[2], argv[3], NULL);
    return printf("%f\n", cpu_ns() - before) < 0;
}

/*
 * A process for the command to reach. Each line of its input is "NUMBER ORDER [ARGUMENT]", for the
 * transport of that number or for the process itself, and is answered with a number.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define FILES_END 64

static void *transports[4];

/* As a daemon does, and then its own files get the same numbers. */
static int replace_files(void)
{
    for (int number = STDERR_FILENO + 1; number < FILES_END; number++)
        close(number);
    for (int number = 0; number >= 0 && number < FILES_END - 1;)
        number = open("/dev/null", O_RDONLY | O_CLOEXEC);
    return 0;
}

static int count_own_files(void)
{
    int count = 0;
    struct stat info;
    for (int number = STDERR_FILENO + 1; number < FILES_END; number++)
        count += !fstat(number, &info) && S_ISCHR(info.st_mode);
    return count;
}

/* The child takes the orders that follow, and the parent those after the child's exit. */
static int fork_and_wait(void)
{
    int status;
    pid_t child = fork();
    if (child <= 0)
        return child ? -1 : getpid();
    return waitpid(child, &status, 0) == child ? status : -1;
}

static int threads_at_fork;

/* The folder has a link for each thread, and the usual two. */
static void count_threads_at_fork(void)
{
    struct stat info;
    threads_at_fork = stat("/proc/self/task", &info) ? -1 : (int)info.st_nlink - 2;
}

static void *take_orders(void *unused);

/* As with a library that leaves the work to its threads. The process ends with the last of them. */
_Noreturn static void end_main_thread(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, take_orders, NULL) || pthread_detach(thread))
        abort();
    pthread_exit(NULL);
}

static int obey(void **transport, const char *order, const char *argument)
{
    if (!strcmp(order, "dlopen"))
        return !(*transport = dlopen(argument, RTLD_NOW));
    if (!strcmp(order, "dlclose"))
        return dlclose(*transport);
    if (!strcmp(order, "fork"))
        return fork_and_wait();
    if (!strcmp(order, "exec"))
        return execl("/proc/self/exe", "job", NULL);
    if (!strcmp(order, "exit"))
        exit(EXIT_SUCCESS);
    if (!strcmp(order, "watch_forks"))
        return pthread_atfork(NULL, NULL, count_threads_at_fork);
    if (!strcmp(order, "threads_at_fork"))
        return threads_at_fork;
    if (!strcmp(order, "end_main_thread"))
        end_main_thread();
    if (!strcmp(order, "system"))
        return system(argument); /* NOLINT(cert-env33-c) */
    if (!strcmp(order, "replace_files"))
        return replace_files();
    if (!strcmp(order, "own_files"))
        return count_own_files();
    if (!strcmp(order, "seteuid"))
        return seteuid((uid_t)strtol(argument, NULL, 10));
    int (*call)(const char *order, const char *argument);
    *(void **)&call = dlsym(*transport, "transport_obey");
    return call(order, argument);
}

static void *take_orders(void *unused)
{
    char line[4096];
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    while (fgets(line, sizeof line, stdin)) {
        char *rest;
        long number = strtol(strtok_r(line, " ", &rest), NULL, 10);
        const char *order = strtok_r(NULL, " \n", &rest), *argument = strtok_r(NULL, "\n", &rest);
        dprintf(STDOUT_FILENO, "%d\n", obey(&transports[number], order, argument));
    }
    return unused;
}

int main(void)
{
    take_orders(NULL);
    return EXIT_SUCCESS;
}

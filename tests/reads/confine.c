#include "tests/reads/confine.h"

#include "atomics/pins.h"
#include "tests/support/support.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE_SIZE_MAX 65536
#define REGIONS_MAX 512

struct region {
    char *start;
    size_t size;
    int protection;
};

struct job {
    enum confinement confinement;
    void (*body)(void);
    int status;
};

static void on_fault(int signal, siginfo_t *info, void *context)
{
    (void)context;
    _exit(signal == SIGSYS               ? MADE_SYSTEM_CALL
          : info->si_code == SEGV_ACCERR ? WROTE_SHARED_MEMORY
                                         : DIED);
}

static size_t find_writable(struct region *regions)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    char line[8192], *rest;
    size_t count = 0;
    while (maps && fgets(line, sizeof line, maps)) {
        uintptr_t start = strtoul(line, &rest, 16), end = strtoul(rest + 1, &rest, 16);
        if (count == REGIONS_MAX)
            _exit(DIED);
        if (rest[2] == 'w')
            regions[count++] = (struct region){(char *)start, end - start,
                                               PROT_READ | (rest[3] == 'x' ? PROT_EXEC : 0)};
    }
    if (!maps || fclose(maps))
        _exit(DIED);
    return count;
}

static void protect_except(struct region region, const struct region *own, size_t own_count)
{
    char *end = region.start + region.size;
    for (; own_count; own++, own_count--) {
        char *own_end = own->start + own->size;
        if (own->start >= end || own_end <= region.start)
            continue;
        if (own->start > region.start)
            protect_except((struct region){region.start, (size_t)(own->start - region.start),
                                           region.protection},
                           own + 1, own_count - 1);
        if (own_end >= end)
            return;
        region.start = own_end;
    }
    if (mprotect(region.start, (size_t)(end - region.start), region.protection))
        _exit(DIED);
}

struct plugreg_pins_ sample_pins;

static enum verdict run_on_own_memory(void (*body)(void))
{
    size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
    size_t offset = (uintptr_t)plugreg_read_counter_() % page_size;
    char *page = (char *)plugreg_read_counter_() - offset;
    struct region own[] = {
        {NULL, 0, 0}, /* the stack, which holds the TLS too */
        {page, page_size, 0},
        {plugreg_shards_(sample_pins.where), PINS_SHARDED_MAX * sizeof(struct plugreg_shard_), 0},
    };
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) ||
        pthread_attr_getstack(&attributes, (void **)&own[0].start, &own[0].size))
        return DIED;

    struct region regions[REGIONS_MAX];
    size_t count = find_writable(regions);
    for (size_t i = 0; i < count; i++)
        protect_except(regions[i], own, COUNT(own));

    char before[PAGE_SIZE_MAX];
    memcpy(before, page, page_size);
    body();
    memcpy(before + offset, page + offset, sizeof(unsigned long));
    return memcmp(before, page, page_size) != 0 ? WROTE_SHARED_MEMORY : RETURNED;
}

static enum verdict run_without_system_calls(void (*body)(void))
{
    struct sock_filter only_exit[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
    };
    struct sock_fprog program = {COUNT(only_exit), only_exit};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
        return CANNOT_CONFINE;
    body();
    return RETURNED;
}

/* The thread that forks is the child's only one, so no other is left to fault. */
static void fork_and_run(void *user, size_t number)
{
    (void)number;
    struct job *job = user;
    plugreg_thread_warm_up();
    pid_t child = fork();
    if (child) {
        if (child < 0 || waitpid(child, &job->status, 0) != child)
            abort();
        return;
    }
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGSYS, &action, NULL);
    _exit((int)(job->confinement == OWN_MEMORY_ONLY ? run_on_own_memory(job->body)
                                                    : run_without_system_calls(job->body)));
}

enum verdict run_confined(enum confinement confinement, void (*body)(void))
{
    struct job job = {confinement, body, 0};
    threads_join(threads_start(1, fork_and_run, &job));
    return WIFEXITED(job.status) ? (enum verdict)WEXITSTATUS(job.status) : DIED;
}

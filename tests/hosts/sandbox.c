/* Imitates gVisor, where a forked child does not inherit the registration for membarrier. */
#include "tests/hosts/forking.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

static pid_t registered;
static long (*libc_syscall)(long number, ...);

/* Stands in for libc's. */
long syscall(long sysno, ...)
{
    long words[6];
    va_list list;
    va_start(list, sysno);
    for (size_t i = 0; i < COUNT(words); i++)
        words[i] = va_arg(list, long);
    va_end(list);
    int command = sysno == SYS_membarrier ? (int)words[0] : MEMBARRIER_CMD_QUERY;
    if (command == MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED)
        registered = getpid();
    if (command == MEMBARRIER_CMD_PRIVATE_EXPEDITED && registered != getpid()) {
        errno = EPERM;
        return -1;
    }
    return libc_syscall(sysno, words[0], words[1], words[2], words[3], words[4], words[5]);
}

static void a_child_registers_again_and_drains(void)
{
    transport_run();
    assert_int_equal(registered, getpid());
    fork_a_whole_child();
}

int main(int argc, char **argv)
{
    (void)argc;
    *(void **)&libc_syscall = dlsym(RTLD_NEXT, "syscall");
    const struct scenario scenarios[] = {SCENARIO(a_child_registers_again_and_drains)};
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

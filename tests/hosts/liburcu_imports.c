/* plugreg changes two of liburcu's imports. That leaves no other trace, and may be denied. */
#include "tests/hosts/forking.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool is_sealed;
static unsigned refusals;

/* Stands in for libc's. */
int mprotect(void *addr, size_t len, int prot)
{
    if (!is_sealed || !is_in_liburcu(addr))
        return (int)syscall(SYS_mprotect, addr, len, prot);
    refusals++;
    errno = EPERM;
    return -1;
}

static _Thread_local void *const *own_record; /* set on the thread that is to stall */

/* Stands in for libc's. A thread that has read lacks its record only while plugreg feigns. */
int pthread_sigmask(int how, const sigset_t *newmask, sigset_t *oldmask)
{
    if (own_record && !*own_record) {
        own_record = NULL;
        stall();
    }
    return sigprocmask(how, newmask, oldmask);
}

static size_t writable_bytes_of_liburcu(void)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    assert_non_null(maps);
    size_t bytes = 0;
    for (char line[4096], *rest; fgets(line, sizeof line, maps);) {
        size_t start = strtoul(line, &rest, 16), end = strtoul(rest + 1, &rest, 16);
        if (strstr(line, "liburcu-bp") && !strncmp(rest, " rw", 3))
            bytes += end - start;
    }
    fclose(maps);
    return bytes;
}

static void what_was_read_only_stays_so(void)
{
    library_open(URCU_ALONE);
    size_t before = writable_bytes_of_liburcu();
    assert_true(before > 0);
    transport_run();
    assert_int_equal(writable_bytes_of_liburcu(), before);
}

static void the_loading_thread_keeps_its_section_and_its_signals(void)
{
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, SIGUSR1);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    function_of(URCU_ALONE, "urcu_bp_read_lock")();
    const char *record = liburcus_own_record();

    transport_run();
    assert_ptr_equal(liburcus_own_record(), record);
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    assert_true(sigismember(&mask, SIGUSR1) && !sigismember(&mask, SIGUSR2));
    write_net();
    crew_join(crew_start(1, find_the_section_open));
    function_of(URCU_ALONE, "urcu_bp_read_unlock")();
    use_net_fully();
}

static action *use_liburcu;

static void load_and_stall_in_the_trial(void)
{
    use_liburcu();
    own_record = dlsym(library_open(URCU_ALONE), "urcu_bp_reader");
    transport_open();
}

/* The thread gets the stack, and so the pthread_t, of the one that was loading. */
static void use_liburcu_in_a_new_thread(void)
{
    crew_join(crew_start(1, use_liburcu));
    _exit(0);
}

static void a_fork_during_the_load_leaves_liburcu_usable(void)
{
    use_liburcu = function_of(URCU_ALONE, "use_liburcu");
    struct crew *loader = crew_start(1, load_and_stall_in_the_trial);
    await_stall();
    in_child(use_liburcu_in_a_new_thread);
    resume();
    crew_join(loader);
}

static void need_a_refusal(void)
{
    if (!refusals)
        scenario_skip("this liburcu's imports are not read-only");
}

static void fork_without_the_hook(action *child)
{
    is_sealed = true;
    transport_run();
    need_a_refusal();
    fork_while_the_hosts_grace_period_is_stuck(child);
}

static void if_it_is_denied_a_child_with_one_thread_is_whole(void)
{
    fork_without_the_hook(be_a_whole_child);
}

static struct crew *newcomer;

static void start_a_reader(void)
{
    newcomer = crew_start_waiting(1, read_net);
}

static void join_the_reader_and_be_told(void)
{
    crew_join(newcomer);
    be_a_child_that_never_reclaims();
}

static void one_with_more_reads_and_is_told_what_it_lacks(void)
{
    pthread_atfork(NULL, NULL, start_a_reader);
    fork_without_the_hook(join_the_reader_and_be_told);
}

/* Were it to reclaim, the exit of a new thread could free another's record. */
static void so_is_one_that_cannot_find_the_records(void)
{
    is_sealed = true;
    run_during_a_grace_period_of_the_hosts();
    need_a_refusal();
    install_urcu_handlers();
    fork_and_retry(be_a_child_that_never_reclaims, false);
    use_net_fully();
    fork_a_whole_child();
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(what_was_read_only_stays_so),
        SCENARIO(the_loading_thread_keeps_its_section_and_its_signals),
        SCENARIO(a_fork_during_the_load_leaves_liburcu_usable),
        SCENARIO(if_it_is_denied_a_child_with_one_thread_is_whole),
        SCENARIO(one_with_more_reads_and_is_told_what_it_lacks),
        SCENARIO(so_is_one_that_cannot_find_the_records),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

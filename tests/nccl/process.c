/* System calls, fork and exit. Each of these runs in a child. */
#include "tests/nccl/host.h"

#include <plugreg/params.h>

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

PLUGREG_PARAMS(settings, "NCCL_", PLUGREG_USER_FILE(".nccl.conf"), PLUGREG_NCCL_ORDER);

/* The child's exit status, or 128 plus its signal. */
static int in_child(int (*body)(void))
{
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        signal(SIGSYS, SIG_DFL);
        signal(SIGSEGV, SIG_DFL);
        alarm(60);
        syscall(SYS_exit_group, body());
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static bool forbid_system_calls(void)
{
    struct sock_filter only_exit[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    return !prctl(PR_SET_DUMPABLE, 0) && !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
           !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                  &(struct sock_fprog){COUNT(only_exit), only_exit});
}

static const char *const requests[][2] = {
    {"net", NULL}, {"net", "Socket"}, {"tuner", NULL}, {"gin", NULL}, {"env", NULL}};

static int acquire_without_system_calls(void)
{
    struct plugreg_nccl_hold hold;
    for (int round = 0; round < 100; round++) {
        for (size_t i = 0; i < COUNT(requests); i++)
            if (plugreg_nccl_acquire(host.nccl, requests[i][0], requests[i][1], NULL, &hold,
                                     NULL) ||
                (round && plugreg_nccl_release(&hold, NULL)))
                return 1;
        if (!round && !forbid_system_calls())
            return EXIT_SKIPPED;
    }
    return 0;
}

static int load_without_system_calls(void)
{
    struct plugreg_nccl_hold hold;
    return forbid_system_calls()
               ? (int)plugreg_nccl_acquire(host.nccl, "net", NULL, NULL, &hold, NULL)
               : EXIT_SKIPPED;
}

static void do_nothing(void *user, const struct plugreg_nccl_hold *hold)
{
    (void)user, (void)hold;
}

static void acquiring_a_loaded_plugin_makes_no_system_call(void **state)
{
    (void)state;
#if defined(UNDER_ASAN) || defined(UNDER_TSAN)
    print_message("skipped: a sanitizer makes system calls of its own\n");
    skip();
#endif
    for (size_t i = 0; i < COUNT(host.kinds); i++)
        host.kinds[i].dismiss = do_nothing;
    install("all", "libnccl-net-all.so");
    write_text(".nccl.conf", "NCCL_NET_PLUGIN=absent,all\n");
    setenv("HOME", ".", 1);
    assert_ok(plugreg_params_attach(host.registry, &settings_params, &last_why));
    adapter();
    int status = in_child(load_without_system_calls);
    if (status == EXIT_SKIPPED) {
        print_message("skipped: seccomp filters are not available\n");
        skip();
    }
    assert_int_equal(status, 128 + SIGSYS);
    assert_int_equal(in_child(acquire_without_system_calls), 0);
}

static sem_t entered, leave;
static pid_t parent;

static void pause_in_parent(void)
{
    if (getpid() != parent)
        return;
    sem_post(&entered);
    while (sem_wait(&leave))
        continue;
}

static enum plugreg_status paused_init(void *user, struct plugreg_nccl_plugin *plugin, char **why)
{
    (void)user, (void)plugin, (void)why;
    pause_in_parent();
    return PLUGREG_OK;
}

static enum plugreg_status paused_admit(void *user, struct plugreg_nccl_hold *hold, char **why)
{
    (void)hold;
    return paused_init(user, NULL, why);
}

static void paused_fini(void *user, const struct plugreg_nccl_plugin *plugin)
{
    (void)user, (void)plugin;
    pause_in_parent();
}

static int acquire_alpha(void)
{
    struct plugreg_nccl_hold hold;
    return plugreg_nccl_acquire(host.nccl, "net", NULL, NULL, &hold, NULL) ||
           strcmp(name_of(&hold), "alpha") != 0;
}

static void use_net(void *user, size_t number)
{
    (void)user, (void)number;
    struct plugreg_nccl_hold hold;
    plugreg_nccl_acquire(host.nccl, "net", NULL, NULL, &hold, NULL);
    plugreg_nccl_release(&hold, NULL);
}

static void child_acquires_though_forked_during_any_hook(void **state)
{
    (void)state;
#ifdef UNDER_TSAN
    print_message("skipped: ThreadSanitizer does not follow a fork with threads\n");
    skip();
#endif
    parent = getpid();
    sem_init(&entered, 0, 0);
    sem_init(&leave, 0, 0);
    host_kind("net")->init = paused_init;
    host_kind("net")->admit = paused_admit;
    host_kind("net")->fini = paused_fini;
    install("alpha", "libnccl-net.so");
    adapter();
    struct threads *thread = threads_start(1, use_net, NULL);
    int failures = 0;
    for (int hook = 0; hook < 3; hook++) {
        while (sem_wait(&entered))
            continue;
        failures += in_child(acquire_alpha) != 0;
        sem_post(&leave);
    }
    threads_join(thread);
    assert_int_equal(failures, 0);
}

static struct plugreg_nccl_hold released_at_exit;

static void release_at_exit(void)
{
    /* It dismisses the communicator, and says that the plugin gets no fini. */
    if (plugreg_nccl_release(&released_at_exit, NULL) != PLUGREG_UNAVAILABLE)
        _exit(1);
    puts("released");
}

static void call_for_ever(void *user, size_t number)
{
    (void)number;
    const struct plugreg_nccl_hold *hold = user;
    while (((const struct table *)hold->table)->owns(hold->context))
        sleep_ms(0);
    _exit(1);
}

static void print_event(const char *name, const char *event)
{
    printf("%s %s\n", name, event);
}

static int exit_with_holds(void)
{
    static struct plugreg_nccl_hold in_use;
    static struct threads *volatile callers;
    host_setup(NULL);
    atexit(release_at_exit);
    setenv("NCCL_NET_PLUGIN", PLUGIN("nccl_alpha"), 1);
    setenv("NCCL_ENV_PLUGIN", PLUGIN("nccl_all"), 1);
    in_use = acquire("net");
    released_at_exit = acquire("env");
    host.on_event = print_event;
    callers = threads_start(2, call_for_ever, &in_use);
    return !callers;
}

/* aws/aws-ofi-nccl#730; ofiwg/libfabric#7104 */
static void exit_is_clean_with_calls_running_and_a_late_release(void **state)
{
    (void)state;
    struct outcome outcome = run_command("/proc/%d/exe exit", getpid());
    assert_int_equal(outcome.status, 0);
    assert_contains(outcome.out, "all finalize\n");
    assert_contains(outcome.out, "released\n");
    assert_null(strstr(outcome.out, "alpha fini"));
}

int main(int argc, char **argv)
{
    if (argc > 1 && !strcmp(argv[1], "exit"))
        return exit_with_holds();
    const struct CMUnitTest tests[] = {
        NCCL_TEST(acquiring_a_loaded_plugin_makes_no_system_call),
        NCCL_TEST(child_acquires_though_forked_during_any_hook),
        NCCL_TEST(exit_is_clean_with_calls_running_and_a_late_release),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

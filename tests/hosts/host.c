#include "tests/hosts/host.h"

#include "atomics/thread_sanitizer.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

const struct transport *net;
_Thread_local char *why;

void scenario_set_up(void)
{
    assert_int_equal(count_mappings("/libplugreg.so"), 0);
}

void host_welcome(const struct transport *transport)
{
    net = transport;
}

void host_event(enum event event)
{
    if (event == TRANSPORT_DESTRUCTOR)
        TSAN_ACQUIRE(&net); /* see transport_close in unloading.c */
    raise_event(event);
}

void check_outcome(enum plugreg_status got, enum plugreg_status expected, const char *part,
                   const char *file, int line)
{
    if (got != expected || !strstr(why ? why : "", part)) {
        fprintf(stderr, "%s:%d: expected status %d with \"%s\", got %d: %s\n", file, line, expected,
                part, got, why ? why : "");
        abort();
    }
    free(why);
    why = NULL;
}

void deny_system_call(unsigned number)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {COUNT(code), code};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter))
        scenario_skip("this kernel takes no seccomp filter");
}

void *library_open(const char *path)
{
    void *handle = dlopen(path, RTLD_NOW);
    if (!handle)
        fail_msg("%s", dlerror());
    return handle;
}

bool is_in_liburcu(const void *address)
{
    Dl_info info;
    return dladdr(address, &info) && strstr(info.dli_fname, "liburcu-bp");
}

const char *liburcus_own_record(void)
{
    return *(const char **)dlsym(library_open(URCU_ALONE), "urcu_bp_reader");
}

action *function_of(const char *path, const char *name)
{
    action *function;
    *(void **)&function = dlsym(library_open(path), name);
    assert_non_null(function);
    return function;
}

void *transport_open(void)
{
    return library_open(PLUGIN("hosts-transport"));
}

const struct transport *transport_run_from(const char *path)
{
    library_open(path);
    net->start();
    assert_int_equal(net->send(), 1);
    return net;
}

void swap_and_drain(const struct transport *transport)
{
    int next = 3 - transport->send();
    expect_ok(transport->load(next == 2 ? NET_PLUGIN(2) : NET_PLUGIN(1), &why));
    expect_ok(transport->drain(DRAIN_MS, &why));
    assert_int_equal(transport->send(), next);
}

void *transport_run(void)
{
    void *handle = transport_open();
    net->start();
    assert_int_equal(net->send(), 1);
    return handle;
}

void start_net(void)
{
    net->start();
}

void stop_net(void)
{
    net->stop();
}

void read_net(void)
{
    assert_in_range(net->send(), 1, 2);
}

void read_and_pin(void)
{
    read_net();
    void *pinned = net->pin();
    assert_in_range(net->call(pinned), 1, 2);
    net->unpin(pinned);
}

void write_net(void)
{
    static unsigned rounds;
    bool odd = __atomic_add_fetch(&rounds, 1, __ATOMIC_RELAXED) % 2;
    expect_ok(net->load(odd ? NET_PLUGIN(2) : NET_PLUGIN(1), &why));
    expect_ok(net->update("NET_DEPTH", odd ? "2" : "1", &why));
    expect_ok(net->update("NET_ROUTE", odd ? "via two" : "via one", &why));
    /* Another thread may be adding it too, or have been at a fork. */
    enum plugreg_status status = net->toggle_vendor(&why);
    expect_failure(status, status == PLUGREG_EXISTS || status == PLUGREG_INIT_FAILED ? status : 0,
                   "");
}

void drain_net(void)
{
    expect_ok(net->drain(DRAIN_MS, &why));
}

void use_net_fully(void)
{
    read_and_pin();
    unsigned finis = raised(FINI_HOOK);
    write_net();
    assert_int_equal(net->send(), net->depth());
    drain_net();
    assert_true(raised(FINI_HOOK) > finis);
}

void name_settings_file(void)
{
    write_text(scratch("net.conf"), "NET_DEPTH=1\n");
    setenv("NET_CONF_FILE", scratch("net.conf"), 1);
}

void watch_own_files(void)
{
    expect_ok(net->load(rename_over(NET_PLUGIN(1), scratch("libnet.so")), &why));
    expect_ok(net->watch(&why));
}

void change_own_files(void)
{
    rename_over(NET_PLUGIN(2), scratch("libnet.so"));
    write_text(scratch("net.conf"), "NET_DEPTH=2\n");
}

static void stall_in_section(void)
{
    net->in_section(stall);
}

struct crew *stall_a_reader(void)
{
    struct crew *reader = crew_start(1, stall_in_section);
    await_stall();
    return reader;
}

/*
 * A thread goes through liburcu one instruction at a time: its first read, which needs a new chunk
 * of records, a grace period, and its exit. The process forks after each change to liburcu's state.
 */
#include "atomics/liburcu.h"
#include "tests/hosts/forking.h"

#include <link.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#define FIRST_CHUNK 8 /* records */
#define PAGE 4096

/* The state: liburcu's own data, and the first page of each chunk. */
static struct area {
    const char *start;
    size_t size;
    char seen[4 * PAGE];
} areas[3];
enum {
    DATA,
    OLD_CHUNK,
    NEW_CHUNK
};

static action *use_liburcu;
static _Thread_local bool is_stepping;
static volatile sig_atomic_t has_left;

/* These three stand in for libc's. liburcu blocks all signals, and a blocked trap would kill. */
int pthread_sigmask(int how, const sigset_t *newmask, sigset_t *oldmask)
{
    return sigprocmask(how, is_stepping ? NULL : newmask, oldmask);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
void *mremap(void *address, size_t old_size, size_t new_size, int flags, ...)
{
    return is_stepping ? MAP_FAILED
                       : (void *)syscall(SYS_mremap, address, old_size, new_size, flags);
}

void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
    void *mapping = (void *)syscall(SYS_mmap, addr, len, prot, flags, fd, offset);
    if (is_stepping)
        areas[NEW_CHUNK].start = mapping;
    return mapping;
}

static void set_trap_flag(void *context, bool is_on)
{
#ifdef __x86_64__
    greg_t *flags = &((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL];
    *flags = is_on ? *flags | 0x100 : *flags & ~0x100;
#else
    (void)context, (void)is_on;
    scenario_skip("only x86 lets a thread step itself");
#endif
}

static void on_step(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)info;
    set_trap_flag(context, !has_left);
    for (struct area *area = areas; area < areas + COUNT(areas) && !has_left; area++) {
        if (area->start && memcmp(area->seen, area->start, area->size) != 0) {
            memcpy(area->seen, area->start, area->size);
            stall();
        }
    }
}

static void leave(void *unused)
{
    (void)unused;
    if (!is_stepping) /* a child's thread that got the stack of the one that stepped */
        return;
    has_left = true;
    stall();
}

static void step_through_liburcu(void)
{
    /* Its destructor follows liburcu's, whose key is older. */
    pthread_key_t key;
    assert_int_equal(pthread_key_create(&key, leave), 0);
    pthread_setspecific(key, areas);
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, NULL);
    is_stepping = true;
    raise(SIGTRAP);
    use_liburcu();
}

static int find_data(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (size_t i = 0; strstr(object->dlpi_name, "liburcu-bp") && i < object->dlpi_phnum; i++) {
        if (object->dlpi_phdr[i].p_type == PT_LOAD && object->dlpi_phdr[i].p_flags & PF_W) {
            areas[DATA].start = (const char *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
            areas[DATA].size = object->dlpi_phdr[i].p_memsz;
        }
    }
    return 0;
}

static bool is_in_old_chunk(const void *address)
{
    return (uintptr_t)address - (uintptr_t)areas[OLD_CHUNK].start < PAGE;
}

/* Checks the links on the way. */
static size_t count_readers(bool (*counts)(const void *link))
{
    const struct cds_list_head *own =
        (const void *)(liburcus_own_record() + offsetof(struct urcu_bp_reader, node));
    size_t count = 0, heads = 0;
    const struct cds_list_head *link = own;
    do {
        assert_ptr_equal(link->next->prev, link);
        if (is_in_liburcu(link))
            heads++;
        else
            count += !counts || counts(link);
    } while ((link = link->next) != own);
    assert_int_equal(heads, 1);
    return count;
}

static void read_and_stay(void)
{
    read_net();
    raise_event(EVENT_COUNT);
    pause();
}

static void add_readers(unsigned count)
{
    unsigned before = raised(EVENT_COUNT);
    crew_start(count, read_and_stay);
    assert_eventually(raised(EVENT_COUNT) == before + count);
}

/* liburcu has it in the chunk's second word. */
static size_t old_chunks_count(void)
{
    return ((const size_t *)(const void *)areas[OLD_CHUNK].start)[1];
}

static size_t count_when_full;

static void check_child(void)
{
    assert_int_equal(count_readers(NULL), 1);
    assert_int_equal(old_chunks_count(), count_when_full);
    add_readers(4 * FIRST_CHUNK);
    assert_int_equal(count_readers(is_in_old_chunk), 1);
    assert_int_equal(count_readers(NULL), 4 * (size_t)FIRST_CHUNK + 1);
    crew_join(crew_start(1, use_liburcu));
    be_a_whole_child();
}

static void each_child_is_whole(void)
{
    set_trap_flag(&(ucontext_t){0}, false);
    transport_open();
    use_liburcu = function_of(URCU_ALONE, "use_liburcu");
    start_net();
    read_net();
    add_readers(FIRST_CHUNK - 1);
    dl_iterate_phdr(find_data, NULL);
    assert_in_range(areas[DATA].size, 1, sizeof areas->seen);
    areas[OLD_CHUNK].start = liburcus_own_record() - (uintptr_t)liburcus_own_record() % PAGE;
    areas[OLD_CHUNK].size = areas[NEW_CHUNK].size = PAGE;
    count_when_full = old_chunks_count();

    struct crew *stepper = crew_start(1, step_through_liburcu);
    unsigned forks = 0;
    for (await_stall(); !has_left; resume(), await_stall(), forks++)
        fork_and_retry(check_child, false);
    resume();
    crew_join(stepper);
    print_message("%u forks\n", forks);
    assert_non_null(areas[NEW_CHUNK].start);
    assert_true(forks > 60);
}

static void use_liburcu_in_new_threads(void)
{
    crew_join(crew_start(4, use_liburcu));
}

static void so_is_each_in_which_an_earlier_handler_uses_liburcu(void)
{
    pthread_atfork(NULL, NULL, use_liburcu_in_new_threads);
    each_child_is_whole();
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(each_child_is_whole),
        SCENARIO(so_is_each_in_which_an_earlier_handler_uses_liburcu),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}

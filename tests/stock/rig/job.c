/*
 * job [OPTIONS] LIBNCCL: an NCCL job on mock GPUs. Each rank is a process; they talk over loopback.
 *
 *   -n RANKS       1 to 4; default 1. Tuners and profilers see all-reduces only with 2 or more
 *   -c COUNT       communicators, made and destroyed in turn; default 1
 *   -a COUNT       all-reduces on each; default 0
 *   -u FILE        then more of them, one a millisecond, until FILE appears
 *   -p             each all-reduce is in a group with a send and a receive
 *   -k             aborts each communicator, since work on the network never ends without a GPU
 *   -t             then rank 0 times all-reduces. For each line of its input it prints the
 *                  nanoseconds of one with the profiler, and of one without
 *   -e NAME=VALUE  a variable for the last rank only
 *   -x NAME        NCCL_SOCKET_IFNAME in place of lo, for a name that matches no interface
 *
 * A rank prints "rank R pid P has done N" after its first all-reduce and after each 100th.
 * The exit status is 0 if every call of every rank succeeded. Ranks end after 80 s at the latest.
 */
#include "mock-gpu.h"

#include <dlfcn.h>
#include <net/if.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* The little that we need of NCCL's binary interface. */
enum {
    SUM = 0,
    FLOAT = 7
};
struct unique_id {
    char bytes[128];
};
static int (*ncclGetUniqueId)(struct unique_id *id);
static int (*ncclCommInitRank)(void **communicator, int ranks, struct unique_id id, int rank);
static int (*ncclAllReduce)(const void *in, void *out, size_t count, int type, int operation,
                            void *communicator, void *stream);
static int (*ncclSend)(void *data, size_t count, int type, int peer, void *communicator,
                       void *stream);
static __typeof__(ncclSend) ncclRecv;
static int (*ncclGroupStart)(void), (*ncclGroupEnd)(void);
static int (*ncclCommDestroy)(void *communicator), (*ncclCommAbort)(void *communicator);

/* How rank 0 hands a communicator's id to the others. */
struct meeting {
    struct unique_id id;
    atomic_bool ready, is_timed;
};

static int ranks = 1, communicators = 1, all_reduces, rank;
static const char *until, *interface = "lo";
static char *last_ranks_variable;
static bool has_peers, aborts, times;
static void *nccl;
static float data[1024];

static _Noreturn void die(const char *what)
{
    fprintf(stderr, "job: rank %d: %s\n", rank, what);
    exit(1);
}

#define CALL(function, ...) (function(__VA_ARGS__) ? die(#function " failed") : (void)0)
#define BIND(library, function) \
    (((function) = dlsym(library, #function)) ? (void)0 : die(dlerror()))

static void open_nccl(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        die(dlerror());
    if (!mock_gpu_attach(library, rank))
        die("cannot redirect the CUDA runtime; is the library stripped?");
    BIND(library, ncclGetUniqueId);
    BIND(library, ncclCommInitRank);
    BIND(library, ncclAllReduce);
    BIND(library, ncclSend);
    BIND(library, ncclRecv);
    BIND(library, ncclGroupStart);
    BIND(library, ncclGroupEnd);
    BIND(library, ncclCommDestroy);
    BIND(library, ncclCommAbort);
    nccl = library;
}

static void all_reduce(void *communicator)
{
    if (has_peers) {
        CALL(ncclGroupStart, );
        CALL(ncclSend, data, 1024, FLOAT, (rank + 1) % ranks, communicator, NULL);
        CALL(ncclRecv, data, 1024, FLOAT, (rank + ranks - 1) % ranks, communicator, NULL);
    }
    CALL(ncclAllReduce, data, data, 1024, FLOAT, SUM, communicator, NULL);
    if (has_peers)
        CALL(ncclGroupEnd, );
}

static int by_value(const void *one, const void *other)
{
    return (*(const double *)one > *(const double *)other) -
           (*(const double *)one < *(const double *)other);
}

/* Both in one process and in short turns, since two processes differ by more than is looked for. */
static void time_all_reduces(void *communicator)
{
    enum {
        TURNS = 101,
        CALLS_A_TURN = 64
    };
    void **pointer = mock_find_profiler(nccl), *profiler = pointer ? *pointer : NULL;
    if (!profiler)
        die("there is no profiler to time");
    alarm(0);
    for (char line[8]; fgets(line, sizeof line, stdin);) {
        double each[2][TURNS];
        for (int turn = 0, side = 0; turn < 2 * TURNS; turn++) {
            /* In random order, since NCCL does some of its work only at every Nth call. */
            side = turn % 2 ? !side : (int)(random() % 2);
            *pointer = side ? NULL : profiler;
            struct timespec from, to;
            clock_gettime(CLOCK_MONOTONIC, &from);
            for (int i = 0; i < CALLS_A_TURN; i++)
                all_reduce(communicator);
            clock_gettime(CLOCK_MONOTONIC, &to);
            each[side][turn / 2] =
                (double)((to.tv_sec - from.tv_sec) * 1000000000 + to.tv_nsec - from.tv_nsec) /
                CALLS_A_TURN;
        }
        qsort(each[0], TURNS, sizeof(double), by_value);
        qsort(each[1], TURNS, sizeof(double), by_value);
        printf("%f %f\n", each[0][TURNS / 2], each[1][TURNS / 2]);
    }
    *pointer = profiler;
}

static void use_communicator(struct meeting *meeting)
{
    void *communicator;

    if (rank == 0) {
        CALL(ncclGetUniqueId, &meeting->id);
        meeting->ready = true;
    }
    while (!meeting->ready)
        usleep(1000);
    CALL(ncclCommInitRank, &communicator, ranks, meeting->id, rank);
    for (int done = 0; done < all_reduces || (until && (!done || access(until, F_OK)));) {
        all_reduce(communicator);
        if ((++done == 1 || done % 100 == 0) && !times)
            printf("rank %d pid %d has done %d\n", rank, getpid(), done);
        if (done > all_reduces)
            usleep(1000);
    }
    if (times && rank == 0) {
        time_all_reduces(communicator);
        meeting->is_timed = true;
    }
    while (times && !meeting->is_timed) {
        alarm(0);
        usleep(200000);
    }
    if (aborts)
        CALL(ncclCommAbort, communicator);
    else
        CALL(ncclCommDestroy, communicator);
}

static _Noreturn void run_rank(const char *libnccl, struct meeting *meetings)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    alarm(80);
    if (last_ranks_variable && rank == ranks - 1)
        putenv(last_ranks_variable);
    open_nccl(libnccl);
    for (int i = 0; i < communicators; i++)
        use_communicator(&meetings[i]);
    exit(0);
}

/* When one rank fails, the others would wait for it. They end with this process. */
static int await_ranks(void)
{
    for (int status; wait(&status) > 0;)
        if (status) {
            fprintf(stderr, "job: a rank ended with wait status %#x\n", status);
            return 1;
        }
    return 0;
}

static void require_no_match(const char *name)
{
    if (strlen(name) < 2 || strpbrk(name, "^=,:"))
        die("-x takes one plain name");
    for (struct if_nameindex *each = if_nameindex(); each && each->if_name; each++)
        if (!strncmp(each->if_name, name, strlen(name)))
            die("-x names an interface of this host");
}

int main(int argc, char **argv)
{
    for (int option; (option = getopt(argc, argv, "n:c:a:u:pkte:x:")) != -1;) {
        if (option == 'n')
            ranks = atoi(optarg);
        else if (option == 'c')
            communicators = atoi(optarg);
        else if (option == 'a')
            all_reduces = atoi(optarg);
        else if (option == 'u')
            until = optarg;
        else if (option == 'p')
            has_peers = true;
        else if (option == 'k')
            aborts = true;
        else if (option == 't')
            times = true;
        else if (option == 'e')
            last_ranks_variable = optarg;
        else if (option == 'x')
            require_no_match(interface = optarg);
        else
            return 2;
    }
    if (optind != argc - 1 || ranks < 1 || ranks > MOCK_GPUS || communicators < 1)
        die("wrong usage; see job.c");

    setvbuf(stdout, NULL, _IOLBF, 0);
    setenv("NCCL_SOCKET_IFNAME", interface, 1);
    setenv("NCCL_RAS_ENABLE", "0", 1);
    setenv("NCCL_IB_DISABLE", "1", 1);
    setenv("NCCL_TOPO_FILE", TOPOLOGY, 1);

    struct meeting *meetings = mmap(NULL, communicators * sizeof *meetings, PROT_READ | PROT_WRITE,
                                    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (meetings == MAP_FAILED)
        die("out of memory");
    for (rank = 0; rank < ranks; rank++) {
        pid_t child = fork();
        if (child < 0)
            die("cannot fork");
        if (child == 0)
            run_rank(argv[optind], meetings);
    }
    return await_ranks();
}

/*
 * An MPI of one process that aborts on any handle or order of calls that its ABI forbids. It prints
 * the calls that matter. MOCK_SIZE is the size of its world, and MOCK_FAIL names a call that fails.
 */
#include "tests/mpi/mock_mpi.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if defined(OPEN_MPI)
typedef void *handle;
char ompi_mpi_comm_world, ompi_mpi_comm_self, ompi_mpi_comm_null, ompi_mpi_errors_return;
#ifdef WITHOUT_BYTE
static
#endif
    char ompi_mpi_byte;
#define VERSION "Open MPI mock"
#define WORLD &ompi_mpi_comm_world
#define BYTE &ompi_mpi_byte
#define ERRORS_RETURN &ompi_mpi_errors_return
#define DUPLICATE ((handle)(UINTPTR_MAX - 7))
#define IN_PLACE 1
#elif defined(STANDARD)
typedef void *handle;
#ifdef DRAFT
#define VERSION "Intel(R) MPI Library 2021.17 mock"
#define ERRORS_RETURN ((handle)0x142)
#else
#define VERSION "Standard mock"
#define ERRORS_RETURN ((handle)0x143)
#endif
#define WORLD ((handle)0x101)
#define BYTE ((handle)0x247)
#define DUPLICATE ((handle)(UINTPTR_MAX - 7))
#define IN_PLACE 1
#else
typedef int handle;
#define VERSION "MPICH Version:\t  mock\nand a second line"
#define WORLD 0x44000000
#define SELF 0x44000001
#define BYTE 0x4c00010d
#define ERRORS_RETURN 0x54000001
#define DUPLICATE (INT32_MIN + 0x4000000)
#define IN_PLACE (-1)
#endif

#ifdef SELF
#define IS_HOSTS(communicator) ((communicator) == WORLD || (communicator) == SELF)
#else
#define IS_HOSTS(communicator) ((communicator) == WORLD)
#endif

#define REQUIRE(condition) ((condition) ? (void)0 : (fputs(#condition "\n", stderr), abort()))

static bool initialised, finalized;
static int thread_level;
static _Atomic int duplicates, errors_return;

static int number(const char *variable, int otherwise)
{
    const char *text = getenv(variable);
    return text ? (int)strtol(text, NULL, 10) : otherwise;
}

static int outcome(const char *call)
{
    const char *failing = getenv("MOCK_FAIL");
    REQUIRE(initialised && !finalized);
    return failing && !strcmp(failing, call) ? 15 : 0;
}

static int collective(const char *call, handle communicator)
{
    REQUIRE(communicator == DUPLICATE && duplicates && errors_return);
    return outcome(call);
}

#if defined(STANDARD) || defined(MPICH)
int MPI_Abi_get_version(int *major, int *minor)
{
#ifdef STANDARD
    *major = STANDARD;
#else
    *major = -1;
#endif
    *minor = 0;
    return 0;
}
#endif

#ifdef MPICH
char MPIR_Dup_fn;
#endif
#ifdef WITH_PMIX
char PMIx_Init;
#endif

int MPI_Get_library_version(char *text, int *length)
{
    *length = sprintf(text, VERSION);
    return 0;
}

int MPI_Error_string(int code, char *text, int *length)
{
    *length = sprintf(text, "mock error %d", code);
    return 0;
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    if (mock_event)
        mock_event(MOCK_INIT);
    REQUIRE(!initialised);
    initialised = true;
    printf("init level %d, %s\n", required, argc ? (*argv)[*argc - 1] : "no arguments");
    *provided = thread_level = number("MOCK_THREADS", required);
    return outcome("init");
}

int MPI_Finalize(void)
{
    if (mock_event)
        mock_event(MOCK_FINALIZE);
    int code = outcome("finalize");
    printf("finalize with %d duplicates\n", duplicates);
    finalized = true;
    return code;
}

int MPI_Initialized(int *flag)
{
    *flag = initialised;
    return 0;
}

int MPI_Finalized(int *flag)
{
    *flag = finalized;
    return 0;
}

int MPI_Query_thread(int *provided)
{
    *provided = thread_level;
    return outcome("query");
}

int MPI_Comm_rank(handle communicator, int *rank)
{
    REQUIRE(IS_HOSTS(communicator));
    *rank = 0;
    return outcome("rank");
}

int MPI_Comm_size(handle communicator, int *size)
{
    REQUIRE(IS_HOSTS(communicator));
    *size = number("MOCK_SIZE", 1);
    return outcome("size");
}

int MPI_Comm_test_inter(handle communicator, int *flag)
{
    REQUIRE(IS_HOSTS(communicator));
    *flag = number("MOCK_INTER", 0);
    return outcome("inter");
}

int MPI_Comm_dup(handle communicator, handle *duplicate)
{
    REQUIRE(IS_HOSTS(communicator));
    *duplicate = DUPLICATE;
    duplicates += !outcome("dup");
    return outcome("dup");
}

int MPI_Comm_free(handle *communicator)
{
    REQUIRE(*communicator == DUPLICATE && duplicates > 0);
    duplicates--;
    return outcome("free");
}

int MPI_Comm_set_errhandler(handle communicator, handle handler)
{
    REQUIRE(communicator == DUPLICATE && handler == ERRORS_RETURN);
    errors_return = true;
    return 0;
}

int MPI_Barrier(handle communicator)
{
    return collective("barrier", communicator);
}

int MPI_Bcast(void *data, int count, handle type, int root, handle communicator)
{
    static char *start;
    REQUIRE(type == BYTE && root == 0);
    start = count == INT32_MAX && !start ? data : start;
    if (start)
        printf("broadcast %d at %td\n", count, (char *)data - start);
    return collective("broadcast", communicator);
}

#ifndef WITHOUT_ALLGATHER
int MPI_Allgather(const void *mine, int count, handle type, void *all, int count_each,
                  handle type_each, handle communicator)
{
    REQUIRE(type == BYTE && type_each == BYTE && count == count_each);
    if ((intptr_t)mine != IN_PLACE)
        memcpy(all, mine, (size_t)count);
    return collective("allgather", communicator);
}
#endif

/* What the stub plugins share. tests/checks/nccl.sh defines VERSION and CALLS. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifndef NAME
#define NAME "stub"
#endif

#define JOIN(first, second) first##second
#define VERSIONED(symbol, version) JOIN(symbol, version)

/* Adds the line "PID NAME ..." to the file CALLS, with one write. */
#define RECORD(format, ...)                                                       \
    do {                                                                          \
        int calls = open(CALLS, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644); \
        dprintf(calls, "%d %s " format "\n", getpid(), NAME, ##__VA_ARGS__);      \
        close(calls);                                                             \
    } while (0)

/* For the programs that tests start as ranks. */
#ifndef TESTS_MPI_REQUIRE_H
#define TESTS_MPI_REQUIRE_H

#include <plugreg/status.h>

#include <stdio.h>
#include <stdlib.h>

static char *last_why;

#define REQUIRE(condition) require((condition) ? PLUGREG_OK : PLUGREG_INVALID, #condition)
#define REQUIRE_OK(call) require(call, #call)

static inline void require(enum plugreg_status status, const char *what)
{
    if (!status)
        return;
    printf("%s: %s\n", plugreg_status_name(status), last_why ? last_why : what);
    exit(1);
}

#endif

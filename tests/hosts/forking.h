/* What the scenarios that fork share. */
#ifndef TESTS_HOSTS_FORKING_H
#define TESTS_HOSTS_FORKING_H

#include "tests/hosts/host.h"

#include <unistd.h>

/* For a child in which reclaiming works. Leaving by _exit, it is not asked for others' memory. */
static inline void be_a_whole_child(void)
{
#ifdef UNDER_TSAN
    read_and_pin();
#else
    use_net_fully();
#endif
    _exit(0);
}

/* Where a scenario is about the child's writes, which start a thread. */
static inline void need_threads_after_fork(void)
{
#ifdef UNDER_TSAN
    scenario_skip("ThreadSanitizer allows no new thread in the child of a multi-threaded process");
#endif
}

#endif

/* Runs each test in a process of its own, which a watchdog kills with all its children. */
#ifndef TESTS_SUPPORT_SCENARIO_H
#define TESTS_SUPPORT_SCENARIO_H

#include "tests/support/support.h"

#include <sys/types.h>

struct scenario {
    const char *name;
    void (*run)(void); /* may assert on any thread; its process ends with exit(0) */
};
/* clang-format off */
#define SCENARIO(function) {#function, function}
/* clang-format on */

/* The program or its fixture defines this. It runs in each scenario's process, before it. */
void scenario_set_up(void);

/* For main. With an argument, runs only the scenarios that match that pattern. */
int scenarios_run(const struct scenario *scenarios, size_t count, char **argv);

/* The same with all at once, for scenarios that spend their time waiting. */
int scenarios_run_side_by_side(const struct scenario *scenarios, size_t count, char **argv);

/* Adds to the watchdog's patience. Call it before scenarios_run. */
void scenarios_allow_seconds(unsigned seconds);

_Noreturn void scenario_skip(const char *reason);

/* Forks a child that runs `body` and then exit(0). */
pid_t child_start(void (*body)(void));
void child_join(pid_t child);
#define in_child(body) child_join(child_start(body))

#endif

/*
 * Runs a job again and again, failing the Nth allocation or system call of each step, for every N.
 */
#ifndef TESTS_FAULTS_WALK_H
#define TESTS_FAULTS_WALK_H

#include "tests/support/support.h"

#include <plugreg/plugreg.h>

/* Made before a job's first step and destroyed after its last. */
extern struct plugreg *registry;

struct step {
    const char *name;
    enum plugreg_status (*run)(char **why);
    enum plugreg_status expected; /* when nothing fails */
};
/* clang-format off */
#define FAILING_STEP(function, status) {#function, function, status}
#define STEP(function) FAILING_STEP(function, PLUGREG_OK)
/* clang-format on */

struct job {
    const struct step *steps;
    size_t count;
    /* Prints what a user could see. It must not depend on timing. */
    void (*describe)(FILE *stream);
    void (*set_up)(void), (*tear_down)(void); /* either may be NULL */
};

/*
 * After a fault, a step must have either its usual result and effect, or an error with a message
 * and no effect; then it must work when it is tried again. Nothing may leak.
 */
void walk(const struct job *job);

#endif

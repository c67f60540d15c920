/*
 * Makes allocations and system calls fail. The linker sends to inject.c the calls that the test's
 * own objects make, so a test that uses this is linked with the core's objects.
 */
#ifndef TESTS_FAULTS_INJECT_H
#define TESTS_FAULTS_INJECT_H

#include <stdbool.h>

/* Fails this thread's Nth such call; if `lasting`, every later one too. */
void faults_arm(int nth, bool lasting);

/* Returns the function that failed first, or NULL if there were fewer than N calls. */
const char *faults_disarm(void);

#endif

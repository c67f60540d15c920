/* Real failures that may pass: a process short of something, and a file during an upgrade. */
#ifndef TESTS_SUPPORT_SHORTAGE_H
#define TESTS_SUPPORT_SHORTAGE_H

#include "tests/support/support.h"

/* Until end_shortage, only this many more descriptors can be opened. */
void run_short_of_descriptors(unsigned spare);

/* What a library must ask for if it is not to fit. */
#define BIG_LIBRARY_BYTES (1 << 30)
/* Until end_shortage, such a library cannot be mapped. False where the limit has no effect. */
bool run_short_of_address_space(void);

void end_shortage(void);

/* The states that a file goes through while it is replaced, each named by its status. */
extern const enum plugreg_status upgrade_states[3];
/* Puts the file into that state, and leaves any mapping of it as it is. */
void begin_upgrade(const char *path, enum plugreg_status state);
void end_upgrade(const char *path);

#endif

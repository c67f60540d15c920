/* The threads of this process, as /proc shows them. */
#ifndef REGISTRY_BASE_THREADS_H
#define REGISTRY_BASE_THREADS_H

#include <stdbool.h>
#include <stdint.h>

/* 0 without /proc. */
unsigned threads_count(void);

/* Whether `test` holds for the text of this file of every thread. False if one cannot be read. */
bool threads_all(const char *file, bool (*test)(char *text, void *user), void *user);

/*
 * 0 unless all other threads are asleep. Two calls give the same number only if those slept all the
 * time in between.
 */
uint64_t threads_sleep_mark(void);

#endif

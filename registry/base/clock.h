/* Deadlines, in nanoseconds of CLOCK_MONOTONIC. */
#ifndef REGISTRY_BASE_CLOCK_H
#define REGISTRY_BASE_CLOCK_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define NS_PER_MS INT64_C(1000000)
#define NS_PER_SECOND INT64_C(1000000000)

static inline int64_t clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

static inline int64_t clock_after_ms(int64_t milliseconds)
{
    return clock_now() + milliseconds * NS_PER_MS;
}

/* For the timed locks, which take no other clock before glibc 2.30. */
static inline struct timespec clock_date_after_ms(int64_t milliseconds)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t nanoseconds = now.tv_nsec + milliseconds * NS_PER_MS;
    return (struct timespec){now.tv_sec + nanoseconds / NS_PER_SECOND, nanoseconds % NS_PER_SECOND};
}

static inline int64_t clock_earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

#endif

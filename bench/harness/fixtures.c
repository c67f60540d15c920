/* What the cases' setups made, and how a case gives up. */
#include "bench/harness/measure.h"

#include <stdio.h>
#include <stdlib.h>

struct fixture {
    struct fixture *next;
    void *(*setup)(int64_t size);
    int64_t size;
    void *value;
    const char *skipped;
};

static struct fixture *fixtures; /* the newest first */

void *bench_skip(const char *reason)
{
    fixtures->skipped = reason;
    return NULL;
}

void *fixture_get(const struct point *point, const char **skipped)
{
    struct fixture *fixture = fixtures;
    while (fixture && (fixture->setup != point->spec->setup || fixture->size != point->size))
        fixture = fixture->next;
    if (!fixture) {
        BENCH_CHECK(fixture = malloc(sizeof *fixture));
        *fixture = (struct fixture){fixtures, point->spec->setup, point->size, NULL, NULL};
        fixtures = fixture;
        if (fixture->setup)
            fixture->value = fixture->setup(fixture->size);
    }
    *skipped = fixture->skipped;
    return fixture->value;
}

char **bench_why(void)
{
    static __thread char *why;
    return &why;
}

void bench_fail(const char *file, int line, const char *what)
{
    fprintf(stderr, "\n%s:%d: failed: %s\n", file, line, what);
    if (*bench_why())
        fprintf(stderr, "%s\n", *bench_why());
    _Exit(EXIT_FAILURE);
}

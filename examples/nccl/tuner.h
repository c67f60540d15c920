/* The layout of NCCL's tuner tables, versions 4 to 6. A real host has these in its own headers. */
#ifndef EXAMPLES_NCCL_TUNER_H
#define EXAMPLES_NCCL_TUNER_H

#include <stddef.h>
#include <stdint.h>

typedef void tuner_logger(int level, unsigned long flags, const char *file, int line,
                          const char *format, ...);
/* `costs` is really a float[algorithms][protocols]. */
typedef int tuner_get_info(void *context, int collective, size_t bytes, int pipe_operations,
                           float **costs, int algorithms, int protocols, int registered,
                           int *channels);

struct tuner_v4 {
    const char *name;
    int (*init)(size_t ranks, size_t nodes, tuner_logger *log, void **context);
    tuner_get_info *get_info;
    int (*destroy)(void *context);
};

/* Version 6 starts with the same members. */
struct tuner_v5 {
    const char *name;
    int (*init)(void **context, uint64_t id, size_t ranks, size_t nodes, tuner_logger *log,
                void *domains, void *constants);
    tuner_get_info *get_info;
    int (*finalize)(void *context);
};

#endif

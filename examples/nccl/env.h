/* The layout of NCCL's env table, version 2. A real host has this in its own headers. */
#ifndef EXAMPLES_NCCL_ENV_H
#define EXAMPLES_NCCL_ENV_H

#include <stdint.h>

typedef void env_logger(int level, unsigned long flags, const char *file, int line,
                        const char *format, ...);

struct env_v2 {
    const char *name;
    int (*init)(uint8_t major, uint8_t minor, uint8_t patch, const char *suffix, env_logger *log);
    int (*finalize)(void);
    const char *(*get)(const char *name);
};

#endif

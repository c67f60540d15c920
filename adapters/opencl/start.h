/* The loader's state, which the first call makes and which lasts as long as the process. */
#ifndef ADAPTERS_OPENCL_START_H
#define ADAPTERS_OPENCL_START_H

#include "adapters/opencl/settings.h"
#include "atomics/publish.h"

#include <plugreg/opencl.h>

#define LOG_NAME "opencl"
/* The place of OCL_ICD_FILENAMES among the sources of platforms. */
#define SOURCE_FILENAMES 0

struct loader {
    struct plugreg_opencl_lists lists;
    struct settings settings;
};

#pragma GCC visibility push(hidden)

extern struct loader *the_loader;
extern bool loader_started;

/* Fills the lists. After a shortage, or a call from inside the fill, the next tries again. */
void loader_start(void);

plugreg_opencl_lists_fn loader_lists;

#pragma GCC visibility pop

/* NULL before the first start, and if memory ran out. */
static inline const struct loader *loader_get(void)
{
    return FOLLOW(the_loader);
}

static inline bool loader_is_started(void)
{
    return FOLLOW(loader_started);
}

#endif

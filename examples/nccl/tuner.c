/* A tuner plugin, built once for version 4 and once for version 5. It uses no part of plugreg. */
#include "examples/nccl/tuner.h"

#include <stdlib.h>

static int start(void **context, int channels)
{
    int *chosen = *context = malloc(sizeof *chosen);
    if (chosen)
        *chosen = channels;
    return !chosen;
}

static int get_info(void *context, int collective, size_t bytes, int pipe_operations, float **costs,
                    int algorithms, int protocols, int registered, int *channels)
{
    (void)collective, (void)bytes, (void)pipe_operations, (void)costs;
    (void)algorithms, (void)protocols, (void)registered;
    *channels = *(const int *)context;
    return 0;
}

static int finalize(void *context)
{
    free(context);
    return 0;
}

#if VERSION == 4
static int init(size_t ranks, size_t nodes, tuner_logger *log, void **context)
{
    (void)ranks, (void)log;
    return start(context, (int)nodes);
}

const struct tuner_v4 ncclTunerPlugin_v4 = {"by-nodes", init, get_info, finalize};
#else
static int init(void **context, uint64_t id, size_t ranks, size_t nodes, tuner_logger *log,
                void *domains, void *constants)
{
    (void)id, (void)nodes, (void)log, (void)domains, (void)constants;
    return start(context, (int)ranks);
}

const struct tuner_v5 ncclTunerPlugin_v5 = {"by-ranks", init, get_info, finalize};
#endif

/* The transport's view of a codec. */
#ifndef EXAMPLES_DEMO_CODEC_TABLE_H
#define EXAMPLES_DEMO_CODEC_TABLE_H

#include "examples/demo/transport.h"

#include <plugreg/plugreg.h>

struct codec {
    const char *(*name)(void);
    size_t (*encode)(void *to, size_t room, const void *from, size_t size, int level);
    size_t (*decode)(void *to, size_t room, const void *from, size_t size);
};

struct call_cost measure_calls(const struct plugreg_slot *slot);

#endif

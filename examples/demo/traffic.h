#ifndef EXAMPLES_DEMO_TRAFFIC_H
#define EXAMPLES_DEMO_TRAFFIC_H

#include "examples/demo/transport.h"

enum {
    SENDERS = 64,
    CODECS = 3,
    LEVEL_MAX = 9
};

extern const char *const codec_names[CODECS];

struct totals {
    size_t frames, swaps, level_changes, errors;
    size_t by_codec[CODECS], by_level[LEVEL_MAX + 1];
};

/* Sends all of the data, over and over until the swaps are done too, and checks what arrives. */
struct totals run_traffic(const struct transport *transport, const char *data, size_t size);

#endif

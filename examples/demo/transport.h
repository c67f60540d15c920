/* A small transport. Like a real one, it is a library that its host opens with dlopen. */
#ifndef EXAMPLES_DEMO_TRANSPORT_H
#define EXAMPLES_DEMO_TRANSPORT_H

#include <stdbool.h>
#include <stddef.h>

#define FRAME_MAX 16384

/* Data on its way. Any thread may receive it. */
struct frame;

struct call_cost {
    double raw_ns, guarded_ns, pinned_ns;
};

/* What fails is logged on stderr. */
struct transport {
    bool (*open)(void);
    bool (*close)(void);

    /* NULL on failure. *level is the compression level that was used. */
    struct frame *(*send)(const void *data, size_t size, int *level);
    /* Frees the frame. Returns the bytes written to `data`, and copies the codec's name. */
    size_t (*receive)(struct frame *frame, void *data, char codec[static 16]);

    bool (*use_codec)(const char *name);
    bool (*use_level)(const char *level);
    struct call_cost (*measure)(void);
};

extern const struct transport demo_transport;

#endif

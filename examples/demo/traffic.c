#include "examples/demo/traffic.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    SWAPS = 300,
    SWAPS_PER_LEVEL = 50
};

const char *const codec_names[CODECS] = {"zlib", "lz4", "zstd"};

/* A frame, and what it must decode to. */
struct parcel {
    struct frame *frame;
    const char *original;
    size_t size;
};

struct traffic {
    const struct transport *transport;
    const char *data;
    size_t size;
    atomic_size_t next_frame;
    atomic_bool swaps_done;
    _Atomic(struct parcel *) wire; /* a sender leaves its parcel here, and takes another's */
    struct totals totals;
};

static void tally(size_t *total)
{
    __atomic_fetch_add(total, 1, __ATOMIC_RELAXED);
}

static void receive(struct traffic *traffic, struct parcel *parcel)
{
    if (!parcel)
        return;
    char output[FRAME_MAX], codec[16];
    size_t size = traffic->transport->receive(parcel->frame, output, codec);
    if (size != parcel->size || memcmp(output, parcel->original, size) != 0)
        tally(&traffic->totals.errors);
    tally(&traffic->totals.frames);
    for (size_t i = 0; i < CODECS; i++)
        if (!strcmp(codec, codec_names[i]))
            tally(&traffic->totals.by_codec[i]);
    free(parcel);
}

static void *send_frames(void *argument)
{
    struct traffic *traffic = argument;
    size_t frames = (traffic->size + FRAME_MAX - 1) / FRAME_MAX, number;
    while ((number = traffic->next_frame++) < frames || !traffic->swaps_done) {
        size_t offset = number % frames * FRAME_MAX, left = traffic->size - offset;
        struct parcel sent = {NULL, traffic->data + offset, left < FRAME_MAX ? left : FRAME_MAX};
        struct parcel *parcel = malloc(sizeof *parcel);
        int level;
        if (!parcel || !(sent.frame = traffic->transport->send(sent.original, sent.size, &level))) {
            free(parcel);
            tally(&traffic->totals.errors);
            continue;
        }
        tally(&traffic->totals.by_level[level]);
        *parcel = sent;
        receive(traffic, atomic_exchange(&traffic->wire, parcel));
        sched_yield(); /* as a real sender waits for the wire */
    }
    return NULL;
}

static void swap_codecs(struct traffic *traffic)
{
    struct totals *totals = &traffic->totals;
    for (size_t i = 1; i <= SWAPS; i++) {
        tally(traffic->transport->use_codec(codec_names[i % CODECS]) ? &totals->swaps
                                                                     : &totals->errors);
        if (i % SWAPS_PER_LEVEL == 0)
            tally(traffic->transport->use_level(i / SWAPS_PER_LEVEL % 2 ? "6" : "1")
                      ? &totals->level_changes
                      : &totals->errors);
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
}

struct totals run_traffic(const struct transport *transport, const char *data, size_t size)
{
    struct traffic traffic = {.transport = transport, .data = data, .size = size};
    pthread_t senders[SENDERS];
    size_t started = 0;
    while (started < SENDERS && !pthread_create(&senders[started], NULL, send_frames, &traffic))
        started++;
    if (started < SENDERS)
        tally(&traffic.totals.errors);
    swap_codecs(&traffic);
    traffic.swaps_done = true;
    while (started)
        pthread_join(senders[--started], NULL);
    receive(&traffic, traffic.wire);
    return traffic.totals;
}

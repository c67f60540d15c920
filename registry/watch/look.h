/*
 * A watch's record, and the looks that it takes at its file. A look is one stat. Once the looks
 * have found the file unchanged for long enough, it is read, and the callback is told unless it has
 * been told of the same content last. How long is enough depends on the writer:
 *
 *   writer     what inotify has reported                    the file must be still for
 *   FINISHED   a close, or a rename or a link to the path   SETTLE_MS
 *   UNKNOWN    nothing: it is on another host, or began     STILL_MS
 *              before the watch
 *   OPEN       a write, and no close yet                    IDLE_MS; the news has `is_open`
 */
#ifndef REGISTRY_WATCH_LOOK_H
#define REGISTRY_WATCH_LOOK_H

#include "registry/watch/file_state.h"
#include "registry/watch/route.h"
#include "registry/watch/watch.h"

#define SETTLE_MS 20
#define STILL_MS 2000 /* also the longest tick of any file system's times */
#define IDLE_MS 5000

/* The thread that is at work on a watch is in its gate. Only that thread replaces the route. */
struct watch {
    /* These never change. */
    struct plugreg *registry;
    struct plugreg_hosts hosts;
    watch_callback *tell;
    void *user;
    char *path;

    /* The rest is under the writer lock. */
    struct cds_list_head link; /* empty when stopped, and in a forked child */
    bool is_stopped;
    struct hop *route;
    int64_t due;     /* the next look */
    size_t looks;    /* how many there have been */
    uint64_t random; /* the state of the generator that spreads the looks in time */

    bool heard; /* an event has come since the last look */
    enum {
        WRITER_UNKNOWN,
        WRITER_FINISHED,
        WRITER_OPEN
    } writer;

    struct file_state seen;
    int64_t since;   /* when it was first seen so */
    int64_t read_at; /* the first look from then on reads the file; 0 for none */

    struct watch_news told; /* what the callback was last told */
    unsigned retries;
};

/* Takes the state that the first look compares with. Call it without the lock. */
void look_begin(struct watch *watch);

/* One look. True if the file is to be read now. */
bool look_unlocking(struct watch *watch);

/* Reads the file, and has `tell_unlocking` pass on watch->told if that is due. */
void look_read_unlocking(struct watch *watch,
                         enum plugreg_status (*tell_unlocking)(struct watch *watch));

#endif

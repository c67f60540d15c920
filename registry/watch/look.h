/*
 * A watch's record, and its one rule: once the file has been still for long enough, read it, and
 * tell of its content unless that was the last to be told of.
 *
 *   its writer   as inotify tells                                 still for
 *   FINISHED     closed the file, or renamed or linked it there   SETTLE_MS
 *   UNKNOWN      nothing: it is on another host, or came first    STILL_MS
 *   OPEN         wrote, and has not closed it                     IDLE_MS, and the news says so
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
    int64_t due; /* the next look */
    size_t looks;
    uint64_t random;

    bool heard; /* an event has come since the last look */
    enum {
        WRITER_UNKNOWN,
        WRITER_FINISHED,
        WRITER_OPEN
    } writer;

    struct file_state seen;
    int64_t since;   /* when it was first seen so */
    int64_t read_at; /* the first look from then on reads the file; 0 for none */

    struct watch_news told;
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

/* A path's route: the folders and entries, called hops, that decide which file it means. */
#ifndef REGISTRY_WATCH_ROUTE_H
#define REGISTRY_WATCH_ROUTE_H

#include <stddef.h>

struct hop {
    struct hop *next;
    int descriptor; /* inotify's, for the folder; -1 unless it is watched */
    enum hop_kind {
        HOP_FOLDER, /* one that the path leads through; it has no name */
        HOP_LINK,
        HOP_LAST, /* the file, or the first entry that is missing */
    } kind;
    const char *name; /* of the entry in the folder */
    char folder[];
};

/* `path` is absolute. NULL if memory ran out. */
struct hop *route_find(const char *path);
void route_free(struct hop *route);

/*
 * Goes round the folders that hold a link or the last entry, as `turn` counts up. NULL if there is
 * no route.
 */
const char *route_folder_in_turn(const struct hop *route, size_t turn);

#endif

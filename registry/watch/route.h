/* The folders and entries that decide which file a path means. */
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

/* Gives, as `turn` counts up, each folder that holds a link or the last entry. NULL for no route.
 */
const char *route_folder_in_turn(const struct hop *route, size_t turn);

#endif

/* The directory entries that decide which file a path means. */
#ifndef REGISTRY_WATCH_ROUTE_H
#define REGISTRY_WATCH_ROUTE_H

#include <stdbool.h>

/* A symbolic link on the way, or the last entry: the file, or the first that is missing. */
struct hop {
    struct hop *next;
    int descriptor; /* inotify's, for the folder; -1 until it is watched */
    bool is_last;
    const char *name;
    char folder[];
};

/* `path` is absolute. NULL if memory ran out. */
struct hop *route_find(const char *path);
bool route_equal(const struct hop *a, const struct hop *b);
void route_free(struct hop *route);

#endif

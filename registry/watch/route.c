/* Finds a route by walking the path as the kernel does, one link at a time. */
#include "registry/watch/route.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LINKS_MAX 40 /* as the kernel allows */

/* `entry` is the folder, a slash and the name; or, for HOP_FOLDER, just the folder. */
static bool add_hop(struct hop **route, const char *entry, enum hop_kind kind)
{
    size_t folder_length =
        kind == HOP_FOLDER ? strlen(entry) : (size_t)(strrchr(entry, '/') - entry) + 1;
    struct hop *hop = malloc(sizeof *hop + strlen(entry) + 2);
    if (!hop)
        return false;
    char *name = mempcpy(hop->folder, entry, folder_length);
    *name++ = '\0';
    memcpy(name, entry + folder_length, strlen(entry + folder_length) + 1);
    hop->next = *route;
    hop->descriptor = -1;
    hop->kind = kind;
    hop->name = name;
    *route = hop;
    return true;
}

/*
 * Walks `path` up to its first link, and adds the hops. Then *next is the path with the link
 * replaced; it is NULL when the walk reached the end.
 */
static bool walk(char *path, bool follow, struct hop **route, char **next)
{
    *next = NULL;
    for (char *end = path;;) {
        end = strchrnul(end + strspn(end, "/"), '/');
        char separator = *end, target[PATH_MAX];
        *end = '\0';
        ssize_t length = follow ? readlink(path, target, sizeof target) : -1;
        struct stat info;
        bool is_last = length < 0 && (!separator || stat(path, &info) || !S_ISDIR(info.st_mode));
        if (!add_hop(route, path, is_last ? HOP_LAST : length > 0 ? HOP_LINK : HOP_FOLDER))
            return false;
        int folder_length = (int)(strrchr(path, '/') - path) + 1;
        *end = separator;
        if (is_last)
            return true;
        if (length > 0)
            return asprintf(next, "%.*s%.*s%s", *target == '/' ? 0 : folder_length, path,
                            (int)length, target, end) >= 0;
    }
}

struct hop *route_find(const char *path)
{
    struct hop *route = NULL;
    char *rest = strdup(path), *next;
    for (int links = 0; rest; links++) {
        bool walked = walk(rest, links < LINKS_MAX, &route, &next);
        free(rest);
        if (!walked) {
            route_free(route);
            return NULL;
        }
        rest = next;
    }
    return route;
}

void route_free(struct hop *route)
{
    while (route) {
        struct hop *next = route->next;
        free(route);
        route = next;
    }
}

const char *route_folder_in_turn(const struct hop *route, size_t turn)
{
    size_t count = 0;
    for (const struct hop *hop = route; hop; hop = hop->next)
        count += hop->kind != HOP_FOLDER;
    turn = count ? turn % count : 0;
    while (route && (route->kind == HOP_FOLDER || turn--))
        route = route->next;
    return route ? route->folder : NULL;
}

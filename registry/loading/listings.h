/*
 * What the searches of one load know of the folders. On a shared file system each look-up by path
 * is a round trip, so a small folder is listed once, and then only files that are there are opened.
 */
#ifndef REGISTRY_LOADING_LISTINGS_H
#define REGISTRY_LOADING_LISTINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct listing {
    struct listing *next;
    bool is_plain; /* the search has found that it has no subfolders for the processor */
    bool is_whole; /* the folder could be listed */
    /*
     * If it is whole, the hashes of all its names. Otherwise those of the names that were looked
     * up, with bit 0 set if the name is there.
     */
    uint64_t *names;
    size_t count;
    char folder[];
};

/* Lists the folder, unless it is among *listings. NULL if memory ran out. */
struct listing *listings_get(struct listing **listings, const char *folder);
void listings_free(struct listing *listings);

/* True for any name, if the folder could not be listed. */
bool listing_may_have(const struct listing *listing, const char *name);
/* Where the folder could not be listed, this looks the name up once. */
bool listing_has_subfolder(struct listing *listing, const char *name);

#endif

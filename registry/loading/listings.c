/* Lists small folders once, as hashes of their names. */
#include "registry/loading/listings.h"

#include "atomics/name_table.h"
#include "registry/base/array.h"
#include "registry/base/path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Reading a larger folder would take longer than the look-ups that it saves. */
#define FOLDER_SIZE_MAX (16 * 1024)
#define NAMES_MAX 1024

static uint64_t hash_of(const char *name)
{
    return name_hash_long(name, strlen(name)) | 1;
}

static bool includes(const struct listing *listing, uint64_t hash)
{
    for (size_t i = 0; i < listing->count; i++)
        if (listing->names[i] == hash)
            return true;
    return false;
}

static bool add(struct listing *listing, uint64_t hash)
{
    uint64_t *names = array_with_room(listing->names, listing->count, sizeof *names);
    if (names)
        (listing->names = names)[listing->count++] = hash;
    return names;
}

/* This avoids readdir, whose buffer's page faults cost more than reading a small folder. */
static bool read_names(struct listing *listing, int folder)
{
    _Alignas(struct dirent64) char entries[4096];
    struct stat info;
    if (fstat(folder, &info) || info.st_size > FOLDER_SIZE_MAX)
        return false;
    for (;;) {
        long size = syscall(SYS_getdents64, folder, entries, sizeof entries);
        if (size <= 0)
            return !size;
        for (const char *at = entries; at < entries + size;) {
            unsigned short length;
            memcpy(&length, at + offsetof(struct dirent64, d_reclen), sizeof length);
            if (listing->count == NAMES_MAX ||
                !add(listing, hash_of(at + offsetof(struct dirent64, d_name))))
                return false;
            at += length;
        }
    }
}

struct listing *listings_get(struct listing **listings, const char *folder)
{
    struct listing *listing = *listings;
    while (listing && strcmp(listing->folder, folder) != 0)
        listing = listing->next;
    if (listing || !(listing = calloc(1, sizeof *listing + strlen(folder) + 1)))
        return listing;
    stpcpy(listing->folder, folder);
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    listing->is_whole =
        descriptor >= 0 ? read_names(listing, descriptor) : errno == ENOENT || errno == ENOTDIR;
    if (descriptor >= 0)
        close(descriptor);
    listing->next = *listings;
    return *listings = listing;
}

void listings_free(struct listing *listings)
{
    for (struct listing *next; listings; listings = next) {
        next = listings->next;
        free(listings->names);
        free(listings);
    }
}

bool listing_may_have(const struct listing *listing, const char *name)
{
    return !listing->is_whole || includes(listing, hash_of(name));
}

bool listing_has_subfolder(struct listing *listing, const char *name)
{
    uint64_t hash = hash_of(name);
    if (listing->is_whole || includes(listing, hash) || includes(listing, hash - 1))
        return includes(listing, hash);
    char *path = path_join(listing->folder, name);
    bool is_there = !path || !access(path, F_OK);
    free(path);
    add(listing, hash - !is_there);
    return is_there;
}

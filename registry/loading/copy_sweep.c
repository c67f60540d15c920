/*
 * Keeps the folder of copies small. Nothing is removed at unload or exit, since perf and core files
 * need the copy afterwards. A process's locks end with it, so a crash leaves no entry marked as in
 * use.
 */
#include "registry/base/array.h"
#include "registry/loading/copy_folder.h"
#include "registry/process/writer_lock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* For the entries that nobody uses. */
#define UNUSED_MAX 256
#define UNUSED_BYTES_MAX ((size_t)256 << 20)
#define UNUSED_SECONDS_MAX (7 * 24 * 60 * 60)

/* A process sweeps at its first addition, and again after this share of a limit. */
#define SWEEP_SHARE 16

struct entry {
    char name[64];
    size_t size;
    struct timespec used;
};

struct allowance {
    size_t entries, bytes;
};

static DIR *open_at(int folder, const char *name)
{
    int descriptor = openat(folder, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *stream = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!stream && descriptor >= 0)
        close(descriptor);
    return stream;
}

/* The copy is the one file that is no link. *copy stays -1 if there is none. */
static bool lock_copy(DIR *entry, int *copy, bool *is_empty)
{
    for (const struct dirent *item; (item = readdir(entry));) {
        if (!strcmp(item->d_name, ".") || !strcmp(item->d_name, ".."))
            continue;
        *is_empty = false;
        *copy = openat(dirfd(entry), item->d_name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        if (*copy >= 0 || (errno != ELOOP && errno != ENOENT))
            return *copy >= 0 && !flock(*copy, LOCK_EX | LOCK_NB);
    }
    return true;
}

/* Whether no process uses the entry. With `removes`, such an entry is removed. */
static bool is_unused(const struct copy_folder *folder, const char *name, bool removes)
{
    DIR *entry = open_at(folder->descriptor, name);
    if (!entry)
        return false;
    int copy = -1;
    bool is_empty = true, is_locked = lock_copy(entry, &copy, &is_empty);
    if (is_locked && removes) {
        rewinddir(entry);
        /* A file that has appeared in an empty entry is one that another process is writing. */
        for (const struct dirent *item; !is_empty && (item = readdir(entry));)
            unlinkat(dirfd(entry), item->d_name, 0);
        unlinkat(folder->descriptor, name, AT_REMOVEDIR);
    }
    if (copy >= 0) {
        flock(copy, LOCK_UN); /* or a child that was forked meanwhile would keep the lock */
        close(copy);
    }
    closedir(entry);
    return is_locked;
}

void copy_folder_remove(const struct copy_folder *folder, const char *entry)
{
    is_unused(folder, entry, true);
}

/* Removes the unfinished ones on the way. After a failure the list is short, which does no harm. */
static size_t list_entries(const struct copy_folder *folder, struct entry **entries)
{
    size_t count = 0;
    DIR *stream = open_at(folder->descriptor, ".");
    for (const struct dirent *item; stream && (item = readdir(stream));) {
        const char *name = item->d_name, *size = name + strspn(name, "0123456789abcdef");
        struct stat info;
        if (!strncmp(name, COPY_UNFINISHED, strlen(COPY_UNFINISHED)))
            copy_folder_remove(folder, name);
        if (size - name != COPY_KEY_DIGITS || *size != '-' ||
            strlen(name) >= sizeof(*entries)->name ||
            fstatat(folder->descriptor, name, &info, AT_SYMLINK_NOFOLLOW))
            continue;
        struct entry *grown = array_with_room(*entries, count, sizeof *grown);
        if (!grown)
            break;
        grown[count] = (struct entry){.size = strtoull(size + 1, NULL, 10), .used = info.st_mtim};
        stpcpy((*entries = grown)[count++].name, name);
    }
    if (stream)
        closedir(stream);
    return count;
}

static int newest_first(const void *first, const void *second)
{
    struct timespec a = ((const struct entry *)first)->used,
                    b = ((const struct entry *)second)->used;
    return a.tv_sec != b.tv_sec ? (a.tv_sec < b.tv_sec ? 1 : -1) : (int)(b.tv_nsec - a.tv_nsec);
}

static bool fits(const struct entry *entry, struct allowance left)
{
    return left.entries && entry->size <= left.bytes &&
           time(NULL) - entry->used.tv_sec < UNUSED_SECONDS_MAX;
}

static void take(struct allowance *left, size_t size)
{
    left->entries -= left->entries > 0;
    left->bytes -= size < left->bytes ? size : left->bytes;
}

/* Returns how many entries it found. */
static size_t sweep(const struct copy_folder *folder, struct allowance allowance)
{
    struct entry *entries = NULL;
    size_t count = list_entries(folder, &entries), fitting = 0;
    /* Trying the locks is the slow part, and is not needed while all of them fit. */
    for (struct allowance left = allowance; fitting < count && fits(&entries[fitting], left);)
        take(&left, entries[fitting++].size);
    if (fitting < count)
        qsort(entries, count, sizeof *entries, newest_first);
    for (const struct entry *entry = entries; fitting < count && entry < entries + count; entry++) {
        bool stays = fits(entry, allowance);
        if (!is_unused(folder, entry->name, !stays))
            utimensat(folder->descriptor, entry->name, NULL, 0);
        else if (stays)
            take(&allowance, entry->size);
    }
    free(entries);
    return count;
}

void copy_folder_clear(const struct copy_folder *folder)
{
    sweep(folder, (struct allowance){0, 0});
}

void copy_folder_note_addition(const struct copy_folder *folder, size_t size)
{
    static struct allowance until_sweep; /* under the writer lock */
    size_t bytes =
        folder->capacity / 10 < UNUSED_BYTES_MAX ? folder->capacity / 10 : UNUSED_BYTES_MAX;
    writer_lock();
    take(&until_sweep, size);
    bool is_due = !until_sweep.entries || !until_sweep.bytes;
    if (is_due)
        until_sweep = (struct allowance){UNUSED_MAX / SWEEP_SHARE, bytes / SWEEP_SHARE};
    writer_unlock();
    if (!is_due)
        return;
    /* The more entries are in use, the longer a sweep takes, and so the rarer it is. */
    size_t found = sweep(folder, (struct allowance){UNUSED_MAX, bytes});
    writer_lock();
    until_sweep.entries += found / SWEEP_SHARE;
    writer_unlock();
}

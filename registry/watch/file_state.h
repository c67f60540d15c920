/* What one stat says of a path: enough to tell that a file has been left alone. */
#ifndef REGISTRY_WATCH_FILE_STATE_H
#define REGISTRY_WATCH_FILE_STATE_H

#include <stdbool.h>
#include <stdint.h>

struct file_state {
    uint64_t device, inode, size;
    uint64_t written, changed; /* mtime and ctime, in nanoseconds */
    int error;                 /* stat's; then the rest is zero */
};

/* On a network file system this asks the server, and so renews what the client has cached. */
struct file_state file_state_of(const char *path);

static inline bool file_state_is_same_file(struct file_state a, struct file_state b)
{
    return a.device == b.device && a.inode == b.inode && a.error == b.error;
}

static inline bool file_state_equal(struct file_state a, struct file_state b)
{
    return file_state_is_same_file(a, b) && a.size == b.size && a.written == b.written &&
           a.changed == b.changed;
}

#endif

/* Takes a file's state with statx, or with stat where that is missing. */
#include "registry/watch/file_state.h"

#include "registry/base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#define NANOSECONDS(time) ((uint64_t)(time).tv_sec * NS_PER_SECOND + (uint64_t)(time).tv_nsec)

static struct file_state from_stat(const char *path)
{
    struct stat info;
    if (stat(path, &info))
        return (struct file_state){.error = errno};
    return (struct file_state){.device = info.st_dev,
                               .inode = info.st_ino,
                               .size = (uint64_t)info.st_size,
                               .written = NANOSECONDS(info.st_mtim),
                               .changed = NANOSECONDS(info.st_ctim)};
}

/* NFS answers a plain stat from its cache, for up to a minute. */
struct file_state file_state_of(const char *path)
{
    struct statx info;
    if (!statx(AT_FDCWD, path, AT_STATX_FORCE_SYNC,
               STATX_INO | STATX_SIZE | STATX_MTIME | STATX_CTIME, &info))
        return (struct file_state){.device = makedev(info.stx_dev_major, info.stx_dev_minor),
                                   .inode = info.stx_ino,
                                   .size = info.stx_size,
                                   .written = NANOSECONDS(info.stx_mtime),
                                   .changed = NANOSECONDS(info.stx_ctime)};
    /* Old kernels lack statx, and old containers' filters deny it. */
    bool is_refused = errno == ENOSYS || errno == EINVAL || errno == EPERM;
    return is_refused ? from_stat(path) : (struct file_state){.error = errno};
}

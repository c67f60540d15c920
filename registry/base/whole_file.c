/* Reads a file up to its end, and not up to its size, since /proc and devices report none. */
#include "registry/base/whole_file.h"
#include "registry/base/array.h"
#include "registry/base/cancellation.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLOCK 4096

static int read_blocks(int descriptor, size_t limit, char **text, size_t *size)
{
    struct stat info;
    if (fstat(descriptor, &info))
        return errno;
    if (S_ISFIFO(info.st_mode))
        return ESPIPE;
    while (*size <= limit) {
        char *room = *size % BLOCK ? *text : array_with_room(*text, *size / BLOCK, BLOCK);
        if (!room)
            return ENOMEM;
        *text = room;
        room[*size] = '\0';
        ssize_t count = TEMP_FAILURE_RETRY(read(descriptor, room + *size, BLOCK - *size % BLOCK));
        if (count <= 0)
            return count ? errno : 0;
        *size += (size_t)count;
    }
    return EFBIG;
}

int whole_file_read(const char *path, size_t limit, char **text, size_t *size)
{
    *text = NULL;
    *size = 0;
    cancellation_defer();
    int descriptor =
        (int)TEMP_FAILURE_RETRY(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
    int error = descriptor < 0 ? errno : read_blocks(descriptor, limit, text, size);
    if (descriptor >= 0)
        close(descriptor);
    cancellation_allow();
    return error;
}

/* Descriptors that remember their file's device and inode. */
#include "registry/base/descriptor.h"

#include "registry/base/cancellation.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static void close_number(int number)
{
    cancellation_defer();
    close(number);
    cancellation_allow();
}

struct descriptor descriptor_adopt(int number)
{
    /* A host that has closed its stdout may still print to it, so move away from 0, 1 and 2. */
    if (number >= 0 && number <= STDERR_FILENO) {
        int low = number;
        number = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        close_number(low);
    }
    struct stat info;
    if (number >= 0 && !fstat(number, &info))
        return (struct descriptor){true, number, info.st_dev, info.st_ino};
    if (number >= 0)
        close_number(number);
    return (struct descriptor){0};
}

int descriptor_number(const struct descriptor *descriptor)
{
    struct stat info;
    bool is_ours = descriptor->is_open && !fstat(descriptor->number, &info) &&
                   info.st_dev == descriptor->device && info.st_ino == descriptor->inode;
    return is_ours ? descriptor->number : -1;
}

void descriptor_close(struct descriptor *descriptor)
{
    if (descriptor_number(descriptor) >= 0)
        close_number(descriptor->number);
    *descriptor = (struct descriptor){0};
}

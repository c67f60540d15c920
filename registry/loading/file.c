/* Opens a library's file, checks it, and puts each errno into words. */
#include "registry/loading/file.h"

#include "registry/base/failure.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/*
 * A small file that is to be copied is read with one call. Of any other we read the start, and then
 * only what is needed: each page of a larger buffer would cost a page fault.
 */
#define SMALL_FILE_MAX (64 * 1024)
#define HEAD_SIZE 1024

enum plugreg_status file_fail(const char *path, int error, char **why)
{
    if (error == ENODATA)
        return plugreg_fail(why, PLUGREG_TRUNCATED,
                            "%s changed while it was being read; try again once it is complete",
                            path);
    enum plugreg_status status = status_of_errno(error);
    switch (status) {
    case PLUGREG_NO_MEMORY:
        return fail_no_memory(why);
    case PLUGREG_NOT_FOUND:
        return plugreg_fail(why, status, "%s was not found", path);
    case PLUGREG_NOT_A_FILE:
        return plugreg_fail(why, status, "%s is a socket or a device, not a file", path);
    case PLUGREG_LIMIT:
        return plugreg_fail(why, status, "%s is longer than a path may be", path);
    default:
        return plugreg_fail(why, status, "%s cannot be read: %s", path, strerror(error));
    }
}

enum plugreg_status file_fail_copy(const char *path, int error, char **why)
{
    if (error == ENOMEM || error == ENODATA)
        return file_fail(path, error, why);
    return plugreg_fail(why, PLUGREG_SYSTEM, "%s cannot be copied: %s%s", path, strerror(error),
                        error == EFBIG ? "; raise ulimit -f" : "");
}

/* A noexec mount or a security policy refuses even the first page. */
bool file_may_run(int descriptor)
{
    void *page = mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, descriptor, 0);
    return page == MAP_FAILED ? errno != EPERM && errno != EACCES : !munmap(page, 1);
}

enum plugreg_status file_fail_to_run(const char *path, char **why)
{
    return plugreg_fail(
        why, PLUGREG_LOAD_FAILED,
        "%s may not be run: its file system is mounted noexec, or a security policy "
        "forbids it",
        path);
}

static enum plugreg_status read_elf(struct elf *elf, const char *path, enum file_use use,
                                    char **why)
{
    elf->held =
        elf->size <= (use == FILE_TO_COPY ? SMALL_FILE_MAX : HEAD_SIZE) ? elf->size : HEAD_SIZE;
    elf->bytes = malloc(elf->held + 1);
    ssize_t got = elf->bytes ? pread(elf->descriptor, elf->bytes, elf->held, 0) : -1;
    if (got != (ssize_t)elf->held)
        return file_fail(path, got < 0 ? errno : ENODATA, why);
    enum plugreg_status status = elf_check(elf, path, why);
    if (!status || !elf->error)
        return status;
    /* The check failed because a read did, so report that and not a damaged file. */
    if (why)
        free(*why);
    return file_fail(path, elf->error, why);
}

/* File times move in ticks of up to 10 ms, or in whole seconds on some file systems. */
static bool is_settled(const struct stat *info)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t age_ms = (now.tv_sec - info->st_ctim.tv_sec) * 1000 +
                     (now.tv_nsec - info->st_ctim.tv_nsec) / 1000000;
    return age_ms > (info->st_ctim.tv_nsec ? 50 : 2000);
}

static enum plugreg_status read_and_check(struct file *file, enum file_use use, char **why)
{
    struct elf *elf = &file->elf;
    if (fstat(elf->descriptor, &file->info))
        return file_fail(file->path, errno, why);
    mode_t mode = file->info.st_mode;
    if (!S_ISREG(mode))
        return plugreg_fail(why, PLUGREG_NOT_A_FILE, "%s is a %s, not a file", file->path,
                            S_ISDIR(mode)    ? "folder"
                            : S_ISFIFO(mode) ? "FIFO"
                                             : "device");
    elf->size = (size_t)file->info.st_size;
    file->settled = use == FILE_TO_COPY && is_settled(&file->info);
    return read_elf(elf, file->path, use, why);
}

enum plugreg_status file_open(struct file *file, const char *path, enum file_use use, char **why)
{
    return file_adopt(file, open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY), path, use,
                      why);
}

enum plugreg_status file_adopt(struct file *file, int descriptor, const char *path,
                               enum file_use use, char **why)
{
    *file = (struct file){0};
    if (descriptor < 0)
        return file_fail(path, errno, why);
    file->elf.descriptor = descriptor;
    file->path = path_absolute(path);
    if (!file->path) {
        int error = errno;
        close(descriptor);
        return file_fail(path, error, why);
    }
    enum plugreg_status status = read_and_check(file, use, why);
    if (status)
        file_close(file);
    return status;
}

void file_close(struct file *file)
{
    if (!file->path)
        return;
    close(file->elf.descriptor);
    elf_release(&file->elf);
    free(file->elf.bytes);
    free(file->path);
    *file = (struct file){0};
}

bool file_unchanged(const struct stat *before, const struct stat *after)
{
    return before->st_dev == after->st_dev && before->st_ino == after->st_ino &&
           before->st_size == after->st_size && before->st_mtim.tv_sec == after->st_mtim.tv_sec &&
           before->st_mtim.tv_nsec == after->st_mtim.tv_nsec;
}

bool file_untouched(const struct stat *before, const struct stat *after)
{
    return file_unchanged(before, after) && before->st_ctim.tv_sec == after->st_ctim.tv_sec &&
           before->st_ctim.tv_nsec == after->st_ctim.tv_nsec;
}

bool file_is_as_opened(const struct file *file)
{
    struct stat now;
    return !fstat(file->elf.descriptor, &now) && now.st_nlink && file_untouched(&file->info, &now);
}

/* Packs a file into a parcel, and opens a parcel as a file. */
#include "registry/loading/parcel.h"

#include "registry/base/failure.h"
#include "registry/loading/copy.h"

#include <plugreg/adapter.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define NAME "the plugin that is broadcast"

static enum plugreg_status fail_to_hold(int error, char **why)
{
    return file_fail_copy(NAME, error == ENOSPC ? ENOMEM : error, why);
}

enum plugreg_status plugreg_parcel_create(uint64_t size, int *parcel, char **why)
{
    /* Passing this limit would raise SIGXFSZ. */
    struct rlimit limit;
    if (!getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur < size)
        return fail_to_hold(EFBIG, why);
    int made = memfd_create("plugreg-parcel", MFD_CLOEXEC);
    if (made < 0)
        return fail_to_hold(errno, why);
    *parcel = made;
    return PLUGREG_OK;
}

enum plugreg_status plugreg_parcel_write(int parcel, uint64_t offset, const void *bytes,
                                         size_t size, char **why)
{
    ssize_t written = pwrite(parcel, bytes, size, (off_t)offset);
    return (size_t)written == size ? PLUGREG_OK : fail_to_hold(written < 0 ? errno : ENOMEM, why);
}

enum plugreg_status plugreg_parcel_read(int parcel, uint64_t offset, void *bytes, size_t size,
                                        char **why)
{
    ssize_t got = pread(parcel, bytes, size, (off_t)offset);
    return (size_t)got == size ? PLUGREG_OK : file_fail(NAME, got < 0 ? errno : ENODATA, why);
}

enum plugreg_status plugreg_parcel_size(int parcel, uint64_t *size, char **why)
{
    struct stat info;
    if (fstat(parcel, &info))
        return file_fail(NAME, errno, why);
    *size = (uint64_t)info.st_size;
    return PLUGREG_OK;
}

/* `file` may be NULL. */
static enum plugreg_status pack_up(struct file *file, const char *source, const char *path,
                                   int *result, char **why)
{
    struct parcel_label label = {0};
    if (strlen(source) >= sizeof label.source || strlen(path) >= sizeof label.path)
        return file_fail(source, ENAMETOOLONG, why);
    stpcpy(label.source, source);
    stpcpy(label.path, path);
    size_t size = file ? file->elf.size : 0;
    int parcel = -1;
    enum plugreg_status status = plugreg_parcel_create(size + sizeof label, &parcel, why);
    if (!status && file) {
        label.seconds = file->info.st_mtim.tv_sec;
        label.nanoseconds = file->info.st_mtim.tv_nsec;
        int error = copy_write(&(struct edited){.file = file, .size = size}, parcel);
        status = error ? file_fail_copy(source, error, why) : PLUGREG_OK;
    }
    if (!status)
        status = plugreg_parcel_write(parcel, size, &label, sizeof label, why);
    if (!status)
        *result = parcel;
    else if (parcel >= 0)
        close(parcel);
    return status;
}

enum plugreg_status parcel_of_file(struct file *file, int *parcel, char **why)
{
    char *path = path_resolve(file->path, file->elf.descriptor);
    enum plugreg_status status =
        path ? pack_up(file, file->path, path, parcel, why) : fail_no_memory(why);
    free(path);
    return status;
}

enum plugreg_status parcel_of_name(const char *name, int *parcel, char **why)
{
    return pack_up(NULL, name, "", parcel, why);
}

/*
 * The parcel gets the file's mtime, which is part of the key of a large file's copy. So the ranks
 * on a node share one copy.
 */
enum plugreg_status parcel_take_label(int parcel, struct parcel_label *label, char **why)
{
    uint64_t size = 0;
    enum plugreg_status status = plugreg_parcel_size(parcel, &size, why);
    if (!status)
        status = plugreg_parcel_read(parcel, size - sizeof *label, label, sizeof *label, why);
    if (status)
        return status;
    label->source[sizeof label->source - 1] = label->path[sizeof label->path - 1] = '\0';
    struct timespec written = {label->seconds, label->nanoseconds};
    if (ftruncate(parcel, (off_t)(size - sizeof *label)) ||
        futimens(parcel, (struct timespec[]){written, written}))
        return fail_to_hold(errno, why);
    return PLUGREG_OK;
}

enum plugreg_status parcel_open(int parcel, const struct parcel_label *label, struct file *file,
                                char **why)
{
    enum plugreg_status status =
        file_adopt(file, fcntl(parcel, F_DUPFD_CLOEXEC, 0), label->source, FILE_TO_COPY, why);
    if (!status) {
        file->sent_from = label->path;
        file->settled = false; /* a later memfd may get its inode, so equal times prove nothing */
    }
    return status;
}

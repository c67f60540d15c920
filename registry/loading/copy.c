#include "registry/loading/copy.h"

#include "registry/loading/content.h"
#include "registry/loading/elf_edit.h"
#include "registry/loading/leftovers.h"

#include <plugreg/library.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <unistd.h>

#define SEALS (F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL)
/* A copy takes as much memory as its file, even a sparse one. */
#define COPY_GIB_MAX 4
#define COMPARED_BLOCK (32 * 1024)

int copy_compare(int first, int second)
{
    char *ours = malloc(2 * COMPARED_BLOCK);
    if (!ours)
        return ENOMEM;
    char *theirs = ours + COMPARED_BLOCK;
    int error = 0;
    ssize_t got = COMPARED_BLOCK;
    for (off_t offset = 0; !error && got == COMPARED_BLOCK; offset += got) {
        got = pread(first, ours, COMPARED_BLOCK, offset);
        ssize_t other = got < 0 ? -1 : pread(second, theirs, COMPARED_BLOCK, offset);
        if (other < 0)
            error = errno;
        else if (got != other || memcmp(ours, theirs, (size_t)got) != 0)
            error = ENODATA;
    }
    free(ours);
    return error;
}

static bool write_at(void *copy, size_t offset, const void *bytes, size_t size)
{
    ssize_t written = pwrite(*(const int *)copy, bytes, size, (off_t)offset);
    if (written >= 0 && (size_t)written < size)
        errno = ENOSPC;
    return written == (ssize_t)size;
}

/* Returns 0 or an errno, ENODATA if the file changed. */
static int fill(int copy, const struct file *file)
{
    const struct elf *elf = &file->elf;
    /* Passing this limit would raise SIGXFSZ. */
    struct rlimit limit;
    if (!getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur < elf->size + ELF_GROWTH_MAX)
        return EFBIG;
    if (elf->held == elf->size) {
        if (!write_at(&copy, 0, elf->bytes, elf->size))
            return errno;
    } else {
        for (off_t offset = 0; (size_t)offset < elf->size;) {
            ssize_t sent = sendfile(copy, elf->descriptor, &offset, elf->size - (size_t)offset);
            if (!sent || (sent < 0 && errno != EINTR))
                return sent ? errno : ENODATA;
        }
    }
    struct stat now;
    if (fstat(elf->descriptor, &now))
        return errno;
    if (!file_unchanged(&file->info, &now))
        return ENODATA;
    bool certain = file->settled && file_untouched(&file->info, &now);
    return certain ? 0 : copy_compare(copy, elf->descriptor);
}

static enum plugreg_status edit(struct elf *elf, const char *path, unsigned flags,
                                struct copy *copy, char **why)
{
    copy->stays = leftovers_reason(elf, flags);
    elf_build_id(elf, copy->build_id);
    copy->content = 0;
    int error = *copy->build_id ? 0 : content_hash(copy->descriptor, &copy->content);
    if (error)
        return file_fail_copy(path, error, why);
    return elf_edit(elf, path, flags & PLUGREG_LIBRARY_GLOBAL,
                    (struct elf_output){write_at, &copy->descriptor}, why);
}

/* What was checked of a large file was read apart from what was copied, so it is read again. */
static enum plugreg_status check_and_edit(struct file *file, unsigned flags, struct copy *copy,
                                          char **why)
{
    if (file->elf.held == file->elf.size)
        return edit(&file->elf, file->path, flags, copy, why);
    struct elf elf = {.descriptor = copy->descriptor, .size = file->elf.size};
    enum plugreg_status status = file_read_elf(&elf, file->path, FILE_TO_CHECK, why);
    if (!status)
        status = edit(&elf, file->path, flags, copy, why);
    elf_release(&elf);
    free(elf.bytes);
    return status;
}

enum plugreg_status copy_make(struct file *file, unsigned flags, struct copy *copy, char **why)
{
    if (file->elf.size > (size_t)COPY_GIB_MAX << 30)
        return plugreg_fail(why, PLUGREG_LIMIT,
                            "%s is larger than %d GiB, the limit for a private copy; strip it",
                            file->path, COPY_GIB_MAX);
    char label[250]; /* for /proc/PID/maps; the kernel takes no longer one */
    snprintf(label, sizeof label, "%s", strrchr(file->path, '/') + 1);
    copy->descriptor = memfd_create(label, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (copy->descriptor < 0)
        return plugreg_fail(why, PLUGREG_SYSTEM,
                            "%s cannot run as a private copy: memfd_create failed: %s", file->path,
                            strerror(errno));
    int error = fill(copy->descriptor, file);
    enum plugreg_status status =
        error ? file_fail_copy(file->path, error, why) : check_and_edit(file, flags, copy, why);
    if (!status && fcntl(copy->descriptor, F_ADD_SEALS, SEALS))
        status = file_fail_copy(file->path, errno, why);
    if (status)
        close(copy->descriptor);
    return status;
}

enum plugreg_status copy_fail_without_proc(const struct file *file, int error, char **why)
{
    return plugreg_fail(why, PLUGREG_SYSTEM,
                        "%s cannot run as a private copy, which is opened through /proc: %s; mount "
                        "/proc, or load it in place",
                        file->path, strerror(error));
}

/*
 * Not /proc/self, which a debugger would take to mean itself; and not getpid, since /proc may
 * belong to another PID namespace.
 */
enum plugreg_status copy_name(const struct file *file, int copy, uint64_t serial,
                              char name[COPY_NAME_SIZE], char **why)
{
    char *end = stpcpy(name, "/proc/");
    ssize_t length = readlink("/proc/self", end, 20);
    if (length < 0)
        return copy_fail_without_proc(file, errno, why);
    end = stpcpy(end + length, "/fd/");
    for (; serial; serial >>= 1)
        end = stpcpy(end, serial & 1 ? "./" : "/");
    path_put_descriptor(end, copy);
    return PLUGREG_OK;
}

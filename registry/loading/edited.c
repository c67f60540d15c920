/* Collects the edits as patches, and lays them over each block of the file as it is read. */
#include "registry/loading/edited.h"

#include "registry/loading/elf_edit.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define BLOCK_SIZE ((size_t)64 * 1024)

struct patch {
    struct patch *next;
    size_t offset, size;
    unsigned char bytes[];
};

static bool add_patch(void *user, size_t offset, const void *bytes, size_t size)
{
    struct edited *edited = user;
    struct patch *patch = malloc(sizeof *patch + size);
    if (!patch)
        return false;
    *patch = (struct patch){NULL, offset, size};
    memcpy(patch->bytes, bytes, size);
    *edited->last = patch;
    edited->last = &patch->next;
    edited->size = offset + size > edited->size ? offset + size : edited->size;
    return true;
}

enum plugreg_status edited_plan(struct edited *edited, struct file *file, bool protects, char **why)
{
    *edited = (struct edited){file, NULL, &edited->patches, file->elf.size};
    return elf_edit(&file->elf, file->path, protects, (struct elf_output){add_patch, edited}, why);
}

void edited_release(struct edited *edited)
{
    for (struct patch *next; edited->patches; edited->patches = next) {
        next = edited->patches->next;
        free(edited->patches);
    }
}

static int read_block(const struct edited *edited, size_t offset, unsigned char *block, size_t size)
{
    const struct elf *elf = &edited->file->elf;
    size_t left = offset < elf->size ? elf->size - offset : 0, wanted = size < left ? size : left;
    ssize_t got = pread(elf->descriptor, block, wanted, (off_t)offset);
    if (got < 0)
        return errno;
    /* What runs must be what was checked and edited. */
    if ((size_t)got != wanted || !elf_agrees_with(elf, offset, block, wanted))
        return ENODATA;
    memset(block + wanted, 0, size - wanted);
    for (const struct patch *patch = edited->patches; patch; patch = patch->next) {
        struct overlap both = overlap_of(offset, size, patch->offset, patch->size);
        memcpy(block + both.in_first, patch->bytes + both.in_second, both.size);
    }
    return 0;
}

/* Writes each block to `descriptor`, or compares it with `bytes` if that is not NULL. */
static int pass_over(const struct edited *edited, int descriptor, const unsigned char *bytes)
{
    unsigned char *block = malloc(edited->size < BLOCK_SIZE ? edited->size : BLOCK_SIZE);
    int error = block ? 0 : ENOMEM;
    for (size_t offset = 0; offset < edited->size && !error; offset += BLOCK_SIZE) {
        size_t size = edited->size - offset < BLOCK_SIZE ? edited->size - offset : BLOCK_SIZE;
        if ((error = read_block(edited, offset, block, size)))
            break;
        ssize_t written = bytes ? 0 : pwrite(descriptor, block, size, (off_t)offset);
        if (bytes)
            error = memcmp(block, bytes + offset, size) ? EDITED_DIFFERS : 0;
        else if ((size_t)written != size)
            error = written < 0 ? errno : ENOSPC;
    }
    free(block);
    struct stat now;
    if (!error && fstat(edited->file->elf.descriptor, &now))
        return errno;
    return error ? error : file_unchanged(&edited->file->info, &now) ? 0 : ENODATA;
}

int edited_write(const struct edited *edited, int descriptor)
{
    /* Passing this limit would raise SIGXFSZ. */
    struct rlimit limit;
    if (!getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur < edited->size)
        return EFBIG;
    return pass_over(edited, descriptor, NULL);
}

int edited_compare(const struct edited *edited, const unsigned char *bytes, size_t size)
{
    return size == edited->size ? pass_over(edited, -1, bytes) : EDITED_DIFFERS;
}

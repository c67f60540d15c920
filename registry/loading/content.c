/* Identifies a library by its build id, or else by a hash of its file. */
#include "registry/loading/content.h"

#include "registry/base/cancellation.h"
#include "registry/base/failure.h"
#include "registry/loading/image.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

int content_hash(int descriptor, uint64_t *hash)
{
    char block[8192];
    *hash = 0;
    for (off_t offset = 0;; offset += (off_t)sizeof block) {
        ssize_t got = pread(descriptor, block, sizeof block, offset);
        if (got <= 0)
            return got ? errno : 0;
        *hash = XXH3_64bits_withSeed(block, (size_t)got, *hash);
    }
}

static enum plugreg_status hash_in_place(const struct plugreg_library *library, uint64_t *hash,
                                         char **why)
{
    struct file file;
    enum plugreg_status status = file_open(&file, library->path, FILE_TO_CHECK, why);
    if (status)
        return status;
    int error = content_hash(file.elf.descriptor, hash);
    if (error)
        status = file_fail(library->path, error, why);
    else if (library->file.st_ino && !file_unchanged(&library->file, &file.info))
        status = plugreg_fail(why, PLUGREG_UNAVAILABLE,
                              "%s has no build id and has changed since it was loaded, so what "
                              "runs is unknown; link it with --build-id",
                              library->path);
    file_close(&file);
    return status;
}

enum plugreg_status plugreg_library_identify(const struct plugreg_library *library, char **identity,
                                             char **why)
{
    if (identity)
        *identity = NULL;
    if (!library || !identity)
        return fail_null(why, __func__);
    uint64_t hash = library->content;
    if (!*library->build_id && !library->copy) {
        cancellation_defer();
        enum plugreg_status status = hash_in_place(library, &hash, why);
        cancellation_allow();
        if (status)
            return status;
    }
    char *text;
    if ((*library->build_id ? asprintf(&text, "build %s", library->build_id)
                            : asprintf(&text, "content %016" PRIx64, hash)) < 0)
        return fail_no_memory(why);
    *identity = text;
    return PLUGREG_OK;
}

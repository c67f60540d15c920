/* Keeps a private copy's file open, and loads it again for a rollback. */
#include "registry/loading/saved_copy.h"

#include "registry/base/cancellation.h"
#include "registry/base/descriptor.h"
#include "registry/base/pack.h"
#include "registry/loading/load.h"

#include <fcntl.h>

struct saved_copy {
    struct descriptor file;
    uint64_t serial;
    bool protects;
    const char *path, *source;
};

static void pack_paths(struct packer *packer, void *record)
{
    const struct saved_copy *saved = record;
    pack_text(packer, &saved->path);
    pack_text(packer, &saved->source);
}

static struct saved_copy *keep(struct saved_copy saved, int descriptor)
{
    saved.file = descriptor_adopt(descriptor);
    struct saved_copy *kept = saved.file.is_open ? pack(&saved, sizeof saved, pack_paths) : NULL;
    if (!kept)
        descriptor_close(&saved.file);
    return kept;
}

struct saved_copy *saved_copy_make(const struct plugreg_library *library)
{
    if (!library->copy)
        return NULL;
    cancellation_defer();
    int descriptor = open(library->copy->name, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    cancellation_allow();
    return keep((struct saved_copy){.serial = library->serial,
                                    .protects = library->protects,
                                    .path = library->path,
                                    .source = library->source},
                descriptor);
}

static int duplicate_file(const struct saved_copy *saved)
{
    return fcntl(descriptor_number(&saved->file), F_DUPFD_CLOEXEC, 0);
}

struct saved_copy *saved_copy_duplicate(const struct saved_copy *saved)
{
    return saved ? keep(*saved, duplicate_file(saved)) : NULL;
}

void saved_copy_free(struct saved_copy *saved)
{
    if (saved)
        descriptor_close(&saved->file);
    free(saved);
}

bool saved_copy_is_of(const struct saved_copy *saved, const struct plugreg_library *library)
{
    return library->serial == saved->serial;
}

/* A copy's edits change nothing when they are made again, so it loads like any other file. */
enum plugreg_status saved_copy_open(const struct saved_copy *saved, struct copy_owner owner,
                                    unsigned flags, struct plugreg_library **library, char **why)
{
    struct file file;
    struct load_request request = {
        .flags = flags | PLUGREG_LIBRARY_PRIVATE_COPY, .owner = owner, .library = library};
    enum plugreg_status status =
        file_adopt(&file, duplicate_file(saved), saved->source, FILE_TO_COPY, why);
    if (!status) {
        file.sent_from = saved->path;
        status = load_copy(&request, &file, saved->protects, why);
    }
    search_cache_release(&request.cache);
    file_close(&file);
    return status;
}

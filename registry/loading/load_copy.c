/* Runs a file as a private copy: one that is kept, or else a new one. */
#include "atomics/name_table.h"
#include "registry/base/failure.h"
#include "registry/loading/content.h"
#include "registry/loading/diagnosis.h"
#include "registry/loading/kept_copies.h"
#include "registry/loading/kept_limits.h"
#include "registry/loading/load.h"
#include "registry/loading/needs.h"
#include "registry/process/gate.h"

#include <stdlib.h>
#include <unistd.h>

#define COPY_GIB_MAX 4
/* Up to here a hash costs little, and tells apart files that were patched after their link. */
#define HASHED_SIZE_MAX (256 * 1024)

struct copying {
    struct load_request *request;
    struct file *file;
    struct plugreg_library *image;
    struct leftovers leftovers;
    struct edited content;
};

static uint64_t take_fingerprint(const struct plugreg_library *image)
{
    uint64_t parts[] = {image->content ? image->content : (uint64_t)image->file.st_mtim.tv_sec,
                        image->content ? 0 : (uint64_t)image->file.st_mtim.tv_nsec,
                        name_hash_long(image->build_id, strlen(image->build_id)),
                        name_hash_long(image->path, strlen(image->path)),
                        (uint64_t)image->mode << 1 | image->protects};
    return name_hash_long((const char *)parts, sizeof parts);
}

/*
 * *handle stays NULL if another entry must be tried: this one was removed just now, or the loader
 * answered with the image that another copy of plugreg in this process has made of it.
 */
static enum plugreg_status try_entry(struct copying *copying, void **handle, char **why)
{
    struct plugreg_library *image = copying->image;
    const char *name = image->copy->name;
    char *error;
    enum plugreg_status status = PLUGREG_OK;
    if ((*handle = loader_open(name, image->mode, &error))) {
        struct loaded_object object;
        loader_describe(*handle, &object);
        if (!strcmp(object.name, name)) {
            image_attach(image, &object);
        } else {
            loader_close(*handle);
            *handle = NULL;
        }
    } else if (image->copy->descriptor >= 0 || !access(name, F_OK)) {
        status = diagnose(copying->file, name, error, &copying->request->cache, why);
    }
    free(error);
    return status;
}

static enum plugreg_status run_new(struct copying *copying, char **why)
{
    static uint64_t serials;
    struct plugreg_library *image = copying->image;
    struct copy_request wanted = {.content = &copying->content,
                                  .real_path = image->path,
                                  .fingerprint = take_fingerprint(image)};
    enum plugreg_status status = needs_check(copying->file, &copying->request->cache, why);
    void *handle = NULL;
    while (!status && !handle) {
        image_drop_copy(image);
        if (!(status = copy_make(&wanted, &image->copy, why)) &&
            !(status = kept_limits_charge(image, copying->file, copying->request->flags, why)))
            status = try_entry(copying, &handle, why);
    }
    if (status)
        return status;
    writer_lock();
    image->serial = ++serials;
    writer_unlock();
    *copying->request->library = load_publish(image, handle);
    copying->image = NULL;
    return PLUGREG_OK;
}

static bool reuse(struct copying *copying, const struct edited *content)
{
    struct plugreg_library *kept = kept_copies_reuse(copying->image, content);
    if (kept) {
        image_keep(kept, copying->leftovers.reason);
        copy_wake(kept->copy);
        plugreg_log(NULL, PLUGREG_LOG_DEBUG, "", "reusing the kept copy of %s", kept->path);
    }
    *copying->request->library = kept;
    return kept;
}

static enum plugreg_status reuse_or_run(struct copying *copying, char **why)
{
    struct plugreg_library *image = copying->image;
    struct file *file = copying->file;
    int error = *image->build_id && file->elf.size > HASHED_SIZE_MAX
                    ? 0
                    : content_hash(file->elf.descriptor, &image->content);
    if (error)
        return file_fail(file->path, error, why);
    struct visit visit;
    bool has_gate = image->stays;
    enum plugreg_status status = edited_plan(&copying->content, file, image->protects, why);
    if (!status && has_gate)
        status = gate_enter(&visit, kept_copies_gate(image),
                            PLUGREG_GATE_NESTS | PLUGREG_GATE_OPENS, "loading the same file", why);
    if (!status) {
        status = reuse(copying, &copying->content) ? PLUGREG_OK : run_new(copying, why);
        if (has_gate)
            gate_leave(&visit);
    }
    edited_release(&copying->content);
    return status;
}

/* A copy lies elsewhere, so the loader would not notice that the file is on a noexec mount. */
enum plugreg_status load_check_for_copy(const struct file *file, char **why)
{
    if (file->elf.size > (size_t)COPY_GIB_MAX << 30)
        return plugreg_fail(why, PLUGREG_LIMIT,
                            "%s is larger than %d GiB, the limit for a private copy; strip it",
                            file->path, COPY_GIB_MAX);
    return file_may_run(file->elf.descriptor) ? PLUGREG_OK : file_fail_to_run(file->path, why);
}

enum plugreg_status load_copy(struct load_request *request, struct file *file, bool protects,
                              char **why)
{
    enum plugreg_status status = load_check_for_copy(file, why);
    if (status)
        return status;
    struct plugreg_library *image = image_create(file->path, file);
    if (!image)
        return fail_no_memory(why);
    struct copying copying = {
        request, file, image, leftovers_find(&file->elf, request->flags), {0}};
    image->mode = load_mode(request->flags);
    image->is_global = request->flags & PLUGREG_LIBRARY_GLOBAL;
    image->protects = protects || image->is_global || load_meets_older_global(file);
    image->owner = request->owner;
    elf_build_id(&file->elf, image->build_id);
    image->is_extra = true;
    image_note_leftovers(image, &copying.leftovers);
    if (file->elf.error)
        status = file_fail(file->path, file->elf.error, why);
    else if (!reuse(&copying, NULL))
        status = reuse_or_run(&copying, why);
    image_destroy(copying.image);
    return status;
}

enum plugreg_status library_is_copy_of(const struct plugreg_library *library, const char *path,
                                       bool *is_same, char **why)
{
    struct file file;
    struct edited content = {0};
    enum plugreg_status status = file_open(&file, path, FILE_TO_COPY, why);
    if (!status && !library->copy) {
        writer_lock();
        *is_same = file_unchanged(&library->file, &file.info);
        writer_unlock();
    } else if (!status && !(status = edited_plan(&content, &file, library->protects, why))) {
        int error = copy_compare(library->copy, &content);
        *is_same = !error;
        status = error > 0 ? file_fail(path, error, why) : PLUGREG_OK;
    }
    edited_release(&content);
    file_close(&file);
    return status;
}

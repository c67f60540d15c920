/*
 * Opens a library again as it first was, though a package upgrade has replaced or removed its file.
 * One that stays mapped is still there. Of any other, the old file is kept open.
 */
#include "registry/base/cancellation.h"
#include "registry/base/failure.h"
#include "registry/loading/load.h"
#include "registry/process/writer_lock.h"

#include <plugreg/adapter.h>

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

struct plugreg_first_choice {
    struct plugreg_first_choice *earlier;
    /* The library, if it stays mapped. Its record is then never freed, so this needs no use. */
    struct plugreg_library *kept;
    int descriptor;
    struct stat file;
    char build_id[ELF_BUILD_ID_TEXT_SIZE];
    bool has_warned; /* under the writer lock */
    char path[];
};

struct plugreg_first_choice *plugreg_first_choice_make(struct plugreg_library *library)
{
    struct plugreg_first_choice *first = malloc(sizeof *first + strlen(library->source) + 1);
    if (!first)
        return NULL;
    writer_lock();
    *first =
        (struct plugreg_first_choice){.kept = library->stays && !library->copy ? library : NULL,
                                      .descriptor = -1,
                                      .file = library->file};
    writer_unlock();
    stpcpy(first->path, library->source);
    stpcpy(first->build_id, library->build_id);
    cancellation_defer();
    if (!first->kept && !library->was_sent)
        first->descriptor = open(first->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    cancellation_allow();
    return first;
}

void plugreg_first_choice_replace(struct plugreg_first_choice **first,
                                  struct plugreg_first_choice *newer)
{
    newer->earlier = *first;
    *first = newer;
}

void plugreg_first_choice_free(struct plugreg_first_choice *first)
{
    cancellation_defer();
    for (struct plugreg_first_choice *earlier; first; first = earlier) {
        earlier = first->earlier;
        if (first->descriptor >= 0)
            close(first->descriptor);
        free(first);
    }
    cancellation_allow();
}

static void warn(struct plugreg_first_choice *first, const struct plugreg *registry, bool is_kept)
{
    writer_lock();
    bool has_warned = first->has_warned;
    first->has_warned = true;
    writer_unlock();
    plugreg_log(registry, has_warned ? PLUGREG_LOG_DEBUG : PLUGREG_LOG_WARNING, "",
                "%s has changed since this process first used it, and %s", first->path,
                is_kept ? "the first build goes on serving; a new process gets the new one"
                        : "what is in it now serves, since it was written over");
}

static enum plugreg_status copy_old_file(const struct plugreg_first_choice *first, unsigned flags,
                                         struct plugreg_library **library, char **why)
{
    struct file file;
    struct load_request request = {.flags = flags | PLUGREG_LIBRARY_PRIVATE_COPY,
                                   .library = library};
    cancellation_defer();
    enum plugreg_status status = file_adopt(&file, fcntl(first->descriptor, F_DUPFD_CLOEXEC, 0),
                                            first->path, FILE_TO_COPY, why);
    if (!status)
        status = load_copy(&request, &file, false, why);
    search_cache_release(&request.cache);
    file_close(&file);
    cancellation_allow();
    return status;
}

/* False if the old file was written over, or a file server has dropped it. */
static bool has_old_file(const struct plugreg_first_choice *first)
{
    struct stat old;
    return !fstat(first->descriptor, &old) && old.st_ino == first->file.st_ino &&
           old.st_size == first->file.st_size;
}

enum plugreg_status plugreg_first_choice_open(struct plugreg_first_choice *first,
                                              const struct plugreg *registry, unsigned flags,
                                              struct plugreg_library **library, char **why)
{
    struct stat now = {0};
    bool is_changed =
        first->file.st_ino && (stat(first->path, &now) || !file_unchanged(&first->file, &now));
    bool is_replaced =
        is_changed && (now.st_dev != first->file.st_dev || now.st_ino != first->file.st_ino);
    enum plugreg_status status = PLUGREG_OK;
    if (first->kept && is_changed == is_replaced)
        plugreg_library_retain(*library = first->kept);
    else if (is_replaced && has_old_file(first))
        status = copy_old_file(first, flags, library, why);
    else
        status = plugreg_library_open_from(NULL, first->path, flags, library, why);
    bool is_first = !status && !strcmp((*library)->build_id, first->build_id);
    if (!status && (is_replaced || !is_first))
        warn(first, registry, is_first);
    return status;
}

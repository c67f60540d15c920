/* Makes a private copy: shares an entry in the folder of copies, adds one, or else uses a memfd. */
#include "registry/loading/copy.h"

#include "atomics/name_table.h"
#include "registry/base/cancellation.h"
#include "registry/base/failure.h"
#include "registry/loading/copy_folder.h"
#include "registry/loading/debug_links.h"
#include "registry/loading/loader.h"
#include "registry/loading/spelling.h"
#include "registry/process/writer_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#define SEALS (F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL)
/*
 * How many entries are tried. One may be of no use because it is being removed, is damaged, or is
 * run by another copy of plugreg in this process.
 */
#define TRIES_MAX 256
#define TRY_ANOTHER EDITED_DIFFERS
#define TRY_AGAIN EAGAIN
#define SPARE_ROOM_MAX ((size_t)1 << 30)

static CDS_LIST_HEAD(claims); /* under the writer lock */

/* Takes the lowest number from `first` that no other copy in this process has for its key. */
static void claim(struct copy *copy, unsigned first)
{
    writer_lock();
    cds_list_del(&copy->claim);
    for (uint64_t taken = UINT64_MAX; taken == UINT64_MAX; first += 64) {
        const struct copy *other;
        taken = 0;
        cds_list_for_each_entry (other, &claims, claim)
            if (other->key == copy->key && other->number - first < 64)
                taken |= UINT64_C(1) << (other->number - first);
        copy->number = first + (unsigned)(~taken ? __builtin_ctzll(~taken) : 0);
    }
    cds_list_add(&copy->claim, &claims);
    writer_unlock();
}

static void unmap(struct copy *copy)
{
    /* Whole pages, or ThreadSanitizer keeps the tail's history for the next library there. */
    size_t page = (size_t)sysconf(_SC_PAGESIZE), mapped = (copy->size + page - 1) / page * page;
    if (copy->bytes)
        munmap(copy->bytes, mapped);
    if (copy->lock >= 0)
        close(copy->lock);
    copy->bytes = NULL;
    copy->lock = -1;
}

static int map(struct copy *copy, int descriptor)
{
    void *bytes = mmap(NULL, copy->size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    copy->bytes = bytes == MAP_FAILED ? NULL : bytes;
    return copy->bytes ? 0 : errno;
}

int copy_compare(const struct copy *copy, const struct edited *content)
{
    int error = edited_compare(content, copy->bytes, copy->size);
    /* Drop the pages that were read, or they would count twice as resident. */
    madvise(copy->bytes, copy->size, MADV_DONTNEED);
    return error;
}

/*
 * Writes the copy. A write to the source in the same clock tick as the one before leaves its times
 * alone, so a source that changed recently is read twice and compared.
 */
static int fill(struct copy *copy, const struct edited *content, int descriptor)
{
    const struct file *file = content->file;
    int error = edited_write(content, descriptor);
    if (error || (error = map(copy, descriptor)) || file->elf.held == file->elf.size)
        return error;
    /* Nothing else writes to a parcel or a saved copy. */
    if (file->sent_from || (file->settled && file_is_as_opened(file)))
        return 0;
    error = copy_compare(copy, content);
    return error == EDITED_DIFFERS ? ENODATA : error;
}

int copy_write(const struct edited *content, int descriptor)
{
    struct copy copy = {.size = content->size, .lock = -1};
    int error = fill(&copy, content, descriptor);
    unmap(&copy);
    return error;
}

/*
 * Takes the shared lock that marks the entry as in use. It is never unlocked, only closed, since
 * forked children share it.
 */
static int lock(int descriptor, struct stat *info)
{
    if (flock(descriptor, LOCK_SH | LOCK_NB))
        return errno == EWOULDBLOCK ? TRY_ANOTHER : errno;
    return fstat(descriptor, info) ? errno : info->st_nlink ? 0 : TRY_ANOTHER;
}

static void keep_or_close(struct copy *copy, int descriptor)
{
    if (copy->needs_descriptor)
        copy->lock = descriptor;
    else if (descriptor >= 0)
        close(descriptor);
}

void copy_rest_locked(struct copy *copy)
{
    cancellation_defer();
    if (copy->lock >= 0)
        close(copy->lock);
    cancellation_allow();
    copy->lock = -1;
}

/* If its file has been swept meanwhile, it runs all the same. */
void copy_wake(struct copy *copy)
{
    int descriptor =
        copy->needs_descriptor ? open(copy->name, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return;
    flock(descriptor, LOCK_SH | LOCK_NB);
    writer_lock();
    copy_rest_locked(copy);
    copy->lock = descriptor;
    writer_unlock();
}

struct destination {
    struct copy_folder folder;
    char entry[64];
    char file[NAME_MAX + 1];
};

static int share(struct copy *copy, const struct edited *content, const struct destination *place)
{
    char path[sizeof place->entry + sizeof place->file];
    stpcpy(stpcpy(stpcpy(path, place->entry), "/"), place->file);
    int descriptor =
        openat(place->folder.descriptor, path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    struct stat info = {0};
    int error = lock(descriptor, &info);
    if (!error)
        error = (size_t)info.st_size == copy->size ? map(copy, descriptor) : TRY_ANOTHER;
    if (!error && !(error = copy_compare(copy, content)))
        utimensat(place->folder.descriptor, place->entry, NULL, 0);
    keep_or_close(copy, descriptor);
    return error;
}

static int build(struct copy *copy, const struct copy_request *request,
                 const struct destination *place, const char *path)
{
    int entry = chmod(path, S_IRWXU)
                    ? -1
                    : open(path, O_PATH | O_DIRECTORY | O_CLOEXEC); /* despite umask */
    if (entry < 0)
        return errno;
    int descriptor = openat(entry, place->file, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR);
    int error = descriptor < 0 ? errno : lock(descriptor, &(struct stat){0});
    if (!error)
        error = file_may_run(descriptor) ? fill(copy, request->content, descriptor) : EACCES;
    if (!error)
        debug_links_make(entry, request->content->file, request->real_path);
    keep_or_close(copy, descriptor);
    close(entry);
    return error;
}

/* EEXIST if another process has made it meanwhile; TRY_AGAIN if its sweep came before our lock. */
static int add(struct copy *copy, const struct copy_request *request,
               const struct destination *place)
{
    char path[sizeof place->folder.path + sizeof "/" COPY_UNFINISHED "XXXXXX"];
    stpcpy(stpcpy(path, place->folder.path), "/" COPY_UNFINISHED "XXXXXX");
    if (!mkdtemp(path))
        return errno;
    int folder = place->folder.descriptor, error = build(copy, request, place, path);
    if (!error && renameat(folder, basename(path), folder, place->entry))
        error = errno == ENOTEMPTY ? EEXIST : errno;
    if (error) {
        unmap(copy);
        copy_folder_remove(&place->folder, basename(path));
    } else {
        copy_folder_note_addition(&place->folder, copy->size);
    }
    return error == ENOENT || error == TRY_ANOTHER ? TRY_AGAIN : error;
}

/* The copies must not be what fills a file system that others need too. */
static bool has_room(const struct copy_folder *folder, size_t size)
{
    size_t spare = folder->capacity / 20 < SPARE_ROOM_MAX ? folder->capacity / 20 : SPARE_ROOM_MAX;
    return folder->room > spare && size <= folder->room - spare;
}

static int share_or_add(struct copy *copy, const struct copy_request *request,
                        struct destination *place)
{
    int error = share(copy, request->content, place);
    if (error != ENOENT)
        return error;
    error = has_room(&place->folder, copy->size) ? add(copy, request, place) : ENOSPC;
    if (error == EEXIST)
        error = share(copy, request->content, place);
    return error == ENOENT ? TRY_ANOTHER : error;
}

static uint64_t next_serial(void)
{
    static uint64_t serials;
    writer_lock();
    uint64_t serial = ++serials;
    writer_unlock();
    return serial;
}

/*
 * Gives the copy a path that the loader has never seen (spelling.h). Two copies of plugreg in one
 * process count alike, so the path also has the number of our TLS module.
 */
static int name(struct copy *copy, const char *folder, const char *inner, const char *file)
{
    struct dl_phdr_info object = {0};
    loader_find_object(&claims, &object);
    char path[PATH_MAX],
        *end = spell_number(stpcpy(stpcpy(path, folder), "/"), object.dlpi_tls_modid);
    stpcpy(spell_number(stpcpy(stpcpy(end, inner), "/"), next_serial()), file);
    return (copy->name = strdup(path)) ? 0 : ENOMEM;
}

static bool wants_a_try(int error)
{
    return error == TRY_ANOTHER || error == TRY_AGAIN;
}

static int make_named(struct copy *copy, struct copy_request *request, struct destination *place)
{
    int error = copy_folder_open(&place->folder);
    if (error)
        return error;
    copy->needs_descriptor = place->folder.needs_descriptors;
    for (error = TRY_ANOTHER; wants_a_try(error) && request->tries++ < TRIES_MAX;) {
        claim(copy, request->next_number);
        snprintf(place->entry, sizeof place->entry, "%0*" PRIx64 "-%zu.%u", COPY_KEY_DIGITS,
                 copy->key, copy->size, copy->number);
        if ((error = share_or_add(copy, request, place)))
            unmap(copy);
        request->next_number = copy->number + (error <= 0);
    }
    if (error == ENOSPC || error == EDQUOT)
        copy_folder_clear(&place->folder);
    close(place->folder.descriptor);
    if (wants_a_try(error))
        return EBUSY;
    return error ? error : name(copy, place->folder.path, place->entry, place->file);
}

/*
 * Not /proc/self, which a debugger would take to mean itself; and not getpid, since /proc may
 * belong to another PID namespace. Once the main thread has left, only this thread's number serves.
 */
static int name_memfd(struct copy *copy)
{
    char thread[64] = "", process[64], number[16];
    if (readlink("/proc/thread-self", thread, sizeof thread - 1) < 0)
        return errno;
    snprintf(number, sizeof number, "%d", copy->descriptor);
    for (const char *id = thread;; id = basename(thread)) {
        snprintf(process, sizeof process, "/proc/%.*s", (int)strcspn(id, "/"), id);
        int error = name(copy, process, "fd", number);
        if (error || id != thread || !access(copy->name, F_OK))
            return error;
        free(copy->name);
    }
}

static enum plugreg_status make_memfd(struct copy *copy, const struct edited *content,
                                      const char *file, char **why)
{
    const char *path = content->file->path;
    char label[250]; /* for /proc/PID/maps; the kernel takes no longer one */
    snprintf(label, sizeof label, "%.*s", (int)sizeof label - 1, file);
    copy->needs_descriptor = false;
    copy->descriptor = memfd_create(label, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (copy->descriptor < 0)
        return plugreg_fail(why, PLUGREG_SYSTEM,
                            "%s cannot run as a private copy: there is no folder for it, and "
                            "memfd_create failed: %s",
                            path, strerror(errno));
    int error = fill(copy, content, copy->descriptor);
    if (!error && fcntl(copy->descriptor, F_ADD_SEALS, SEALS))
        error = errno;
    if (error)
        return file_fail_copy(path, error, why);
    error = name_memfd(copy);
    if (!error || error == ENOMEM)
        return error ? fail_no_memory(why) : PLUGREG_OK;
    return plugreg_fail(
        why, PLUGREG_SYSTEM,
        "%s cannot run as a private copy: there is no folder for it, and a memfd is "
        "opened through /proc: %s; mount /proc, or load it in place",
        path, strerror(error));
}

static void log_memfd(const struct copy_folder *folder, int error, const char *path)
{
    static bool has_warned;
    writer_lock();
    bool warns = *folder->path && !has_warned;
    has_warned |= warns;
    writer_unlock();
    plugreg_log(NULL, warns ? PLUGREG_LOG_WARNING : PLUGREG_LOG_DEBUG, "",
                "%s runs from a memfd, which other processes do not share and core files and perf "
                "cannot name: %s%s%s%s",
                path, folder->path, *folder->path ? " cannot hold copies: " : "",
                folder->problem ? folder->problem : strerror(error),
                *folder->path ? "; " COPY_FOLDER_VARIABLE " can name another folder" : "");
}

enum plugreg_status copy_make(struct copy_request *request, struct copy **result, char **why)
{
    const struct edited *content = request->content;
    const char *path = content->file->path;
    struct copy *copy = malloc(sizeof *copy);
    if (!copy)
        return fail_no_memory(why);
    *copy = (struct copy){.size = content->size,
                          .descriptor = -1,
                          .lock = -1,
                          .key = request->fingerprint ^ name_hash_long(path, strlen(path))};
    CDS_INIT_LIST_HEAD(&copy->claim);
    struct destination place;
    snprintf(place.file, sizeof place.file, "%s", basename(path));
    for (char *sign = place.file; (sign = strchr(sign, '$'));)
        *sign = '_';

    int error = make_named(copy, request, &place);
    if (error == ENOSPC || error == EDQUOT)
        error = make_named(copy, request, &place);
    enum plugreg_status status = PLUGREG_OK;
    /* A shortage, and what is wrong with the file itself, would be the same for a memfd. */
    if (error == ENOMEM || error == EMFILE || error == ENFILE || error == ENODATA || error == EFBIG)
        status = file_fail_copy(path, error, why);
    else if (error && !(status = make_memfd(copy, content, place.file, why)))
        log_memfd(&place.folder, error, path);
    if (status)
        copy_free(copy);
    else
        *result = copy;
    return status;
}

void copy_free(struct copy *copy)
{
    if (!copy)
        return;
    unmap(copy);
    if (copy->descriptor >= 0)
        close(copy->descriptor);
    writer_lock();
    cds_list_del(&copy->claim);
    writer_unlock();
    free(copy->name);
    free(copy);
}

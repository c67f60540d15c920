/*
 * Loads a file in place, and makes sure that its present code runs. The loader answers a name that
 * it knows with the image that it has, whatever is at the path by now. So a file that was replaced
 * is loaded under another spelling of its path (spelling.h), beside the old.
 */
#include "registry/base/failure.h"
#include "registry/loading/diagnosis.h"
#include "registry/loading/kept_limits.h"
#include "registry/loading/load.h"
#include "registry/loading/needs.h"
#include "registry/loading/spelling.h"
#include "registry/loading/tokens.h"
#include "registry/process/writer_lock.h"

#include <plugreg/adapter.h>

#include <stdlib.h>

/* How a loaded image compares with the file that is at its path now. */
enum freshness {
    CURRENT,
    REPLACED,
    OVERWRITTEN /* the same inode, so the loader would never map it anew */
};

/* NULL if memory ran out. */
static char *respell(const char *path, uint64_t number)
{
    const char *name = basename(path);
    char *spelt = malloc(strlen(path) + SPELLING_MAX + 1);
    if (spelt)
        stpcpy(spell_number(mempcpy(spelt, path, (size_t)(name - path)), number), name);
    return spelt;
}

/*
 * Whether `handle` maps this file. The loader is asked under a name that it has never seen, which
 * makes it compare inodes.
 */
static bool is_mapping_of(const void *handle, const struct file *file)
{
    static uint64_t spellings = UINT32_MAX;
    writer_lock();
    uint64_t number = ++spellings;
    writer_unlock();
    char *name = respell(file->path, number);
    void *found = name ? loader_open(name, RTLD_LAZY | RTLD_NOLOAD, NULL) : NULL;
    if (found)
        loader_close(found);
    free(name);
    return found == handle;
}

static enum freshness compare(const void *handle, const struct dl_phdr_info *object,
                              const struct image_origin *origin, struct file *file)
{
    char build_id[ELF_BUILD_ID_TEXT_SIZE];
    const struct stat *before = &origin->file, *now = &file->info;
    if (!before->st_ino)
        return is_mapping_of(handle, file) ? CURRENT : REPLACED;
    if (file_unchanged(before, now))
        return CURRENT;
    if (before->st_dev != now->st_dev || before->st_ino != now->st_ino)
        return REPLACED;
    if (before->st_size != now->st_size)
        return OVERWRITTEN;
    struct elf elf = elf_of_object(object);
    elf_build_id(&file->elf, build_id);
    /* A touch does no harm. A truncation also drops the pages that the loader had relocated. */
    return !strcmp(origin->build_id, build_id) && elf_value(&elf, DT_STRTAB) == origin->strings
               ? CURRENT
               : OVERWRITTEN;
}

/* Lists the image. Its leftovers come from what is mapped, which may be older than the file. */
static void publish(const struct load_request *request, struct plugreg_library *image, void *handle,
                    const struct loaded_object *object)
{
    image_attach(image, object);
    struct elf elf = elf_of_object(&image->object);
    elf_build_id(&elf, image->build_id);
    struct leftovers leftovers =
        image->is_program
            ? (struct leftovers){.reason = "it is the program itself"}
            : leftovers_find(&elf, request->flags & ~(unsigned)PLUGREG_LIBRARY_PRIVATE_COPY);
    image_note_leftovers(image, &leftovers);
    image->is_global = request->flags & PLUGREG_LIBRARY_GLOBAL;
    *request->library = load_publish(image, handle);
}

/* Lists a library that was loaded before. `file` is NULL unless that is what it runs. */
static enum plugreg_status adopt(const struct load_request *request, void *handle,
                                 const struct loaded_object *object, const struct file *file,
                                 char **why)
{
    const char *name = *object->name ? object->name : NULL;
    char *path = file ? NULL : name ? unspell(name) : path_of_program();
    struct plugreg_library *image = file || path || !name ? image_create(file   ? file->path
                                                                         : path ? path
                                                                                : "",
                                                                         file)
                                                          : NULL;
    free(path);
    /* Once more, since the flags may make it global. */
    void *own = image ? loader_open(name, load_mode(request->flags) | RTLD_NOLOAD, NULL) : NULL;
    loader_close(handle);
    if (!own) {
        image_destroy(image);
        return fail_no_memory(why);
    }
    publish(request, image, own, object);
    return PLUGREG_OK;
}

/* Whether a new image would use the old one's functions or statics, unless it is a private copy. */
static bool would_share_symbols(const struct dl_phdr_info *old, struct file *file)
{
    struct elf elf = elf_of_object(old);
    struct elf_symbols symbols = elf_symbols(&elf);
    for (size_t i = 0; i < symbols.count; i++)
        if (elf_symbol_is_export(&symbols.at[i]) &&
            object_contains(old, loader_global_symbol(elf_string(&elf, symbols.at[i].st_name))))
            return true;
    return leftovers_unique_symbol(&file->elf);
}

static enum plugreg_status load_as_copy(struct load_request *request, const char *path, char **why)
{
    struct file file;
    enum plugreg_status status = file_open(&file, path, FILE_TO_COPY, why);
    request->flags |= PLUGREG_LIBRARY_PRIVATE_COPY;
    if (!status)
        status = load_copy(request, &file, true, why);
    file_close(&file);
    return status;
}

/* What we had asked the loader for, when it answered with an image that it had before. */
enum answer {
    ANSWER_TO_NAME, /* a bare name, which stands for a library that the process brought in itself */
    ANSWER_TO_PATH,
    ANSWER_BY_INODE /* a new spelling: it matched the inode, as it would for any further one */
};

/*
 * For an image that the loader had before; takes over the handle. False if it is older than the
 * file, which should then be loaded under the next spelling.
 */
static bool take_loaded_image(struct load_request *request, void *handle, struct file *file,
                              enum answer answer, enum plugreg_status *status, char **why)
{
    struct loaded_object object;
    loader_describe(handle, &object);
    struct image_origin origin = image_origin_of(object_identity(&object.info));
    enum freshness freshness = compare(handle, &object.info, &origin, file);
    /* The file may have been replaced again since we opened it, and this be the newer one. */
    if (freshness == REPLACED && answer == ANSWER_BY_INODE && is_mapping_of(handle, file)) {
        *status = adopt(request, handle, &object, NULL, why);
        return true;
    }
    if (freshness == CURRENT || (answer == ANSWER_TO_NAME && !image_is_of_ours(file->path, NULL)) ||
        request->flags & (PLUGREG_LIBRARY_IF_LOADED | PLUGREG_LIBRARY_AS_LOADED)) {
        if (freshness != CURRENT)
            plugreg_log(NULL, PLUGREG_LOG_WARNING, "",
                        "%s has changed since the process loaded it, and the older code still runs",
                        file->path);
        *status = adopt(request, handle, &object,
                        freshness == CURRENT && file_is_as_opened(file) ? file : NULL, why);
        return true;
    }
    if (freshness == OVERWRITTEN)
        plugreg_log(NULL, PLUGREG_LOG_WARNING, "",
                    "%s was written over while an older build of it was mapped, so the process may "
                    "crash, at the latest when it exits; replace such a file by a rename",
                    file->path);
    bool needs_copy = freshness == OVERWRITTEN || answer == ANSWER_BY_INODE ||
                      would_share_symbols(&object.info, file);
    loader_close(handle);
    if (needs_copy)
        *status = load_as_copy(request, file->path, why);
    return needs_copy;
}

static enum plugreg_status prepare(struct load_request *request, struct file *file, bool is_extra,
                                   struct plugreg_library **image, char **why)
{
    enum plugreg_status status = needs_check(file, &request->cache, why);
    if (status)
        return status;
    if (!(*image = image_create(file->path, file)))
        return fail_no_memory(why);
    (*image)->owner = request->owner;
    (*image)->is_extra = is_extra;
    return kept_limits_charge(*image, file, request->flags, why);
}

/* Whether the loader has answered with the path that was checked. */
static bool is_expected(const char *mapped, const char *name, const struct file *file)
{
    if (*name == '/' && !tokens_are_in(name))
        return !strcmp(mapped, name);
    char *path = path_absolute(mapped);
    bool is_same = path && !strcmp(path, file->path);
    free(path);
    return is_same;
}

/* Another thread may have loaded an older file under the same name since we looked. */
static bool may_be_of_another_file(const struct plugreg_library *image,
                                   const struct loaded_object *object, struct file *file)
{
    char mapped[ELF_BUILD_ID_TEXT_SIZE], checked[ELF_BUILD_ID_TEXT_SIZE];
    struct elf elf = elf_of_object(&object->info);
    elf_build_id(&elf, mapped);
    elf_build_id(&file->elf, checked);
    return strcmp(mapped, checked) != 0 || image_is_of_ours(file->path, image);
}

/* After a success, *other is set if the loader has answered with an image that must be examined. */
static enum plugreg_status run(struct load_request *request, plugreg_call_fn_ *call,
                               const char *name, struct file *file, bool is_extra, void **other,
                               char **why)
{
    struct plugreg_library *image = NULL;
    char *error = NULL;
    enum plugreg_status status =
        file->path ? prepare(request, file, is_extra, &image, why) : PLUGREG_OK;
    void *handle = status ? NULL : loader_open_from(call, name, load_mode(request->flags), &error);
    struct loaded_object object;
    if (handle)
        loader_describe(handle, &object);
    if (!handle || !image || !is_expected(object.name, name, file)) {
        image_destroy(image);
        if (!(*other = handle) && !status)
            status = diagnose(file, name, error, &request->cache, why);
        free(error);
        return status;
    }
    /* It is listed either way: its constructors may have run, so a bare dlclose is not safe. */
    bool is_doubtful = may_be_of_another_file(image, &object, file) && !is_mapping_of(handle, file);
    if (is_doubtful || !file_is_as_opened(file)) {
        /* It may not be this file that was mapped. */
        writer_lock();
        image->file = (struct stat){0};
        writer_unlock();
    }
    publish(request, image, handle, &object);
    if (is_doubtful && (*other = loader_open(object.name, RTLD_LAZY | RTLD_NOLOAD, NULL))) {
        plugreg_library_close(*request->library);
        *request->library = NULL;
    }
    return PLUGREG_OK;
}

static bool may_meet_older_build(const struct load_request *request, struct file *file)
{
    return load_meets_older_global(file) || load_meets_older_statics(file, request->owner);
}

/* The same file under another name is no older build. */
static bool meets_older_build(const struct load_request *request, struct file *file)
{
    if (!may_meet_older_build(request, file))
        return false;
    void *same = loader_open(file->path, RTLD_LAZY | RTLD_NOLOAD, NULL);
    bool is_loaded = same && is_mapping_of(same, file);
    if (same)
        loader_close(same);
    return !is_loaded;
}

static enum plugreg_status load_spellings(struct load_request *request, struct file *file,
                                          unsigned number, char **why)
{
    enum plugreg_status status = PLUGREG_OK;
    for (;; number++) {
        char *name = respell(file->path, number);
        if (!name)
            return fail_no_memory(why);
        void *handle = loader_open_loaded(NULL, name);
        enum answer answer = handle || !number ? ANSWER_TO_PATH : ANSWER_BY_INODE;
        if (!handle)
            status = meets_older_build(request, file)
                         ? load_as_copy(request, file->path, why)
                         : run(request, NULL, name, file, number, &handle, why);
        free(name);
        if (!handle || take_loaded_image(request, handle, file, answer, &status, why))
            return status;
    }
}

enum plugreg_status load_path(struct load_request *request, struct file *file, char **why)
{
    return load_spellings(request, file, 0, why);
}

enum plugreg_status load_again(struct load_request *request, void *handle, char **why)
{
    struct loaded_object object;
    struct file file;
    loader_describe(handle, &object);
    char *path = *object.name ? unspell(object.name) : NULL;
    enum plugreg_status status =
        path ? file_open(&file, path, FILE_TO_CHECK, NULL) : PLUGREG_NOT_FOUND;
    free(path);
    if (status)
        return adopt(request, handle, &object, NULL, why);
    if (!take_loaded_image(request, handle, &file, ANSWER_TO_NAME, &status, why))
        status = load_path(request, &file, why);
    file_close(&file);
    return status;
}

enum plugreg_status load_by_name(struct load_request *request, plugreg_call_fn_ *call,
                                 const char *name, struct file *file, char **why)
{
    /* The new image must keep apart from an older build that is loaded. */
    void *handle = file->path ? loader_open_loaded(NULL, file->path) : NULL;
    if (handle)
        loader_close(handle);
    if (handle || (file->path && may_meet_older_build(request, file)))
        return load_path(request, file, why);
    enum plugreg_status status = run(request, call, name, file, false, &handle, why);
    return handle ? load_again(request, handle, why) : status;
}

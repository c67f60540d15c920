/*
 * The loader answers a name that it knows with the image that it has, whatever is at the path by
 * now. So a file that was replaced is loaded under another spelling of its path, beside the old.
 */
#include "registry/base/failure.h"
#include "registry/loading/diagnosis.h"
#include "registry/loading/kept_limits.h"
#include "registry/loading/load.h"
#include "registry/loading/needs.h"
#include "registry/loading/spelling.h"
#include "registry/process/writer_lock.h"

#include <plugreg/adapter.h>

#include <stdlib.h>

/* How a loaded image stands to the file that is at its path now. */
enum standing {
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

static char *unspell(const char *spelt)
{
    const char *name = basename(spelt), *end = name;
    while (end - spelt > 1 &&
           (end[-2] == '/' || (end - spelt > 2 && end[-2] == '.' && end[-3] == '/')))
        end -= end[-2] == '/' ? 1 : 2;
    char *path = strdup(spelt);
    if (path)
        stpcpy(path + (end - spelt), name);
    return path;
}

/* Under a name that it has never seen, the loader compares inodes. */
static bool is_mapping_of(const void *handle, const struct file *file)
{
    static uint64_t questions = UINT32_MAX;
    writer_lock();
    uint64_t number = ++questions;
    writer_unlock();
    char *name = respell(file->path, number);
    void *found = name ? loader_open(name, RTLD_LAZY | RTLD_NOLOAD, NULL) : NULL;
    if (found)
        loader_close(found);
    free(name);
    return found == handle;
}

static enum standing compare(const void *handle, const struct dl_phdr_info *object,
                             const struct image_origin *origin, struct file *file)
{
    char ours[ELF_BUILD_ID_TEXT_SIZE], theirs[ELF_BUILD_ID_TEXT_SIZE];
    const struct stat *before = &origin->file, *now = &file->info;
    if (before->st_ino && file_unchanged(before, now))
        return CURRENT;
    if (before->st_ino && (before->st_dev != now->st_dev || before->st_ino != now->st_ino))
        return REPLACED;
    if (before->st_ino && before->st_size != now->st_size)
        return OVERWRITTEN;
    struct elf elf = elf_of_object(object);
    elf_build_id(&file->elf, theirs);
    /* A touch does no harm. A truncation also drops the pages that the loader had relocated. */
    if (before->st_ino)
        return !strcmp(origin->build_id, theirs) && elf_value(&elf, DT_STRTAB) == origin->strings
                   ? CURRENT
                   : OVERWRITTEN;
    elf_build_id(&elf, ours);
    return !strcmp(ours, theirs) && (*ours || is_mapping_of(handle, file)) ? CURRENT : REPLACED;
}

/* Judged by what is mapped, which may be older than the file. */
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
    *request->library = load_publish(image, handle);
}

/* Lists a library that was loaded before. `file` is NULL unless that is what it runs. */
static enum plugreg_status adopt(const struct load_request *request, void *handle,
                                 const struct loaded_object *object, const struct file *file,
                                 char **why)
{
    const char *name = *object->name ? object->name : NULL;
    char *program = name ? NULL : path_of_program();
    struct plugreg_library *image = image_create(file      ? file->path
                                                 : name    ? name
                                                 : program ? program
                                                           : "",
                                                 file);
    free(program);
    /* Once more, since the flags may make it global. */
    void *own = image ? loader_open(name, load_mode(request->flags) | RTLD_NOLOAD, NULL) : NULL;
    loader_close(handle);
    if (!own) {
        image_destroy(image);
        return fail_no_memory(why);
    }
    image->is_foreign = true;
    publish(request, image, own, object);
    return PLUGREG_OK;
}

/* Then the new image would use the old one's functions or statics, unless it is a private copy. */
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

enum answer {
    ANSWER_TO_NAME, /* a bare name, which stands for a library that the process brought in itself */
    ANSWER_TO_PATH,
    ANSWER_BY_INODE /* to a new spelling, so a further one would get the same */
};

/*
 * For an image that the loader had before; takes over the handle. False if it is older than the
 * file, which should then be loaded under the next spelling.
 */
static bool settle(struct load_request *request, void *handle, struct file *file,
                   enum answer answer, enum plugreg_status *status, char **why)
{
    struct loaded_object object;
    loader_describe(handle, &object);
    struct image_origin origin = image_origin_of(object_identity(&object.info));
    enum standing standing = compare(handle, &object.info, &origin, file);
    if (standing == CURRENT || (answer == ANSWER_TO_NAME && !origin.is_ours) ||
        request->flags & (PLUGREG_LIBRARY_IF_LOADED | PLUGREG_LIBRARY_AS_LOADED)) {
        if (standing != CURRENT)
            plugreg_log(NULL, PLUGREG_LOG_WARNING, "",
                        "%s has changed since the process loaded it, and the older code still runs",
                        file->path);
        *status = adopt(request, handle, &object, standing == CURRENT ? file : NULL, why);
        return true;
    }
    bool needs_copy = standing == OVERWRITTEN || answer == ANSWER_BY_INODE ||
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

/* Whether the loader has just mapped the file that was checked, and did not answer with another. */
static bool is_new_mapping(const char *mapped, const char *name, const struct file *file)
{
    char *path = *mapped == '/' ? NULL : path_absolute(mapped);
    bool is_same = !strcmp(mapped, name) || !strcmp(path ? path : mapped, file->path);
    free(path);
    return is_same;
}

/* *other is set, and nothing is listed, if the loader answered with another image than the file's.
 */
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
    if (handle && image && is_new_mapping(object.name, name, file)) {
        publish(request, image, handle, &object);
        return PLUGREG_OK;
    }
    image_destroy(image);
    if (!(*other = handle) && !status)
        status = diagnose(file, name, error, &request->cache, why);
    free(error);
    return status;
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
            status = run(request, NULL, name, file, number, &handle, why);
        free(name);
        if (!handle || settle(request, handle, file, answer, &status, why))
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
    if (!settle(request, handle, &file, ANSWER_TO_NAME, &status, why))
        status = load_path(request, &file, why);
    file_close(&file);
    return status;
}

enum plugreg_status load_by_name(struct load_request *request, plugreg_call_fn_ *call,
                                 const char *name, struct file *file, char **why)
{
    /* An older file from the same path is loaded, and the new one must keep apart from it. */
    void *handle = file->path ? loader_open_loaded(NULL, file->path) : NULL;
    if (handle) {
        loader_close(handle);
        return load_path(request, file, why);
    }
    enum plugreg_status status = run(request, call, name, file, false, &handle, why);
    return handle ? load_again(request, handle, why) : status;
}

/* The list of images: one record for each, from its first open to its last close. */
#include "registry/loading/image.h"

#include "atomics/publish.h"
#include "registry/base/cancellation.h"
#include "registry/loading/dependencies.h"
#include "registry/loading/loader.h"
#include "registry/process/process.h"
#include "registry/process/writer_lock.h"

#include <plugreg/log.h>

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LINGERS                                                                                 \
    "the dynamic loader kept it: other code holds it or uses its symbols, or a thread has yet " \
    "to run its thread_local destructors"

/* Under the writer lock. */
CDS_LIST_HEAD(images);
CDS_LIST_HEAD(own_images);

struct plugreg_library *image_create(const char *path, const struct file *file)
{
    struct plugreg_library *image = malloc(sizeof *image);
    if (!image)
        return NULL;
    *image = (struct plugreg_library){.uses = 1, .source = strdup(path)};
    CDS_INIT_LIST_HEAD(&image->in_own);
    if (file) {
        image->file = file->info;
        image->settled = file->settled;
    }
    image->was_sent = file && file->sent_from;
    image->path = image->was_sent ? strdup(file->sent_from)
                                  : path_resolve(path, file ? file->elf.descriptor : -1);
    if (image->path && image->source)
        return image;
    image_destroy(image);
    return NULL;
}

void image_drop_copy(struct plugreg_library *image)
{
    writer_lock();
    cds_list_del_init(&image->in_own);
    writer_unlock();
    cancellation_defer();
    copy_free(image->copy);
    cancellation_allow();
    image->copy = NULL;
}

void image_destroy(struct plugreg_library *image)
{
    if (!image)
        return;
    image_drop_copy(image);
    free(image->path);
    free(image->source);
    free(image);
}

void image_attach(struct plugreg_library *image, const struct loaded_object *object)
{
    struct elf elf = elf_of_object(&object->info);
    image->address = elf.dynamic;
    image->strings = elf_value(&elf, DT_STRTAB);
    image->identity = object_identity(&object->info);
    image->is_program = !*object->name;
    image->object = object->info;
    image->object.dlpi_name = NULL;
}

static struct plugreg_library *find_locked(uint64_t identity)
{
    struct plugreg_library *image;
    cds_list_for_each_entry (image, &images, link)
        if (image->identity == identity)
            return image;
    return NULL;
}

static bool is_own_locked(const struct plugreg_library *image)
{
    return image->in_own.next != &image->in_own;
}

bool image_is_of_ours(const char *source, const struct plugreg_library *besides)
{
    bool found = false;
    const struct plugreg_library *image;
    writer_lock();
    cds_list_for_each_entry (image, &own_images, in_own)
        found |= image != besides && !image->copy && !strcmp(image->source, source);
    writer_unlock();
    return found;
}

struct image_origin image_origin_of(uint64_t identity)
{
    struct image_origin origin = {0};
    writer_lock();
    const struct plugreg_library *image = find_locked(identity);
    if (image) {
        origin = (struct image_origin){.strings = image->strings,
                                       .is_left_over = is_own_locked(image) && image->stays &&
                                                       !image->uses && !image->is_resident};
        /* A lingering image may have gone, and another file been loaded in its place. */
        origin.file = image->state == IMAGE_HELD ? image->file : origin.file;
        stpcpy(origin.build_id, image->build_id);
    }
    writer_unlock();
    return origin;
}

static void keep_locked(struct plugreg_library *image, const char *reason)
{
    if (!image->stays && *reason) {
        stpcpy(image->reason, reason);
        PUBLISH(image->stays, (const char *)image->reason);
    }
}

void image_keep(struct plugreg_library *image, const char *reason)
{
    writer_lock();
    keep_locked(image, reason);
    writer_unlock();
}

void image_note_leftovers(struct plugreg_library *image, const struct leftovers *leftovers)
{
    writer_lock();
    keep_locked(image, leftovers->reason);
    image->is_resident |= leftovers->is_wanted;
    image->static_tls = leftovers->static_tls;
    writer_unlock();
}

void image_use_locked(struct plugreg_library *image)
{
    image->state = IMAGE_HELD;
    image->uses++;
}

struct plugreg_library *image_use_if_open(uint64_t identity)
{
    writer_lock();
    struct plugreg_library *image = find_locked(identity);
    image = image && image->uses ? image : NULL;
    if (image)
        image->uses++;
    writer_unlock();
    return image;
}

bool library_adopt_locked(struct plugreg_library *library, struct copy_owner owner)
{
    if (!library->owner.registry)
        library->owner = owner;
    return !library->copy || library->owner.registry == owner.registry;
}

/* One image has come to have two records. `to` stays, and takes over from `from`. */
static void inherit_locked(struct plugreg_library *to, struct plugreg_library *from)
{
    to->is_global |= from->is_global;
    if (is_own_locked(to) || !is_own_locked(from))
        return;
    cds_list_add(&to->in_own, &own_images);
    to->cost = from->cost;
    to->is_extra = from->is_extra;
    to->owner = from->owner;
}

struct plugreg_library *image_publish(struct plugreg_library *image)
{
    writer_lock();
    struct plugreg_library *known = find_locked(image->identity);
    if (known && known->state == IMAGE_HELD) {
        known->uses++;
        keep_locked(known, image->reason);
        inherit_locked(known, image);
        known->is_resident |= image->is_resident;
        known->file = image->file.st_ino ? image->file : known->file;
        writer_unlock();
        loader_close(image->handle);
        image_destroy(image);
        return known;
    }
    /* A lingering record may be of an image that has gone since, so it is not trusted. */
    if (known) {
        cds_list_del(&known->link);
        inherit_locked(image, known);
    }
    cds_list_add_tail(&image->link, &images);
    writer_unlock();
    image_destroy(known);
    return image;
}

void plugreg_library_retain(struct plugreg_library *library)
{
    writer_lock();
    library->uses++;
    writer_unlock();
}

static int match_image(struct dl_phdr_info *object, size_t size, void *user)
{
    (void)size;
    const struct plugreg_library *image = user;
    return object->dlpi_addr == image->object.dlpi_addr &&
           object_identity(object) == image->identity;
}

static void unload(struct plugreg_library *image)
{
    loader_close(image->handle);
    bool lingers = loader_visit_objects(match_image, image);
    plugreg_log(NULL, PLUGREG_LOG_DEBUG, "", "closed %s%s", image->path,
                lingers ? ", but " LINGERS : "");
    if (lingers) {
        library_forget_unmapped();
        writer_lock();
        struct plugreg_library *successor = find_locked(image->identity); /* from a racing open */
        if (successor)
            inherit_locked(successor, image);
        else
            image_linger_locked(image);
        lingers = !successor;
        writer_unlock();
    }
    if (!lingers)
        image_destroy(image);
}

void plugreg_library_close(struct plugreg_library *library)
{
    if (!library)
        return;
    writer_lock();
    if (!process_loader_usable())
        keep_locked(library, "this process was forked while the dynamic loader was busy");
    bool last = !--library->uses && !library->stays;
    if (!library->uses && library->copy)
        copy_rest_locked(library->copy);
    if (last)
        cds_list_del(&library->link);
    writer_unlock();
    if (last)
        unload(library);
}

struct plugreg_library_info plugreg_library_describe(const struct plugreg_library *library)
{
    return (struct plugreg_library_info){library->path, library->build_id, FOLLOW(library->stays)};
}

void library_prepare_visit(void)
{
    library_forget_unmapped();
    dependencies_resolve_paths();
}

void library_visit_kept_locked(void (*visit)(const struct plugreg_library_info *info, void *user),
                               void *user)
{
    const struct plugreg_library *image;
    cds_list_for_each_entry (image, &images, link) {
        if (image->uses || image->is_program)
            continue;
        struct plugreg_library_info info = plugreg_library_describe(image);
        if (!info.stays)
            info.stays = LINGERS;
        visit(&info, user);
    }
    dependencies_visit_locked(visit, user);
}

const void *library_address(const struct plugreg_library *library)
{
    return library->address;
}

bool library_contains(const struct plugreg_library *library, const void *address)
{
    return object_contains(&library->object, address);
}

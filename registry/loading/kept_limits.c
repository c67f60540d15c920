/* Adds up what the images that stay mapped take, and refuses one more past a limit. */
#include "registry/loading/kept_limits.h"

#include "registry/loading/copy_folder.h"
#include "registry/process/writer_lock.h"

#include <string.h>
#include <sys/resource.h>

#define GIB_MAX 4
/* A quarter of what the kernel allows by default (vm.max_map_count). */
#define MAPPINGS_MAX 16384
/* glibc sets about 1,700 bytes aside for all the libraries that are ever dlopened. */
#define STATIC_TLS_MAX 1024
#define STATIC_TLS_PER_SLOT_MAX 512
#define DESCRIPTOR_SHARE 4

#define TEXT_OF(number) #number
#define TEXT(number) TEXT_OF(number)

static struct footprint measure(const struct plugreg_library *image, const struct elf *elf)
{
    struct footprint cost = {.images = 1,
                             .bytes = elf->size,
                             .mappings = image->copy != NULL,
                             .descriptors = image->copy && image->copy->descriptor >= 0};
    for (const ElfW(Phdr) *segment = elf->segments; segment < elf->segments + elf->segment_count;
         segment++) {
        size_t zeroed = segment->p_type == PT_LOAD ? segment->p_memsz - segment->p_filesz : 0;
        cost.bytes += zeroed;
        cost.mappings += segment->p_type == PT_LOAD || segment->p_type == PT_GNU_RELRO;
        cost.mappings += zeroed > 0;
    }
    return cost;
}

static bool is_same_folder(const struct plugreg_library *a, const struct plugreg_library *b)
{
    size_t length = path_folder_length(a->source);
    return length == path_folder_length(b->source) && !memcmp(a->source, b->source, length);
}

static void add(struct footprint *sum, struct footprint cost)
{
    sum->images += cost.images;
    sum->bytes += cost.bytes;
    sum->mappings += cost.mappings;
    sum->descriptors += cost.descriptors;
}

static size_t descriptors_max(void)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_cur / DESCRIPTOR_SHARE;
}

static bool supersedes(const struct plugreg_library *wanted, const struct plugreg_library *image)
{
    return (wanted->owner.slot && image->owner.slot == wanted->owner.slot) ||
           (!image->uses && !strcmp(basename(image->source), basename(wanted->source)));
}

/* What is in the way of one more image that stays. */
struct obstacles {
    const char *tls_limit, *limit, *way_out;
    bool earlier_ones_linger;
};

/*
 * Extra images share one set of limits. A library that is loaded in place takes only what a dlopen
 * would, so those count apart, and only once they are closed.
 */
static struct obstacles find_obstacles_locked(const struct plugreg_library *wanted)
{
    struct obstacles found = {.way_out = ""};
    struct footprint sum = wanted->is_extra ? wanted->cost : (struct footprint){.images = 1};
    size_t superseded_tls = 0, own_tls = 0;
    const struct plugreg_library *image;
    cds_list_for_each_entry (image, &own_images, in_own) {
        if (!image->stays && image->state != IMAGE_LINGERING)
            continue;
        if (!wanted->copy && !image->copy && file_unchanged(&image->file, &wanted->file))
            return (struct obstacles){0}; /* the loader will answer with that image */
        if (image->is_extra ? wanted->is_extra : !wanted->is_extra && !image->uses)
            add(&sum, image->cost);
        found.earlier_ones_linger |= !image->stays && is_same_folder(image, wanted);
        bool is_own = supersedes(wanted, image);
        own_tls += is_own ? image->static_tls : 0;
        superseded_tls += is_own || !image->uses ? image->static_tls : 0;
    }
    found.tls_limit = own_tls > STATIC_TLS_PER_SLOT_MAX
                          ? TEXT(STATIC_TLS_PER_SLOT_MAX) " bytes of static TLS for one plugin"
                      : own_tls && superseded_tls > STATIC_TLS_MAX
                          ? TEXT(STATIC_TLS_MAX) " bytes of static TLS"
                          : NULL;
    if (sum.images == 1)
        return found;
    if (wanted->cost.descriptors && sum.descriptors > descriptors_max()) {
        found.limit = "a quarter of ulimit -n in descriptors";
        found.way_out = "raise that, set " COPY_FOLDER_VARIABLE " to a local folder, or ";
    } else {
        found.limit = sum.bytes > (size_t)GIB_MAX << 30 ? TEXT(GIB_MAX) " GiB"
                      : sum.images > PLUGREG_KEPT_MAX   ? TEXT(PLUGREG_KEPT_MAX) " images"
                      : sum.mappings > MAPPINGS_MAX     ? TEXT(MAPPINGS_MAX) " mappings"
                                                        : NULL;
    }
    return found;
}

/*
 * Counts the image, unless a limit is in the way. Without `known`, it is assumed to stay mapped.
 * With it, a limit applies only if the image has a reason to stay, or if earlier ones from its
 * folder linger: nothing else tells whether the loader will keep it.
 */
static bool try_charge(struct plugreg_library *image, const struct leftovers *known,
                       struct obstacles *found)
{
    writer_lock();
    *found = find_obstacles_locked(image);
    if (known && !known->static_tls)
        found->tls_limit = NULL;
    if (known && !*known->reason && !found->earlier_ones_linger)
        found->limit = NULL;
    bool is_allowed = !found->tls_limit && !found->limit;
    if (is_allowed)
        cds_list_add(&image->in_own, &own_images);
    writer_unlock();
    return is_allowed;
}

enum plugreg_status kept_limits_charge(struct plugreg_library *image, struct file *file,
                                       unsigned flags, char **why)
{
    struct obstacles found;
    image->cost = measure(image, &file->elf);
    /* Finding its leftovers reads much of a large file, so that waits until a limit is reached. */
    if (try_charge(image, NULL, &found))
        return PLUGREG_OK;
    library_forget_unmapped();
    struct leftovers leftovers = leftovers_find(&file->elf, flags);
    if (try_charge(image, &leftovers, &found))
        return PLUGREG_OK;
    plugreg_fail(why, PLUGREG_LIMIT,
                 "%s was not loaded: it would stay mapped (%s), and the libraries that stay have "
                 "reached their limit of %s; ",
                 image->source,
                 *leftovers.reason ? leftovers.reason : "the dynamic loader kept earlier versions",
                 found.tls_limit ? found.tls_limit : found.limit);
    if (leftovers.can_be_waived)
        plugreg_why_append(
            why, "open it with PLUGREG_LIBRARY_CLEANS_UP if it leaves nothing behind, or ");
    plugreg_why_append(why, "%srestart the process",
                       found.tls_limit ? "build it without initial-exec TLS, or " : found.way_out);
    return PLUGREG_LIMIT;
}

#include "registry/loading/kept_limits.h"

#include "registry/loading/copy_folder.h"
#include "registry/process/writer_lock.h"

#include <string.h>
#include <sys/resource.h>

#define GIB_MAX 4
/* A quarter of what the kernel allows by default (vm.max_map_count). */
#define MAPPINGS_MAX 16384
/* glibc sets about 1,700 bytes aside for all the libraries that are ever dlopened. */
#define STATIC_TLS_MAX 512
#define DESCRIPTOR_SHARE 4

#define TEXT_OF(number) #number
#define TEXT(number) TEXT_OF(number)

static CDS_LIST_HEAD(charged); /* under the writer lock */

static struct footprint measure(const struct plugreg_library *image, const struct elf *elf,
                                size_t static_tls)
{
    struct footprint cost = {.images = 1,
                             .bytes = elf->size,
                             .mappings = image->copy != NULL,
                             .descriptors = image->copy && image->copy->descriptor >= 0,
                             .static_tls = static_tls};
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

struct refusal {
    const char *limit, *way_out;
};

/* Whether the loader will keep an image cannot be known, except from those that came before it. */
static struct refusal check_locked(const struct plugreg_library *wanted)
{
    struct footprint sum = wanted->cost;
    size_t superseded_tls = 0;
    bool would_stay = wanted->stays;
    const struct plugreg_library *image;
    cds_list_for_each_entry (image, &charged, charge) {
        if (!image->stays && image->state != IMAGE_LINGERING)
            continue;
        add(&sum, image->cost);
        would_stay |= !image->stays && is_same_folder(image, wanted);
        /* What another slot is running, a dlopen would have taken too. */
        if (!image->uses || image->owner.slot == wanted->owner.slot)
            superseded_tls += image->cost.static_tls;
    }
    if (wanted->cost.static_tls && superseded_tls > STATIC_TLS_MAX)
        return (struct refusal){TEXT(STATIC_TLS_MAX) " bytes of static TLS",
                                "build it without initial-exec TLS, or "};
    if (!would_stay || sum.images == 1)
        return (struct refusal){NULL, NULL};
    if (wanted->cost.descriptors && sum.descriptors > descriptors_max())
        return (struct refusal){"a quarter of ulimit -n in descriptors",
                                "raise that, set " COPY_FOLDER_VARIABLE " to a local folder, or "};
    return (struct refusal){sum.bytes > (size_t)GIB_MAX << 30 ? TEXT(GIB_MAX) " GiB"
                            : sum.images > PLUGREG_KEPT_MAX   ? TEXT(PLUGREG_KEPT_MAX) " images"
                            : sum.mappings > MAPPINGS_MAX     ? TEXT(MAPPINGS_MAX) " mappings"
                                                              : NULL,
                            ""};
}

static struct refusal try_charge(struct plugreg_library *image)
{
    writer_lock();
    struct refusal refusal = check_locked(image);
    if (!refusal.limit)
        cds_list_add(&image->charge, &charged);
    writer_unlock();
    return refusal;
}

enum plugreg_status kept_limits_charge(struct plugreg_library *image, const struct file *file,
                                       const struct leftovers *leftovers, char **why)
{
    image->cost = measure(image, &file->elf, leftovers->static_tls);
    if (!try_charge(image).limit)
        return PLUGREG_OK;
    library_forget_unmapped();
    struct refusal refusal = try_charge(image);
    if (!refusal.limit)
        return PLUGREG_OK;
    return plugreg_fail(
        why, PLUGREG_LIMIT,
        "%s was not loaded: it would stay mapped (%s), and the private copies that "
        "stay have reached their limit of %s; %s%srestart the process",
        image->source, image->stays ? image->stays : "the dynamic loader kept earlier versions",
        refusal.limit,
        leftovers->can_be_waived
            ? "open it with PLUGREG_LIBRARY_CLEANS_UP if it leaves nothing behind, or "
            : "",
        refusal.way_out);
}
